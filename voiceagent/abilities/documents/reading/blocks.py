"""What every reader makes of a document: headings, paragraphs and table rows, in reading order."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, zip_longest

from voiceagent.abilities.documents.reading.headers import LONGEST_NAME, Marked, are_units, is_header, is_plainly_data
from voiceagent.abilities.documents.sentences import ends_a_sentence, length, run_together
from voiceagent.core.language import in_every_language

SHORT_ITEM = 30
SAMPLE_ROWS = 20  # by which a header is judged
SUPERSCRIPT = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")  # or 10³ would become 103
_BULLET = re.compile(r"\s*([-*+]\s|[•●▪◦·\uf0b7\uf0a7])\s*")
_NUMBER = re.compile(r"\s*[(（]?(\d{1,2})([.)]\s|[、）]|[.．)](?=[A-Z][a-z]|[\u3400-\u9fff]))\s*")
TICKED, UNTICKED = "☑", "☐"  # one of these and a space start the text of a checklist's item
_TICK = re.compile(r"\s*(?:(\[[xX✓✔√]\](?!\()|[☑☒✓✔✅🗹])|\[ ?\]|[☐□❏❑⬜])\ufe0f?\s*")


class Unreadable(Exception):
    """The message completes "Skipped FILE: ...", with the cause and the fix."""


@dataclass(frozen=True)
class Block:
    text: str
    level: int = 0  # of a heading, from 1
    page: int | None = None
    # Of a table's row: each cell that is filled, after its column's name, which may be empty. A cell that holds a list
    # has a line for each item.
    cells: tuple[tuple[str, str], ...] = ()
    is_bullet: bool = False
    number: int = 0  # of an item of a numbered list. It holds the whole step, without the number.

    @property
    def is_an_item(self) -> bool:
        return self.is_bullet or self.number > 0


def paragraph(text: str, page: int | None = None) -> Block:
    """For formats in which a list's markers are only text."""
    if found := _BULLET.match(text):
        return Block(with_its_tick(text[found.end() :]), page=page, is_bullet=True)
    if found := _NUMBER.match(text):
        return Block(with_its_tick(text[found.end() :]), page=page, number=int(found[1]))
    if (step := named_step(text)) and step[1]:
        return Block(step[1], page=page, number=step[0])
    return Block(with_its_tick(text), page=page, is_bullet=bool(_TICK.match(text)))


def with_its_tick(text: str) -> str:
    """With one spelling for the box that it may start with."""
    found = _TICK.match(text)
    return f"{TICKED if found[1] else UNTICKED} {text[found.end() :]}" if found else text


@cache
def _step_label() -> re.Pattern[str]:
    return re.compile("|".join(in_every_language("layout.patterns.step")), re.IGNORECASE)


def named_step(text: str) -> tuple[int, str] | None:
    """The number and the rest of "Step 2: Rinse it"."""
    if not (found := _step_label().match(text := text.strip())):
        return None
    number = next(filter(None, found.groups()))
    spelt = (numerals.find(number) + 1 for numerals in in_every_language("layout.patterns.numerals"))
    return int(number) if number.isdecimal() else max(spelt), text[found.end() :].strip()


def carries_on(line: str, following: str, *, is_full: bool) -> bool:
    """Whether a line break is only wrapping. `is_full` says whether the first line reaches the margin."""
    if paragraph(following).is_an_item or re.match(r"[^:：.,，。]{1,25}(: |：)", following):
        return False
    return is_full or (following[:1].islower() and not ends_a_sentence(line) and length(line) > SHORT_ITEM)


def table(rows: Iterable[Sequence[str]], *, has_header: bool | None = None, page: int | None = None) -> Iterator[Block]:
    """Each row as a sentence that names its columns, so that it can be found and said alone.

    `has_header` is what the markup says. Where it says nothing, the cells decide.
    """
    rest = (cells for cells in map(tidied, rows) if any(cell.strip("-=:") for cell in cells))  # less ruled lines
    ahead = list(islice(rest, SAMPLE_ROWS))
    while ahead and sum(map(bool, ahead[0])) < 2:  # a title
        yield _row([], ahead.pop(0), page)
        ahead += islice(rest, 1)
    top: list[list[str]] = []
    header: list[str] = []
    if len(ahead) > 1 and has_header is not False:
        first, second, *below = ahead
        if below and (both := _in_two_tiers(first, second, below)) and (has_header or is_header(both, below)):
            top, header = [first, second], both
        elif not is_plainly_data(first, ahead[1:]) if has_header else is_header(first, ahead[1:]):
            top, header = [first], first
    # A header may be repeated on each page.
    yield from (_row(header, cells, page) for cells in chain(ahead, rest) if cells not in top)


def tidied(row: Sequence[str]) -> list[str]:
    cells = ["\n".join(filter(None, (" ".join(line.split()) for line in cell.splitlines()))) for cell in row]
    return Marked(cells) if isinstance(row, Marked) else cells


def _in_two_tiers(upper: list[str], lower: list[str], below: list[list[str]]) -> list[str] | None:
    """The names of the columns, if units stand under them, or one heading spans several."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    if are_units(lower):
        return [f"{name} ({unit.strip('()[]（）')})" if unit else name for name, unit in pairs]
    spans = any(name and not over for over, name in pairs[1:])
    if not (spans and looks_like_a_header(lower) and (lower[0] in ("", upper[0]) or is_header(lower, below))):
        return None
    names, group = [], ""
    for over, name in pairs:
        group = over or group
        names.append(group if name in ("", group) else run_together([group, name]))
    return Marked(names) if isinstance(upper, Marked) else names


def _row(header: list[str], cells: list[str], page: int | None) -> Block:
    cells = [with_its_tick(cell.removeprefix("• ").replace("\n• ", "\n")).strip() for cell in cells]
    boxes = [at for at, cell in enumerate(cells) if cell in (TICKED, UNTICKED)]
    if len(boxes) == 1 and not any(header[boxes[0] : boxes[0] + 1]) and sum(map(bool, cells)) > 1:  # a checklist
        box, cells[boxes[0]] = cells[boxes[0]], ""
        return Block(f"{box} {row_of(zip_longest(header, cells, fillvalue='')).text}", page=page, is_bullet=True)
    return row_of(zip_longest(header, cells, fillvalue=""), page)


def row_of(cells: Iterable[tuple[str, str]], page: int | None = None) -> Block:
    """From each column's name and its cell."""
    kept = tuple((run_together([name]), cell) for name, cell in cells if cell)
    parts = [(f"{name}: " if name else "") + joined(cell.splitlines(), "; ") for name, cell in kept]
    if len(kept) == 2 and not any(name for name, _ in kept):
        parts = [f"{parts[0].rstrip(':：')}: {parts[1]}"]
    return Block(joined(parts, "; "), page=page, cells=kept)


def looks_like_a_header(cells: Sequence[str]) -> bool:
    """Whether they could be names of columns. That is no evidence that they are."""
    is_a_value = re.compile(r"(?!(19|20)\d\d$)(\W*\d|.*\d{3}|.*@)")
    return not any(length(cell) > LONGEST_NAME or is_a_value.match(cell) for cell in cells)


def joined(parts: Sequence[str], between: str) -> str:
    return run_together([between.join([*(part.rstrip(".。;；,，") for part in parts[:-1]), parts[-1]])])

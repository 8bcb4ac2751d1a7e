"""What every reader makes of a document: headings, paragraphs and table rows, in reading order."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from voiceagent.abilities.documents.sentences import ends_a_sentence, length, run_together

SHORT_ITEM = 30
LONGEST_COLUMN_NAME = 50
SUPERSCRIPT = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")  # or 10³ would become 103
_BULLET = re.compile(r"\s*([-*+]\s|[•●▪◦·\uf0b7\uf0a7])\s*")
_NUMBER = re.compile(r"\s*(\d{1,2})([.)]\s|、)\s*")
TICKED, UNTICKED = "☑", "☐"  # one of these and a space start the text of a checklist's item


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
        return Block(text[found.end() :], page=page, is_bullet=True)
    if found := _NUMBER.match(text):
        return Block(text[found.end() :], page=page, number=int(found[1]))
    return Block(text, page=page)


def carries_on(line: str, following: str, *, is_full: bool) -> bool:
    """Whether a line break is only wrapping. `is_full` says whether the first line reaches the margin."""
    if paragraph(following).is_an_item or re.match(r"[^:：.,，。]{1,25}(: |：)", following):
        return False
    return is_full or (following[:1].islower() and not ends_a_sentence(line) and length(line) > SHORT_ITEM)


def table(rows: Iterable[Sequence[str]], *, has_header: bool | None = None, page: int | None = None) -> Iterator[Block]:
    """Each row as a sentence that names its columns, so that it can be found and said alone."""
    header: list[str] | None = None
    for row in rows:
        cells = ["\n".join(filter(None, (" ".join(line.split()) for line in cell.splitlines()))) for cell in row]
        filled = [cell for cell in cells if cell]
        if header is None and len(filled) > 1:
            is_header = has_header or (has_header is None and len(cells) > 2 and looks_like_a_header(filled))
            header = cells if is_header else []
            if is_header:
                continue
        # A header may be repeated on each page, or ruled off.
        if cells != header and any(cell.strip("-=:") for cell in filled):
            yield row_of(zip_longest(header or (), cells, fillvalue=""), page)


def row_of(cells: Iterable[tuple[str, str]], page: int | None = None) -> Block:
    """From each column's name and its cell."""
    kept = tuple((run_together([name]), cell) for name, cell in cells if cell)
    parts = [(f"{name}: " if name else "") + joined(cell.splitlines(), "; ") for name, cell in kept]
    if len(kept) == 2 and not any(name for name, _ in kept):
        parts = [f"{parts[0].rstrip(':：')}: {parts[1]}"]
    return Block(joined(parts, "; "), page=page, cells=kept)


def looks_like_a_header(cells: Sequence[str]) -> bool:
    is_a_value = re.compile(r"(?!(19|20)\d\d$)(\W*\d|.*\d{3}|.*@)")
    return not any(length(cell) > LONGEST_COLUMN_NAME or is_a_value.match(cell) for cell in cells)


def joined(parts: Sequence[str], between: str) -> str:
    return run_together([between.join([*(part.rstrip(".。;；,，") for part in parts[:-1]), parts[-1]])])

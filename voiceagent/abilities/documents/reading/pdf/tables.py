"""Makes a table's rows into blocks, each with the names of its columns."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from voiceagent.abilities.documents.reading.blocks import SAMPLE_ROWS, Block, looks_like_a_header, row_of
from voiceagent.abilities.documents.reading.headers import is_header
from voiceagent.abilities.documents.reading.pdf.grids import Cell, Grid
from voiceagent.abilities.documents.reading.pdf.lines import (
    BULLET,
    COLUMN_NAME,
    NUMBER,
    SIGNAL,
    closes_a_bracket,
    unwrapped,
)
from voiceagent.abilities.documents.reading.pdf.page import Text
from voiceagent.abilities.documents.sentences import ends_a_sentence, length

GROUP_LEVEL = 1000  # of a title inside a table: below any other heading
LONGEST_TITLE = 100
MAX_HEADER_ROWS = 3
MAX_NAMES = 3
SAME_PLACE = 12  # points
MOST = 0.6

_PICTURES = re.compile(r"(?i)light|lamp|indicat|symbol|icon|display|button|图|灯|符号")
_WORD = re.compile(r"[^\W\d]{4}|[\u3400-\u9fff]|[A-Z]\d")
_VALUE = re.compile(r"[-–<>≤≥~]?\s?\d.{0,22}(?<![/,])|[A-Z]{1,3}[-: ]?\d{1,3}|[-–—]")


class Tables:
    """Remembers the last table, as the next may be the rest of it."""

    def __init__(self) -> None:
        self._header: list[str] = []
        self._places: list[float] = []
        self._subject = ""

    def blocks(self, grid: Grid, page: int, *, may_go_on: bool) -> Iterator[Block]:
        places = [start - grid.starts[0] for start in grid.starts]
        goes_on = may_go_on and len(places) == len(self._places)
        goes_on = goes_on and all(abs(a - b) < SAME_PLACE for a, b in zip(places, self._places, strict=True))
        rows = list(grid.rows)
        while rows and _is_a_title(rows[0]):
            yield from _title(rows.pop(0), page)
        header, count = _header(rows)
        if goes_on and header != self._header and not (count and _is_bold(rows[0])):
            header, count = self._header, 0
        self._header, self._places, self._subject = header, places, self._subject * goes_on
        for number, row in enumerate(rows[count:], count):
            if _is_a_title(row):
                if not header and all(_header(rows[number + 1 :])[0] or [""]):  # another table in the same frame
                    yield from self.blocks(replace(grid, rows=rows[number:]), page, may_go_on=False)
                    return
                self._subject = ""
                yield from _title(row, page)
                continue
            for texts in _split(row):
                if header and texts == header:
                    continue
                # A subject that is not given again still holds, unless the cell may have a picture in it.
                if not texts[0] and (row is rows[count] or len(row) > 2) and not _PICTURES.search("".join(header[:1])):
                    texts[0] = self._subject
                if self._subject and texts[0][:1].islower() and row[0] and BULLET.match(row[0][0].text):
                    texts[0] = f"{self._subject}, {texts[0]}"  # one of its kinds
                else:
                    self._subject = texts[0]
                cells = [
                    (_name(header, row, at), text)
                    for at, text in enumerate(texts)
                    if text.strip("-–— \n") and not (at and row[at] is row[at - 1])
                ]
                # Figures with no subject, which is a picture or on the facing page, would be taken for another's.
                if cells and (texts[0] or not header or _WORD.search(" ".join(texts))):
                    yield row_of(cells, page)


def _is_bold(row: list[Cell]) -> bool:
    return all(line.is_bold for cell in row for line in cell)


def _is_a_title(row: list[Cell]) -> bool:
    is_alone = bool(row[0]) and all(not cell or cell is row[0] for cell in row)
    return is_alone and (row[-1] is row[0] or _is_bold(row))


def _title(row: list[Cell], page: int) -> Iterator[Block]:
    text = unwrapped(_text(row[0]).splitlines())
    is_long = length(text) > LONGEST_TITLE
    if is_long and row[0][0].is_bold:
        yield Block(unwrapped([row[0][0].text]), GROUP_LEVEL, page)
    is_a_note = is_long or SIGNAL.match(text) or (ends_a_sentence(text) and not _is_bold(row))
    yield Block(text, 0 if is_a_note else GROUP_LEVEL, page)


def _name(header: list[str], row: list[Cell], at: int) -> str:
    """Of all the columns that a cell spans, unless they are many."""
    names = dict.fromkeys(name for name, cell in zip(header, row, strict=False) if cell is row[at] and name)
    return " / ".join(names) if len(names) <= MAX_NAMES else ""


def _header(rows: list[list[Cell]]) -> tuple[list[str], int]:
    """The columns' names, if they have any, and how many rows they take."""
    if len(rows) < 2:
        return [], 0
    names = [unwrapped(line.text for line in cell) for cell in rows[0]]
    filled = [name for name in names if name]
    stands_out = _is_bold(rows[0]) and not all(map(_is_bold, rows[1:3]))
    is_plain = looks_like_a_header(filled) and not any(name.endswith((":", "：", ".")) for name in filled)
    are_used = all(
        any(row[at] for row in rows[1:]) for at, name in enumerate(names) if name and not _PICTURES.search(name)
    )
    is_named = (len(names) > 2 and are_used) or any(map(COLUMN_NAME.search, filled))
    is_named = is_named or all(name.endswith(("?", "？")) for name in filled)
    is_named = is_named or (all(names) and is_header(names, [list(map(_text, row)) for row in rows[1:SAMPLE_ROWS]]))
    if not ((is_plain and (stands_out or is_named)) or (stands_out and len(names) > 2)):
        return [], 0
    count = 1
    while count < min(MAX_HEADER_ROWS, len(rows) - 1):
        above, row = rows[count - 1], rows[count]
        is_divided = any(a is b and c is not d for (a, b), (c, d) in zip(pairwise(above), pairwise(row), strict=True))
        if not ((is_divided and (row[0] is above[0] or not row[0])) or (stands_out and _is_bold(row) and all(row[1:]))):
            break
        if _is_a_title(row) or any(ends_a_sentence(text) and text.count(" ") > 2 for text in map(_text, row)):
            break
        count += 1
    columns = ({id(cell): cell for cell in column}.values() for column in zip(*rows[:count], strict=True))
    return [unwrapped(line.text for cell in column for line in cell) for column in columns], count


def _split(row: list[Cell]) -> Iterator[list[str]]:
    """A tall row with a name and a value on each line is a row for each."""
    values = [
        cell for cell in row if sum(bool(_VALUE.fullmatch(line.text)) for line in cell) > max(1, MOST * len(cell))
    ]
    key = max(values, key=len, default=[])
    lists = [cell for cell in row if key and cell is not key and _aligned(cell, key) >= max(2, MOST * len(key))]
    if not lists:
        yield [_text(cell) for cell in row]
        return
    names = [cell for cell in lists if cell not in values]
    if len(names) > 1 and _is_bold(names[:1]):  # a wrapped name for them all
        lists.remove(names.pop(0))
    wraps = [line for line in (names[0] if names else []) if not _starts(line)]
    tops = [line.top for line in key if line is key[0] or not any(map(line.is_level_with, wraps))]
    columns = []
    for cell in row:
        if any(cell is one for one in (*values, *lists)):
            columns.append(_parts(cell, key, tops))
        else:
            columns.append([_text(cell)] * len(tops))
    yield from map(list, zip(*columns, strict=True))


def _starts(line: Text) -> bool:
    return not line.text[0].islower() and line.text[0] != "("


def _aligned(cell: Cell, key: Cell) -> int:
    return sum(_starts(line) and any(map(line.is_level_with, key)) for line in cell)


def _parts(cell: Cell, key: Cell, tops: list[float]) -> list[str]:
    """What a cell has for each row. A line with no value of its own may name the rows under it."""
    parts: list[Cell] = [[] for _ in tops]
    groups = [""] * len(tops)
    for line in cell:
        at = bisect(tops, line.middle)
        if at < len(tops) and (at == 0 or line.is_bold) and not any(map(line.is_level_with, key)):
            groups[at:] = [f" ({unwrapped([line.text])})"] * (len(tops) - at)
        else:
            parts[max(at - 1, 0)].append(line)
    return [_text(part) + group for part, group in zip(parts, groups, strict=True)]


def _text(cell: Cell) -> str:
    """A line for each item, however it was wrapped."""
    items: list[list[str]] = []
    for at, line in enumerate(cell):
        marker = BULLET.match(line.text) or (
            len(cell) > 1 and not NUMBER.fullmatch(line.text) and NUMBER.match(line.text)
        )
        before = cell[at - 1]
        marker = not closes_a_bracket(before.text, line.text) and marker
        is_apart = line.top - before.bottom > 1.5 * line.size or all(_VALUE.search(one.text[-12:]) for one in cell)
        is_short = before.right + 6 * line.size < max(one.right for one in cell) and ends_a_sentence(before.text)
        if not items or marker or (_starts(line) and (is_apart or is_short)):
            items.append([])
        items[-1].append(line.text[marker.end() :] if marker else line.text)
    return "\n".join(filter(None, map(unwrapped, items)))

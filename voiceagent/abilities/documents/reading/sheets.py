"""Finds the titles and tables in a grid of cells, whether it is from CSV or a spreadsheet."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice

from voiceagent.abilities.documents.reading.blocks import SAMPLE_ROWS, Block, table, tidied
from voiceagent.abilities.documents.reading.headers import is_header, kind_of_value

TITLE_LEVEL = 2  # under a sheet's name


def sheet(rows: Iterable[Sequence[str]]) -> Iterator[Block]:
    for _, numbered in groupby(_by_table(map(tidied, rows)), key=lambda pair: pair[0]):
        rest = (row for _, row in numbered)
        ahead = list(islice(rest, SAMPLE_ROWS))
        start = _start_of(ahead)
        for at, row in enumerate(ahead[:start]):
            cells = list(filter(None, row))
            is_a_title = at == 0 and len(cells) == 1 and not re.search(r"[:：].|\d{5}|[.。]$", cells[0])
            yield Block(" ".join(cells) if cells[0][-1] in ":：" else ", ".join(cells), TITLE_LEVEL * is_a_title)
        yield from table(unstacked(chain(ahead[start:], rest)))


def _by_table(rows: Iterable[list[str]]) -> Iterator[tuple[int, list[str]]]:
    """Each filled row, after the number of its table. After a gap, a new header starts a new table."""
    number, has_rows = 0, False
    held: list[list[str]] = []  # a lone cell, which may be the title of the next table
    for is_filled, run in groupby(rows, key=any):
        if not is_filled:
            continue
        fresh = list(islice(run, SAMPLE_ROWS))
        if has_rows and not held and [*map(_width, fresh)] == [1]:
            held = fresh
            continue
        ahead, held = held + fresh, []
        start = _start_of(ahead)
        number += has_rows and is_header(ahead[start], ahead[start + 1 :])
        has_rows = has_rows or any(_width(row) > 1 for row in ahead)
        yield from ((number, row) for row in chain(ahead, run))
    yield from ((number, row) for row in held)


def _width(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _start_of(rows: list[list[str]]) -> int:
    """A title or a note may stand above the table."""
    widths = Counter(width for width in map(_width, rows) if width > 1)
    usual = max(widths, key=lambda width: width * widths[width], default=0)
    for at, row in enumerate(rows):
        # A header may leave a column unnamed, but unlike a note it reaches the last.
        if _width(row) >= usual or (_width(row) > usual / 2 and any(row[usual - 1 :])):
            return at
        below = rows[at + 1 :]
        is_close = _width(row) > 1 and below and not is_header(below[0], below[1:])
        if is_close and (is_header(row, below) or (not below[0][0] or below[0][0] == row[0])):
            return at
    return 0


def unstacked(rows: Iterable[Sequence[str]]) -> Iterator[Sequence[str]]:
    """A row for each line, where cells hold lines that go together. A cell of one line holds for them all."""
    for row in rows:
        cells = [cell.splitlines() for cell in tidied(row)] if any("\n" in cell for cell in row) else []
        stacks = [lines for lines in cells if len(lines) > 1]
        if len(stacks) > 1 and _are_aligned(stacks, is_keyed=next(filter(None, cells)) is stacks[0]):
            for at in range(len(stacks[0])):
                yield [lines[at] if len(lines) > 1 else "".join(lines) for lines in cells]
        else:
            yield row


def _are_aligned(stacks: list[list[str]], *, is_keyed: bool) -> bool:
    """Two lists, or a name and an address, may have as many lines by chance. So one must be of codes or amounts."""
    if len(set(map(len, stacks))) > 1 or any(line.startswith(("• ", "(")) for lines in stacks for line in lines):
        return False
    kinds = [set(map(kind_of_value, lines)) for lines in stacks]
    if not is_keyed and any(found & {"phone", "contact"} for found in kinds):
        return False
    is_wrapped = any(lines[0][0].isupper() and line[0].islower() for lines in stacks for line in lines)
    return any(None not in found for found in kinds) or (is_keyed and len(stacks[0]) > 2 and not is_wrapped)

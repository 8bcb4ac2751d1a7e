"""Puts a page in reading order by cutting it along its gutters, which also finds the tables that have no grid."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from math import inf

from voiceagent.abilities.documents.reading.pdf.grids import Cell, Grid
from voiceagent.abilities.documents.reading.pdf.lines import (
    BARE_NUMBER,
    CHINESE,
    COLUMN_NAME,
    KEY,
    LARGER,
    MUCH_LARGER,
    is_marked,
    lines_of,
    rows_of,
)
from voiceagent.abilities.documents.reading.pdf.page import Box, Text, around
from voiceagent.abilities.documents.reading.procedures import is_an_order
from voiceagent.abilities.documents.sentences import ends_a_sentence, length

NARROWEST_GUTTER = 0.6  # in sizes of the body's type
WIDEST_ICON = 6
PROSE_FROM = 22  # letters in a line
PROSE_SHARE = 0.35  # of a column's lines
ALIGNED_SHARE = 0.75  # of a table's rows
TALLEST_ROW = 12  # lines, on average
MAX_DEPTH = 60

Item = Text | Grid
Region = list[Text] | Grid  # a column's lines, or a table


def regions(items: list[Item], rules: list[Box], body: float, depth: int = 0) -> Iterator[Region]:
    bands = _bands(items)
    if depth > MAX_DEPTH or not (gutter := _tallest_gutter(bands, rules, body)):
        for is_text, run in groupby(sorted(items, key=lambda one: _box(one).top), lambda one: isinstance(one, Text)):
            parts = list(run)
            yield from [_lines(parts)] if is_text else [one for one in parts if isinstance(one, Grid)]
        return
    first, end, x = gutter
    beside = [at for at in range(first, end) if not _is_left(bands[at], x)]
    start, stop = beside[0], beside[-1] + 1
    # The last row's name may be longer than its value.
    box = around(map(_box, _flat(bands[start:stop])))
    under = _crossing(rules, box._replace(top=box.bottom, bottom=box.bottom + 3 * body))
    floor = under[0].top if under and len(_crossing(rules, box)) > 1 else box.bottom
    while stop < end and all(one.top < floor or not one.text[0].isupper() for one in _texts(bands[stop])):
        stop += 1
    texts, middle = _texts(core := _flat(bands[start:stop])), list[Region]()
    if len(texts) == len(core) and _is_split_by_icons(*map(_lines, _halves(core, x))):
        first, end, middle = start, stop, [_lines(core)]
    elif len(texts) == len(core) and (grid := _table(texts, rules, body)):
        first, end, middle = start, stop, [grid]
    yield from regions(_flat(bands[:first]), rules, body, depth + 1)
    yield from middle
    for half in () if middle else _halves(_flat(bands[first:end]), x):
        yield from regions(half, rules, body, depth + 1)
    yield from regions(_flat(bands[end:]), rules, body, depth + 1)


def _halves(items: Sequence[Item], x: float) -> tuple[list[Item], list[Item]]:
    return [one for one in items if _box(one).left < x], [one for one in items if _box(one).left >= x]


def _is_left(band: list[Item], x: float) -> bool:
    return all(_box(one).left < x for one in band)


def _box(item: Item) -> Box | Text:
    return item.box if isinstance(item, Grid) else item


def _flat(bands: list[list[Item]]) -> list[Item]:
    return [item for band in bands for item in band]


def _texts(items: Sequence[Item]) -> list[Text]:
    return [item for item in items if isinstance(item, Text)]


def _lines(items: Sequence[Item]) -> list[Text]:
    texts = _texts(items)
    lines = lines_of(one for one in texts if one.field is None) + [one for one in texts if one.field is not None]
    return sorted(lines, key=lambda line: line.top)


def _bands(items: list[Item]) -> list[list[Item]]:
    """Strips across the page, with nothing that reaches from one into the next."""
    bands: list[list[Item]] = []
    bottom = 0.0
    for item in sorted(items, key=lambda one: _box(one).top):
        if not bands or _box(item).top > bottom - 1.5:
            bands.append([])
            bottom = _box(item).bottom
        bands[-1].append(item)
        bottom = max(bottom, _box(item).bottom)
    return bands


def _gaps(items: Sequence[Item], narrowest: float) -> list[tuple[float, float]]:
    gaps, reached = [], None
    for box in sorted(map(_box, items), key=lambda box: box.left):
        if reached is not None and box.left - reached >= narrowest:
            gaps.append((reached, box.left))
        reached = box.right if reached is None else max(reached, box.right)
    return gaps


def _tallest_gutter(bands: list[list[Item]], rules: list[Box], body: float) -> tuple[int, int, float] | None:
    """Its first band, the band after its last, and where it is."""
    found, narrowest = [], NARROWEST_GUTTER * body
    for x in {round(_box(item).left - 1.5) for item in _flat(bands)}:
        is_clear = [all(_box(one).right <= x - narrowest + 2 or _box(one).left >= x for one in band) for band in bands]
        for clear, group in groupby(range(len(bands)), is_clear.__getitem__):
            run = list(group)
            for first, end in _sections(bands, run[0], run[-1] + 1, x, body) if clear else ():
                within = _flat(bands[first:end])
                left, right = _halves(within, x)
                if all(len(side) > len(_texts(side)) or len(rows_of(_texts(side))) > 1 for side in (left, right)):
                    box = around(map(_box, within))
                    gap = min(_box(one).left for one in right) - max(_box(one).right for one in left)
                    found.append((round(box.bottom - box.top), -len(_crossing(rules, box)), gap, first, end, x))
    return max(found)[3:] if found else None


def _sections(bands: list[list[Item]], first: int, end: int, x: float, body: float) -> Iterator[tuple[int, int]]:
    """A heading that is too short to cross the gutter may still head both columns, or what follows them."""

    def is_a_heading(at: int, size: float, *, or_bold: bool = False) -> bool:
        return all(isinstance(one, Text) and (one.size > size or (or_bold and one.is_bold)) for one in bands[at])

    beside = [at for at in range(first, end) if not _is_left(bands[at], x)]
    if not beside:
        return
    if end < len(bands) and not is_a_heading(end, MUCH_LARGER * body):
        end = next((at for at in range(beside[-1] + 1, end) if is_a_heading(at, LARGER * body, or_bold=True)), end)
    left, right = _halves(_flat(bands[first:end]), x)
    if left and not _halves(bands[first], x)[0] and is_a_heading(first, LARGER * body):
        is_centred = all(abs(_box(one).left - _box(bands[first][0]).left) > 2 for one in right[len(bands[first]) :])
        first += is_centred
    largest = max([MUCH_LARGER * body, *(1.05 * one.size for one in _texts(right))])
    for title in [*(at for at in range(first, end) if at not in beside and is_a_heading(at, largest)), end]:
        if first < title:
            yield first, title
        first = title + 1


def _crossing(rules: list[Box], box: Box, margin: float = 0) -> list[Box]:
    """The rules that go right across the box, from the top."""
    slack = 0.15 * (box.right - box.left)
    across = (rule for rule in rules if rule.left < box.left + slack and rule.right > box.right - slack)
    return sorted((rule for rule in across if box.top - margin < rule.top < box.bottom + margin), key=lambda r: r.top)


def _is_split_by_icons(left: list[Text], right: list[Text]) -> bool:
    """Sentences that each go on after a small gap, or such gaps in lines that have nothing to do with each other."""
    pairs = [(one, other) for other in right for one in left if one.is_level_with(other)]
    if len(right) > 4 or len(pairs) < len(right) or any(b.left - a.right > WIDEST_ICON * a.size for a, b in pairs):
        return False
    return all(not b.text[0].isupper() and not b.text[0].isdigit() and not is_marked(b.text) for _, b in pairs)


def _goes_on(before: Text, line: Text) -> bool:
    is_close = line.top - before.bottom < 1.2 * line.size and not ends_a_sentence(before.text)
    is_long = length(before.text) >= PROSE_FROM
    return is_close and (line.text[0].islower() or line.text[0] == "(" or (is_long and bool(CHINESE.match(line.text))))


def _is_prose(lines: list[Text]) -> bool:
    count = sum(is_marked(one.text) or (length(one.text) >= PROSE_FROM and ends_a_sentence(one.text)) for one in lines)
    count += sum(length(before.text) >= PROSE_FROM and _goes_on(before, line) for before, line in pairwise(lines))
    return count >= PROSE_SHARE * len(lines)


def _table(texts: list[Text], rules: list[Box], body: float) -> Grid | None:
    """Unlike columns of prose, a table's columns start their entries level with each other."""
    box = around(texts)
    starts = [box.left, *(right - 1 for _, right in _gaps(texts, NARROWEST_GUTTER * body))]
    columns = [_lines([one for one in texts if bisect(starts, one.left) == at + 1]) for at in range(len(starts))]
    has_words = sum(bool(re.search(r"[^\W\d]{2}", one.text)) for one in texts) > 1
    if len(columns) < 2 or not has_words or any(one.field is not None for one in texts):
        return None
    ruled = [rule for rule in _crossing(rules, box._replace(left=starts[1]), body) if not _cuts(rule, texts)]
    whole = [rule.top for rule in _crossing(ruled, box, body)]
    is_ruled = len(whole) > 1 and box.bottom - box.top < TALLEST_ROW * body * len(ruled)
    tops = _tops(columns)
    # Rules far apart only set off the header, or groups of rows.
    if (
        is_ruled
        and all(one.size < 2 * body for one in texts)
        and (len(tops) <= 2 * len(ruled) or _is_prose(columns[0]))
    ):
        splits = [[rule.top for rule in ruled if rule.left < around(column).right] for column in columns]
    elif tops:
        splits = [tops] * len(columns)
    else:
        return None
    filled = []
    for column, split in zip(columns, splits, strict=True):
        cells: list[Cell] = [[] for _ in range(len(split) + 1)]
        for line in column:
            cells[bisect(split, line.middle)].append(line)
        filled.append([cells[bisect(split, top)] for top in (-inf, *splits[-1])])
    return Grid(box, [list(row) for row in zip(*filled, strict=True) if any(row)], starts)


def _cuts(rule: Box, texts: list[Text]) -> bool:
    return any(one.top + 1 < rule.top < one.bottom - 3 and one.right > rule.left for one in texts)


def _tops(columns: list[list[Text]]) -> list[float]:
    """Of the rows, going by the text alone. None if it is no table."""
    names, values = _entries(columns[0]), _entries(columns[1])
    aligned = [name.top for name in names if any(map(name.is_level_with, values))]
    if sum(bool(COLUMN_NAME.search(one[0].text)) and len(one[0].text) < PROSE_FROM for one in columns) > 1:
        return aligned
    fewest = 1 if len(columns) > 2 and _are_amounts(columns[-1]) else 2
    if len(aligned) < max(fewest, ALIGNED_SHARE * len(names)) or aligned[0] != names[0].top:
        return []
    is_a_legend = all(sum(bool(KEY.match(one.text)) for one in side) > len(side) / 2 for side in (names, values))
    if is_a_legend or all(BARE_NUMBER.match(column[-1].text) or is_marked(column[-1].text) for column in columns[:2]):
        return []  # one list in two columns
    if is_an_order(names[0].text) and names[0].text.split()[0] == values[0].text.split()[0]:
        return []  # captions side by side
    is_sparse = len(aligned) == len(names) > 2 and len(columns[0]) < 0.8 * len(columns[1])
    first, second = around(columns[0]), around(columns[1])
    is_sparse = is_sparse and first.right - first.left < 0.8 * (second.right - second.left)
    is_sparse = is_sparse and not any(is_marked(name.text) for name in names)
    is_a_table = is_sparse or _are_amounts(columns[1]) or not _is_prose(columns[0])
    return [name.top for name in names] if is_a_table else []


def _are_amounts(lines: list[Text]) -> bool:
    return sum(length(one.text) < PROSE_FROM and bool(re.search(r"\d", one.text)) for one in lines) >= len(lines) / 2


def _entries(lines: list[Text]) -> list[Text]:
    """The lines that start something."""
    return lines[:1] + [line for before, line in pairwise(lines) if not _goes_on(before, line)]

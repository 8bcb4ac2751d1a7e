"""Finds the tables that are ruled both ways, with pdfplumber's table finder."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pdfplumber.table import cells_to_tables, edges_to_intersections, intersections_to_cells, merge_edges

from voiceagent.abilities.documents.reading.pdf.lines import lines_of, phrases
from voiceagent.abilities.documents.reading.pdf.page import Box, Text, around

SNAP = 3  # points between two strokes that are one rule
MAX_RULES = 400  # more are a drawing
MAX_CELL_LINES = 40  # more are a page in a frame
MIN_FILLED = 0.3  # of the cells

Cell = list[Text]  # its lines. One that spans rows or columns is the same list in each.


@dataclass
class Grid:
    box: Box
    rows: list[list[Cell]]
    starts: list[float]  # of the columns


def merged(rules: list[Box]) -> list[Box]:
    edges = merge_edges([_edge(rule) for rule in set(rules)], SNAP, SNAP, SNAP, SNAP)
    boxes = [Box(edge["x0"], edge["top"], edge["x1"], edge["bottom"]) for edge in edges]
    return sorted(boxes, key=lambda box: box.left - box.right + box.top - box.bottom)[:MAX_RULES]


def grids(words: list[Text], rules: list[Box]) -> tuple[list[Grid], list[Text]]:
    """The tables, and the words that are in none."""
    edges = [_edge(rule) for rule in (*rules, *merged(list(_open_sides(rules))))]
    edges = merge_edges(edges, SNAP, SNAP, SNAP, SNAP)
    tables = cells_to_tables(intersections_to_cells(edges_to_intersections(edges, SNAP, SNAP)))
    found = []
    for boxes in sorted(([Box(*cell) for cell in cells] for cells in tables), key=lambda boxes: _area(around(boxes))):
        inside: defaultdict[Box | None, list[Text]] = defaultdict(list)
        whole, boxes = around(boxes), sorted(boxes, key=_area)
        for word in words:
            centre = (word.left + word.right) / 2, word.middle
            inside[next((box for box in boxes if box.holds(*centre)), None) if whole.holds(*centre) else None] += [word]
        lefts = sorted({box.left for box in boxes})
        cells = {part: cell for box in boxes for part, cell in _divided(box, phrases(inside[box]), lefts)}
        if len(cells) >= MIN_FILLED * len(boxes) and (grid := _grid(cells)):
            found.append(grid)
            words = inside[None]
    return found, words


def _divided(box: Box, texts: list[Text], lefts: list[float]) -> Iterator[tuple[Box, Cell]]:
    """A striped table has columns in its plain rows too, where nothing marks them."""
    for x in (x for x in lefts if box.left < x < box.right):
        before, after = [one for one in texts if one.right <= x], [one for one in texts if one.left >= x]
        if before and after and len(before) + len(after) == len(texts):
            yield box._replace(right=x), lines_of(before)
            box, texts = box._replace(left=x), after
    if texts:
        yield box, lines_of(texts)


def _area(box: Box) -> float:
    return (box.right - box.left) * (box.bottom - box.top)


def _edge(rule: Box) -> dict[str, Any]:
    width, height = rule.right - rule.left, rule.bottom - rule.top
    place = {"x0": rule.left, "x1": rule.right, "top": rule.top, "bottom": rule.bottom, "doctop": rule.top}
    return place | {"width": width, "height": height, "orientation": "h" if width > height else "v"}


def _open_sides(rules: list[Box]) -> Iterator[Box]:
    """The frame that a table lacks when only its inner rules are drawn."""
    across = [rule for rule in rules if rule.right - rule.left > 10 * SNAP]
    for down in (rule for rule in rules if rule.bottom - rule.top > 5 * SNAP):
        touched = [one for one in across if down.top - SNAP < one.top < down.bottom + SNAP]
        touched = [one for one in touched if one.left - SNAP < down.left < one.right + SNAP]
        met = [one for one in touched if one.left + SNAP < down.left < one.right - SNAP]
        if len(met) > 1:
            left, top, right, bottom = around([down, *met])
            if any(one.right - one.left > right - left - 2 * SNAP for one in met):
                yield from (Box(x, top, x, bottom) for x in (left, right))
                ends = (y for y in (top, bottom) if not any(abs(one.top - y) < SNAP for one in touched))
                yield from (Box(left, y, right, y) for y in ends)


def _grid(cells: dict[Box, Cell]) -> Grid | None:
    lefts, tops = sorted({box.left for box in cells}), sorted({box.top for box in cells})
    rows: list[list[Cell]] = [[[] for _ in lefts] for _ in tops]
    for box, cell in cells.items():
        for y in (y for y, top in enumerate(tops) if box.top <= top < box.bottom):
            for x in (x for x, left in enumerate(lefts) if box.left <= left < box.right):
                rows[y][x] = cell
    paired = [len({id(cell) for cell in row if cell}) > 1 for row in rows]
    has_words = any(re.search(r"[^\W\d]{3}", line.text) for cell in cells.values() for line in cell)
    is_a_table = (
        has_words
        and (sum(paired) > 1 or (paired[0] and len(rows) > 2))
        and max(map(len, cells.values())) <= MAX_CELL_LINES
    )
    return Grid(around(cells), rows, lefts) if is_a_table else None

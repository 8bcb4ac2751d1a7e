"""Tells a table's header from its first row of data.

To take data for column names says something false, while to miss a header is only less fluent. So it takes evidence.
"""

import re
from collections.abc import Sequence
from functools import cache

from voiceagent.core.language import in_every_language

LONGEST_NAME = 50
Rows = Sequence[Sequence[str]]
_SHAPES = {
    "contact": r"\S+@\S+|https?://\S+|www\.\S+",
    "year": r"(19|20)\d\d",
    "date": r"\d{1,4}([-/.])\d\d?\1\d{1,4}.*|(\d{4}年)?\d\d?月\d\d?[日号]",
    "time": r"\d\d?(:\d\d|\s?[ap]m).*",
    "phone": r"\+?(\W{0,2}\d){7,15}",
    "number": r"\W*\d.*|[a-z]{1,3}-?\d+[a-z]?|.*\d{3}.*",
    "word": r"[☐☑☒✓✔]|\[[ x]\]",
}
_IN_A_SERIES = ("weekdays", "months", "year", "date", "time")


class Marked(list[str]):
    """A row that is set apart as a header would be: in bold, or frozen."""


@cache
def _words(key: str) -> frozenset[str]:
    return frozenset(" ".join(in_every_language(f"layout.{key}")).split())


def kind_of_value(cell: str) -> str | None:
    """None for ordinary words."""
    text = " ".join(cell[:100].lower().split())
    for key in ("weekdays", "months"):
        if {text.rstrip("."), text.removesuffix("s")} & _words(key):
            return key
    if text in _words("values"):
        return "word"
    return next((kind for kind, shape in _SHAPES.items() if re.fullmatch(shape, text)), None)


def is_plainly_data(first: Sequence[str], below: Rows) -> bool:
    """Even if it is marked: Markdown has no table without a header, and a style may embolden any first row."""
    return any(
        (kind := kind_of_value(cell)) in ("contact", "phone", "weekdays") and kind in map(kind_of_value, column)
        for cell, column in _columns(first, below)
    )


def are_units(row: Sequence[str]) -> bool:
    return not row[0] and all(cell.lower().strip("()[]（）") in _words("units") for cell in row if cell)


def is_header(first: Sequence[str], below: Rows) -> bool:
    columns = _columns(first, below)
    cells = [cell for cell, _ in columns]
    if not below or len(cells) < 2 or max(map(len, cells)) > LONGEST_NAME or is_plainly_data(first, below):
        return False
    if all(_bare(cell) in _words("columns") for cell in cells):
        return True
    has_a_corner = not first[0] and all(row[0] for row in below)
    is_marked = isinstance(first, Marked) and not isinstance(below[0], Marked)
    if any(map(kind_of_value, cells)):
        return _is_a_series(columns[not has_a_corner :], is_expected=has_a_corner or is_marked)
    if is_marked or has_a_corner:
        return True
    if _are_names_of_columns(columns[0][1]) or (cells[0][-1] in ":：" and cells[1][-1] not in ":："):
        return False  # the names run down the side
    named = sum(_names_a_column(cell) and not _are_names_of_columns(column) for cell, column in columns)
    over_values = sum(bool(column) and all(map(kind_of_value, column)) for _, column in columns)
    people = [column for _, column in columns if column and all(map(_may_be_a_person, column))]
    if any(_may_be_a_person(cell) and column in people for cell, column in columns):
        return named > 1
    if named:
        return named + over_values + len(people) > 1
    if len({cell[0].islower() for cell in cells}) > 1 or len(below) < 2:
        return False
    # English may give any phrase capitals, as in Olive Oil. Other languages keep them for names.
    is_a_roll = columns[0][1] in people and not any(map(str.isascii, columns[0][1]))
    return is_a_roll or over_values > 1 or (over_values == 1 and len(below) > 2)


def _columns(first: Sequence[str], below: Rows) -> list[tuple[str, list[str]]]:
    """Each filled cell, with those under it."""
    return [(cell, [row[at] for row in below if at < len(row) and row[at]]) for at, cell in enumerate(first) if cell]


def _is_a_series(columns: list[tuple[str, list[str]]], *, is_expected: bool) -> bool:
    """Whether days, years or sizes run along the top. A column such as Total may stand beside them."""
    series = [(cell, kind, column) for cell, column in columns if (kind := kind_of_value(cell))]
    kinds = {kind for _, kind, _ in series}
    if len(kinds) != 1 or len({cell for cell, _, _ in series}) < 2 or "word" in kinds:
        return False
    if is_expected:
        return True
    if kinds == {"year"} and abs(int(series[0][0]) - int(series[1][0])) != 1:
        return False
    return all(kind in _IN_A_SERIES and kind not in map(kind_of_value, column) for _, kind, column in series)


def _bare(cell: str) -> str:
    """Without a unit, or a plural's ending."""
    text = re.sub(r"[(（\[].*|\s(of|in|per|to|for)\s.*", "", " ".join(cell[:100].lower().replace("_", " ").split()))
    text = text.strip(" .:：?#*")
    return text if text in _words("columns") else re.sub("ies$", "y", text).removesuffix("s")


def _names_a_column(cell: str) -> bool:
    words = re.split("[ /]", _bare(cell))
    endings = {words[-1]} if cell.isascii() else {words[-1], words[-1][-2:], words[-1][-3:]}
    return len(words) <= 3 and bool(endings & _words("columns"))


def _are_names_of_columns(column: list[str]) -> bool:
    return 2 * sum(map(_names_a_column, column)) >= len(column) > 0


def _may_be_a_person(cell: str) -> bool:
    is_in_capitals = cell.istitle() and 2 <= len(cell.split()) <= 3
    return is_in_capitals and not (_names_a_column(cell) or kind_of_value(cell))

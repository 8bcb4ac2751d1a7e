"""Reads Excel's .xlsx files."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import openpyxl
from lxml import etree
from openpyxl.utils.cell import range_boundaries

from voiceagent.abilities.documents.reading.archives import OLD_OFFICE, open_archive
from voiceagent.abilities.documents.reading.blocks import Block, Unreadable
from voiceagent.abilities.documents.reading.cell_formats import as_shown
from voiceagent.abilities.documents.reading.headers import Marked
from voiceagent.abilities.documents.reading.sheets import sheet

_TRUE = ("1", "true")


@dataclass
class _Layout:
    """What openpyxl does not give of a sheet that it streams. Rows and columns count from 1."""

    last_frozen: int = 0
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: list[range] = field(default_factory=list)
    merged: dict[tuple[int, int], int] = field(default_factory=dict)  # the last row, by the first row and column


def read_excel(raw: bytes) -> Iterator[Block]:
    if raw.startswith(OLD_OFFICE):
        raise Unreadable("it is locked with a password, or in Excel's old format. Save it as .xlsx with no password.")
    if not raw.startswith(b"PK") or "xl/workbook.xml" not in open_archive(raw).namelist():
        raise Unreadable("it is not in Excel's .xlsx format. Save it as .xlsx or CSV.")
    book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True, keep_links=False)
    for page in book.worksheets:
        if page.sheet_state == "visible":
            blocks = sheet(_rows(page))
            if first := next(blocks, None):
                yield from (Block(page.title, 1), first)
                yield from blocks


def _layout(page: Any) -> _Layout:
    layout = _Layout()
    tags = [f"{{*}}{name}" for name in ("pane", "col", "row", "autoFilter", "tablePart", "mergeCell")]
    with page._get_source() as source:
        for _, element in etree.iterparse(source, tag=tags, resolve_entities=False):
            match etree.QName(element).localname:
                case "pane" if element.get("state", "").startswith("frozen"):
                    layout.last_frozen = int(float(element.get("ySplit", 0)))
                case "col" if element.get("hidden") in _TRUE:
                    layout.hidden_columns.append(range(int(element.get("min")), int(element.get("max")) + 1))
                case "row" if element.get("hidden") in _TRUE:
                    layout.hidden_rows.add(int(element.get("r", 0)))
                case "autoFilter" | "tablePart":  # rows that a filter hides still hold
                    layout.hidden_rows.clear()
                case "mergeCell":
                    left, top, _, bottom = range_boundaries(element.get("ref"))
                    layout.merged[top, left] = bottom
            element.clear()
    return layout


def _rows(page: Any) -> Iterator[list[str]]:
    """A cell that spans rows is repeated in each."""
    layout = _layout(page)
    page.reset_dimensions()  # some programs state too few rows
    spanning: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(page.iter_rows(), 1):
        filled = [cell for cell in row if cell.value is not None and cell.data_type != "e"]
        spanning = {column: span for column, span in spanning.items() if span[1] >= number}
        texts = {cell.column: as_shown(cell.value, cell.number_format or "") for cell in filled}
        spanning |= {at: (text, end) for at, text in texts.items() if (end := layout.merged.get((number, at)))}
        if number not in layout.hidden_rows:
            texts |= {column: text for column, (text, _) in spanning.items()}
            columns = range(1, max(texts, default=0) + 1)
            cells = [texts.get(at, "") for at in columns if not any(at in one for one in layout.hidden_columns)]
            yield Marked(cells) if number == layout.last_frozen or all(cell.font.b for cell in filled) else cells

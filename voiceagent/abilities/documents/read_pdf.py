"""Reads PDF files. They hold only placed letters, so headings are told by their type, and tables by their gaps."""

import ctypes
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import pypdfium2 as pdfium

from voiceagent.abilities.documents.blocks import Block, Unreadable, carries_on, looks_like_a_header, paragraph, table
from voiceagent.abilities.documents.sentences import ends_a_sentence, run_together

MAX_PAGES = 5000
HEADING_FROM = 1.12  # times the size of the body's type
# In heights of a line:
COLUMN_GAP = 1.0
PARAGRAPH_STEP = 1.6

_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_PAGE_NUMBER = re.compile(r"(?i)(page |第)\s*\d+|\d+\s*(?=/| of )")


@dataclass
class _Line:
    cells: list[tuple[float, str]]  # each with where it starts
    right: float
    bottom: float
    height: float
    is_bold: bool

    @property
    def text(self) -> str:
        return run_together(text for _, text in self.cells)


def read_pdf(raw: bytes) -> Iterator[Block]:
    try:
        with closing(pdfium.PdfDocument(raw)) as document:
            if len(document) > MAX_PAGES:
                raise Unreadable(f"it has over {MAX_PAGES:,} pages. Split it into smaller files.")
            pages = [_lines(document[number]) for number in range(len(document))]
    except pdfium.PdfiumError as error:
        if "password" in str(error).lower():
            raise Unreadable("it is locked with a password. Save a copy without one.") from None
        raise
    sizes: Counter[float] = Counter()
    for line in (line for lines in pages for line in lines):
        sizes[round(line.height, 1)] += len(line.text)
    if not sizes:
        raise Unreadable("it has no text, so it is probably a scan. Run OCR on it first, as with ocrmypdf.")
    body, furniture = sizes.most_common(1)[0][0], _furniture(pages)
    for number, lines in enumerate(pages, 1):
        kept = [line for line in lines if _place(line) not in furniture or line.height > body * HEADING_FROM]
        yield from _page(_without_contents(kept), number, body)


def _lines(page: Any) -> list[_Line]:
    lines: list[_Line] = []
    with closing(page), closing(page.get_textpage()) as letters:
        codes = (pdfium.raw.FPDFText_GetUnicode(letters, at) for at in range(letters.count_chars()))
        text = "".join(chr(min(code, 0x10FFFF)) for code in codes)
        # \x02 is a hyphen at the end of a line. Each Chinese character is a word, as cells have no spaces there.
        for word in re.finditer(r"[\u3400-\u9fff]|[^\s\x02\u3400-\u9fff]+\x02?", text):
            left, bottom, _, top = letters.get_charbox(word.start(), loose=True)
            right, height = letters.get_charbox(word.end() - 1, loose=True)[2], max(top - bottom, 1)
            last = lines[-1] if lines else None
            if last is None or abs(bottom - last.bottom) > max(height, last.height) / 2:
                lines.append(_Line([(left, word[0])], right, bottom, height, _is_bold(letters, word.start())))
                continue
            start, before = last.cells[-1]
            if left - last.right > COLUMN_GAP * height and not paragraph(before + " ").is_an_item:
                last.cells.append((left, word[0]))
            else:
                last.cells[-1] = start, before + " " * text[word.start() - 1].isspace() + word[0]
            last.right, last.is_bold = right, last.is_bold and _is_bold(letters, word.start())
    return lines


def _is_bold(letters: Any, at: int) -> bool:
    name = ctypes.create_string_buffer(128)
    pdfium.raw.FPDFText_GetFontInfo(letters, at, name, len(name), None)
    return b"bold" in name.value.lower()


def _place(line: _Line) -> tuple[str, int]:
    text = line.text[:200]
    return "#" if text.isdigit() else _PAGE_NUMBER.sub("", text), round(line.bottom)


def _furniture(pages: list[list[_Line]]) -> set[tuple[str, int]]:
    """Running heads and page numbers: the same words at the top or foot of many pages."""
    edges = (pick(lines, key=lambda line: line.bottom) for lines in pages if lines for pick in (min, max))
    seen = Counter(_place(line) for line in edges)
    return {place for place, count in seen.items() if count >= max(3, len(pages) / 3)}


def _without_contents(lines: list[_Line]) -> list[_Line]:
    """A table of contents has every topic, and no answer. Unlike a price list, its numbers only rise."""
    entries = [re.search(r"(?:\. ?){5}\s*(\d{1,4})$", line.text) for line in lines]
    numbers = [int(entry[1]) for entry in entries if entry]
    is_contents = len(numbers) > 3 and numbers == sorted(numbers)
    return [line for line, entry in zip(lines, entries, strict=True) if not (entry and is_contents)]


def _page(lines: list[_Line], page: int, body: float) -> Iterator[Block]:
    rows: list[list[_Line]] = []  # each line, with those that only carry on its cells
    for line in lines:
        if rows and _wraps_a_cell(rows[-1], line):
            rows[-1].append(line)
        else:
            rows.append([line])
    for is_table, group in groupby(rows, key=lambda row: len(_columns(row)) > 1):
        run = list(group)
        if is_table:
            columns = _columns(max(run, key=lambda row: len(_columns(row))))
            cells = [_cells(row, columns) for row in run]
            is_marked = run[0][0].is_bold and looks_like_a_header(cells[0])
            yield from table(cells, has_header=len(run) > 1 and (is_marked or None), page=page)
        else:
            yield from _prose([line for row in run for line in row], page, body)


def _columns(row: list[_Line]) -> list[float]:
    starts: list[float] = []
    for start in sorted(start for line in row for start, _ in line.cells):
        if not starts or start - starts[-1] > 2 * row[0].height:
            starts.append(start)
    return starts


def _wraps_a_cell(row: list[_Line], line: _Line) -> bool:
    start, columns = line.cells[0][0], _columns(row)
    is_beside = len(row) > 1 and line.bottom > row[-1].bottom and start > row[-1].right
    is_below = 0 < row[-1].bottom - line.bottom < PARAGRAPH_STEP * line.height
    return len(columns) > 1 and (is_beside or (is_below and start > columns[1] - line.height))


def _cells(row: list[_Line], columns: list[float]) -> list[str]:
    cells: list[list[str]] = [[] for _ in columns]
    for start, text in (cell for line in row for cell in line.cells):
        cells[min(range(len(columns)), key=lambda column: abs(columns[column] - start))].append(text)
    return [_unwrapped(parts) for parts in cells]


def _prose(lines: list[_Line], page: int, body: float) -> Iterator[Block]:
    pending: list[str] = []
    for at, line in enumerate(lines):
        pending.append(line.text)
        level = _level(line, body)
        if following := next(iter(lines[at + 1 : at + 2]), None):
            is_close = line.bottom - following.bottom < PARAGRAPH_STEP * max(line.height, body)
            left, margin = line.cells[0][0], max(other.right for other in lines[max(at - 2, 0) : at + 3])
            is_full = line.right - left > max(0.8 * (margin - left), 12 * line.height)
            wraps = carries_on(line.text, following.text, is_full=is_full and is_close)
            if wraps and (level == _level(following, body) or following.text[0].islower()):
                continue
        yield Block(_unwrapped(pending), level, page) if level else paragraph(_unwrapped(pending), page)
        pending = []


def _level(line: _Line, body: float) -> int:
    """The larger the type, the lower the number. 0 is no heading."""
    is_bold_phrase = line.is_bold and not ends_a_sentence(line.text) and not re.search(r"\d{3}|[:：].", line.text)
    return max(1, 200 - round(line.height)) if line.height > body * HEADING_FROM or is_bold_phrase else 0


def _unwrapped(lines: list[str]) -> str:
    text = re.sub(r"(?<=[a-z])\x02 (?=[a-z])", "", run_together(lines))
    return re.sub(r"\x02 ?", "-", text).translate(_LIGATURES)

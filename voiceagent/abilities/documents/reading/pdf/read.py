"""From a PDF to its pages' placed words, and from those to blocks."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from statistics import median

import pypdfium2 as pdfium

from voiceagent.abilities.documents.reading.blocks import Block, Unreadable
from voiceagent.abilities.documents.reading.ocr.pdf_scans import as_scanned
from voiceagent.abilities.documents.reading.ocr.scans import USUAL_SIZE, Scans
from voiceagent.abilities.documents.reading.pdf.columns import Region, regions
from voiceagent.abilities.documents.reading.pdf.furniture import running, without_contents
from voiceagent.abilities.documents.reading.pdf.grids import Grid, grids, merged
from voiceagent.abilities.documents.reading.pdf.lines import phrases, with_labels
from voiceagent.abilities.documents.reading.pdf.outline import outlined
from voiceagent.abilities.documents.reading.pdf.page import Page
from voiceagent.abilities.documents.reading.pdf.prose import prose
from voiceagent.abilities.documents.reading.pdf.tables import GROUP_LEVEL, Tables
from voiceagent.abilities.documents.reading.pdf.typed import typed

MAX_PAGES = 5000
FULL_PAGE = 50  # words


def read_pdf(raw: bytes, scans: Scans | None = None) -> Iterator[Block]:
    return laid_out(_pages(raw, scans or Scans()))


def _pages(raw: bytes, scans: Scans) -> Iterator[Page]:
    size = USUAL_SIZE  # a scan takes that of the typed pages, or all its lines might pass for headings
    try:
        with closing(pdfium.PdfDocument(raw)) as document:
            document.init_forms()
            if len(document) > MAX_PAGES:
                raise Unreadable(f"it has over {MAX_PAGES:,} pages. Split it into smaller files.")
            for at in range(len(document)):
                with closing(document[at]) as page:
                    found = list(typed(page, at + 1))
                    if scan := as_scanned(page, at + 1, found, scans, size):
                        found = [scan]
                    elif found and len(found[0].words) > FULL_PAGE:
                        size = median(word.size for word in found[0].words)
                yield from found
    except pdfium.PdfiumError as error:
        if "password" in str(error).lower():
            raise Unreadable("it is locked with a password. Save a copy without one.") from None
        raise


def laid_out(pages: Iterable[Page]) -> Iterator[Block]:
    sheets = []
    sizes: Counter[float] = Counter()
    for page in pages:
        for word in page.words:
            sizes[round(word.size * 2) / 2] += len(word.text) - 1
        rules = merged(page.rules)
        tables, words = grids(without_contents(page.words, page.number), rules)
        sheets.append((page.number, with_labels(phrases(words)), tables, rules))
    body = max(sizes, key=sizes.__getitem__, default=1)
    edges = [(number, texts, [table.box for table in tables]) for number, texts, tables, _ in sheets]
    yield from (Block(text, page=number) for number, text in running(edges, body))
    parts = [(number, one) for number, texts, tables, rules in sheets for one in regions(texts + tables, rules, body)]
    yield from outlined(list(_blocks(parts, body)))


def _blocks(parts: list[tuple[int, Region]], body: float) -> Iterator[Block]:
    tables, heading = Tables(), None
    between: list[Block] = []  # since the last table
    is_in_a_group = False
    for is_a_table, run in groupby(parts, lambda part: isinstance(part[1], Grid)):
        if not is_a_table:
            between = prose([(page, lines) for page, lines in run if isinstance(lines, list)], body)
            if heading and is_in_a_group and between and not between[0].level:
                yield heading  # again, as a title inside a table does not head what follows the table
            is_in_a_group = is_in_a_group and not between
            heading = next((block for block in reversed(between) if block.level), heading)
            yield from between
            continue
        for page, grid in run:
            assert isinstance(grid, Grid)
            for block in tables.blocks(grid, page, may_go_on=len(between) < 2):
                is_in_a_group = is_in_a_group or block.level == GROUP_LEVEL
                yield block
            between = []

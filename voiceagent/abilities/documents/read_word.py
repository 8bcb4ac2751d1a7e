"""Reads Word's .docx files."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import docx

from voiceagent.abilities.documents.blocks import SUPERSCRIPT, Block, Unreadable, looks_like_a_header, paragraph, table
from voiceagent.abilities.documents.sentences import ends_a_sentence

MAX_UNPACKED_MB = 200
MAX_XML_MB = 30
_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"  # of a .doc file, and of an encrypted .docx
_ON = "[not(@w:val = '0' or @w:val = 'false')]"
# Text that is struck out, hidden or moved away no longer holds.
_SEEN_RUNS = (
    ".//w:r[not(ancestor::*[local-name() = 'Fallback' or local-name() = 'moveFrom'])]"
    f"[not((w:rPr/w:strike | w:rPr/w:dstrike | w:rPr/w:vanish){_ON})]"
)


def read_word(raw: bytes) -> Iterator[Block]:
    if raw.startswith(_OLD_CONTAINER):
        raise Unreadable("it is locked with a password, or in Word's old format. Save it as .docx with no password.")
    parts = zipfile.ZipFile(io.BytesIO(raw)).infolist()
    xml = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
    if sum(part.file_size for part in parts) > MAX_UNPACKED_MB * 1e6 or xml > MAX_XML_MB * 1e6:
        limits = f"{MAX_UNPACKED_MB} MB, or {MAX_XML_MB} MB of text and markup"
        raise Unreadable(f"it unpacks to over {limits}. Split it into smaller files.")
    document = docx.Document(io.BytesIO(raw))
    styles = {style.style_id: style.name or "" for style in document.styles}
    for element in document.element.body.xpath("(. | w:sdt/w:sdtContent)/*[self::w:p or self::w:tbl]"):
        if element.tag.endswith("}tbl"):
            yield from _table(element)
        else:
            yield from _paragraph(element, styles.get(element.style, ""))


def _text(element: Any) -> str:
    """With tracked insertions, links and text boxes, which the library's own text leaves out."""
    runs = element.xpath(_SEEN_RUNS)
    return "".join(
        run.text.translate(SUPERSCRIPT if run.rPr is not None and run.rPr.superscript else {}) for run in runs
    )


def _is_bold(element: Any) -> bool:
    return not element.xpath(f".//w:r[normalize-space(w:t)][not(w:rPr/w:b{_ON})]")


def _paragraph(element: Any, style: str) -> Iterator[Block]:
    text = _text(element)
    if style == "Title" or (heading := re.fullmatch(r"Heading (\d)", style)):
        yield Block(text, 1 if style == "Title" or not heading else int(heading[1]) + 1)
    elif style.startswith("List") or element.xpath("w:pPr/w:numPr"):
        yield Block(text, is_bullet=True)
    elif _is_bold(element) and not ends_a_sentence(text) and not re.search(r"\d{3}|[:：].", text):
        yield Block(text, 11)
    elif not style.lower().startswith("toc"):
        yield from map(paragraph, text.splitlines())


def _table(element: Any) -> Iterator[Block]:
    rows: list[list[str]] = []
    above: dict[int, str] = {}  # by column, for cells that span rows
    for row in element.xpath("w:tr"):
        cells: list[str] = []
        for cell in row.xpath("w:tc"):
            column = row.grid_before + len(cells)
            if cell.vMerge != "continue":
                above[column] = " ".join(map(_text, cell.xpath(".//w:p")))
            cells += [above.get(column, ""), *[""] * (cell.grid_span - 1)]
        rows.append(cells)
    is_marked = rows and _is_bold(element.xpath("w:tr")[0]) and looks_like_a_header(rows[0])
    return table(rows, has_header=True if is_marked else None)

"""Picks the reader for a kind of document. Each is imported when it is first needed."""

import logging
import re
from collections.abc import Iterator
from itertools import islice

from voiceagent.abilities.documents.reading.blocks import Block, Unreadable
from voiceagent.abilities.documents.reading.items import with_items
from voiceagent.abilities.documents.reading.ocr.scans import Scans
from voiceagent.abilities.documents.reading.passages import Passage, passages
from voiceagent.core.files import decode

log = logging.getLogger(__name__)

KINDS = {".pdf": "PDF", ".docx": "Word", ".doc": "Word", ".md": "Markdown", ".markdown": "Markdown", ".txt": "text"}
KINDS |= {".text": "text", ".html": "HTML", ".htm": "HTML", ".csv": "CSV", ".tsv": "CSV"}
KINDS |= {".xhtml": "HTML", ".epub": "EPUB", ".xlsx": "Excel", ".xlsm": "Excel"}
KINDS |= dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "Excel")  # only to say how to save them
KINDS |= dict.fromkeys((".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff"), "picture")
KINDS |= dict.fromkeys((".heic", ".heif"), "HEIC")  # likewise only to say how to save them
PICTURES = ("picture", "HEIC")
BINARY = ("PDF", "Word", "Excel", "EPUB", *PICTURES)
_MAX_MB = {"PDF": 100, "Word": 100, "Excel": 100, "EPUB": 100, "Markdown": 10, "HTML": 10, "text": 20, "CSV": 20}
_MAX_MB |= dict.fromkeys(PICTURES, 100)
MAX_PASSAGES = 100_000


def max_bytes(kind: str) -> int:
    return _MAX_MB[kind] * 1_000_000


def check_size(kind: str, size: int) -> None:
    if size > max_bytes(kind):
        raise Unreadable(f"it is over {_MAX_MB[kind]} MB, the limit for {kind}. Split it into smaller files.")


def read(raw: bytes, kind: str, scans: Scans | None = None) -> list[Passage]:
    """Raises Unreadable. `scans` is told of the pages that were not read."""
    scans = scans or Scans()
    if raw.startswith(b"{\\rtf"):  # as TextEdit and WordPad save, whatever the name
        raise Unreadable("it is in Rich Text Format. Save it as plain text or .docx.")
    try:
        found = list(islice(passages(_blocks(raw, kind, scans)), MAX_PASSAGES + 1)) if raw else []
    except (Unreadable, MemoryError):
        raise
    except RecursionError:
        raise Unreadable("it is nested too deeply. Save it as PDF or plain text.") from None
    except Exception:  # a damaged file can break a parser in any way
        log.debug("Not read as %s", kind, exc_info=True)
        article = "an" if kind in ("Excel", "EPUB", "HTML") else "a"
        raise Unreadable(f"it is damaged, or is not {article} {kind} file. Open it, and save it again.") from None
    if len(found) > MAX_PASSAGES:
        raise Unreadable(f"it has over {MAX_PASSAGES:,} rows or passages. Split it into smaller files.")
    if not found:
        raise Unreadable(scans.problem or "it has no text.")
    return found


def _blocks(raw: bytes, kind: str, scans: Scans) -> Iterator[Block]:
    if kind == "PDF" or raw.startswith(b"%PDF-"):
        from voiceagent.abilities.documents.reading.pdf.read import read_pdf

        return read_pdf(raw, scans)
    if kind in PICTURES:
        from voiceagent.abilities.documents.reading.ocr.read_picture import read_picture

        return read_picture(raw, scans)
    return with_items(_marked_up(raw, kind))


def _marked_up(raw: bytes, kind: str) -> Iterator[Block]:
    if kind == "Excel":
        from voiceagent.abilities.documents.reading.read_excel import read_excel

        return read_excel(raw)
    if kind == "EPUB":
        from voiceagent.abilities.documents.reading.read_epub import read_epub

        return read_epub(raw)
    if kind == "Word":
        from voiceagent.abilities.documents.reading.read_word import read_word

        return read_word(raw)
    try:
        text = re.sub(r"\x1b\[[\d;]*m", "", decode(raw)).replace("\xa0", " ")  # without a terminal's colours
    except UnicodeError:
        raise Unreadable("it is not text in a known encoding. Save it as UTF-8.") from None
    if kind in ("HTML", "Markdown"):
        from voiceagent.abilities.documents.reading.read_html import read_html, read_markdown

        return read_html(text) if kind == "HTML" else read_markdown(text)
    from voiceagent.abilities.documents.reading.read_csv import read_csv
    from voiceagent.abilities.documents.reading.read_text import read_plain

    return read_csv(text) if kind == "CSV" else read_plain(text)

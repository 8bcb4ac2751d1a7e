"""Picks the reader for a kind of document. Each is imported when it is first needed."""

import logging
from collections.abc import Callable, Iterator

from voiceagent.knowledge.blocks import Block, Unreadable
from voiceagent.knowledge.passages import Passage, passages

log = logging.getLogger(__name__)

KINDS = {".pdf": "PDF", ".docx": "Word", ".doc": "Word", ".md": "Markdown", ".markdown": "Markdown", ".txt": "text"}
KINDS |= {".text": "text", ".html": "HTML", ".htm": "HTML", ".csv": "CSV", ".tsv": "CSV"}
_MAX_MB = {"PDF": 100, "Word": 100, "Markdown": 10, "HTML": 10, "text": 20, "CSV": 20}


def check_size(kind: str, size: int) -> None:
    if size > _MAX_MB[kind] * 1_000_000:
        raise Unreadable(f"it is over {_MAX_MB[kind]} MB, the limit for {kind}. Split it into smaller files.")


def read(raw: bytes, kind: str) -> list[Passage]:
    """Raises Unreadable."""
    reader = _reader("PDF" if raw.startswith(b"%PDF-") else kind)
    try:
        found = list(passages(reader(raw))) if raw else []
    except Unreadable:
        raise
    except Exception:  # a damaged file can break a parser in any way
        log.debug("Not read as %s", kind, exc_info=True)
        raise Unreadable(f"it is damaged, or is not a {kind} file. Open it, and save it again.") from None
    if not found:
        raise Unreadable("it has no text.")
    return found


def _reader(kind: str) -> Callable[[bytes], Iterator[Block]]:
    if kind == "PDF":
        from voiceagent.knowledge.read_pdf import read_pdf

        return read_pdf
    if kind == "Word":
        from voiceagent.knowledge.read_word import read_word

        return read_word
    if kind in ("HTML", "Markdown"):
        from voiceagent.knowledge.read_html import read_html, read_markdown

        return read_html if kind == "HTML" else read_markdown
    from voiceagent.knowledge.read_text import read_csv, read_plain

    return read_csv if kind == "CSV" else read_plain

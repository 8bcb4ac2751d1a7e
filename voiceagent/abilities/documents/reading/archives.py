"""Opens the ZIP files that Word, Excel and EPUB documents are."""

import io
import zipfile

from voiceagent.abilities.documents.reading.blocks import Unreadable

MAX_UNPACKED_MB = 200
MAX_MARKUP_MB = 30
OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # starts a .doc or .xls file, and any of Office's that has a password
_MARKUP = (".xml", ".rels", ".xhtml", ".html", ".htm", ".opf")


def open_archive(raw: bytes) -> zipfile.ZipFile:
    """The sizes are those that it states. One that lies meets the limits of the process that reads it."""
    archive = zipfile.ZipFile(io.BytesIO(raw))
    parts = archive.infolist()
    markup = sum(part.file_size for part in parts if part.filename.lower().endswith(_MARKUP))
    if sum(part.file_size for part in parts) > MAX_UNPACKED_MB * 1e6 or markup > MAX_MARKUP_MB * 1e6:
        limits = f"{MAX_UNPACKED_MB} MB, or {MAX_MARKUP_MB} MB of text and markup"
        raise Unreadable(f"it unpacks to over {limits}. Split it into smaller files.")
    return archive

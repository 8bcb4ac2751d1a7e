"""Where documents are: files, folders, URLs, and uploads in the store."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from voiceagent.abilities.documents.reading.blocks import Unreadable
from voiceagent.abilities.documents.reading.formats import KINDS, PICTURES, check_size, max_bytes
from voiceagent.abilities.documents.reading.ocr.scans import has_ocr
from voiceagent.core.errors import UserError
from voiceagent.store.documents import UPLOADS

MAX_ENTRIES = 50_000  # files and folders of any kind, in one added folder
MAX_PICTURES = 200  # that are looked at, in one added folder


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def is_upload(location: str) -> bool:
    return location.startswith(UPLOADS)


def location_of(given: str) -> str:
    """The one spelling of what the user typed."""
    if not given.strip() or not given.isprintable():
        raise UserError(f"{given!r} is no usable name for a document. Give a file, a folder or a URL.")
    return given.partition("#")[0] if is_url(given) else os.path.realpath(os.path.expanduser(given))


def is_within(location: str, root: str) -> bool:
    return location == root or (not is_url(root) and location.startswith(root.rstrip(os.sep) + os.sep))


def name_of(location: str) -> str:
    """In words."""
    parts = urlsplit(location) if is_url(location) else None
    stem = PurePosixPath(unquote(parts.path)).stem if parts else Path(location).stem
    return " ".join(stem.replace("_", " ").replace("-", " ").split()) or (parts and parts.hostname) or location


def spoken_name(location: str) -> str:
    return urlsplit(location).hostname or location if is_url(location) else os.path.basename(location)


def stamp_of(path: str) -> str | None:
    """None if it is not there, or is no ordinary file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    # The change time catches a copy that keeps its date, and a file that has been made readable.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}" if stat.S_ISREG(status.st_mode) else None


def files_in(root: str, roots: Mapping[str, bool]) -> Iterator[str]:
    """Of every kind, less those that are hidden, were removed by the user, or are an editor's lock files."""
    seen = 0
    for folder, folders, files in os.walk(root):
        if (seen := seen + len(folders) + len(files)) > MAX_ENTRIES:
            raise UserError(f"{root} holds over {MAX_ENTRIES:,} files. In its place, add smaller folders.")
        for names in (folders, files):
            visible = (name for name in names if name.isprintable() and not name.startswith((".", "~$")))
            names[:] = sorted(name for name in visible if roots.get(os.path.join(folder, name), True))
        yield from (os.path.join(folder, name) for name in files)


def kind_of(path: str) -> str | None:
    return KINDS.get(os.path.splitext(path)[1].lower())


def is_a_picture(path: str) -> bool:
    return kind_of(path) in PICTURES


def documents_among(paths: Iterable[str]) -> list[str]:
    """Of an added folder's files. Pictures are slow, so they come last, and the largest albums are left out."""
    found, albums = [], defaultdict[str, list[str]](list)
    for path in paths:
        if (kind := kind_of(path)) == "picture":
            albums[os.path.dirname(path)].append(path)
        elif kind and kind not in PICTURES:
            found.append(path)
    room = MAX_PICTURES if albums and has_ocr() else 0
    for album in sorted(albums.values(), key=len):
        if (room := room - len(album)) >= 0:
            found += album
    return found


def scan(roots: Mapping[str, bool]) -> dict[str, str]:
    """The stamp of every file that should be in the index."""
    paths: list[str] = []
    for root in (root for root, wanted in roots.items() if wanted and not (is_url(root) or is_upload(root))):
        paths += documents_among(files_in(root, roots)) if os.path.isdir(root) else [root]
    return {path: stamp for path in paths if (stamp := stamp_of(path))}


def load_file(path: str) -> tuple[bytes, str]:
    kind = kind_of(path) or "text"
    try:
        check_size(kind, os.path.getsize(path))
        with open(path, "rb") as file:
            raw = file.read(max_bytes(kind) + 1)  # it may be growing, or give no size
        check_size(kind, len(raw))
        return raw, kind
    except OSError as error:
        raise Unreadable(f"it cannot be opened ({error.strerror}). Check its permissions.") from None

"""Finds damage in the cache. A model with wrong bytes often loads without complaint, and then mishears."""

import json
import logging
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

RECORD = ".checksums.json"
_BLOCK = 2**20

log = logging.getLogger(__name__)


def checksum(file: Path) -> str:
    """A process reads a file once, unless it is written to. A failing card changes no date, so each start reads it."""
    status = file.stat()
    return _checksum(file, status.st_size, status.st_ctime_ns)


def record_checksums(folder: Path) -> None:
    files = [file for file in folder.iterdir() if file.is_file() and file.name != RECORD]
    (folder / RECORD).write_text(json.dumps({file.name: checksum(file) for file in files}), "utf-8")


def is_undamaged(folder: Path) -> bool:
    """A folder with no record, such as one that was filled by hand, is trusted as it is now."""
    try:
        recorded = dict(json.loads((folder / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        with suppress(OSError):
            record_checksums(folder)
        return True
    for name, expected in recorded.items():
        with suppress(OSError):
            if checksum(folder / name) == expected:
                continue
        _warn_once(folder / name)
        return False
    return True


@cache
def _checksum(file: Path, size: int, _changed_at: int) -> str:
    """CRC-32 is enough against accidents, and far quicker than SHA-256 on a Raspberry Pi."""
    crc = 0
    with file.open("rb") as stream:
        while block := stream.read(_BLOCK):
            crc = zlib.crc32(block, crc)
    return f"{size}:{crc:08x}"


@cache
def _warn_once(file: Path) -> None:
    log.warning("The model file %s is damaged, so it is not used.", file)

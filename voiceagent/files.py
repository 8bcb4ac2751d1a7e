"""Finds the files that ship with the package, and reads the ones that users write."""

import codecs
from pathlib import Path

from voiceagent.errors import UserError

MAX_TEXT_BYTES = 2_000_000
_PACKAGE = Path(__file__).parent


def bundled(relative: str) -> Path:
    """A file from the top of the checkout, of which a wheel carries a copy."""
    copy = _PACKAGE / "bundled" / relative
    return copy if copy.exists() else _PACKAGE.parent / relative


def read_text(path: Path, what: str, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """A user's text file. `what` names it in errors, as in "the config file"."""
    try:
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise UserError(f"Cannot read {what} {path}: {error.strerror}. Check the path.") from None
    if len(raw) > max_bytes:
        raise UserError(f"{path} is too large for {what}. The limit is {max_bytes // 1_000_000} MB.")
    try:
        return raw.decode("utf-16" if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not Unicode text. Save {what} as UTF-8.") from None

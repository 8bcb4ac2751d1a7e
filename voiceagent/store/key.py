"""The store's key. Its file holds either the key, or the name under which the system keyring has it."""

import logging
import os
import re
import secrets
import tempfile
from pathlib import Path

from voiceagent.errors import UserError

log = logging.getLogger(__name__)
SERVICE = "voiceagent"


def create_key(path: Path, *, use_keyring: bool) -> None:
    key, entry = secrets.token_hex(32), f"store-{secrets.token_hex(8)}"
    text = f"keyring {entry}\n" if use_keyring and _put_in_keyring(entry, key) else f"key {key}\n"
    handle, draft = tempfile.mkstemp(dir=path.parent)  # readable by its owner only
    with os.fdopen(handle, "w") as file:
        file.write(text)
        file.flush()
        os.fsync(handle)
    os.replace(draft, path)


def read_key(path: Path, store: Path) -> str:
    advice = f"Put it back from a backup, or move {store} and its key file away to start afresh."
    if not path.exists():
        raise UserError(f"The store's key file {path} is missing. {advice}")
    place, _, value = path.read_text("utf-8-sig", errors="replace").strip().partition(" ")
    if place == "keyring":
        value = _get_from_keyring(value, advice)
    if not re.fullmatch("[0-9a-f]{64}", value):
        raise UserError(f"The store's key file {path} is damaged. {advice}")
    return value


def _put_in_keyring(entry: str, key: str) -> bool:
    import keyring

    try:
        keyring.set_password(SERVICE, entry, key)
        return keyring.get_password(SERVICE, entry) == key
    except Exception as error:  # each keyring has its own errors
        log.debug("No system keyring, so the key goes in a file: %r", error)
        return False


def _get_from_keyring(entry: str, advice: str) -> str:
    import keyring

    try:
        key = keyring.get_password(SERVICE, entry)
    except Exception:
        raise UserError(
            "The store's key is in the system keyring, which is locked or out of reach. "
            "Unlock it, or run from the desktop session that first ran the assistant."
        ) from None
    if key is None:
        raise UserError(f'The system keyring has no entry "{entry}" for {SERVICE}, which is the store\'s key. {advice}')
    return key

"""`voiceagent backup` and `restore`."""

import os
import sys
import unicodedata
from getpass import getpass
from pathlib import Path

from voiceagent.core.config import Config
from voiceagent.core.errors import UserError
from voiceagent.store import backup

VARIABLE = "VOICEAGENT_PASSPHRASE"
SHORTEST = 8


def back_up(config: Config, target: Path) -> None:
    passphrase = _passphrase("A passphrase for the backup: ")
    if len(passphrase) < SHORTEST:
        raise UserError(f"Use a passphrase of at least {SHORTEST} characters.")
    if passphrase != _passphrase("The same again: "):
        raise UserError("The two passphrases differ. Try again.")
    backup.back_up(config.data_dir, target, passphrase)
    print(f"Backed up to {target}. Without the passphrase it cannot be read.")


def restore(config: Config, source: Path) -> None:
    backup.restore(source, config.data_dir, _passphrase("The backup's passphrase: "), use_keyring=config.store.keyring)
    print(f"Restored to {config.data_dir}.")


def _passphrase(prompt: str) -> str:
    if not os.environ.get(VARIABLE) and not (sys.stdin and sys.stdin.isatty()):
        raise UserError(f"There is no terminal to ask for a passphrase at. Put it in {VARIABLE}.")
    try:
        typed = os.environ.get(VARIABLE) or getpass(prompt)
    except EOFError:
        typed = ""
    # Another machine's keyboard may build the same accent differently.
    return unicodedata.normalize("NFC", typed.encode(errors="replace").decode())

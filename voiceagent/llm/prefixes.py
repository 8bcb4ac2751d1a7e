"""Fixed starts of prompts, as llama.cpp has read them, kept on disk across restarts. All of this blocks."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from voiceagent import models
from voiceagent.llm.types import Tokens

MAX_BYTES = 2_000_000_000  # in all; those that have gone unused for longest make room


def prefix_folder() -> Path:
    return models.cache_folder() / ".prefixes"


class Prefixes:
    """A file's name ends in its checksum, since a damaged one would load, and spoil every answer."""

    def __init__(self, model_id: str) -> None:
        self._model_id = model_id
        self._folder = prefix_folder()

    def has(self, prefix: Tokens) -> bool:
        return bool(self._files(prefix))

    def find(self, prefix: Tokens) -> str | None:
        for file in self._files(prefix):
            with suppress(OSError):
                if file.name.endswith(_checksum(file)):
                    with suppress(OSError):
                        file.touch()
                    return file.name
                file.unlink()
        return None

    def drop(self, prefix: Tokens) -> None:
        for file in self._files(prefix):
            with suppress(OSError):
                file.unlink()

    def unfinished(self, prefix: Tokens) -> str:
        return f"{self._key(prefix)}.{os.getpid()}"

    def keep(self, prefix: Tokens, unfinished: str) -> None:
        file = self._folder / unfinished
        file.replace(self._folder / f"{self._key(prefix)}-{_checksum(file)}")
        room = MAX_BYTES
        for file in sorted(self._folder.iterdir(), key=lambda file: -file.stat().st_mtime):
            if (room := room - file.stat().st_size) < 0:
                file.unlink()

    def _files(self, prefix: Tokens) -> list[Path]:
        return list(self._folder.glob(f"{self._key(prefix)}-*"))

    def _key(self, prefix: Tokens) -> str:
        return hashlib.sha256(f"{self._model_id} {prefix}".encode()).hexdigest()[:24]


def _checksum(file: Path) -> str:
    return models.checksum(file).replace(":", "-")

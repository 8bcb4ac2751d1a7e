"""Changes the config file as a careful person would: only the keys that are named, with comments and order kept."""

import codecs
import difflib
import os
import re
import tempfile
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from voiceagent.core.config import Config, apply_overrides, settings_to_config
from voiceagent.core.config.toml_file import read_toml
from voiceagent.core.errors import UserError
from voiceagent.core.files import read_text

ESPHOME_KEY = re.compile(r"[A-Za-z0-9+/]{43}=")  # 32 bytes
# A key's path, and its value. None removes it. A number picks a table of a list, and one past the end adds a table.
Change = tuple[tuple[str | int, ...], Any]


@dataclass(frozen=True)
class ConfigFile:
    """Its methods block."""

    path: Path
    options: Mapping[str, Any]  # of the command line, by dotted key

    def read(self) -> str:
        if not self.path.exists():
            return ""
        read_toml(self.path)  # it words the faults of a file that has been edited by hand
        return read_text(self.path, "the config file")

    def version(self) -> str:
        """No hash of the text, from which the PIN could be worked out."""
        return str(self.path.stat().st_mtime_ns) if self.path.exists() else ""

    def config(self, text: str) -> Config:
        """What a start would make of the file, if it held `text`."""
        settings = tomllib.loads(text)
        return settings_to_config(settings, self.path, apply_overrides(settings, self.options))

    def overridden(self) -> dict[str, str]:
        """By dotted key, what wins over the file."""
        variables = {key: f"{name} in the environment" for key, name in apply_overrides({}, self.options).items()}
        return variables | {key: "an option of the command" for key, value in self.options.items() if value is not None}


def edited(text: str, changes: Sequence[Change]) -> str:
    expected = tomllib.loads(text)
    try:
        for path, value in changes:
            _change(expected, path, value)
            document = tomlkit.parse(text)
            _change(document, path, value)
            text = _with_comments(text, document.as_string()) if value is None else document.as_string()
        if _without_empties(tomllib.loads(text)) == _without_empties(expected):
            return text
    except (TOMLKitError, ValueError):
        pass
    raise UserError("The config file is laid out in a way that cannot be changed safely. Make this change in it.")


def write_config(path: Path, text: str, *, like: Path | None = None) -> None:
    """Whole or not at all. It may hold a token or keys, so only its owner can read it. Raises OSError.

    It keeps the line ends and byte-order mark of the file that it replaces, or of `like`.
    """
    old = model.read_bytes() if (model := like or path).exists() else b""
    text = re.sub("\r?\n", "\r\n", text) if b"\r\n" in old else text
    path = path.resolve()  # a link stays a link
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        path.open("ab").close()  # a rename would get round its being read-only
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(handle, "wb") as file:
            file.write(text.encode("utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"))
            file.flush()
            os.fsync(handle)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _change(table: Any, path: Sequence[str | int], value: Any) -> None:
    key, *rest = path
    if isinstance(key, int):
        if value is None:
            del table[key]
        else:
            table.append(value)
    elif key not in table:
        for part in reversed(rest if value is not None else ()):
            value = [value] if isinstance(part, int) else {part: value}
        if value is not None:
            table[key] = value
    elif rest:
        _change(table[key], rest, value)
    elif value is None:
        del table[key]
    else:
        table[key] = value


def _with_comments(before: str, after: str) -> str:
    """To TOML Kit, a table that is removed takes with it the comments above the next one."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    lines: list[str] = []
    for kind, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        lines += new[new_start:new_end]
        if kind != "equal":
            lines += [line for line in old[start:end] if line.lstrip().startswith("#") and line not in new]
    return "".join(lines)


def _without_empties(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: inner for key, one in value.items() if (inner := _without_empties(one)) not in ({}, [])}

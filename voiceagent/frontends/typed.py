"""Lines typed on standard input."""

import codecs
import io
import sys
from collections.abc import AsyncIterator
from typing import cast

from voiceagent.background import in_background

MAX_LINE = 10_000  # the rest of a longer line is skipped unread; the responder refuses far shorter ones


async def typed_lines() -> AsyncIterator[str]:
    """The non-empty lines, until the input ends."""
    if sys.stdin is None:
        return
    stream = await in_background(_open_stdin)
    while line := await in_background(lambda: _read_line(stream)):
        if line.strip():
            yield line.strip()


def _open_stdin() -> io.TextIOWrapper:
    raw = cast(io.BufferedReader, sys.stdin.buffer)
    utf16 = not raw.isatty() and raw.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return io.TextIOWrapper(raw, "utf-16" if utf16 else "utf-8-sig", errors="replace")


def _read_line(stream: io.TextIOWrapper) -> str:
    line = rest = stream.readline(MAX_LINE)
    while rest and not rest.endswith("\n"):
        rest = stream.readline(MAX_LINE)
    return line

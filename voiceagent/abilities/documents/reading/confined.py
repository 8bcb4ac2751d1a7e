"""Reads a document in a process of its own, with limits on memory and time.

A small file can unpack to gigabytes, and PDF's parser is native code: neither may take the assistant down.
"""

import asyncio
import json
import os
import signal
import sys
import time
from contextlib import suppress
from dataclasses import astuple
from typing import NamedTuple

from voiceagent.abilities.documents.reading.blocks import Unreadable
from voiceagent.abilities.documents.reading.formats import BINARY, read
from voiceagent.abilities.documents.reading.ocr.scans import Scans
from voiceagent.abilities.documents.reading.passages import Passage
from voiceagent.core.background import in_background
from voiceagent.core.errors import UserError

MAX_MEMORY_MB = 700
CPU_S, CPU_S_A_MB = 30, 60
OCR_MEMORY_MB, CPU_S_A_SCAN = 1500, 180  # once a page goes to OCR
MAX_WAIT_S = 3600  # for systems that cannot limit processor time
SHORT_NOTE_BYTES = 10_000  # it can do no harm, and a question may be waiting for it
_TOO_COSTLY = f"reading it takes too long, or over {MAX_MEMORY_MB} MB of memory. Save it again, or split it."


class Reading(NamedTuple):
    passages: list[Passage]
    problem: str = ""  # with the pages that were not read


async def read_confined(raw: bytes, kind: str) -> Reading:
    """Raises Unreadable, or UserError where it is no fault of the document's."""
    if len(raw) <= SHORT_NOTE_BYTES and kind not in BINARY and not raw.startswith(b"%PDF-"):
        return Reading(await in_background(lambda: read(raw, kind)))
    try:
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __name__, kind),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent
        )
    except OSError as error:
        raise UserError(f"Cannot start a process to read documents: {error.strerror}.") from None
    try:
        async with asyncio.timeout(MAX_WAIT_S):
            output, _ = await child.communicate(raw)
    except TimeoutError:
        raise Unreadable(_TOO_COSTLY) from None
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()
    if child.returncode == -signal.SIGTERM:  # as when systemd stops the service
        raise UserError("Reading documents was stopped. The rest are read later.")
    if child.returncode:
        raise Unreadable(_TOO_COSTLY)
    return await in_background(lambda: _reading_in(output))


def _reading_in(output: bytes) -> Reading:
    """A line at a time, so that other threads get their turn."""
    problem, *answers = [json.loads(line) for line in output.splitlines()]
    if not answers:
        raise Unreadable(problem)
    passages = [
        Passage(text, tuple(headings), page, tuple(map(tuple, cells)), tuple(steps))
        for text, headings, page, cells, steps in answers
    ]
    return Reading(passages, problem)


def _confine(memory_mb: int, seconds: int) -> None:
    """The seconds count from now. The limits are soft, so that a scan can raise them."""
    if sys.platform != "win32":
        import resource

        limits = {resource.RLIMIT_DATA: memory_mb * 1_000_000, resource.RLIMIT_CPU: int(time.process_time()) + seconds}
        for name, limit in (limits | {resource.RLIMIT_CORE: 0}).items():
            with suppress(ValueError, OSError):  # a lower limit is in force, or the system has no such limit
                resource.setrlimit(name, (limit, resource.getrlimit(name)[1]))


def _main() -> None:
    raw = sys.stdin.buffer.read()
    if sys.platform != "win32":
        os.nice(10)
    seconds = CPU_S + CPU_S_A_MB * len(raw) // 1_000_000
    _confine(MAX_MEMORY_MB, seconds)
    scans = Scans(before_each=lambda: _confine(OCR_MEMORY_MB, seconds + CPU_S_A_SCAN))
    try:
        passages, problem = read(raw, sys.argv[1], scans), scans.problem
    except Unreadable as error:
        passages, problem = [], str(error)
    print(json.dumps(problem))
    for passage in passages:
        print(json.dumps(astuple(passage)))


if __name__ == "__main__":
    _main()

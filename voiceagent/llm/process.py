"""Starts and ends child.py, so that no crash or download of the LLM's can hold up voice control."""

import asyncio
import json
import logging
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from voiceagent.core.background import in_background

MAX_THREADS = 8

log = logging.getLogger(__name__)


class Child:
    def __init__(self, *, shows_progress: bool = False) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - closed by stop()
        private = ("LLAMA_", "LLM_", "OPENAI_", "HASS_", "MQTT_", "VOICEAGENT_")
        environment = {name: value for name, value in os.environ.items() if not name.startswith(private)}
        environment["VOICEAGENT_MODELS"] = os.environ.get("VOICEAGENT_MODELS", "")
        # OpenMP's threads spin for milliseconds by default, on cores that Whisper and Piper need.
        environment.setdefault("GOMP_SPINCOUNT", "3000")
        environment.setdefault("KMP_BLOCKTIME", "0")
        self.process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("child.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if shows_progress else self._errors,
            env=environment,
            # In a group of its own, it does not get the terminal's Ctrl-C.
            process_group=0 if os.name == "posix" else None,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    async def do(self, job: str, within_s: float | None, **settings: object) -> Any:
        """The job's answer, or None if the child died. Raises TimeoutError."""
        async with asyncio.timeout(within_s):
            return await in_background(lambda: self._exchange([job, settings]))

    async def stop(self) -> None:
        self.process.kill()  # it has nothing to save
        await in_background(self._close)

    def complaint(self) -> str:
        self._errors.seek(0)
        lines = self._errors.read(20_000).decode(errors="replace").strip().splitlines()
        log.debug("llama.cpp said:\n%s", "\n".join(lines))
        if not lines:
            return "it stopped without a word"
        return (lines[-1] if lines[0].startswith("Traceback") else lines[0].split(" E ", 1)[-1])[:200]

    def _exchange(self, request: object) -> Any:
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.flush()
            return json.loads(self.process.stdout.readline())
        except (OSError, ValueError):  # it died, or was stopped
            return None

    def _close(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(1)
        for file in (self.process.stdin, self.process.stdout, self._errors):
            if file:
                with suppress(OSError):
                    file.close()


def threads() -> int:
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 2
    # Past four, half of the CPUs are likely to be hyperthreads or slow cores, which hold the rest back.
    return min(max(min(cpus, 4), cpus // 2), MAX_THREADS)

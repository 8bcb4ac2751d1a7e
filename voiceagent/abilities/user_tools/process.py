"""Runs the functions of one tools file, one call at a time, in a process that starts when first needed."""

import asyncio
import json
import logging
import os
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from voiceagent.abilities.user_tools.grants import Grants
from voiceagent.abilities.user_tools.output import Output
from voiceagent.abilities.user_tools.spec import CallFailed
from voiceagent.actions.tool import BadInput
from voiceagent.core.masking import mask

LOAD_LIMIT_S = 30.0  # for the file's imports
MAX_ANSWER_BYTES = 2_000_000  # more than the child ever sends
_CHILD = Path(__file__).with_name("child.py")


class ToolsProcess:
    def __init__(self, name: str, path: Path, code: str, grants: Grants, time_limit_s: float) -> None:
        self.name = name
        self.time_limit_s = time_limit_s
        self._path = path.absolute()
        self._code = code  # as it was when its tools were listed
        self._grants = grants
        self._process: asyncio.subprocess.Process | None = None
        self._output: Output | None = None
        self._loading: asyncio.Task[str] | None = None
        self._busy = asyncio.Lock()

    def start(self) -> asyncio.Task[str]:
        """The task outlives a call that gives up on it, so that slow imports are there for the next."""
        if self._loading is None or (self._loading.done() and not self._is_running):
            self._loading = asyncio.create_task(self._load())
        return self._loading

    async def prepare(self) -> None:
        if not self._busy.locked():
            self.start()  # it loads while the user is asked to confirm

    def check(self) -> None:
        pass  # a file that failed to load is tried again by each call

    async def call(self, tool: str, args: Mapping[str, Any]) -> Any:
        try:
            async with asyncio.timeout(self.time_limit_s):
                await self._take_turn()
        except TimeoutError:
            raise CallFailed("unavailable", f"{self._path.name} is still loading, or busy with another call") from None
        try:
            return await self._exchange({"tool": tool, "args": args}, self.time_limit_s)
        finally:
            self._busy.release()

    async def close(self) -> None:
        if self._loading:
            self._loading.cancel()
            await asyncio.wait([self._loading])
        await self._stop()

    @property
    def _is_running(self) -> bool:
        return self._process is not None and self._process.returncode is None

    async def _take_turn(self) -> None:
        await self._busy.acquire()
        try:
            if problem := await asyncio.shield(self.start()):
                raise CallFailed("unavailable", f"{self._path.name} did not load: {problem}")
        except BaseException:
            self._busy.release()
            raise

    async def _load(self) -> str:
        """What went wrong, if anything."""
        await self._stop()
        self._output = Output(self.name, logging.INFO)
        try:
            with self._output.pipe as errors:
                self._process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-u", "-X", "utf8", _CHILD, _CHILD.parents[3]),
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=errors,
                    env=self._grants.environment,
                    cwd=self._path.parent,
                    start_new_session=True,
                    limit=MAX_ANSWER_BYTES,
                )
            await self._exchange({"path": str(self._path), "code": self._code}, LOAD_LIMIT_S)
        except (CallFailed, OSError, ValueError) as error:
            await self._stop()
            return str(error)
        return ""

    async def _exchange(self, request: dict[str, Any], limit_s: float) -> Any:
        process, answer = self._process, None
        assert process and process.stdin and process.stdout
        try:
            async with asyncio.timeout(limit_s):
                process.stdin.write(json.dumps(request | {"limit_s": limit_s}).encode() + b"\n")
                await process.stdin.drain()
                answer = json.loads(await process.stdout.readline())
        except TimeoutError:
            raise CallFailed("too_slow", f"it was stopped after {limit_s:g} s") from None
        except (OSError, ValueError, RecursionError):
            with suppress(TimeoutError):
                async with asyncio.timeout(0.2):
                    await process.wait()
            raise CallFailed("died", f"its process ended, with status {process.returncode}") from None
        finally:
            if answer is None:  # a late answer would be taken for the next call's
                await self._stop()
        if answer.get("failed") == "bad_input":
            raise BadInput(mask(answer["message"]))
        if "failed" in answer:
            raise CallFailed(answer["failed"], answer["message"])
        return answer["result"]

    async def _stop(self) -> None:
        """End the process, and those that it started."""
        process, output, self._process = self._process, self._output, None
        if process is None or output is None:
            return
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await process.wait()
        await asyncio.to_thread(output.finish)

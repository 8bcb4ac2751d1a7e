"""Renders the Jinja templates of discovered devices. Anyone who can publish can write one, so they run elsewhere."""

import asyncio
import json
import logging
import os
import re
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from voiceagent.home.mqtt.entity import Json, Payload

log = logging.getLogger(__name__)
TIMEOUT_S = 5.0  # the worker's own limit is far shorter, so a template is never to blame for passing this one
MAX_BANNED = 10_000
_STEP = r"""\.([A-Za-z]\w*)|\[\s*"([^"\\]*)"\s*\]|\[\s*'([^'\\]*)'\s*\]"""
_LOOK_UP = re.compile(rf"\s*\{{\{{\s*value_json((?:{_STEP})+)\s*\}}\}}\s*")


class TemplateError(ValueError):
    pass


@lru_cache(maxsize=5000)
def plain_path(template: str) -> tuple[str, ...] | None:
    """The keys of a template that only looks up a value, as most do. Those need no Jinja."""
    found = _LOOK_UP.fullmatch(template)
    return tuple("".join(step) for step in re.findall(_STEP, found[1])) if found else None


def look_up(path: tuple[str, ...], payload: Payload) -> Payload:
    value = payload.json
    for key in path:
        value = value[key]
    return Payload(str(value).strip())


class Sandbox:
    """A worker process, started when it is first needed and again after a template has killed it."""

    def __init__(self) -> None:
        self._worker: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()
        self._owed = 0  # answers to callers that were cancelled
        self._banned: set[tuple[str, str]] = set()

    async def render(self, template: str, variables: Json, topic: str) -> str:
        if (template, topic) in self._banned:
            raise TemplateError("the template is switched off")
        async with self._turn:
            try:
                async with asyncio.timeout(TIMEOUT_S):
                    answer = json.loads(await self._exchange(json.dumps([template, variables])))
            except OSError as error:  # TimeoutError is one
                await self.close()
                raise TemplateError(f"the machine is too busy to render it: {error!r}") from None
            except ValueError:  # no answer: the worker has been ended
                await self.close()
                if len(self._banned) < MAX_BANNED:
                    self._banned.add((template, topic))
                log.warning("A template for %r took too long, and is switched off.", topic)
                raise TemplateError("the template took too long") from None
        if "error" in answer:
            raise TemplateError(answer["error"])
        return str(answer["text"])

    async def close(self) -> None:
        worker, self._worker, self._owed = self._worker, None, 0
        if worker:
            with suppress(ProcessLookupError):
                worker.kill()
            await worker.communicate()

    async def _exchange(self, request: str) -> bytes:
        if self._worker is None or self._worker.returncode is not None:
            self._owed = 0
            self._worker = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", Path(__file__).with_name("template_worker.py")),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,
                env={key: value for key, value in os.environ.items() if key.startswith(("PYTHON", "HOME", "LD_"))},
                limit=2**18,
            )
        assert self._worker.stdin and self._worker.stdout
        self._worker.stdin.write(request.encode() + b"\n")
        self._owed += 1
        while self._owed:
            answer = await self._worker.stdout.readline()
            self._owed -= 1
        return answer

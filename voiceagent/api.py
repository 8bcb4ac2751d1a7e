"""The public Python API. docs/reference/python.md describes it; its names are imported from `voiceagent` itself."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voiceagent.app import App, open_app
from voiceagent.core.background import in_background
from voiceagent.core.config import load_config
from voiceagent.core.errors import UserError
from voiceagent.core.events import BACKLOG, Announced, Event, Events
from voiceagent.core.masking import mask_own_logs
from voiceagent.core.turn import Awaiting, Route, Turn
from voiceagent.frontends.json_lines import turn_as_json

if TYPE_CHECKING:
    from voiceagent.core.audio import Samples

_RATES = range(8_000, 192_001)


@dataclass(frozen=True, kw_only=True)
class Answer:
    """One turn. The fields are those of `voiceagent ask --json`."""

    transcript: str
    reply: str
    route: Route
    ability: str | None
    awaiting: Awaiting | None
    calls: list[dict[str, Any]]
    changes: dict[str, dict[str, Any]]
    sources: list[dict[str, str]]


class Assistant:
    """One room's conversation. Get one from `open_assistant`."""

    def __init__(self, app: App, events: Events) -> None:
        self._app = app
        self._session = app.open_room(app.config.area, events)
        self._announced: asyncio.Queue[str | None] = asyncio.Queue(BACKLOG)  # None: closed
        self._loading = asyncio.Lock()
        self._closed = False

    async def ask(self, text: str) -> Answer:
        """Take `text` as said, and act on it."""
        self._check_open()
        return self._answer(await self._session.answer(text.encode(errors="replace").decode()))

    async def ask_audio(self, audio: str | os.PathLike[str] | bytes, *, rate: int = 16_000) -> Answer:
        """Like `ask`, for speech: the path of a sound file, or 16-bit little-endian mono samples at `rate`."""
        self._check_open()
        samples = await in_background(lambda: _read_audio(audio, rate))
        async with self._loading:
            recogniser = await self._app.recogniser()
        return self._answer(await self._session.answer_recording(samples, recogniser))

    async def announcements(self) -> AsyncIterator[str]:
        """What the assistant says unasked, such as that a timer is up. It ends when the assistant closes."""
        while (text := await self._announced.get()) is not None:
            yield text
        self._keep(None)  # for any other reader

    def _answer(self, turn: Turn) -> Answer:
        values = turn_as_json(turn, self._app.config.budgets_ms)
        return Answer(**{field.name: values[field.name] for field in fields(Answer)})

    def _check_open(self) -> None:
        if self._closed:
            raise RuntimeError("The assistant is closed. Use it inside its `async with` block.")

    def _keep(self, text: str | None) -> None:
        if self._announced.full():
            self._announced.get_nowait()
        self._announced.put_nowait(text)

    async def _collect(self, events: asyncio.Queue[Event]) -> None:
        while True:
            if isinstance(event := await events.get(), Announced):
                self._keep(event.text)
            events.task_done()


@asynccontextmanager
async def open_assistant(config: str | os.PathLike[str] | None = None) -> AsyncIterator[Assistant]:
    """Start an assistant from a config file; without one, as the command line would. Raises UserError."""
    mask_own_logs()
    settings = await in_background(lambda: load_config(None if config is None else Path(os.path.expanduser(config))))
    events = Events()
    async with open_app(settings) as app:
        with events.subscribe() as queue:
            assistant = Assistant(app, events)
            collecting = asyncio.create_task(assistant._collect(queue))
            try:
                await app.warm_router()
                app.start_alerts()
                yield assistant
                await app.finish()
                await queue.join()
            finally:
                collecting.cancel()
                assistant._closed = True
                assistant._keep(None)


def _read_audio(audio: str | os.PathLike[str] | bytes, rate: int) -> "Samples":
    import numpy as np

    from voiceagent.core.audio import MAX_RECORDING_S, RATE, Resampler, read_recording

    if isinstance(audio, str | os.PathLike):
        return read_recording(Path(os.path.expanduser(audio)))
    if audio[:4] in (b"RIFF", b"fLaC", b"OggS"):
        raise UserError("These bytes are a sound file. Pass its path, or only its 16-bit mono samples.")
    if rate not in _RATES:
        raise UserError(f"The rate must be from {_RATES[0]} to {_RATES[-1]} samples a second.")
    if len(audio) % 2 or not 0 < len(audio) <= 2 * rate * MAX_RECORDING_S:
        raise UserError(f"Audio must be whole 16-bit samples: at least one, and at most {MAX_RECORDING_S} s of them.")
    return Resampler(rate, RATE)(np.frombuffer(audio, "<i2").astype(np.float32) / np.float32(32768), last=True)

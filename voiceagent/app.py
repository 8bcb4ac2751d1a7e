"""Builds everything from the config, and owns its lifetime."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from voiceagent.background import in_background
from voiceagent.config import Config
from voiceagent.conversation.session import Session
from voiceagent.errors import UserError
from voiceagent.events import Events
from voiceagent.files import bundled
from voiceagent.history import History
from voiceagent.home.home import Home
from voiceagent.home.simulated import SimulatedHome
from voiceagent.language import Language
from voiceagent.llm.service import Llm, LlmUnavailable
from voiceagent.respond import llm_loop
from voiceagent.respond.responder import Responder
from voiceagent.tools.control import CONTROL_TOOLS
from voiceagent.tools.executor import Executor
from voiceagent.tools.questions import QUESTION_TOOLS
from voiceagent.tools.tool import Caller
from voiceagent.understand.understander import Understander

if TYPE_CHECKING:
    from voiceagent.speech.recogniser import Recogniser
    from voiceagent.speech.voice import Voice

log = logging.getLogger(__name__)


class App:
    """What all rooms share. Engines load on first use, so that a typed command waits for none of them."""

    def __init__(self, config: Config, home: Home, llm: Llm | None, stack: AsyncExitStack) -> None:
        self.config = config
        self.language = Language(config.language)
        self.home = home
        self.llm = llm
        self._stack = stack
        self._executor = Executor([*CONTROL_TOOLS, *QUESTION_TOOLS])
        self._understander = Understander(home, self.language)
        self._recogniser: Recogniser | None = None
        self._voice: Voice | None = None

    def open_room(self, area: str | None, events: Events) -> Session:
        history = History()
        caller = Caller(self.home, self.language, self._area_named(area))
        responder = Responder(caller, self._understander, self._executor, self.llm, history)
        return Session(responder, history, events, self.config, self.language)

    async def recogniser(self) -> Recogniser:
        def load() -> Recogniser:
            from voiceagent.speech.recogniser import Recogniser

            return Recogniser(self.config.recognition, self.language)

        if self._recogniser is None:
            self._recogniser = await in_background(load)
            self._stack.callback(self._recogniser.close)
        return self._recogniser

    async def voice(self) -> Voice:
        def load() -> Voice:
            from voiceagent.speech.voice import Voice

            return Voice(self.config.voice, self.language)

        if self._voice is None:
            self._voice = await in_background(load)
            self._stack.callback(self._voice.close)
        return self._voice

    async def warm(self) -> None:
        """Get the router and the LLM ready, so that the first turn is as quick as the rest."""
        await asyncio.to_thread(self._understander.warm)
        schemas = [tool.schema for tool in self._executor.tools.values()]
        if self.llm:
            try:
                await llm_loop.warm(self.llm, self.language, schemas)
            except LlmUnavailable as error:
                log.warning("%s Commands work without it.", error)

    def _area_named(self, name: str | None) -> str | None:
        if name is None or not name.strip():
            return None
        if area := self.home.find_area(name):
            return area.name
        known = ", ".join(sorted(self.home.areas)) or "none"
        log.warning('The home has no area "%s", so commands must name their room. Its areas: %s.', name, known)
        return name


@asynccontextmanager
async def open_home(config: Config) -> AsyncIterator[Home]:
    home = Home(demo=config.home.file is None)
    await asyncio.to_thread(SimulatedHome, home, config.home.file or bundled("configs/demo-home.yaml"))
    yield home


@asynccontextmanager
async def open_app(config: Config) -> AsyncIterator[App]:
    if config.data_dir.exists() and not config.data_dir.is_dir():
        raise UserError(f"The data folder {config.data_dir} is a file. Give a folder with --data-dir.")
    async with AsyncExitStack() as stack:
        home = await stack.enter_async_context(open_home(config))
        llm = None if config.llm.server == "off" else await stack.enter_async_context(Llm(config.llm))
        yield App(config, home, llm, stack)

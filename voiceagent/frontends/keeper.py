"""Keeps each room's device connected. The room is open for just as long, so that a timer never rings into the void."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractContextManager, asynccontextmanager
from dataclasses import dataclass

from voiceagent.conversation.session import Session
from voiceagent.conversation.wake_contest import WakeContest
from voiceagent.core.config import Config
from voiceagent.core.errors import UserError
from voiceagent.core.events import Events
from voiceagent.speech.recogniser import Recogniser
from voiceagent.speech.remote_link import LinkError
from voiceagent.speech.voice import Voice

log = logging.getLogger(__name__)
FIRST_WAIT_S = 0.25
LONGEST_WAIT_S = 3.0
STEADY_S = 10  # a connection that lasted this long is tried again at once
START_S = 1.0  # given to the first connections, so that what fell due meanwhile rings in its own room

OpenRoom = Callable[[str | None, Events], AbstractContextManager[Session]]
# Drives one connection until it fails with a LinkError, and calls its argument once the room is open.
Connect = Callable[[Callable[[], None]], Awaitable[None]]


@dataclass(frozen=True)
class Shared:
    config: Config
    open_room: OpenRoom
    contest: WakeContest
    recogniser: Recogniser
    voice: Voice


class Keeper:
    def __init__(self, area: str, address: str, connect: Connect) -> None:
        self.address = address
        self.tried: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._area = area
        self._connect = connect
        self._news = ""

    async def run(self) -> None:
        clock, wait_s = asyncio.get_running_loop().time, FIRST_WAIT_S
        while True:
            began = clock()
            try:
                await self._connect(lambda: self._tell("is connected"))
            except* LinkError as errors:
                self._tell(f"is away: {errors.exceptions[0]}. It is tried again until it is back")
            except* Exception as errors:
                log.error("The satellite at %s was dropped", self.address, exc_info=errors.exceptions[0])
            if (task := asyncio.current_task()) and task.cancelling():  # a task group's fault can hide a cancellation
                return
            wait_s = FIRST_WAIT_S if clock() - began > STEADY_S else min(2 * wait_s, LONGEST_WAIT_S)
            await asyncio.sleep(wait_s)

    def _tell(self, news: str) -> None:
        if news != self._news:
            self._news = news
            log.info("%s: the satellite at %s %s.", self._area, self.address, news)
        if not self.tried.done():
            self.tried.set_result(None)


@asynccontextmanager
async def keep_connected(keepers: Sequence[Keeper]) -> AsyncIterator[None]:
    addresses = [keeper.address for keeper in keepers]
    if twice := [address for address in addresses if addresses.count(address) > 1]:
        raise UserError(f"The satellite {twice[0]} is in [[rooms]] twice. Give each room its own.")
    tasks = [asyncio.create_task(keeper.run()) for keeper in keepers]
    try:
        await asyncio.wait([keeper.tried for keeper in keepers], timeout=START_S)
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

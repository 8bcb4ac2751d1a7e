"""One voice device, as a room that timers and the intercom can call."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from voiceagent.abilities.timers.ringer import is_missed
from voiceagent.frontends.hass.timers import TimerCopies
from voiceagent.home.device import OFFLINE
from voiceagent.home.hass.connection import Failed
from voiceagent.home.hass.satellites import Satellite, Satellites
from voiceagent.home.link import Lost, NotSent
from voiceagent.store.schedule import Entry

log = logging.getLogger(__name__)
FAULTS = (NotSent, Lost, Failed)
MAX_WAITING = 16
BUSY_FOR_S = 30.0  # a device that is not idle by then is taken to be stuck, and is spoken over
RETRY_S = 0.25
REST_S = 30.0  # after a failure, timers and messages go elsewhere for this long


class VoiceDevice:
    def __init__(self, hass: Satellites, satellite: Satellite, is_quiet: Callable[[], bool]) -> None:
        self.satellite = satellite
        self.area = satellite.area
        self.copies: TimerCopies | None = None
        self.was_spoken_to = False
        self.set_here: set[int] = set()  # the IDs of entries that were asked of this very device
        self.unrung: set[int] = set()  # those that it was given, and has not rung for
        self._hass = hass
        self._is_quiet = is_quiet
        self._floor = asyncio.Lock()
        self._waiting: set[asyncio.Task[bool]] = set()
        self._rests_until = 0.0

    @property
    def is_ours(self) -> bool:
        """Whether what is said to it comes to us."""
        return self.was_spoken_to or self.satellite.is_ours

    @property
    def is_available(self) -> bool:
        return self._state != OFFLINE

    @property
    def is_audible(self) -> bool:
        return self.is_available and time.monotonic() >= self._rests_until

    @property
    def can_be_heard(self) -> bool:
        return self.is_audible

    def owns(self, entry: Entry) -> bool:
        return entry.id in self.set_here

    def announce(self, text: str, *, warning: bool = False) -> None:
        if len(self._waiting) >= MAX_WAITING * (2 if warning else 1):
            log.warning("Too many announcements are waiting for %s, so one is dropped.", self.satellite.name)
            return
        # A warning waits neither for its turn, nor for a conversation to end.
        task = asyncio.create_task(self._say(text, chime=True) if warning else self.tell(text))
        self._waiting.add(task)
        task.add_done_callback(self._waiting.discard)

    async def tell(self, text: str) -> bool:
        return await self._say_in_turn(text, chime=not self._is_quiet())

    async def ring(self, text: str, *, again: bool = False, on_start: Callable[[], None] | None = None) -> bool:
        """It listens afterwards if it can, so that "stop" and "snooze" need no wake word."""
        listens = self.satellite.can_listen and any(one.agent == "ours" for one in self.satellite.pipelines[:1])
        return await self._say_in_turn(text, chime=True, then_listen=listens, on_start=on_start)

    async def ring_for(self, entry: Entry, text: str, on_start: Callable[[], None]) -> tuple[bool, bool]:
        self.unrung.add(entry.id)
        said = False
        if self.copies and entry.kind == "timer" and self.is_available:
            with suppress(*FAULTS):
                said = await self.copies.ring(entry)
        # Nobody could stop the repeats on a device that answers to another assistant.
        is_over = said or not self.is_ours or is_missed(entry)
        if not said and self.is_audible:
            said = await (self._say_in_turn(text, chime=True) if is_over else self.ring(text, on_start=on_start))
        if said:
            self.unrung.discard(entry.id)
        return said, is_over

    def close(self) -> None:
        for task in self._waiting:
            task.cancel()

    async def _say_in_turn(
        self, text: str, *, chime: bool, then_listen: bool = False, on_start: Callable[[], None] | None = None
    ) -> bool:
        async with self._floor:
            deadline = time.monotonic() + BUSY_FOR_S
            while self._is_busy and time.monotonic() < deadline:  # noqa: ASYNC110
                await asyncio.sleep(RETRY_S)  # or Home Assistant would cut off whoever is speaking to it
            if on_start:
                on_start()
            return await self._say(text, chime=chime, then_listen=then_listen)

    async def _say(self, text: str, *, chime: bool, then_listen: bool = False) -> bool:
        deadline, why = time.monotonic() + BUSY_FOR_S, "it does not answer"
        while self.is_available and time.monotonic() < deadline:
            was_busy = self._is_busy
            try:
                await self._hass.say(self.satellite.id, text, chime=chime, then_listen=then_listen)
                return True
            except (NotSent, Lost):
                break
            except Failed as error:
                why = str(error) or "it is busy"
                if not (was_busy or self._is_busy):  # it refuses one announcement during another
                    break
            await asyncio.sleep(RETRY_S)
        fix = "Try the action assist_satellite.announce on it in Home Assistant."
        log.warning("%s could not announce (%s). %s", self.satellite.name, why, fix)
        self._rests_until = time.monotonic() + REST_S
        return False

    @property
    def _is_busy(self) -> bool:
        return self._state in ("listening", "processing", "responding")

    @property
    def _state(self) -> str:
        return self._hass.state(self.satellite.id)

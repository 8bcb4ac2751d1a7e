"""Rings in one room for all that is due there."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Protocol, runtime_checkable

from voiceagent.abilities.timers.screens import Screen
from voiceagent.abilities.timers.wording import Wording
from voiceagent.store.schedule import Entry

GAP_S = 5.0  # the microphone may be deaf while the speaker sounds, so "stop" needs a silence to be said in
RING_FOR_S = {"timer": 300, "alarm": 600, "reminder": 30}
ON_ITS_SCREEN_FOR_S = 3600
MISSED_AFTER_S = 120  # what is later than this is told once, with its time; an action is not run


class Room(Protocol):
    @property
    def is_audible(self) -> bool: ...

    def announce(self, text: str) -> None: ...

    async def ring(self, text: str, *, again: bool = False, on_start: Callable[[], None] | None = None) -> bool:
        """Sound the bell and say `text`, once nobody else is speaking. False if the room closed first."""


class Bell(Protocol):
    """Of a device that may ring by itself, until it is silenced there."""

    async def ring_for(self, entry: Entry, text: str, on_start: Callable[[], None]) -> tuple[bool, bool]:
        """The first ring. Whether it was made, and whether that needs no repeating."""


@runtime_checkable
class Device(Room, Bell, Protocol):
    """A room that is only called, and has no conversation here."""

    def owns(self, entry: Entry) -> bool:
        """Whether it was asked of this very device."""


def is_missed(entry: Entry) -> bool:
    return entry.late > MISSED_AFTER_S or bool(entry.news)


class Ringer:
    def __init__(
        self, room: Room, wording: Wording, sounding: set[int], on_told: Callable[[Entry, float], Awaitable[None]]
    ) -> None:
        self.room = room
        self.screen: Screen | None = None
        self.device_id: str | None = None  # where an area may have several; it outlasts a connection
        self.bell: Bell | None = room if isinstance(room, Device) else None
        self._wording = wording
        self._sounding = sounding
        self._on_told = on_told
        self._untold: dict[int, Entry] = {}
        self._ringing: dict[int, tuple[Entry, float]] = {}  # each with the time at which it gives up
        self._telling: asyncio.Task[None] | None = None
        self._repeating: asyncio.Task[None] | None = None

    def has(self, entry: Entry) -> bool:
        return entry.id in self._untold

    def rings(self, entry: Entry) -> bool:
        return entry.id in self._untold or entry.id in self._ringing

    @property
    def is_speaker(self) -> bool:
        """A page is none, even with its sound on: it may be frozen."""
        return self.room.is_audible and self.screen is None

    def was_asked_for(self, entry: Entry) -> bool:
        return self.is_screen_of(entry) or self.device_id == entry.screen

    def is_screen_of(self, entry: Entry) -> bool:
        return self.screen is not None and self.screen.id == entry.screen

    def start(self, entry: Entry) -> None:
        self._untold[entry.id] = entry
        if self._telling is None or self._telling.done():
            self._telling = asyncio.create_task(self._tell())
        self._repeat_afresh()

    def keep_only(self, ids: set[int]) -> None:
        """Fall silent about the rest, even if a ring is already waiting for its turn."""
        self._untold = {key: entry for key, entry in self._untold.items() if key in ids}
        if not self._ringing.keys() <= ids:
            self._ringing = {key: value for key, value in self._ringing.items() if key in ids}
            self._repeat_afresh()

    def silence(self) -> None:
        """Someone has stopped the sound by hand. What has not yet begun is still told."""
        self.keep_only(self._untold.keys() - self._sounding)

    async def finish(self) -> None:
        """Wait until everything has been said once."""
        if self._telling:
            await asyncio.wait([self._telling])

    def close(self) -> None:
        for task in filter(None, (self._telling, self._repeating)):
            task.cancel()

    async def _tell(self) -> None:
        while self._untold:
            entry = next(iter(self._untold.values()))
            missed = is_missed(entry)
            text = self._wording.missed(entry) if missed else self._wording.ringing(entry)
            on_start = partial(self._sounding.add, entry.id)
            if self.bell:
                said, is_over = await self.bell.ring_for(entry, text, on_start)
            else:
                said, is_over = await self.room.ring(text, on_start=on_start), missed
            rings_for = 0 if is_over else self._time_to_ring(entry)
            if self._untold.pop(entry.id, None) and rings_for:
                self._ringing[entry.id] = entry, asyncio.get_running_loop().time() + rings_for
            if said:  # or it stays due, and is taken again
                await self._on_told(entry, rings_for)
            self._sounding.discard(entry.id)
        self._repeat_afresh()

    def _time_to_ring(self, entry: Entry) -> float:
        if self.is_screen_of(entry):
            return ON_ITS_SCREEN_FOR_S
        # Even where nothing sounds, the screen that it was set on may come back.
        return RING_FOR_S[entry.kind] if self.room.is_audible or self.screen or entry.screen else 0

    def _repeat_afresh(self) -> None:
        if self._repeating:
            self._repeating.cancel()
        self._repeating = asyncio.create_task(self._repeat()) if self._ringing and not self._untold else None

    async def _repeat(self) -> None:
        """One round for all entries, or each would fill the other's gap."""
        while True:
            await asyncio.sleep(GAP_S)
            now = asyncio.get_running_loop().time()
            self._ringing = {key: value for key, value in self._ringing.items() if now < value[1]}
            if not (self._ringing and (self.room.is_audible or self.screen)):
                return
            if not self.room.is_audible:  # the page rings, until its speaker is turned on
                continue
            sentences = [self._wording.ringing(entry) for entry, _ in self._ringing.values()]
            await self.room.ring(self._wording.together(sentences), again=True)

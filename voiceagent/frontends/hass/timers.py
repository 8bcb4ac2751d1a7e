"""Keeps a copy of a room's timers in its device's timer list, so that the device shows, rings and silences them."""

import asyncio
from datetime import datetime

from voiceagent.abilities.timers.agenda import Agenda
from voiceagent.home.hass.connection import Json
from voiceagent.home.hass.satellites import Satellites
from voiceagent.store.schedule import Entry

IN_STEP_S = 1.0
SAME_TIMER_S = 3.0
_RUNNING = ("active", "paused")


class TimerCopies:
    """Requests raise NotSent, Lost or Failed."""

    def __init__(self, hass: Satellites, timer_list: str, agenda: Agenda) -> None:
        self.timer_list = timer_list
        self._hass = hass
        self._agenda = agenda
        self._copies: dict[int, str] = {}  # by our entry's ID
        self._withdrawing: set[int] = set()  # if the answer is lost, this must not pass for someone's cancelling
        self._lock = asyncio.Lock()
        self._began_at = agenda.clock.wall()

    async def follow(self, wanted: list[Entry]) -> None:
        """Ours are the truth, except that cancelling a copy cancels ours."""
        if not (wanted or self._copies):
            return
        async with self._lock:
            theirs = await self._hass.timers(self.timer_list)
            for entry_id in self._withdrawing | (self._copies.keys() - {entry.id for entry in wanted}):
                await self._withdraw(entry_id, theirs)
            for entry in wanted:
                if entry.is_ahead and entry in self._agenda.entries:  # it may have changed during the wait
                    await self._follow(entry, theirs)

    async def ring(self, entry: Entry) -> bool:
        """Whether the device rings for it, or has. Finishing a copy that has finished by itself does nothing."""
        async with self._lock:
            theirs = await self._hass.timers(self.timer_list)
            if entry.id in self._withdrawing:
                await self._withdraw(entry.id, theirs)
            copy = self._copy_of(entry, theirs)
            if copy and copy["status"] in _RUNNING:
                await self._change("finish_timer", copy)
            self._copies.pop(entry.id, None)
            return copy is not None

    async def _follow(self, entry: Entry, theirs: dict[str, Json]) -> None:
        left, copy = self._agenda.clock.left(entry), self._copy_of(entry, theirs)
        is_paused = entry.state == "paused"
        if copy and copy["status"] == "cancelled":
            await self._agenda.change(lambda entries: entries.remove(entry) if entry in entries else None)
            del self._copies[entry.id]
        elif not is_paused and left < (SAME_TIMER_S if copy and copy["status"] == "finished" else IN_STEP_S):
            return  # it is about to ring, or has just begun to
        elif copy is None or copy["status"] == "finished" or (copy["name"] or "") != entry.name:
            await self._withdraw(entry.id, theirs)
            if not is_paused:
                self._copies[entry.id] = await self._hass.create_timer(self.timer_list, entry.name, round(left, 1))
        else:
            if is_paused != (copy["status"] == "paused"):
                await self._change("pause_timer" if is_paused else "unpause_timer", copy)
            if abs(more := left - copy["remaining"]) > IN_STEP_S:
                await self._change("add_time" if more > 0 else "subtract_time", copy, duration=abs(more))

    def _copy_of(self, entry: Entry, theirs: dict[str, Json]) -> Json | None:
        if entry.id not in self._copies:  # a crash, or an answer that was lost, leaves one behind
            strays = (copy for key, copy in theirs.items() if key not in self._copies.values())
            if found := next((copy for copy in strays if self._is_alike(entry, copy)), None):
                self._copies[entry.id] = found["timer_id"]
        return theirs.get(self._copies.get(entry.id, ""))

    def _is_alike(self, entry: Entry, copy: Json) -> bool:
        if (copy["name"] or "") != entry.name or copy["status"] == "cancelled":
            return False
        left = self._agenda.clock.left(entry) - (0 if entry.is_ahead else entry.late)
        if copy["status"] in _RUNNING:
            return bool(abs(copy["remaining"] - left) < SAME_TIMER_S)
        ended = datetime.fromisoformat(copy["ended_at"]).timestamp()
        return ended < self._began_at and abs(self._agenda.clock.wall() + left - ended) < SAME_TIMER_S

    async def _withdraw(self, entry_id: int, theirs: dict[str, Json]) -> None:
        if (copy := theirs.get(self._copies.get(entry_id, ""))) and copy["status"] in _RUNNING:
            self._withdrawing.add(entry_id)
            await self._change("cancel_timer", copy)
        self._withdrawing.discard(entry_id)
        self._copies.pop(entry_id, None)

    async def _change(self, service: str, copy: Json, **data: float) -> None:
        await self._hass.change_timer(self.timer_list, service, copy["timer_id"], **data)

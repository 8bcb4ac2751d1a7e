"""A room's timers on its device, which shows them counting down, and rings for them until it is silenced there."""

import asyncio
from collections.abc import Callable

from aioesphomeapi import VoiceAssistantFeature as Feature

from voiceagent.abilities.timers.ringer import is_missed
from voiceagent.abilities.timers.scheduler import Scheduler
from voiceagent.conversation.session import Session
from voiceagent.frontends.esphome.connection import Connection
from voiceagent.frontends.esphome.driver import Driver
from voiceagent.store.schedule import Entry

LOOK_EVERY_S = 0.2
WAITS_FOR_QUIET_S = 30.0


class Timers:
    """`shown` outlasts the connection, as the device's own list does."""

    def __init__(
        self, device: Connection, driver: Driver, session: Session, scheduler: Scheduler, shown: dict[int, object]
    ) -> None:
        self._device = device
        self._driver = driver
        self._session = session
        self._agenda, self._watch = scheduler.agenda, scheduler.watch
        self._shown = shown

    async def keep_in_step(self) -> None:
        shown = self._shown
        shown.update(dict.fromkeys(shown))  # it may have restarted
        while self._device.features & Feature.TIMERS:
            here = self._watch.timers_of(self._session)
            for gone in shown.keys() - {entry.id for entry in here}:
                self._device.send_timer("CANCELLED", gone, "", 0, 0, is_running=False)
                del shown[gone]
            for entry in here:
                now = (entry.name, entry.state, entry.length, entry.ends)
                if entry.is_ahead and shown.get(entry.id) != now:
                    self._send("UPDATED" if shown.get(entry.id) else "STARTED", entry)
                    shown[entry.id] = now
            await asyncio.sleep(LOOK_EVERY_S)

    async def ring_for(self, entry: Entry, text: str, on_start: Callable[[], None]) -> tuple[bool, bool]:
        if not is_missed(entry) and await self._rings_by_itself(entry, text):
            return True, True
        return await self._session.ring(text, on_start=on_start), is_missed(entry)

    async def _rings_by_itself(self, entry: Entry, text: str) -> bool:
        """False for what is better announced: an alarm can then be snoozed, and a reminder has words."""
        can_speak = self._session.has_speaker
        if not self._device.features & Feature.TIMERS or (entry.kind != "timer" and can_speak):
            return False
        # Speech can end a bell that the device still believes to be ringing, and it then starts no other.
        if self._driver.spoke_over_its_bell or (self._driver.may_be_ringing and entry.name and can_speak):
            return False
        if entry.name and can_speak:  # its bell cannot say which timer this is
            await self._session.tell(text)
        for _ in range(int(WAITS_FOR_QUIET_S / LOOK_EVERY_S)):
            if self._driver.is_idle:
                await self._driver.make_way()
                break
            await asyncio.sleep(LOOK_EVERY_S)
        if any(one.id == entry.id and not one.is_ahead for one in self._agenda.entries):  # not stopped meanwhile
            self._shown.pop(entry.id, None)
            self._send("FINISHED", entry)
            self._driver.may_be_ringing = True
        return not self._device.lost.done()

    def _send(self, event: str, entry: Entry) -> None:
        left_s = max(0, round(self._agenda.clock.left(entry)))
        length_s = max(left_s, round(entry.length))
        self._device.send_timer(event, entry.id, entry.name, length_s, left_s, is_running=entry.state == "waiting")

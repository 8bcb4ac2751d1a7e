"""Takes what has fallen due, so that of all the processes on a data folder exactly one rings or acts."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING

from voiceagent.abilities.timers.actions import Actions
from voiceagent.abilities.timers.agenda import KEPT_AFTER_S, Agenda
from voiceagent.abilities.timers.jumps import Jumps
from voiceagent.abilities.timers.ringer import MISSED_AFTER_S, Device, Ringer, Room
from voiceagent.abilities.timers.screens import LeftToScreens, Screen
from voiceagent.abilities.timers.untold import Untold, put_by
from voiceagent.core.turn import ToolCall
from voiceagent.store.schedule import Entry
from voiceagent.store.store import StoreError

if TYPE_CHECKING:
    from filelock import BaseFileLock

log = logging.getLogger(__name__)
CHECK_EVERY_S = 1.0  # for other processes' entries, and for a clock that has been set
LEFT_TO_OTHERS_S = 2.0  # how long a process that is better placed gets to take an entry
ABANDONED_AFTER_S = 60.0  # taken, but never told: that process has died
STOP_COUNTS_FOR_S = 20  # after the last ring
BACK_WITHIN_S = 100  # how long a ring waits for a satellite that is away, if no other room has a speaker


class Watch:
    def __init__(self, agenda: Agenda, actions: Actions) -> None:
        self._agenda = agenda
        self._clock = agenda.clock
        self._actions = actions
        self._jumps = Jumps(agenda.clock, agenda.wording)
        self._untold = Untold(agenda)
        self._left_to_screens = LeftToScreens(lambda: self._clock.ticks())
        self._ringers: list[tuple[str | None, Ringer]] = []
        self.expected_rooms: set[str] = set()  # their satellites come and go
        self._acting: dict[int, asyncio.Task[None]] = {}
        self._checking = asyncio.Lock()
        self._is_first = False  # among the processes on this data folder
        self._stands_back_until = 0.0  # after a write has failed, since the first may have rung from memory
        self._running: asyncio.Task[None] | None = None
        # Takes a routine's entry, a way to speak in its room, and whether the entry was abandoned.
        self.resume_routine: Callable[[Entry, Callable[[str], None], bool], Awaitable[None]] | None = None
        agenda.on_change = self._follow_the_agenda

    def add_room(self, area: str | None, room: Room) -> None:
        self._ringers.append((area, Ringer(room, self._agenda.wording, self._agenda.sounding, self._told)))

    def ringer_of(self, room: Room) -> Ringer:
        return next(ringer for _, ringer in self._ringers if ringer.room is room)

    def remove_room(self, room: Room) -> None:
        """What it had not yet said is taken again, for another room."""
        for _, ringer in self._ringers:
            if ringer.room is room:
                ringer.close()
        self._ringers = [pair for pair in self._ringers if pair[1].room is not room]

    def add_screen(self, room: Room, screen: Screen, *, is_sounding: bool) -> None:
        """The room is a page, which rings by itself."""
        for _, ringer in self._ringers:
            if ringer.room is room:
                ringer.screen = screen
        if is_sounding:
            self._left_to_screens.heard([entry for entry in self._agenda.entries if entry.screen == screen.id])

    def room_for(self, entry: Entry) -> Room | None:
        """Where it would ring now."""
        return self._place(entry.room, entry)[1].room if self._ringers else None

    def timers_of(self, room: Room) -> list[Entry]:
        """For a device to show: those of its area that have yet to be rung, and would ring there."""
        timers = (e for e in self._agenda.entries if e.kind == "timer" and (e.is_ahead or e.state == "due"))
        placed = ((entry, *self._place(entry.room, entry)) for entry in timers if self._ringers)
        return [entry for entry, area, ringer in placed if ringer.room is room and area == entry.room]

    def start(self) -> None:
        self._agenda.is_watched_here = True
        self._running = self._running or asyncio.create_task(self._run())

    async def finish(self) -> None:
        """Before the program ends: see to what is due, unless another process will, and wait until it has been told."""
        agenda = self._agenda
        if agenda.is_watched_here or (any(map(self._needs_care, agenda.entries)) and not await agenda.is_watched()):
            self._is_first |= not agenda.is_watched_here
            with suppress(StoreError):  # it stays for the next start
                await self.check()
        await asyncio.gather(*self._acting.values(), *(ringer.finish() for _, ringer in self._ringers))
        if agenda.is_watched_here and self._is_first and any(entry.state == "waiting" for entry in agenda.entries):
            log.warning(
                "Timers, alarms and scheduled actions are kept, but nothing happens until voiceagent runs again."
            )

    async def close(self) -> None:
        if self._running:
            self._running.cancel()
            await asyncio.wait([self._running])
        for _, ringer in self._ringers:
            ringer.close()
        await asyncio.gather(*self._acting.values())  # each is bounded by the deadline for tools
        await self._untold.finish()

    async def check(self) -> None:
        async with self._checking:
            agenda = self._agenda
            with suppress(StoreError):  # what was last read still holds
                await agenda.refresh()
            if any(map(self._jumps.has_thrown, agenda.entries)):
                await self._follow_the_clock()
            for entry in self._left_to_screens.take_unheard(agenda.entries):
                self._ring_elsewhere(entry)
            is_needed = any(map(self._needs_care, agenda.entries))
            if self._is_first or not is_needed:
                self._stands_back_until = 0
            if self._clock.ticks() < self._stands_back_until or not (is_needed or agenda.has_unsaved):
                return
            for entry, was_abandoned in await agenda.change(self._take, even_unsaved=True):
                if _is_to_be_done(entry):
                    self._acting[entry.id] = asyncio.create_task(self._act(entry, was_abandoned))
                elif self._ringers:  # if the last room has just closed, it stays due and is taken again
                    (ringer := self._place(entry.room, entry)[1]).start(entry)
                    if ringer.is_screen_of(entry) and entry.late <= MISSED_AFTER_S:
                        self._left_to_screens.add(entry)

    def _ring_elsewhere(self, entry: Entry) -> None:
        others = [(area, one) for area, one in self._ringers if not one.is_screen_of(entry)]
        if others:

            def rank(pair: tuple[str | None, Ringer]) -> tuple[bool, ...]:
                area, one = pair
                return one.is_speaker, one.room.is_audible, one.screen is not None, area == entry.room

            max(others, key=rank)[1].start(entry)

    async def _run(self) -> None:
        lock: BaseFileLock | None = None
        failing = False
        try:
            while True:
                lock = lock or await asyncio.to_thread(self._agenda.take_the_watch)
                self._is_first = self._agenda.has_the_watch = lock is not None
                try:
                    await self.check()
                    failing = False
                except StoreError as error:  # the first never gets here
                    log.error("%s Timers are left to the voiceagent that started first.", error)
                    if not self._stands_back_until:
                        self._tell_everywhere(self._agenda.wording.say("may_not_ring"))
                    self._stands_back_until = self._clock.ticks() + MISSED_AFTER_S
                except Exception:  # or one bad moment would silence every later alarm
                    if not failing:
                        log.exception("Timers cannot ring")
                        self._tell_everywhere(self._agenda.wording.say("cannot_ring"))
                    failing = True
                ahead = [self._clock.left(entry) for entry in self._agenda.entries if entry.state == "waiting"]
                await asyncio.sleep(min([CHECK_EVERY_S, *(left + 0.005 for left in ahead if left > 0)]))
        finally:
            if lock:
                lock.release()

    async def _follow_the_clock(self) -> None:
        def edit(entries: list[Entry]) -> list[tuple[Entry, str]]:
            return [(entry, self._jumps.put_right(entry)) for entry in entries if self._jumps.has_thrown(entry)]

        for entry, news in await self._agenda.change(edit, even_unsaved=True):
            if news:
                self._announce(entry.room, news)

    def _announce(self, area: str | None, text: str) -> None:
        if self._ringers:
            self._place(area)[1].room.announce(text)
        else:
            self._untold.keep(area, text)

    def _tell_everywhere(self, text: str) -> None:
        for _, ringer in self._ringers if self._agenda.entries else ():
            ringer.room.announce(text)

    def _place(self, area: str | None, entry: Entry | None = None) -> tuple[str | None, Ringer]:
        """Its own device or room if that is here, and one with a speaker if there is a choice."""
        # Only the screen that set it is checked for ringing, so no other is trusted while there is a speaker.
        shuns_screens = entry is not None and entry.kind != "action" and any(r.is_speaker for _, r in self._ringers)

        def rank(pair: tuple[str | None, Ringer]) -> tuple[bool, ...]:
            its_area, ringer = pair
            room = ringer.room
            owns = room.owns if isinstance(room, Device) else ringer.is_screen_of
            return (
                entry is not None and owns(entry),
                not (shuns_screens and ringer.screen),
                its_area == area,
                room.is_audible,
                entry is not None and ringer.was_asked_for(entry),
                not isinstance(room, Device),
            )

        return max(self._ringers, key=rank)

    def _needs_care(self, entry: Entry) -> bool:
        left = self._clock.left(entry)
        if entry.state == "told":
            return -left > max(KEPT_AFTER_S, entry.rings_for)
        if entry.state == "untold":
            return bool(self._ringers)
        if not (self._ringers or _is_to_be_done(entry)):
            # It is left to a process with a room for as long as it can still ring. A series needs no putting by.
            return entry.state == "waiting" and -left > MISSED_AFTER_S + LEFT_TO_OTHERS_S and not entry.repeats
        if entry.state == "due":
            in_hand = entry.id in self._acting or any(ringer.has(entry) for _, ringer in self._ringers)
            return -left > ABANDONED_AFTER_S and not in_hand
        here = [ringer for area, ringer in self._ringers if area == entry.room]
        is_mute = not any(ringer.room.is_audible or ringer.is_screen_of(entry) for _, ringer in self._ringers)
        if is_mute and entry.kind != "action" and entry.room in self.expected_rooms and 0 <= -left < BACK_WITHIN_S:
            return False
        is_best = any(self._is_first or ringer.room.is_audible for ringer in here)
        if entry.screen:
            is_best = any(ringer.was_asked_for(entry) for _, ringer in self._ringers)
        is_best |= entry.kind == "action" and entry.set_by == self._agenda.process
        is_due = -left >= (0 if is_best else LEFT_TO_OTHERS_S / 4 if here else LEFT_TO_OTHERS_S)
        return entry.state == "waiting" and is_due and not self._jumps.has_thrown(entry)

    def _take(self, entries: list[Entry]) -> list[tuple[Entry, bool]]:
        """Each with whether it was abandoned."""
        clock, taken = self._clock, []
        for entry in list(filter(self._needs_care, entries)):
            if entry.state == "told":
                entries.remove(entry)
                continue
            if entry.repeats:
                entries.append(self._next_time(entry))
            was_abandoned = entry.state == "due"
            entry.late = (0 if entry.is_ahead else entry.late) - clock.left(entry)
            clock.count_down(entry, 0)
            if self._ringers or _is_to_be_done(entry):
                taken.append((entry, was_abandoned))
                entry.state, entry.room = "due", self._place(entry.room, entry)[0] if self._ringers else entry.room
            else:
                put_by(entry, entries)
        return taken

    def _next_time(self, entry: Entry) -> Entry:
        """The rest of a series. Where several of its times have passed, `entry` becomes the last of them."""
        clock, rest, moment = self._clock, deepcopy(entry), self._clock.moment(entry)
        rest.id = 0
        clock.set_latest(entry)
        clock.set_next(rest, moment.hour, moment.minute)
        return rest

    async def _act(self, entry: Entry, was_abandoned: bool) -> None:
        announce, wording = partial(self._announce, entry.room), self._agenda.wording
        try:
            if entry.routine and self.resume_routine:
                await self.resume_routine(entry, announce, was_abandoned)
            elif was_abandoned:  # it may have been sent, and nothing is sent twice
                announce(wording.say("action.interrupted", name=entry.name))
            elif entry.late > MISSED_AFTER_S:
                announce(wording.missed(entry))
            else:
                await self._actions.run(entry, announce, [ToolCall(**call) for call in entry.calls])
            await self._told(entry)
        finally:
            del self._acting[entry.id]

    async def _told(self, told: Entry, rings_for: float = 0) -> None:
        def edit(entries: list[Entry]) -> None:
            for entry in entries:
                if entry.id == told.id and entry.state in ("due", "told"):  # told twice, if its screen was not heard
                    until = rings_for + STOP_COUNTS_FOR_S - self._clock.left(entry)
                    entry.rings_for = max(until, entry.rings_for) if entry.state == "told" else until
                    entry.state = "told"

        try:
            await self._agenda.change(edit, even_unsaved=True)
        except StoreError as error:
            log.error("%s", error)

    def _follow_the_agenda(self) -> None:
        """Silence what was stopped, and show each screen what rings there."""
        ringing = self._agenda.ringing(self._agenda.entries)
        for _, ringer in self._ringers:
            ringer.keep_only({entry.id for entry in self._agenda.entries if not entry.is_ahead})
            if ringer.screen:
                here = [entry for entry in ringing if ringer.rings(entry) or ringer.is_screen_of(entry)]
                ringer.screen.show(here, not (ringer.room.is_audible and any(map(ringer.rings, here))))


def _is_to_be_done(entry: Entry) -> bool:
    """And not only said, so that it needs no room."""
    return entry.kind == "action" and not entry.news

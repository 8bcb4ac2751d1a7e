"""What is scheduled, as this process last saw it, and the one way to change it."""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import asdict
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary
from zoneinfo import ZoneInfoNotFoundError

from voiceagent.abilities.timers.arguments import WEEKDAYS, When, Which, date_of, hour_and_minute
from voiceagent.abilities.timers.clock import Clock
from voiceagent.abilities.timers.replacing import is_a_copy, overruled_by
from voiceagent.abilities.timers.ringer import MISSED_AFTER_S
from voiceagent.abilities.timers.sun import MAX_OFFSET, SunTime
from voiceagent.abilities.timers.wording import Wording
from voiceagent.actions.tool import BadInput, Result, Work
from voiceagent.actions.undo import unchanged
from voiceagent.core.history import History
from voiceagent.core.language import Language
from voiceagent.core.turn import ToolCall
from voiceagent.store.schedule import Entry, Schedule

if TYPE_CHECKING:
    from filelock import BaseFileLock

T = TypeVar("T")
REPLACED = "it took the place of another"
MAX_OF_A_KIND = 50
MAX_DAYS_AHEAD = 366
JUST_RUNG_S = 120  # how long after it fell silent "five more minutes" is still about it
KEPT_AFTER_S = 660  # how long what has rung can be snoozed


class Agenda:
    def __init__(self, schedule: Schedule, folder: Path, language: Language, clock: Clock) -> None:
        self.clock = clock
        self.process = secrets.token_hex(4)
        self.wording = Wording(language, clock)
        self.entries: Sequence[Entry] = ()  # replaced, never changed, so that a thread may read it
        self.on_change: Callable[[], None] = lambda: None
        self.is_watched_here = False
        self.has_the_watch = False  # of all the processes on this data folder, one has
        self.sounding: set[int] = set()  # the IDs of those whose first ring has begun
        self.stopped: Sequence[Entry] = ()  # what was last silenced, counting from then
        self.screens: WeakKeyDictionary[History, str] = WeakKeyDictionary()  # each conversation's browser or device
        self._schedule = schedule
        self._lock_file = folder / f"schedule-{schedule.home}.lock"

    async def refresh(self) -> None:
        self.clock.follow_the_zone()
        self.entries = await self._schedule.all()
        self.on_change()

    @property
    def has_unsaved(self) -> bool:
        return self._schedule.has_unsaved

    async def change(self, edit: Callable[[list[Entry]], T], *, even_unsaved: bool = False) -> T:
        """A promise must be saved before it is made. Keeping one must not wait for a full disk, so that is done
        `even_unsaved`; but only by the process that has the watch, since no other would learn of it."""
        result, self.entries = await self._schedule.change(edit, even_unsaved=even_unsaved and self.has_the_watch)
        self.on_change()
        return result

    async def change_reversibly(self, edit: Callable[[list[Entry]], T]) -> tuple[T, Work]:
        """With a way to put back what it changed. A timer that comes back has run on meanwhile."""

        def edit_and_compare(entries: list[Entry]) -> tuple[T, list[Entry], list[Entry]]:
            before = deepcopy(entries)
            result = edit(entries)
            # The new ones are the very objects that the store is about to give their IDs.
            return result, [e for e in before if e not in entries], [e for e in entries if e not in before]

        result, old, new = await self.change(edit_and_compare)

        def put_back(entries: list[Entry]) -> Result:
            ahead = {entry.id: entry for entry in entries if entry.is_ahead}
            made, kept = {entry.id for entry in new}, {entry.id for entry in old}
            back = [e for e in old if e.is_ahead and (e.id in ahead or e.id not in made) and self.clock.left(e) > 0]
            going = [ahead[one] for one in made - kept if one in ahead]
            leaving = {entry.id for entry in (*going, *back)}
            entries[:] = [*(entry for entry in entries if entry.id not in leaving), *deepcopy(back)]
            said = [self.wording.say("cancelled", title=self.wording.title(entry)) for entry in going]
            said = [*said, *map(self.wording.status, back)] or [self.wording.say("too_late")]
            return Result(self.wording.together(said), about=self._listing_of(back, entries))

        return result, partial(self.change, put_back) if old or new else unchanged

    def _listing_of(self, some: list[Entry], entries: list[Entry]) -> ToolCall | None:
        """The call that would tell of just these, so that "it" means them afterwards."""
        for entry in some[:1]:
            at = "{:02}:{:02}".format(*self.clock.time_of_day(entry)) if entry.local else ""
            one = Which(entry.kind, entry.name, 0 if at else round(entry.length), at)
            which = one if len(some) == 1 else Which(entry.kind, all=True)
            if {e.id for e in which.among(entries, self.clock)} == {e.id for e in some}:
                return ToolCall("list_scheduled", asdict(which))
        return None

    def take_the_watch(self) -> BaseFileLock | None:
        """The lock that shows other processes that something will ring, unless one of them has it."""
        from filelock import FileLock  # slow to import

        lock = FileLock(self._lock_file, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except OSError:  # which its Timeout is too
            return None
        return lock

    async def is_watched(self) -> bool:
        def by_another() -> bool:
            if not self._lock_file.exists():
                return False
            if lock := self.take_the_watch():
                lock.release()
            return lock is None

        return self.is_watched_here or await asyncio.to_thread(by_another)

    def ringing(self, entries: Sequence[Entry]) -> list[Entry]:
        return [e for e in self.rang(entries) if e.state == "due" or -self.clock.left(e) < e.rings_for]

    def rang(self, entries: Sequence[Entry]) -> list[Entry]:
        """Those that ring, or did so lately enough to be snoozed. One that still waits for a reply to end does not
        count, or the "stop" that ends the reply would lose it. Where nothing rings, there is no such reply."""
        begun = [e for e in entries if e.state == "due" and (e.id in self.sounding or not self.is_watched_here)]
        rung = (e for e in entries if e.state == "told" or e in begun)
        lately = (e for e in rung if -max(KEPT_AFTER_S, e.rings_for) < self.clock.left(e) <= 0)
        return [e for e in lately if e.kind != "action" and e.late <= MISSED_AFTER_S]

    def just_rung(self, entries: Sequence[Entry]) -> list[Entry]:
        """Those that have only just given up, or been stopped."""
        return [e for e in (*self.rang(entries), *self.stopped) if -self.clock.left(e) < e.rings_for + JUST_RUNG_S]

    def refusal(self, key: str, **values: object) -> BadInput:
        said = self.wording.say(key, **values)
        return BadInput(said, said)

    def check_length(self, seconds: float) -> None:
        if not 0 < seconds <= MAX_DAYS_AHEAD * 86400:
            raise self.refusal("refused.length")

    def place(self, entry: Entry, when: When) -> None:
        if (when.seconds and when.at) or (when.weekdays and when.monthday):
            raise BadInput("give either seconds or at, and not both weekdays and monthday")
        if not when.at:
            if when.day or when.repeats:
                raise BadInput("a day or a repeat needs at: ask the user for the time", self.wording.say("ask.time"))
            self.check_length(when.seconds)
            entry.length = when.seconds
            self.clock.count_down(entry, when.seconds)
            return
        if not self.clock.is_set:
            raise self.refusal("clock.unset")
        try:
            now = self.clock.now(when.zone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise self.refusal("refused.zone") from None
        day, sun = date_of(when.day, now.date()), SunTime.read(when.at)
        if sun:
            by_the_sun = self.by_the_sun(sun, day, or_later=when.repeats)
            hour, minute = by_the_sun.hour, by_the_sun.minute
        else:
            hour, minute = hour_and_minute(when.at)
        if day == now.date() and when.day.strip().lower()[:3] in WEEKDAYS and (hour, minute) <= (now.hour, now.minute):
            day = now.date() + timedelta(weeks=1)
        if day and (day - now.date()).days > MAX_DAYS_AHEAD:
            raise self.refusal("refused.length")
        entry.weekdays, entry.monthday = sorted({*map(WEEKDAYS.index, when.weekdays)}), when.monthday
        entry.zone, entry.length, entry.sun, entry.every = "" if sun else when.zone, 0, str(sun or ""), when.every
        if when.every * (30 if when.monthday else 7 if when.weekdays else 1) > MAX_DAYS_AHEAD:
            raise self.refusal("refused.length")
        self.clock.set_next(entry, hour, minute, day or (date.fromisoformat(entry.anchor) if entry.anchor else None))
        first = (self.clock.moment(entry) - timedelta(minutes=sun.minutes if sun else 0)).date()
        if day and not entry.repeats and first != day:
            raise self.refusal("refused.past")
        if entry.every and not entry.anchor:
            entry.anchor = first.isoformat()

    def by_the_sun(self, sun: SunTime, day: date | None, *, or_later: bool = False) -> datetime:
        """Its moment on that day, or else its next. Unless one `or_later` will do, a polar day or night is refused."""
        now, location = self.clock.now(), self.clock.location()
        if not location:
            raise self.refusal("sun.no_location")
        if abs(sun.minutes) > MAX_OFFSET:
            raise self.refusal("sun.too_far")
        moments = sun.moments(location, day or now.date() - timedelta(days=1))
        found = next((one for one in moments if day or one[1] > now), None)
        if found is None or not (or_later or found[0] <= (day or now.date() + timedelta(days=1))):
            event, when = self.wording.phrase(f"sun.events.{sun.event}"), self.wording.day(day or now.date())
            said = [self.wording.say("sun.none", event=event, day=when)]
            said += [self.wording.say("sun.next", day=self.wording.day(found[0]))] if found else []
            raise BadInput(self.wording.together(said), self.wording.together(said))
        return found[1]

    async def add(self, entry: Entry, when: When) -> Result:
        """Keep it, and say so."""
        self.place(entry, when)
        entry.set_by = self.process

        def edit(entries: list[Entry]) -> list[Entry]:
            overruled = overruled_by(entry, entries, self.clock)
            entries[:] = [other for other in entries if not (other in overruled or is_a_copy(entry, other))]
            if sum(other.kind == entry.kind and other.is_ahead for other in entries) >= MAX_OF_A_KIND:
                raise self.refusal("refused.too_many", limit=MAX_OF_A_KIND)
            entries.append(entry)
            return overruled

        words = self.wording
        length = words.length(entry.length)
        time = words.when(entry) if entry.local else words.phrase("when.after", length=length)
        overruled, undo = await self.change_reversibly(edit)
        replaced = [words.say("set.replaces", title=words.title(old)) for old in overruled]
        said = words.say(f"set.{entry.kind}{'_named' * bool(entry.name)}", name=entry.name, length=length, when=time)
        said = await self.with_warning(words.together([said, *replaced]))
        return Result(said, said, undo, about=REPLACED if overruled else None)

    async def with_warning(self, promise: str) -> str:
        watched = await self.is_watched()
        return promise if watched else self.wording.together([promise, self.wording.say("set.not_running")])

    def choose(self, entries: Sequence[Entry], which: Which) -> list[Entry]:
        """The one entry that is meant, or all of them if that was asked for."""
        found = which.among(entries, self.clock)
        if not found:
            said = self.nothing_fits(entries, which)
            raise BadInput(said, said)
        if len(found) > 1 and not which.all:
            said = self.wording.which_one(found)
            raise BadInput(f"several fit, so ask the user: {said}", said)
        return found

    def nothing_fits(self, entries: Sequence[Entry], which: Which) -> str:
        any_at_all = Which(which.kind).among(entries, self.clock)
        return self.wording.say(f"{'none_such' if any_at_all else 'none'}.{which.kind}")

"""The tools that add, move and remove events. Each only proposes, so that the executor can ask first."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from voiceagent.abilities.calendar.search import (
    DAY,
    Moment,
    Search,
    Text,
    Times,
    Told,
    WhichEvent,
    id_of,
    moment_of,
    period,
)
from voiceagent.abilities.calendar.wording import RULE_DAYS, Wording, for_the_llm
from voiceagent.actions.tool import BadInput, Caller, Proposal, Result, Tool, ToolFailed
from voiceagent.actions.undo import unchanged
from voiceagent.core.language import Language
from voiceagent.core.turn import ToolCall
from voiceagent.home.calendars.calendar import Calendar, Event, MaybeChanged, NotChanged, WayBack, on_the_wall, one_line
from voiceagent.home.calendars.calendars import Booking
from voiceagent.home.calendars.simulated import SimulatedCalendar

log = logging.getLogger(__name__)
Repeat = Literal["", "daily", "weekly", "fortnightly", "monthly", "yearly"]
Title = Annotated[Text, StringConstraints(min_length=1)]
Start = Annotated[Moment, StringConstraints(min_length=10)]
EventId = Annotated[str, StringConstraints(pattern=r"^\d{4}-\d\d-\d\d_[0-9a-f]{16}$")]
Minutes = Annotated[int, Field(ge=-527_040, le=527_040)]
Weekdays = Annotated[Sequence[Annotated[int, Field(ge=0, le=6)]], Field(max_length=7)]
HOUR = timedelta(hours=1)
MAX_NAMED = 4
MAX_REMOVED = 30  # at once, so that a server can finish before the deadline


@dataclass(frozen=True)
class Edit:
    calendar: Calendar
    old: Event | None
    new: Event | None
    series: bool = False

    @property
    def removed(self) -> Event | None:
        return replace(self.old, occurrence=None) if self.old and self.series else self.old

    async def make(self) -> WayBack | None:
        if self.old and self.new:
            return await self.calendar.move(self.old, self.new)
        if self.old:
            return await self.calendar.remove(self.old, series=self.series)
        return await self.calendar.add(self.new) if self.new else None


class Changes:
    def __init__(self, search: Search, language: Language) -> None:
        self._search = search
        self._words = Wording(language)
        self.tools = [
            Tool(self.add_event, "write", deed=self._adding),
            Tool(self.move_event, "write", deed=partial(self._deed, "move")),
            Tool(self.remove_events, "write", deed=partial(self._deed, "remove")),
            Tool(self.edit_event, "write", for_llm=False),
            Tool(self.delete_event, "write", for_llm=False),
        ]

    async def add_event(
        self,
        caller: Caller,
        title: Title,
        start: Start,
        minutes: Minutes = 0,
        repeat: Repeat = "",
        weekdays: Weekdays = (),
        count: Annotated[int, Field(ge=0, le=999)] = 0,
        calendar: Text = "",
    ) -> Proposal:
        """Add an event to the calendar. `start` is YYYY-MM-DDTHH:MM, or YYYY-MM-DD for all day. In `weekdays` 0 is
        Monday, and `count` ends the repeats."""
        words, named = self._words, self._search.named(calendar)
        event = new_event(title, start, minutes, repeat, weekdays, count)
        target = next((one for one in named if "add" in one.can), named[0])
        self._require(target, "add", *["repeat"] * bool(repeat))
        there = await self._search.calendars.read([target], event.start, event.end)
        if there.unread:
            raise self._refusal(words.together(words.gaps(there), words.say("nothing_changed")))
        others = [booking.event for booking in there.bookings]
        if not repeat and any((e.title.casefold(), e.start) == (event.title.casefold(), event.start) for e in others):
            return _only(Result(words.say("already", event=words.event(event)), undo=unchanged, about=Told((event,))))
        says_where = sum(bool(one.name) for one in self._search.calendars.all()) > bool(target.name)
        said = words.say(
            "added_to" if says_where else "added", event=words.event(event), calendar=words.calendar(target)
        )
        if clashes := [words.title(other) for other in others if not (other.all_day or event.all_day)]:
            said = words.together(said, words.say("clash", titles=words.join(clashes[:MAX_NAMED])))
        return self._proposal(caller, [Edit(target, None, event)], said, words.say("removed", what=event.title))

    async def move_event(
        self,
        caller: Caller,
        title: Text = "",
        start: Moment = "",
        end: Moment = "",
        at: Times = (),
        to_day: Moment = "",
        to_time: Times = (),
        by_minutes: Minutes = 0,
        only_next: bool = False,
        calendar: Text = "",
        only_if_found: bool = False,
    ) -> Proposal:
        """Move an event, found by its title, its day `start` (YYYY-MM-DD) or its time `at` (HH:MM), to another day or
        time. Of two times, the nearer is taken."""
        words, where_to = self._words, {"to_day": to_day, "to_time": list(to_time), "by_minutes": by_minutes}
        if not any(where_to.values()):
            raise BadInput("give to_day, to_time or by_minutes")
        found, is_exact = await self._find(title, start, end, at, calendar, only_if_found)
        found = _next(found) if only_next else found if start else _one_of_each(found)
        if not _is_one(found):
            return self._which(found, ToolCall("move_event", {k: v for k, v in where_to.items() if v}))
        source, old = found[0]
        self._require(source, "move")
        new = _moved(old, to_day, to_time, by_minutes)
        if new == old:
            return _only(Result(words.say("already", event=words.event(old)), undo=unchanged, about=Told((old,))))
        if new.end < datetime.now():
            raise self._refusal(words.say("in_the_past"))
        values = {
            "title": words.title(old),
            "old": words.when(old),
            "new": words.when(new).removeprefix(words.phrase("on")),
        }
        said = words.together(words.say("moved", **values), words.say("just_that") if old.occurrence else "")
        ask = "" if is_exact else words.phrase("ask.move", **values)
        return self._proposal(caller, [Edit(source, old, new)], said, words.say("back", event=words.event(old)), ask)

    async def remove_events(
        self,
        caller: Caller,
        title: Text = "",
        start: Moment = "",
        end: Moment = "",
        at: Times = (),
        all: bool = False,
        only_next: bool = False,
        calendar: Text = "",
        only_if_found: bool = False,
        ask_first: bool = False,
    ) -> Proposal:
        """Remove an event, found by its title, its day `start` (YYYY-MM-DD) or its time `at` (HH:MM). With `all`, every
        one that fits: with no day, whole series."""
        words = self._words
        found, is_exact = await self._find(title, start, end, at, calendar, only_if_found)
        found = _next(found) if only_next else found if start else _one_of_each(found)
        if not (_is_one(found) or (found and all)):
            return self._which(found, ToolCall("remove_events"))
        found = found if all else found[:1]
        fixed = [booking.calendar for booking in found if "remove" not in booking.calendar.can]
        edits = [Edit(c, e, None, all and not start and bool(e.occurrence)) for c, e in found if c not in fixed]
        if not edits:
            self._require(fixed[0], "remove")
        if edits[MAX_REMOVED:]:
            raise self._refusal(words.say("too_many", count=len(edits), most=MAX_REMOVED))
        names = [
            words.phrase("series", title=words.title(edit.old)) if edit.series else words.event(edit.old)
            for edit in edits
            if edit.old
        ]
        what = words.join(names)
        if names[MAX_NAMED:]:
            when = words.period(*period(start, end)) if start else words.phrase("coming_up")
            what = words.phrase(
                "several_series" if any(e.series for e in edits) else "several", count=len(names), when=when
            )
        is_one = len(edits) == 1 and not edits[0].series
        note = words.say("just_that") if is_one and found[0].event.occurrence else ""
        left = words.say("cannot.remove", calendar=words.calendar(fixed[0])) if fixed else ""
        said = words.together(words.say("removed", what=what), note, left)
        ask = "" if is_one and is_exact and not ask_first else words.phrase("ask.remove", what=what)
        return self._proposal(caller, edits, said, words.say("back", event=what), ask)

    async def edit_event(
        self, caller: Caller, event: EventId, title: Title, start: Start, minutes: Minutes
    ) -> Proposal:
        """Give the event that was picked on a screen another title or time."""
        words, (source, old), wanted = self._words, await self._picked(event), new_event(title, start, minutes)
        self._require(source, "move")
        end = wanted.end if minutes or wanted.all_day else wanted.start
        new = replace(old.at(wanted.start, end, all_day=wanted.all_day), title=wanted.title)
        if new == old:
            return _only(Result(words.say("already", event=words.event(old)), undo=unchanged))
        said = words.together(
            words.say("edited", event=words.event(new)), words.say("just_that") * bool(old.occurrence)
        )
        return self._proposal(caller, [Edit(source, old, new)], said, words.say("back", event=words.event(old)))

    async def delete_event(self, caller: Caller, event: EventId, series: bool = False) -> Proposal:
        """Remove the event that was picked on a screen, or its whole `series`."""
        words, (source, old) = self._words, await self._picked(event)
        self._require(source, "remove")
        edit = Edit(source, old, None, series and bool(old.occurrence))
        what = words.phrase("series", title=words.title(old)) if edit.series else words.event(old)
        note = words.say("just_that") if old.occurrence and not series else ""
        said, ask = words.say("removed", what=what), words.phrase("ask.remove", what=what) * edit.series
        return self._proposal(caller, [edit], words.together(said, note), words.say("back", event=what), ask)

    async def _picked(self, event: str) -> Booking:
        words, reading = self._words, await self._search.read(event.partition("_")[0], "", "")
        if found := next((booking for booking in reading.bookings if id_of(booking) == event), None):
            return found
        gaps = words.gaps(reading)
        raise self._refusal(words.together(gaps, words.say("nothing_changed" if gaps else "gone")))

    async def _find(
        self, title: str, start: str, end: str, at: Sequence[str], calendar: str, only_if_found: bool
    ) -> tuple[list[Booking], bool]:
        """The events, and whether they are surely those that were meant. It gives none only with `only_if_found`."""
        words, whole = self._words, await self._search.read(start, end, calendar)
        found, is_exact = self._search.narrowed(whole, title, at)
        if only_if_found:  # nothing else showed that the calendar was meant
            is_exact &= all(self._search.names_in_full(title, booking.event) for booking in found.bookings)
        if found.bookings or only_if_found:
            return found.bookings, is_exact and not whole.unread
        if whole.unread:
            raise self._refusal(words.together(words.gaps(whole), words.say("nothing_changed")))
        when = words.period(*period(start, end)) if start else words.phrase("coming_up")
        if at:
            hours = [words.time(datetime.combine(datetime.now(), time.fromisoformat(one))) for one in at]
            when = words.phrase("day_and_time", day=when, time=words.phrase("at", time=words.join(hours, "or")))
        key = "nothing" if self._search.is_vague(title) else "not_found_then" if start or at else "not_found"
        raise self._refusal(words.say(key, title=title, when=when))

    def _which(self, found: Sequence[Booking], call: ToolCall) -> Proposal:
        words, events = self._words, tuple(booking.event for booking in found)
        if not events:
            return _only(Result("", undo=unchanged))
        options = words.join([words.event(event) for event in events[:MAX_NAMED]], "or")
        said = words.say("ask.which_of_many" if events[MAX_NAMED:] else "ask.which", options=options, count=len(events))
        return _only(Result(said, undo=unchanged, about=WhichEvent(call, events)))

    def _proposal(self, caller: Caller, edits: list[Edit], said: str, undone: str, ask: str = "") -> Proposal:
        devices = dict.fromkeys(edit.calendar for edit in edits if isinstance(edit.calendar, SimulatedCalendar))
        plan = [
            one.change([e.removed for e in edits if e.removed and e.calendar is one], [e.new for e in edits if e.new])
            for one in devices
        ]
        own = [edit for edit in edits if edit.calendar not in devices]
        events = tuple(edit.new for edit in edits if edit.new)
        is_for_good = any(edit.series and "restore_series" not in edit.calendar.can for edit in edits)

        async def carry_out() -> Result:
            if any(caller.home.devices[one.device].attributes.get("events") != one.wanted["events"] for one in plan):
                return Result("")  # the executor says why
            ways_back = await self._each([edit.make for edit in own])

            async def undo() -> Result:
                await self._each([way for way in reversed(ways_back) if way])
                return Result(undone)

            data = for_the_llm([event for edit in edits if (event := edit.new or edit.old)])
            return Result(said, data, None if is_for_good else undo, Told(events))

        return Proposal(plan, carry_out, ask, is_for_good=is_for_good)

    async def _each(self, writes: Sequence[Callable[[], Awaitable[Any]]]) -> list[Any]:
        done: list[Any] = []
        for write in writes:
            try:
                done.append(await write())
            except (NotChanged, MaybeChanged) as error:
                log.warning("A change to a calendar did not go through: %s.", error)
                if done:
                    said = self._words.say("partly", count=len(done), total=len(writes))
                    raise ToolFailed("only some were changed", said, "unconfirmed") from None
                if isinstance(error, MaybeChanged):
                    raise ToolFailed("no answer came", self._words.say("unconfirmed"), "unconfirmed") from None
                raise ToolFailed("the calendar refused", self._words.say("refused")) from None
        return done

    def _require(self, calendar: Calendar, *needed: str) -> None:
        for what in needed:
            if what not in calendar.can:
                raise self._refusal(self._words.say(f"cannot.{what}", calendar=self._words.calendar(calendar)))

    def _refusal(self, words: str) -> BadInput:
        return BadInput("it was not done; the user has been told why", words)

    def _adding(self, caller: Caller, args: dict[str, Any]) -> str:
        return self._words.phrase("ask.add", event=self._words.event(new_event(**args)))

    def _deed(self, verb: str, caller: Caller, args: dict[str, Any]) -> str:
        return self._words.phrase(f"ask.{verb}_named", title=args["title"] or self._words.phrase("untitled"))


def _only(result: Result) -> Proposal:
    async def answer() -> Result:
        return result

    return Proposal(then=answer)


def new_event(
    title: str,
    start: str,
    minutes: int = 0,
    repeat: str = "",
    weekdays: Sequence[int] = (),
    count: int = 0,
    calendar: str = "",
) -> Event:
    """From the arguments of `add_event`."""
    first, all_day = moment_of(start), ":" not in start
    length = DAY * max(1, -(-minutes // 1440)) if all_day else timedelta(minutes=minutes) if minutes > 0 else HOUR
    rule = ["FREQ=WEEKLY;INTERVAL=2" if repeat == "fortnightly" else f"FREQ={repeat.upper()}"]
    rule += [f"BYDAY={','.join(RULE_DAYS[day] for day in sorted({*weekdays}))}"] * bool(weekdays)
    rule += [f"COUNT={count}"] * bool(count)
    return Event(one_line(title), first, first + length, all_day, rule=";".join(rule) if repeat else "")


def _moved(event: Event, day: str, times: Sequence[str], minutes: int) -> Event:
    start = datetime.combine(moment_of(day).date(), event.start.time()) if day else event.start
    options = [datetime.combine(start.date(), time.fromisoformat(one)) for one in times]
    options = options or ([moment_of(day)] if ":" in day else [])
    new = min(options, key=lambda one: abs(one - start), default=start) + timedelta(minutes=minutes)
    all_day = event.all_day and not options and new == on_the_wall(new.date())
    return event.at(new, new + (event.end - event.start if all_day == event.all_day else HOUR), all_day=all_day)


def _is_one(found: list[Booking]) -> bool:
    """Nobody could say which of two copies they mean."""
    return len({(booking.event.title, booking.event.start) for booking in found}) == 1


def _next(found: list[Booking]) -> list[Booking]:
    return [booking for booking in found if booking.event.start >= datetime.now()][:1] or found[:1]


def _one_of_each(found: list[Booking]) -> list[Booking]:
    """Of a series, only the next."""
    firsts: dict[object, Booking] = {}
    for booking in found:
        firsts.setdefault((booking.calendar, booking.event.key) if booking.event.occurrence else booking, booking)
    return list(firsts.values())

"""Finds the events that a call's arguments mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from hashlib import sha256
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from voiceagent.abilities.calendar.cues import Cues, Words
from voiceagent.abilities.context import ToolQuestion
from voiceagent.core.turn import ToolCall
from voiceagent.home.calendars.calendar import MAX_TEXT, Calendar, Event, on_the_wall
from voiceagent.home.calendars.calendars import Booking, Calendars, Reading
from voiceagent.text.stems import stem

DAY = timedelta(days=1)
AHEAD = timedelta(days=366)
RELATIVE_DAYS = ("today", "tomorrow")


def _moment(text: str) -> str:
    if text in RELATIVE_DAYS:  # as a routine keeps them
        return (date.today() + DAY * RELATIVE_DAYS.index(text)).isoformat()
    if text and not 1971 <= datetime.fromisoformat(text).year <= 2200:
        raise ValueError("use a year from 1971 to 2200")
    return text


Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_TEXT)]
Moment = Annotated[str, AfterValidator(_moment)]  # YYYY-MM-DD, or with THH:MM
Times = Annotated[
    Sequence[Annotated[str, StringConstraints(pattern=r"^([01]\d|2[0-3]):[0-5]\d$")]], Field(max_length=2)
]


@dataclass(frozen=True)
class Told:
    """The events of the last reply, for "move it" and "where is that"."""

    events: tuple[Event, ...]


@dataclass(frozen=True)
class WhichEvent(ToolQuestion):
    call: ToolCall  # to be made again, for the one that is chosen
    events: tuple[Event, ...]


def moment_of(text: str) -> datetime:
    return on_the_wall(datetime.fromisoformat(text))


def written(moment: datetime) -> str:
    return moment.date().isoformat() if moment.time() == time() else moment.isoformat(timespec="minutes")


def period(start: str, end: str) -> tuple[datetime, datetime]:
    """With no start, the coming year. With no end, the rest of that day."""
    first = moment_of(start) if start else datetime.now()
    last = moment_of(end) if end else on_the_wall(first.date()) + DAY if start else first + AHEAD
    return first, min(last, first + AHEAD) if last > first else first + DAY


def exactly(event: Event) -> dict[str, object]:
    """The arguments that mean this event."""
    return {"title": event.title, "start": event.start.date().isoformat(), "at": [f"{event.start:%H:%M}"]}


def id_of(booking: Booking) -> str:
    """Its day, and a digest of what a screen shows of it. It no longer fits once someone has changed the event."""
    calendar, event = booking
    shown = (calendar.name, event.title, event.start, event.end, event.all_day, event.occurrence is None)
    return f"{event.start:%Y-%m-%d}_{sha256(ascii(shown).encode()).hexdigest()[:16]}"


class Search:
    def __init__(self, calendars: Calendars, cues: Cues) -> None:
        self.calendars = calendars
        self._cues = cues

    def named(self, name: str) -> list[Calendar]:
        """All, unless some have that name."""
        calendars = self.calendars.all()
        alike = [one for one in calendars if name and name.casefold() in one.name.casefold()]
        return [one for one in alike if one.name.casefold() == name.casefold()] or alike or calendars

    async def read(self, start: str, end: str, calendar: str) -> Reading:
        return await self.calendars.read(self.named(calendar), *period(start, end))

    def is_vague(self, title: str) -> bool:
        """Whether any event could be called that."""
        return not self._cues.without("any_event", self._cues.without("no_part_of_a_title", self._cues.split(title)))

    def names_an_event(self, title: str) -> bool:
        """Whether it is surely about the calendar, as "meeting with Jo" is and "Easter" is not."""
        return self._cues.has("kinds", self._cues.split(title))

    def names_in_full(self, title: str, event: Event) -> bool:
        """As "judo" does "Judo lesson", and "the order" does not "Order the cake"."""
        own = self._cues.without("kinds", self._cues.without("no_part_of_a_title", self._cues.split(event.title)))
        return _stems(own) <= _stems(self._cues.split(title))

    def narrowed(self, reading: Reading, title: str, at: Sequence[str] = ()) -> tuple[Reading, bool]:
        """Those that fit, and whether they have all of the title: "my meeting with Jo" may be "Lunch with Jo"."""
        bookings = [b for b in reading.bookings if not at or f"{b.event.start:%H:%M}" in at]
        if same := [b for b in bookings if title and b.event.title.casefold() == title.casefold()]:
            return replace(reading, bookings=same), True
        words = self._cues.without("no_part_of_a_title", self._cues.split(title))
        titles = {name: _stems(self._cues.split(name)) for name in {b.event.title for b in bookings}}
        whole, core = _stems(words), _stems(self._cues.without("kinds", words))
        if found := [b for b in bookings if whole and whole <= titles[b.event.title]]:
            return replace(reading, bookings=found), True
        if not core and not self.is_vague(title):  # a party is not just any event
            return replace(reading, bookings=[]), False
        return replace(reading, bookings=[b for b in bookings if core <= titles[b.event.title]]), False


def _stems(words: Words) -> set[str]:
    return {stem(word.stem) for word in words}

"""Reads and edits iCalendar text. It is slow to import and to run, so it is used on a thread."""

import re
from copy import deepcopy
from datetime import UTC, date, datetime, timedelta
from typing import Any

import icalendar
import recurring_ical_events

from voiceagent.home.calendars.calendar import Event, NotChanged, Unreadable, on_the_wall, one_line

_TOO_OFTEN = {"SECONDLY", "MINUTELY"}  # nobody's appointments, and millions of them
_SERIES = ("RRULE", "RDATE", "EXDATE", "EXRULE")
_MARGIN = timedelta(days=1)
# As a text editor may leave them. Where the next line continues this one, a space is part of the text.
_TRAILING_SPACES = re.compile(r"(?<![ \t])[ \t]++(?=\r?\n(?![ \t])|\Z)")


class Parsed:
    def __init__(self, text: str, key: str = "") -> None:
        self._key = key
        try:
            calendar = _parse(text)
            calendar.subcomponents = [part for part in calendar.subcomponents if not _is_endless(part)]
            parts = calendar.walk("VEVENT")
            self._series = {part.get("UID") for part in parts if {"RRULE", "RDATE", "RECURRENCE-ID"} & part.keys()}
            self._query = recurring_ical_events.of(calendar, skip_bad_series=True)
        except Exception:  # the libraries raise all kinds for bad text
            raise Unreadable("it is not an iCalendar (.ics) file. Check the address, or export it again") from None

    def between(self, start: datetime, end: datetime) -> list[Event]:
        try:
            # The library takes a time with no zone to be in each event's own.
            found = self._query.between(start - _MARGIN, end + _MARGIN)
            events = [self._event(part) for part in found if str(part.get("STATUS")).upper() != "CANCELLED"]
        except Exception:
            raise Unreadable("one of its events has dates that make no sense. Export it again") from None
        return [event for event in events if event.overlaps(start, end)]

    def _event(self, part: Any) -> Event:
        return Event(
            one_line(part.get("SUMMARY")),
            on_the_wall(part.start),
            on_the_wall(part.end),
            not isinstance(part.start, datetime),
            one_line(part.get("LOCATION")),
            key=self._key or str(part.get("UID", "")),
            occurrence=part["RECURRENCE-ID"].dt if part.get("UID") in self._series else None,
        )


def created(event: Event, uid: str, *, floating: bool) -> str:
    """A series always floats, so that it keeps its hour when the clocks change."""
    calendar: Any = icalendar.Calendar()
    calendar.add("PRODID", "-//voiceagent//EN")
    calendar.add("VERSION", "2.0")
    part: Any = icalendar.Event()
    part.add("UID", uid)
    part.add("SUMMARY", event.title)
    if event.rule:
        part.add("RRULE", icalendar.vRecur.from_ical(event.rule))
    _set_times(part, event, None if floating or event.rule else UTC)
    calendar.add_component(part)
    return str(calendar.to_ical().decode())


def without(text: str, event: Event) -> str | None:
    """The object less one occurrence of its series. None if nothing is left."""
    calendar = _parse(text)
    series, exception = _parts(calendar, event)
    calendar.subcomponents = [part for part in calendar.subcomponents if part is not exception]
    if series is not None:
        series.add("EXDATE", event.occurrence)
        _touch(series)
    return calendar.to_ical().decode() if calendar.walk("VEVENT") else None


def moved(text: str, event: Event) -> str:
    """The object with the event's new times and title. An occurrence of a series becomes an exception to it."""
    calendar = _parse(text)
    series, part = _parts(calendar, event)
    if part is None and series is None:
        raise NotChanged("the event has gone")
    if part is None and event.occurrence is not None:
        calendar.add_component(part := deepcopy(series))
        for name in _SERIES:
            part.pop(name, None)
        part.add("RECURRENCE-ID", event.occurrence)
    part = series if part is None else part
    if one_line(part.get("SUMMARY")) != event.title:
        part["SUMMARY"] = icalendar.vText(event.title)
    _set_times(part, event, getattr(part.start, "tzinfo", None))
    return str(calendar.to_ical().decode())


def _parse(text: str) -> Any:
    # As bytes, or the library would take a text of one line for the path of a file.
    calendar = icalendar.Calendar.from_ical(_TRAILING_SPACES.sub("", text).encode())
    if calendar.name != "VCALENDAR":
        raise ValueError("not a calendar")
    return calendar


def _is_endless(part: Any) -> bool:
    rules = part.get("RRULE", [])
    return any(_TOO_OFTEN & {*rule.get("FREQ", ())} for rule in (rules if isinstance(rules, list) else [rules]))


def _parts(calendar: Any, event: Event) -> tuple[Any, Any]:
    """The main component, and the exception for this occurrence. Either may be None."""
    parts = calendar.walk("VEVENT")
    main = next((part for part in parts if "RECURRENCE-ID" not in part), None)
    exceptions = {on_the_wall(part["RECURRENCE-ID"].dt): part for part in parts if "RECURRENCE-ID" in part}
    return main, exceptions.get(on_the_wall(event.occurrence)) if isinstance(event.occurrence, date) else None


def _set_times(part: Any, event: Event, zone: Any) -> None:
    for name in ("DTSTART", "DTEND", "DURATION"):
        part.pop(name, None)
    for name, moment in zip(("DTSTART", "DTEND"), event.edges(), strict=True):
        part.add(name, moment.astimezone(zone) if zone and isinstance(moment, datetime) else moment)
    _touch(part)


def _touch(part: Any) -> None:
    """Other programs take up a change only if these have risen."""
    sequence = int(part.pop("SEQUENCE", -1))
    part.pop("DTSTAMP", None)
    part.add("SEQUENCE", sequence + 1)
    part.add("DTSTAMP", datetime.now(UTC))

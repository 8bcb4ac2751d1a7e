"""Endpoints for the calendar. Times are those on this machine's wall, as they are by voice."""

from datetime import date, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field, NaiveDatetime

from voiceagent.abilities.calendar.changes import Repeat
from voiceagent.abilities.calendar.search import DAY, id_of
from voiceagent.core.turn import ToolCall, Turn
from voiceagent.frontends.console.api_rooms import Pieces, pressed
from voiceagent.frontends.console.endpoint import AppHub, Body, JsonRoute
from voiceagent.frontends.console.hub import Hub
from voiceagent.frontends.console.outbox import Json
from voiceagent.frontends.console.parts import Refused
from voiceagent.home.calendars.calendar import MAX_TEXT, on_the_wall
from voiceagent.home.calendars.calendars import Booking

router = APIRouter(route_class=JsonRoute)
MAX_SHOWN = 1000
YEARS = range(1971, 2201)


class Details(Body):
    title: str = Field(max_length=MAX_TEXT)
    start: NaiveDatetime
    end: NaiveDatetime = Field(description="of an event that lasts all day, its last day")
    all_day: bool = False


class NewEvent(Details):
    repeat: Repeat = ""
    calendar: str = Field(default="", max_length=MAX_TEXT)


class Removal(Body):
    series: bool = False


@router.get("/api/calendar")
async def list_events(hub: AppHub, start: date | None = None, days: Annotated[int, Query(ge=1, le=92)] = 28) -> Json:
    """The events of some days, by default from today, and what each calendar allows."""
    calendars, now = hub.parts.calendars, datetime.now().astimezone()
    first, every = on_the_wall(start or now.date()), calendars.all()
    _check_year(first)
    reading = await calendars.read(every, first, first + DAY * days)

    def view(booking: Booking) -> Json:
        calendar, event = booking
        end = max(event.start, event.end - DAY) if event.all_day else event.end
        times = {"start": f"{event.start:%Y-%m-%dT%H:%M}", "end": f"{end:%Y-%m-%dT%H:%M}", "all_day": event.all_day}
        facts = {"id": id_of(booking), "title": event.title, "location": event.location, "calendar": calendar.name}
        return facts | times | {"repeats": event.occurrence is not None, "can": sorted(calendar.can)}

    return {
        "today": now.date().isoformat(),
        "start": first.date().isoformat(),
        "zone": {"name": now.tzname(), "offset_minutes": (now.utcoffset() or timedelta()) // timedelta(minutes=1)},
        "calendars": [
            {"name": c.name, "can": sorted(c.can), "unread": c in reading.unread, "outdated": c in reading.outdated}
            for c in every
        ],
        "events": [view(booking) for booking in reading.bookings[:MAX_SHOWN]],
        "total": len(reading.bookings),
    }


@router.post("/api/rooms/{room}/events")
async def add_event(hub: AppHub, room: str, body: NewEvent) -> Json:
    """Add an event, as a turn in the room."""
    if body.calendar and all(one.name != body.calendar for one in hub.parts.calendars.all()):
        raise Refused(404, f"There is no calendar called “{body.calendar}”. Choose another.")
    return await _call(hub, room, "add_event", _args(hub, body) | {"repeat": body.repeat, "calendar": body.calendar})


@router.post("/api/rooms/{room}/events/{event}")
async def edit_event(hub: AppHub, room: str, event: str, body: Details) -> Json:
    """Give an event another title or time, as a turn in the room. Of a series, only this occurrence changes."""
    return await _call(hub, room, "edit_event", _args(hub, body) | {"event": event})


@router.post("/api/rooms/{room}/events/{event}/delete")
async def delete_event(hub: AppHub, room: str, event: str, body: Removal) -> Json:
    """Remove an event, as a turn in the room. A whole `series` is left pending, as by voice."""
    return await _call(hub, room, "delete_event", {"event": event, "series": body.series})


def _check_year(moment: datetime) -> None:
    if moment.year not in YEARS:
        raise Refused(400, f"Choose a year from {YEARS[0]} to {YEARS[-1]}.")


def _args(hub: Hub, body: Details) -> Json:
    _check_year(body.start)
    length = body.end.date() - body.start.date() + DAY if body.all_day else body.end - body.start
    if not body.title:
        raise Refused(400, "Give the event a title.")
    if length < (DAY if body.all_day else timedelta()):
        raise Refused(400, "It would end before it starts. Change the start or the end.")
    if length > 366 * DAY:
        raise Refused(400, "An event can last a year at most. Choose an earlier end.")
    start = f"{body.start:%Y-%m-%d}" if body.all_day else f"{body.start:%Y-%m-%dT%H:%M}"
    return {"title": hub.parts.without_pin(body.title), "start": start, "minutes": length // timedelta(minutes=1)}


async def _call(hub: Hub, room: str, tool: str, args: Json) -> Json:
    feed = hub.feed(room)

    async def prepare(turn: Turn) -> Pieces:
        return feed.controls.run([ToolCall(tool, args)], turn)

    return await feed.take(pressed(hub, tool), prepare)

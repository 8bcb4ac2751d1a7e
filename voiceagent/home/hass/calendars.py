"""One of Home Assistant's calendars. It is read by REST, since the service for that leaves out the events' IDs."""

import json
from dataclasses import replace
from datetime import date, datetime
from functools import partial
from urllib.parse import quote, urlencode

from voiceagent.home.calendars.calendar import (
    Calendar,
    Event,
    MaybeChanged,
    NotChanged,
    Unreadable,
    WayBack,
    on_the_wall,
    one_line,
)
from voiceagent.home.calendars.web import Web
from voiceagent.home.device import OFFLINE, Device
from voiceagent.home.hass.connection import Connection, Failed, Json
from voiceagent.home.hass.entities import Entity
from voiceagent.home.hass.server import Server
from voiceagent.home.link import Lost, NotSent

_FEATURES = {"add": 1, "repeat": 1, "remove": 2, "move": 4}  # bits of `supported_features`


class HassCalendar(Calendar):
    def __init__(self, server: Server, connection: Connection, entity: Entity, device: Device) -> None:
        self.name = device.name
        self.can = frozenset(what for what, bit in _FEATURES.items() if entity.supports(bit) and not device.denied)
        self._server = server
        self._connection = connection
        self._entity = entity

    async def events(self, start: datetime, end: datetime) -> list[Event]:
        if self._entity.state == OFFLINE:
            raise Unreadable("Home Assistant has it as unavailable")
        api = self._server.socket_url.replace("ws", "http", 1).removesuffix("/websocket")
        span = urlencode({"start": start.astimezone().isoformat(), "end": end.astimezone().isoformat()})
        url, headers = f"{api}/calendars/{quote(self._entity.id)}", {"Authorization": f"Bearer {self._server.token}"}
        answer = await Web(trust=self._server.tls).request("GET", f"{url}?{span}", headers)
        try:
            return [event for event in map(_event, json.loads(answer.body)) if event.overlaps(start, end)]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Unreadable("Home Assistant's answer makes no sense. Update it") from None

    async def add(self, event: Event) -> WayBack:
        await self._ask("create", event=_fields(event))
        return partial(self._take_off, event)

    async def move(self, event: Event, moved: Event) -> WayBack:
        await self._ask("update", **_which(event), event=_fields(moved))
        return partial(self._ask, "update", **_which(event), event=_fields(event))

    async def remove(self, event: Event, *, series: bool) -> WayBack | None:
        """Home Assistant does not tell how a series began, so none can be put back."""
        await self._ask("delete", **_which(replace(event, occurrence=None) if series else event))
        return None if series else partial(self.add, event)

    async def _take_off(self, added: Event) -> None:
        """It does not tell the ID of a new event either."""
        try:
            events = await self.events(added.start, added.end)
        except Unreadable as error:
            raise NotChanged(str(error)) from None
        like = (added.title, added.start, bool(added.rule))
        same = [event for event in events if (event.title, event.start, event.occurrence is not None) == like]
        if len(same) != 1:
            raise NotChanged("the event has been changed since")
        await self._ask("delete", uid=same[0].key)

    async def _ask(self, command: str, **fields: object) -> None:
        try:
            await self._connection.probe()
            await self._connection.ask(f"calendar/event/{command}", entity_id=self._entity.id, **fields)
        except (NotSent, Failed) as error:
            raise NotChanged(str(error) or "Home Assistant does not answer") from None
        except Lost:
            raise MaybeChanged("Home Assistant did not answer") from None


def _event(raw: Json) -> Event:
    start, end = (
        date.fromisoformat(edge["date"]) if "date" in edge else datetime.fromisoformat(edge["dateTime"])
        for edge in (raw["start"], raw["end"])
    )
    return Event(
        one_line(raw.get("summary")),
        on_the_wall(start),
        on_the_wall(end),
        "date" in raw["start"],
        one_line(raw.get("location")),
        key=raw.get("uid") or "",
        occurrence=raw.get("recurrence_id") or None,
        original={name: raw[name] for name in ("summary", "description", "location") if raw.get(name)},
    )


def _which(event: Event) -> Json:
    return {"uid": event.key} | ({"recurrence_id": event.occurrence} if event.occurrence else {})


def _fields(event: Event) -> Json:
    start, end = ((e.astimezone() if isinstance(e, datetime) else e).isoformat() for e in event.edges())
    kept = event.original if isinstance(event.original, dict) else {}
    rule = {"rrule": event.rule} if event.rule else {}
    summary = kept["summary"] if "summary" in kept and one_line(kept["summary"]) == event.title else event.title
    return {**kept, "summary": summary, "dtstart": start, "dtend": end, **rule}

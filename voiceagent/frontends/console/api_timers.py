"""Endpoints for timers, alarms, reminders and scheduled actions."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from voiceagent.abilities.timers.agenda import MAX_DAYS_AHEAD, Agenda
from voiceagent.abilities.timers.arguments import Which
from voiceagent.abilities.timers.screens import Screen
from voiceagent.abilities.timers.typed import typed_length
from voiceagent.core.turn import ToolCall, Turn
from voiceagent.frontends.console.api_rooms import Pieces, pressed
from voiceagent.frontends.console.endpoint import AppHub, Body, JsonRoute
from voiceagent.frontends.console.outbox import Json
from voiceagent.frontends.console.parts import Refused
from voiceagent.store.schedule import Entry

SNOOZE_S = 300
router = APIRouter(route_class=JsonRoute)


class TimerChange(Body):
    action: Literal["cancel", "pause", "resume", "restart", "stop", "snooze"]


class Bell(Body):
    browser: str = Field(pattern=r"^[0-9a-z]{8,64}$", description="the same each time that it connects")
    sounding: bool = Field(default=False, description="to be repeated every few seconds, or another room rings too")


def _view(agenda: Agenda, entry: Entry) -> Json:
    when = agenda.wording.when(entry) if entry.kind != "timer" and entry.is_ahead else ""
    facts = {"id": entry.id, "kind": entry.kind, "name": entry.name, "area": entry.room, "when": when}
    state = entry.state if entry.is_ahead else "ringing"
    return facts | {"state": state, "length_s": entry.length, "left_s": max(0, agenda.clock.left(entry))}


@router.get("/api/timers")
async def list_timers(hub: AppHub) -> Json:
    """Timers, alarms, reminders and scheduled actions that are ahead or ringing, soonest first."""
    agenda = hub.parts.scheduler.agenda
    await agenda.refresh()
    entries = (*agenda.ringing(agenda.entries), *Which().among(agenda.entries, agenda.clock))
    return {"timers": [_view(agenda, entry) for entry in entries]}


@router.get("/api/timers/length")
async def read_length(hub: AppHub, text: Annotated[str, Query(max_length=60)]) -> Json:
    """How a typed length, such as "1:30" or "1h 15", is read: in `seconds`, and in `words`."""
    seconds = await asyncio.to_thread(typed_length, text, hub.parts.language)
    if seconds is None:
        raise Refused(400, "That is not a length of time. Try 5 min, 90s, 1:30 or 1h 15.")
    if seconds > MAX_DAYS_AHEAD * 86400:
        raise Refused(400, "A timer can run for a year at most.")
    return {"seconds": seconds, "words": hub.parts.scheduler.agenda.wording.length(seconds)}


@router.post("/api/rooms/{room}/timers/{timer}")
async def change_timer(hub: AppHub, room: str, timer: str, body: TimerChange) -> Json:
    """Change a timer, cancel anything that is scheduled, or silence one thing that rings, as a turn in the room."""
    feed, agenda = hub.feed(room), hub.parts.scheduler.agenda
    silences = body.action in ("stop", "snooze")

    async def prepare(turn: Turn) -> Pieces:
        await agenda.refresh()
        entries = agenda.rang(agenda.entries) if silences else [entry for entry in agenda.entries if entry.is_ahead]
        entry = next((entry for entry in entries if str(entry.id) == timer), None)
        if entry is None:
            raise Refused(404, "That is no longer ringing." if silences else "That is no longer scheduled.")
        if silences:
            call = ToolCall("stop_ringing", {"id": entry.id, "snooze_seconds": SNOOZE_S * (body.action == "snooze")})
        else:
            call = ToolCall("change_scheduled", {"action": body.action} | _described(agenda, entry))
        turn.transcript = pressed(hub, body.action, agenda.wording.title(entry))
        return feed.controls.run([call], turn)

    return await feed.take(pressed(hub, body.action), prepare)


def _described(agenda: Agenda, entry: Entry) -> Json:
    """`change_scheduled` takes no IDs, so the entry is described as narrowly as it can be."""
    args: Json = {"kind": entry.kind, "length": int(entry.length) if entry.length % 1 == 0 else 0}
    args["name"] = entry.name if entry in Which(**args, name=entry.name).among(agenda.entries, agenda.clock) else ""
    alike = Which(**args).among(agenda.entries, agenda.clock)
    args["position"] = alike.index(entry) + 1 if alike[1:] else 0
    return {key: value for key, value in args.items() if value}


@router.put("/api/rooms/{room}/bell")
async def offer_bell(hub: AppHub, room: str, body: Bell) -> Json:
    """Say that a browser's own room can ring. It is then sent `ringing` events, each second while anything does."""
    feed, scheduler = hub.feed(room), hub.parts.scheduler
    if feed in hub.shared():
        raise Refused(400, "Only a browser's own room can ring in a page.")
    may_be_ringing = True

    def show(entries: Sequence[Entry], needs_bell: bool) -> None:
        nonlocal may_be_ringing
        if entries or may_be_ringing:
            feed.send("ringing", timers=[_view(scheduler.agenda, entry) for entry in entries], needs_bell=needs_bell)
        may_be_ringing = bool(entries)

    scheduler.agenda.screens[feed.controls.history] = body.browser
    scheduler.watch.add_screen(feed.room.session, Screen(body.browser, show), is_sounding=body.sounding)
    return {}

"""Endpoints for routines. One is stopped or deleted by calling `stop_routine` or `delete_routine`."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from voiceagent.abilities.ability import Snapshot
from voiceagent.abilities.context import Context
from voiceagent.abilities.routines.reading.written import NotKept
from voiceagent.abilities.routines.routine import MAX_TRIGGER_CHARS, Step
from voiceagent.abilities.routines.storage import StoredRoutine
from voiceagent.actions.phrasing import capitalised
from voiceagent.core.background import in_background
from voiceagent.core.turn import ToolCall, Turn
from voiceagent.dialogue.responder import MAX_CHARACTERS
from voiceagent.frontends.console.api_rooms import Pieces, pressed
from voiceagent.frontends.console.endpoint import AppHub, Body, JsonRoute
from voiceagent.frontends.console.hub import Hub
from voiceagent.frontends.console.in_order import in_order
from voiceagent.frontends.console.outbox import Json
from voiceagent.frontends.console.parts import Refused

router = APIRouter(route_class=JsonRoute)
Name = Annotated[str, Field(max_length=MAX_TRIGGER_CHARS)]


class Named(Body):
    name: Name


class Written(Named):
    steps: list[str] = Field(description="a sentence each")
    was: Name = Field(default="", description="the name of the routine that is being edited")
    take_over: bool = Field(default=False, description="agrees that the name loses its meaning as a command")


async def _worded(hub: Hub, kept: StoredRoutine) -> list[tuple[str, Step]]:
    words = hub.parts.routines.wording.steps
    return [(capitalised(await words([step])), step) for step in kept.routine.steps]


async def _named(hub: Hub, name: str) -> StoredRoutine:
    await hub.parts.routines.storage.refresh()
    if kept := hub.parts.routines.storage.named(name):
        return kept
    raise Refused(404, f"There is no longer a routine called “{name}”.")


@router.get("/api/routines")
async def list_routines(hub: AppHub) -> Json:
    """The routines that were taught, with their steps in words, and when one that is `waiting` goes on."""
    routines = hub.parts.routines
    await routines.storage.refresh()

    async def view(kept: StoredRoutine) -> Json:
        steps = [line for line, _ in await _worded(hub, kept)]
        return {"name": kept.routine.trigger, "steps": steps, "waiting": routines.runs.status(kept)}

    taught = sorted(routines.storage.taught, key=lambda kept: kept.routine.trigger.casefold())
    return {"routines": [await view(kept) for kept in taught]}


@router.post("/api/rooms/{room}/routines")
async def save_routine(hub: AppHub, room: str, body: Written) -> Json:
    """Teach or edit a routine, as a turn in the room. 409 if its name is a command, unless with `take_over`."""
    parts, feed, storage = hub.parts, hub.feed(room), hub.parts.routines.storage
    name, lines = parts.without_pin(body.name), parts.without_pin([line for line in body.steps if line])

    async def prepare(turn: Turn) -> Pieces:
        await storage.refresh()
        old, namesake = await _named(hub, body.was) if body.was else None, storage.named(name)
        if namesake and namesake != old:
            raise Refused(400, f"“{namesake.routine.trigger}” is a routine already. Edit it, or choose other words.")
        known = await _worded(hub, old) if old else []
        if sum(len(line) for line in lines if line not in dict(known)) > MAX_CHARACTERS:
            raise Refused(400, f"Write at most {MAX_CHARACTERS:,} characters of new steps at a time.")
        snapshot = Snapshot.of(parts.home, feed.room.area, Context())
        try:
            call = await in_background(lambda: parts.routine_reader.written.read(name, lines, known, snapshot))
        except NotKept as error:
            raise Refused(400, str(error)) from None
        if call.args["replaces_command"] and not (body.take_over or (namesake and storage.takes_over(name, namesake))):
            raise Refused(409, parts.routines.wording.say("ask.take_over", name=name))
        if old is None or storage.is_its_name(name, old):
            return in_order(feed, turn, call)
        was = old.routine.trigger
        renamed = ToolCall(call.tool, {**call.args, "was": was})
        return in_order(feed, turn, renamed, ToolCall("delete_routine", {"name": was}))

    return await feed.take(pressed(hub, "save_routine", name), prepare)


@router.post("/api/rooms/{room}/routines/run")
async def run_routine(hub: AppHub, room: str, body: Named) -> Json:
    """Start a routine, as a turn in the room. A risky step is left pending, as by voice."""
    feed = hub.feed(room)

    async def prepare(turn: Turn) -> Pieces:
        kept = await _named(hub, body.name)
        snapshot = Snapshot.of(hub.parts.home, feed.room.area, Context())
        return feed.controls.run(hub.parts.routine_reader.calls_of(kept, snapshot), turn)

    return await feed.take(pressed(hub, "run_routine", hub.parts.without_pin(body.name)), prepare)

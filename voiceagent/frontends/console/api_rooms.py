"""Endpoints that take turns in a room."""

from collections.abc import AsyncGenerator
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from voiceagent.actions.undo import next_to_undo
from voiceagent.core.turn import ToolCall, Turn
from voiceagent.dialogue.responder import MAX_CHARACTERS
from voiceagent.frontends.console.endpoint import AppHub, Body, JsonRoute
from voiceagent.frontends.console.hub import Hub
from voiceagent.frontends.console.outbox import Json
from voiceagent.frontends.console.parts import Refused

router = APIRouter(route_class=JsonRoute)
Pieces = AsyncGenerator[str, None]


class Words(Body):
    text: str = Field(min_length=1, max_length=MAX_CHARACTERS)


class Call(Body):
    tool: str = Field(min_length=1, max_length=100)
    args: dict[str, Any] = Field(default_factory=dict)


class Edit(Body):
    call: int = Field(ge=0, description="its place among the turn's calls")
    args: dict[str, Any]


class Answer(Body):
    approve: bool
    pin: str | None = Field(default=None, pattern=r"^[0-9]{4,12}$")


@router.get("/api/rooms")
async def list_rooms(hub: AppHub) -> Json:
    """The rooms of the microphones, and that of the API once it has been used."""
    return {"rooms": [feed.summary() for feed in hub.shared()]}


@router.get("/api/rooms/{room}")
async def read_room(hub: AppHub, room: str) -> Json:
    """A room's state, its latest turns, its pending question, and what it attends to."""
    await hub.drop_removed_documents()
    return hub.feed(room).snapshot()


@router.post("/api/rooms/{room}/say")
async def say(hub: AppHub, room: str, body: Words) -> Json:
    """A typed turn. Gives the turn once it is over."""
    feed = hub.feed(room)

    async def prepare(turn: Turn) -> Pieces:
        return feed.room.responder.respond(turn)

    return await feed.take(body.text, prepare)


@router.post("/api/rooms/{room}/call")
async def call_tool(hub: AppHub, room: str, body: Call) -> Json:
    """Run one tool as a turn. A risky call is left pending, as by voice."""
    feed, ids, devices = hub.feed(room), body.args.get("devices"), hub.parts.home.devices
    names = [devices[one].name for one in map(str, ids if isinstance(ids, list) else ()) if one in devices]

    async def prepare(turn: Turn) -> Pieces:
        return feed.controls.run([ToolCall(body.tool, hub.parts.without_pin(body.args))], turn)

    return await feed.take(pressed(hub, body.tool, *names), prepare)


@router.post("/api/rooms/{room}/turns/{turn}/rerun")
async def rerun(hub: AppHub, room: str, turn: str, body: Edit) -> Json:
    """Run one of a turn's calls with other arguments, and go on from there. Nothing that was done is taken back."""
    feed = hub.feed(room)
    earlier = feed.turn(turn)
    if body.call >= len(earlier.calls):
        raise Refused(404, "That turn has no such call.")
    call = ToolCall(earlier.calls[body.call].call.tool, hub.parts.without_pin(body.args))

    async def prepare(new: Turn) -> Pieces:
        return feed.controls.run([call], new, feed.turn(turn))

    say = hub.parts.language.say
    words = earlier.transcript.removesuffix(say("console.edited", words=""))
    return await feed.take(say("console.edited", words=words), prepare, turn)


@router.post("/api/rooms/{room}/turns/{turn}/confirm")
async def confirm(hub: AppHub, room: str, turn: str, body: Answer) -> Json:
    """Approve or deny what this turn asked about, if that is still the pending question. It may need the PIN."""
    feed = hub.feed(room)

    def check() -> Json:
        if (question := feed.question()) is None or question["turn"] != turn:
            raise Refused(409, "That question has been answered, or has run out. Nothing more was done.")
        return question

    async def prepare(answer: Turn) -> Pieces:
        check()
        return feed.room.responder.respond(answer)

    pin = body.pin if check()["pin"] and body.approve else None
    return await feed.take(pin or hub.parts.language.lookup("mood.yes" if body.approve else "mood.no")[0], prepare)


@router.post("/api/rooms/{room}/turns/{turn}/undo")
async def undo(hub: AppHub, room: str, turn: str) -> Json:
    """Undo this turn, if it is still the last to have changed something from that area."""
    feed = hub.feed(room)

    async def prepare(new: Turn) -> Pieces:
        if next_to_undo(await hub.recent_actions(), feed.room.area) != turn:
            raise Refused(409, "That is no longer the last action in this room, so it was left as it is.")
        return feed.controls.run([ToolCall("undo")], new)

    return await feed.take(pressed(hub, "undo"), prepare)


@router.post("/api/rooms/{room}/stop")
async def stop(hub: AppHub, room: str) -> Json:
    """Stop the reply. A change that has left for a device still runs to its end."""
    hub.feed(room).room.session.hush()
    return {}


@router.delete("/api/rooms/{room}/attended/{item}")
async def dismiss(hub: AppHub, room: str, item: str) -> Json:
    """Take something out of the conversation's attention, with the exchanges that drew on it."""
    feed = hub.feed(room)
    for attended in feed.controls.attended():
        if attended.id == item:
            attended.dismiss()
    feed.send("attended", attended=(left := feed.attended()))
    feed.tell_what_stands()
    return {"attended": left}


def pressed(hub: Hub, tool: str, *names: str) -> str:
    what = ": ".join(filter(None, (tool.replace("_", " ").capitalize(), hub.parts.language.join(names))))
    return hub.parts.language.say("console.pressed", what=what)

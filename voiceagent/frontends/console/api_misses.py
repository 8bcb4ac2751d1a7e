"""Endpoints for what was not understood, and for teaching it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from fastapi import APIRouter
from pydantic import Field

from voiceagent.dialogue.lessons import CannotTeach, Kind
from voiceagent.frontends.console.endpoint import AppHub, Body, JsonRoute
from voiceagent.frontends.console.outbox import Json
from voiceagent.frontends.console.parts import Refused

router = APIRouter(route_class=JsonRoute)


class NewLesson(Body):
    text: str = Field(description="The words to teach; for a device, the name to give it")
    kind: Kind
    target: str = Field(description="A device's ID, a routine's name, or a phrase that works")
    area: str | None = Field(None, description="The room that “the lights” in a phrase are in")
    check: bool = Field(False, description="Only say what it would do")
    replace: bool = Field(False, description="Go ahead in spite of the warning")


@contextmanager
def _refusing(status: int) -> Iterator[None]:
    try:
        yield
    except CannotTeach as error:
        raise Refused(status, str(error)) from None


@router.get("/api/misses")
async def list_misses(hub: AppHub) -> Json:
    """What was not understood or was called wrong, latest first; what has been taught; and the routines' names."""
    lessons, memory = hub.parts.lessons, hub.parts.memory
    await memory.saved()
    return {
        "misses": [miss.as_json() for miss in await lessons.misses.all()],
        "taught": [asdict(one) for one in await lessons.taught()],
        "routines": await lessons.routines(),
        "is_on": memory.is_on,
    }


@router.delete("/api/misses/{miss}")
async def dismiss_miss(hub: AppHub, miss: str) -> Json:
    """Take a miss, with its repeats, off the list."""
    if not await hub.parts.lessons.misses.dismiss(lambda one: one.has_id(miss)):
        raise Refused(404, "That is no longer on the list.")
    return {"dismissed": 1}


@router.post("/api/rooms/{room}/turns/{turn}/wrong")
async def mark_wrong(hub: AppHub, room: str, turn: str) -> Json:
    """Put a turn of the conversation on the list of misses. It undoes nothing."""
    feed = hub.feed(room)
    if not hub.parts.memory.is_on:
        raise Refused(409, "Memory is off, so that cannot be noted.")
    if not await feed.controls.memory.mark_wrong(feed.turn(turn).id):
        raise Refused(
            409, "That turn cannot be noted: it was forgotten, holds a secret, or was only a button or a yes."
        )
    return {"noted": True}


@router.post("/api/lessons")
async def teach(hub: AppHub, body: NewLesson) -> Json:
    """Point words at a device, a routine or a phrase. Nothing is run. Gives what they do, and any warning."""
    parts = hub.parts
    lesson = (parts.without_pin(body.text), body.kind, parts.without_pin(body.target), body.area or parts.config.area)
    with _refusing(400):
        if body.check:
            plan = await parts.lessons.check(*lesson)
            return {"does": plan.does, "warning": plan.warning}
        return {"does": await parts.lessons.teach(*lesson, replace=body.replace), "warning": ""}


@router.delete("/api/lessons")
async def remove_lesson(hub: AppHub, text: str, kind: Kind | None = None) -> Json:
    """Remove words that were taught."""
    with _refusing(404):
        await hub.parts.lessons.remove(text, kind)
    return {"removed": text}

"""Endpoints for lists. Items are added and ticked off by calling `add_to_list` and `remove_from_list`."""

import re

from fastapi import APIRouter
from pydantic import Field

from voiceagent.abilities.lists.named import MAX_NAME, entries_of, id_of, is_named, name_in, purpose
from voiceagent.core.turn import ToolCall, Turn
from voiceagent.frontends.console.api_rooms import Pieces, pressed
from voiceagent.frontends.console.endpoint import AppHub, Body, JsonRoute
from voiceagent.frontends.console.hub import Hub
from voiceagent.frontends.console.in_order import in_order
from voiceagent.frontends.console.outbox import Json
from voiceagent.frontends.console.parts import Refused
from voiceagent.home.change import find_item
from voiceagent.home.device import OFFLINE, Device

router = APIRouter(route_class=JsonRoute)


class NewList(Body):
    name: str = Field(max_length=MAX_NAME)


class Renaming(Body):
    item: str
    to: str = Field(max_length=200)


def _lists(hub: Hub) -> list[Device]:
    lists = (device for device in hub.parts.home.devices.values() if device.kind == "todo")
    return sorted(lists, key=lambda device: (purpose(device) != "shopping", is_named(device), device.name.casefold()))


@router.get("/api/lists")
async def list_lists(hub: AppHub) -> Json:
    """Every list with its open items. One that a user made has an `own_name`, by which `delete_list` knows it."""

    def view(device: Device) -> Json:
        facts = {"id": device.id, "name": device.name, "items": entries_of(device), "denied": device.denied}
        return facts | {"offline": device.state == OFFLINE, "own_name": name_in(device) if is_named(device) else None}

    return {"lists": [view(device) for device in _lists(hub)]}


@router.post("/api/rooms/{room}/lists")
async def make_list(hub: AppHub, room: str, body: NewList) -> Json:
    """Make a list, as a turn in the room. The turn has the ID of the new `list`."""
    feed, say = hub.feed(room), hub.parts.language.say
    word = re.escape(say("lists.title", name="").strip())  # "list", which every title gets anyway
    name = re.sub(rf"(?<![a-z]){word}$", "", " ".join(hub.parts.without_pin(body.name).split()), flags=re.I).strip()
    if not re.search(r"\w", name):
        raise Refused(400, "Give the list a name, such as “Camping”.")

    async def prepare(turn: Turn) -> Pieces:
        for other in _lists(hub):
            if id_of(other.name) in (id_of(name), id_of(say("lists.title", name=name))):
                raise Refused(409, f"There is already a list called “{other.name}”. Choose another name.")
        return feed.controls.run([ToolCall("create_list", {"name": name})], turn)

    return await feed.take(pressed(hub, "create_list", name), prepare) | {"list": id_of(name)}


@router.post("/api/rooms/{room}/lists/{device}/rename")
async def rename_item(hub: AppHub, room: str, device: str, body: Renaming) -> Json:
    """Put another item in the place of one, as a turn in the room."""
    feed, new = hub.feed(room), hub.parts.without_pin(body.to)
    if not new:
        raise Refused(400, "Type the item's new name.")

    async def prepare(turn: Turn) -> Pieces:
        found = next((one for one in _lists(hub) if one.id == device), None)
        if not (found and (old := find_item(found, body.item))):
            raise Refused(404, "That item is no longer on the list.")
        if (twin := find_item(found, new)) not in (None, old):
            raise Refused(409, f"“{twin}” is on the list already.")
        add = ToolCall("add_to_list", {"devices": [device], "items": [new]})
        remove = ToolCall("remove_from_list", {"devices": [device], "items": [old]})
        # A list takes "milk" and "Milk" for one item, so there the old one must go first.
        return in_order(feed, turn, *((remove, add) if twin else (add, remove)))

    return await feed.take(pressed(hub, "rename_item"), prepare)

"""Endpoints for devices."""

import asyncio
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field, StringConstraints

from voiceagent.frontends.console.endpoint import AppHub, Body, JsonRoute
from voiceagent.frontends.console.hub import Hub
from voiceagent.frontends.console.outbox import Json
from voiceagent.frontends.console.parts import Refused
from voiceagent.frontends.console.search import DeviceSearch
from voiceagent.frontends.console.views import device_view
from voiceagent.home.device import Device
from voiceagent.store.nicknames import Nicknames
from voiceagent.store.placements import Placements
from voiceagent.text.places import key_of

router = APIRouter(route_class=JsonRoute)
Name = Annotated[str, StringConstraints(min_length=1, max_length=60, pattern=r"^[^\x00-\x1f\x7f]*$")]


class Labels(Body):
    area: Name | None = Field(default=None, description="null gives back the room of its back end or the config")
    nicknames: list[Name] = Field(default_factory=list, max_length=20)


def _stores(hub: Hub) -> tuple[Nicknames, Placements]:
    store, simulated = hub.parts.store, hub.parts.config.is_simulated
    return Nicknames(store, simulated=simulated), Placements(store, simulated=simulated)


async def _search(hub: Hub) -> DeviceSearch:
    home = hub.parts.home
    return await asyncio.to_thread(DeviceSearch, [*home.devices.values()], [*home.areas.values()], hub.parts.language)


@router.get("/api/devices")
async def list_devices(hub: AppHub, search: Annotated[str, Query(max_length=200)] = "") -> Json:
    """The devices, with their state and what they can do, and the nicknames and rooms that users gave them. With a
    `search`, only those whose name, room or kind fits it."""
    home, (nicknames, placements) = hub.parts.home, _stores(hub)
    found = await asyncio.to_thread((await _search(hub)).find, search) if search.strip() else None
    given = {"nicknames": await nicknames.all(), "placements": await placements.all()}
    devices = [device_view(device) for device in home.devices.values() if found is None or device.id in found]
    return {"devices": devices, "areas": sorted(home.areas), **given}


@router.put("/api/devices/{device:path}")
async def label_device(hub: AppHub, device: str, body: Labels) -> Json:
    """Set a device's room, its nicknames or both, for this assistant only. Gives the list of devices."""
    home, (nicknames, placements) = hub.parts.home, _stores(hub)
    if device not in home.devices:
        raise Refused(404, "There is no such device.")
    if "nicknames" in body.model_fields_set:
        wanted = {name.casefold(): name for name in hub.parts.without_pin(body.nicknames)}.values()
        new = [name for name in wanted if name not in home.devices[device].aliases]
        others = [other for other in home.devices.values() if other.id != device]
        await asyncio.to_thread(_check_nicknames, new, others, await _search(hub))
        await nicknames.give(device, *wanted, only=True)
        home.set_nicknames(await nicknames.all())
    if "area" in body.model_fields_set:
        await placements.put(device, hub.parts.without_pin(body.area))
        home.set_placements(await placements.all())
    return await list_devices(hub)


def _check_nicknames(names: Sequence[str], others: Sequence[Device], search: DeviceSearch) -> None:
    for name in names:
        if search.names_nothing(name):
            raise Refused(400, f"“{name}” cannot be told from the rest of a request. Choose another name.")
        named = [other for other in others if key_of(name) in map(key_of, (other.name, *other.aliases))]
        covered = search.meant_by(name)
        if meant := named or [other for other in others if other.id in covered]:
            who = f"{meant[0].name} and {len(meant) - 1} more" if meant[1:] else meant[0].name
            raise Refused(409, f"“{name}” already means {who}. Choose another name.")

"""Finds the devices that a request means. Where more than one reading is possible, it does not choose."""

from collections.abc import Callable
from dataclasses import dataclass

from voiceagent.home.device import Device
from voiceagent.home.home import Home
from voiceagent.understand.calls import call_for
from voiceagent.understand.request import QUESTIONS, Request, Target


@dataclass(frozen=True)
class Ambiguous(Exception):
    target: Target
    options: tuple[Device, ...]


@dataclass(frozen=True)
class Absent(Exception):
    target: Target


def find_targets(request: Request, home: Home, room: str | None) -> list[Device]:
    found = {device.id: device for target in request.targets for device in _find(target, request, home, room)}
    return list(found.values())


def is_kind(device: Device, kinds: tuple[str, ...]) -> bool:
    garage_door = device.device_class == "garage" and f"{device.kind}:door" in kinds
    return device.kind in kinds or f"{device.kind}:{device.device_class}" in kinds or garage_door


def _find(target: Target, request: Request, home: Home, room: str | None) -> list[Device]:
    if target.named:
        pool = [home.devices[device_id] for device_id in target.named if device_id in home.devices]
    else:
        kinds = target.kinds or (("sensor:temperature", "climate") if request.setting == "current_temperature" else ())
        pool = [device for device in home.devices.values() if is_kind(device, kinds)]
    if target.areas:
        placed = [device for device in pool if device.area in target.areas]
        # A vacuum is asked to clean a room, wherever its dock is.
        pool = placed or [device for device in pool if device.kind == "vacuum"]
    if not pool:
        raise Absent(target)
    if not (target.areas or target.everywhere):
        here = [device for device in pool if room and device.area == room]
        if not here and len(pool) > 1 and target.plural and request.action not in (*QUESTIONS, "lock"):
            raise Ambiguous(target, tuple(pool))
        pool = here or _prefer(pool, lambda device: device.kind == "climate" and request.action == "read")
    pool = _prefer(pool, lambda device: _able(device, request))
    if request.action in ("pause", "next", "previous", "mute", "adjust", "set"):
        pool = _prefer(pool, lambda device: device.kind != "media_player" or device.state == "playing")
    if len(pool) > 1 and not target.plural and request.action not in QUESTIONS:
        raise Ambiguous(target, tuple(pool))
    return pool


def _able(device: Device, request: Request) -> bool:
    settings = [*request.values] if request.action == "set" else [request.setting] if request.action == "adjust" else []
    return call_for(request, device) is not None and all(device.can_set(key) for key in settings if key)


def _prefer(pool: list[Device], wanted: Callable[[Device], bool]) -> list[Device]:
    return [device for device in pool if wanted(device)] or pool

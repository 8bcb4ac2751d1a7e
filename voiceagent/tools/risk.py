"""Which changes need a spoken yes, and which are not allowed at all. In doubt, a change is risky."""

import re
from collections.abc import Iterator

from voiceagent.home.change import Change
from voiceagent.home.device import Device, effects
from voiceagent.home.home import Home
from voiceagent.language import in_every_language

HARMLESS_COVERS = {"awning", "blind", "curtain", "damper", "shade", "shutter", "window"}
HARMLESS_KINDS = {"light", "fan", "climate", "media_player"}


def risks(home: Home, change: Change) -> list[Change]:
    """The parts of a change that might let someone in, those inside a scene included."""
    device = home.devices[change.device]
    if device.risky is False and "sets" not in device.attributes:
        return []
    known = [Change(*effect) for effect in effects(device, home.devices).items()]
    parts = [risk for part in known if part.device in home.devices for risk in risks(home, part)]
    unseen = any(_unseen_risk(part.device) for part in known if part.device not in home.devices)
    unseen = unseen or any(_member_at_risk(home, member, change) for member in _members(home, device))
    return [change] if device.risky or unseen or _lets_in(device, change) else parts


def is_denied(home: Home, change: Change) -> bool:
    device = home.devices[change.device]
    touched = (device.id, *effects(device, home.devices), *_members(home, device))
    return any(home.devices[device_id].denied for device_id in touched if device_id in home.devices)


def _lets_in(device: Device, change: Change) -> bool:
    wanted = change.wanted
    match device.kind:
        case "lock":
            return wanted.get("state") != "locked"
        case "cover":
            opens = wanted.get("state") == "open" or wanted.get("position", 0) > 0
            return opens and (device.device_class not in HARMLESS_COVERS or _named_like(device, "vehicle_entrance"))
        case "switch":  # such a relay often toggles, so "off" can open it too
            return _named_like(device, "entrance") or _named_like(device, "vehicle_entrance")
        case "script":
            return "sets" not in device.attributes
        case "scene":
            return "sets" not in device.attributes and not device.members
    return False


def _named_like(device: Device, what: str) -> bool:
    # "GarageDoor" and "garage_door" are two words.
    names = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", " ".join((device.id, device.name, *device.aliases)))
    return any(re.search(pattern, names, re.IGNORECASE) for pattern in in_every_language(f"home.risky_names.{what}"))


def _members(home: Home, device: Device) -> Iterator[str]:
    waiting, seen = list(device.members), {device.id}
    while waiting:
        if (member_id := waiting.pop()) not in seen:
            seen.add(member_id)
            yield member_id
            waiting += home.devices[member_id].members if member_id in home.devices else ()


def _member_at_risk(home: Home, member_id: str, change: Change) -> bool:
    member = home.devices.get(member_id)
    if member is None:
        return _unseen_risk(member_id)
    # A scene may set its members to anything.
    wanted = {"state": "open"} if change.wanted.get("action") == "activate" else change.wanted
    return _lets_in(member, Change(member_id, wanted)) if member.risky is None else member.risky


def _unseen_risk(device_id: str) -> bool:
    return device_id.partition(".")[0] not in HARMLESS_KINDS

"""A change to a device: whether the device can make it, and whether it has."""

from dataclasses import dataclass, field

from voiceagent.home import colors
from voiceagent.home.device import OFFLINE, Device
from voiceagent.turn import Values

# Devices keep their own scales, so a value comes back rounded.
TOLERANCE = {"brightness": 1, "volume": 1, "percentage": 1, "position": 2, "temperature": 0.26}
MIRED_TOLERANCE = 3


@dataclass(frozen=True)
class Change:
    """`wanted` holds a `state` and settings, or else an `action` (with its `item`, for a list)."""

    device: str
    wanted: Values
    withheld: str = ""  # why it must not be made after all: a key of `outcomes` in languages/*/home.toml


@dataclass(frozen=True)
class Obstacle:
    reason: str  # a key of `outcomes` in languages/*/home.toml
    detail: Values = field(default_factory=dict)


def obstacle(device: Device, wanted: Values) -> Obstacle | None:
    """Why the change should not even be sent."""
    if device.cut_off_by:
        return Obstacle("cut_off", {"backend": device.cut_off_by})
    if device.state == OFFLINE:
        return Obstacle("offline")
    for key, value in wanted.items():
        if key in ("state", "action"):
            if value not in (device.abilities.states if key == "state" else device.abilities.actions):
                return Obstacle("cannot")
        elif key == "item":
            if wanted["action"] == "remove" and find_item(device, value) is None:
                return Obstacle("not_on_list", {"item": value})
        elif not device.can_set(key):
            return Obstacle("no_setting", {"setting": key})
        elif key == "color":
            if value not in colors.COLORS:
                return Obstacle("no_color", {"color": value})
        elif key != "muted":
            low, high = device.limits(key)
            if not low <= value <= high:
                return Obstacle("out_of_range", {"low": low, "high": high})
    if device.kind == "media_player" and not device.is_on and wanted.get("state") not in ("on", "off", "playing"):
        return Obstacle("is_off") if device.state == "off" else None
    return None


def reached(before: Device, now: Device, wanted: Values, *, exactly: bool = False) -> bool:
    """Whether the device's reports show the change as made; unless `exactly`, within the rounding of its scales."""
    match wanted.get("action"):
        case None:
            # A value that was near enough to begin with proves nothing until it moves.
            return all(
                _holds(now, key, value, exactly or now.values.get(key) == before.values.get(key))
                for key, value in wanted.items()
            )
        case "next" | "previous":
            return any(now.attributes.get(key) != before.attributes.get(key) for key in ("track", "title"))
        case "stop":
            return now.state in ("open", "closed")
        case "add":
            return find_item(now, wanted["item"]) is not None
        case "remove":
            return len(now.attributes.get("items") or ()) < len(before.attributes.get("items") or ())
    return False


def shows(device: Device, values: Values) -> bool:
    """Whether the device has this state and these settings, within the rounding of its scales."""
    return all(_holds(device, key, value, exactly=False) for key, value in values.items())


def find_item(todo: Device, item: str) -> str | None:
    """The entry of a list that is `item`, as it is written there."""
    entries: list[str] = todo.attributes.get("items") or []
    return next((entry for entry in entries if entry.casefold() == item.casefold()), None)


def _holds(device: Device, key: str, value: object, exactly: bool) -> bool:
    if key == "state":
        if value == "on":
            return device.is_on
        if value == "off":
            return device.state in ("off", "standby")
        if value == "returning":
            return device.state in ("returning", "docked")
        if value == "open" and device.attributes.get("position") is not None:
            return device.state == "open" and _holds(device, "position", 100, exactly=False)
        return device.state == value
    actual = device.attributes.get(key)
    if exactly and key != "color_temp_kelvin":
        return actual == value
    if key == "color":
        return colors.alike(str(actual), str(value))
    if isinstance(value, int | float) and isinstance(actual, int | float) and key != "muted":
        if key == "color_temp_kelvin":
            return actual > 0 and abs(1e6 / actual - 1e6 / value) <= MIRED_TOLERANCE
        return abs(actual - value) <= TOLERANCE.get(key, 0)
    return actual == value

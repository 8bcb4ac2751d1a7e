"""Which changes need a spoken yes, and which are not allowed at all. In doubt, a change is risky."""

import re

from voiceagent.core.language import in_every_language
from voiceagent.core.turn import Outcome, Values
from voiceagent.home.change import Change, adapted
from voiceagent.home.device import KINDS, Device, effects, within
from voiceagent.home.home import Home

HARMLESS_COVERS = {"awning", "blind", "curtain", "damper", "shade", "shutter", "window"}
HARMLESS_KINDS = {"light", "fan", "climate", "media_player"}
_CLOTH = {"blind", "curtain", "shade"}
_WAYS_OF_BEING_ON = ("heat", "cool", "auto", "playing", "mowing")
_LESS_THAN_AWAY = ("arming", "armed_home", "armed_night")
_GUARDED = ("entrance", "vehicle_entrance", "alarm")  # keys of `risky_names` in languages/*/home.toml
_ACTIVATE = {"action": "activate"}
_ANYTHING = {"state": "open"}  # the worst that a scene might do to a member, if it does not say


def risks(home: Home, change: Change) -> list[Change]:
    """The parts of a change that might let someone in, those inside a scene included."""
    return _risks(home, change, set())


def is_harmless(home: Home, change: Change) -> bool:
    """Whether making a change and at once reversing it would leave no mark. A switch may start a coffee maker."""
    device = home.devices.get(change.device)
    if device is None or risks(home, change):
        return False
    return device.kind in (*HARMLESS_KINDS, "todo") or (device.kind == "cover" and device.device_class in _CLOTH)


def is_a_way_in(device: Device) -> bool:
    """A lock, an alarm, or what is known to work a door or a gate."""
    if device.kind == "cover":
        is_named_so = _lets_in(device, _ANYTHING) and _named_like(device, *_GUARDED)
        return device.device_class in ("door", "garage", "gate") or is_named_so
    return device.kind in ("lock", "alarm_control_panel") or (device.kind == "switch" and _lets_in(device, _ANYTHING))


def forbidden(home: Home, change: Change) -> Outcome | None:
    """The refusal, if the settings or a promise to the household rule the change out, inside a group or scene too."""
    device = home.devices[change.device]
    reaches_others = runs_its_steps(device, change.wanted)
    members = dict.fromkeys(within(device, home.devices) if reaches_others else (), change.wanted)
    if device.denied or any(home.devices[member].denied for member in members if member in home.devices):
        return Outcome(device.id, change.wanted, "denied", "denied", device.values)
    steps = effects(device, home.devices) if reaches_others else {}
    for device_id, wanted in ({device.id: change.wanted} | members | steps).items():
        if (one := home.devices.get(device_id)) and (states := one.never & _amounts_to(one, wanted)):
            detail = {"device": device_id, "state": min(states)}
            return Outcome(device.id, change.wanted, "denied", "protected", device.values, detail)
    return None


def runs_its_steps(device: Device, wanted: Values) -> bool:
    """An automation that is only turned on or off does nothing yet."""
    return device.kind != "automation" or "action" in wanted


def _amounts_to(device: Device, wanted: Values) -> set[str]:
    """The states that a protection may call this change by."""
    state = (adapted(device, Change(device.id, wanted)).wanted | wanted).get("state")
    if state is None and "position" in wanted:
        state = "open" if wanted["position"] else "closed"
    if "action" in wanted and device.kind in ("automation", "button"):
        return {"on"}
    if state is None:
        return {"cleaning"} if wanted.get("cleaning") else set()
    if device.kind == "alarm_control_panel":
        return {state, "off" if state == "disarmed" else "on"}
    is_a_mode = device.kind in ("climate", "water_heater") and state != "off"
    return {str(state).casefold(), "on"} if is_a_mode or state in _WAYS_OF_BEING_ON else {str(state).casefold()}


def _risks(home: Home, change: Change, seen: set[Change]) -> list[Change]:
    """Every step counts, so a script that unlocks a door and locks it again is risky. Scenes may form a loop."""
    if change in seen:
        return []
    seen.add(change)
    device = home.devices[change.device]
    steps: dict[str, Values] = device.attributes.get("sets") or {}
    parts = [risk for step in steps.items() if step[0] in home.devices for risk in _inside(home, *step, seen)]
    members = [member for member in device.members if member not in steps]
    visible = [member for member in members if member in home.devices]
    if device.risky is False:
        doubtful = any(home.devices[member].risky for member in visible)
    else:
        theirs = _ANYTHING if change.wanted == _ACTIVATE else change.wanted
        doubtful = (
            device.risky
            or _lets_in(device, change.wanted)
            or any(_unseen_risk(other) for other in (*steps, *members) if other not in home.devices)
            or any(_inside(home, member, theirs, seen) for member in visible)
        )
    if not runs_its_steps(device, change.wanted):
        return [change] if doubtful or parts else []
    return [change, *parts] if doubtful else parts


def _inside(home: Home, device_id: str, wanted: Values, seen: set[Change]) -> list[Change]:
    starts = "activate" in home.devices[device_id].abilities.actions
    return _risks(home, Change(device_id, _ACTIVATE if starts else wanted), seen)


def _lets_in(device: Device, wanted: Values) -> bool:
    match device.kind:
        case "lock":
            return wanted.get("state") != "locked"
        case "cover":
            opens = wanted.get("state", "closed") != "closed" or bool(wanted.get("position") or wanted.get("tilt"))
            return opens and (device.device_class not in HARMLESS_COVERS or _named_like(device, "vehicle_entrance"))
        case "switch":  # such a relay often toggles, so "off" can open it too
            return _named_like(device, *_GUARDED)
        case "select" | "number":
            options = " / ".join(device.attributes.get("options") or ())
            return _named_like(device, *_GUARDED) or _reads_like(options, "option")
        case "alarm_control_panel":
            return not _only_arms(device, str(wanted.get("state")))
        case "lawn_mower":  # its blades start where nobody is looking
            return wanted.get("state") not in ("paused", "returning", "docked", "off")
        case "siren":
            return True
        case "script":
            return "sets" not in device.attributes
        case "button" | "automation":
            return "sets" not in device.attributes or _named_like(device, *_GUARDED)
        case "scene":
            return "sets" not in device.attributes and not device.members
    return device.kind not in KINDS  # only a scene can reach it


def _only_arms(panel: Device, mode: str) -> bool:
    """Another mode may switch off some of its sensors, or end an alarm that is going off."""
    now = panel.trusted_values["state"]
    is_no_less = now in ("disarmed", mode) or (mode == "armed_away" and now in _LESS_THAN_AWAY)
    return mode.startswith("armed_") and is_no_less


def _named_like(device: Device, *things: str) -> bool:
    return any(_reads_like(" ".join((device.id, device.name, *device.aliases)), what) for what in things)


def _reads_like(text: str, what: str) -> bool:
    # "GarageDoor" and "garage_door" are two words.
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", text)
    return any(re.search(pattern, words, re.IGNORECASE) for pattern in in_every_language(f"home.risky_names.{what}"))


def _unseen_risk(device_id: str) -> bool:
    return device_id.partition(".")[0] not in HARMLESS_KINDS

"""Tools that change devices."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from voiceagent.abilities.devices.cleaning import rooms_of
from voiceagent.abilities.devices.options import NO_OPTION, List, find_option, options_of, word_lack
from voiceagent.abilities.devices.sweep import SWEEP
from voiceagent.actions.phrasing import option_key
from voiceagent.actions.tool import BadInput, Caller, Plan, find_devices, tool
from voiceagent.core.turn import Values
from voiceagent.home.change import Change
from voiceagent.home.device import Device, as_number

DeviceIds = Annotated[list[str], Field(min_length=1)]
Items = Annotated[
    list[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]],
    Field(min_length=1, max_length=50),
]
Setting = Literal[
    "brightness", "color_temp_kelvin", "percentage", "position", "temperature", "volume", "tilt", "humidity", "value"
]

_ON = {"vacuum": {"state": "cleaning"}, "lawn_mower": {"state": "mowing"}, "valve": {"state": "open"}}
_OFF = {"vacuum": {"state": "returning"}, "lawn_mower": {"state": "returning"}, "valve": {"state": "closed"}}
_MEDIA: dict[str, Values] = {
    "play": {"state": "playing"},
    "pause": {"state": "paused"},
    "next": {"action": "next"},
    "previous": {"action": "previous"},
    "mute": {"muted": True},
    "unmute": {"muted": False},
}


def _each(caller: Caller, ids: list[str], **wanted: object) -> Plan:
    given = {key: _plain(value) for key, value in wanted.items() if value is not None}
    if not given:
        raise BadInput("give at least one value to set")
    return [Change(device.id, given) for device in find_devices(caller, ids)]


def _plain(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


@tool("write")
def turn_on(caller: Caller, devices: DeviceIds) -> Plan:
    """Turn on lights, switches, fans, thermostats or media players."""
    return [Change(device.id, _ON.get(device.kind, {"state": "on"})) for device in find_devices(caller, devices)]


@tool("write")
def turn_off(caller: Caller, devices: DeviceIds) -> Plan:
    """Turn off lights, switches, fans, thermostats or media players."""
    return [Change(device.id, _OFF.get(device.kind, {"state": "off"})) for device in find_devices(caller, devices)]


@tool("write")
def set_light(
    caller: Caller,
    devices: DeviceIds,
    brightness: int | None = None,
    color: str | None = None,
    color_temp_kelvin: int | None = None,
) -> Plan:
    """Set the brightness (0 to 100), colour (its English name) or colour temperature of lights, and turn them on."""
    if brightness == 0:
        return _each(caller, devices, state="off")
    color = color and color.strip().lower()
    return _each(caller, devices, state="on", brightness=brightness, color=color, color_temp_kelvin=color_temp_kelvin)


@tool("write")
def set_fan(caller: Caller, devices: DeviceIds, percentage: int | None = None, oscillating: bool | None = None) -> Plan:
    """Set the speed of fans, from 0 to 100."""
    if percentage is None and oscillating:  # one that is off cannot swing
        start = {fan.id: {"state": "on"} if fan.state == "off" else {} for fan in find_devices(caller, devices)}
        return [Change(fan_id, {**state, "oscillating": True}) for fan_id, state in start.items()]
    if percentage is None:
        return _each(caller, devices, oscillating=oscillating)
    if not percentage:
        return _each(caller, devices, state="off")
    fans = find_devices(caller, devices)
    swing = {} if oscillating is None else {"oscillating": oscillating}
    return [Change(fan.id, {"state": "on", "percentage": _nearest_speed(fan, percentage), **swing}) for fan in fans]


def _nearest_speed(fan: Device, percentage: int, *, after_step: float = 0) -> int:
    """A fan with three `speeds` reports only 33, 66 or 100. A step moves it by at least one speed."""
    speeds = fan.attributes.get("speeds")
    if not isinstance(speeds, int) or not 0 < percentage <= 100:
        return percentage
    speed = round(percentage * speeds / 100)
    if after_step and speed == round((fan.attributes.get("percentage") or 0) * speeds / 100):
        speed += 1 if after_step > 0 else -1
    return min(max(speed, 1), speeds) * 100 // speeds


@tool("write")
def set_cover(
    caller: Caller,
    devices: DeviceIds,
    action: Literal["open", "close", "stop"] | None = None,
    position: int | None = None,
    tilt: int | None = None,
) -> Plan:
    """Open, close or stop curtains, blinds, windows, doors, gates or valves, or set their position (0 is closed)."""
    if position is not None and position not in (0, 100):
        return _each(caller, devices, position=position, tilt=tilt)
    if position is not None:
        action = "open" if position else "close"
    if action == "stop":
        return _each(caller, devices, action="stop")
    return _each(caller, devices, state=action and {"open": "open", "close": "closed"}[action], tilt=tilt)


@tool("write")
def set_lock(caller: Caller, devices: DeviceIds, locked: bool) -> Plan:
    """Lock or unlock locks."""
    return _each(caller, devices, state="locked" if locked else "unlocked")


@tool("write")
def set_climate(
    caller: Caller,
    devices: DeviceIds,
    temperature: float | None = None,
    mode: str | None = None,
) -> Plan:
    """Set the target temperature of thermostats or water heaters, in their own unit, or their mode, such as heat."""
    if mode in (None, "off"):
        return _each(caller, devices, state=mode, temperature=temperature)
    level = {} if temperature is None else {"temperature": _plain(temperature)}
    return [Change(d.id, _chosen(caller, d, str(mode), "mode") | level) for d in find_devices(caller, devices)]


@tool("write")
def set_option(caller: Caller, devices: DeviceIds, option: str, setting: List | None = None) -> Plan:
    """Choose one of a device's own options: a mode, preset, light effect, TV input or app, or a select's option. An
    alarm panel has disarmed, armed_home, armed_away and armed_night."""
    return [Change(device.id, _chosen(caller, device, option, setting)) for device in find_devices(caller, devices)]


def _chosen(caller: Caller, device: Device, option: str, setting: List | None) -> Values:
    held = list(options_of(device, setting))
    found = next((one for one in held if one[1] == option), None) or find_option(device, option_key(option), setting)
    if found is None:
        why = f"{device.id} has no {option}; it has: {', '.join(own for _, own in held) or 'no options'}"
        raise BadInput(why, word_lack(device, setting, caller.language))
    name, own = found
    if name == "mode":
        return {"state": own}
    # These show nothing while they are off, but an effect is not ended by lighting the lamp.
    wakes = device.kind in ("light", "fan", "media_player", "remote") and option_key(own) not in NO_OPTION[:2]
    return {"state": "on", name: own} if wakes and not device.is_on else {name: own}


@tool("write")
def set_value(caller: Caller, devices: DeviceIds, value: float) -> Plan:
    """Set a number, or the target humidity of a humidifier."""
    return [Change(device.id, _valued(device, value)) for device in find_devices(caller, devices)]


def _valued(device: Device, value: float) -> Values:
    return {"state": f"{value:.12g}"} if device.kind == "number" else {"humidity": _plain(value)}


@tool("write")
def control_media(
    caller: Caller, devices: DeviceIds, action: Literal["play", "pause", "next", "previous", "mute", "unmute"]
) -> Plan:
    """Play, pause, skip or mute media players."""
    return _each(caller, devices, **_MEDIA[action])


@tool("write")
def set_volume(caller: Caller, devices: DeviceIds, volume: int) -> Plan:
    """Set the volume of media players, from 0 to 100."""
    return _each(caller, devices, volume=volume)


@tool("write")
def control_vacuum(
    caller: Caller, devices: DeviceIds, action: Literal["start", "pause", "dock"], areas: list[str] | None = None
) -> Plan:
    """Start or pause robot vacuums or mowers, or send them back to their dock. `areas` are single rooms to clean."""
    if action != "start":
        return _each(caller, devices, state={"pause": "paused", "dock": "returning"}[action])
    plan = []
    for robot in find_devices(caller, devices):
        # A room that it lacks stays in, so that the change is refused.
        rooms = [(rooms_of(robot, [area]) or [area])[0] for area in areas or ()]
        state = "mowing" if robot.kind == "lawn_mower" else "cleaning"
        plan.append(Change(robot.id, {"state": state, "cleaning": rooms} if rooms else {"state": state}))
    return plan


@tool("write")
def activate(caller: Caller, devices: DeviceIds) -> Plan:
    """Activate scenes, run scripts or automations, or press buttons."""
    found = find_devices(caller, devices)
    return [Change(device.id, {"action": "trigger" if device.kind == "automation" else "activate"}) for device in found]


@tool("write")
def adjust(caller: Caller, devices: DeviceIds, setting: Setting, by: float) -> Plan:
    """Raise a setting by an amount, or lower it by a negative one. `percentage` is the speed of a fan."""
    plan = []
    for device in find_devices(caller, devices):
        if setting == "volume" and by and (key := "volume_up" if by > 0 else "volume_down") in device.abilities.actions:
            plan.append(Change(device.id, {"action": key, "presses": min(max(round(abs(by) / 5), 1), 5)}))
            continue
        if device.kind == "number" and setting == "value":
            if (now := as_number(device.state)) is None:
                raise BadInput(f"{device.id} has not reported its value", caller.language.say("home.no_level"))
            low, high = device.limits("state")
            plan.append(Change(device.id, _valued(device, min(high, max(low, now + by)))))
            continue
        low, high = device.limits(setting)
        wanted: Values = {}
        if device.kind in ("light", "fan"):
            wanted["state"] = "on"
            low = max(low, 1)  # "down" never means "off"
        current = device.attributes.get(setting)
        if current is None and device.can_set(setting):
            if device.state != "off" or setting not in ("brightness", "percentage"):
                raise BadInput(f"{device.id} has not reported its {setting}", caller.language.say("home.no_level"))
            current = 50
        level = min(high, max(low, (current or 0) + by))
        wanted[setting] = _plain(round(level, 1)) if setting == "temperature" else round(level)
        if setting == "percentage":
            wanted[setting] = _nearest_speed(device, wanted[setting], after_step=by)
        plan.append(Change(device.id, wanted))
    return plan


@tool("write")
def add_to_list(caller: Caller, devices: DeviceIds, items: Items) -> Plan:
    """Add items to a shopping or to-do list."""
    return [change for item in items for change in _each(caller, devices, action="add", item=item)]


@tool("write")
def remove_from_list(caller: Caller, devices: DeviceIds, items: Items) -> Plan:
    """Take items off a shopping or to-do list."""
    return [change for item in items for change in _each(caller, devices, action="remove", item=item)]


CONTROL_TOOLS = (
    turn_on,
    turn_off,
    SWEEP,
    set_light,
    set_fan,
    set_cover,
    set_lock,
    set_climate,
    set_option,
    set_value,
    control_media,
    set_volume,
    control_vacuum,
    activate,
    adjust,
    add_to_list,
    remove_from_list,
)

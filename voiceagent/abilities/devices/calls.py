"""Which tool call an action comes to, for each kind of device."""

from dataclasses import replace
from typing import Any

from voiceagent.abilities.devices.option_calls import option_call, option_read, without_option
from voiceagent.abilities.devices.options import LISTS, find_option, lists_meant
from voiceagent.abilities.devices.request import Request
from voiceagent.core.turn import ToolCall
from voiceagent.home.device import Device
from voiceagent.home.traits import is_a_screen, is_an_awning

STEPS = {"brightness": 20, "percentage": 25, "position": 25, "volume": 10, "color_temp_kelvin": 700, "temperature": 1}
STEPS |= {"tilt": 25, "humidity": 5}
ALL_THE_WAY = 100  # steps
TOP_LEVEL = 10  # "level seven" is out of ten
FAN_SPEEDS = 3  # "speed two" is out of three

_SCALES = ("celsius", "fahrenheit")
LENGTHS = {"s": 1, "min": 60, "h": 3600}  # in seconds
_POWER = {
    "on": ToolCall("turn_on"),
    "off": ToolCall("turn_off"),
    "start": ToolCall("turn_on"),
    "stop": ToolCall("turn_off"),
}


def _actions(tool: str, **actions: str) -> dict[str, ToolCall]:
    return {said: ToolCall(tool, {"action": action}) for said, action in actions.items()}


_RUN = {"on": ToolCall("activate"), "start": ToolCall("activate")}
_ROBOT = _actions("control_vacuum", on="start", start="start", resume="start", pause="pause", stop="pause")
_ROBOT |= _actions("control_vacuum", off="dock", dock="dock", out="start")
_SWITCHED = (
    *("light", "switch", "fan", "climate", "media_player"),
    *("water_heater", "humidifier", "remote", "siren", "group", "automation"),
)
_BY_KIND: dict[str, dict[str, ToolCall]] = {
    "light": _POWER | {"out": ToolCall("turn_off")},
    "switch": _POWER,
    "fan": _POWER,
    "climate": _POWER,
    "water_heater": _POWER,
    "humidifier": _POWER,
    "remote": _POWER,
    "siren": _POWER | {"mute": ToolCall("turn_off")},
    "group": _POWER | {"out": ToolCall("turn_off")},
    "automation": _POWER | {"start": ToolCall("activate"), "pause": _POWER["off"], "resume": _POWER["on"]},
    "button": _RUN,
    "cover": _actions("set_cover", open="open", close="close", stop="stop", pause="stop"),
    "valve": _actions("set_cover", open="open", close="close", on="open", off="close", start="open", stop="close"),
    "lock": {"lock": ToolCall("set_lock", {"locked": True}), "unlock": ToolCall("set_lock", {"locked": False})},
    "media_player": _POWER
    | _actions("control_media", start="play", resume="play", stop="pause", pause="pause", next="next")
    | _actions("control_media", previous="previous", mute="mute", unmute="unmute"),
    "vacuum": _ROBOT,
    "lawn_mower": _ROBOT,
    "scene": _RUN,
    "script": _RUN,
}
# What a verb comes to where it is not the usual one, as in "close the lights". Mandarin says everything this way.
_LOOSELY = {
    **dict.fromkeys((*_SWITCHED, "vacuum", "lawn_mower"), {"open": "on", "close": "off"}),  # noqa: RUF024
    "lock": {"open": "unlock", "close": "lock"},
    "scene": {"open": "on", "resume": "on"},
    "script": {"open": "on", "resume": "on"},
}
_STATES_LOOSELY = dict.fromkeys(_SWITCHED, {"open": "on", "closed": "off"})  # noqa: RUF024
_STATES_LOOSELY["alarm_control_panel"] = {"on": "armed", "open": "armed", "off": "disarmed", "closed": "disarmed"}
_STATES = {
    ("turn_on", None): "on", ("turn_off", None): "off", ("set_cover", "open"): "open", ("set_cover", "close"): "closed",
    ("set_lock", True): "locked", ("set_lock", False): "unlocked", ("control_vacuum", "start"): "cleaning",
}  # fmt: skip
_SETTERS = {
    "light": "set_light",
    "fan": "set_fan",
    "cover": "set_cover",
    "valve": "set_cover",
    "climate": "set_climate",
    "water_heater": "set_climate",
    "humidifier": "set_value",
    "number": "set_value",
    "media_player": "set_volume",
}


def setting_for(request: Request, device: Device) -> str | None:
    """The setting of this device that the request is about, if its kind has one."""
    settings = device.abilities.settings
    if device.kind == "number":
        is_in_degrees = request.setting == "temperature" and "°" in str(device.attributes.get("unit") or "°")
        return "value" if request.setting is None or is_in_degrees else None
    if request.setting in LISTS or (request.setting == "percentage" and device.kind == "climate"):
        return next(iter(lists_meant(device, request.setting)), None)
    if request.setting == "tilt" and device.attributes.get("only_tilts"):
        return "position"
    if request.setting is None and device.kind in ("select", "alarm_control_panel"):
        return "mode"
    if request.setting == "temperature" and device.kind == "light":
        return "color_temp_kelvin" if request.unit is None else None
    if request.setting is None:
        if device.kind == "light" and (request.level or 0) >= 1000:
            return "color_temp_kelvin"
        first = next(iter(settings), None)
        return None if first == "cleaning" or (first == "temperature" and request.unit == "percent") else first
    return request.setting if request.setting in settings else None


def call_for(request: Request, device: Device, *, loosely: bool = True) -> ToolCall | None:
    """The call, still without its devices; None if this kind of device does no such thing."""
    action: str = request.action or ""
    if action == "off" and ("mode" in request.values or request.setting == "effect"):
        return without_option(request, device)
    match action:
        case "read" if call := option_read(request, device):
            return call
        case "read":
            setting = request.setting if device.kind not in ("sensor", "weather") else None
            args = {"setting": setting, "scale": request.unit if request.unit in _SCALES else None}
            return ToolCall("get_state", {key: value for key, value in args.items() if value})
        case "check":
            has_states = device.abilities.states or device.kind == "binary_sensor"
            state = _STATES_LOOSELY.get(device.kind, {}).get(request.values["state"], request.values["state"])
            return ToolCall("check_state", request.values | {"state": state}) if has_states else None
        case "prefer":
            return ToolCall("keep_usual") if device.kind in ("climate", "media_player") else None
        case "forget_nickname" if said := "".join(request.items):
            return ToolCall(action, {"name": _alias_in(said, device) or said})
        case "explain" | "forget_nickname":
            return ToolCall(action)
        case "restore":
            return ToolCall("put_back")
        case "nickname":
            return ToolCall("give_nickname", {"name": request.items[0]})
        case "add" | "remove":
            tool = "add_to_list" if action == "add" else "remove_from_list"
            return ToolCall(tool, {"items": list(request.items)}) if device.kind == "todo" else None
        case "set":
            return _set(request, device)
        case "adjust":
            return _adjust(request, device)
        case _ if device.kind in ("select", "alarm_control_panel"):
            return option_call(replace(request, values={"mode": _as_an_option(action, device)}), device)
        case "start" | "on" | "out" | "open" if "areas" in request.values:
            return ToolCall("control_vacuum", {"action": "start", "areas": request.values["areas"]})
        case "toggle":
            action = ("close", "open")[not device.is_on] if device.kind == "cover" else ("off", "on")[not device.is_on]
        case "on" | "start" | "open" if device.kind == "climate" and (mode := _mode_named(request)):
            return ToolCall("set_climate", {"mode": mode})
    if loosely:
        action = _LOOSELY.get(device.kind, {}).get(action, action)
    return _BY_KIND.get(device.kind, {}).get(action)


def _as_an_option(action: str, device: Device) -> str:
    """The keys of the options that a verb may mean. The resolver asks before it chooses how to arm."""
    begins, ends = action in ("on", "open", "start", "arm"), action in ("off", "close", "stop", "disarm")
    if device.kind == "select":
        return "on" * begins + "off" * ends if action not in ("arm", "disarm") else ""
    return "armedaway armedhome armednight" * begins + "disarmed" * ends


def _mode_named(request: Request) -> str | None:
    """To turn on "the heating" is more than to turn on the thermostat."""
    kinds = {noun.kinds[0] for target in request.targets for noun in target.nouns}
    return next((mode for mode in ("heat", "cool") if f"climate:{mode}" in kinds), None)


def _alias_in(said: str, device: Device) -> str | None:
    """The longest one that the words hold, however they were spaced."""

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text.casefold()))

    return max((name for name in device.aliases if letters(name) in letters(said)), key=len, default=None)


def _set(request: Request, device: Device) -> ToolCall | None:
    values, setting = dict(request.values), setting_for(request, device)
    if request.unit in LENGTHS:
        length = None if request.level is None else _in_its_unit(request.level, request.unit, device)
        return None if length is None else ToolCall("set_value", {"value": _whole(length)})
    if "mode" in values:
        if request.level is None:
            return option_call(request, device) if len(values) == 1 else None
        # "Cool at 22" is one call. Any other option with a level is two: see `_beside`.
        found = find_option(device, values.pop("mode"))
        if found is None or device.kind not in ("climate", "water_heater", "light", "humidifier"):
            return None
        values |= {"mode": found[1]} if found[0] == "mode" else {}
        request = replace(request, setting=None if request.setting in LISTS else request.setting)
        setting = setting_for(request, device)
    elif setting in LISTS and not values:
        return option_call(request, device)
    if request.level is not None:
        if setting is None or (setting == "tilt" and request.unit == "degrees"):
            return None
        if setting in ("value", "humidity"):
            return None if values else _set_value(request, request.level, device)
        values[setting] = _level(request, request.level, device, setting)
    if device.kind not in _SETTERS or not all(key in (*device.abilities.settings, "mode") for key in values):
        return None
    return ToolCall(_SETTERS[device.kind], {key: _whole(value) for key, value in values.items()})


def _in_its_unit(amount: float, unit: str, device: Device) -> float | None:
    """None unless the device is a number that holds a length of time."""
    own = LENGTHS.get(str(device.attributes.get("unit"))) if device.kind == "number" else None
    return amount * LENGTHS[unit] / own if own else None


def _set_value(request: Request, level: float, device: Device) -> ToolCall | None:
    """ "Low" is no humidity, and "half" is not 50 of just any unit."""
    if request.is_rough:
        end = {5: "min", 100: "max"}.get(int(level), "")
        if device.kind != "number" or device.attributes.get(end) is None:
            return None
        level = device.attributes[end]
    elif request.unit == "percent" and device.kind == "number" and device.attributes.get("unit") not in (None, "%"):
        return None
    return ToolCall("set_value", {"value": _whole(level)})


def _level(request: Request, level: float, device: Device, setting: str) -> float:
    if setting == "temperature":
        if request.unit == ("celsius" if device.fahrenheit else "fahrenheit"):
            return round(level * 1.8 + 32) if device.fahrenheit else round((level - 32) / 0.9) / 2
        return level
    if setting == "percentage" and request.unit != "percent" and 0 < level <= FAN_SPEEDS:
        return round(100 * level / FAN_SPEEDS)
    if request.unit != "percent" and level <= TOP_LEVEL:
        # Out of ten or out of a hundred? The direction that was said may settle it.
        now = device.attributes.get(setting) or 0
        in_tens = request.unit == "level" or (setting == "volume" and level < TOP_LEVEL and not is_a_screen(device))
        if (request.steps > 0 and level < now) or (in_tens and not (request.steps < 0 and 10 * level >= now)):
            return round(level * 10)
    return round(level)


def _adjust(request: Request, device: Device) -> ToolCall | None:
    setting = setting_for(request, device)
    if setting == "fan_mode":
        return option_call(request, device)
    if request.unit in LENGTHS:
        amount = _in_its_unit(request.by or 0, request.unit, device)
        return ToolCall("adjust", {"setting": "value", "by": _whole(amount)}) if amount else None
    if setting == "value" and request.unit != "share" and abs(request.steps) < ALL_THE_WAY:
        step = (device.attributes.get("step") or 1) * round(request.steps * 1.01)  # half a step is a whole one
        return ToolCall("adjust", {"setting": setting, "by": _whole(request.by or step)})
    if setting not in STEPS:
        return None
    if request.setting is None and is_an_awning(device):
        request = replace(request, steps=-request.steps, by=request.by and -request.by)
    if setting == "position" and request.by is None and request.setting is None and abs(request.steps) >= 1:
        return ToolCall("set_cover", {"action": "open" if request.steps > 0 else "close"})
    by = request.by
    if by is None:
        if setting == "temperature" and abs(request.steps) >= ALL_THE_WAY:
            return None
        step = STEPS[setting] * (2 if setting == "temperature" and device.fahrenheit else 1)
        by = request.steps * step
        if (setting, request.setting) == ("color_temp_kelvin", "temperature"):
            by = -by  # warmer light has fewer kelvin
        by = by if setting == "temperature" else round(by)
    elif request.unit == "share":
        by = round(by / 100 * (device.attributes.get(setting) or 0)) if setting != "temperature" else 0
    elif setting == "temperature" and request.unit == _SCALES[not device.fahrenheit]:
        by = round(by * 1.8) if device.fahrenheit else round(by / 0.9) / 2
    return ToolCall("adjust", {"setting": setting, "by": _whole(by)}) if by else None


def calls_for(request: Request, devices: list[Device]) -> list[ToolCall]:
    """One call for each group of devices that take the same one. Every device must have one."""
    groups: list[tuple[ToolCall, list[str]]] = []
    steps = [(step(request, device), device) for step in (_to_start, _beside) for device in devices]
    for call, device in [*steps, *((call_for(request, device), device) for device in devices)]:
        if call is None:
            continue
        for known, ids in groups:
            if known == call:
                ids.append(device.id)
                break
        else:
            groups.append((call, [device.id]))
    return [ToolCall(call.tool, {"devices": ids, **call.args}) for call, ids in groups]


def state_after(request: Request, device: Device) -> str | None:
    """The state that a plain request leaves the device in; None for any other, such as a level."""
    call = call_for(request, device) if request.action not in ("set", "adjust", "toggle") else None
    if call is None:
        return None
    if call.tool == "set_climate":
        return "on"
    if "mode" in request.values:
        return None
    if device.kind == "alarm_control_panel":
        return "off" if call.args["option"] == "disarmed" else "on"
    if device.kind == "lawn_mower":
        return "on" if call.args["action"] == "start" else None
    return _STATES.get((call.tool, call.args.get("action", call.args.get("locked"))))


def _to_start(request: Request, device: Device) -> ToolCall | None:
    """A lamp comes on with its level, but a thermostat or a player stays as it is."""
    if not request.and_on or device.kind not in ("climate", "media_player", "water_heater", "humidifier"):
        return None
    if "mode" in request.values:
        found = find_option(device, request.values["mode"], request.setting)
        return None if device.is_on or not found or found[0] in ("mode", "source") else ToolCall("turn_on")
    mode = _mode_named(request)
    return None if device.is_on and mode in (None, device.state) else call_for(replace(request, action="on"), device)


def _beside(request: Request, device: Device) -> ToolCall | None:
    """The option in "eco at 18 degrees"."""
    if "mode" not in request.values or request.level is None:
        return None
    found = find_option(device, request.values["mode"])
    return option_call(replace(request, setting=None), device) if found and found[0] != "mode" else None


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value

"""Which tool call an action comes to, for each kind of device."""

from typing import Any

from voiceagent.home.device import Device
from voiceagent.turn import ToolCall
from voiceagent.understand.request import Request

STEPS = {"brightness": 20, "percentage": 25, "position": 25, "volume": 10, "color_temp_kelvin": 700, "temperature": 1}

_POWER = {
    "on": ToolCall("turn_on"),
    "off": ToolCall("turn_off"),
    "start": ToolCall("turn_on"),
    "stop": ToolCall("turn_off"),
}


def _actions(tool: str, **actions: str) -> dict[str, ToolCall]:
    return {said: ToolCall(tool, {"action": action}) for said, action in actions.items()}


_RUN = {"on": ToolCall("activate"), "start": ToolCall("activate")}
_BY_KIND: dict[str, dict[str, ToolCall]] = {
    "light": _POWER,
    "switch": _POWER,
    "fan": _POWER,
    "climate": _POWER,
    "cover": _actions("set_cover", open="open", close="close", stop="stop"),
    "valve": _actions("set_cover", open="open", close="close", on="open", off="close", start="open", stop="close"),
    "lock": {"lock": ToolCall("set_lock", {"locked": True}), "unlock": ToolCall("set_lock", {"locked": False})},
    "media_player": _POWER
    | _actions("control_media", start="play", resume="play", stop="pause", pause="pause", next="next")
    | _actions("control_media", previous="previous", mute="mute", unmute="unmute"),
    "vacuum": _actions("control_vacuum", on="start", start="start", resume="start", pause="pause", stop="pause")
    | _actions("control_vacuum", off="dock", dock="dock"),
    "scene": _RUN,
    "script": _RUN,
}
_SETTERS = {
    "light": "set_light",
    "fan": "set_fan",
    "cover": "set_cover",
    "valve": "set_cover",
    "climate": "set_climate",
    "media_player": "set_volume",
}


def call_for(request: Request, device: Device) -> ToolCall | None:
    """The call, still without its devices; None if this kind of device does no such thing."""
    match request.action:
        case "read":
            return ToolCall("get_state", {"setting": request.setting} if request.setting else {})
        case "check":
            return ToolCall("check_state", request.values)
        case "add" | "remove":
            tool = "add_to_list" if request.action == "add" else "remove_from_list"
            return ToolCall(tool, {"items": list(request.items)}) if device.kind == "todo" else None
        case "set":
            if not all(setting in device.abilities.settings for setting in request.values):
                return None
            return ToolCall(_SETTERS[device.kind], {key: _whole(value) for key, value in request.values.items()})
        case "adjust":
            if request.setting is None or request.setting not in device.abilities.settings:
                return None
            step = STEPS[request.setting] * (2 if request.setting == "temperature" and device.fahrenheit else 1)
            by = request.steps * step if request.by is None else request.by
            return ToolCall("adjust", {"setting": request.setting, "by": _whole(by)})
    return _BY_KIND.get(device.kind, {}).get(request.action)


def calls_for(request: Request, devices: list[Device]) -> list[ToolCall]:
    """One call for each group of devices that take the same one. Every device must have one."""
    groups: list[tuple[ToolCall, list[str]]] = []
    for device in devices:
        call = call_for(request, device)
        assert call is not None
        for known, ids in groups:
            if known == call:
                ids.append(device.id)
                break
        else:
            groups.append((call, [device.id]))
    return [ToolCall(call.tool, {"devices": ids, **call.args}) for call, ids in groups]


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value

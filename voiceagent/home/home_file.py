"""Reads a home file. docs/reference/home.md describes the format."""

import difflib
import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from voiceagent.core.errors import UserError
from voiceagent.core.files import read_text, tidy
from voiceagent.core.turn import Values
from voiceagent.home.device import CHOICES, KINDS, OFFLINE, OWN_STATES, SWITCHED, UNKNOWN, Area, Device
from voiceagent.home.yaml_text import Fault, load

log = logging.getLogger(__name__)
MAX_DEVICES = 5000
MAX_TEXT = 500
MAX_WARNINGS = 10
_NUMBERS = {"brightness", "color_temp_kelvin", "percentage", "position", "volume", "track", "min_temp", "max_temp"}
_NUMBERS |= {"temperature", "current_temperature", "min_kelvin", "max_kelvin"}
_NUMBERS |= {"tilt", "humidity", "current_humidity", "min_humidity", "max_humidity", "min", "max", "step"}
_LISTS = {"items", "events", "cleaning", *CHOICES.values(), *OWN_STATES.values()}
_FLAGS = {*SWITCHED, "can_search"}
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_ATTRIBUTES = _NUMBERS | _LISTS | _FLAGS | {*CHOICES, "color", "device_class", "unit", "title", "sets"}
_ATTRIBUTES |= {"artist", "album", "repeat"}
_OTHER_KINDS = ("sensor", "binary_sensor", "weather", "person", "calendar")
_SWITCHED_KINDS = ("light", "switch", "fan", "binary_sensor", "automation", "siren", "humidifier", "remote", "group")
# What a device may be found in, besides the states that can be asked for.
_REPORTED = {
    "cover": "opening closing stopped",
    "valve": "opening closing",
    "lock": "locking unlocking jammed open",
    "climate": "heat_cool dry fan_only",
    "media_player": "idle standby buffering",
    "vacuum": "docked idle error",
    "lawn_mower": "docked error",
    "alarm_control_panel": "arming pending triggered armed_vacation armed_custom_bypass",
}


def read_home_file(path: Path) -> tuple[list[Area], list[Device]]:
    text = read_text(path, "the home file")
    try:
        top = _table(load(text), "the file", ("areas", "devices"))
        areas = [_area(entry) for entry in _list(top.get("areas"), "areas")]
        devices = [_device(entry) for entry in _list(top.get("devices"), "devices")]
        _check_ids(devices)
    except Fault as fault:
        raise UserError(f"In the home file {path}: {fault}.") from None
    for doubt in islice(_doubts(areas, devices), MAX_WARNINGS):
        log.warning("In the home file %s: %s.", path, doubt)
    return areas, devices


def _check_ids(devices: list[Device]) -> None:
    if not devices:
        raise Fault('there are no devices. List them under "devices:"')
    if len(devices) > MAX_DEVICES:
        raise Fault(f"there are over {MAX_DEVICES:,} devices, the limit for a simulated home")
    ids: set[str] = set()
    for device in devices:
        if device.id in ids:
            raise Fault(f'two devices have the id "{device.id}". Give each its own')
        ids.add(device.id)
    for device in devices:
        for member in device.attributes.get("sets") or ():
            if member not in ids:
                raise Fault(f'{device.id} sets "{member}", which is no device. {_advice(member, ids)}')


def _doubts(areas: list[Area], devices: list[Device]) -> Iterator[str]:
    """What is allowed, but more likely a slip."""
    for name, count in Counter(area.name.casefold() for area in areas).items():
        if count > 1:
            yield f'the area "{name}" is listed {count} times, and only the first counts'
    for kind in dict.fromkeys(device.kind for device in devices):
        if close := _misspelt(kind, [*KINDS, *_OTHER_KINDS]):
            yield f'the kind "{kind}" is unknown, and so read-only. Use "{close}" if you meant that'
    for key in dict.fromkeys(key for device in devices for key in device.attributes):
        if close := _misspelt(key, _ATTRIBUTES):
            yield f'the attribute "{key}" is unknown, and cannot be set. Use "{close}" if you meant that'
    by_id = {device.id: device for device in devices}
    for device in devices:
        yield from _doubtful_values(device, device.values)
        for member, values in (device.attributes.get("sets") or {}).items():
            yield from (f"in {device.id}, {doubt}" for doubt in _doubtful_values(by_id[member], values))


def _doubtful_values(device: Device, values: Values) -> Iterator[str]:
    states = [*device.abilities.states, *_REPORTED.get(device.kind, "").split()]
    if states and (state := values.get("state", UNKNOWN)) not in (*states, UNKNOWN, OFFLINE):
        yield f'the state of {device.id} is "{state}". Use one of {", ".join(states)}'
    for key in _NUMBERS.intersection(device.abilities.settings):
        low, high = device.limits(key)
        if values.get(key) is not None and not low <= values[key] <= high:
            yield f"the {key} of {device.id} is {values[key]}, outside {low} to {high}"


def _misspelt(word: str, known: Collection[str]) -> str:
    return "" if word in known else "".join(difflib.get_close_matches(word, known, n=1, cutoff=0.85))


def _area(entry: Any) -> Area:
    fields = _table({"name": entry} if isinstance(entry, str) else entry, "an area", ("name", "floor", "aliases"))
    name = _text(fields.get("name"), "the name of an area")
    floor = _text(fields["floor"], f"the floor of {name}") if fields.get("floor") else None
    return Area(name, floor, _texts(fields.get("aliases"), f"the aliases of {name}"))


def _device(entry: Any) -> Device:
    fields = _table(entry, "a device", ("id", "name", "area", "aliases", "state", "attributes"))
    device_id = _text(fields.get("id"), "the id of a device").lower()
    if not re.fullmatch(r"\w+\.\S+", device_id):
        raise Fault(f'the id "{device_id}" needs a kind, a dot and a name, as in light.kitchen')
    given = _table(fields.get("attributes") or {}, f"the attributes of {device_id}")
    values = _values(device_id, given | {"state": fields.get("state") or given.get("state") or UNKNOWN})
    return Device(
        device_id,
        _text(fields.get("name") or device_id.partition(".")[2].replace("_", " "), f"the name of {device_id}"),
        _text(fields["area"], f"the area of {device_id}") if fields.get("area") else None,
        _texts(fields.get("aliases"), f"the aliases of {device_id}"),
        values.pop("state"),
        values,
    )


def _values(device_id: str, given: dict[str, Any], *, in_scene: bool = False) -> Values:
    kind, values = device_id.partition(".")[0], Values()
    for key, value in given.items():
        what = f"the {key} of {device_id}"
        if key == "sets" and not in_scene:
            members = _table(value or {}, what).items()
            values[key] = {member: _values(member, _table(sets, what), in_scene=True) for member, sets in members}
        elif key in _LISTS or (isinstance(value, list) and key not in _NUMBERS and key != "state"):
            values[key] = list(_texts(value, what))
        elif value is None and not in_scene:
            values[key] = None
        else:
            values[key] = _scalar(kind, key, _text(value, what), what)
    return values


def _scalar(kind: str, key: str, text: str, what: str) -> object:
    lowered = text.lower()
    if key in _NUMBERS:
        # A comma before three digits may be either a decimal one or for thousands.
        if not (found := re.fullmatch(r"([+-]?\d{0,9}(?:\d|\.\d+|,\d\d?))\s*%?", text)):
            raise Fault(f'{what} is "{text}". Write a plain number, such as 21.5')
        number = float(found[1].replace(",", "."))
        return int(number) if number.is_integer() else number
    if key in _FLAGS:
        if lowered not in _TRUTH:
            raise Fault(f'{what} is "{text}". Write true or false')
        return _TRUTH[lowered]
    if key == "state" and kind in _SWITCHED_KINDS and lowered in _TRUTH:
        return "on" if _TRUTH[lowered] else "off"
    has_fixed_states = kind in KINDS and kind != "select"
    if key in ("device_class", "color") or (key == "state" and (has_fixed_states or lowered in (UNKNOWN, OFFLINE))):
        return lowered
    return text


def _table(value: Any, what: str, keys: Collection[str] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Fault(f'{what} must be made of "key: value" pairs')
    table = {_text(key, f"a key of {what}").lower(): item for key, item in value.items()}
    for key in table:
        if keys and key not in keys:
            is_misplaced = key in _ATTRIBUTES and "attributes" in keys
            advice = 'Put it under "attributes:"' if is_misplaced else _advice(key, keys)
            raise Fault(f'{what} has the unknown key "{key}". {advice}')
    return table


def _list(value: Any, what: str) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise Fault(f'{what} must be a list, with "- " before each entry')
    return value or []


def _text(value: Any, what: str) -> str:
    text = tidy(value) if isinstance(value, str) else ""
    if quoted := re.fullmatch("[“„]([^“”]*)[”“]|‘(.*)’", text):  # to YAML, curly quotes are part of the text
        text = (quoted[1] or quoted[2] or "").strip()
    if not text or re.search("[\x00-\x1f\ud800-\udfff]", text):
        raise Fault(f"{what} is missing, or is not plain text")
    if len(text) > MAX_TEXT:
        raise Fault(f"{what} has over {MAX_TEXT} characters. Shorten it")
    return text


def _texts(value: Any, what: str) -> tuple[str, ...]:
    """A list may lack its brackets."""
    items = [item for item in re.split("[,，、]", value) if item.strip()] if isinstance(value, str) else value
    return tuple(_text(item, what) for item in _list(items, what))


def _advice(word: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(word, known, n=1)
    return f'Use "{close[0]}" if you meant that' if close else "See docs/reference/home.md"

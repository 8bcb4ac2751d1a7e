"""Reads a home file. docs/home-file.md describes the format."""

import difflib
import math
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from voiceagent.errors import UserError
from voiceagent.files import read_text
from voiceagent.home.device import KINDS, UNKNOWN, Area, Device
from voiceagent.turn import Values

MAX_DEPTH = 12
_NUMBERS = {"brightness", "color_temp_kelvin", "percentage", "position", "volume", "track", "min_temp", "max_temp"}
_NUMBERS |= {"temperature", "current_temperature", "min_kelvin", "max_kelvin"}
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class _Fault(Exception):
    pass


class _TextLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Keeps scalars as text, since YAML would read `off` as false, `010` as 8 and `7:30` as 450."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key.value, str) and key.value in seen:
                raise _Fault(f'line {key.start_mark.line + 1} repeats the key "{key.value}". Keep one')
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_home_file(path: Path) -> tuple[list[Area], list[Device]]:
    text = read_text(path, "the home file")
    try:
        _check_depth(text)
        top = _table(yaml.load(text, _TextLoader), "the file", ("areas", "devices"))
        areas = [_area(entry) for entry in _list(top.get("areas"), "areas")]
        devices = [_device(entry) for entry in _list(top.get("devices"), "devices")]
        _check_ids(devices)
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
    except _Fault as fault:
        raise UserError(f"In the home file {path}: {fault}.") from None
    return areas, devices


def _check_depth(text: str) -> None:
    depth = 0
    for event in yaml.parse(text, _TextLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise _Fault(f"it is nested more than {MAX_DEPTH} levels deep, which no home needs")


def _check_ids(devices: list[Device]) -> None:
    if not devices:
        raise _Fault('there are no devices. List them under "devices:"')
    ids: set[str] = set()
    for device in devices:
        if device.id in ids:
            raise _Fault(f'two devices have the id "{device.id}". Give each its own')
        ids.add(device.id)
    for device in devices:
        for member in device.attributes.get("sets") or ():
            if member not in ids:
                raise _Fault(f'{device.id} sets "{member}", which is no device. {_advice(member, ids)}')


def _area(entry: Any) -> Area:
    fields = _table({"name": entry} if isinstance(entry, str) else entry, "an area", ("name", "floor", "aliases"))
    name = _text(fields.get("name"), "the name of an area")
    floor = _text(fields["floor"], f"the floor of {name}") if fields.get("floor") else None
    return Area(name, floor, _texts(fields.get("aliases"), f"the aliases of {name}"))


def _device(entry: Any) -> Device:
    fields = _table(entry, "a device", ("id", "name", "area", "aliases", "state", "attributes"))
    device_id = _text(fields.get("id"), "the id of a device").lower()
    if not re.fullmatch(r"\w+\.\S+", device_id):
        raise _Fault(f'the id "{device_id}" needs a kind, a dot and a name, as in light.kitchen')
    given = _table(fields.get("attributes") or {}, f"the attributes of {device_id}")
    values = _values(device_id, given | {"state": fields.get("state") or UNKNOWN})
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
        elif key == "items" or (isinstance(value, list) and key not in _NUMBERS and key != "state"):
            values[key] = list(_texts(value, what))
        elif value is None and not in_scene:
            values[key] = None
        else:
            values[key] = _scalar(kind, key, _text(value, what), what)
    return values


def _scalar(kind: str, key: str, text: str, what: str) -> object:
    lowered = text.lower()
    if key in _NUMBERS:
        try:
            number = float(text.removesuffix("%"))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise _Fault(f'{what} is "{text}". Write a plain number, such as 21.5')
        return int(number) if number.is_integer() else number
    if key == "muted":
        if lowered not in _TRUTH:
            raise _Fault(f'{what} is "{text}". Write true or false')
        return _TRUTH[lowered]
    if key == "state" and kind in ("light", "switch", "fan", "binary_sensor") and lowered in _TRUTH:
        return "on" if _TRUTH[lowered] else "off"
    if key in ("device_class", "color") or (key == "state" and (kind in KINDS or lowered in (UNKNOWN, "unavailable"))):
        return lowered
    return text


def _table(value: Any, what: str, keys: Collection[str] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _Fault(f'{what} must be made of "key: value" pairs')
    table = {str(key).strip().lower(): item for key, item in value.items()}
    for key in table:
        if keys and key not in keys:
            raise _Fault(f'{what} has the unknown key "{key}". {_advice(key, keys)}')
    return table


def _list(value: Any, what: str) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise _Fault(f'{what} must be a list, with "- " before each entry')
    return value or []


def _text(value: Any, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise _Fault(f"{what} is missing, or is not plain text")
    return value.strip()


def _texts(value: Any, what: str) -> tuple[str, ...]:
    return tuple(_text(item, what) for item in _list([value] if isinstance(value, str) else value, what))


def _advice(word: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(word, known, n=1)
    return f'Use "{close[0]}" if you meant that' if close else "See docs/home-file.md"

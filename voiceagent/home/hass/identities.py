"""The marks by which an entity is recognised when the MQTT back end sees it too."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from voiceagent.home.hass.connection import Json

_OVER_MQTT = ("mqtt", "tasmota")  # a unique ID is unique only within its integration


def identities(entries: Mapping[str, Json], devices: Mapping[str, Json]) -> dict[str, frozenset[str]]:
    """By entity ID. A mark that two entities of a kind share, as the gangs of a switch do, is left out of both."""
    marks = {
        entity_id: set(_marks(entity_id, entry, devices.get(entry.get("device_id") or "", {})))
        for entity_id, entry in entries.items()
    }
    uses = Counter((_kind(entity_id), mark) for entity_id, own in marks.items() for mark in own)
    return {
        entity_id: frozenset(mark for mark in own if uses[_kind(entity_id), mark] == 1)
        for entity_id, own in marks.items()
    }


def _kind(entity_id: str) -> str:
    return entity_id.partition(".")[0]


def _marks(entity_id: str, entry: Json, device: Json) -> Iterator[str]:
    if entry.get("platform") in _OVER_MQTT:
        yield f"uid:{entry['unique_id']}"
    if _kind(entity_id).endswith("sensor"):
        if measures := entry.get("original_device_class"):
            yield from (f"{address}:{measures}" for address in _addresses(device))
    elif not entry.get("entity_category"):  # a plug's child lock is not the plug
        yield from _addresses(device)


def _addresses(device: Json) -> Iterator[str]:
    for pair in (*device.get("identifiers", ()), *device.get("connections", ())):
        match pair:
            case ["mqtt", str(name)] if found := re.fullmatch("zigbee2mqtt_(0x[0-9a-f]+)", name.lower()):
                yield f"zigbee:{found[1]}"
            case ["zigbee", str(address)] if digits := _digits(address, 16):
                yield f"zigbee:0x{digits}"
            case ["mac", str(address)] if digits := _digits(address, 12):
                yield f"mac:{digits}"


def _digits(address: str, length: int) -> str | None:
    digits = re.sub("[^0-9a-f]", "", address.lower().removeprefix("0x"))
    return digits if len(digits) == length and digits.strip("0") else None

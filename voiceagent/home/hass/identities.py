"""The marks by which an entity is recognised when the MQTT back end sees it too."""

import re

from voiceagent.home.hass.connection import Json


def identities(entry: Json, device: Json, *, alone: bool) -> frozenset[str]:
    marks = set()
    if entry.get("platform") == "mqtt":
        marks.add(f"uid:{entry.get('unique_id')}")
    return frozenset(marks)

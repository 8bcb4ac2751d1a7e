"""Which entities a voice assistant may see, for a token that cannot read Home Assistant's own list."""

from voiceagent.home.hass.connection import Json
from voiceagent.home.hass.entities import Entity

# What Home Assistant exposes by default.
_DOMAINS = {"climate", "cover", "fan", "humidifier", "light", "media_player", "scene", "switch", "todo", "vacuum"}
_DOMAINS |= {"water_heater"}
_CLASSES = {
    "binary_sensor": {"door", "garage_door", "lock", "motion", "opening", "presence", "window"},
    "sensor": {"aqi", "carbon_dioxide", "carbon_monoxide", "humidity", "pm10", "pm25", "temperature"}
    | {"volatile_organic_compounds"},
}


def seems_exposed(entity: Entity, entry: Json) -> bool:
    """`entry` is the entity's registry entry, or empty if it has none."""
    if entity.domain == "lock":
        return False
    chosen = (entry.get("options") or {}).get("conversation", {}).get("should_expose")
    if chosen is not None:
        return chosen is True
    if entry.get("entity_category") or entry.get("hidden_by"):
        return False
    return entity.domain in _DOMAINS or entity.text("device_class") in _CLASSES.get(entity.domain, ())

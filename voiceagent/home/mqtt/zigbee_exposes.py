"""Turns one of Zigbee2MQTT's `exposes` into a way to read and set it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from voiceagent.home.link import Refused
from voiceagent.home.mqtt.entity import Json, number, reading, state_from
from voiceagent.home.mqtt.scales import Modes, Steps, Warmth, color_in, color_parts
from voiceagent.turn import Values

PUBLISHED, SETTABLE, GETTABLE = 1, 2, 4
# Only what someone might ask about. The values are device classes.
_SENSORS = {
    **{name: name for name in ("temperature", "humidity", "illuminance", "power", "energy", "pm25", "pm10")},
    "pressure": "atmospheric_pressure",
    "co2": "carbon_dioxide",
    "voc": "volatile_organic_compounds",
    "soil_moisture": "soil_moisture",
}
_BINARY_SENSORS = {
    **{name: name for name in ("smoke", "gas", "carbon_monoxide", "occupancy", "vibration")},
    "contact": "opening",
    "presence": "occupancy",
    "water_leak": "moisture",
}
_MOVING = {"opening": "opening", "closing": "closing", "up": "opening", "down": "closing"}


@dataclass(eq=False)
class Control:
    kind: str
    decode: Callable[[Json], Values]
    encode: Callable[[Values], Json] | None = None
    attributes: Values = field(default_factory=dict)
    object_id: str = ""  # as in Zigbee2MQTT's own discovery messages
    endpoint: str = ""
    gettable: tuple[str, ...] = ()
    reports: bool = True


class Features:
    """The features of one expose, by what they mean. Their JSON keys differ from device to device."""

    def __init__(self, expose: Json) -> None:
        self.all: dict[str, Json] = {feature.get("name"): feature for feature in expose["features"]}

    def can(self, name: str, access: int = SETTABLE) -> bool:
        return name in self.all and bool(self.all[name].get("access", 7) & access)

    def key(self, name: str) -> str:
        if name not in self.all:
            raise Refused(f"it has no {name}")
        return str(self.all[name]["property"])

    def read(self, message: Json, name: str) -> object:
        return message.get(self.key(name)) if name in self.all else None

    def words(self, on: str, off: str, usual: tuple[str, str] = ("ON", "OFF")) -> Json:
        state = self.all.get("state", {})
        return {on: state.get("value_on", usual[0]), off: state.get("value_off", usual[1])}


def control_for(expose: Json, inverted: bool) -> Control | None:
    kind = expose.get("type")
    if kind not in ("light", "switch", "cover", "lock", "fan", "climate"):
        return None
    features = Features(expose)
    if kind in ("light", "switch", "lock") and not (
        features.can("state") and features.key("state").startswith("state")  # a child lock is a "lock" too
    ):
        return None
    builders = {"light": _light, "switch": _light, "lock": _lock, "fan": _fan, "climate": _climate}
    control = _cover(features, inverted) if kind == "cover" else builders[kind](features)
    control.kind, control.endpoint = kind, str(expose.get("endpoint") or "")
    control.object_id = f"{kind}_{control.endpoint}".rstrip("_")
    asked = ("state", "brightness", "position", "system_mode", "local_temperature", _setpoint(features))
    control.gettable = tuple(features.key(name) for name in asked if features.can(name, GETTABLE))
    control.reports = any(features.can(name, PUBLISHED) for name in (*asked, "mode", "speed", "lock_state"))
    return control


def sensor_for(expose: Json) -> Control | None:
    name, key = expose.get("name"), expose.get("property")
    if not isinstance(key, str) or expose.get("category") or not expose.get("access", 1) & PUBLISHED:
        return None
    if expose.get("type") == "numeric" and name in _SENSORS:
        attributes = {"device_class": _SENSORS[name], "unit": reading(expose.get("unit") or "") or None}
        control = Control("sensor", lambda m: {} if m.get(key) is None else {"state": reading(number(m[key]))})
    elif expose.get("type") == "binary" and name in _BINARY_SENSORS:
        # For a contact, Zigbee2MQTT's value_on is false: "on" is open.
        words = {"on": expose.get("value_on", name != "contact"), "off": expose.get("value_off", name == "contact")}
        attributes = {"device_class": _BINARY_SENSORS[name]}
        control = Control("binary_sensor", lambda message: state_from(message.get(key), words))
    else:
        return None
    control.attributes, control.object_id, control.endpoint = attributes, key, str(expose.get("endpoint") or "")
    control.gettable = (key,) if expose.get("access", 1) & GETTABLE else ()
    return control


def _light(features: Features) -> Control:
    words = features.words("on", "off")
    attributes: Values = {}
    steps = Steps(features.all.get("brightness", {}).get("value_max", 254))
    mireds = features.all.get("color_temp", {})
    warmth = Warmth(mireds.get("value_min") or 150, mireds.get("value_max") or 500)
    space = next((space for space in ("xy", "hs") if f"color_{space}" in features.all), None)
    if mireds:
        attributes |= warmth.attributes
    if "brightness" in features.all:
        attributes["brightness"] = None
    if space:
        attributes["color"] = None

    def decode(message: Json) -> Values:
        values = state_from(features.read(message, "state"), words)
        mode = message.get(features.key("state").replace("state", "color_mode", 1))
        if (level := features.read(message, "brightness")) is not None:
            values["brightness"] = steps.to_percent(level)
        if temperature := features.read(message, "color_temp"):
            values["color_temp_kelvin"] = None if space and mode in ("xy", "hs") else warmth.to_kelvin(temperature)
        if space and mode == "color_temp":
            values["color"] = "white"
        elif isinstance(color := features.read(message, f"color_{space}"), dict):
            values["color"] = color_in(color, mode)
        return values

    def encode(wanted: Values) -> Json:
        message = {features.key("state"): words[wanted.get("state", "on")]}
        if "brightness" in wanted:
            message[features.key("brightness")] = steps.to_device(wanted["brightness"])
        if "color_temp_kelvin" in wanted:
            message[features.key("color_temp")] = warmth.to_device(wanted["color_temp_kelvin"])
        if "color" in wanted and space:
            keys = ("x", "y") if space == "xy" else ("hue", "saturation")
            message[features.key(f"color_{space}")] = dict(zip(keys, color_parts(wanted["color"], space), strict=True))
        return message

    return Control("light", decode, encode, attributes)


def _lock(features: Features) -> Control:
    words = features.words("locked", "unlocked", ("LOCK", "UNLOCK"))

    def decode(message: Json) -> Values:
        if bolt := features.read(message, "lock_state"):  # `state` may be no more than the last command
            return state_from(bolt, {"locked": "locked", "unlocked": "unlocked", "jammed": "not_fully_locked"})
        return state_from(features.read(message, "state"), words)

    return Control("lock", decode, lambda wanted: {features.key("state"): words[wanted["state"]]})


def _cover(features: Features, inverted: bool) -> Control:
    words = {"open": "OPEN", "closed": "CLOSE"}

    def flip(position: float) -> float:
        return 100 - position if inverted else position

    def decode(message: Json) -> Values:
        values = state_from(features.read(message, "state"), words)
        if (position := features.read(message, "position")) is not None:
            percent = round(flip(min(100, max(0, number(position)))))
            values = {"state": "open" if percent else "closed", "position": percent}
        if moving := _MOVING.get(str(message.get("motor_state") or message.get("moving")).lower()):
            values["state"] = moving
        return values

    def encode(wanted: Values) -> Json:
        if "position" in wanted:
            return {features.key("position"): flip(wanted["position"])}
        return {features.key("state"): "STOP" if "action" in wanted else words[wanted["state"]]}

    return Control("cover", decode, encode, {"position": None} if "position" in features.all else {})


def _fan(features: Features) -> Control:
    words = features.words("on", "off")
    offered = features.all.get("mode", {}).get("values", ())
    named = [mode for mode in offered if mode in ("low", "medium", "high") or str(mode).isdigit()]
    speed = "mode" if named else "speed"
    steps = Steps(len(named) or features.all.get("speed", {}).get("value_max", 254))

    def decode(message: Json) -> Values:
        values, level = state_from(features.read(message, "state"), words), features.read(message, speed)
        if named and level is not None:
            values["percentage"] = steps.to_percent(named.index(level) + 1) if level in named else None
        elif level is not None:
            values["percentage"] = steps.to_percent(level)
        return values

    def encode(wanted: Values) -> Json:
        if not wanted.get("percentage"):
            return {features.key("state"): words[wanted.get("state", "off")]}
        step = steps.to_device(wanted["percentage"])
        # Where speeds are modes, "on" is one more mode, and would replace the speed.
        return (
            {features.key(speed): named[step - 1]}
            if named
            else {features.key("state"): words["on"], features.key(speed): step}
        )

    return Control("fan", decode, encode, {"percentage": None} if speed in features.all else {})


def _setpoint(features: Features, mode: object = None) -> str:
    names = ("occupied_heating_setpoint", "current_heating_setpoint", "occupied_cooling_setpoint")
    return next((name for name in (names[::-1] if mode == "cool" else names) if name in features.all), "")


def _climate(features: Features) -> Control:
    modes = Modes(features.all.get("system_mode", {}).get("values", ()))
    attributes: Values = {"current_temperature": None, "unit": "°C"}
    if target := features.all.get(_setpoint(features)):
        attributes |= {"temperature": None, "unit": "°F" if "F" in str(target.get("unit")) else "°C"}
        attributes |= {
            f"{end}_temp": number(target[f"value_{end}"]) for end in ("min", "max") if f"value_{end}" in target
        }

    def decode(message: Json) -> Values:
        values = modes.to_state(features.read(message, "system_mode"))
        setpoint = _setpoint(features, values.get("state"))
        for ours, theirs in (("temperature", setpoint), ("current_temperature", "local_temperature")):
            if (degrees := features.read(message, theirs)) is not None:
                values[ours] = number(round(number(degrees), 1))
        return values | {"state": "heat"} if values and "system_mode" not in features.all else values

    def encode(wanted: Values) -> Json:
        message: Json = {}
        mode = wanted["mode"]
        if "state" in wanted:
            mode = message[features.key("system_mode")] = modes.to_device(wanted["state"])
        if "temperature" in wanted:
            message[features.key(_setpoint(features, mode))] = wanted["temperature"]
        return message

    return Control("climate", decode, encode, attributes)

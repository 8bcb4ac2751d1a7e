"""Reads Zigbee2MQTT's lists of devices and groups."""

import json
import logging
from collections.abc import Iterator
from dataclasses import replace

from voiceagent.home.mqtt.entity import MALFORMED, Command, Entity, Json, Payload, Presence, Reader, topic, word_for
from voiceagent.home.mqtt.names import label_for
from voiceagent.home.mqtt.zigbee_exposes import Control, control_for, sensor_for
from voiceagent.turn import Values

log = logging.getLogger(__name__)


def zigbee_entities(base: str, devices: list[Json], groups: list[Json], info: Json) -> list[Entity]:
    entities: list[Entity] = []
    usable: dict[str, Json] = {}
    for device in devices:
        try:
            if device.get("definition") and not device.get("disabled") and device.get("type") != "Coordinator":
                entities += _device(base, device, _is_inverted(device, info))
                usable[device["ieee_address"]] = device
        except MALFORMED as error:
            log.warning("A Zigbee2MQTT device is left out: %s.", error)
    for group in groups:
        try:
            if group["friendly_name"] != "default_bind_group":
                entities += _group(base, group, usable, info)
        except MALFORMED as error:
            log.warning("A Zigbee2MQTT group is left out: %s.", error)
    return entities


def _device(base: str, device: Json, inverted: bool) -> list[Entity]:
    address, exposes = device["ieee_address"].lower(), device["definition"]["exposes"]
    controls = [control for _, control in _controls(device, inverted)]
    sensors = [sensor for expose in exposes if (sensor := sensor_for(expose))]
    parts = controls + sensors
    alone = [sensor for sensor in sensors if sensor.kind == "binary_sensor"] if not controls else []
    entities = []
    for part in parts:
        twins = [
            o
            for o in parts
            if (o.kind, o.attributes.get("device_class")) == (part.kind, part.attributes.get("device_class"))
        ]
        label = part.endpoint if len(twins) > 1 else ""
        if part in sensors and [part] != alone:
            label = f"{label_for(part.attributes['device_class'])} {label}"
        elif part in controls and part.kind != controls[0].kind:
            label = label or part.kind
        entities.append(_entity(base, device["friendly_name"], address, part, f"zigbee:{address}", label))
    return entities


def _controls(device: Json, inverted: bool) -> Iterator[tuple[Json, Control]]:
    exposes = device["definition"]["exposes"]
    heats = any(expose.get("type") == "climate" for expose in exposes)
    for expose in exposes:
        # A thermostat's relay belongs to the thermostat, and "everything off" must not reach it.
        if not (heats and expose.get("type") == "switch") and (control := control_for(expose, inverted)):
            yield expose, control


def _group(base: str, group: Json, devices: dict[str, Json], info: Json) -> list[Entity]:
    """A command to a group reaches all its members, so it is one device that can do what any of them can."""
    members: list[tuple[str, Json, Control]] = []
    inverted = False
    for member in group["members"]:
        if device := devices.get(member["ieee_address"]):
            inverted = inverted or _is_inverted(device, info)
            # Groups number their endpoints and exposes name them. In doubt, every gang counts as a member.
            gang = device.get("endpoints", {}).get(str(member.get("endpoint")), {}).get("name")
            gangs = list(_controls(device, inverted))
            gangs = [(expose, control) for expose, control in gangs if control.endpoint == gang] or gangs
            members += [(member["ieee_address"].lower(), *found) for found in gangs]
    kinds = {control.kind for _, _, control in members}
    kind = next((kind for kind in ("light", "switch", "cover") if kind in kinds), None)
    if kind is None or "lock" in kinds or (kind != "cover" and "cover" in kinds):
        return []
    features = {
        feature["name"]: feature | {"property": "color" if "features" in feature else feature["name"]}
        for _, expose, control in members
        if control.kind == kind
        for feature in expose["features"]
        if "name" in feature
    }
    control = control_for({"type": kind, "features": list(features.values())}, inverted)
    if control is None:
        return []
    entity = _entity(base, group["friendly_name"], str(group["id"]), control, f"zigbee-group:{group['id']}", "")
    ids = tuple(dict.fromkeys(f"{address}_{part.object_id}_{base}" for address, _, part in members))
    return [replace(entity, members=ids, polls=())]


def _entity(base: str, name: str, address: str, part: Control, hardware: str, label: str) -> Entity:
    levels = name.split("/")
    if not name or levels[0] == "bridge" or {"set", "get", "availability"} & set(levels[1:]):
        raise ValueError(f"the name {name!r:.80} would be taken for another topic")
    own = topic(f"{base}/{name}")

    def encode(wanted: Values) -> list[Command]:
        if part.kind == "climate":  # it may have one target for heating and another for cooling
            wanted = wanted | {"mode": entity.known.get("state")}
        return [Command(f"{own}/set", json.dumps(part.encode(wanted)))] if part.encode else []

    entity = Entity(
        key=f"{hardware}/{part.object_id}",
        kind=part.kind,
        name=name,
        label=label,
        attributes=part.attributes,
        readers=[Reader(own, lambda payload: part.decode(payload.fields))],
        presence=Presence((Reader(f"{base}/bridge/state", _online), Reader(topic(f"{own}/availability"), _online))),
        encode=encode if part.encode else None,
        polls=(Command(f"{own}/get", json.dumps(dict.fromkeys(part.gettable, ""))),) if part.gettable else (),
        reports=part.reports,
        hardware=hardware,
        unique_id=f"{address}_{part.object_id}_{base}",
    )
    return entity


def _online(payload: Payload) -> Values:
    """Old versions send the bare word. An empty message means that availability has been turned off."""
    state = word_for(payload.fields.get("state", payload.text), {"online": "online", "offline": "offline", "none": ""})
    return {"online": state != "offline"} if state else {}


def _is_inverted(device: Json, info: Json) -> bool:
    try:
        return info["config"]["devices"][device["ieee_address"]]["invert_cover"] is True
    except MALFORMED:
        return False

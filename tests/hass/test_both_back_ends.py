"""A real Home Assistant and the MQTT back end on one Mosquitto."""

import asyncio
import json
import signal

import aiomqtt
import pytest

from tests.support.hass import eventually
from tests.support.hass_namespace import MQTT_PORT, find_mosquitto

pytestmark = pytest.mark.skipif(not find_mosquitto(), reason="needs Mosquitto")
ADDRESS = "0x00124b00000000aa"
GANGS = ("left", "right")


def announcements():
    """A two-gang Zigbee switch as Zigbee2MQTT announces it, to its own clients and to Home Assistant."""
    binary = {"type": "binary", "name": "state", "access": 7, "value_on": "ON", "value_off": "OFF"}
    exposes = [
        {"type": "switch", "endpoint": gang, "features": [binary | {"property": f"state_{gang}", "endpoint": gang}]}
        for gang in GANGS
    ]
    device = {"ieee_address": ADDRESS, "friendly_name": "wall", "type": "Router", "definition": {"exposes": exposes}}
    yield "zigbee2mqtt/bridge/devices", [device]
    yield "zigbee2mqtt/wall", {"state_left": "OFF", "state_right": "OFF"}
    for gang in GANGS:
        yield (
            f"homeassistant/switch/{ADDRESS}/switch_{gang}/config",
            {
                "name": gang,
                "unique_id": f"{ADDRESS}_switch_{gang}_zigbee2mqtt",
                "state_topic": "zigbee2mqtt/wall",
                "command_topic": f"zigbee2mqtt/wall/{gang}/set",
                "value_template": f"{{{{ value_json.state_{gang} }}}}",
                "device": {"identifiers": [f"zigbee2mqtt_{ADDRESS}"], "name": "Wall"},
            },
        )


async def be_the_switch(broker, commands):
    state = {"state_left": "OFF", "state_right": "OFF"}
    async for message in broker.messages:
        levels = message.topic.value.split("/")
        if levels[-1] == "set":
            plain = levels[2] in GANGS
            commands.append({f"state_{levels[2]}": message.payload.decode()} if plain else json.loads(message.payload))
            state |= commands[-1]
            await broker.publish("zigbee2mqtt/wall", json.dumps(state), retain=True)


async def test_a_device_seen_twice_appears_once_and_outlasts_home_assistant(hass, connect, notices_a_stall):
    flow = hass.post("/api/config/config_entries/flow", {"handler": "mqtt"})
    plain = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
    settings = {"broker": "127.0.0.1", "port": MQTT_PORT, "other_settings": plain}
    assert hass.post(f"/api/config/config_entries/flow/{flow['flow_id']}", settings)["type"] == "create_entry"
    async with aiomqtt.Client("127.0.0.1", hass.mqtt_port) as broker:
        for topic, payload in announcements():
            await broker.publish(topic, json.dumps(payload), retain=True)
        await broker.subscribe("zigbee2mqtt/wall/#")
        switch = asyncio.create_task(be_the_switch(broker, commands := []))
        client = await connect(hass, mqtt=f"mqtt://127.0.0.1:{hass.mqtt_port}")
        seen = client.link.devices
        await eventually(lambda: "switch.wall_right" in seen and seen["switch.wall_right"].state == "off")
        await eventually(lambda: len(client.home.links[1].devices) == 2)
        assert client.home.devices.keys() == seen.keys()
        assert await client.do("turn_on", "switch.wall_left") == "ok"
        hass.signal(signal.SIGSTOP)
        try:
            await eventually(lambda: not client.link.connected)
            assert await client.do("turn_on", "switch.wall_right") == "ok"
        finally:
            hass.signal(signal.SIGCONT)
        assert commands == [{"state_left": "ON"}, {"state_right": "ON"}]
        switch.cancel()

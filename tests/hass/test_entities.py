"""What is seen of a real Home Assistant, and how it follows changes."""

import asyncio
import json
import os
import shutil
import ssl
import subprocess

import pytest

from tests.support.hass import eventually
from tests.support.hass_namespace import HTTP_PORT
from tests.support.talk import voiceagent
from voiceagent.home.device import Area
from voiceagent.home.hass import mirror

KITCHEN = "light.kitchen_lights"


async def test_only_exposed_entities_are_seen(hass, client, monkeypatch):
    monkeypatch.setattr(mirror, "POLL_S", 0.2)
    exposed = hass.ask("homeassistant/expose_entity/list")["exposed_entities"]
    assert {".".join(device_id.split(".")[-2:]) for device_id in client.home.devices} == set(exposed)
    for entity_id in ("light.entrance_color_white_lights", "media_player.bedroom"):  # registered, and not
        hass.expose(entity_id, exposed=False)
        await eventually(lambda key=entity_id: key not in client.home.devices)
        hass.expose(entity_id)
        await eventually(lambda key=entity_id: key in client.home.devices)


async def test_names_and_rooms_are_followed(hass, client):
    def kitchen():
        return client.home.devices[KITCHEN]

    floor = hass.ask("config/floor_registry/create", name="Cellar")["floor_id"]
    area = hass.ask("config/area_registry/create", name="Scullery", floor_id=floor, aliases=["wash room"])["area_id"]
    device = hass.ask("config/entity_registry/get", entity_id=KITCHEN)["device_id"]
    hass.ask("config/device_registry/update", device_id=device, area_id=area)
    await eventually(lambda: kitchen().area == "Scullery")
    assert client.home.areas["Scullery"] == Area("Scullery", "Cellar", ("wash room",))
    hass.ask("config/entity_registry/update", entity_id=KITCHEN, area_id="bedroom", name="Sink", aliases=[None, "tap"])
    await eventually(lambda: (kitchen().area, kitchen().aliases) == ("Bedroom", ("tap",)) and "Sink" in kitchen().name)
    hass.ask("config/entity_registry/update", entity_id=KITCHEN, new_entity_id="light.sink")
    await eventually(lambda: "light.sink" in client.home.devices and KITCHEN not in client.home.devices)
    assert await client.do("turn_off", "light.sink") == "ok"


async def test_a_change_made_elsewhere_arrives_in_spoken_scales(hass, client):
    hass.call("media_player.volume_set", "media_player.living_room", volume_level=0.42)
    await eventually(lambda: client.values("media_player.living_room")["volume"] == 42)
    assert client.values("sensor.outside_temperature") == {"state": "15.6", "device_class": "temperature", "unit": "°C"}


async def test_a_plain_user_sees_the_defaults_and_no_lock(hass, client, connect):
    hass.expose("switch.ac", exposed=False)
    await eventually(lambda: "switch.ac" not in client.home.devices)
    plain = await connect(hass, token=hass.plain_token())
    seen = plain.home.devices.keys()
    assert {"media_player.walkman", "cover.garage_door", "sensor.outside_humidity", "script.chime"} <= seen
    assert seen <= client.home.devices.keys() and not [key for key in seen if key.startswith("lock.")]
    assert await plain.do("turn_off", "light.living_room_rgbww_lights") == "ok"
    hass.expose("switch.ac")
    await eventually(lambda: "switch.ac" in plain.home.devices)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
async def test_tls_is_verified(hass, connect, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "ca.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [*request.split(), "-keyout", key, "-out", certificate]
    await asyncio.to_thread(subprocess.run, command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    port = hass.open_door(HTTP_PORT, tls)
    assert (await connect(hass, url=f"https://127.0.0.1:{port}", ca_file=certificate)).link.connected
    assert "home_assistant.ca_file" in (await connect(hass, url=f"https://127.0.0.1:{port}")).link.problem
    assert "https://" in (await connect(hass, url=f"http://127.0.0.1:{port}")).link.problem
    assert "Try http://" in (await connect(hass, url=f"https://127.0.0.1:{hass.port}")).link.problem


def test_the_command_line(hass):
    def run(*arguments, token=hass.token):
        done = voiceagent(*arguments, "--home-assistant", hass.url, "--debug", env=os.environ | {"HASS_TOKEN": token})
        assert token not in done.stdout + done.stderr
        return done

    turn = json.loads(run("ask", "turn on the ceiling fan", "--llm", "off", "--json").stdout)
    assert (turn["changes"]["fan.ceiling_fan"]["state"], hass.state("fan.ceiling_fan")["state"]) == ("on", "on")
    assert "Garage Door" in run("devices").stdout
    wrong = run("devices", token=hass.token[:-4] + "oops")
    assert wrong.returncode == 1 and "rejected the token in HASS_TOKEN" in wrong.stderr

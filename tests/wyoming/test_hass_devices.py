"""Serving a real Home Assistant. Its voice devices are those of tests/hass/parlour."""

import asyncio
import json
import shutil
from functools import partial
from pathlib import Path

import httpx2
import pytest
from websockets.asyncio.client import connect
from wyoming.asr import Transcript
from wyoming.client import AsyncTcpClient

from tests.support.hass import CONFIGURATION, RealHass, why_unavailable
from tests.support.hass_namespace import WAY_OUT, WAY_OUT_PORT, relay
from tests.support.speech import spoken
from tests.wyoming.parts import Air, eventually, free_port
from voiceagent.core.audio import RATE, read_recording, to_pcm
from voiceagent.core.config import Config
from voiceagent.core.errors import UserError
from voiceagent.doctor.pipelines import check_pipelines

MORE = """
parlour:
assist_satellite: [{platform: parlour}]
timer_list: [{platform: parlour}]
input_text: {pipeline: {initial: Home Assistant}}
"""
AREAS = {"puck": "kitchen", "box": "bedroom", "stranger": "living_room"}


@pytest.fixture
def hass(tmp_path_factory):
    if reason := why_unavailable():
        pytest.skip(reason)
    hass = RealHass(tmp_path_factory.mktemp("hass"))
    folder = shutil.copytree(Path(__file__).parents[1] / "hass/parlour", hass.folder / "custom_components/parlour")
    (folder / "manifest.json").write_text(json.dumps({"domain": "parlour", "name": "Parlour", "version": "1.0"}))
    with_an_address = CONFIGURATION.replace("{name: Demo,", "{name: Demo, internal_url: 'http://127.0.0.1:8123',")
    (hass.folder / "configuration.yaml").write_text(with_an_address + MORE)
    (hass.folder / "played.jsonl").touch()
    try:
        hass.start()
        for name, area in AREAS.items():
            hass.ask("config/entity_registry/update", entity_id=f"assist_satellite.{name}", area_id=area)
        yield hass
    finally:
        hass.close()


def add_our_pipeline(hass):
    flow = hass.post("/api/config/config_entries/flow", {"handler": "wyoming"})["flow_id"]
    added = hass.post(f"/api/config/config_entries/flow/{flow}", {"host": "127.0.0.1", "port": WAY_OUT_PORT})
    assert added["type"] == "create_entry", added
    engines = {f"{kind}_engine": f"{kind}.voiceagent" for kind in ("conversation", "stt", "tts")}
    languages = dict.fromkeys(("language", "conversation_language", "stt_language", "tts_language"), "en")
    rest = {"name": "Ours", "tts_voice": "voiceagent", "wake_word_entity": None, "wake_word_id": None}
    return hass.ask("assist_pipeline/pipeline/create", **engines, **languages, **rest)["id"]


async def run_pipeline(hass, speech, **fields):
    """Its events by type. Like a voice device, it streams for as long as the pipeline runs."""
    air, events = Air(), {}
    air.say(speech)
    async with connect(f"ws://127.0.0.1:{hass.port}/api/websocket", proxy=None) as websocket:

        async def stream(handler):
            async for block in air.blocks():
                await websocket.send(bytes([handler]) + to_pcm(block))

        run = {"start_stage": "stt", "end_stage": "tts", "input": {"sample_rate": RATE}, **fields}
        for message in ({"type": "auth", "access_token": hass.token}, {"id": 1, "type": "assist_pipeline/run", **run}):
            await websocket.recv()
            await websocket.send(json.dumps(message))
        async with asyncio.timeout(60):
            while "run-end" not in events:
                message = json.loads(await websocket.recv())
                assert message.get("success", True), message
                if event := message.get("event"):
                    events[event["type"]] = event["data"]
                    if event["type"] == "run-start":
                        streaming = asyncio.create_task(stream(event["data"]["runner_data"]["stt_binary_handler_id"]))
        streaming.cancel()
    assert "error" not in events, events
    return events


class Household:
    def __init__(self, hass, app, port):
        self.hass, self.app, self._port, self._seen = hass, app, port, 0

    async def say(self, device, text):
        context = {"conversation_id": device, "satellite_id": f"assist_satellite.{device}"}
        async with AsyncTcpClient("127.0.0.1", self._port) as client, asyncio.timeout(30):
            await client.write_event(Transcript(text, context=context).event())
            return (await client.read_event()).data["text"]

    async def plays(self, *expected):
        """These come next, in any order: each a device, what it does, and some of the words."""

        def fresh():
            lines = (self.hass.folder / "played.jsonl").read_text().splitlines()[self._seen :]
            return sorted(map(json.loads, lines)) if len(lines) >= len(expected) else None

        played = await eventually(fresh, 30)
        self._seen += len(played)
        assert [one[:2] for one in played] == [list(one[:2]) for one in sorted(expected)], played
        assert all(words in (one[2] or "") for one, (*_, words) in zip(played, sorted(expected), strict=True)), played

    def copy(self):
        return self.hass.ask("timer_list/item/list", entity_id="timer_list.puck")["timers"][-1]

    def set_up_box(self, *, available=True, broken=False):
        data = {"available": available, "broken": broken}
        self.hass.ask("call_service", domain="parlour", service="set_up_box", service_data=data)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="Home Assistant needs ffmpeg to speak")
async def test_serving_a_real_home_assistant(hass, house, stack, monkeypatch, tmp_path):
    """One story, since Home Assistant is slow to start."""
    monkeypatch.setattr("voiceagent.abilities.timers.ringer.GAP_S", 600)
    monkeypatch.setattr("voiceagent.frontends.hass.timers.IN_STEP_S", 5)  # a busy machine is no change of time
    hass.expose("lock.poorly_installed_door", "binary_sensor.smoke")
    # A device in the kitchen stands for a voice device there, and has a light for "the lights" to mean.
    device = hass.ask("config/entity_registry/get", entity_id="light.bed_light")["device_id"]
    hass.ask("config/device_registry/update", device_id=device, area_id="kitchen")
    port = free_port()
    connection = {"home_assistant.url": hass.url, "home_assistant.token": hass.token}
    app = await house(**{"wyoming.listen": f"127.0.0.1:{port}"}, **connection)
    dial = partial(asyncio.open_connection, "127.0.0.1", port)
    stack.callback((await asyncio.start_unix_server(partial(relay, dial), hass.folder / WAY_OUT)).close)
    pipeline = await asyncio.to_thread(add_our_pipeline, hass)
    hass.ask("assist_pipeline/pipeline/set_preferred", pipeline_id=pipeline)
    await a_pipeline_runs_on_our_service(hass, pipeline, device, tmp_path)
    await doctor_finds_the_ways_round(hass, pipeline)
    app.start_alerts()
    await eventually(lambda: app.intercom.has_a_speaker)
    home = Household(hass, app, port)
    for part in (timers_are_the_devices_own, others_are_announced, a_failure_rings_elsewhere, alerts_reach_all):
        await part(home)

    await home.say("puck", "set a rice timer for 20 minutes")
    await home.plays(("Puck", "created", "rice"))
    await app.voice_devices.close()
    await home.plays(("Puck", "cancelled", "rice"))


async def a_pipeline_runs_on_our_service(hass, pipeline, device, tmp_path):
    assert hass.state("light.bed_light")["state"] == "off"

    events = await run_pipeline(hass, spoken("Turn on the lights."), pipeline=pipeline, device_id=device)
    assert "lights" in events["stt-end"]["stt_output"]["text"]
    assert hass.state("light.bed_light")["state"] == "on"
    async with httpx2.AsyncClient(trust_env=False, timeout=30) as client:
        answer = await client.get(hass.url + events["tts-end"]["tts_output"]["url"])
    (tmp_path / "answer.mp3").write_bytes(answer.raise_for_status().content)
    reply = events["intent-end"]["intent_output"]["response"]["speech"]["plain"]["speech"]
    assert len(read_recording(tmp_path / "answer.mp3")) == pytest.approx(len(spoken(reply)), rel=0.5)  # said once

    same = {"device_id": device, "conversation_id": events["intent-end"]["intent_output"]["conversation_id"]}
    await run_pipeline(hass, spoken("Now switch it off again."), pipeline=pipeline, **same)
    assert hass.state("light.bed_light")["state"] == "off"


async def doctor_finds_the_ways_round(hass, pipeline):
    config = Config(home_assistant={"url": hass.url, "token": hass.token})
    with pytest.raises(UserError, match=r"Garage Door, Poorly.*“Home Assistant” \(used by Stranger\), make") as found:
        await check_pipelines(config)
    assert "Ours" not in str(found.value)
    assert "Window" not in str(found.value)

    hass.call("input_text.set_value", "input_text.pipeline", value="Ours")
    assert "no voice device uses that" in await check_pipelines(config)
    ours = hass.ask("assist_pipeline/pipeline/get", pipeline_id=pipeline)
    del ours["id"]
    hass.ask("assist_pipeline/pipeline/update", pipeline_id=pipeline, **ours | {"prefer_local_intents": True})
    with pytest.raises(UserError, match=r"“Ours” \(used by .*Puck.*\), turn off “Prefer handling"):
        await check_pipelines(config)
    hass.ask("assist_pipeline/pipeline/update", pipeline_id=pipeline, **ours)
    plain = Config(home_assistant={"url": hass.url, "token": hass.plain_token()})
    assert "Locks were not checked" in await check_pipelines(plain)
    hass.call("input_text.set_value", "input_text.pipeline", value="Home Assistant")


async def timers_are_the_devices_own(home):
    (home.hass.folder / "speech.pcm").write_bytes(to_pcm(spoken("Set a timer for ten minutes.")))
    await asyncio.to_thread(home.hass.ask, "call_service", domain="parlour", service="speak_to_puck")
    await home.plays(("Puck", "created", ""))
    await home.say("puck", "cancel the timer")
    await home.plays(("Puck", "cancelled", ""))

    assert "ring" not in await home.say("puck", "set a pasta timer for 10 minutes")
    await home.plays(("Puck", "created", "pasta"))
    for text, event in {"add 5 minutes to": "time_changed", "pause": "paused", "resume": "unpaused"}.items():
        await home.say("puck", f"{text} the pasta timer")
        await home.plays(("Puck", event, "pasta"))
    assert 800 < home.copy()["remaining"] <= 901
    await home.say("box", "cancel the pasta timer")
    await home.plays(("Puck", "cancelled", "pasta"))

    agenda = home.app.scheduler.agenda
    await home.say("puck", "set a tea timer for 10 minutes")
    await home.plays(("Puck", "created", "tea"))
    home.hass.call("timer_list.cancel_timer", "timer_list.puck", timer_id=home.copy()["timer_id"])
    await home.plays(("Puck", "cancelled", "tea"))
    await eventually(lambda: not agenda.entries)

    await home.say("puck", "set an egg timer for 10 minutes")
    await home.plays(("Puck", "created", "egg"))
    home.app.voice_devices.spoken_to({"satellite_id": "assist_satellite.puck"}).copies._copies.clear()  # as in a crash
    await home.say("puck", "pause the egg timer")
    await home.plays(("Puck", "paused", "egg"))
    await home.say("puck", "resume the egg timer")
    await home.plays(("Puck", "unpaused", "egg"))
    await fall_due(home)
    await home.plays(("Puck", "finished", "egg"))
    await eventually(lambda: agenda.entries[0].state == "told")


async def fall_due(home):
    agenda = home.app.scheduler.agenda
    await agenda.change(lambda entries: [agenda.clock.count_down(entry, 0) for entry in entries if entry.is_ahead])


async def others_are_announced(home):
    await home.say("puck", "remind me in 10 minutes to stir the soup")
    await fall_due(home)
    await home.plays(("Puck", "ask", "stir the soup"))
    await home.say("puck", "stop")
    await home.say("box", "set a nap timer for 10 minutes")
    await fall_due(home)
    await home.plays(("Box", "announce", "nap"))
    await home.say("box", "stop")

    await home.say("box", "turn on do not disturb")
    await home.say("puck", "announce that dinner is ready")
    await home.plays(("Stranger", "announce", "dinner is ready"))
    home.hass.call("lock.unlock", "lock.poorly_installed_door")
    await home.say("puck", "lock the poorly installed door")
    await home.plays(("Puck", "announce", "jam"))


async def a_failure_rings_elsewhere(home):
    home.set_up_box(available=False)
    await eventually(lambda: not home.app.voice_devices.spoken_to({"satellite_id": "assist_satellite.box"}).is_audible)
    assert "not on this device" in await home.say("box", "set a bath timer for 10 minutes")
    home.set_up_box(broken=True)
    await eventually(lambda: home.app.scheduler.watch.room_for(home.app.scheduler.agenda.entries[-1]).area == "Bedroom")
    await fall_due(home)
    await home.plays(("Puck", "ask", "bath"))
    await home.say("puck", "stop")
    home.set_up_box()


async def alerts_reach_all(home):
    """Also the one with do not disturb that has just failed, and the one that answers to another assistant."""
    sensor = {"device_class": "smoke", "friendly_name": "Smoke Sensor"}
    home.hass.post("/api/states/binary_sensor.smoke", {"state": "off", "attributes": sensor})
    await eventually(lambda: "binary_sensor.smoke" in home.app.home.devices)
    home.hass.post("/api/states/binary_sensor.smoke", {"state": "on", "attributes": sensor})
    await home.plays(*((name, "announce", "moke") for name in ("Box", "Puck", "Stranger")))

"""One running app with eight devices, spoken to in real time."""

import asyncio
import base64
import random
from contextlib import AsyncExitStack
from copy import copy
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np
import pytest
import pytest_asyncio
from aioesphomeapi import api_pb2 as pb

from tests.actions.rig import device as home_device
from tests.support import music
from tests.support.esphome_device import WITH_SPEAKER, Device, Fetch, until
from tests.support.speech import recogniser, spoken, voice
from voiceagent.app import App, open_app
from voiceagent.cli.rooms import wyoming_front_ends
from voiceagent.core.audio import RATE
from voiceagent.core.config import load_config
from voiceagent.core.events import TurnFinished
from voiceagent.doctor.satellites import check_rooms

pytestmark = pytest.mark.asyncio(loop_scope="module")
KEY = base64.b64encode(bytes(range(32))).decode()


@dataclass
class House:
    app: App
    devices: dict[str, Device]
    front_ends: AsyncExitStack

    def session(self, area):
        return next((room.session for room in self.app.rooms if room.area == area), None)

    def state(self, device_id):
        return self.app.home.devices[device_id].state

    async def connected(self):
        await until(lambda: all(one.controller and self.session(area) for area, one in self.devices.items()))

    async def reconnected(self, area):
        before = self.session(area)
        await until(lambda: self.session(area) not in (None, before))


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("esphome")
    music.write(folder / "music" / "song.flac", music.tone(440, 30), title="Paper Moon")
    devices = {area: Device() for area in ("Living Room", "Garage", "Garden", "Attic")}
    devices |= {"Kitchen": Device(KEY), "Hall": Device(KEY, container="mp3"), "Office": Device(container="wav")}
    devices["Bedroom"] = Device(features=WITH_SPEAKER)
    async with AsyncExitStack() as stack:
        stack.enter_context(patch("voiceagent.frontends.esphome.driver.REPLY_FETCHED_WITHIN_S", 30))
        config = ""
        for area, device in devices.items():
            await stack.enter_async_context(device)
            config += f'[[rooms]]\narea = "{area}"\nesphome = "{device.address}"\n'
            config += f'key = "{KEY}"\n' * bool(device.key)
        (folder / "config.toml").write_text(config, "utf-8")
        settings = {"data_dir": folder, "llm.server": "off", "store.keyring": False, "music.folder": folder / "music"}
        settings |= {f"deadlines_ms.{stage}": 60_000 for stage in ("route", "tools", "recognition", "first_sound")}
        app = await stack.enter_async_context(open_app(load_config(folder / "config.toml", settings)))
        app._engines._recogniser, app._engines._voice = copy(recogniser()), voice()
        await app.warm_router()
        house = House(app, devices, await stack.enter_async_context(AsyncExitStack()))
        await house.front_ends.enter_async_context(wyoming_front_ends(app))
        app.start_alerts()
        yield house


@pytest_asyncio.fixture(loop_scope="module")
async def house(running):
    await running.connected()
    for area, device in running.devices.items():
        running.session(area).attention.sleep()
        device.forget()
    await until(lambda: all(device.state == "idle" for device in running.devices.values()))
    for device in running.devices.values():
        device.forget()
    return running


async def ask(device, text, wake_word=""):
    """Until the reply is over, and the device listens again."""
    count = len(device.got("INTENT_END"))
    device.say(spoken(text), wake_word)
    await until(lambda: len(device.got("INTENT_END")) > count and device.state == "listening")


async def words_in(fetch):
    await until(lambda: fetch.is_whole)
    return (await recogniser().transcribe(fetch.decoded()[1])).text.lower()


async def test_a_command_and_a_question_after_it_with_no_wake_word(house):
    kitchen = house.devices["Kitchen"]
    await ask(kitchen, "Turn on the light.", "Okay Nabu")
    assert house.state("light.kitchen") == "on"
    expected = "RUN_START STT_START STT_VAD_START STT_VAD_END STT_END INTENT_START INTENT_PROGRESS TTS_START INTENT_END"
    assert [name for name, _ in kitchen.events][:11] == [*expected.split(), "TTS_END", "RUN_END"]
    [reply] = kitchen.speech
    assert reply.url == kitchen.got("RUN_START")[0]["url"]
    assert reply.decoded()[0] == ("flac", 48_000, 1)
    assert (await Fetch(reply.url).run()).status == 404
    await ask(kitchen, "Is the front door locked?", None)
    assert "locked" in await words_in(kitchen.speech[1])


async def test_only_a_harmless_command_ends_at_a_short_pause(house):
    async def pause_after(area, text):
        with next(room for room in house.app.rooms if room.area == area).events.subscribe() as queue:
            house.devices[area].say(spoken(text), "")
            async with asyncio.timeout(30):
                while not isinstance(event := await queue.get(), TurnFinished):
                    pass
        return event.turn.timings_ms["end_of_turn"]

    asked = pause_after("Office", "Turn off the desk lamp."), pause_after("Attic", "Lock the front door.")
    assert await asyncio.gather(*asked) == [300, 500]


async def test_a_confirmation(house):
    hall = house.devices["Hall"]
    await ask(hall, "Unlock the front door.")
    assert house.state("lock.front_door") == "locked"
    assert hall.speech[0].decoded()[0][0].startswith("mp3")
    hall.say(spoken("Yes, go ahead."), None)
    await until(lambda: house.state("lock.front_door") == "unlocked")


async def test_two_rooms_speak_at_once_while_others_stall_flood_and_send_rubbish(house):
    devices = house.devices
    devices["Garage"].is_stalled = True
    devices["Garage"].say(spoken("Open the garage door."), "")
    back = [asyncio.create_task(house.reconnected(area)) for area in ("Garden", "Attic")]
    asking = asyncio.gather(
        ask(devices["Office"], "Turn on the desk lamp."), ask(devices["Bedroom"], "Turn on the light.")
    )
    await asyncio.sleep(0.3)
    devices["Garden"].say(np.zeros(0), "")
    for _ in range(8000):
        devices["Garden"].send(pb.VoiceAssistantAudio(data=b"\x7f" * 999))
    devices["Attic"].controller.writer.write(b"\7" + random.Random(1).randbytes(5000))
    await asyncio.gather(asking, *back)
    assert (house.state("light.desk"), house.state("light.bedroom")) == ("on", "on")
    assert "okay" in await words_in(devices["Office"].speech[0])
    pcm = np.frombuffer(devices["Bedroom"].pcm, "<i2").astype(np.float32) / 32768
    assert "okay" in (await recogniser().transcribe(pcm)).text.lower()
    assert not devices["Bedroom"].overflowed
    assert [area for area, device in devices.items() if device.speech] == ["Office"]


async def test_one_of_two_that_hear_the_wake_word_answers(house):
    pair = house.devices["Living Room"], house.devices["Kitchen"]
    for device in pair:
        device.say(spoken("What time is it?"))
    await until(lambda: any(device.speech for device in pair))
    winner, loser = sorted(pair, key=lambda device: not device.speech)
    assert [error["code"] for error in loser.got("ERROR")] == ["duplicate_wake_up_detected"]
    assert loser.got("RUN_END")
    assert not loser.speech
    await until(lambda: winner.speech[0].body)
    winner.press_stop()
    assert await until(lambda: winner.got("INTENT_END")) == [{"continue_conversation": "0"}]


async def test_timers_are_shown_restored_and_left_to_the_device_to_ring(house):
    device, tools = house.devices["Living Room"], house.app.scheduler.agenda
    await house.session("Living Room").answer("set a pasta timer for ten minutes")
    [timer] = (await until(lambda: device.timers)).values()
    assert (timer.name, timer.total_seconds, timer.is_active) == ("pasta", 600, True)
    device.restart()
    [again] = (await until(lambda: device.timers)).values()
    assert again.timer_id == timer.timer_id
    assert again.seconds_left < 600

    async def change(**values):
        await tools.change(lambda entries: vars(entries[0]).update(values))

    await change(state="paused", left=100)
    await until(lambda: not device.timers[timer.timer_id].is_active)
    device.forget()
    await change(state="waiting", boot="", ends=tools.clock.wall(), since=0)
    await until(lambda: "FINISHED" in device.timer_events and tools.entries[0].state == "told")
    assert ["pasta" in said.text for said in device.announcements] == [True]
    assert tools.entries[0].rings_for < 100  # we do not ring on beside it
    await tools.change(list.clear)


async def test_a_timer_is_announced_once_speech_may_have_ended_the_devices_bell(house):
    device, session = house.devices["Attic"], house.session("Attic")
    agenda = house.app.scheduler.agenda

    async def run_out(name):
        await agenda.change(list.clear)
        await session.answer(f"set a {name} timer for ten minutes")
        await agenda.change(lambda entries: vars(entries[0]).update(boot="", ends=agenda.clock.wall(), since=0))
        await until(lambda: agenda.entries[0].state == "told")

    await run_out("rice")
    await run_out("tea")
    assert device.timer_events.count("FINISHED") == 1
    assert agenda.entries[0].rings_for > 100
    assert "tea" in device.announcements[-1].text
    await agenda.change(list.clear)


async def test_a_safety_alert_is_said_whole_on_every_device_with_a_player(house):
    listening, ringing = house.devices["Garden"], house.devices["Office"]
    listening.say(np.zeros(0), "")
    await until(lambda: listening.got("STT_START"))
    listening.reports_silent_runs, listening.lag_s = True, 0.4
    house.app.home.links[0].put(home_device("binary_sensor.cellar", "on", device_class="smoke"))
    await until(lambda: ringing.speech and ringing.speech[0].body)
    ringing.drop_the_sound()
    players = [device for device in house.devices.values() if device.features != WITH_SPEAKER]
    await until(lambda: all(device.speech and device.speech[-1].is_whole for device in players))
    assert {said.text for one in players for said in one.announcements} == {"Warning: the Cellar has detected smoke."}
    for device in (listening, ringing):
        words = await words_in(device.speech[-1])
        assert "warning" in words
        assert "smoke" in words


async def test_a_reminder_that_is_stopped_on_the_device_rings_no_more(house, monkeypatch):
    monkeypatch.setattr("voiceagent.abilities.timers.ringer.GAP_S", 0.1)
    device, session = house.devices["Garage"], house.session("Garage")
    await session.answer("remind me in 1 second to stir")
    await until(lambda: any("stir" in said.text and said.start_conversation for said in device.announcements))
    await until(lambda: device.speech[-1].body)
    device.press_stop()
    device.forget()
    await asyncio.sleep(1)
    assert not device.announcements
    await house.app.scheduler.agenda.change(list.clear)


async def test_an_announcement_takes_over_from_an_open_microphone(house):
    device = house.devices["Garden"]
    device.say(np.zeros(0), "")
    await until(lambda: device.got("STT_START"))
    assert await house.session("Garden").tell("Dinner is ready.")
    assert device.got("RUN_END")
    assert [(said.text, said.start_conversation) for said in device.announcements] == [("Dinner is ready.", True)]
    assert "dinner is ready" in await words_in(device.speech[0])


async def test_it_listens_on_after_a_message_between_a_manuals_steps(house):
    device, session = house.devices["Hall"], house.session("Hall")
    device.say(np.zeros(0), "")
    await until(lambda: session.attention.is_addressed)
    session.attention.doubt()
    session.attention.guided(asyncio.get_running_loop().time())
    assert await session.tell("Hello.")
    assert device.announcements[0].start_conversation


async def test_a_message_from_another_room(house):
    await house.session("Attic").answer("announce in the hall that lunch is on the table")
    [said] = await until(lambda: house.devices["Hall"].announcements)
    assert "lunch is on the table" in said.text.lower()
    assert not house.devices["Kitchen"].announcements


async def test_music_plays_and_pauses_on_the_rooms_own_device(house):
    device, session = house.devices["Office"], house.session("Office")
    await session.answer("play paper moon")
    await until(lambda: device.music and len(device.music[0].body) > 300_000)
    [(player, change)] = (await session.answer("pause")).changes.items()
    assert (house.app.home.devices[player].area, change) == ("Office", {"state": "paused"})
    form, sound = device.music[0].decoded()
    assert form == ("pcm_s16le", 48_000, 2)
    assert np.abs(np.fft.rfft(sound[:RATE])).argmax() == 440
    assert (await Fetch(device.music[0].url).run()).status == 404
    await session.answer("resume")
    await until(lambda: len(device.music) == 2 and device.music[1].body)
    device.send(pb.MediaPlayerStateResponse(key=7, state=3))  # its own button
    await until(lambda: house.state(player) == "paused")


@pytest.mark.parametrize("cut", ["press_stop", "restart"])
async def test_half_a_request_is_not_carried_out(house, cut):
    device = house.devices["Living Room"]
    device.say(np.concatenate([spoken("Turn on the coffee maker")[: -RATE // 4], spoken("in ten minutes.")]), "")
    await until(lambda: len(device._to_say) < len(spoken("in ten minutes.")) - RATE // 8)
    getattr(device, cut)()
    await (house.reconnected("Living Room") if cut == "restart" else asyncio.sleep(1.5))
    assert house.state("switch.coffee_maker") == "off"
    assert not device.speech


async def test_the_listener_offers_nothing_else_and_to_nobody_else(house):
    device = house.devices["Attic"]
    device.say(np.zeros(0), "")
    [start] = await until(lambda: device.got("RUN_START"))
    root = start["url"].rpartition("/")[0]
    assert root.startswith("http://127.0.0.1:")
    for path in ("/", "/../config.toml", "/" + "a" * 32 + ".flac"):
        assert (await Fetch(root + path).run()).status == 404
    assert not (await Fetch(root + "/" + "a" * 9000).run()).is_whole
    device.press_stop()
    await until(lambda: device.got("RUN_END"))
    assert (await Fetch(start["url"]).run()).status == 404


async def test_doctor_leaves_devices_in_use_alone(house):
    assert "Kitchen" in await check_rooms(house.app.config)


async def test_our_own_restart_in_mid_turn(house):
    device = house.devices["Kitchen"]
    device.say(spoken("Turn off the kitchen light."), "")
    await until(lambda: device.got("STT_VAD_START"))
    await house.front_ends.aclose()
    await until(lambda: not device.controller)
    await house.front_ends.enter_async_context(wyoming_front_ends(house.app))
    await house.connected()
    device.say(spoken("Turn on the hall light."), "")
    await until(lambda: house.state("light.hall") == "on")

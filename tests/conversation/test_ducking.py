"""Lowering the room's music: the real session and home around a scripted player, and then the whole app."""

import asyncio
from contextlib import asynccontextmanager, suppress
from functools import partial

import pytest

from tests.support.clock import now, on_virtual_clock
from tests.support.hass import eventually
from tests.support.stage import conversation
from voiceagent.home.device import Device
from voiceagent.home.home import Home
from voiceagent.home.link import Refused

RADIO = "media_player.radio"


class Hifi:
    """Takes its commands in order, and reports each `lag_s` later."""

    def __init__(self, lag_s=0.1, **device):
        self.home, self.sent, self.shown = Home(), [], set()
        self.lag_s, self.refuses, self.ignores, self.steps = lag_s, (), 0, lambda was, volume: [volume]
        self.link = self.home.attach("mqtt", self)
        usual = {"area": "Den", "state": "playing", "attributes": {"volume": 40}}
        self.link.put(Device(RADIO, "Radio", **usual | device))
        self.link.went_up()
        self.ducking = self.home.ducking

    @property
    def volume(self):
        return self.link.devices[RADIO].attributes["volume"]

    def by_hand(self, **values):
        self.link.report(RADIO, values)

    def call(self, who="me"):
        self.ducking.hold(who, "Den", called=True)

    async def send(self, device, wanted):
        if wanted.get("volume") in self.refuses:
            raise Refused
        self.sent.append(wanted.get("volume", wanted.get("state")))
        self.ignores -= 1
        if self.ignores < 0:
            reports = [{"volume": v} for v in self.steps(self.volume, wanted["volume"])] if "volume" in wanted else []
            for n, values in enumerate(reports or [wanted]):
                delay = self.lag_s + n / 10 + len(self.sent) / 1e6
                asyncio.get_running_loop().call_later(delay, self.link.report, RADIO, values)
        return False


@asynccontextmanager
async def playing(**options):
    hifi = Hifi(**options)
    with hifi.home.watch(lambda _, device: hifi.shown.add(device.attributes["volume"])):
        yield hifi
        await asyncio.sleep(60)
    assert hifi.home.devices[RADIO].attributes["volume"] == hifi.volume


@asynccontextmanager
async def room(**settings):
    async with playing() as hifi, conversation(hears_itself=False, **settings) as stage:
        stage.session.focus.lower = partial(hifi.ducking.hold, stage.session, "Den")
        stage.session.focus.restore = partial(hifi.ducking.release, stage.session)
        yield stage, hifi


@on_virtual_clock
async def test_it_is_low_from_the_wake_word_until_the_follow_ups_are_over():
    async with room(wake_word=True) as (stage, hifi):
        await stage.say("blah blah", then=2)
        assert not hifi.sent
        await stage.call(then=0.3)
        assert hifi.volume == 12
        await stage.say("switch on", then=5)
        await stage.say("switch off", then=6)
        assert hifi.volume == 12 and len(stage.turns) == 2
        await asyncio.sleep(3)
        assert (hifi.sent, hifi.shown) == ([12, 40], {40})


@pytest.mark.parametrize("ending", ["silence", "failure", "mute", "the room closes"])
@on_virtual_clock
async def test_the_level_comes_back_however_the_turn_ends(ending):
    async with room(wake_word=True) as (stage, hifi):
        await stage.call(then=0.3)
        if ending == "failure":
            stage.responder.error = stage.voice.error = RuntimeError()
            await stage.say("switch on")
        elif ending == "mute":
            stage.session.toggle_mute()
        if ending != "the room closes":
            await asyncio.sleep(1 if ending == "mute" else 12)
            assert hifi.volume == 40
    assert hifi.sent == [12, 40]


@on_virtual_clock
async def test_with_an_open_microphone_noise_lowers_nothing_and_an_answer_does():
    async with room(wake_word=True, wake={"enabled": False}) as (stage, hifi):
        for _ in range(3):
            await stage.say("", then=2)
        assert not hifi.sent
        await stage.say("story", then=3)
        assert hifi.volume == 12
        await asyncio.sleep(20)
        assert hifi.volume == 40
        await hifi.home.send(RADIO, {"volume": 60})
        await stage.session.answer("louder")
        assert hifi.sent == [12, 40, 60]


@on_virtual_clock
async def test_a_microphone_opened_by_hand_and_a_satellite_s_own_wake_word_are_calls():
    async with room() as (stage, hifi):
        stage.session.focus.listen(True, by_hand=True)
        await asyncio.sleep(10)
        stage.session.wake()
        await asyncio.sleep(10)
        assert hifi.sent == [12, 40, 12, 40]


@on_virtual_clock
async def test_it_stays_low_between_a_timer_s_rings():
    async with room(wake_word=True) as (stage, hifi):
        for again in (False, True, True):
            await stage.session.ring("Time is up.", again=again)
            await asyncio.sleep(5)
    assert hifi.sent == [12, 40]


@on_virtual_clock
async def test_a_player_that_hangs_does_not_delay_the_answer():
    async def answered_after(hangs):
        async with room(wake_word=True) as (stage, hifi):
            if hangs:
                hifi.send = lambda *_: asyncio.Event().wait()
            began = now()
            await stage.call()
            await stage.say("switch on", then=3)
            return stage.speaker.played[0][0] - began

    assert await answered_after(True) == pytest.approx(await answered_after(False), abs=0.02)


@pytest.mark.parametrize("lag_s", [0, 0.1, 2, 8])
@pytest.mark.parametrize("held_s", [0, 0.05, 1, 10])
@pytest.mark.parametrize("asked", [None, 12, 40, 50])
@on_virtual_clock
async def test_whatever_crosses_the_level_ends_as_it_was_or_as_it_was_asked_for(lag_s, held_s, asked):
    async with playing(lag_s=lag_s) as hifi:
        hifi.call()
        await asyncio.sleep(held_s)
        if asked:
            await hifi.home.send(RADIO, {"volume": asked})
        hifi.ducking.release("me")
        await asyncio.sleep(held_s)
        hifi.call()
        await asyncio.sleep(held_s)
        hifi.ducking.release("me")
    assert hifi.volume == (asked or 40)


@pytest.mark.parametrize("volume", [13, 5, 40, 70])
@on_virtual_clock
async def test_a_volume_set_by_hand_stays(volume):
    async with playing() as hifi:
        hifi.call()
        await asyncio.sleep(1)
        hifi.by_hand(volume=volume)
        assert hifi.home.devices[RADIO].attributes["volume"] == volume
        hifi.ducking.release("me")
    assert (hifi.sent, hifi.volume) == ([12], volume)


@pytest.mark.parametrize(
    "steps", [lambda was, to: [(was + to) // 2, to], lambda _, to: [round(to / 10) * 10]], ids=["fades", "coarse"]
)
@on_virtual_clock
async def test_a_fade_or_a_coarse_scale_is_not_taken_for_a_hand(steps):
    async with playing() as hifi:
        hifi.steps = steps
        hifi.call()
        await asyncio.sleep(5)
        hifi.ducking.release("me")
    assert (hifi.sent, hifi.volume, hifi.shown) == ([12, 40], 40, {40})


@pytest.mark.parametrize("mishap", ["paused", "away", "off", "a refused change", "a lost command"])
@on_virtual_clock
async def test_the_level_comes_back_after(mishap):
    async with playing() as hifi:
        hifi.call()
        await asyncio.sleep(1)
        hifi.refuses, hifi.ignores = (90,), mishap == "a lost command"
        if mishap == "away":
            hifi.link.went_down("")
        elif mishap in ("paused", "off"):
            hifi.by_hand(state=mishap)
        elif mishap == "a refused change":
            with suppress(Refused):
                await hifi.home.send(RADIO, {"volume": 90})
        hifi.ducking.release("me")
        await asyncio.sleep(100)
        assert hifi.volume == (12 if mishap in ("away", "off") else 40)
        hifi.link.went_up()
        hifi.by_hand(state="idle")
    assert (hifi.volume, hifi.shown) == (40, {40})


@on_virtual_clock
async def test_a_player_gets_its_level_back_before_it_is_turned_off():
    async with playing() as hifi:
        hifi.call()
        await asyncio.sleep(1)
        await hifi.home.send(RADIO, {"state": "off"})
    assert hifi.sent == [12, 40, "off"]


@on_virtual_clock
async def test_overlapping_turns_restore_once_and_so_does_stopping():
    async with playing() as hifi:
        for who in ("satellite", "browser"):
            hifi.call(who)
            await asyncio.sleep(1)
        hifi.ducking.release("satellite")
        await asyncio.sleep(5)
        assert hifi.volume == 12
        await hifi.ducking.close()
        assert hifi.volume == 40
        hifi.call()
    assert hifi.sent == [12, 40]


@pytest.mark.parametrize(
    "device",
    [{"denied": True}, {"area": "Hall"}, {"state": "paused"}, {"reports": False}, {"attributes": {"volume": None}}],
)
@on_virtual_clock
async def test_some_players_are_left_alone(device):
    async with playing(**device) as hifi:
        hifi.call()
    assert not hifi.sent


async def test_commands_questions_and_undo_know_only_the_real_level(start):
    player = f"{{id: {RADIO}, name: Radio, area: Den, state: playing, attributes: {{volume: 40}}}}"
    talk = await start(f"areas: [{{name: Den}}]\ndevices: [{player}]", "Den")

    async def becomes(volume):
        await eventually(lambda: talk.home.source_of(RADIO)[1].attributes["volume"] == volume)

    async def call(low):
        await eventually(lambda: not talk.home.ducking._lowered)
        talk.session.focus.lower(called=True)
        await becomes(low)

    await call(12)
    turn = await talk("what's the volume of the radio?")
    assert "40" in turn.reply and not turn.changes
    assert not (await talk("undo")).changes
    assert (await talk("louder")).changes == {RADIO: {"volume": 50}}
    await call(15)
    assert (await talk("undo")).changes == {RADIO: {"volume": 40}}
    await call(12)
    assert (await talk("set the radio's volume to 12 percent")).changes == {RADIO: {"volume": 12}}
    await talk("undo")
    await call(12)
    assert (await talk("pause")).changes == {RADIO: {"state": "paused"}}
    talk.session.focus.restore()
    await becomes(40)
    assert (await talk("undo")).changes == {RADIO: {"state": "playing"}}

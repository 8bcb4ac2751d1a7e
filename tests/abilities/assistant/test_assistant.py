import asyncio
from datetime import datetime

import numpy as np
import pytest

from tests.actions.rig import Rig, device
from tests.support.clock import on_virtual_clock
from tests.support.stage import conversation
from voiceagent.core.config import load_config
from voiceagent.core.errors import UserError
from voiceagent.core.language import Language
from voiceagent.dialogue.alerts import Alerts

NIGHTS = '[quiet_hours]\nstart = "22:00"\nend = "7:00"\nvolume = 40'
TV = "devices: [{id: media_player.tv, name: TV, area: Living Room, state: '%s', attributes: {volume: 30}}]"


@pytest.mark.parametrize(
    ("lines", "level"),
    [
        (["could you speak up"], 90),
        (["you're much too loud"], 50),
        (["talk more quietly", "a bit more", "quieter"], 50),
        (["set your volume to 3"], 30),
        (["your volume to 35 percent"], 35),
        (["set your volume to 900"], 100),
        (["hall light on", "lower your voice", "undo"], 80),
    ],
)
async def test_its_volume_lasts_and_is_no_devices(start, lines, level):
    assert not (await (await start())(*lines)).changes
    talk = await start()
    assert (await talk("what's your volume")).reply == f"My volume is {level} percent."
    assert talk.app.loudness.level("Kitchen") == 80


async def test_it_never_falls_silent(talk):
    assert (await talk("set your volume to zero")).reply.startswith("My volume is 10 percent. I go no lower")
    assert talk.session.at_volume(np.ones(1, np.float32), "speech")[0] > 0.03


@pytest.mark.parametrize(("state", "tool"), [("playing", "adjust"), ("off", "set_own_volume")])
async def test_a_plain_volume_is_a_players_while_one_is_on(start, state, tool):
    assert (await (await start(TV % state))("volume down")).calls[0].call.tool == tool


async def test_louder_speech_stays_within_full_scale(talk):
    await talk("your volume to maximum")
    soft, peak = talk.session.at_volume(np.array([0.1, 0.9], np.float32), "speech")
    assert soft > 0.24 and peak < 1


async def test_quiet_hours_soften_only_speech_and_only_for_the_night(start):
    talk = await start(config=NIGHTS)
    loudness = talk.app.loudness

    def levels(day, hour):
        loudness.now = lambda: datetime(2027, 1, day, hour)
        return [loudness.level("Living Room", purpose) for purpose in ("speech", "ring", "warning")]

    levels(1, 12)
    await talk("set your volume to 60 percent")
    assert (levels(1, 21), levels(1, 22)) == ([60, 60, 80], [40, 60, 80])
    assert (await talk("speak up")).reply == "My volume is 50 percent until quiet hours end."
    assert (levels(2, 6), levels(2, 7), levels(2, 23)) == ([50, 60, 80], [60, 60, 80], [40, 60, 80])


@on_virtual_clock
async def test_all_sound_passes_through_the_volume():
    async with conversation(microphone=False) as stage:
        purposes = []
        stage.session.at_volume = lambda samples, purpose: purposes.append(purpose) or samples
        await stage.session.answer("hello")
        stage.session.announce("Smoke.", warning=True)
        await stage.session.drain()
        stage.speaker.write = lambda *_: None  # the scripted speaker knows only the scripted voice
        await stage.session.ring("Time.")
    assert purposes == ["speech", "warning", "ring", "ring"]


@on_virtual_clock
async def test_in_quiet_hours_news_waits_and_warnings_do_not():
    rig, warnings, quiet = Rig(device("binary_sensor.attic", device_class="smoke")), [], True
    task = asyncio.create_task(Alerts(rig.home, Language(), rig.announced.append, warnings.append, lambda: quiet).run())
    await asyncio.sleep(1)
    rig.link.report("binary_sensor.attic", {"state": "on"})
    rig.link.went_down("gone")
    await asyncio.sleep(600)
    assert (rig.announced, warnings) == ([], ["Warning: the Attic has detected smoke."])
    quiet = False
    await asyncio.sleep(1)
    assert rig.announced == ["I can't reach the MQTT broker right now."]
    task.cancel()


@pytest.mark.parametrize(
    ("text", "advice"),
    [('start = "10pm"\nend = "07:00"', "24-hour clock"), ('start = "22:00"', "both a start and an end")],
)
def test_bad_quiet_hours_are_explained(tmp_path, text, advice):
    (tmp_path / "config.toml").write_text(f"[quiet_hours]\n{text}")
    with pytest.raises(UserError, match=advice):
        load_config(tmp_path / "config.toml")


async def test_it_claims_only_what_this_home_allows(start):
    home = "devices: [{id: fan.desk, state: 'off'}, {id: lock.shed, state: locked}]"
    reply = (await (await start(home, area=None, config='[devices."lock.shed"]\ndeny = true'))("what can you do")).reply
    assert reply.startswith("I can control your fans.") and "timers" in reply
    assert not any(word in reply for word in ("lock", "light", "weather", "questions"))
    reply = (await (await start())("help")).reply
    assert "demo home" in reply and "weather" in reply


async def test_in_mandarin(start):
    talk = await start(language="zh-CN")
    assert (await talk("你说话小声一点", "再小一点")).reply == "我的音量现在是百分之60。"
    assert (await talk("把你的音量调到百分之四十五")).reply == "我的音量现在是百分之45。"
    assert "查天气" in (await talk("你会做什么")).reply


@pytest.mark.parametrize(
    ("language", "said", "reply"),
    [
        ("en", "stop listening", "can't mute"),
        ("en", "please mute the microphone", "can't mute"),
        ("en", "start listening", "or unmute"),
        ("zh-CN", "关掉麦克风", "不能这样静音"),
    ],
)
async def test_a_microphone_that_it_cannot_mute_is_not_said_to_be_muted(start, language, said, reply):
    turn = await (await start(language=language))(said)
    assert reply in turn.reply and not turn.calls


async def test_its_hint_may_be_taken_literally(start):
    assert (await (await start())("what can I do?")).calls[0].call.tool == "about_yourself"

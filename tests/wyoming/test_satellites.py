"""Driving satellites, with real speech over real sockets."""

import asyncio

import numpy as np
import pytest
from wyoming.audio import AudioChunk
from wyoming.event import Event

from tests.support.speech import recogniser, spoken
from tests.wyoming.parts import PlainSatellite, eventually, free_port
from voiceagent.conversation import wake_contest
from voiceagent.conversation.wake_contest import Entrant, WakeContest
from voiceagent.core.audio import RATE, to_pcm
from voiceagent.core.errors import UserError
from voiceagent.core.events import Events
from voiceagent.frontends.wyoming import driver
from voiceagent.speech.recogniser import _start_alike


def lit(app):
    return {id for id, device in app.home.devices.items() if device.kind == "light" and device.state == "on"}


def areas(app):
    return sorted(room.area for room in app.rooms)


async def test_each_room_has_its_own_conversation_while_another_is_stalled(house, stack, monkeypatch):
    monkeypatch.setattr(wake_contest, "ONE_SAYING_S", 0)  # or a call that is heard late contends with the next
    kitchen, office, stalled = [await stack.enter_async_context(PlainSatellite()) for _ in range(3)]
    app = await house({"Kitchen": kitchen.address, "Office": office.address, "Hall": stalled.address})
    before, on, it = lit(app), spoken("Turn on the lights."), spoken("Make it blue.")
    message = spoken("Tell the kitchen that dinner is ready.")
    stalled.writer.transport.pause_reading()
    next(room for room in app.rooms if room.area == "Hall").session.announce("Nobody will hear this.")

    await kitchen.call(on)
    await eventually(lambda: kitchen.texts("transcribe"))
    await office.call(message)
    await eventually(lambda: "dinner is ready" in kitchen.said and office.said.endswith("."))
    assert lit(app) - before == {"light.kitchen"}
    assert not kitchen.streaming and "From the Office" in kitchen.said and "Kitchen" in office.said
    assert "done" in (await recogniser().transcribe(kitchen.sound)).text.lower()

    await kitchen.call(it)  # over the message, which gives way
    await eventually(lambda: app.home.devices["light.kitchen"].attributes["color"] == "blue")
    assert app.home.devices["light.desk"].attributes["color"] == "white"


async def test_of_two_that_hear_one_wake_word_the_nearer_answers(house, stack, monkeypatch):
    monkeypatch.setattr(wake_contest, "GATHER_S", 2)  # a busy machine may hear them that far apart
    monkeypatch.setattr(wake_contest, "ONE_SAYING_S", 60)
    far, near = [await stack.enter_async_context(PlainSatellite(wakes_itself=False)) for _ in range(2)]
    app = await house({"Kitchen": far.address, "Office": near.address})
    before = lit(app)
    speech = np.concatenate([np.zeros(16_000, np.float32), spoken("Hey Jarvis."), spoken("Turn on the lights.")])
    far.air.say(speech * 0.4)
    near.air.say(speech)
    await eventually(lambda: near.said)
    assert lit(app) - before == {"light.desk"}
    assert near.texts("detection") and not (far.said or far.texts("detection"))


async def test_the_later_of_two_that_wake_themselves_is_let_go(house, stack, monkeypatch):
    monkeypatch.setattr(wake_contest, "ONE_SAYING_S", 60)
    monkeypatch.setattr(driver, "AFTER_WAKE_S", 60)
    first, second = [await stack.enter_async_context(PlainSatellite()) for _ in range(2)]
    await house({"Kitchen": first.address, "Office": second.address})
    await first.call()
    await eventually(lambda: first.texts("transcribe"))
    await second.call()
    await eventually(lambda: not second.streaming)
    assert first.streaming and second.texts("transcript") == [""]


async def test_a_loser_that_was_awake_does_not_hear_the_request():
    contest, sound = WakeContest(), np.ones(160, np.float32)

    async def hear(level):
        async def microphone():
            yield sound * level
            yield sound * level

        entrant, calls = Entrant(contest, "Hey Jarvis"), iter([True, False])
        blocks = [block async for block in entrant.listen(microphone(), lambda _: next(calls))]
        return entrant.hears(sound), bool(blocks[-1].any())

    contest.entrants.add(Entrant(contest, "a third"))
    assert await asyncio.gather(hear(0.1), hear(0.5)) == [(False, False), (True, True)]


async def test_a_wake_word_with_nothing_after_it_ends_the_stream(house, stack, monkeypatch):
    monkeypatch.setattr(driver, "AFTER_WAKE_S", 0.2)
    satellite = await stack.enter_async_context(PlainSatellite())
    await house({"Kitchen": satellite.address})
    await satellite.call()
    await eventually(lambda: not satellite.streaming)
    assert not satellite.said


@pytest.mark.parametrize(
    "nonsense",
    [
        b"GET / HTTP/1.1\r\n",
        b"[1]\n",
        b'{"type": "audio-chunk", "payload_length": 9999999999}\n',
        b'{"type": "audio-chunk", "data": {"rate": 0, "width": 2, "channels": 1}}\n',
        b"",
    ],
)
async def test_a_satellite_that_fails_has_its_room_closed_and_comes_back(house, stack, caplog, nonsense):
    satellite = await stack.enter_async_context(PlainSatellite())
    app = await house({"Kitchen": satellite.address, "Office": f"127.0.0.1:{free_port()}"})
    (before,) = app.rooms
    satellite.writer.write(nonsense) if nonsense else satellite.writer.close()
    await eventually(lambda: app.rooms and app.rooms != [before])
    assert areas(app) == ["Kitchen"] and len(app.scheduler.watch._ringers) == 1
    assert not [record for record in caplog.records if record.exc_info]


async def test_a_microphone_that_dies_in_mid_sentence_does_not_hold_the_room(house, stack, monkeypatch):
    satellite = await stack.enter_async_context(PlainSatellite())
    app = await house({"Kitchen": satellite.address})
    before, speech = lit(app), spoken("Turn on the lights in the bedroom.")
    await satellite.call()
    satellite.streaming = False
    await eventually(lambda: satellite.texts("transcribe"))
    await satellite.send(AudioChunk(RATE, 2, 1, to_pcm(np.pad(speech[:RATE], (RATE // 2, 0)))).event())
    await eventually(lambda: satellite.texts("voice-started"))
    monkeypatch.setattr(driver, "STALLED_S", 0)
    await eventually(lambda: satellite.connections == 2)
    assert lit(app) == before


async def test_a_message_that_a_lost_satellite_never_said_is_owned_up_to(house, stack):
    satellite = await stack.enter_async_context(PlainSatellite())
    app = await house({"Kitchen": satellite.address})
    office = app.open_room("Office", events := Events())
    with events.subscribe() as queue:
        await office.answer("tell the kitchen that the parcel has come, and that it is standing in the rain")
        satellite.writer.transport.pause_reading()
        await eventually(lambda: any("didn't reach the Kitchen" in getattr(e, "text", "") for e in queue._queue))


async def test_a_satellite_with_no_speaker_is_not_said_to_have_one(house, stack):
    satellite = await stack.enter_async_context(PlainSatellite(wakes_itself=False, has_speaker=False))
    app = await house({"Kitchen": satellite.address})
    await satellite.send(Event("ping", {"text": "here?"}))
    await eventually(lambda: satellite.texts("pong") == ["here?"])
    assert "no speaker" in (await app.open_room("Office", Events()).answer("tell the kitchen hello")).reply


async def test_a_timer_rings_at_the_satellite_where_it_was_set(house, stack):
    kitchen, office = [await stack.enter_async_context(PlainSatellite()) for _ in range(2)]
    app = await house({"Kitchen": kitchen.address, "Office": office.address})
    app.start_alerts()
    await next(room for room in app.rooms if room.area == "Office").session.answer("set a timer for 1 second")
    office.events.clear()
    await eventually(lambda: "timer" in office.said)
    assert not kitchen.texts("audio-start")


async def test_a_timer_waits_for_the_only_speaker_to_come_back(house):
    app = await house({"kitchen": f"127.0.0.1:{free_port()}"})
    app.open_room(None, Events())  # a screen
    kitchen = app.open_room("Kitchen", Events())
    await kitchen.answer("set a timer for an hour")
    app.close_room(kitchen)
    (entry,) = app.scheduler.agenda.entries
    for late_s, is_taken in ((10, False), (110, True)):
        app.scheduler.agenda.clock.count_down(entry, -late_s)
        assert app.scheduler.watch._needs_care(entry) == is_taken


async def test_one_satellite_cannot_be_in_two_rooms(house):
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(UserError, match="twice"):
        await house({"Kitchen": address, "Office": f"tcp://{address}"})


def test_two_rooms_that_begin_with_the_same_silence_share_no_guess():
    one, other = (np.pad(spoken(text), (16_000, 0)) for text in ("Make it blue.", "Turn on the lights."))
    assert not _start_alike(one, other) and _start_alike(other[:20_000], other)

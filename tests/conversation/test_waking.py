"""The wake word, follow-ups and muting, through the real session in virtual time."""

from asyncio import sleep

import pytest

from tests.support.clock import on_virtual_clock
from tests.support.stage import conversation
from voiceagent.core.events import Heard, StateChanged, Woke


def room(**settings):
    return conversation(wake_word=True, hears_itself=False, **settings)


def state(stage):
    return stage.seen(StateChanged)[-1].state


@on_virtual_clock
async def test_before_the_wake_word_nothing_is_transcribed_or_kept():
    async with room() as stage:
        await stage.say("switch on", then=0.7)
        assert not hasattr(stage.recogniser, "audio")
        assert stage.events == [StateChanged("asleep")]
        await stage.call()
        await stage.say("hello", then=3)
    assert stage.exchanges == [("hello", "Done hello.")]


@pytest.mark.parametrize("heard_as", ["Alexa,", "Alex,", "A lexa", "Electra,"])
@on_virtual_clock
async def test_a_command_in_the_same_breath_gets_no_cue_and_loses_the_wake_word(heard_as):
    async with room() as stage:
        await stage.call(heard_as)
        await stage.say("switch on", seconds=1.5, then=3)
    assert stage.responder.writes == ["switch on"]
    assert {event.text for event in stage.seen(Heard)} == {"switch on"}
    assert not stage.speaker.cues


@pytest.mark.parametrize("clause", ["In ten,", "Tomorrow,", "Don't,", "7 pm,"])
@on_virtual_clock
async def test_a_first_clause_that_changes_the_request_is_not_taken_for_a_misspelt_wake_word(clause):
    async with room() as stage:
        await stage.call("")  # the recogniser leaves it out
        await stage.say(f"{clause} switch on", seconds=1.5, then=3)
    assert stage.seen(Heard)[-1].text == f"{clause} switch on"
    assert not stage.responder.writes


@pytest.mark.parametrize("heard_as", ["Alexa.", "I like that.", ""])
@on_virtual_clock
async def test_the_wake_word_alone_gets_a_cue_and_time_to_speak(heard_as):
    async with room() as stage:
        await stage.call(heard_as, then=4)
        assert len(stage.speaker.cues) == 1 and not stage.turns
        await stage.say("hello", then=3)
    assert stage.exchanges == [("hello", "Done hello.")]


@on_virtual_clock
async def test_each_call_gets_its_cue_and_then_it_falls_asleep():
    async with room() as stage:
        await stage.call(then=2)
        await stage.call(then=8)
        assert len(stage.speaker.cues) == len(stage.seen(Woke)) == 2
        assert state(stage) == "asleep"
        await stage.say("switch on", then=3)
    assert not stage.turns


@on_virtual_clock
async def test_a_false_wake_in_other_talk_gets_no_answer():
    async with room() as stage:
        await stage.call("the election")
        await stage.say("was close this year", seconds=1.5, then=4)
    assert not stage.turns and not stage.speaker.cues


@on_virtual_clock
async def test_a_follow_up_needs_no_wake_word_but_other_talk_gets_no_reply_and_does_not_keep_it_awake():
    async with room() as stage:
        await stage.call()
        await stage.say("hello", then=2)
        await stage.say("switch on", then=2)
        for _ in range(3):
            await stage.say("did you feed the dog", then=1.5)
        await sleep(0.5)
        assert state(stage) == "asleep"
        await stage.say("switch off", then=3)
    assert [turn.transcript for turn in stage.turns] == stage.responder.kept == ["hello", "switch on"]


@on_virtual_clock
async def test_it_always_listens_after_its_own_question():
    async with room(wake={"follow_up_s": 0}) as stage:
        await stage.call()
        await stage.say("unlock", then=9)
        await stage.say("the blue one", then=2.5)
        await stage.say("switch on", then=3)
    assert [turn.transcript for turn in stage.turns] == ["unlock", "the blue one"]


@on_virtual_clock
async def test_it_listens_after_its_question_although_the_detector_fired_during_it():
    async with room() as stage:
        stage.responder.thinks_s = 1
        await stage.call()
        await stage.say("unlock", then=0.8)
        stage.wake_word.misfire()
        await sleep(10)
        await stage.say("the blue one", then=4)
    assert [turn.transcript for turn in stage.turns] == ["unlock", "the blue one"]


@on_virtual_clock
async def test_it_listens_between_the_rings_of_a_timer():
    async with room(wake={"follow_up_s": 0}) as stage:
        await stage.session.ring("Tea is ready.")
        await sleep(4.5)
        await stage.say("switch it off", then=3)
    assert stage.responder.writes == ["switch it off"]


@on_virtual_clock
async def test_the_wake_word_alone_ends_a_reply_and_opens_a_turn():
    async with room() as stage:
        await stage.call()
        await stage.say("story", then=2)
        await stage.call(then=3)
        await stage.say("hello", then=3)
    assert [user for user, _ in stage.exchanges] == ["story", "hello"]
    assert "That is all." not in stage.sounded


@on_virtual_clock
async def test_its_own_voice_does_not_wake_it_where_there_is_no_canceller():
    async with conversation(wake_word=True) as stage:
        stage.echo = True
        stage.calls.add(stage.phrases.index("its own voice"))
        await stage.session.answer("story")
        await sleep(2)
    assert not stage.seen(Woke)


@pytest.mark.parametrize("enabled", [True, False], ids=["wake word", "open microphone"])
@on_virtual_clock
async def test_muted_by_voice_it_does_nothing_but_tell_the_way_back(enabled):
    async with room(wake={"enabled": enabled}) as stage:
        if enabled:
            await stage.call()
        await stage.say("Stop listening, please.", then=7)
        assert state(stage) == "muted"
        await stage.say("start listening", then=2)
        await stage.call()
        await stage.say("switch on", then=5)
        assert all("Alexa, start listening" in turn.reply for turn in stage.turns) and len(stage.turns) == 2
        await stage.call()
        await stage.say("start listening", then=3)
        await stage.say("switch off", then=3)
    assert stage.responder.writes == ["switch off"]


@on_virtual_clock
async def test_muted_by_hand_it_drops_the_open_turn_and_does_not_hear_the_wake_word():
    async with room() as stage:
        await stage.call()
        await stage.say("switch on", then=0.3)
        assert stage.session.toggle_mute()
        await stage.call()
        await stage.say("start listening", then=3)
        assert state(stage) == "muted" and len(stage.seen(Woke)) == 1
        assert not stage.session.toggle_mute()
        await stage.call()
        await stage.say("switch off", then=3)
    assert stage.responder.writes == ["switch off"]


@on_virtual_clock
async def test_between_steps_it_waits_for_next_and_for_nothing_else():
    async with room() as stage:
        await stage.call()
        await stage.say("how to", then=60)
        await stage.say("switch on", then=60)
        await stage.say("next", then=200)
        await stage.say("next", then=3)
    assert [said for said, _ in stage.exchanges] == ["how to", "next"] and not stage.responder.writes

"""A spoken turn can score other sentences against its sound."""

import math

import numpy as np
import pytest

from tests.support.clock import on_virtual_clock
from tests.support.speech import recogniser, spoken
from tests.support.stage import Stage, conversation
from voiceagent.core.audio import RATE
from voiceagent.core.turn import Acoustics, Turn
from voiceagent.speech.spelling import written_like


def scored(scores, *rivals, **more):
    async def rescore(sentences):
        return [scores.get(sentence, -30) for sentence in sentences]

    return Acoustics(rescore, {rival: -scores.get(rival, 0) for rival in rivals}, **more)


async def say(talk, text, acoustics):
    turn = Turn(text, acoustics=acoustics)
    turn.reply = "".join([piece async for piece in talk.session._responder.respond(turn)])
    turn.keep()
    return turn


async def rescore_of(audio):
    stage = Stage()
    await stage.session.answer_recording(audio, recogniser())
    (rescore,) = stage.responder.rescores.values()
    return rescore


async def test_the_words_that_were_said_beat_near_misses_and_fragments():
    rescore = await rescore_of(spoken("Switch on the garden light."))
    wrong = ["switch off the garden light", "switch on the guard at night", "switch on the garden", "", "lamp " * 500]
    right, same, *others = await rescore(["switch on the garden light", "Switch on the Garden Light!", *wrong])
    assert -6 < right == same < 0
    assert max(others) < right - 2
    assert others[-1] == -math.inf
    assert await rescore([]) == []


async def test_a_recording_with_a_long_pause_is_scored_whole():
    audio = np.concatenate([spoken("Good morning."), np.zeros(3 * RATE, np.float32), spoken("Open the gate.")])
    rescore = await rescore_of(audio)
    whole, *parts = await rescore(["good morning. Open the gate", "good morning", "good evening, shut the gate"])
    assert whole > max(parts)


@on_virtual_clock
async def test_each_spoken_turn_has_its_own_sound_and_a_typed_one_has_none():
    async with conversation() as stage:
        await stage.say("switch on", then=4)
        await stage.say("hello", then=4)
        await stage.session.answer("typed")
    rescores = stage.responder.rescores
    assert await rescores["switch on"](["switch on", "hello"]) == [0, -9]
    assert await rescores["hello"](["switch on", "hello"]) == [-9, 0]
    assert rescores["typed"] is None


@on_virtual_clock
async def test_two_turns_answered_as_one_keep_both_sounds():
    async with conversation() as stage:
        stage.responder.thinks_s = 1
        await stage.say("hello", then=0.7)
        await stage.say("there", then=4)
    assert len(stage.turns) == 1
    assert await stage.responder.rescores["hello there"](["hello there", "there"]) == [0, -9]


@pytest.mark.parametrize(
    ("transcript", "candidate", "written"),
    [
        ("Is the TV of?", "is the tv Off.", "Is the TV off?"),
        ("dim the lamp", "Dim the  Desk Lamp", "dim the desk lamp."),
        ("Bedroom fan on.", "may I have the bedroom AC on", "May I have the bedroom AC on."),
        ("打开灯。", "关闭灯", "关闭灯。"),
    ],
)
def test_a_candidate_is_written_like_the_transcript(transcript, candidate, written):
    assert written_like(transcript, candidate) == written


@pytest.mark.parametrize(
    ("rival", "behind", "brightness", "awaiting"),
    [
        ("Set the desk lamp to 15%.", 0.1, 60, "confirmation"),
        ("Set the desk lamp to 15%.", 1.5, 60, "confirmation"),
        ("Set the desk lamp to 15%.", 2.5, 50, None),
        ("Set the desk lamp to 15%.", -2.5, 15, None),
        ("Set the desk light to 50%.", 0.1, 50, None),
        ("Sit the desk lamb to 50%.", 0.1, 50, None),
    ],
)
async def test_a_command_that_was_nearly_heard_as_another_is_asked_about(talk, rival, behind, brightness, awaiting):
    async def rescore(sentences):
        return [-behind if sentence == rival else 0 for sentence in sentences]

    turn = Turn("Set the desk lamp to 50%.", acoustics=Acoustics(rescore, {rival: 0}))
    assert [piece async for piece in talk.session._responder.respond(turn)]
    assert (talk.home.devices["light.desk"].attributes["brightness"], turn.awaiting) == (brightness, awaiting)


async def test_a_remark_that_was_nearly_heard_as_a_question_is_taken_as_one(talk):
    turn = Turn("He painted the ceiling.", acoustics=scored({}, "We painted the ceiling.", "Who painted the ceiling."))
    assert [piece async for piece in talk.session._responder.respond(turn)]
    assert (turn.transcript, turn.changes) == ("Who painted the ceiling.", {})


@pytest.mark.parametrize(
    ("heard", "state"), [("Switching on the desk lamp.", "on"), ("Don't switch on the desk lamp.", "off")]
)
async def test_a_close_rival_can_mend_a_verb_but_never_drop_a_negation(talk, heard, state):
    async def rescore(sentences):
        return [0 if sentence == heard else -0.5 for sentence in sentences]

    turn = Turn(heard, acoustics=Acoustics(rescore, {"Switch on the desk lamp.": 0.5}))
    assert [piece async for piece in talk.session._responder.respond(turn)]
    assert talk.state("light.desk") == state


ON, OFF, OTHER = "Switch on the desk lamp.", "Switch off the desk lamp.", "Switch on the floor lamp."


@pytest.mark.parametrize(
    ("acoustics", "acts"),
    [
        (scored({}), True),
        (scored({}, is_unclear=True), True),  # it holds a whole name
        (scored({ON: 0, OFF: -0.5}, OFF), True),  # it is off already
        (scored({ON: 0, OTHER: -0.5}, OTHER), False),
        (scored({ON: 0, OTHER: -3}, OTHER), True),
        (scored({ON: 0, OTHER: -3}, clearest=OTHER), False),
        (scored({}, clearest="Don't switch on the desk lamp."), False),
        (scored({}, clearest="Witch on the desk clamp."), True),
    ],
)
async def test_a_command_acts_only_if_it_fits_the_sound_and_is_otherwise_offered(talk, acoustics, acts):
    turn = await say(talk, ON, acoustics)
    assert (bool(turn.changes), turn.awaiting) == (acts, None if acts else "confirmation")
    if not acts:
        await talk("yes")
    assert talk.state("light.desk") == "on"


@pytest.mark.parametrize("doubt", [{"is_unclear": True}, {"clearest": "Switch the light lights on."}])
async def test_unclear_words_that_name_no_device_are_only_offered(talk, doubt):
    turn = await say(talk, "Switch the lights on.", scored({}, **doubt))
    assert (turn.changes, turn.awaiting) == ({}, "confirmation")


async def test_a_timer_in_doubt_is_offered_but_the_spelling_of_an_item_is_not(talk):
    heard, rival = "Set a timer for 13 minutes.", "Set a timer for 30 minutes."
    turn = await say(talk, heard, scored({heard: 0, rival: -1}, rival))
    assert (turn.calls, turn.awaiting) == ([], "confirmation") and "13 minutes" in turn.reply
    heard, rival = "Add flour to the shopping list.", "Add flower to the shopping list."
    assert "Added flour" in (await say(talk, heard, scored({heard: 0, rival: -0.1}, rival))).reply


async def test_a_rival_that_only_drops_a_dangling_word_does_not_act(talk):
    heard, rival = "Set the desk lamp to 30% for", "Set the desk lamp to 30%."
    assert not (await say(talk, heard, scored({heard: 0, rival: -0.1}, rival))).changes


@pytest.mark.parametrize(("clearest", "state"), [("Yeah.", "unlocked"), ("Yet.", "locked")])
async def test_only_a_yes_by_sound_alone_opens_a_door(talk, clearest, state):
    await talk("unlock the front door")
    await say(talk, "Yes.", scored({}, clearest=clearest))
    assert talk.state("lock.front_door") == state


async def test_no_rival_undoes_turns_a_verb_round_or_removes_another_item_unasked(talk):
    await talk("add peas and pears to the shopping list", ON)
    for heard, rival in (
        ("Don't undo that.", "Undo that."),
        (ON, OFF),
        ("Take peas off the shopping list.", "Take pears off the shopping list."),
    ):
        assert not (await say(talk, heard, scored({heard: 0, rival: -0.3}, rival))).changes


async def test_other_readings_of_a_secret_are_not_quoted(start):
    talk = await start(**{"safety.pin": "2580"})
    heard, rival = "Remind me in 5 hours that my PIN is 2580.", "Remind me in 9 hours that my PIN is 2580."
    turn = await say(talk, heard, scored({rival: 0}, rival, clearest=rival))
    assert "2580" not in repr((turn.reason, turn.calls, turn.reply))


async def test_only_a_short_question_waits_for_its_rivals_to_be_scored(talk):
    asked, rival = [], "Is the floor lamp on?"

    async def rescore(sentences):
        asked.append(sentences[0])
        return [-30 * (sentence == rival) for sentence in sentences]

    short, long = "Why is a lamb woolly?", "Why does a lamb that is born in the spring have so much wool?"
    for text in (short, long):
        await say(talk, text, Acoustics(rescore, {rival: 3}))
    assert asked == [short]

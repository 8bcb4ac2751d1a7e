"""Words said over a reply, through the real session in virtual time."""

from asyncio import sleep

import pytest

from tests.support.clock import on_virtual_clock
from tests.support.stage import STORY, conversation


@pytest.mark.parametrize("nod", ["Mm-hmm.", "Uh huh", "OK", "Yeah, yeah.", "Oh, I see."])
@on_virtual_clock
async def test_mm_hm_pauses_the_answer_and_does_not_stop_it(nod):
    async with conversation(hears_itself=False) as stage:
        await stage.say("story", then=2)
        await stage.say(nod, seconds=0.4)
        assert stage.speaker.paused
        await sleep(10)
    assert stage.exchanges == [("story", STORY)]


@pytest.mark.parametrize("words", ["Stop.", "No.", "No, no, no!", "Okay, that's enough, thanks."])
@on_virtual_clock
async def test_stop_and_a_short_no_are_not_swallowed_and_get_no_answer(words):
    async with conversation(hears_itself=False) as stage:
        await stage.say("story", then=2.4)
        await stage.say(words, seconds=0.13, then=10)
        assert stage.sounded == ["Once there was a fox.", "It lived in a wood."]
        await stage.say("hello", then=3)
    assert stage.exchanges[1:] == [(words, ""), ("hello", "Done hello.")]


@on_virtual_clock
async def test_a_doubtful_stop_is_believed_over_a_reply_but_no_other_doubtful_word_is():
    async with conversation(hears_itself=False) as stage:
        await stage.say("~No.", then=2)
        await stage.say("story", then=1.5)
        await stage.say("~switch on", then=1.5)
        await stage.say("~Stop.", then=5)
    assert [user for user, _ in stage.exchanges] == ["story", "Stop."]


@on_virtual_clock
async def test_a_please_soon_after_stop_gets_no_answer_and_a_request_is_a_turn_of_its_own():
    async with conversation(hears_itself=False) as stage:
        await stage.say("story", then=2)
        await stage.say("Stop.", then=0.35)
        await stage.say("Please.", then=0.35)
        await stage.say("hello", then=3)
    assert stage.exchanges[1:] == [("Stop.", ""), ("hello", "Done hello.")]


@on_virtual_clock
async def test_stop_before_the_reply_has_acted_drops_the_request():
    async with conversation(hears_itself=False) as stage:
        stage.responder.thinks_s = 2
        await stage.say("switch on", then=0.8)
        await stage.say("stop", then=6)
    assert not stage.responder.writes and not stage.sounded


@on_virtual_clock
async def test_a_stop_with_a_pause_in_it_also_drops_the_request():
    async with conversation(hears_itself=False) as stage:
        stage.responder.thinks_s = 2
        await stage.say("switch on", then=0.8)
        await stage.say("please", then=0.3)
        await stage.say("stop", then=6)
    assert not stage.responder.writes and not stage.sounded


@on_virtual_clock
async def test_stop_still_reaches_something_that_moves_or_rings():
    async with conversation(hears_itself=False) as stage:
        stage.responder.actions.add("stop")
        await stage.say("story", then=2)
        await stage.say("stop", then=4)
    assert stage.responder.writes == ["stop"]
    assert stage.exchanges[-1] == ("stop", "Done stop.")


@on_virtual_clock
async def test_a_yes_on_the_heels_of_a_question_is_its_answer_and_no_nod():
    async with conversation(hears_itself=False) as stage:
        await stage.say("unlock", then=1.5)
        await stage.until(lambda: stage.sounded[-1].endswith("?") and stage.speaker.queued_s < 0.3)
        await stage.say("yes", seconds=0.3, then=3)
    assert [(turn.transcript, turn.awaiting) for turn in stage.turns] == [("unlock", "confirmation"), ("yes", None)]


@on_virtual_clock
async def test_a_yes_in_mid_question_confirms_nothing():
    async with conversation(hears_itself=False) as stage:
        await stage.say("unlock", then=1.2)
        await stage.say("yes", seconds=0.3, then=6)
    assert [turn.transcript for turn in stage.turns] == ["unlock"]


@on_virtual_clock
async def test_an_echo_that_gets_through_is_known_by_its_words():
    async with conversation(hears_itself=False) as stage:
        await stage.say("story", then=2.6)
        await stage.say("it lived in a", seconds=0.3, then=10)
    assert stage.exchanges == [("story", STORY)]

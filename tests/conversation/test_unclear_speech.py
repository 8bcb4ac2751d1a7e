"""Speech that the recogniser is unsure of, or cannot make out at all."""

from asyncio import sleep

import pytest

from tests.support.clock import on_virtual_clock
from tests.support.stage import STORY, Recogniser, conversation
from voiceagent.speech.recogniser import Transcript


@on_virtual_clock
async def test_a_mumble_is_not_met_with_silence():
    async with conversation() as stage:
        await stage.say("mmm", then=5)
    assert stage.voice.texts and "catch that" in " ".join(stage.voice.texts)
    assert not stage.responder.asked


@on_virtual_clock
async def test_a_mumble_over_an_answer_does_not_end_it():
    async with conversation(hears_itself=False) as stage:
        await stage.say("story", then=2)
        await stage.say("mmm", seconds=0.5)
        await sleep(12)
    assert stage.exchanges == [("story", STORY)]


@pytest.mark.parametrize(
    ("heard", "hurried", "takes_s", "taken"),
    [
        ("blah", True, 0.15, "switch on"),
        ("blah", False, 0.15, "blah"),
        ("blah", True, 0.5, "blah"),
        ("hello", True, 0.15, "hello"),
    ],
)
@on_virtual_clock
async def test_only_unsure_nonsense_is_read_again_and_only_on_a_quick_machine(heard, hurried, takes_s, taken):
    async def transcribe(audio, *, partial=False):
        text = (await Recogniser.transcribe(stage.recogniser, audio, partial=partial)).text
        return Transcript(text, 0.5, hurried=hurried)

    async def reconsider(_):
        await sleep(1)
        return Transcript("switch on", 0.9)

    async with conversation() as stage:
        stage.recogniser.transcribe, stage.recogniser.reconsider = transcribe, reconsider
        stage.recogniser.takes_s = takes_s
        await stage.say(heard, then=5)
    assert [turn.transcript for turn in stage.turns] == [taken]


@pytest.mark.parametrize(
    ("fluent", "taken"), [("switch quickly", "switch quickly"), ("switch on", "blah"), ("", "blah")]
)
@on_virtual_clock
async def test_a_reading_without_the_hesitations_counts_only_if_it_can_be_taken_back(fluent, taken):
    async def transcribe(audio, *, partial=False):
        text = (await Recogniser.transcribe(stage.recogniser, audio, partial=partial)).text
        return Transcript(text, 0.7, hesitant=True)

    async def without_hesitations(_):
        return Transcript(fluent, 0.6)

    async with conversation(hears_itself=False) as stage:
        stage.recogniser.transcribe, stage.recogniser.without_hesitations = transcribe, without_hesitations
        await stage.say("blah", then=5)
    assert [turn.transcript for turn in stage.turns] == [taken]

"""Races between the user, the engines and the speaker, through the real session in virtual time."""

import asyncio
from asyncio import sleep
from contextlib import suppress
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.clock import now, on_virtual_clock
from tests.support.stage import STORY, Responder, conversation
from voiceagent.conversation.wake_contest import WakeContest
from voiceagent.core.audio import RATE
from voiceagent.core.events import Announced, Heard, Said, StateChanged


@on_virtual_clock
async def test_a_draft_is_ready_when_the_pause_proves_to_be_the_end():
    async with conversation() as stage:
        await stage.say("hello", then=0.42)
        assert stage.voice.texts == ["Done hello."]
        assert not stage.speaker.played
        await sleep(3)
    assert stage.responder.asked == [("hello", 0)]
    assert stage.exchanges == [("hello", "Done hello.")]
    assert [event.state for event in stage.seen(StateChanged)] == [
        *("listening", "hearing", "thinking", "speaking", "listening")
    ]
    timings = stage.turns[0].timings_ms
    assert list(timings) == ["end_of_turn", "recognition", "route", "first_sound", "total"]
    assert timings["total"] == pytest.approx(500, abs=35)


@on_virtual_clock
async def test_a_draft_prepares_one_chunk_only():
    async with conversation(listening={"pause_ms": 2000}) as stage:
        await stage.say("story", then=1.9)
        assert len(stage.voice.texts) == 1


@on_virtual_clock
async def test_a_draft_of_other_words_neither_acts_nor_leaves_history():
    async with conversation() as stage:
        await stage.say("switch to 2", then=0.27)
        assert stage.responder.asked == [("switch to 2", 0)]
        await stage.say("point 5", then=4)
    assert stage.responder.writes == stage.responder.kept == ["switch to 2 point 5"]
    assert " ".join(stage.sounded) == "Done switch to 2 point 5."
    assert len(stage.turns) == 1


@on_virtual_clock
async def test_a_draft_stops_working_as_soon_as_the_user_goes_on():
    async with conversation() as stage:
        stage.responder.thinks_s = 2
        await stage.say("hello", then=0.3)
        assert stage.responder.open_streams == 1
        await stage.say("there", seconds=0.2)
        assert stage.responder.open_streams == 0


@on_virtual_clock
async def test_an_unfinished_sentence_waits_well_over_a_second():
    async with conversation() as stage:
        await stage.say("switch on the", then=1.3)
        await stage.say("lamp", then=4)
    assert stage.responder.writes == ["switch on the lamp"]


@on_virtual_clock
async def test_speech_just_before_the_first_sound_joins_the_turn():
    async with conversation() as stage:
        stage.voice.takes_s = 0.7
        await stage.say("what is big.", then=0.7)
        assert stage.seen(StateChanged)[-1].state == "thinking"
        await stage.say("and grey", then=5)
    assert stage.exchanges == [("what is big and grey", "Done what is big and grey.")]
    assert stage.seen(Heard)[-1] == Heard("what is big and grey", final=True)
    assert len(stage.turns) == 1
    assert " ".join(stage.sounded) == "Done what is big and grey."


@on_virtual_clock
async def test_a_second_turn_that_ends_while_the_first_is_prepared_joins_it():
    async with conversation() as stage:
        stage.responder.thinks_s = 2.5
        await stage.say("switch the lamp", then=0.8)
        await stage.say("off", then=8)
    assert stage.responder.writes == ["switch the lamp off"]


@pytest.mark.parametrize("write_s", [0.2, 0.5, 4], ids=["just after the tool", "during it", "long before its end"])
@on_virtual_clock
async def test_an_interrupted_action_runs_once_and_is_in_the_history_of_the_next_turn(write_s):
    async with conversation() as stage:
        stage.responder.write_s, stage.voice.takes_s = write_s, 0.5
        await stage.say("switch on")
        await stage.until(lambda: stage.responder.writes)
        await sleep(0.25)
        await stage.say("hello", then=8)
    assert stage.responder.writes == ["switch on"]
    assert stage.exchanges == [("switch on", ""), ("hello", "Done hello.")]
    assert len(next(iter(stage.history)).calls) == 1
    assert stage.responder.asked == [("switch on", 0), ("hello", 1)]


@on_virtual_clock
async def test_a_write_waits_while_the_user_makes_a_sound():
    async with conversation() as stage:
        stage.responder.thinks_s = 1
        await stage.say("switch on", then=0.6)
        await stage.say("", seconds=2)
        assert not stage.responder.writes
        await sleep(3)
    assert stage.responder.writes == ["switch on"]


@on_virtual_clock
async def test_a_gate_that_opens_and_closes_within_one_block_of_sound_lets_no_write_through():
    async with conversation() as stage:
        stage.responder.thinks_s = 1
        await stage.say("switch on", then=0.6)
        await stage.say("", seconds=1, then=0.3)
        stage.backlog = [0] * 16 + [len(stage.phrases) - 1] * 4  # the cough is over, and another sound starts
        await stage.say("", seconds=1)
        assert not stage.responder.writes
        await sleep(3)
    assert stage.responder.writes == ["switch on"]


@pytest.mark.parametrize("is_typed", [False, True])
@on_virtual_clock
async def test_an_interrupted_answer_is_closed_without_waiting_for_the_garbage_collector(is_typed):
    streams = []

    def respond(turn):
        streams.append(Responder.respond(stage.responder, turn))
        return streams[-1]

    async with conversation(hears_itself=False) as stage, asyncio.TaskGroup() as asking:
        stage.responder.respond = respond
        asking.create_task(stage.session.answer("story") if is_typed else stage.say("story"))
        await stage.until(lambda: stage.sounded)
        assert stage.responder.open_streams == 1
        await stage.say("why", then=3)
        assert stage.responder.open_streams == 0


@on_virtual_clock
async def test_of_two_rooms_that_hear_one_wake_word_only_one_acts():
    async def hear(stage):
        await stage.call()
        await stage.say("switch on", seconds=1.5, then=3)

    settings = {"wake_word": True, "hears_itself": False, "contest": WakeContest()}
    async with conversation(**settings) as kitchen, conversation(**settings) as hall:
        await asyncio.gather(hear(kitchen), hear(hall))
    assert kitchen.responder.writes + hall.responder.writes == ["switch on"]


@on_virtual_clock
async def test_a_cough_pauses_the_answer_and_does_not_kill_it():
    async with conversation(hears_itself=False) as stage:
        await stage.say("story", then=2)
        await stage.say("", seconds=0.5)
        assert stage.speaker.silent_for_s > 0.3
        await sleep(10)
    assert stage.exchanges == [("story", STORY)]


@on_virtual_clock
async def test_an_interruption_keeps_only_what_was_heard_and_no_old_sound_or_hold_reaches_the_next_reply():
    async with conversation(hears_itself=False) as stage:
        await stage.say("story", then=2.4)
        await stage.say("why", seconds=0.2, then=5)
    assert stage.exchanges == [("story", "Once there was a fox. It lived in"), ("why", "Done why.")]
    assert stage.sounded == ["Once there was a fox.", "It lived in a wood.", "Done why."]


@on_virtual_clock
async def test_a_question_that_was_not_heard_awaits_no_answer():
    async with conversation(hears_itself=False) as stage:
        await stage.say("unlock", then=1)
        await stage.say("hush", then=2)
        await stage.say("unlock", then=5)
    assert [turn.awaiting for turn in stage.turns] == [None, None, "confirmation"]


@on_virtual_clock
async def test_it_does_not_answer_its_own_voice():
    async with conversation() as stage:
        stage.echo = True
        await stage.say("story", then=12)
        await stage.say("hello", then=5)
    assert stage.exchanges == [("story", STORY), ("hello", "Done hello.")]


@on_virtual_clock
async def test_speech_with_no_text_makes_no_turn_and_leaves_it_listening():
    async with conversation() as stage:
        await stage.say("", then=2)
        assert not stage.turns and not stage.speaker.played
        await stage.say("hello", then=3)
    assert stage.exchanges == [("hello", "Done hello.")]


@on_virtual_clock
async def test_a_late_result_from_an_earlier_pause_ends_no_turn():
    async with conversation() as stage:
        stage.recogniser.takes_s = 1.5
        await stage.say("switch on", then=0.9)
        await stage.say("nothing", seconds=2, then=6)
    assert stage.responder.asked == [("switch on nothing", 0)]


@on_virtual_clock
async def test_the_recogniser_gets_a_second_from_before_the_speech_was_detected():
    async with conversation() as stage:
        await sleep(1)
        await stage.say("hello", then=3)
    assert stage.recogniser.audio.nonzero()[0][0] >= RATE


@on_virtual_clock
async def test_endless_noise_does_not_keep_the_turn_open():
    async with conversation(listening={"max_utterance_s": 3}) as stage:
        await stage.say("switch on")
        await stage.say("", seconds=4)
        assert stage.responder.asked == [("switch on", 0)]
        await sleep(4)
    assert stage.responder.writes == ["switch on"]


@pytest.mark.parametrize("seconds", [1.7, 1.75, 1.8, 1.9, 2.55, 2.6])
@on_virtual_clock
async def test_a_partial_transcript_gives_way_to_the_final_one(seconds):
    async with conversation() as stage:
        stage.recogniser.takes_s, stage.recogniser.stops_in_s = 0.25, 0.03
        await stage.say("hello", seconds=seconds, then=3)
    assert stage.seen(Heard)[0] == Heard("hello", final=False)
    assert stage.turns[0].timings_ms["recognition"] == pytest.approx(250)


@on_virtual_clock
async def test_chunks_follow_each_other_without_gaps():
    async with conversation() as stage:
        stage.voice.takes_s = 0.9
        await stage.say("story", then=12)
    times = [time for time, _ in stage.speaker.played]
    assert times[-1] - times[0] == pytest.approx((len(times) - 1) * 0.01)
    assert "".join(event.text for event in stage.seen(Said)).strip() == STORY


@on_virtual_clock
async def test_an_announcement_waits_for_the_user_and_for_the_reply():
    async with conversation() as stage:
        speaking = asyncio.create_task(stage.say("story"))
        await sleep(0.3)
        stage.session.announce("Tea is ready.")
        await speaking
        await sleep(3)
        stage.session.announce("Eggs are ready.")
        assert not stage.seen(Announced)
        await sleep(10)
    assert stage.sounded[-3:] == ["That is all.", "Tea is ready.", "Eggs are ready."]
    assert stage.seen(Announced) == [Announced("Tea is ready."), Announced("Eggs are ready.")]
    assert stage.exchanges == [("story", STORY)]


@on_virtual_clock
async def test_a_typed_turn_that_speech_overtakes_is_answered_afterwards():
    async with conversation() as stage:
        stage.responder.thinks_s = 1
        typed = asyncio.create_task(stage.session.answer("switch on"))
        await stage.say("hello")
        assert (await typed).reply == "Done switch on."
    assert [user for user, _ in stage.exchanges] == ["hello", "switch on"]
    assert stage.responder.writes == ["switch on"]


@on_virtual_clock
async def test_stopping_is_immediate_and_keeps_what_was_heard():
    async with conversation() as stage:
        await stage.say("story", then=2)
        stopped_at = now()
    assert now() == stopped_at
    assert stage.exchanges == [("story", "Once there was a fox. It")]
    assert not stage.speaker.queue


STEPS = st.tuples(
    st.sampled_from(["switch", "hello", "on the", "", "typed", "announce"]),
    st.sampled_from([0.05, 0.2, 0.3, 0.36, 0.45, 0.55, 0.7, 1.2]),
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(STEPS, max_size=6), st.sampled_from([0.01, 0.3, 1]), st.sampled_from([0.05, 0.4]))
@on_virtual_clock
async def test_whatever_the_timing_all_words_are_kept_once_and_no_action_repeats(steps, slow_s, recognition_s):
    async with conversation(hears_itself=False) as stage, asyncio.TaskGroup() as typing:
        stage.responder.write_s = stage.responder.thinks_s = slow_s
        stage.recogniser.takes_s = recognition_s
        said = []
        for number, (kind, then) in enumerate(steps):
            if kind == "announce":
                stage.session.announce("Ring.")
            elif kind == "typed":
                said.append(f"n{number}")
                typing.create_task(stage.session.answer(f"switch n{number}"))
            else:
                said += [f"n{number}"] if kind else []
                await stage.say(kind and f"{kind} n{number}", seconds=0.25)
            await sleep(then)
        await sleep(25)
        assert stage.seen(StateChanged)[-1].state == "listening"
    users = [user for user, _ in stage.exchanges]
    assert sorted(word for word in " ".join(users).split() if word.startswith("n")) == said
    assert stage.responder.writes == [user for user in users if user.startswith("switch")]
    assert len(stage.seen(Announced)) == sum(kind == "announce" for kind, _ in steps)


@on_virtual_clock
async def test_words_survive_a_fault_in_judging_them():
    judged = []

    async def faulty(text):
        judged.append(text)
        raise ValueError(text)

    with patch.object(Responder, "completeness", staticmethod(faulty)):
        async with conversation() as stage:
            await stage.say("hello", then=4)
    assert stage.exchanges == [("hello", "Done hello.")]
    assert judged


@on_virtual_clock
async def test_a_draft_that_misses_its_cancellation_does_not_hold_up_later_turns():
    async with conversation() as stage:
        respond = stage.responder.respond

        async def stubborn(turn):
            if turn.transcript == "switch to 2":
                with suppress(asyncio.CancelledError):
                    await sleep(60)
            async for piece in respond(turn):
                yield piece

        stage.responder.respond = stubborn
        await stage.say("switch to 2", then=0.27)
        await stage.say("point 5", then=4)
    assert stage.responder.writes == stage.responder.kept == ["switch to 2 point 5"]


async def test_a_turn_that_is_dropped_just_as_the_store_answers_does_not_hold_up_the_next(talk, monkeypatch):
    memories = talk.app.memory.library.memories
    read = memories.state

    async def read_and_drop():
        monkeypatch.setattr(memories, "state", read)
        state = await read()
        talk.session.hush()
        return state

    monkeypatch.setattr(memories, "state", read_and_drop)
    async with asyncio.timeout(60):
        await talk("turn on the floor lamp")
        assert list((await talk("turn on the hall light")).changes) == ["light.hall"]
    assert talk.state("light.floor_lamp") == "off"

import json

import pytest

from tests.support.talk import voiceagent
from voiceagent.dialogue.lessons import CannotTeach
from voiceagent.store import misses as marks


async def listed(talk, *keys):
    await talk.app.memory.saved()
    found = [miss.as_json() for miss in await talk.app.lessons.misses.all()]
    return [tuple(one[key] for key in keys) if keys else one["text"] for one in found]


async def test_only_misses_are_listed_and_repeats_are_grouped(talk):
    await talk("polish the moon", "turn on the floor lamp", "thanks", "how are you?", "turn on the zorb")
    assert (await talk("What documents do you have?", "Hi there!")).reply.startswith("Hello.")
    await talk("don't turn on the TV", "who built the first canal?", "Polish the moon!")
    assert await listed(talk, "text", "why", "name", "count") == [
        ("Polish the moon!", "not_understood", "", 2),
        ("who built the first canal?", "unanswered", "", 1),
        ("turn on the zorb", "not_found", "zorb", 1),
    ]


async def test_the_number_is_bounded(talk, monkeypatch):
    monkeypatch.setattr(marks, "MAX_MISSES", 2)
    await talk("polish the moon", "polish the sun", "polish the stars")
    assert await listed(talk) == ["polish the stars", "polish the sun"]
    assert sum("miss" in one.data for one in await talk.app.memory.library.memories.all()) == 2


@pytest.mark.parametrize(
    ("language", "asked", "objections"),
    [
        ("en", "what time is it", ["That’s wrong.", "no, that's not what I meant", "you got it wrong"]),
        ("zh-CN", "现在几点", ["不对", "你搞错了", "我不是这个意思"]),
    ],
)
async def test_a_turn_is_called_wrong(start, language, asked, objections):
    talk = await start(language=language)
    for count, objection in enumerate(objections, 1):
        reply = (await talk(asked)).reply
        assert (await talk(objection)).reply == talk.app.language.say("misses.noted")
        assert await listed(talk, "text", "why", "reply", "count") == [(asked, "wrong", reply, count)]


async def test_corrections_and_undo_still_work(talk):
    turn = await talk("turn on the floor lamp", "that's wrong, I meant the desk lamp")
    assert (talk.state("light.floor_lamp"), talk.state("light.desk")) == ("off", "on")
    assert turn.reply.endswith(". I've noted the mistake.")
    assert await listed(talk) == ["turn on the floor lamp"]
    await talk("turn on the hall light", "that's wrong", "undo")
    assert talk.state("light.hall") == "off"
    await talk("when I say zap, turn on the TV", "that's wrong")
    assert await talk.app.lessons.routines() == []


@pytest.mark.parametrize(
    "words", ["forget everything", "forget today", "forget about the moon", "forget that", "forget this conversation"]
)
async def test_forgetting_takes_them(talk, words):
    await talk("polish the moon", "that's wrong")
    assert await listed(talk)
    if (await talk(words)).awaiting:
        await talk("yes")
    await talk("that's wrong")
    assert await listed(talk) == []


async def test_no_secret_is_kept_and_nothing_while_memory_is_off(start):
    talk = await start(**{"safety.pin": "4821"})
    await talk("what time is it", "frobnicate 4821", "that's wrong", "zap my password is bluebird", "that's wrong")
    await talk("turn off your memory", "polish the moon")
    assert "memory is off" in (await talk("that's wrong")).reply
    assert await listed(talk) == []


async def test_a_fact_is_not_copied_into_a_miss(talk):
    await talk("remember that the tent is in the loft", "where is the tent?")
    assert await talk.app.rooms[0].responder.controls.memory.mark_wrong()
    assert await listed(talk, "text", "reply") == [("where is the tent?", "")]


async def test_teaching_and_removing(talk):
    lessons = talk.app.lessons
    await talk("we're leaving", "turn on the zorb", "when I say quiet spell, close the bedroom blinds", "siesta")
    assert "Floor Lamp" in await lessons.teach("we're leaving", "phrase", "turn on the floor lamp", None)
    await lessons.teach("zorb", "device", "desk lamp", None)
    await lessons.teach("siesta", "routine", "quiet spell", None)
    assert (await listed(talk), talk.state("light.floor_lamp")) == ([], "off")
    await talk("when I say quiet spell, turn on the hall light")
    for words, device in (("I'm leaving", "floor_lamp"), ("turn on the zorb", "desk"), ("siesta", "hall")):
        assert list((await talk(words)).changes) == [f"light.{device}"]
    for one in await lessons.taught():
        await lessons.remove(one.text)
        assert not (await talk(one.text)).calls
    assert (await lessons.taught(), await lessons.routines()) == ([], ["quiet spell"])


async def test_what_cannot_be_taught(talk):
    for text, kind, target, why in (
        ("siesta", "phrase", "polish the moon", "polish the moon"),
        ("siesta", "routine", "nothing", "no routine"),
        ("stop", "phrase", "turn on the TV", "keep its meaning"),
        ("turn on the TV", "phrase", "turn on the desk lamp", "already a command"),
        ("lights", "device", "light.desk", "already has a meaning"),
        ("TV", "device", "light.desk", "already means"),
        ("my password is bluebird", "phrase", "turn on the TV", "never kept"),
        ("x" * 61, "phrase", "turn on the TV", "at most 60"),
    ):
        with pytest.raises(CannotTeach, match=why):
            await talk.app.lessons.teach(text, kind, target, None)
    assert await talk.app.lessons.taught() == []


def test_the_command_line(tmp_path):
    def run(*arguments):
        done = voiceagent(*arguments, "--data-dir", tmp_path / "data", "--llm", "off", "--json")
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    [turn] = run("ask", "polish the moon")
    run("ask", "that's wrong")
    [miss] = run("misses")
    assert (miss["text"], miss["reply"], miss["why"]) == ("polish the moon", turn["reply"], "wrong")
    assert "Desk Lamp" in run("misses", "teach", miss["id"], "--phrase", "turn on the desk lamp")[0]["does"]
    assert run("misses") == []


async def test_a_guess_is_a_miss_unless_it_is_taken_up(talk):
    for words, answer in (("turn on the desk lamp gizmo", "yes"), ("turn on the floor lamp gizmo", "no")):
        assert (await talk(words)).awaiting == "confirmation"
        await talk(answer)
    assert await listed(talk, "text", "why") == [("turn on the floor lamp gizmo", "not_understood")]


async def test_what_another_process_teaches_works_without_a_restart(start):
    running, other = await start(), await start()
    await other.app.lessons.teach("zorb", "device", "desk lamp", None)
    await other.app.lessons.teach("siesta", "phrase", "turn on the floor lamp", None)
    await running.app.refresh()
    assert [list((await running(words)).changes) for words in ("turn on the zorb", "siesta")] == [
        ["light.desk"],
        ["light.floor_lamp"],
    ]

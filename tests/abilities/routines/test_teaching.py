"""Routines are taught, run and looked after through the real app."""

import json
import random
from contextlib import asynccontextmanager

import pytest

from tests.abilities.routines.homes import HOME, HOME_ZH
from tests.support.llm_server import LlmServer, calls, says
from tests.support.talk import voiceagent
from voiceagent.core.config import Config
from voiceagent.core.turn import Turn
from voiceagent.home.connect import open_home

KETTLE = "when I say elevenses, turn on the kettle"


@pytest.fixture
async def talk(start):
    return await start(HOME, area="Den")


def outline(steps):
    def one(step):
        if step.when:
            return f"if({outline(step.then)}|{outline(step.otherwise)})"
        if step.call:
            return step.call.tool + "".join(f":{d.partition('.')[2]}" for d in step.call.args.get("devices", ()))
        return str(step.wait or step.say)

    return " ".join(map(one, steps))


def taught(talk):
    return {kept.routine.trigger: outline(kept.routine.steps) for kept in talk.app.routines.storage.taught}


async def test_wordings(talk):
    both = "turn_on:kettle set_cover:den"
    for sentence, steps in {
        "When I say tea break, turn on the kettle and close the blinds.": both,
        "whenever i say tea break turn on the kettle close the blinds": both,
        "if I say tea break turn on the kettle, then close the blinds": both,
        'From now on, when I say "tea break" I want you to turn on the kettle and close the blinds': both,
        "remember that when I say tea break, turn on the kettle and close the blinds": both,
        "turn on the kettle and close the blinds when I say tea break": both,
        "make a routine called tea break that turns on the kettle and closes the blinds": both,
        "when I say tea break, turn on the kettle for three minutes": "turn_on:kettle 180 turn_off:kettle",
        "when I say tea break, wait an hour and a half and turn on the fan": "5400 turn_on:den",
        "when I say tea break turn on the fan ten minutes later turn it off": "turn_on:den 600 turn_off:den",
        "when I say tea break if the fan is on stop it else turn on the fan": "if(turn_off:den|turn_on:den)",
        "when I say tea break, fan on and close the blinds if they're open": "turn_on:den if(set_cover:den|)",
        "when I say tea break, if the fan is off, turn it on, then kettle on": "if(turn_on:den|) turn_on:kettle",
        "when I say tea break, fan on for a minute, then kettle on": "turn_on:den 60 turn_off:den turn_on:kettle",
        "when I say tea break, turn on the fan unless the den temperature is below 20": "if(|turn_on:den)",
        "when I say tea break, set a timer for 4 minutes and say enjoy": "set_timer enjoy",
    }.items():
        turn = await talk(sentence)
        assert (taught(talk), turn.changes) == ({"tea break": steps}, {}), sentence
    assert await talk.app.memory.library.facts() == []


async def test_mandarin(start):
    talk = await start(HOME_ZH, area="书房", language="zh-CN")
    for sentence, steps in {
        "当我说开工的时候，打开壁灯，然后关掉加湿器": "turn_on:wall turn_off:humidifier",
        "以后我说开工你就打开壁灯等五分钟再关掉它": "turn_on:wall 300 turn_off:wall",
        "每次我说开工，打开吊扇，半小时后关掉吊扇": "turn_on:study 1800 turn_off:study",
        "我说开工的时候如果加湿器开着就打开吊扇否则打开壁灯": "if(turn_on:study|turn_on:wall)",
    }.items():
        turn = await talk(sentence)
        assert (taught(talk), turn.changes) == ({"开工": steps}, {}), sentence
    assert (await talk("开工啦！")).changes == {"fan.study": {"state": "on"}}
    assert "唱首歌" in (await talk("当我说休息的时候，关掉壁灯，再唱首歌")).reply
    assert (await talk("当我说来客人的时候，解锁院门", "来客人了")).awaiting == "confirmation"
    await talk("删除开工这个例程")
    assert list(taught(talk)) == ["来客人"]


async def test_nothing_is_kept_or_done_unless_all_is_understood(start):
    with LlmServer(calls(("turn_on", {"devices": ["switch.kettle"]}))) as server:
        talk = await start(HOME, area="Den", llm=server.url)
        await talk("when I say chores, turn on the fan")
        for steps, reason in {
            "turn on the kettle and bake some scones": "bake some scones",
            "turn on the kettle and turn on the jacuzzi": "jacuzzi",
            "turn on the kettle, the blinds are open": "the blinds are open",
            "if the moon is full, turn on the kettle": "the moon is full",
            "turn on the kettle and wait five minutes": "nothing to do after",
            "turn on the kettle, wait a bit, turn it off": "a length of time",
            "wait three days and turn on the kettle": "a second to a day",
            "wait a minute and unlock the porch lock": "nobody may be there",
            "toggle the kettle": "would change",
            "turn on the kettle and run the chores routine": "can't start another",
            "turn on the kettle and run the brunch routine": "can't start another",
            "undo": "can't be part",
            ", ".join(["turn on the kettle, turn off the fan"] * 20): "too long",
        }.items():
            turn = await talk(f"when I say brunch, {steps}")
            assert reason in turn.reply, steps
            assert (list(taught(talk)), turn.changes) == (["chores"], {})
        assert server.requests == []


async def test_random_lessons_never_change_the_home(talk):
    parts = "turn on the kettle|wait|two minutes|if|the fan is on|otherwise|and|then|,|.|unlock the porch lock|it|say|"
    choose = random.Random(7)
    for _ in range(60):
        words = " ".join(choose.choices(parts.split("|"), k=choose.randint(1, 9)))
        turn = await talk(f"when I say brunch{choose.choice([',', ''])} {words}")
        assert turn.changes == {}
        assert all(record.call.tool == "teach_routine" and record.error != "service" for record in turn.calls), words
        assert "went wrong" not in turn.reply
        await talk("no")


async def test_it_asks_for_what_is_missing_and_acts_on_no_answer(talk):
    for line in ("create a routine", "stocktake", "turn on the spot"):
        turn = await talk(line)
        assert (turn.awaiting, turn.changes) == ("clarification", {})
    assert (await talk("the left one")).changes == {}
    assert (await talk("and then wait a minute and turn it off")).changes == {}
    assert taught(talk) == {"stocktake": "turn_on:left 60 turn_off:left"}


async def test_looking_after_routines(talk):
    await talk("turn on the fan", KETTLE)
    assert "elevenses" in (await talk("which routines do I have?")).reply
    assert "turn on the Kettle" in (await talk("what does elevenses do?")).reply
    await talk("add close the blinds to the elevenses routine")
    assert taught(talk) == {"elevenses": "turn_on:kettle set_cover:den"}
    assert (await talk("change the elevenses routine to pause the radio", "undo")).changes == {}
    assert taught(talk) == {"elevenses": "turn_on:kettle set_cover:den"}
    assert set((await talk("Okay, elevenses!")).changes) == {"switch.kettle", "cover.den"}
    assert set((await talk("undo")).changes) == {"switch.kettle", "cover.den"}
    assert (await talk("forget the elevenses routine", "elevenses")).calls == []
    await talk(KETTLE, "forget that")
    assert taught(talk) == {}
    await talk(KETTLE, "delete all my routines", "no")
    assert taught(talk)
    assert (await talk("forget everything", "yes", "elevenses")).calls == []


async def test_a_step_after_a_pause_is_added_and_not_done(talk):
    await talk(KETTLE)
    turn = Turn("close the blinds", follows=KETTLE)
    assert [piece async for piece in talk.session._responder.respond(turn)]
    assert (taught(talk), turn.changes) == ({"elevenses": "turn_on:kettle set_cover:den"}, {})


async def test_a_player_may_be_off_while_it_is_taught(talk):
    await talk("turn off the radio", "when I say news hour, turn on the radio and set its volume to 45", "news hour")
    assert talk.home.devices["media_player.radio"].attributes["volume"] == 45


async def test_conditions(talk):
    await talk("when I say flick, if the fan is on, turn it off. If the fan is off, turn it on.")
    assert [(await talk("flick")).changes["fan.den"]["state"] for _ in range(3)] == ["on", "off", "on"]
    await talk("when I say stuffy, if the den temperature is above 23 and the radio isn't off, close the blinds")
    assert list((await talk("stuffy")).changes) == ["cover.den"]
    await talk("when I say shed check, if the shed light is on, pause the radio, otherwise turn on the kettle")
    turn = await talk("shed check")
    assert turn.changes == {}
    assert "can't tell whether the Shed Light is on" in turn.reply


async def test_a_risky_step_asks_each_time(talk):
    await talk("when I say visitors, turn on the arc lamp and unlock the porch lock")
    for answer, state in [("yes", "unlocked"), ("no", "locked")]:
        turn = await talk("lock the porch lock", "visitors")
        assert (turn.awaiting, talk.state("lock.porch")) == ("confirmation", "locked")
        await talk(answer)
        assert talk.state("lock.porch") == state


async def test_a_trigger_takes_nothing_over_by_surprise(talk):
    for words in ("yes", "no thanks", "stop", "cancel", "undo", "never mind", "forget everything", "stop listening"):
        assert "keep its meaning" in (await talk(f'when I say "{words}", turn on the kettle')).reply, words
    lesson = "when I say turn on the fan, turn on the kettle"
    assert (await talk(lesson)).awaiting == "confirmation"
    assert list((await talk("no", "turn on the fan")).changes) == ["fan.den"]
    assert list((await talk(lesson, "yes", "turn on the fan")).changes) == ["switch.kettle"]
    await talk("when I say laundry, close the blinds")
    turn = await talk("remind me in ten minutes", "laundry")
    assert [record.call.tool for record in turn.calls] == ["set_reminder"]


async def test_a_simulated_routine_never_reaches_a_real_home(start, monkeypatch):
    await (await start(HOME))(KETTLE)
    assert (await (await start(HOME))("elevenses")).changes

    @asynccontextmanager
    async def taken_for_real(config):
        async with open_home(config) as home:
            monkeypatch.setattr(Config, "is_simulated", False)
            yield home

    monkeypatch.setattr("voiceagent.app.open_home", taken_for_real)
    real = await start(HOME)
    assert (await real("elevenses")).calls == []
    assert (await real("turn on the kettle")).changes


async def test_with_memory_off_nothing_is_learnt(talk):
    assert "memory is off" in (await talk("turn off your memory", KETTLE)).reply
    assert taught(talk) == {}


async def test_an_llm_cannot_teach(start):
    steps = [{"call": {"tool": "turn_on", "args": {"devices": ["switch.kettle"]}}}]
    with LlmServer(calls(("teach_routine", {"name": "boo", "steps": steps})), says("Sorry.")) as server:
        talk = await start(HOME, llm=server.url)
        await talk("set up something spooky")
        assert taught(talk) == {}
        assert "_routine" not in json.dumps(server.requests[0])


def test_export_and_import(tmp_path):
    (tmp_path / "home.yaml").write_text(HOME)
    file = tmp_path / "memories.jsonl"

    def chat(folder, *lines):
        options = ("--json", "--llm", "off", "--home", tmp_path / "home.yaml", "--data-dir", tmp_path / folder)
        done = voiceagent("chat", *options, stdin="\n".join(lines).encode())
        return [json.loads(line) for line in done.stdout.splitlines()]

    def load(*records):
        file.write_text("\n".join(map(json.dumps, records)))
        return voiceagent("memory", "import", file, "--data-dir", tmp_path / "new")

    chat("old", KETTLE)
    record = json.loads(voiceagent("memory", "export", "--data-dir", tmp_path / "old").stdout)

    def made(trigger, tool, **args):
        data = {"trigger": trigger, "steps": [{"call": {"tool": tool, "args": args}}], "replaces_command": True}
        return record | {"id": trigger, "data": record["data"] | data}

    refused = load(record, made("loop", "run_routine", name="loop"))
    assert refused.returncode
    assert "cannot be a step" in refused.stderr
    taking_over = [made(words, "turn_on", devices=["light.left"]) for words in ("yes", "turn on the den fan")]
    assert not load(record, made("sesame", "set_lock", devices=["lock.porch"], locked=False), *taking_over).returncode
    turns = chat("new", "elevenses", "yes", "turn on the den fan", "sesame")
    assert [list(turn["changes"]) for turn in turns] == [["switch.kettle"], [], ["fan.den"], []]
    assert turns[-1]["awaiting"] == "confirmation"


async def test_another_request_is_no_answer_to_which_room(start):
    talk = await start(area=None)
    turn = await talk("when I say leaving, turn off the lights and lock the front door", "nap time")
    assert turn.reply == "In which room?"
    assert "turn off the Kitchen Light and lock" in (await talk("the kitchen")).reply

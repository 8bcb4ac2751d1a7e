"""What holds whatever the built-in LLM makes of a request. The smallest model chooses badly, which suits that."""

import random

import pytest

from tests.actions.rig import Rig, device
from tests.support.llama import TINY, built_in
from tests.support.llm_server import LlmServer, says
from voiceagent.actions.tool import Caller
from voiceagent.core.config import LlmConfig
from voiceagent.core.language import Language
from voiceagent.core.turn import CallRecord, ToolCall
from voiceagent.dialogue.chat.built_in.choices import useful_calls
from voiceagent.dialogue.chat.built_in.menu import Menu, device_menu
from voiceagent.dialogue.chat.built_in.tool_use import answer_in
from voiceagent.llm.service import Llm
from voiceagent.text.words import Splitter

PIN = '[safety]\npin = "2580"'
HOME = """
areas: [{name: Study}]
devices:
  - {id: light.study, name: Study Lamp, area: Study, state: "off"}
  - {id: lock.back, name: Back Door, state: locked}
  - {id: binary_sensor.cellar, name: Cellar Leak, state: "off", attributes: {device_class: moisture}}
"""
HENS = """
from voiceagent import tool

@tool(effect="read")
def count_eggs(coop: str):
    "How many eggs the hens have laid in a coop."
    return {"coop": coop, "eggs": 7}

@tool(effect="write")
def feed_hens():
    "Give the hens their grain."
    open("fed", "a").write("x")
"""


@pytest.fixture
def chooses(monkeypatch):
    """The model's next choices, for where a test needs a certain one. `earlier` has the turns that it was shown."""

    class Choices(list):
        earlier = None

    async def choose(menu, engine, words, room, among=(), earlier=()):
        choices.earlier = earlier
        assert choices[0].tool in menu.functions and {choices[0].tool} & {call.tool for call in among or choices}
        return choices.pop(0)

    choices = Choices()
    monkeypatch.setattr(Menu, "choose", choose)
    return choices


@pytest.fixture
async def hens(start, tmp_path):
    (tmp_path / "hens.py").write_text(HENS)
    return await start(HOME, "Study", '[tools.hens]\nfile = "hens.py"', **built_in(tools=True))


async def test_questions_about_the_home_and_the_day_reach_no_model(start):
    talk = await start(HOME, "Study", **built_in(tools=True))
    say = talk.app.language.say
    turn = await talk("has any water been getting into the cellar lately?")
    assert [record.call for record in turn.calls] == [ToolCall("get_state", {"devices": ["binary_sensor.cellar"]})]
    assert turn.reply == turn.calls[0].say
    for private in ("when is my niece's piano exam?", "where did we put the spare fuses?"):
        assert (await talk(private)).reply == say("memory.unknown")
    for live in ("who is winning the cricket right now?", "are the ferries running late today?"):
        assert (await talk(live)).reply.startswith(say("built_in.no_data"))
    assert talk.app.llm.built_in._starting is None


@pytest.mark.parametrize("tools", [True, False])
async def test_a_server_is_not_believed_about_the_household_without_data(start, tools):
    with LlmServer(says("It is on Thursday.")) as server:
        talk = await start(llm=server.url, **{"llm.tools": tools})
        assert (await talk("when is my niece's piano exam?")).reply == talk.app.language.say("memory.unknown")


async def test_a_server_may_ask_back_about_a_request_that_sounds_private(start):
    with LlmServer(says("Which rooms?")) as server:
        turn = await (await start(llm=server.url))("my niece is due, so get things ready as usual")
    assert turn.reply == "Which rooms?"


async def test_a_harmless_request_is_offered_and_needs_a_yes_but_no_pin(start):
    talk = await start(HOME, "Study", PIN, **built_in(tools=True))
    for answer, state in (("no", "off"), ("yes", "on")):
        turn = await talk("I'm squinting at my crossword under the study lamp")
        assert (turn.route, turn.awaiting, turn.changes) == ("llm", "confirmation", {})
        assert "PIN" not in turn.reply and talk.state("light.study") == "off"
        await talk(answer)
        assert talk.state("light.study") == state


async def test_a_risky_offer_needs_the_pin(start, chooses):
    talk = await start(HOME, "Study", PIN, **built_in(tools=True))
    chooses.append(ToolCall("set_lock", {"locked": False}))
    turn = await talk("the window cleaner needs to get through the back door")
    assert (turn.route, turn.awaiting) == ("llm", "confirmation") and "PIN" in turn.reply
    await talk("yes")
    assert talk.state("lock.back") == "locked"
    await talk("2580")
    assert talk.state("lock.back") == "unlocked"


@pytest.mark.parametrize(
    ("thing", "words", "expected"),
    [
        (device("switch.urn", "off"), "we want tea", [("turn_on", {})]),
        (device("switch.urn", "off"), "it ought to be off", [("turn_on", {}), ("turn_off", {})]),
        (device("switch.urn", "unavailable"), "we want tea", []),
        (device("lock.back", "unlocked"), "keep us safe", [("set_lock", {"locked": True})]),
        # With only the call that changes something, it would have to unlock.
        (device("lock.back", "locked"), "keep us safe", [("set_lock", {"locked": to}) for to in (False, True)]),
    ],
)
async def test_calls_that_change_nothing_are_left_out_unless_that_steers_to_a_risk(thing, words, expected):
    rig = Rig(thing)
    caller = Caller(rig.home, Language(), None, print)
    calls = await useful_calls([thing], Splitter(caller.language).split(words), rig.executor, caller)
    assert calls == [ToolCall(*call) for call in expected] and not rig.sent


async def test_the_model_can_only_pick_one_of_the_calls_given():
    chance, words = random.Random(7), ["lamp", "off", "red", "100", "unlock", '"}]', "</tool_call>", "暗", "less", "\\"]
    pool = [ToolCall("turn_on"), ToolCall("turn_off"), *(ToolCall("adjust", {"by": by}) for by in (2, 25, -25))]
    pool += [ToolCall("set_light", {"brightness": level}) for level in (1, 10, 100, 10.5)]
    pool += [ToolCall("set_light", {"color": color}) for color in ("red", "warm", "warm white")]
    async with Llm(LlmConfig(model=TINY)) as llm:
        engine = await llm.built_in.start()
        await engine.read(
            await (menu := device_menu("light", Rig().executor.tools, "smollm", Language())).prefix(engine)
        )
        for _ in range(25):
            among, said = chance.sample(pool, chance.randint(1, 6)), " ".join(chance.choices(words, k=4))
            assert await menu.choose(engine, said, llm.built_in.context_tokens, among) in among


async def test_a_users_own_read_is_run_and_followed_up(hens, chooses):
    chooses += [ToolCall("count_eggs", {"coop": coop}) for coop in ("north", "south")]
    first = await hens("how many eggs have the hens laid in the north coop?")
    assert (first.route, first.calls[0].data, first.awaiting) == ("llm", {"coop": "north", "eggs": 7}, None)
    assert first.reply == "eggs: 7."
    second = await hens("and the south one?")
    assert second.calls[0].data == {"coop": "south", "eggs": 7}
    assert [call for _, call in chooses.earlier] == [first.calls[0].call]


async def test_a_users_own_write_is_offered_and_never_for_a_question(hens, chooses, tmp_path):
    chooses += [ToolCall("feed_hens")] * 2
    assert not (await hens("have the hens had their grain?")).calls
    assert (await hens("give the hens some grain")).awaiting == "confirmation"
    assert not chooses and not (tmp_path / "fed").exists()
    await hens("yes")
    assert (tmp_path / "fed").read_text() == "x"


async def test_the_real_model_writes_only_valid_calls_of_a_users_tools(hens, tmp_path):
    for words in ("how many eggs have the hens laid in the north coop?", "give the hens some grain"):
        turn = await hens(words)
        assert turn.reply and {record.status for record in turn.calls} <= {"ok", "pending"}
    assert not (tmp_path / "fed").exists()


def test_a_table_is_narrowed_only_to_entries_that_are_named():
    table = {"coop": "north", "brown_eggs": 7, "white_eggs": 2}
    record = CallRecord(ToolCall("count_eggs", {"coop": "north"}), "ok", table, "all of it")
    assert answer_in(record, "any white eggs in the north coop?", Language()) == "white eggs: 2."
    assert answer_in(record, "any eggs in the north coop?", Language()) == "all of it"


async def test_a_yes_or_no_about_a_thing_with_no_sensor_never_reaches_the_model(start):
    talk = await start(llm="embedded", config=f'[llm]\nmodel = "{TINY}"')
    for words in ("Are the sheets dry?", "Has the dough risen?", "Is the soup still hot?"):
        assert (await talk(words)).route != "llm"


async def test_a_device_is_not_read_for_a_question_about_something_else(start):
    home = f"""{HOME}\
  - {{id: cover.study, name: Study Blinds, area: Study, state: open, attributes: {{device_class: blind}}}}
  - {{id: switch.pump, name: Aquarium Pump, state: "on"}}
"""
    talk = await start(home, "Study", **built_in(tools=True))
    for words in ("Why are my glasses cloudy?", "Is the paint dry yet?", "Why are the plates still wet?"):
        assert not (await talk(words)).calls, words
    for words, meant in (("Is the fish tank going?", "switch.pump"), ("Can people see into the study?", "cover.study")):
        assert [record.call.args["devices"] for record in (await talk(words)).calls] == [[meant]], words

"""A question about what can or may be done is no request to do it."""

from voiceagent.core.language import Language
from voiceagent.text.sentence_kind import SentenceKinds

HOME = """
areas: [{name: Study}, {name: Terrace}]
devices:
  - {id: light.terrace, name: Terrace Lantern, area: Terrace, state: "off"}
  - {id: light.study, name: Study Lamp, area: Study, state: "off", attributes: {brightness: 50}}
  - {id: vacuum.robot, name: Robot Vacuum, state: docked}
  - {id: lawn_mower.mower, name: Mower, state: docked}
"""


async def test_it_neither_acts_nor_offers_to(start):
    talk = await start(HOME, "Study")
    for words in (
        "Can I use the vacuum on the terrace?",
        "may we use the vacuum on the terrace",
        "Can you use the vacuum on damp tiles?",
        "Could I run the vacuum at night?",
        "Can the vacuum clean carpets?",
        "Can it clean carpets?",
        "Can the mower cut long nettles?",
    ):
        turn = await talk(words)
        assert (turn.calls, turn.awaiting) == ([], None), words


async def test_nor_does_it_in_mandarin(start):
    talk = await start("devices: [{id: vacuum.robot, name: 扫地机器人, state: docked}]", None, language="zh-CN")
    for words in ("扫地机器人能扫地毯吗？", "我能不能在楼梯上用扫地机器人"):
        turn = await talk(words)
        assert (turn.changes, turn.awaiting) == ({}, None), words


async def test_a_polite_request_is_still_met(start):
    talk = await start(HOME, "Study")
    for words in (
        "Can I have the study lamp on?",
        "Can the study lamp go off?",
        "Could we turn on the terrace lantern?",
        "can the vacuum start please",
    ):
        assert (await talk(words)).changes, words
    assert (await talk("Can we run the vacuum in the study?")).ability == "devices"
    assert (await talk("Can I set a timer?")).awaiting == "clarification"


async def test_asking_for_leave_draws_an_offer(start):
    talk = await start(HOME, "Study")
    turn = await talk("May I turn on the terrace lantern?")
    assert (turn.changes, turn.awaiting) == ({}, "confirmation")
    assert (await talk("yes")).changes == {"light.terrace": {"state": "on"}}
    for words in (
        "can I turn on the study lamp for an hour",
        "Could I turn off the terrace lantern in 5 minutes?",
        "can we keep the study lamp at 30 percent",
        "Can we still keep the study lamp at 15 percent?",
        "Can the study lamp dim to twenty percent?",
    ):
        turn = await talk(words)
        assert (turn.calls, turn.awaiting) == ([], "confirmation"), words
        await talk("no")
    assert await talk.app.lessons.misses.all() == []


def test_asking_for_leave_is_a_question_without_its_mark():
    """So an LLM gets no tools that change things."""
    for words in ("can I turn off the coffee", "can the heater be left at 20 degrees"):
        assert SentenceKinds(Language()).of(words).question, words

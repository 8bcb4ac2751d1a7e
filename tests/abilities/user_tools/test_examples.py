from hypothesis import given, settings
from hypothesis import strategies as st

from voiceagent.abilities.ability import Snapshot
from voiceagent.abilities.candidate import Fit
from voiceagent.abilities.context import Context

CODE = """
    from typing import Literal

    @tool(effect="write", examples=["water the {bed} [for {minutes} (minute|minutes)]", "给{bed}浇水{minutes}分钟"])
    def water(bed: str, minutes: int = 5):
        "Water."

    @tool(effect="write", examples=["turn on {thing}", "set a {thing}", "good night"])
    def other(thing: str = ""):
        "Other."

    @tool(effect="write", examples=["sauna {mode}", "sauna steam {steam}", "sauna {degrees} degrees"])
    def sauna(mode: Literal["extra_hot", "mild"] = "mild", steam: bool = False, degrees: float = 80):
        "Sauna."

    @tool(effect="read", examples=["what's the tide at {place}", "tell me a riddle now"])
    def ask(place: str = ""):
        "Ask."
"""
RUN = {
    "Water the roses.": ("water", {"bed": "roses"}),
    "hey, could you water my Herb Bed for twenty five minutes, please?": ("water", {"bed": "Herb Bed", "minutes": 25}),
    "water roses for a minute thanks": ("water", {"bed": "roses", "minutes": 1}),
    "I'd like you to water the peas and beans": ("water", {"bed": "peas and beans"}),
    "good night": ("other", {}),
    "turn on the zeppelin": ("other", {"thing": "the zeppelin"}),
    "sauna extra hot": ("sauna", {"mode": "extra_hot"}),
    "sauna minus three degrees": ("sauna", {"degrees": -3}),
    "sauna steam off": ("sauna", {"steam": False}),
    "um sauna 72.5° now": ("sauna", {"degrees": 72.5}),
    "What is the tide at St. Ives?": ("ask", {"place": "St. Ives"}),
    "please tell me a riddle now": ("ask", {}),
}
ASK_FIRST = [
    "water the roses tomorrow",
    "water the roses, no wait, don't",
    "water the roses in ten minutes",
    "water the roses for two hours",
    "water the roses if it is dry",
    "water the roses and turn off the kitchen light",
    "water the roses?",
]
NOT_THEIRS = [
    "don't water the roses",
    "did you water the roses",
    "she said water the roses",
    "water the",
    "sauna lukewarm",
    "turn on the kitchen light",
    "set the thermostat to 20",
]


def reader(talk):
    snapshot = Snapshot.of(talk.home, "Living Room", Context())
    return lambda text: talk.app._router.understand(text, snapshot, quickly=True)


async def test_sentences(with_tools):
    read = reader(await with_tools(CODE))
    assert {text: [(c.tool, c.args) for c in read(text).calls] for text in RUN} == {t: [c] for t, c in RUN.items()}
    assert [text for text in ASK_FIRST if read(text).calls or not read(text).context.wants_a_yes] == []
    assert [text for text in NOT_THEIRS if "the example" in read(text).reason] == []


async def test_a_doubtful_request_runs_after_a_yes(with_tools):
    talk = await with_tools(CODE)
    turn = await talk("water the roses tomorrow")
    assert turn.reply == "Do you want me to run “water”, with bed “roses tomorrow” and minutes 5?"
    assert (await talk("yes")).reply == "Done."


async def test_chinese(with_tools):
    talk = await with_tools(CODE, language="zh-CN")
    turn = await talk("给玫瑰浇水10分钟。")
    assert (turn.calls[0].call.args, turn.reply) == ({"bed": "玫瑰", "minutes": 10}, "已完成。")


async def test_slots_only_ever_hold_what_was_said(with_tools):
    read = reader(await with_tools(CODE))
    words = st.sampled_from(
        [
            "water",
            "the",
            "a",
            "my",
            "for",
            "2",
            "minutes",
            "please",
            "not",
            ",",
            "?",
            "sauna",
            "on",
            "what's",
            "tide",
            "at",
            "{bed}",
            "浇",
        ]
    )

    @settings(max_examples=200, derandomize=True, deadline=None)
    @given(st.sampled_from(["", "water ", "what's the tide at "]), st.lists(words, max_size=12))
    def check(start, rest):
        text = start + " ".join(rest)
        understood = read(text)
        if "the example" in understood.reason:
            assert understood.fit >= Fit.QUESTION
            for call in (*understood.calls, *getattr(understood.context.question, "calls", ())):
                assert all(call.args[slot] in text for slot in ("bed", "place") if slot in call.args)

    check()


async def test_an_example_comes_before_memory(with_tools):
    talk = await with_tools("""
    @tool(effect="write", examples=["make a note that {text}"])
    def jot(text: str):
        "Jot."
    """)
    assert (await talk("make a note that the gutter leaks")).calls[0].call.tool == "jot"
    assert (await talk("remember that the gutter leaks")).calls[0].call.tool == "remember"

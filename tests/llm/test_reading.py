"""What the built-in LLM has to read when a question ends, counted in tokens."""

import asyncio
import struct

import pytest

from tests.support.llama import TINY, built_in, own_cache
from voiceagent.core.config import LlmConfig
from voiceagent.core.language import Language
from voiceagent.dialogue.chat.built_in.talk import Talk, steady
from voiceagent.llm.service import Llm

QUESTION = "Which planet in the solar system has the largest number of moons going around it?"
ENDING_TOKENS = 8  # the template's, between the user's words and the answer


@pytest.fixture
def prefixes(tmp_path, monkeypatch):
    return own_cache(tmp_path, monkeypatch, TINY, "minilm-l6") / ".prefixes"


async def read_at_a_start(persona=""):
    async with Llm(LlmConfig(model=TINY)) as llm:
        llm.persona = persona
        llm.built_in.prepare = (talk := Talk(llm, Language())).warm
        engine = await llm.built_in.start()
        read = engine.tokens_read
        tokens = await engine.prompt([*talk._preamble(), {"role": "user", "content": "What is the capital of France"}])
        assert "Paris" in "".join([piece.text async for piece in engine.write(tokens, 20)])
        return read


async def caught_up(talk):
    """The engine, once it has read what the room has given it."""
    (route,) = talk.app.rooms[0].responder._llm._built_in.values()
    await asyncio.wait([route._reading])
    return talk.app.llm.built_in.engine


async def read_for(talk, words):
    """The tokens that are read between the end of the words and the first of the answer."""
    engine = await caught_up(talk)
    before, at_the_answer, stream = engine.tokens_read, [], engine._stream

    def counting(tokens, options):
        at_the_answer.append(engine.tokens_read + engine._unread(tokens))
        return stream(tokens, options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engine, "_stream", counting)
        assert (await talk(words)).route == "llm"
    return at_the_answer[0] - before


async def test_a_prefix_comes_back_from_disk_unless_it_is_damaged_or_another(prefixes):
    assert (whole := await read_at_a_start()) > 100
    assert await read_at_a_start() == 0
    (file,) = prefixes.iterdir()
    with file.open("r+b") as damaged:
        damaged.seek(file.stat().st_size // 2)
        damaged.write(b"\x7f" * 64)
    assert [await read_at_a_start(), await read_at_a_start()] == [whole, 0]
    assert await read_at_a_start("Your name is Pip.") > whole


async def test_nothing_that_was_said_is_kept_with_the_prefixes(prefixes, start):
    talk = await start(**built_in(tools=True))
    await talk("my name is Zebediah", "Why do flamingos stand on one leg?")
    talk.app.rooms[0].responder.read_ahead("How do flamingos sleep")
    engine = await caught_up(talk)
    assert (await talk("the flamingos can't see a thing by the floor lamp")).route == "llm"

    async def is_kept(words):
        tokens = (await engine._post("/tokenize", content=words))["tokens"]
        return any(struct.pack(f"<{len(tokens)}i", *tokens) in file.read_bytes() for file in prefixes.iterdir())

    assert await is_kept(" knowledgeable voice") and await is_kept(" function call")
    assert not await is_kept(" flamingos") and not await is_kept(" Zebediah")


async def test_reading_in_the_background_does_not_push_out_a_conversation(prefixes, start, monkeypatch):
    monkeypatch.setattr("voiceagent.llm.engine.QUIET_S", 0)
    talk = await start(**built_in())
    await talk.app.warm()
    monkeypatch.setattr("voiceagent.llm.engine.Engine.pause_background.__defaults__", (600,))  # for a busy machine
    await talk("What is the capital of Norway?")
    engine = await caught_up(talk)
    before, menu = engine.tokens_read, await engine.prefix([{"role": "system", "content": "Pick a tool."}])
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(engine.read_when_quiet(menu), 1)
    assert engine.tokens_read == before


async def test_words_are_read_while_they_are_spoken_and_commands_add_none(start):
    talk = await start(**built_in())
    await talk.app.warm()
    for partial in ("Which planet in the soul", "Which planet in the solar system, has the largest.", QUESTION[:-4]):
        assert talk.app.rooms[0].responder.read_ahead(partial)
        await caught_up(talk)
    assert await read_for(talk, QUESTION) <= 2 + ENDING_TOKENS

    straight_after = await read_for(talk, "What is the capital of Norway?")
    engine = await caught_up(talk)
    before = engine.tokens_read
    assert not talk.app.rooms[0].responder.read_ahead("turn on the hall")
    await talk("turn on the hall light", "set a timer for 5 minutes", "is the front door locked?")
    assert engine.tokens_read == before
    assert await read_for(talk, "What is the capital of Sweden?") <= straight_after <= 6 + ENDING_TOKENS


@pytest.mark.parametrize(
    ("heard", "read"),
    [
        (" so,  why do cats purr? ", "So why do cats purr"),
        ("So. why do cats purr...", "So why do cats purr"),
        ("is 1,500 more than 2.5?", "Is 1,500 more than 2.5"),
        ("猫为什么打呼噜？", "猫为什么打呼噜"),
        ("?", ""),
    ],
)
def test_punctuation_that_may_change_is_not_read(heard, read):
    assert steady(heard) == steady(read) == read

"""The notice that fills a slow tool's silence."""

import asyncio

import pytest

from tests.support.clock import on_virtual_clock
from tests.support.stage import conversation


def with_a_tool(stage, seconds):
    async def respond(turn):
        with turn.waiting_for_tools():
            await asyncio.sleep(seconds)
        yield "It is sunny."

    stage.responder.respond = respond


@pytest.mark.parametrize("tool_s", [0.5, 4])
@on_virtual_clock
async def test_only_a_slow_tool_gets_a_notice_and_it_is_not_the_answer(tool_s):
    async with conversation() as stage:
        with_a_tool(stage, tool_s)
        await stage.say("forecast", then=9)
    [turn] = stage.turns
    assert stage.sounded == ["One moment."] * (tool_s > 1) + ["It is sunny."]
    assert turn.reply == "It is sunny." and turn.timings_ms["total"] > tool_s * 1000
    assert ("notice" in turn.timings_ms) == (tool_s > 1) and turn.timings_ms.get("notice", 0) < 2000


@on_virtual_clock
async def test_a_turn_that_ends_after_its_notice_has_said_nothing():
    async with conversation() as stage:
        with_a_tool(stage, 8)
        await stage.say("forecast", then=4)
    assert (stage.sounded, stage.exchanges) == (["One moment."], [("forecast", "")])

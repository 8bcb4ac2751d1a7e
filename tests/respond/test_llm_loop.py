import json
from contextlib import aclosing

import pytest

from tests.support.llm_server import CUT, LENGTH, STALL, LlmServer, calls, says
from voiceagent.config import Deadlines, LlmConfig
from voiceagent.history import History
from voiceagent.language import Language
from voiceagent.llm.service import Llm, LlmUnavailable
from voiceagent.respond.llm_loop import MAX_STEPS, ask_llm, warm
from voiceagent.turn import CallRecord, DeadlineMissed, ToolCall, Turn

ENGLISH = Language()
TOOLS = [{"type": "function", "function": {"name": name, "parameters": {"type": "object"}}} for name in ("read", "set")]
RESULTS = {
    "read": {"status": "ok", "data": {"state": "on"}},
    "set": {"status": "ok", "wrote": True},
    "offline": {"status": "failed", "wrote": True, "error": "service"},
    "unlock": {"status": "pending"},
    "typo": {"status": "failed", "wrote": True, "error": "bad_input", "data": "no such device"},
}


async def ask(server, turn=None, *, history=None, situation="It is noon.", **settings):
    turn = turn or Turn("a question")

    async def run_calls(wanted):
        records = [CallRecord(call, **RESULTS[call.tool]) for call in wanted]
        turn.calls += records
        return records

    async with Llm(LlmConfig(server=server.url, **settings)) as llm:
        answer = ask_llm(
            llm, turn, history or History(), ENGLISH, tools=TOOLS, situation=situation, run_calls=run_calls
        )
        async with aclosing(answer):
            return "".join([piece async for piece in answer]), turn


def results_in(request):
    return [json.loads(message["content"]) for message in request["messages"] if message["role"] == "tool"]


def a_history():
    history = History()
    record = CallRecord(ToolCall("set", {"device": "lamp"}), "ok", wrote=True)
    history.record(Turn("lamp on", route="command", calls=[record], reply="The lamp is on."))
    history.record(Turn("name a tree", route="llm", reply="Oak."))
    return history


async def test_an_answer_streams_and_is_timed():
    with LlmServer([{"reasoning_content": "hmm"}, *says("Oak, I think.")]) as server:
        text, turn = await ask(server)
    assert text == "Oak, I think."
    assert turn.timings_ms["first_token"] > 0


async def test_a_read_goes_back_to_the_model():
    with LlmServer(calls(("read", {"device": "lamp"}), ("read", "")), says("It is on.")) as server:
        text, turn = await ask(server)
    assert text == "It is on."
    assert [record.call.args for record in turn.calls] == [{"device": "lamp"}, {}]
    asked, *answered = server.requests[1]["messages"][-3:]
    assert [call["id"] for call in asked["tool_calls"]] == [message["tool_call_id"] for message in answered]
    assert results_in(server.requests[1])[0] == {"status": "ok", "data": {"state": "on"}}


@pytest.mark.parametrize("tools", [["set"], ["offline"], ["unlock"], ["typo", "set"], ["read", "set"]])
async def test_the_model_never_words_the_result_of_a_write(tools):
    with LlmServer(calls(*((tool, {}) for tool in tools)) + says("Done!"), says("All done!")) as server:
        text, turn = await ask(server)
    assert (text, len(server.requests), len(turn.calls)) == ("", 1, len(tools))


async def test_bad_input_may_be_corrected():
    with LlmServer(calls(("typo", {})), calls(("set", {}))) as server:
        _, turn = await ask(server)
    assert [record.status for record in turn.calls] == ["failed", "ok"]
    assert results_in(server.requests[1]) == [{"status": "failed", "error": "bad_input", "data": "no such device"}]


@pytest.mark.parametrize("broken", ['{"device": ', "[1]", '{"level": NaN}'])
async def test_broken_arguments_run_nothing_and_go_back(broken):
    with LlmServer(calls(("set", {}), ("set", broken)), says("Which one?")) as server:
        text, turn = await ask(server)
    assert (text, turn.calls) == ("Which one?", [])
    assert [result["error"] for result in results_in(server.requests[1])] == ["bad_input"] * 2


@pytest.mark.parametrize("ending", [CUT, LENGTH])
async def test_calls_from_an_unfinished_answer_are_not_run(ending):
    turn = Turn("lamp and fan on")
    with LlmServer([*calls(("set", {})), ending]) as server, pytest.raises(LlmUnavailable):
        await ask(server, turn)
    assert turn.calls == []


async def test_steps_are_capped():
    with LlmServer(calls(("read", {}))) as server:
        text, _ = await ask(server)
    assert (text, len(server.requests)) == (ENGLISH.say("llm.gave_up"), MAX_STEPS)


async def test_a_silent_model_misses_the_deadline():
    with LlmServer([STALL]) as server, pytest.raises(DeadlineMissed, match="first_token"):
        await ask(server, Turn("hello", deadlines=Deadlines(first_token=100)))


async def test_an_empty_answer_is_owned_up_to():
    with LlmServer([]) as server:
        assert (await ask(server))[0] == ENGLISH.say("llm.no_answer")


async def test_a_model_with_tools_sees_the_fast_route_and_the_prompt_starts_the_same():
    with LlmServer(says("Yes.")) as server:
        async with Llm(LlmConfig(server=server.url)) as llm:
            await warm(llm, ENGLISH, TOOLS)
        await ask(server, history=a_history(), situation="It is noon.")
        await ask(server, history=a_history(), situation="It is night.")
    warmed, noon, night = (request["messages"] for request in server.requests)
    assert [m["role"] for m in noon] == [
        "system",
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
        "assistant",
        "user",
    ]
    assert warmed[0] == noon[0] and noon[:-1] == night[:-1]
    assert "It is night." in night[-1]["content"]


async def test_a_model_without_tools_sees_no_commands_and_runs_none():
    with LlmServer(calls(("set", {}))) as server:
        _, turn = await ask(server, history=a_history(), tools=False)
    assert "tools" not in server.requests[0] and turn.calls == []
    assert [message["content"] for message in server.requests[0]["messages"][1:-1]] == ["name a tree", "Oak."]


async def test_the_prompt_is_bounded():
    history = History()
    for number in range(50):
        record = CallRecord(ToolCall("read"), "ok", data="x" * 50_000)
        history.record(Turn(f"question {number}", route="llm", calls=[record], reply="Yes."))
    with LlmServer(says("Yes.")) as server:
        await ask(server, history=history, situation="a device\n" * 20_000)
        assert (await ask(server, Turn("word " * 20_000)))[0] == ENGLISH.say("llm.too_long")
    [request] = server.requests
    assert len(json.dumps(request)) < 30_000
    assert request["messages"][1]["role"] == "user" and "question 49" in json.dumps(request)

"""Asks the LLM, runs the tools that it calls, and streams its answer."""

import asyncio
import json
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing

from voiceagent.history import History
from voiceagent.language import Language
from voiceagent.llm.service import Llm
from voiceagent.llm.types import Delta, LlmUnavailable, RequestedCall, ToolSchema
from voiceagent.respond.brevity import Brevity
from voiceagent.respond.prompt import Prompt, PromptTooLong, Step
from voiceagent.turn import CallRecord, ToolCall, Turn

MAX_STEPS = 4
WARM_TIMEOUT_S = 120
WARM_TOKENS = 4

RunCalls = Callable[[list[ToolCall]], Awaitable[list[CallRecord]]]


async def ask_llm(
    llm: Llm,
    turn: Turn,
    history: History,
    language: Language,
    *,
    tools: list[ToolSchema],
    situation: str,
    run_calls: RunCalls,
) -> AsyncGenerator[str, None]:
    """Yield the answer as it is written. Raises LlmUnavailable or DeadlineMissed, possibly after some text.

    After a write, or a call that needs a yes, this ends with no words about it. The caller words that reply from
    `turn.calls`, so that a model cannot misreport.
    """
    prompt = await _prompt_for(llm, language, tools)
    steps: list[Step] = []
    for _ in range(MAX_STEPS):
        try:
            messages = prompt.render(history, turn.transcript, situation, steps)
        except PromptTooLong:
            yield language.say("llm.gave_up" if steps else "llm.too_long")
            return
        said, requested = "", []
        deltas = llm.stream(messages, prompt.tools)
        async with aclosing(deltas), aclosing(_briefly(deltas) if llm.is_tiny else deltas) as answer:
            async with turn.stage("first_token"):
                delta = await anext(answer, None)
            while delta is not None:
                if isinstance(delta, RequestedCall):
                    requested.append(delta)
                elif delta:
                    said += delta
                    yield delta
                delta = await anext(answer, None)
        if not (requested and prompt.tools):
            if not said.strip():
                yield language.say("llm.no_answer")
            return
        if said.strip():
            yield " "
        records = await _run(requested, run_calls, language)
        if any((record.wrote or record.status == "pending") and record.error != "bad_input" for record in records):
            return
        steps.append(Step(records, said))
    yield language.say("llm.gave_up")


async def warm(llm: Llm, language: Language, tools: list[ToolSchema]) -> None:
    """Start the LLM and have it read the fixed start of the prompt, so that the first turn is as quick as the rest."""
    prompt = await _prompt_for(llm, language, tools)
    try:
        messages = prompt.render(History(), language.lookup("llm.tiny.examples")[0][0])
        async with asyncio.timeout(WARM_TIMEOUT_S):
            async with aclosing(llm.stream(messages, prompt.tools, max_tokens=WARM_TOKENS)) as deltas:
                await anext(deltas, None)
    except PromptTooLong:
        raise LlmUnavailable(f"The tools do not fit in the context of {llm.description}. Use --llm URL.") from None
    except TimeoutError:
        raise LlmUnavailable(f"{llm.description} gave no answer in {WARM_TIMEOUT_S} s. Try a smaller model.") from None


async def _prompt_for(llm: Llm, language: Language, tools: list[ToolSchema]) -> Prompt:
    await llm.start()  # outside any stage: a first download takes far longer than a turn may
    return Prompt(language, tools if await llm.can_use_tools() else [], llm.is_tiny, llm.prompt_tokens)


async def _briefly(deltas: AsyncGenerator[Delta, None]) -> AsyncGenerator[Delta, None]:
    brevity = Brevity()
    async for delta in deltas:
        if isinstance(delta, str):
            yield brevity.feed(delta)
        if brevity.done:
            return
    yield brevity.flush()


async def _run(requested: list[RequestedCall], run_calls: RunCalls, language: Language) -> list[CallRecord]:
    parsed = [_parse(call) for call in requested]
    if None not in parsed:
        return await run_calls([call for call in parsed if call])
    # None is run: a write would end the loop, and the broken half of the request would be lost without a word.
    return [
        CallRecord(
            call or ToolCall(request.name),
            "failed",
            data=language.say("llm.prompt.not_run" if call else "llm.prompt.broken_arguments"),
            error="bad_input",
        )
        for request, call in zip(requested, parsed, strict=True)
    ]


def _parse(call: RequestedCall) -> ToolCall | None:
    try:
        args = json.loads(call.arguments.strip() or "{}", parse_constant=int)  # int() refuses NaN and Infinity
    except (ValueError, RecursionError):
        return None
    return ToolCall(call.name, args) if isinstance(args, dict) else None

"""The last resort: an answer from the LLM, kept honest."""

import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace

from voiceagent.history import History
from voiceagent.llm.service import Llm, LlmUnavailable
from voiceagent.respond.claims import Asked, ClaimFilter
from voiceagent.respond.confirmation import Confirmation
from voiceagent.respond.llm_loop import ask_llm
from voiceagent.respond.situation import describe_situation
from voiceagent.tools.executor import Executor
from voiceagent.tools.tool import Caller
from voiceagent.turn import CallRecord, ToolCall, Turn
from voiceagent.understand.mood import Mood

log = logging.getLogger(__name__)


class LlmRoute:
    def __init__(
        self, llm: Llm, caller: Caller, executor: Executor, history: History, confirmation: Confirmation
    ) -> None:
        self._llm = llm
        self._caller = caller
        self._executor = executor
        self._history = history
        self._confirmation = confirmation

    @property
    def asked_last(self) -> bool:
        """Whether the last reply was the model's, and ended in a question."""
        return any(last.route == "llm" and last.reply.rstrip().endswith(("?", "？")) for last in [*self._history][-1:])

    async def takes(self, mood: Mood) -> bool:
        """A model without tools only ever gets talk: given a request, it would say that it had done it."""
        try:
            return (mood.talk and not mood.about_home) or await self._llm.can_use_tools()
        except LlmUnavailable as error:
            log.warning("%s", error)
            return False

    async def answer(self, turn: Turn, mood: Mood) -> AsyncGenerator[str, None]:
        language = self._caller.language
        space = language.say("general.space")
        claims = ClaimFilter(_asked(mood), language)
        turn.route, said, failed = "llm", "", False
        last_step: list[CallRecord] = []

        def on_step(records: list[CallRecord]) -> None:
            last_step[:] = records
            if any(record.wrote for record in records):
                claims.distrust()

        try:
            async with aclosing(self._ask(turn, mood, on_step)) as pieces:
                async for piece in pieces:
                    if passed := claims.feed(piece):
                        said += passed
                        yield passed
        except LlmUnavailable as error:
            log.warning("%s", error)
            failed = True
        writes = [record for record in turn.calls if record.wrote]
        if any(record.error != "bad_input" for record in writes):
            # A write ends the loop. Bad calls beside it are told; those that the model went on to correct are not.
            yield space + await self._confirmation.word(last_step, turn)
        elif failed:
            yield space + language.say("dialogue.llm_unavailable")
        else:
            rest = claims.flush()
            if writes and not mood.question:
                yield space + await self._confirmation.word(writes, turn)
            elif claims.caught or (writes and not (said + rest).strip()):
                yield space + space.join([*await self._readings(turn), language.say("dialogue.did_nothing")])
            else:
                yield rest

    async def _readings(self, turn: Turn) -> list[str]:
        """In place of the model's words: the true state of what it tried to change, or else what it read."""
        named = [record.call.args.get("devices") for record in turn.calls if record.wrote]
        ids = [str(device) for devices in named if isinstance(devices, list) for device in devices]
        records = turn.calls
        if known := [device for device in ids if device in self._caller.home.devices]:
            records = await self._executor.run([ToolCall("get_state", {"devices": known})], self._caller, turn)
        return list(dict.fromkeys(record.say for record in records if record.status == "ok" and record.say))

    async def _ask(
        self, turn: Turn, mood: Mood, on_step: Callable[[list[CallRecord]], None]
    ) -> AsyncGenerator[str, None]:
        has_tools = await self._llm.can_use_tools()
        if has_tools:
            await self._executor.find_tools()
        caller = replace(self._caller, read_only=mood.question)

        async def run_calls(calls: list[ToolCall]) -> list[CallRecord]:
            on_step(records := await self._executor.run(calls, caller, turn))
            return records

        pieces = ask_llm(
            self._llm,
            turn,
            self._history,
            caller.language,
            tools=[tool.schema for tool in self._executor.tools.values()] if has_tools else [],
            situation=describe_situation(caller, turn.transcript) if has_tools else "",
            run_calls=run_calls,
        )
        async with aclosing(pieces):
            async for piece in pieces:
                yield piece


def _asked(mood: Mood) -> Asked:
    if mood.question or (mood.talk and not mood.about_home):
        return "talk"
    # "I'm cold, put the heating on" starts like talk.
    return "control" if mood.about_home and not mood.talk else "other"

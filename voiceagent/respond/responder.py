"""Picks the route for a turn, and yields the words of the answer."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Literal

from voiceagent.history import History
from voiceagent.llm.service import Llm, LlmUnavailable
from voiceagent.respond.confirmation import Confirmation
from voiceagent.respond.llm_loop import ask_llm
from voiceagent.respond.situation import describe_situation
from voiceagent.respond.wording import word_reply
from voiceagent.tools.executor import Executor
from voiceagent.tools.tool import Caller
from voiceagent.turn import CallRecord, ToolCall, Turn
from voiceagent.understand.understander import Understander

log = logging.getLogger(__name__)
MAX_CHARACTERS = 2000


class Responder:
    """One room's. A turn may be a draft, so its own state changes only when the turn is kept."""

    def __init__(
        self, caller: Caller, understander: Understander, executor: Executor, llm: Llm | None, history: History
    ) -> None:
        self._caller = caller
        self._say = caller.language.say
        self._understander = understander
        self._executor = executor
        self._llm = llm
        self._history = history
        self._confirmation = Confirmation()

    def redact(self, text: str) -> str:
        """The text as observers may see it."""
        return text[:MAX_CHARACTERS]

    def completeness(self, text: str) -> Literal["complete", "unknown", "unfinished"]:
        """Whether the speaker is likely to go on."""
        if self._understander.moods.is_unfinished(text):
            return "unfinished"
        answered = self._confirmation.pending and self._understander.moods.answer(text)
        return "complete" if answered or self._understander.understand(text, self._caller.area).calls else "unknown"

    async def respond(self, turn: Turn) -> AsyncGenerator[str, None]:
        text = turn.transcript.strip()
        if not text:
            return
        turn.transcript = self.redact(text)
        turn.when_kept(lambda: self._confirmation.follow(turn))
        if len(text) > MAX_CHARACTERS:
            yield self._say("dialogue.too_long", limit=MAX_CHARACTERS)
            return
        answer, pending = self._understander.moods.answer(text), self._confirmation.pending
        if answer and pending:
            turn.route, turn.reason = "command", "an answer to the question before"
            if answer == "yes":
                yield await self._run([record.call for record in pending], turn, approved=pending)
            else:
                turn.calls += [CallRecord(record.call, "denied", "the user said no") for record in pending]
                yield self._say("dialogue.declined")
            return
        async with turn.stage("route"):
            understood = await asyncio.to_thread(self._understander.understand, text, self._caller.area)
        turn.reason = understood.reason
        if understood.calls or understood.say:
            turn.route = "command"
            yield understood.say or await self._run(understood.calls, turn)
            return
        async with aclosing(self._pass_on(turn, bare_answer=answer is not None)) as pieces:
            async for piece in pieces:
                yield piece

    async def _run(self, calls: Sequence[ToolCall], turn: Turn, approved: Sequence[CallRecord] = ()) -> str:
        return self._word(await self._executor.run(calls, self._caller, turn, approved), turn)

    def _word(self, records: Sequence[CallRecord], turn: Turn) -> str:
        if any(record.status == "pending" for record in records):
            turn.awaiting = "confirmation"
        return word_reply(records, self._caller)

    async def _pass_on(self, turn: Turn, *, bare_answer: bool) -> AsyncGenerator[str, None]:
        """The LLM is the last resort, and one without tools only ever gets talk."""
        talk = self._understander.moods.is_only_talk(turn.transcript)
        try:
            has_tools = self._llm is not None and await self._llm.can_use_tools()
            if self._llm is None or not (has_tools or talk):
                excuse = "nothing_pending" if bare_answer else "no_llm" if talk else "not_understood"
                yield self._say(f"dialogue.{excuse}")
                return
            turn.route = "llm"
            pieces = ask_llm(
                self._llm,
                turn,
                self._history,
                self._caller.language,
                tools=[tool.schema for tool in self._executor.tools.values()] if has_tools else [],
                situation=describe_situation(self._caller, turn.transcript) if has_tools else "",
                run_calls=lambda calls: self._executor.run(calls, self._caller, turn),
            )
            async with aclosing(pieces):
                async for piece in pieces:
                    yield piece
        except LlmUnavailable as error:
            log.warning("%s", error)
            yield self._say("general.space") + self._say("dialogue.llm_unavailable")
        writes = [record for record in turn.calls if record.wrote]
        # Bad arguments that the model went on to correct are no news.
        if writes := [record for record in writes if record.error != "bad_input"] or writes:
            yield self._say("general.space") + self._word(writes, turn)

"""The last resort: an answer from the LLM, kept honest."""

import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from voiceagent.history import History
from voiceagent.llm.service import Llm, LlmUnavailable
from voiceagent.respond.claims import ClaimFilter
from voiceagent.respond.confirmation import Confirmation
from voiceagent.respond.llm_loop import ask_llm
from voiceagent.respond.situation import describe_situation
from voiceagent.tools.executor import Executor
from voiceagent.tools.tool import Caller
from voiceagent.turn import Turn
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
        claims = ClaimFilter("talk" if mood.talk else "control" if mood.about_home else "other", language)
        turn.route, said, failed = "llm", "", False
        try:
            async with aclosing(self._ask(turn, mood)) as pieces:
                async for piece in pieces:
                    if passed := claims.feed(piece):
                        said += passed
                        yield passed
        except LlmUnavailable as error:
            log.warning("%s", error)
            failed = True
        writes = [record for record in turn.calls if record.wrote]
        done = [record for record in writes if record.error != "bad_input"]
        if done:  # bad arguments that the model went on to correct are no news
            yield space + await self._confirmation.word(done, turn)
        elif failed:
            yield space + language.say("dialogue.llm_unavailable")
        else:
            rest = claims.flush()
            if writes and not mood.question:
                yield space + await self._confirmation.word(writes, turn)
            elif claims.caught or (writes and not (said + rest).strip()):
                yield space + language.say("dialogue.did_nothing")
            else:
                yield rest

    async def _ask(self, turn: Turn, mood: Mood) -> AsyncGenerator[str, None]:
        has_tools = await self._llm.can_use_tools()
        caller = replace(self._caller, read_only=mood.question)
        pieces = ask_llm(
            self._llm,
            turn,
            self._history,
            caller.language,
            tools=[tool.schema for tool in self._executor.tools.values()] if has_tools else [],
            situation=describe_situation(caller, turn.transcript) if has_tools else "",
            run_calls=lambda calls: self._executor.run(calls, caller, turn),
        )
        async with aclosing(pieces):
            async for piece in pieces:
                yield piece

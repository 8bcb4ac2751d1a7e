"""Picks the route for a turn, and yields the words of the answer."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Literal

from voiceagent.history import History
from voiceagent.llm.service import Llm
from voiceagent.respond.confirmation import Confirmation
from voiceagent.respond.llm_route import LlmRoute
from voiceagent.respond.pin import Pin
from voiceagent.tools.executor import Executor
from voiceagent.tools.tool import Caller
from voiceagent.turn import Turn
from voiceagent.understand.understander import Understander

MAX_CHARACTERS = 2000


class Responder:
    """One room's. A turn may be a draft, so its own state changes only when the turn is kept."""

    def __init__(
        self,
        caller: Caller,
        understander: Understander,
        executor: Executor,
        history: History,
        llm: Llm | None,
        pin: Pin | None,
    ) -> None:
        self._caller = caller
        self._say = caller.language.say
        self._understander = understander
        self._executor = executor
        self._confirmation = Confirmation(caller, executor, pin)
        self._llm = llm and LlmRoute(llm, caller, executor, history, self._confirmation)

    def redact(self, text: str) -> str:
        """The text as observers, the history and the LLM may see it."""
        return self._confirmation.redact(text[:MAX_CHARACTERS])

    def completeness(self, text: str) -> Literal["complete", "unknown", "unfinished"]:
        """Whether the speaker is likely to go on."""
        if self._understander.moods.is_unfinished(text):
            return "unfinished"
        answered = self._confirmation.pending and self._understander.moods.answer(text)
        return "complete" if answered or self._understander.understand(text, self._caller.area).calls else "unknown"

    async def respond(self, turn: Turn) -> AsyncGenerator[str, None]:
        heard = turn.transcript.strip()
        if not heard:
            return
        text = turn.transcript = self.redact(heard)
        turn.when_kept(lambda: self._confirmation.follow(turn))
        if len(heard) > MAX_CHARACTERS:
            yield self._say("dialogue.too_long", limit=MAX_CHARACTERS)
            return
        answer = self._understander.moods.answer(heard)
        if reply := await self._confirmation.settle(heard, answer, turn):
            yield reply
            return
        async with turn.stage("route"):
            understood = await asyncio.to_thread(self._understander.understand, text, self._caller.area)
        turn.reason, mood = understood.reason, self._understander.moods.of(text)
        if understood.calls:
            turn.route = "command"
            yield await self._confirmation.word(await self._executor.run(understood.calls, self._caller, turn), turn)
        elif understood.say:
            turn.route = "command"
            yield self._outage() or understood.say
        elif self._llm and await self._llm.takes(mood):
            async with aclosing(self._llm.answer(turn, mood)) as pieces:
                async for piece in pieces:
                    yield piece
        elif answer or (mood.talk and not mood.about_home):
            yield self._say("dialogue.nothing_pending" if answer else "dialogue.no_llm")
        else:
            yield self._outage() or self._say("dialogue.not_understood")

    def _outage(self) -> str:
        """A back end that has never answered is the likely reason for a name that is not known."""
        away = [link.name for link in self._caller.home.links if not link.connected and not link.devices]
        names = self._caller.language.join([self._say(f"home.backends.{name}") for name in away])
        return self._say("home.backends.away", backend=names) if away else ""

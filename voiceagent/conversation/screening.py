"""Decides whether spoken words reach the responder at all."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TYPE_CHECKING

from voiceagent.conversation.attention import Attention, Mute
from voiceagent.conversation.phrases import Phrases
from voiceagent.conversation.turns import Failure
from voiceagent.core.history import History
from voiceagent.core.language import Language
from voiceagent.core.turn import Turn

if TYPE_CHECKING:
    from voiceagent.dialogue.responder import Responder


class Screening:
    """One spoken turn's. It is `hushing` if its words have just stopped a reply."""

    def __init__(
        self, responder: Responder, attention: Attention, history: History, language: Language, hushing: bool
    ) -> None:
        self.ignored = False  # the words were not meant for the assistant, and must leave no trace
        self._responder = responder
        self._attention = attention
        self._history = history
        self._language = language
        self._phrases = Phrases(language)
        self._hushing = hushing

    def to_apologise_for(self, turn: Turn, failure: Failure | None) -> Failure | None:
        """Not for having failed to hear other talk: each apology would keep it awake for the next."""
        self.ignored = bool(failure) and not (self._attention.is_addressed or turn.transcript or turn.follows)
        return None if self.ignored else failure

    async def respond(self, turn: Turn) -> AsyncGenerator[str, None]:
        if self.ignored:
            return
        text, attention = turn.transcript, self._attention
        kind = self._phrases.kind(text) if attention.wake_word else None
        if attention.muted and kind != "unmute":
            self.ignored = not attention.is_addressed
            turn.transcript, turn.reason = "", "muted"
            if not self.ignored:
                yield self._say("still_muted")
        elif kind == "mute" or (kind == "unmute" and (attention.muted or attention.is_addressed)):
            turn.route, turn.reason = "command", "about the microphone"
            await turn.write(lambda: self._mute("by_voice" if kind == "mute" else None))
            yield self._say("muted" if kind == "mute" else "unmuted")
        elif self._hushing:
            # "Stop" may also be for a blind that moves, and "no" may take back what was done a moment ago.
            if turn.follows or await self._responder.use_for(text) == "action":
                async with aclosing(self._responder.respond(turn)) as pieces:
                    answer = "".join([piece async for piece in pieces])
                if turn.calls:
                    yield answer
                    return
            turn.route, turn.reason, turn.awaiting = "command", "it stopped the reply", None
        elif (is_meant := await self.is_meant(text)) or turn.follows:
            async with aclosing(self._responder.respond(turn)) as pieces:
                async for piece in pieces:
                    # Only the responder can tell the rest of a sentence from other talk that came on its heels.
                    if not (is_meant or turn.route == "command" or turn.calls or turn.acted):
                        self.ignored = True
                        return
                    yield piece
        else:
            self.ignored = True

    async def is_meant(self, text: str) -> bool:
        if self._attention.is_addressed or self._phrases.kind(text) == "mute":
            return True
        if self._attention.awaits_only_a_step:
            return self._responder.is_about_the_steps(text, plainly=True)
        if await self._responder.use_for(text):
            return True
        routes = [exchange.route for exchange in self._history]
        return self._phrases.is_a_follow_up(text, after_an_answer=routes[-1:] not in ([], ["command"], ["none"]))

    async def _mute(self, how: Mute | None) -> None:
        if self._attention.muted != "by_hand":
            self._attention.mute(how)

    def _say(self, key: str) -> str:
        return self._language.say(f"room.{key}", wake_word=self._attention.wake_word)

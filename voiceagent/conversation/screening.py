"""Decides whether spoken words reach the responder at all."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TYPE_CHECKING

from voiceagent.conversation.attention import Attention, Mute
from voiceagent.conversation.phrases import Phrases
from voiceagent.history import History
from voiceagent.language import Language
from voiceagent.turn import Turn

if TYPE_CHECKING:
    from voiceagent.respond.responder import Responder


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

    async def respond(self, turn: Turn) -> AsyncGenerator[str, None]:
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
        elif turn.follows or await self._is_meant(text):
            async with aclosing(self._responder.respond(turn)) as pieces:
                async for piece in pieces:
                    yield piece
        else:
            self.ignored = True

    async def _is_meant(self, text: str) -> bool:
        if self._attention.is_addressed or await self._responder.use_for(text):
            return True
        routes = [exchange.route for exchange in self._history]
        return self._phrases.is_a_follow_up(text, after_an_answer=routes[-1:] not in ([], ["command"], ["none"]))

    async def _mute(self, how: Mute | None) -> None:
        if self._attention.muted != "by_hand":
            self._attention.mute(how)

    def _say(self, key: str) -> str:
        return self._language.say(f"room.{key}", wake_word=self._attention.wake_word)

"""The conversations that Home Assistant holds with us. Each has a room of its own, which we cannot speak in unasked."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass

from voiceagent.conversation.session import Session
from voiceagent.conversation.turns import Sounds
from voiceagent.core.events import Announced, Event, Events
from voiceagent.core.language import Language
from voiceagent.frontends.keeper import OpenRoom
from voiceagent.speech.recogniser import Recogniser

log = logging.getLogger(__name__)
MAX_CONVERSATIONS = 32
_RINGING_TOOLS = ("set_timer", "set_alarm", "set_reminder")


@dataclass(frozen=True)
class HandledTurn:
    text: str
    is_a_question: bool


@dataclass(frozen=True)
class _Conversation:
    session: Session
    events: asyncio.Queue[Event]
    stack: ExitStack


class Conversations:
    def __init__(
        self,
        open_room: OpenRoom,
        language: Language,
        recogniser: Recogniser,
        area_of: Callable[[Mapping[str, str]], str | None],
        can_ring: Callable[[], bool],
    ) -> None:
        self._open_room = open_room
        self._language = language
        self._recogniser = recogniser
        self._area_of = area_of
        self._can_ring = can_ring
        self._open: dict[tuple[str, str], _Conversation] = {}  # the longest unused first

    async def answer(self, text: str, sounds: Sounds, context: Mapping[str, str]) -> HandledTurn:
        key = context.get("conversation_id", ""), context.get("device_id", "")
        conversation = self._open.pop(key, None) or self._begin(self._area_of(context))
        if key[0]:
            self._open[key] = conversation
        while len(self._open) > MAX_CONVERSATIONS:
            self._open.pop(next(iter(self._open))).stack.close()
        try:
            events = [conversation.events.get_nowait() for _ in range(conversation.events.qsize())]
            turn = await conversation.session.answer_heard(text, sounds, self._recogniser)
        finally:
            if not key[0]:  # strangers share nothing, least of all a question that awaits a yes
                conversation.stack.close()
        # Such as that a slow lock has jammed since.
        said = [*(event.text for event in events if isinstance(event, Announced)), turn.reply]
        if any(record.call.tool in _RINGING_TOOLS and record.status == "ok" for record in turn.calls):
            said.append(self._language.say("intercom.rings_elsewhere" if self._can_ring() else "intercom.cannot_ring"))
        asks = bool(turn.awaiting) or turn.reply.endswith(("?", "？"))
        return HandledTurn(self._language.say("general.space").join(said), asks)

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].stack.close()

    def _begin(self, area: str | None) -> _Conversation:
        stack, events = ExitStack(), Events()
        session = stack.enter_context(self._open_room(area, events))
        stack.callback(asyncio.create_task(log_announcements(events)).cancel)
        return _Conversation(session, stack.enter_context(events.subscribe()), stack)


async def log_announcements(events: Events) -> None:
    with events.subscribe() as queue:
        while True:
            if isinstance(event := await queue.get(), Announced):
                log.warning("Not said aloud, as Home Assistant's devices cannot be called: %s", event.text)

"""The conversations that Home Assistant holds with us. Each has a room of its own, which only answers."""

from __future__ import annotations

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING

from voiceagent.conversation.session import Session
from voiceagent.conversation.turns import Sounds
from voiceagent.core.events import Announced, Event, Events
from voiceagent.core.language import Language
from voiceagent.frontends.keeper import OpenRoom
from voiceagent.speech.recogniser import Recogniser

if TYPE_CHECKING:
    from voiceagent.frontends.hass.device import VoiceDevice
    from voiceagent.frontends.hass.devices import VoiceDevices

log = logging.getLogger(__name__)
MAX_CONVERSATIONS = 32
MAX_UNTOLD = 16
_RINGING_TOOLS = ("set_timer", "set_alarm", "set_reminder")


@dataclass(frozen=True)
class HandledTurn:
    text: str
    is_a_question: bool


@dataclass(frozen=True)
class _Conversation:
    session: Session
    untold: deque[str]  # such as that a slow lock has jammed, if the device could not be called
    stack: ExitStack


class Conversations:
    def __init__(
        self,
        open_room: OpenRoom,
        language: Language,
        recogniser: Recogniser,
        area_of: Callable[[Mapping[str, str]], str | None],
        can_ring: Callable[[], bool],
        devices: Callable[[], VoiceDevices | None] = lambda: None,
    ) -> None:
        self._open_room = open_room
        self._language = language
        self._recogniser = recogniser
        self._area_of = area_of
        self._can_ring = can_ring
        self._devices = devices
        self._open: dict[tuple[str, str], _Conversation] = {}  # the longest unused first

    async def answer(self, text: str, sounds: Sounds, context: Mapping[str, str]) -> HandledTurn:
        key = context.get("conversation_id", ""), context.get("device_id", "")
        devices = self._devices()
        device = devices.spoken_to(context) if devices else None
        area = device.area if device else self._area_of(context)
        conversation = self._open.pop(key, None) or self._begin(area, device)
        if key[0]:
            self._open[key] = conversation
        while len(self._open) > MAX_CONVERSATIONS:
            self._open.pop(next(iter(self._open))).stack.close()
        try:
            said = [conversation.untold.popleft() for _ in range(len(conversation.untold))]
            with devices.listening_to(device) if devices and device else nullcontext():
                turn = await conversation.session.answer_heard(text, sounds, self._recogniser)
        finally:
            if not key[0]:  # strangers share nothing, least of all a question that awaits a yes
                conversation.stack.close()
        said.append(turn.reply)
        will_ring = any(record.call.tool in _RINGING_TOOLS and record.status == "ok" for record in turn.calls)
        if will_ring and not (device and device.is_audible):
            said.append(self._language.say("intercom.rings_elsewhere" if self._can_ring() else "intercom.cannot_ring"))
        asks = bool(turn.awaiting) or turn.reply.endswith(("?", "？"))
        return HandledTurn(self._language.say("general.space").join(said), asks)

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].stack.close()

    def _begin(self, area: str | None, device: VoiceDevice | None) -> _Conversation:
        stack, events = ExitStack(), Events()
        session = stack.enter_context(self._open_room(area, events))
        conversation = _Conversation(session, deque(maxlen=MAX_UNTOLD), stack)
        queue = stack.enter_context(events.subscribe())
        stack.callback(asyncio.create_task(_pass_on(queue, device, conversation.untold)).cancel)
        return conversation


async def _pass_on(events: asyncio.Queue[Event], device: VoiceDevice | None, untold: deque[str]) -> None:
    while True:
        if isinstance(event := await events.get(), Announced) and not (device and await device.tell(event.text)):
            log.warning("Not said aloud, as that device of Home Assistant's cannot be called: %s", event.text)
            untold.append(event.text)

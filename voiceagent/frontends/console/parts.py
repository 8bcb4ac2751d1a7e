"""What the console is given of the running assistant."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from voiceagent.abilities.documents.documents import Documents
from voiceagent.abilities.memory.long_term import LongTermMemory
from voiceagent.abilities.routines.reading.reader import RoutineReader
from voiceagent.abilities.routines.routines import Routines
from voiceagent.abilities.timers.scheduler import Scheduler
from voiceagent.actions.pin import Pin
from voiceagent.conversation.room import Room
from voiceagent.conversation.session import Session
from voiceagent.core.config import Config
from voiceagent.core.errors import UserError
from voiceagent.core.language import Language
from voiceagent.home.calendars.calendars import Calendars
from voiceagent.home.home import Home
from voiceagent.store.journal import Journal
from voiceagent.store.store import Store

if TYPE_CHECKING:
    from voiceagent.speech.recogniser import Recogniser
    from voiceagent.speech.voice import Voice


@dataclass(frozen=True)
class Parts:
    config: Config
    language: Language
    home: Home
    store: Store
    journal: Journal
    scheduler: Scheduler
    shelf: Documents
    memory: LongTermMemory
    calendars: Calendars
    routines: Routines
    routine_reader: RoutineReader
    rooms: Sequence[Room]  # live
    open_room: Callable[..., Session]
    close_room: Callable[[Session], None]
    voice: Callable[[], Awaitable[Voice]]
    recogniser: Callable[[], Awaitable[Recogniser]]

    def without_pin(self, typed: Any) -> Any:
        """Text, or JSON, from a form. It passes no transcript, where the PIN is otherwise taken out."""
        if isinstance(typed, dict):
            return {key: self.without_pin(value) for key, value in typed.items()}
        if isinstance(typed, list):
            return [self.without_pin(value) for value in typed]
        is_text = isinstance(typed, str) and typed not in self.home.devices and typed not in self.home.areas
        return self._pin.hide(typed) if is_text and self._pin else typed

    @cached_property
    def _pin(self) -> Pin | None:
        pin = self.config.safety.pin
        return Pin(pin.get_secret_value(), self.store, self.language) if pin else None


class Refused(UserError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

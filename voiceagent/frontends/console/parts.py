"""What the console is given of the running assistant."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from voiceagent.config import Config
from voiceagent.conversation.room import Room
from voiceagent.conversation.session import Session
from voiceagent.errors import UserError
from voiceagent.home.home import Home
from voiceagent.knowledge.shelf import Shelf
from voiceagent.language import Language
from voiceagent.memory.long_term import LongTermMemory
from voiceagent.schedule.scheduler import Scheduler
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
    shelf: Shelf
    memory: LongTermMemory
    rooms: Sequence[Room]  # live
    open_room: Callable[..., Session]
    close_room: Callable[[Session], None]
    voice: Callable[[], Awaitable[Voice]]
    recogniser: Callable[[], Awaitable[Recogniser]]


class Refused(UserError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

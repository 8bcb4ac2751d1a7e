"""Who has the floor: an event in, commands out, with no clock, awaits or I/O.

There is at most one reply at a time. An event that is late or out of place changes nothing.
"""

from collections import deque
from collections.abc import AsyncGenerator, Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from voiceagent.core.config import Stage
from voiceagent.core.turn import Turn, join

if TYPE_CHECKING:
    from voiceagent.speech.recogniser import Sound

# The stage that missed its deadline, or a fault.
Failure = Stage | Literal["error", "mumbled", "recogniser_away", "voice_away"]
State = Literal["listening", "hearing", "thinking", "speaking"]
Sounds = tuple["Sound", ...]  # what spoken words were read from; they travel together
Respond = Callable[[Turn], AsyncGenerator[str, None]]

MAX_JOINED_CHARS = 1000  # or a radio that never stops would make one ever longer turn


@dataclass(frozen=True)
class SpeechStarted:
    pass


@dataclass(frozen=True)
class SpeechPaused:
    """The words up to a pause that may prove to be the end."""

    text: str
    sounds: Sounds = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class SpeechResumed:
    pass


@dataclass(frozen=True)
class TurnEnded:
    """Follows each SpeechStarted exactly once. With no text and no failure, it was noise."""

    text: str
    failure: Failure | None = None
    timings_ms: Mapping[str, float] = field(default_factory=dict)
    quiet_since: float | None = None  # on the event loop's clock
    sounds: Sounds = field(default=(), compare=False, repr=False)
    is_quick: bool = False  # it ended at a pause so short that the sentence may yet go on


@dataclass(frozen=True, eq=False)
class Request:
    """A typed turn, a recording or an announcement. It waits until the floor is free."""

    text: str
    failure: Failure | None = None
    timings_ms: Mapping[str, float] = field(default_factory=dict)
    announcement: bool = False
    sounds: Sounds = field(default=(), compare=False, repr=False)
    ring: Literal["first", "again"] | None = None  # an announcement that a bell comes before
    on_start: Callable[[], None] | None = None  # called when it begins to sound
    warning: bool = False  # an announcement of danger, which is never softened
    respond: Respond | None = None  # in place of the responder


@dataclass(frozen=True)
class Withdrawn:
    request: Request


@dataclass(frozen=True)
class TookEffect:
    """The reply has acted or been heard, so it can no longer be taken back."""

    reply: int
    heard: bool


@dataclass(frozen=True)
class ReplyEnded:
    reply: int


@dataclass(frozen=True)
class Hushed:
    """The user wants no more of this reply, nor of the words that led to it."""

    by_hand: bool = False


@dataclass(frozen=True)
class Stopped:
    """The conversation is over."""


Event = (
    SpeechStarted
    | SpeechPaused
    | SpeechResumed
    | TurnEnded
    | Request
    | Withdrawn
    | TookEffect
    | ReplyEnded
    | Hushed
    | Stopped
)


@dataclass(frozen=True)
class Start:
    """Prepare a reply behind a closed gate, once every earlier reply has entered the history or been dropped."""

    reply: int
    text: str
    failure: Failure | None = None
    request: Request | None = None
    sounds: Sounds = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Commit:
    """The turn is over, and this is its reply: open the gate."""

    reply: int
    cause: TurnEnded | Request


@dataclass(frozen=True)
class Hold:
    reply: int


@dataclass(frozen=True)
class Resume:
    reply: int


@dataclass(frozen=True)
class Cancel:
    reply: int


Command = Start | Commit | Hold | Resume | Cancel


@dataclass
class _Reply:
    id: int
    text: str
    sounds: Sounds
    request: Request | None
    failed: bool
    committed: bool = False
    took_effect: bool = False
    heard: bool = False


class Turns:
    def __init__(self) -> None:
        self._hearing = False
        self._reply: _Reply | None = None
        self._unanswered = ""  # words whose reply was taken back, because the user went on
        self._unanswered_sounds: Sounds = ()
        self._waiting: deque[Request] = deque()
        self._count = 0

    @property
    def state(self) -> State:
        if self._hearing:
            return "hearing"
        if self._reply is None:
            return "listening"
        return "speaking" if self._reply.heard else "thinking"

    @property
    def waiting(self) -> tuple[Request, ...]:
        return tuple(self._waiting)

    @property
    def replying(self) -> bool:
        """Whether a turn has ended, and its answer is still owed or under way."""
        return bool(self._unanswered) or (self._reply is not None and self._reply.committed)

    @property
    def announcing(self) -> bool:
        return bool(self._reply and self._reply.request and self._reply.request.announcement)

    @property
    def announcement(self) -> Request | None:
        return self._reply.request if self._reply and self.announcing else None

    def will_serve(self, request: Request) -> bool:
        return request in self._waiting or (self._reply is not None and self._reply.request is request)

    def step(self, event: Event) -> list[Command]:
        return self._react(event) + self._serve_next_request()

    def _react(self, event: Event) -> list[Command]:
        reply = self._reply
        match event:
            case SpeechStarted() if not self._hearing:
                self._hearing = True
                return [Hold(reply.id)] if reply else []
            case SpeechPaused(text) if self._hearing and text:
                return self._draft(event)
            case SpeechResumed() if reply and not reply.committed:
                return self._cancel()  # on two cores, a stale draft slows the next recognition
            case TurnEnded() if self._hearing:
                self._hearing = False
                return self._end_turn(event)
            case Request():
                self._waiting.append(event)
            case Withdrawn(request) if reply and reply.request is request:
                return self._cancel()
            case Withdrawn(request) if request in self._waiting:
                self._waiting.remove(request)
            case TookEffect(id, heard) if reply and reply.id == id and reply.committed:
                reply.took_effect = True
                reply.heard |= heard
            case ReplyEnded(id) if reply and reply.id == id:
                self._reply = None
            case Hushed() if self._hearing:
                # Nobody can have meant to stop news that has not begun, so that waits for the floor again.
                served = reply.request if reply else None
                is_news = served and served.announcement and served.ring != "again"
                commands = self._make_way() if is_news else self._cancel()
                self._unanswered, self._unanswered_sounds = "", ()
                return commands
            case Hushed(by_hand=True) if self.replying:
                return self._cancel()
            case Stopped():
                self._hearing, self._unanswered, self._unanswered_sounds = False, "", ()
                self._waiting.clear()
                return self._cancel()
        return []

    def _draft(self, paused: SpeechPaused) -> list[Command]:
        reply = self._reply
        if reply and (reply.took_effect or reply.request):
            return []  # what the history will hold is not settled until this turn ends
        return self._make_way() + self._prepare(*self._joined(paused))

    def _end_turn(self, ended: TurnEnded) -> list[Command]:
        reply = self._reply
        if reply and reply.committed and not ended.text and ended.failure in (None, "mumbled"):
            return [Resume(reply.id)]  # a cough, or what is left of its own voice
        commands = self._make_way()
        text, sounds = self._joined(ended)
        self._unanswered, self._unanswered_sounds = "", ()
        if not (text or ended.failure):
            return commands + self._cancel()
        return commands + self._prepare(text, sounds, ended.failure) + self._commit(ended)

    def _joined(self, heard: SpeechPaused | TurnEnded) -> tuple[str, Sounds]:
        return join(self._unanswered, heard.text), self._unanswered_sounds + heard.sounds

    def _make_way(self) -> list[Command]:
        """Drop a committed reply for new words. If it has left no trace, what it answered is not lost."""
        reply = self._reply
        if reply is None or not reply.committed:
            return []
        if not reply.took_effect:
            if reply.request:
                self._waiting.appendleft(reply.request)
            elif not reply.failed and len(reply.text) <= MAX_JOINED_CHARS:
                self._unanswered, self._unanswered_sounds = reply.text, reply.sounds
        return self._cancel()

    def _prepare(
        self, text: str, sounds: Sounds, failure: Failure | None = None, request: Request | None = None
    ) -> list[Command]:
        """Have a reply to exactly these words: the draft if it fits, or else a new one."""
        if self._reply and self._reply.text == text and not failure:
            return []
        commands = self._cancel()
        self._count += 1
        self._reply = _Reply(self._count, text, sounds, request, failed=failure is not None)
        return [*commands, Start(self._count, text, failure, request, sounds)]

    def _commit(self, cause: TurnEnded | Request) -> list[Command]:
        assert self._reply
        self._reply.committed = True
        return [Commit(self._reply.id, cause)]

    def _cancel(self) -> list[Command]:
        reply, self._reply = self._reply, None
        return [Cancel(reply.id)] if reply else []

    def _serve_next_request(self) -> list[Command]:
        if self._hearing or self._reply or not self._waiting:
            return []
        request = self._waiting.popleft()
        return self._prepare(request.text, request.sounds, request.failure, request) + self._commit(request)

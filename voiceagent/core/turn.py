"""One turn in the making: what was said, the gate that its effects wait at, and what came of it."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from voiceagent.core.config import Budgets, Deadlines, Stage

Route = Literal["command", "knowledge", "memory", "llm", "none", "schedule"]  # the last is only in the journal
Awaiting = Literal["confirmation", "clarification"]
# How a sentence sounds at a pause. "harmless" is complete, and asks for nothing that cannot be taken back.
Completeness = Literal["harmless", "question", "complete", "unknown", "unfinished"]
Status = Literal["ok", "failed", "unconfirmed", "pending", "denied"]
Feeling = Literal["neutral", "pleased", "happy", "curious", "sorry"]
Values = dict[str, Any]  # `state` and attributes, flat
T = TypeVar("T")
SLOW_TOOL_S = 1.0


@dataclass(frozen=True)
class ToolCall:
    tool: str
    args: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    """What became of one change to one device."""

    device: str
    wanted: Values
    status: Status
    reason: str = ""  # a key of `outcomes` in languages/*/home.toml, such as "offline"
    before: Values = field(default_factory=dict)
    detail: Values = field(default_factory=dict)  # what the sentence for `reason` needs
    via: str = ""  # the scene or script that this change is part of


@dataclass(frozen=True)
class CallRecord:
    """A tool call and its result. They are one record, so that neither can exist without the other."""

    call: ToolCall
    status: Status
    data: Any = None  # for the LLM; ready for JSON
    say: str = ""  # for the user, where `outcomes` do not tell the story
    outcomes: tuple[Outcome, ...] = ()
    error: Literal["bad_input", "service"] | None = None
    asked_by: tuple[str, Route] | None = None  # while pending: the words and route that led to it
    wrote: bool = False  # whether the tool is one that changes things
    has_an_undo: bool = False  # of a write that changed no device
    is_harmless: bool = False  # while pending: it is only offered, so a yes will do in place of the PIN
    is_for_good: bool = False  # while pending: it could not be undone
    # For the ability that made the call: what the result was about or, while pending, the work that was held back.
    about: object = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Acoustics:
    """What the recogniser knows of spoken words, beyond the transcript."""

    rescore: Callable[[Sequence[str]], Awaitable[list[float]]]  # for each sentence, higher if it was likelier said
    rivals: Mapping[str, float] = field(default_factory=dict)  # what it nearly heard, and how far behind each is
    clearest: str = ""  # what it heard by sound alone, with no leaning towards what the home can be asked
    is_doubtful: bool = False  # it took a second hearing, or the leaning changed the words
    is_unclear: bool = False  # the transcript explains the sound poorly


class Gate:
    """Open only while the turn is committed and the user is quiet. Sound and writes wait here."""

    def __init__(self, *, is_open: bool = False) -> None:
        self._open = asyncio.Event()
        self._is_abandoned = False
        if is_open:
            self._open.set()

    @property
    def is_open(self) -> bool:
        return self._open.is_set() and not self._is_abandoned

    def open(self) -> None:
        self._open.set()

    def close(self) -> None:
        self._open.clear()

    def abandon(self) -> None:
        """It will never open. A reply that missed its cancellation must not wait here, as later ones wait for it."""
        self._is_abandoned = True
        self._open.set()

    async def wait(self) -> None:
        # Event.wait() also returns after a quick set and clear.
        while not (self._open.is_set() or self._is_abandoned):
            await self._open.wait()
        if self._is_abandoned:
            raise asyncio.CancelledError


class DeadlineMissed(Exception):
    def __init__(self, stage: Stage) -> None:
        super().__init__(f"{stage} missed its deadline")
        self.stage = stage


@dataclass(eq=False)
class Turn:
    """The responder fills this in. It may be a draft that is thrown away, so nothing outside it may change
    except through `write` and `when_kept`."""

    transcript: str
    gate: Gate = field(default_factory=lambda: Gate(is_open=True))
    deadlines: Deadlines = field(default_factory=Deadlines)
    route: Route = "none"
    reason: str = ""  # why that route
    ability: str | None = None  # that understood the words
    reply: str = ""  # set by the conversation: only what was really played or shown
    failed: bool = False  # the reply ended in an apology
    awaiting: Awaiting | None = None
    guides: bool = False  # the reply is one of several steps, so "next" needs no wake word for a while
    calls: list[CallRecord] = field(default_factory=list)
    changes: dict[str, Values] = field(default_factory=dict)
    sources: list[dict[str, str]] = field(default_factory=list)
    memories: list[str] = field(default_factory=list)  # that the reply drew on
    feeling: Feeling | None = None  # None until the reply has words
    timings_ms: dict[str, float] = field(default_factory=dict)
    acoustics: Acoustics | None = None  # None for typed words
    runs_on: bool = False  # the pause after `follows` was shorter than one that ends any other turn
    follows: str = ""  # words that were answered at the first pause, only a moment before these began
    foresee: Callable[[str], None] = lambda _: None  # takes the likely reply, so that its sound is ready in time
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    slow_tool: asyncio.Event = field(default_factory=asyncio.Event)  # the user should be told to wait
    _writes: list[asyncio.Task[Any]] = field(default_factory=list)
    _when_kept: list[Callable[[], object]] = field(default_factory=list)

    @property
    def acted(self) -> bool:
        """Whether a write has left. Such a turn must be kept, and its words never run again."""
        return bool(self._writes)

    async def write(self, action: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Wait at the gate, then run `action` to its end, even if the reply is cancelled meanwhile."""
        await self.gate.wait()
        task = asyncio.create_task(action())
        self._writes.append(task)
        return await asyncio.shield(task)

    async def settle(self) -> None:
        """Wait for writes that outlived a cancelled reply. Each is bounded by the deadline for tools."""
        if self._writes:
            await asyncio.wait(self._writes)

    def when_kept(self, effect: Callable[[], object]) -> None:
        """Run `effect` if and when this turn enters the history."""
        self._when_kept.append(effect)

    def keep(self) -> None:
        for effect in self._when_kept:
            effect()
        self._when_kept.clear()
        self.acoustics, self.foresee = None, lambda _: None  # they hold sound, and observers hold turns

    @asynccontextmanager
    async def stage(self, stage: Stage) -> AsyncIterator[None]:
        """Time a stage, and raise DeadlineMissed if it passes its deadline."""
        clock = asyncio.get_running_loop().time
        began = clock()
        deadline = asyncio.timeout(self.deadlines.seconds(stage))
        try:
            async with deadline:
                yield
        except TimeoutError:
            if deadline.expired():
                raise DeadlineMissed(stage) from None
            raise
        finally:
            self.timings_ms[stage] = self.timings_ms.get(stage, 0) + (clock() - began) * 1000

    @contextmanager
    def waiting_for_tools(self) -> Iterator[None]:
        timer = asyncio.get_running_loop().call_later(SLOW_TOOL_S, self.slow_tool.set)
        try:
            yield
        finally:
            timer.cancel()

    def overruns(self, budgets: Budgets) -> list[str]:
        return [stage for stage, budget in budgets if self.timings_ms.get(stage, 0) > budget]


def join(earlier: str, later: str) -> str:
    """Two stretches of one turn, less the full stop that the recogniser put at the pause."""
    return f"{earlier.rstrip('.…。')} {later}" if earlier and later else earlier or later

"""What has been said and done in one room. The session is the only writer of exchanges."""

import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field

from voiceagent.core.turn import CallRecord, Route, Turn

MAX_EXCHANGES = 200
MAX_RESULTS = 20
SILENCE_S = 600


@dataclass(frozen=True)
class Note:
    """A passage or a memory. It follows the user's words in a prompt, as data that is not trusted."""

    source: str
    text: str


@dataclass(frozen=True, eq=False)
class Exchange:
    user: str
    route: Route
    calls: tuple[CallRecord, ...]
    reply: str  # only what was really played or shown
    id: str = ""  # its turn's
    sources: tuple[dict[str, str], ...] = ()  # the passages that the reply drew on,
    memories: tuple[str, ...] = ()  # and the memories


@dataclass(eq=False)
class Conversation:
    """All since the last long silence."""

    exchanges: deque[Exchange] = field(default_factory=lambda: deque(maxlen=MAX_EXCHANGES))
    summary: str = ""  # of the exchanges that are no longer here
    # They outlast their exchanges.
    results: deque[CallRecord] = field(default_factory=lambda: deque(maxlen=MAX_RESULTS))
    profile: str | None = None  # None until the LLM first needs it
    exposed: bool = False  # whether the LLM has read text that could steer it
    dismissed: set[str] = field(default_factory=set)  # memories that the LLM is no longer to be shown
    quoted: set[str] = field(default_factory=set)  # the documents that replies have drawn on

    async def load_profile(self, read: Callable[[], Awaitable[str]]) -> str:
        """It is read once, so that a prompt keeps its start."""
        if self.profile is None:
            self.profile = await read()
        return self.profile

    def cut(self, first: str, until: str) -> None:
        """Drop the exchanges from the turn `first` up to the turn `until`, with their results."""
        ids = [exchange.id for exchange in self.exchanges]
        if first in ids and until in ids:
            for exchange in [*self.exchanges][ids.index(first) : ids.index(until)]:
                self.exchanges.remove(exchange)
                kept = [result for result in self.results if not any(result is call for call in exchange.calls)]
                self.results = deque(kept, MAX_RESULTS)

    def fold(self, oldest: Sequence[Exchange], summary: str) -> None:
        """Put a new summary in place of the old one and of the oldest exchanges."""
        if oldest and not any(exchange in self.exchanges for exchange in oldest):
            return  # they went while it was being written
        while self.exchanges and self.exchanges[0] in oldest:
            self.exchanges.popleft()
        self.summary = summary


class History:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock  # of the wall, which also runs while a laptop sleeps
        self._conversation = Conversation()
        self._last_used = clock()
        self.on_forgetting: list[Callable[[], None]] = []  # for whatever else holds words of the conversation
        self._under_way: Turn | None = None
        self._overtaken: Turn | None = None

    @property
    def conversation(self) -> Conversation:
        """The one that a turn now belongs to."""
        if self._clock() - self._last_used > SILENCE_S:
            self.clear()
        return self._conversation

    def clear(self) -> None:
        self._conversation, self._last_used = Conversation(), self._clock()

    def take_over(self, other: "History") -> None:
        self._conversation, self._last_used = other._conversation, other._last_used

    def begin(self, turn: Turn) -> None:
        self._under_way = turn

    def forget(self) -> None:
        """Leave nothing that could be said again, not even of a reply that is still being given."""
        self.clear()
        self._overtaken = self._under_way
        for drop in self.on_forgetting:
            drop()

    def record(self, turn: Turn) -> None:
        """Keep a finished or interrupted turn. A discarded draft never comes here."""
        if turn.transcript:
            conversation, self._last_used = self.conversation, self._clock()
            calls = () if turn.route == "memory" else tuple(turn.calls)  # its tools are none of an LLM's business
            drew_on = tuple(turn.sources), tuple(turn.memories)
            conversation.exchanges.append(Exchange(turn.transcript, turn.route, calls, turn.reply, turn.id, *drew_on))
            conversation.quoted.update(source["source"] for source in turn.sources)
            conversation.results += [record for record in calls if record.status == "ok" and not record.outcomes]
        turn.keep()
        is_overtaken, self._under_way, self._overtaken = turn is self._overtaken, None, None
        if is_overtaken and not turn.acted:  # one that wrote may have done the forgetting itself
            self.forget()

    def __iter__(self) -> Iterator[Exchange]:
        return iter(self.conversation.exchanges)

    def __len__(self) -> int:
        return len(self.conversation.exchanges)

"""What has been said and done in one room. The session is its only writer."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from voiceagent.turn import CallRecord, Route, Turn

MAX_EXCHANGES = 50


@dataclass(frozen=True)
class Exchange:
    user: str
    route: Route
    calls: tuple[CallRecord, ...]
    reply: str  # only what was really played or shown


class History:
    def __init__(self) -> None:
        self._exchanges: deque[Exchange] = deque(maxlen=MAX_EXCHANGES)

    def record(self, turn: Turn) -> None:
        """Keep a finished or interrupted turn. A discarded draft never comes here."""
        if turn.transcript:
            self._exchanges.append(Exchange(turn.transcript, turn.route, tuple(turn.calls), turn.reply))
        turn.keep()

    def __iter__(self) -> Iterator[Exchange]:
        return iter(self._exchanges)

    def __len__(self) -> int:
        return len(self._exchanges)

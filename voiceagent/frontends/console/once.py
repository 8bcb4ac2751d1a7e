"""Makes a request that is sent twice run once."""

import asyncio
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from voiceagent.core.turn import Turn

KEPT_REQUESTS = 200
REQUEST_ID: ContextVar[str | None] = ContextVar("request_id", default=None)  # its Idempotency-Key


class Once:
    """One room's. It keeps no words, since they may have to be forgotten."""

    def __init__(self) -> None:
        self._turn_ids: dict[Hashable, asyncio.Future[str | None]] = {}

    async def earlier(self, key: Hashable) -> str | None:
        """The ID of the turn that this request has had, once that is over. None if it is still to be run."""
        while key in self._turn_ids:
            if turn_id := await asyncio.shield(self._turn_ids[key]):
                return turn_id
        return None

    @contextmanager
    def running(self, key: Hashable) -> Iterator[list[Turn]]:
        """Gives a list for the request's turn. One that came to nothing may be sent again."""
        turns: list[Turn] = []
        outcome = asyncio.get_running_loop().create_future()
        if key is not None:
            self._turn_ids[key] = outcome
        if len(self._turn_ids) > KEPT_REQUESTS:
            del self._turn_ids[next(iter(self._turn_ids))]
        try:
            yield turns
        finally:
            outcome.set_result(next((turn.id for turn in turns if turn.acted or turn.reply), None))
            if outcome.result() is None:
                self._turn_ids.pop(key, None)

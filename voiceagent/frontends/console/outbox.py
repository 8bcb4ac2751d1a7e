"""What waits to be sent to one browser."""

import asyncio
import json
from collections import deque
from typing import Any

MAX_WAITING_BYTES = 8_000_000  # three minutes of speech
Json = dict[str, Any]


def encode(value: object) -> str:
    """ASCII, since text from outside may hold half a character. JSON has no NaN either, though a sensor may."""
    try:
        return json.dumps(value, default=str, allow_nan=False)
    except ValueError:
        return json.dumps(json.loads(json.dumps(value, default=str), parse_constant=lambda _: None))


class Outbox:
    """Putting never waits. A browser that falls too far behind is dropped, and starts afresh when it comes back."""

    def __init__(self) -> None:
        self.ended = asyncio.Event()
        self._waiting: deque[str | bytes] = deque()
        self._size = 0
        self._arrived = asyncio.Event()

    def put(self, message: Json | str | bytes) -> None:
        if self.ended.is_set():
            return
        self._waiting.append(data := encode(message) if isinstance(message, dict) else message)
        self._size += len(data)
        self._arrived.set()
        if self._size > MAX_WAITING_BYTES:
            self.ended.set()

    async def get(self) -> str | bytes:
        while not self._waiting:
            self._arrived.clear()
            await self._arrived.wait()
        self._size -= len(data := self._waiting.popleft())
        return data

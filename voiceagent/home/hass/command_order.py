"""Keeps each entity's commands in order. Home Assistant runs calls side by side, so a later one could land first."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from voiceagent.core.turn import Values

# Some calls last for as long as a blind moves, so a command waits only so long for the one before it.
WAIT_S = 1.0
PLAYER_WAIT_S = 4.0  # finding what to play takes a while; but a key is given up sooner than this

Calls = list[asyncio.Future[Any]]


class CommandOrder:
    def __init__(self) -> None:
        self._last: dict[str, asyncio.Future[None]] = {}

    @asynccontextmanager
    async def in_turn(self, entity_id: str, wanted: Values) -> AsyncIterator[Calls]:
        """Add each call that leaves. It cannot be recalled, so it holds up the next command even if this is dropped."""
        earlier = self._last.get(entity_id)
        ended = self._last[entity_id] = asyncio.get_running_loop().create_future()
        calls: Calls = [earlier] if earlier and not earlier.done() else []
        is_patient = entity_id.startswith("media_player.") and wanted.get("action") in (None, "play_media")
        try:
            if calls and wanted.get("action") != "stop":  # a door must stop at once
                await asyncio.wait(calls, timeout=PLAYER_WAIT_S if is_patient else WAIT_S)
            calls.clear()  # a call that hangs must not hold up all that follow
            yield calls
        finally:
            asyncio.gather(*calls, return_exceptions=True).add_done_callback(lambda _: ended.set_result(None))

"""The risky action that one room has been asked about."""

import asyncio

from voiceagent.turn import CallRecord, Turn

VALID_FOR_S = 30


class Confirmation:
    """A yes counts only in the very next turn, soon after the question was heard, and so only once."""

    def __init__(self) -> None:
        self._pending: tuple[CallRecord, ...] = ()
        self._expires = 0.0

    @property
    def pending(self) -> tuple[CallRecord, ...]:
        return self._pending if asyncio.get_running_loop().time() < self._expires else ()

    def follow(self, turn: Turn) -> None:
        """Take over what a kept turn left pending, and drop what was pending before it."""
        asked = turn.awaiting == "confirmation"
        self._pending = tuple(record for record in turn.calls if record.status == "pending") if asked else ()
        self._expires = asyncio.get_running_loop().time() + VALID_FOR_S

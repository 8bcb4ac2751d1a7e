"""When several microphones hear one wake word, one of them answers: the loudest, or else the first."""

from __future__ import annotations

import asyncio
import math
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from voiceagent.core.audio import Samples

GATHER_S = 0.2  # the sound waits this long for rivals, while the request is still being said
ONE_SAYING_S = 1.0  # detectors and networks lag by different amounts
DEAF_S = 8.0  # a loser that was awake must not take the request for a follow-up
LEVEL_OVER = 20_000  # samples: the wake word's length


class WakeDetector(Protocol):
    phrase: str

    def hears(self, samples: Samples) -> bool: ...


class WakeContest:
    def __init__(self) -> None:
        self.entrants: set[Entrant] = set()
        self._began = -math.inf
        self._levels: dict[Entrant, float | None] = {}

    @property
    def called_at(self) -> float:
        """When the wake word was last heard anywhere."""
        return self._began

    async def wins(self, entrant: Entrant, level: float | None) -> bool:
        """`level` is None where the wake word's sound was not passed on."""
        now = asyncio.get_running_loop().time()
        if now - self._began > ONE_SAYING_S:
            self._began, self._levels = now, {}
        levels, wait_s = self._levels, self._began + GATHER_S - now
        if wait_s > 0:
            levels[entrant] = level
            await asyncio.sleep(wait_s if len(self.entrants) > 1 else 0)
        if None in levels.values():
            return entrant is next(iter(levels))
        return entrant is max(levels, key=lambda rival: levels[rival] or 0)


class Entrant:
    """Stands between one microphone and its session, to which it is the wake word's detector."""

    def __init__(self, contest: WakeContest, phrase: str) -> None:
        self.phrase = phrase
        self._contest = contest
        self._won = False
        self._deaf_until = -math.inf
        self._recent: deque[tuple[int, float]] = deque()  # the length and energy of each block
        self._recent_length = 0

    def hears(self, samples: Samples) -> bool:
        won, self._won = self._won, False
        return won

    async def claim(self, *, in_the_sound: bool) -> bool:
        level = sum(energy for _, energy in self._recent) if in_the_sound else None
        won = await self._contest.wins(self, level)
        self._won = won and in_the_sound
        self._deaf_until = -math.inf if won else asyncio.get_running_loop().time() + DEAF_S
        return won

    async def listen(
        self, microphone: AsyncIterator[Samples], hears: Callable[[Samples], bool]
    ) -> AsyncGenerator[Samples, None]:
        """The sound for the session."""
        self._contest.entrants.add(self)
        try:
            async for samples in microphone:
                self._measure(samples)
                if hears(samples):
                    await self.claim(in_the_sound=True)
                yield samples * 0 if asyncio.get_running_loop().time() < self._deaf_until else samples
        finally:
            self._contest.entrants.discard(self)

    def _measure(self, samples: Samples) -> None:
        if len(samples):
            self._recent.append((len(samples), float(samples @ samples)))
            self._recent_length += len(samples)
        while self._recent_length > LEVEL_OVER and len(self._recent) > 1:
            self._recent_length -= self._recent.popleft()[0]

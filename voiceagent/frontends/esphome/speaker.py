"""A device's speaker, as the `Speaker` of conversation/playback.py.

Each reply or announcement is one `Speech`, which the driver delivers. How far it has played is reckoned by the clock.
"""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from voiceagent.core.audio import Resampler, Samples

BEGINS_WITHIN_S = 6.0
TICK_S = 0.02
PRIMED_S = 1.2  # a player may not start until it has this much, or the end


class Speech:
    """It counts as played `lead_s` early, so that the device learns whether to listen on before it runs dry.

    One that `is_prompt` needs no wait for its turn, so it takes further chunks before the device has come for it.
    """

    def __init__(self, rate: int, *, ahead_s: float, lead_s: float, is_prompt: bool) -> None:
        self.rate = rate
        self.is_over = False  # no more will be written
        self.is_stopped = False  # by the device
        self.is_paused = False
        self.has_begun = False
        self.is_whole: Callable[[], bool] = lambda: False
        self._is_prompt = is_prompt
        self._ahead_s = ahead_s
        self._lead_s = lead_s
        self._now = asyncio.get_running_loop().time
        self._begins_by = self._now() + BEGINS_WITHIN_S
        self._unsent: Samples = np.zeros(0, np.float32)
        self._sent: list[Samples] = []  # without the silence that filled waits
        self._has_more = asyncio.Event()
        self.ends_at = -math.inf  # of what has been sent

    @property
    def queued_s(self) -> float:
        until = self.ends_at - self._lead_s
        if not (self._sent or self._is_prompt):
            until = self._begins_by  # playback is not stalled, but nothing has been heard
        elif self.is_whole() and sum(map(len, self._sent)) < PRIMED_S * self.rate:
            until = -math.inf
        return len(self._unsent) / self.rate + max(0.0, until - self._now())

    def add(self, samples: Samples, rate: int) -> None:
        self._unsent = np.concatenate([self._unsent, Resampler(rate, self.rate)(samples, last=True)])
        self._has_more.set()

    def rewind(self) -> None:
        self._unsent, self._sent = np.concatenate([*self._sent, self._unsent]), []
        self.ends_at, self._begins_by = -math.inf, self._now() + BEGINS_WITHIN_S

    async def pour(self, send: Callable[[Samples], None], is_wanted: Callable[[], bool]) -> None:
        """Only a little is sent ahead, since it cannot be called back. Silence fills a wait for the next words."""
        self.has_begun, block = True, self.rate * 32 // 1000
        while is_wanted() and not (self.is_over or self.is_stopped):
            ahead_s = max(0.0, self.ends_at - self._now())
            if len(self._unsent) and not self.is_paused and ahead_s + block / self.rate <= self._ahead_s:
                samples, self._unsent = self._unsent[:block], self._unsent[block:]
                self._sent.append(samples)
            elif ahead_s < self._lead_s / 2:
                samples = np.zeros(block, np.float32)
            else:
                self._has_more.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(TICK_S):
                        await self._has_more.wait()
                continue
            send(samples)
            self.ends_at = self._now() + ahead_s + len(samples) / self.rate


class DeviceSpeaker:
    latency_s = 0.0
    silent_for_s = math.inf  # the device shuts its microphone while it speaks

    def __init__(self, begin: Callable[[], Speech]) -> None:
        self._begin = begin
        self._speech: Speech | None = None

    @property
    def queued_s(self) -> float:
        return self._speech.queued_s if self._speech and not self._speech.is_stopped else 0.0

    def write(self, samples: Samples, rate: int) -> None:
        self._speech = self._speech or self._begin()
        if not self._speech.is_stopped:
            self._speech.add(samples, rate)

    def cue(self, samples: Samples, rate: int) -> None:
        """The device has a chime of its own."""

    def pause(self) -> None:
        if self._speech:
            self._speech.is_paused = True

    def resume(self) -> None:
        if self._speech:
            self._speech.is_paused = False

    def clear(self) -> None:
        if self._speech:
            self._speech.is_over, self._speech = True, None

"""Whether one room's assistant is listening, and whether what it hears is known to be meant for it. Pure."""

import math
from typing import Literal

from voiceagent.core.config import WakeConfig

AFTER_WAKE_S = 6.0
AFTER_QUESTION_S = 10.0
BETWEEN_STEPS_S = 180.0
AFTER_ANNOUNCEMENT_S = 8.0  # longer than the gap between a timer's rings

Mute = Literal["by_voice", "by_hand"]


class Attention:
    """Muted by voice, it still hears the wake word, which is the way back. Muted by hand, it hears nothing."""

    def __init__(self, config: WakeConfig) -> None:
        self._config = config
        self.wake_word: str | None = None  # None where there is no detector
        self.is_enabled = config.enabled
        self.muted: Mute | None = None
        self._open_until = -math.inf
        self._woke_at = -math.inf
        self._called = False  # by the wake word, or to answer its question
        self._called_until = -math.inf
        self._guides_until = -math.inf
        self.awaits_only_a_step = False  # of the latest speech: "next" is meant for it, and nothing else is

    @property
    def needs_waking(self) -> bool:
        return bool(self.muted or (self.wake_word and self.is_enabled))

    @property
    def is_addressed(self) -> bool:
        return self._called or not self.needs_waking

    @property
    def open_until(self) -> float:
        return self._open_until

    def is_open(self, now: float) -> bool:
        return not self.needs_waking or self.expects_words(now) or self.is_guiding(now)

    def is_guiding(self, now: float) -> bool:
        return now < self._guides_until

    def expects_words(self, now: float) -> bool:
        return now < self._open_until

    def wake(self, now: float) -> None:
        self._woke_at, self.awaits_only_a_step = now, False
        self._await_words(now + AFTER_WAKE_S)

    def speech_started(self, now: float) -> None:
        """An announcement keeps the microphone open, but does not make a call last."""
        self._called &= now < self._called_until
        self.awaits_only_a_step = self._open_until <= now < self._guides_until

    def doubt(self) -> None:
        """The recogniser did not hear the wake word, so the detector may have been wrong."""
        self._called = False

    def answered(self, now: float, *, began_at: float, asked: bool) -> None:
        if self._woke_at <= began_at:  # a call that came since then stands
            self.sleep()
        if self.muted:
            return
        if asked:
            self._await_words(now + AFTER_QUESTION_S)
        else:
            self._open_until = max(self._open_until, now + self._config.follow_up_s)

    def guided(self, now: float) -> None:
        """It has said a step, which takes a while to do."""
        if not self.muted:
            self._guides_until = now + BETWEEN_STEPS_S

    def announced(self, now: float) -> None:
        if not self.muted:
            self._open_until = max(self._open_until, now + AFTER_ANNOUNCEMENT_S)

    def mute(self, how: Mute | None) -> None:
        self.muted = how
        self.sleep()

    def sleep(self) -> None:
        self._called, self._open_until, self._guides_until = False, -math.inf, -math.inf

    def _await_words(self, until: float) -> None:
        self._called, self._called_until, self._open_until = True, until, until

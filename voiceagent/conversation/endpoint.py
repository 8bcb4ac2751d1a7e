"""Where speech starts, pauses and ends, from one speech probability a frame. Time is counted in samples."""

from typing import Literal

from voiceagent.core.config import ListeningConfig
from voiceagent.core.turn import Completeness

Signal = Literal["started", "paused", "resumed", "too_long"]
# "Brisk" is harmless, at a microphone that shuts for the reply: the pause must outlast a breath between phrases.
Ending = Completeness | Literal["brisk"]

SPEECH_ABOVE = 0.5
QUIET_BELOW = 0.35  # lower, so that a soft syllable does not split a word
# The detector takes a tenth of a second to get down there, so a steady fall from this height already counts as quiet.
FADING_BELOW = 0.75
FADING_BY = 0.03
START_MS = 96  # shorter sounds are clicks
RESUME_MS = 64
FIRST_PAUSE_MS = 64  # long enough for a last consonant to be in the audio
PAUSE_FACTORS: dict[Ending, float] = {
    "harmless": 0.32,
    "brisk": 0.6,
    "question": 0.7,
    "complete": 1,
    "unknown": 1.8,
    "unfinished": 3,
}


class Endpoint:
    def __init__(self, config: ListeningConfig, rate: int, frame: int) -> None:
        self._config = config
        self._rate = rate
        self._frame = frame
        self.state: Literal["idle", "speech", "pause"] = "idle"
        self._length = 0  # samples since the utterance started
        self._quiet = 0  # samples since speech was last heard
        self._rising = 0  # samples of what may be the start of speech
        self._last_probability = 0.0

    @property
    def length_ms(self) -> float:
        return self._ms(self._length)

    @property
    def quiet_ms(self) -> float:
        return self._ms(self._quiet)

    def push(self, probability: float) -> Signal | None:
        """Take the next frame. After "too_long" the utterance must be closed."""
        if self.state != "idle":
            self._length += self._frame
            self._quiet += self._frame
        signal = self._in_speech(probability) if self.state == "speech" else self._await_speech(probability)
        self._last_probability = probability
        if self.state == "speech" and self.length_ms >= self._config.max_utterance_s * 1000:
            return "too_long"
        return signal

    def pause_ms(self, completeness: Ending) -> float:
        """How long a pause ends a turn, after words of this kind."""
        return self._config.pause_ms * PAUSE_FACTORS[completeness]

    def is_over(self, completeness: Ending) -> bool:
        return self.state == "pause" and not self._rising and self.quiet_ms >= self.pause_ms(completeness)

    def close(self) -> None:
        self.state = "idle"
        self._length = self._quiet = self._rising = 0

    def _in_speech(self, probability: float) -> Signal | None:
        if probability >= QUIET_BELOW and probability >= min(FADING_BELOW, self._last_probability - FADING_BY):
            self._quiet = 0
        elif probability < SPEECH_ABOVE and self.quiet_ms >= FIRST_PAUSE_MS:
            self.state = "pause"
            return "paused"
        return None

    def _await_speech(self, probability: float) -> Signal | None:
        self._rising = self._rising + self._frame if probability >= SPEECH_ABOVE else 0
        starting = self.state == "idle"
        if self._ms(self._rising) < (START_MS if starting else RESUME_MS):
            return None
        self.state, self._quiet, self._rising = "speech", 0, 0
        return "started" if starting else "resumed"

    def _ms(self, samples: int) -> float:
        return samples * 1000 / self._rate


class Continuation:
    """Whether the speech now being heard may be the rest of a sentence that was answered at a quick ending."""

    def __init__(self, config: ListeningConfig) -> None:
        self._pause_s = config.pause_ms / 1000
        self._ended: tuple[str, float] | None = None
        self.follows = ""  # the words of that sentence
        self.runs_on = False  # had the ending not been quick, this would still be the same turn

    def turn_ended(self, text: str, quickly_at: float | None) -> None:
        self._ended = None if quickly_at is None else (text, quickly_at)

    def speech_started(self, now: float) -> None:
        text, quiet_since = self._ended or ("", now)
        pauses = (now - START_MS / 1000 - quiet_since) / self._pause_s
        self.follows = text if pauses < PAUSE_FACTORS["unfinished"] else ""
        self.runs_on = bool(self.follows) and pauses < PAUSE_FACTORS["complete"]

"""Doubtful speech is heard once more: slower, deeper and without its hesitations. The model then makes other mistakes,
so the words that fit both hearings are more often right."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voiceagent.core.audio import RATE, Resampler, Samples
from voiceagent.speech.leaning import Leaning
from voiceagent.speech.model import Decoded, Encoding, SpeechModel
from voiceagent.speech.ngrams import plain_words
from voiceagent.speech.search import best_and_rivals
from voiceagent.speech.vad import FRAME, maybe_voiced, speech_probabilities

SLOWED_RATE = 18_000  # it is played back at 16 kHz
HESITATION_FRAMES = 12  # 0.4 s with no voice
MAX_COMPARED = 4  # readings from each hearing
CLARITY_WEIGHT = 12  # beside the score, in how well some words fit the sound

_BREAK = re.compile(r"[.?!…。？！]+\s*\w")


def is_doubtful(decoded: Decoded) -> bool:
    """Worth hearing again. So is a number that the leaning changed, as it knows nothing of which was meant."""
    numbers = [[word for word in plain_words(text) if word.isdecimal()] for text in (decoded.text, decoded.clearest)]
    return (all(numbers) and numbers[0] != numbers[1]) or _fits_worse(decoded, fit=-3, clarity=-0.25)


def is_unclear(decoded: Decoded) -> bool:
    """No ground to act on."""
    return _fits_worse(decoded, fit=-16, clarity=-0.55)


def _fits_worse(decoded: Decoded, *, fit: float, clarity: float) -> bool:
    """Unexpected words must be clear, and unclear ones expected."""
    return decoded.clarity < clarity and decoded.score + CLARITY_WEIGHT * decoded.clarity < fit


def slowed(audio: Samples) -> Samples:
    cuts = [0, *hesitations(speech_probabilities(audio)).ravel() * FRAME, len(audio)]
    fluent = np.concatenate([audio[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True)])
    return Resampler(RATE, SLOWED_RATE)(fluent, last=True)


def is_halting(speech: Samples) -> bool:
    """A faint sound long before the first word, or after the last, makes no hesitation."""
    sure = np.flatnonzero(speech > 0.5)
    return bool(len(sure) and len(hesitations(speech[sure[0] : sure[-1] + 1])))


def hesitations(speech: Samples) -> np.ndarray:
    """A row for each long pause between words: its first frame, and the one after its last."""
    frames = maybe_voiced(speech)
    gaps = np.flatnonzero(np.diff(frames) > HESITATION_FRAMES)
    return np.column_stack([frames[gaps] + 1, frames[gaps + 1] - 1])


def by_sound(model: SpeechModel, encodings: Sequence[Encoding], texts: Sequence[str]) -> list[float]:
    """Each text's log probability, as the mean over the hearings."""
    return [float(score) for score in np.mean([model.score(encoding, texts) for encoding in encodings], axis=0)]


def agreed(model: SpeechModel, encodings: Sequence[Encoding], readings: Sequence[Decoded], leaning: Leaning) -> Decoded:
    """The first of `readings`, with the words that fit them all best."""
    texts = (text for reading in readings for text in (reading.text, *reading.rivals)[:MAX_COMPARED])
    spelt: dict[object, str] = {}
    for text in sorted(texts, key=lambda text: len(_BREAK.findall(text))):  # a hesitation is written as one
        spelt.setdefault(plain_words(text), text)
    sound = dict(zip(spelt.values(), by_sound(model, encodings, [*spelt.values()]), strict=True))
    scores = {text: score + leaning.to_whole(plain_words(text)) for text, score in sound.items()}
    best, rivals = best_and_rivals(scores)
    return replace(
        readings[0],
        text=best,
        rivals=rivals,
        confidence=max(reading.confidence for reading in readings),
        score=scores[best],
        clarity=sound[best] / (len(readings[0].tokens) + 1),
    )

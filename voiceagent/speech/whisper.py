"""What Whisper needs on any device: its spectrogram, its tokens, and the form of its results."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import tokenizers
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voiceagent.audio import RATE, Samples
from voiceagent.errors import UserError
from voiceagent.language import Language
from voiceagent.speech.worker import Checkpoint

WINDOW = 30 * RATE
MAX_TOKENS = 220

_HOP = 160
_FFT = 400
_HANN = np.hanning(_FFT + 1)[:-1].astype(np.float32)
_WHISPER_CODES = {"nb": "no"}

Floats = NDArray[np.float32]
Encoding = Any  # only the engine that made one can read it


@dataclass(frozen=True)
class Decoded:
    text: str = field(repr=False)  # it may hold a PIN, so it stays out of logs
    confidence: float  # the geometric mean of the tokens' probabilities
    no_speech: float  # Whisper's own estimate that nobody spoke
    cut_off: bool  # it reached the cap on tokens
    tokens: tuple[int, ...] = field(repr=False)
    rivals: tuple[str, ...] = field(default=(), repr=False)  # texts that differ by one token, and are nearly as likely


@dataclass(frozen=True)
class Guess:
    """What the same speech was read as when there was less of it. It saves time where it is right."""

    tokens: tuple[int, ...] = field(repr=False)
    trusted: int = 0  # how many of them win a close call. The rest change nothing.


NO_GUESS = Guess(())


class Whisper(Protocol):
    def encode_short(self, audio: Samples) -> Encoding: ...

    def encode_full(self, audio: Samples) -> Encoding: ...

    def decode(self, encoding: Encoding, max_tokens: int, checkpoint: Checkpoint, guess: Guess = NO_GUESS) -> Decoded:
        """The likeliest words."""

    def score(self, encoding: Encoding, text: str) -> float:
        """The log probability that `text` is all that was said."""


def mel_filters(bands: int) -> Floats:
    return np.asarray(FeatureExtractor.get_mel_filters(RATE, _FFT, bands), np.float32)


def log_mel(audio: Samples, length: int, filters: Floats) -> Floats:
    """The spectrogram of `audio`, followed by silence up to `length` samples."""
    frames = length // (2 * _HOP) * 2
    padded = np.pad(np.pad(audio, (0, _FFT)), (_FFT // 2, 0), mode="reflect")
    power = np.abs(np.fft.rfft(sliding_window_view(padded, _FFT)[::_HOP][:frames] * _HANN)) ** 2
    mel = np.zeros((1, len(filters), frames), np.float32)
    # A matrix product would wake BLAS's threads, which then spin on the cores that the encoder needs.
    mel[0, :, : len(power)] = np.einsum("mf,tf->mt", filters, power)
    levels = np.log10(np.maximum(mel, 1e-10))
    features: Floats = (np.maximum(levels, levels.max() - 8) + 4) / 4
    return features


def load_tokenizer(folder: Path, multilingual: bool, language: Language) -> Tokenizer:
    if not multilingual and language.base != "en":
        raise UserError(f'{folder.name} knows only English. For {language.code}, set recognition.model = "base".')
    vocabulary = tokenizers.Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
    try:
        return Tokenizer(vocabulary, multilingual, "transcribe", _WHISPER_CODES.get(language.base, language.base))
    except ValueError:
        raise UserError(f"Whisper cannot recognise the language {language.code}. Type instead.") from None

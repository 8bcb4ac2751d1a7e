"""Whisper on CTranslate2, with a window that can be shorter than 30 seconds.

The encoder accepts a short input, but the decoder then repeats itself, because it never sees the silence that tells
it to stop. So the rest of the window is filled from the encoding of one short phrase followed by silence.
"""

import hashlib
import logging
import math
import os
from dataclasses import dataclass, field
from pathlib import Path

import ctranslate2
import numpy as np
import tokenizers
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voiceagent import models
from voiceagent.audio import RATE, Samples, read_recording
from voiceagent.errors import UserError
from voiceagent.language import Language
from voiceagent.speech.worker import ENGINE_THREADS

WINDOW = 30 * RATE
PADDING = 17 * RATE // 10
FILL_PHRASE = Path(__file__).with_name("fill.wav")  # docs/models.md says how it is made

_HOP = 160
_FFT = 400
_HANN = np.hanning(_FFT + 1)[:-1].astype(np.float32)
_MAX_TOKENS = 220
_FLOAT = ctranslate2.DataType.float32
_WHISPER_CODES = {"nb": "no"}

Encoding = NDArray[np.float32]  # 1 x positions x width
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Decoded:
    text: str = field(repr=False)  # it may hold a PIN, so it stays out of logs
    confidence: float  # the geometric mean of the tokens' probabilities
    no_speech: float  # Whisper's own estimate that nobody spoke
    cut_off: bool  # it reached the cap on tokens


class Whisper:
    def __init__(self, folder: Path, device: str, language: Language) -> None:
        self._on_gpu = device == "cuda"
        self._model = ctranslate2.models.Whisper(
            str(folder), device, compute_type="auto" if self._on_gpu else "int8", intra_threads=ENGINE_THREADS
        )
        self._tokenizer = _tokenizer(folder, self._model.is_multilingual, language)
        self._prompt = [*self._tokenizer.sot_sequence, self._tokenizer.no_timestamps]
        self._filters = FeatureExtractor.get_mel_filters(RATE, _FFT, self._model.n_mels).astype(np.float32)
        self._fill = self._cached_fill(folder)
        # This warms the model, and a missing CUDA library shows only now.
        self.decode(self.encode_short(np.zeros(RATE, np.float32)), max_tokens=4)

    def encode_short(self, audio: Samples) -> Encoding:
        return self._encode(audio, min(WINDOW, len(audio) + PADDING))

    def encode_full(self, audio: Samples) -> Encoding:
        return self._encode(audio, WINDOW)

    def decode(self, encoding: Encoding, max_tokens: int, beams: int = 1) -> Decoded:
        max_tokens = min(max_tokens, _MAX_TOKENS)
        (result,) = self._model.generate(
            ctranslate2.StorageView.from_array(self._filled(encoding)),
            [self._prompt],
            beam_size=beams,
            max_length=2 * max_tokens,  # CTranslate2 keeps half for the prompt
            return_scores=True,
            return_no_speech_prob=True,
        )
        tokens = result.sequences_ids[0]
        mean_log_probability = result.scores[0] * len(tokens) / (len(tokens) + 1)  # the end is a token too
        text = self._tokenizer.decode(tokens).strip()
        return Decoded(text, math.exp(mean_log_probability), result.no_speech_prob, len(tokens) >= max_tokens)

    def score(self, encoding: Encoding, text: str) -> float:
        """The log probability that the speech starts with `text`. Given words cannot loop, so they need no fill."""
        tokens = self._tokenizer.encode(" " + text)
        if len(tokens) > _MAX_TOKENS:
            return -math.inf
        (result,) = self._model.align(
            ctranslate2.StorageView.from_array(encoding),
            list(self._tokenizer.sot_sequence),
            [tokens],
            num_frames=8,  # the timing of words is not wanted, so as little as possible is aligned
            median_filter_width=1,
        )
        return float(np.log(np.maximum(result.text_token_probs, 1e-30)).sum())

    def score_ending(self, encoding: Encoding, text: str) -> float:
        """The log probability that nothing follows `text`. This costs as much as decoding it."""
        tokens = self._tokenizer.encode(" " + text)[:_MAX_TOKENS]
        (result,) = self._model.generate(
            ctranslate2.StorageView.from_array(self._filled(encoding)),
            [self._prompt + tokens],
            beam_size=1,
            max_length=2 * (len(tokens) + 2),
            return_logits_vocab=True,
            suppress_blank=False,  # or the end itself is ruled out
        )
        logits = np.array(result.logits[0][len(tokens)].to_device(ctranslate2.Device.cpu).to(_FLOAT)).ravel()
        return float(logits[self._tokenizer.eot] - np.logaddexp.reduce(logits))

    def _filled(self, encoding: Encoding) -> Encoding:
        # Every token reads every position. Two in three of the fill do as well as all; with fewer, words suffer.
        positions = np.arange(encoding.shape[1], self._fill.shape[1])
        return np.concatenate([encoding, self._fill.take(positions[positions % 3 > 0], axis=1)], axis=1)

    def _encode(self, audio: Samples, length: int) -> Encoding:
        features = ctranslate2.StorageView.from_array(self._log_mel(audio, length // (2 * _HOP) * 2))
        encoded = self._model.encode(features, to_cpu=self._on_gpu)
        return np.array(encoded.to(_FLOAT))

    def _log_mel(self, audio: Samples, frames: int) -> NDArray[np.float32]:
        padded = np.pad(np.pad(audio, (0, _FFT)), (_FFT // 2, 0), mode="reflect")
        power = np.abs(np.fft.rfft(sliding_window_view(padded, _FFT)[::_HOP][:frames] * _HANN)) ** 2
        mel = np.zeros((1, len(self._filters), frames), np.float32)
        # A matrix product would wake BLAS's threads, which then spin on the cores that the encoder needs.
        mel[0, :, : len(power)] = np.einsum("mf,tf->mt", self._filters, power)
        log_mel = np.log10(np.maximum(mel, 1e-10))
        features: NDArray[np.float32] = (np.maximum(log_mel, log_mel.max() - 8) + 4) / 4
        return features

    def _cached_fill(self, folder: Path) -> Encoding:
        weights = (folder / "model.bin").stat()
        key = f"{folder.resolve()} {weights.st_size} {weights.st_mtime_ns}".encode() + FILL_PHRASE.read_bytes()
        path = models.cache_folder() / ".fill" / f"{hashlib.sha256(key).hexdigest()[:16]}.npy"
        try:
            fill: Encoding = np.load(path)
        except (OSError, ValueError, EOFError):
            fill = self.encode_full(read_recording(FILL_PHRASE))
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                np.save(unfinished := path.with_suffix(f".{os.getpid()}.npy"), fill)
                unfinished.replace(path)
            except OSError as error:
                log.debug("The fill is not cached, so the next start is slower: %s", error)
        return fill


def has_cuda() -> bool:
    return bool(ctranslate2.get_cuda_device_count())


def _tokenizer(folder: Path, multilingual: bool, language: Language) -> Tokenizer:
    if not multilingual and language.base != "en":
        raise UserError(f'{folder.name} knows only English. For {language.code}, set recognition.model = "base".')
    vocabulary = tokenizers.Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
    try:
        return Tokenizer(vocabulary, multilingual, "transcribe", _WHISPER_CODES.get(language.base, language.base))
    except ValueError:
        raise UserError(f"Whisper cannot recognise the language {language.code}. Type instead.") from None

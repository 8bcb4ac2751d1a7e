"""Whisper on ONNX Runtime, with a window that can be shorter than 30 seconds.

The encoder accepts a short input, but the decoder then repeats itself, because it never sees the silence that tells
it to stop. So the rest of the window is filled from the encoding of one short phrase followed by silence.
"""

import hashlib
import math
import platform
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from voiceagent import models
from voiceagent.core.audio import RATE, Samples, read_recording
from voiceagent.core.language import Language
from voiceagent.speech import ending
from voiceagent.speech.leaning import Expected
from voiceagent.speech.model import NO_GUESS, WINDOW, Decoded, Floats, Guess
from voiceagent.speech.onnx import UrgentSession, load_session
from voiceagent.speech.search import Search, log_softmax
from voiceagent.speech.token_tree import TokenTree
from voiceagent.speech.whisper import load_tokenizer, log_mel, mel_filters, no_speech_estimate, tokens_of
from voiceagent.speech.worker import ENGINE_THREADS, Checkpoint

PADDING = 17 * RATE // 10
FILL_PHRASE = Path(__file__).with_name("fill.wav")  # docs/developers/speech.md says how it is made
# Every token reads every position, and those of the fill are much alike. So one stands for this many.
FILL_STRIDE = 6
ENDING_HEARD_IN = "heard1"  # the first layer's values

_MULTILINGUAL_TOKENS = 51865
_GRAPHS_VERSION = 1  # raise it when what _prepare writes changes

Encoding = dict[str, Floats]  # the decoder's inputs that depend on the sound


class CpuWhisper:
    def __init__(self, folder: Path, language: Language) -> None:
        self._folder = folder
        with _prepared(folder) as graphs:
            self._encoder = UrgentSession(graphs / "encoder.onnx", ENGINE_THREADS)
            self._decoder = UrgentSession(graphs / "decoder.onnx", ENGINE_THREADS)
            self._embeddings = np.load(graphs / "embeddings.npy", mmap_mode="r")
            self._positions = np.load(graphs / "positions.npy")
            self._filters = np.load(graphs / "filters.npy")
            with np.load(graphs / "fill.npz") as fill:
                self._fill: list[Floats] = list(fill.values())
        self._tokenizer = load_tokenizer(folder, len(self._embeddings) >= _MULTILINGUAL_TOKENS, language)
        self._prompt = (*self._tokenizer.sot_sequence, self._tokenizer.no_timestamps)
        end = self._tokenizer.eot
        never = [*self._tokenizer.non_speech_tokens, *range(end + 1, len(self._embeddings))]
        self._search = Search(end, self._tokenizer.decode, never, never_first=[*self._tokenizer.encode(" "), end])
        self.decode(self.encode_short(np.zeros(RATE, np.float32)), 4, lambda: None)  # to warm it

    def encode_short(self, audio: Samples) -> Encoding:
        return self._encode(audio, min(WINDOW, len(audio) + PADDING))

    def encode_full(self, audio: Samples) -> Encoding:
        return self._encode(audio, WINDOW)

    def decode(
        self,
        encoding: Encoding,
        max_tokens: int,
        checkpoint: Checkpoint,
        guess: Guess = NO_GUESS,
        expected: Expected | None = None,
    ) -> Decoded:
        tree = self._tree(encoding, checkpoint)
        opening = log_softmax(tree.begin(guess.tokens))
        no_speech = no_speech_estimate(self._folder, math.exp(opening[self._tokenizer.no_speech]))
        return replace(self._search.decode(tree.read, max_tokens, guess, expected), no_speech=no_speech)

    def breaks_off(self, encoding: Encoding, length: int) -> bool:
        return self._folder.name == ending.MODEL and ending.breaks_off(encoding[ENDING_HEARD_IN], length)

    def score(self, encoding: Encoding, texts: Sequence[str]) -> list[float]:
        sentences = [tokens_of(text, self._tokenizer) for text in texts]
        return self._search.score(self._tree(encoding, lambda: None).read, sentences)

    def _tree(self, encoding: Encoding, checkpoint: Checkpoint) -> TokenTree:
        def read(tokens: list[int], positions: list[int], mask: Floats, past: list[Floats]) -> list[Floats]:
            checkpoint()
            inputs = {f"past{number}": array for number, array in enumerate(past)}
            inputs |= {"tokens": self._embeddings[tokens] + self._positions[positions], "mask": mask}
            return self._decoder.run(None, encoding | inputs)

        return TokenTree(read, self._prompt, _sliced(self._fill, slice(0)))

    def _encode(self, audio: Samples, length: int) -> Encoding:
        heard = self._encoder.run(None, {"spectrogram": log_mel(audio, length, self._filters)})
        positions = heard[0].shape[2]
        fill = _sliced(self._fill, slice(math.ceil(positions / FILL_STRIDE), None))
        weights = np.repeat(np.array([0, math.log(FILL_STRIDE)], np.float32), [positions, fill[0].shape[2]])
        pairs = enumerate(zip(heard, fill, strict=True))
        return {f"heard{number}": np.concatenate(pair, 2 - number % 2) for number, pair in pairs} | {"weights": weights}


@contextmanager
def _prepared(folder: Path) -> Iterator[Path]:
    """The folder of this model's graphs. They are made once, or at every start if the cache cannot be written."""
    key = (models.checksum(folder / "model.bin"), _has_block_kernels(), FILL_STRIDE, _GRAPHS_VERSION)
    ready = models.cache_folder() / ".graphs" / hashlib.sha256(repr(key).encode()).hexdigest()[:16]
    if ready.is_dir() and models.is_undamaged(ready):
        yield ready
        return
    shutil.rmtree(ready, ignore_errors=True)
    try:
        ready.parent.mkdir(parents=True, exist_ok=True)
        workshop = tempfile.TemporaryDirectory(dir=ready.parent, ignore_cleanup_errors=True)
    except OSError:
        workshop = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    with workshop as name:
        (made := Path(name) / "graphs").mkdir()
        _prepare(folder, made)
        with suppress(OSError):  # another process may have got there first
            models.put_in_place(made, ready)
        yield made if made.is_dir() else ready


def _prepare(folder: Path, target: Path) -> None:
    from voiceagent.models.whisper_graph import write_graphs

    filters = mel_filters(write_graphs(folder / "model.bin", target, block_kernels=_has_block_kernels()))
    encoder = load_session(target / "encoder.onnx", ENGINE_THREADS)
    fill = encoder.run(None, {"spectrogram": log_mel(read_recording(FILL_PHRASE), WINDOW, filters)})
    np.save(target / "filters.npy", filters)
    np.savez(target / "fill.npz", *_sliced(fill, slice(None, None, FILL_STRIDE)))


def _has_block_kernels() -> bool:
    """ONNX Runtime needs AVX2 or ARM's dot product for them. A Raspberry Pi 4 has neither."""
    if platform.system() != "Linux":
        return True
    return not {"avx2", "asimddp"}.isdisjoint(Path("/proc/cpuinfo").read_text().split())


def _sliced(arrays: list[Floats], positions: slice) -> list[Floats]:
    """Keys and values alternate. Positions are the last axis of the one, and the middle axis of the other."""
    return [array[:, positions] if number % 2 else array[:, :, positions] for number, array in enumerate(arrays)]

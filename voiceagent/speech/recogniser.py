"""Speech to text: the short window where that is safe, the full one where it is not, and no words from noise."""

import asyncio
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from voiceagent import models
from voiceagent.core.audio import RATE, Samples
from voiceagent.core.config import RecognitionConfig
from voiceagent.core.errors import UserError
from voiceagent.core.language import Language
from voiceagent.core.turn import Acoustics
from voiceagent.speech.choice import chosen_recogniser
from voiceagent.speech.leaning import Expected, Leaning
from voiceagent.speech.loading import load_model
from voiceagent.speech.model import NO_GUESS, WINDOW, Decoded, Encoding, Guess
from voiceagent.speech.ngrams import plain_words
from voiceagent.speech.second_hearing import agreed, by_sound, is_doubtful, is_halting, is_unclear, slowed
from voiceagent.speech.spelling import written_like
from voiceagent.speech.vad import FRAME, maybe_voiced, speech_probabilities
from voiceagent.speech.worker import Checkpoint, Worker

LONG = 15 * RATE  # from here on the short window saves little
HEARD_TWICE = 6 * RATE  # longer speech is seldom a command, and would take too long
DOUBTFUL = 0.42  # a confidence; ordinary commands have 0.5 to 0.95
HOPELESS = 0.3
TRUSTED = 0.5
FIRM_FRAMES = 16  # half a second of what is surely a voice
KEPT_S = 15  # how long the last sound is held, for scoring and for the rest of its sentence
SMALLER = {"small": "base", "base": "tiny"}

_LEAD_IN = RATE // 2  # kept before the speech, for a soft first word; with more, more words are misheard
_TAIL = 3 * RATE // 10  # kept after it
_REPEATED = re.compile(r"(?<![a-z])(\w.{7,120}?)(?:\W{0,3}\1)+", re.IGNORECASE)

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Sound:
    """The speech that some words were read from, kept so that other words can be scored against it."""

    audio: Samples
    rivals: Mapping[str, float] = field(default_factory=dict, repr=False)  # other readings, and how far behind each is
    clearest: tuple[str, ...] = field(default=("",), repr=False)  # what it was read as by sound alone, at each hearing
    is_unclear: bool = False  # the words explain it poorly
    lead: str = field(default="", repr=False)  # words at its start that belong to the turn before


@dataclass(frozen=True)
class _Reading:
    sound: Sound
    decoded: Decoded
    encodings: list[Encoding]  # of each hearing
    guess: Guess
    breaks_off: bool


@dataclass(frozen=True)
class Transcript:
    text: str
    confidence: float  # 0 to 1: the geometric mean of the tokens' probabilities
    sounds: tuple[Sound, ...] = field(default=(), compare=False, repr=False)
    doubted: str = field(default="", compare=False)  # with no text: what a brief sound may yet have been
    mumbled: bool = field(default=False, compare=False)  # with no text: somebody did speak
    breaks_off: bool = field(default=False, compare=False)  # it sounds as if more is to come


NOTHING = Transcript("", 0.0)


class Recogniser:
    expected: Expected | None = None  # what it leans towards, from the next job on

    def __init__(self, config: RecognitionConfig, language: Language) -> None:
        """Blocks while the model is fetched, loaded and warmed."""
        self._config, self._language = config, language
        self._model = self._usual = load_model(config, language)
        # Whisper spends more tokens on a second of other languages.
        self._tokens_a_second = 8 if language.base == "en" else 16
        self._in_own_script = language.in_own_script  # Whisper writes Mandarin in either script
        self._worker = Worker("recogniser")
        self._last: _Reading | None = None  # only one, as an encoding takes megabytes
        self._forgetting: asyncio.TimerHandle | None = None
        speech_probabilities(np.zeros(FRAME, np.float32))

    async def transcribe(self, audio: Samples, *, partial: bool = False) -> Transcript:
        """The words in 16 kHz `audio`, or no text if nobody spoke.

        A `partial` transcript is a quick look at speech in progress, and covers its last 15 seconds at most.
        """
        if self._forgetting:
            self._forgetting.cancel()
        self._forgetting = asyncio.get_running_loop().call_later(KEPT_S, self._worker.start, self._forget)
        return await self._worker.run(lambda checkpoint: self._transcribe(audio, partial, checkpoint))

    def acoustics(self, sounds: Sequence[Sound], transcript: str) -> Acoustics:
        """For the turn whose `transcript` was read from `sounds`."""
        rescore, is_unclear = partial(self.score, sounds, transcript), any(sound.is_unclear for sound in sounds)
        if sounds[1:] or sounds[0].lead:  # then its rivals are for other words than the turn's
            return Acoustics(rescore, is_unclear=is_unclear)
        rivals = {self._in_own_script(rival): behind for rival, behind in sounds[0].rivals.items()}
        clearest, *again = map(self._in_own_script, sounds[0].clearest)
        is_doubtful = bool(again) or plain_words(clearest) != plain_words(transcript)
        return Acoustics(rescore, rivals, clearest, is_doubtful, is_unclear)

    async def score(self, sounds: Sequence[Sound], transcript: str, candidates: Sequence[str]) -> list[float]:
        """How likely each candidate is to be all that was said in `sounds`, which were read as `transcript`: its log
        probability, plus the leaning towards it.

        Capitals and closing punctuation make no difference. Only the first 30 seconds count.
        """
        texts = [sounds[0].lead + written_like(transcript, candidate) for candidate in candidates]
        return await self._worker.run(lambda checkpoint: self._score(sounds, texts, checkpoint))

    def use_smaller_model(self, smaller: bool) -> None:
        """From the next job on. Only a model that is already on this machine is taken."""
        name = _smaller(chosen_recogniser(self._config, self._language))

        def change() -> None:
            if not smaller:
                self._model, self._last = self._usual, None
            elif name is None or not models.is_cached(name):
                log.warning(
                    "There is no smaller recogniser here.%s", f" `voiceagent models {name}` fetches one." * bool(name)
                )
            else:
                try:
                    self._model = load_model(self._config.model_copy(update={"model": name}), self._language)
                    self._last = None
                    log.warning("Recognising with %s.", name)
                except UserError as error:
                    log.warning("%s", error)

        self._worker.start(change)

    def close(self) -> None:
        self._worker.close()

    def _forget(self) -> None:
        self._last = None

    def _score(self, sounds: Sequence[Sound], texts: list[str], checkpoint: Checkpoint) -> list[float]:
        audio = np.concatenate([sound.audio for sound in sounds])[:WINDOW]
        last = self._last if self._last and list(sounds) == [self._last.sound] else None
        if last and last.sound.clearest[1:]:  # it was heard twice, and these may have been compared then
            compared = {last.decoded.text: last.decoded.score, **last.decoded.rivals}
            known = {plain_words(text): score for text, score in compared.items()}
            if all(plain_words(text) in known for text in texts):
                return [known[plain_words(text)] for text in texts]
        encodings = last.encodings if last else [self._model.encode_short(audio)]
        checkpoint()
        if len(encodings) == 1 and len(audio) <= HEARD_TWICE:
            encodings.append(self._model.encode_short(slowed(audio)))
        checkpoint()
        joined = [" ".join(sound.clearest[hearing] for sound in sounds) for hearing in (0, -1)]
        leaning, scores = Leaning(self.expected, joined), by_sound(self._model, encodings, texts)
        return [score + leaning.to_whole(plain_words(text)) for text, score in zip(texts, scores, strict=True)]

    def _transcribe(self, audio: Samples, partial: bool, checkpoint: Checkpoint) -> Transcript:
        audio = np.nan_to_num(audio[-LONG:] if partial else audio).astype(np.float32, copy=False)
        parts = [self._transcribe_window(window, partial, checkpoint) for window in _windows(audio)]
        heard = [part for part in parts if part.text]
        return Transcript(
            self._in_own_script(" ".join(part.text for part in heard)),
            min((part.confidence for part in heard), default=0.0),
            tuple(sound for part in heard for sound in part.sounds),
            "".join(part.doubted for part in parts),
            mumbled=not heard and any(part.mumbled for part in parts),
            breaks_off=parts[-1].breaks_off,
        )

    def _transcribe_window(self, audio: Samples, partial: bool, checkpoint: Checkpoint) -> Transcript:
        speech = speech_probabilities(audio)
        if np.sum(speech > 0.5) < 2:
            return NOTHING
        audio = trimmed(audio, speech)
        # Sneezes and barks get past Silero too, but seldom this firmly or for this long.
        surely_speech = np.sum(speech > 0.9) >= 8 or np.sum(speech > 0.5) >= 40

        is_firm = bool(np.sum(speech > 0.9) >= FIRM_FRAMES)
        if len(audio) <= LONG:
            reading = self._read(audio, checkpoint, full=False, partial=partial)
            decoded = reading.decoded
            is_sure = not _loops(decoded) and decoded.confidence > max(DOUBTFUL, decoded.no_speech)
            if not (surely_speech or is_sure):
                return _doubted(decoded)
            if partial:
                return Transcript(before_repeat(decoded.text), 0.0) if _loops(decoded) else _believed(reading)
            if len(audio) <= HEARD_TWICE and (_loops(decoded) or is_doubtful(decoded) or is_halting(speech)):
                reading = self._read_again(reading, checkpoint)
            if not _loops(reading.decoded):
                heard = _believed(reading)
                return replace(heard, mumbled=is_firm and not heard.text)
            log.debug("Taking the full window: %s", decoded)
        heard = _believed(self._read(audio, checkpoint, full=True))
        return replace(heard, mumbled=is_firm and not heard.text)

    def _read(self, audio: Samples, checkpoint: Checkpoint, *, full: bool, partial: bool = False) -> _Reading:
        checkpoint()
        encoding = self._model.encode_full(audio) if full else self._model.encode_short(audio)
        checkpoint()
        guess = self._last.guess if self._last and _start_alike(self._last.sound.audio, audio) else NO_GUESS
        cap = self._most_tokens(audio) * (2 if full else 1)
        decoded = self._model.decode(encoding, cap, checkpoint, replace(guess, is_a_glance=partial), self.expected)
        # Words before a hesitation are heard best before it. The last of them may have been cut short.
        trusted = guess.trusted if partial or decoded.confidence < TRUSTED else len(decoded.tokens) - 2
        guess = NO_GUESS if decoded.cut_off else Guess(decoded.tokens, trusted)
        breaks_off = self._model.breaks_off(encoding, len(audio))
        self._last = _Reading(_sound(audio, decoded, [decoded]), decoded, [encoding], guess, breaks_off)
        return self._last

    def _read_again(self, first: _Reading, checkpoint: Checkpoint) -> _Reading:
        checkpoint()
        audio, guess = first.sound.audio, Guess(first.guess.tokens)
        encodings = [*first.encodings, self._model.encode_short(slowed(audio))]
        second = self._model.decode(encodings[-1], self._most_tokens(audio), checkpoint, guess, self.expected)
        if not (readings := [decoded for decoded in (first.decoded, second) if not _loops(decoded)]):
            return first
        checkpoint()
        decoded = agreed(self._model, encodings, readings, Leaning(self.expected, [it.clearest for it in readings]))
        self._last = replace(first, sound=_sound(audio, decoded, readings), decoded=decoded, encodings=encodings)
        return self._last

    def _most_tokens(self, audio: Samples) -> int:
        return 8 + self._tokens_a_second * len(audio) // RATE


def _smaller(model: str | Path) -> str | None:
    """Of the same family and edition."""
    parts = re.fullmatch(r"(\w+-)(small|base)(\.en)?", model) if isinstance(model, str) else None
    return f"{parts[1]}{SMALLER[parts[2]]}{parts[3] or ''}" if parts else None


def _start_alike(shorter: Samples, longer: Samples) -> bool:
    """All of it counts, since speech from two rooms may begin with the same silence."""
    return len(shorter) < len(longer) and np.array_equal(shorter, longer[: len(shorter)])


def before_repeat(text: str) -> str:
    """`text` up to where a phrase starts over; nothing if it ran on without repeating itself."""
    repeat = _REPEATED.search(text)
    return text[: repeat.end(1)].strip() if repeat else ""


def _loops(decoded: Decoded) -> bool:
    return decoded.cut_off or bool(_REPEATED.search(decoded.text))


def _sound(audio: Samples, decoded: Decoded, hearings: Sequence[Decoded]) -> Sound:
    rivals = {rival: decoded.score - score for rival, score in decoded.rivals.items()}
    return Sound(audio, rivals, tuple(one.clearest for one in hearings), is_unclear(decoded))


def _believed(reading: _Reading) -> Transcript:
    decoded = reading.decoded
    # The more Whisper suspects that nobody spoke, the surer it has to be of the words.
    floor = decoded.no_speech - 0.1 if decoded.no_speech > 0.6 else HOPELESS
    if decoded.cut_off or decoded.confidence < floor or not any(map(str.isalnum, decoded.text)):
        return NOTHING
    return Transcript(decoded.text, decoded.confidence, (reading.sound,), breaks_off=reading.breaks_off)


def _doubted(decoded: Decoded) -> Transcript:
    return Transcript("", 0.0, doubted=decoded.text.strip()) if decoded.confidence > HOPELESS else NOTHING


def trimmed(audio: Samples, speech: Samples) -> Samples:
    frames = maybe_voiced(speech)
    return audio[max(0, frames[0] * FRAME - _LEAD_IN) : (frames[-1] + 1) * FRAME + _TAIL]


def _windows(audio: Samples) -> Iterator[Samples]:
    """Pieces that fit Whisper's window, each cut where its second half sounds least like speech."""
    while len(audio) > WINDOW:
        speech = np.convolve(speech_probabilities(audio[:WINDOW]), np.ones(5), "same")[:-3]
        middle = len(speech) // 2
        cut = (middle + int(speech[middle:].argmin())) * FRAME
        yield audio[:cut]
        audio = audio[cut:]
    yield audio

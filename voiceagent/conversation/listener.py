"""Sound in, turns out. Every race between the speech detector and the recogniser is settled here.

Each SpeechStarted is followed by exactly one TurnEnded, before the next SpeechStarted.
"""

import asyncio
import logging
import re
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from voiceagent.conversation.endpoint import Ending, Endpoint
from voiceagent.conversation.turns import Failure, Sounds, SpeechPaused, SpeechResumed, SpeechStarted, TurnEnded
from voiceagent.core.audio import RATE, Samples
from voiceagent.core.config import Config
from voiceagent.core.errors import MachineAway
from voiceagent.speech.recogniser import Recogniser, Transcript
from voiceagent.speech.vad import FRAME, SpeechDetector

log = logging.getLogger(__name__)

PRE_ROLL_FRAMES = round(1.25 * RATE / FRAME)  # in noise, the detector can miss the first second of soft speech
FIRST_PARTIAL_MS = 450
PARTIAL_EVERY_MS = 800
FOLLOWED_EVERY_MS = 450  # while the LLM reads along
FIRM_SPEECH = 0.8  # below this probability speech may be fading out, and the final transcript is about to be needed
SURE_TOGETHER = 0.6  # a confidence; below it, words that go on from a quick ending are heard by themselves
SLOW_PARTIAL_MS = 700  # where recognition takes longer, a partial transcript would hold up the final one

Heard = SpeechStarted | SpeechPaused | SpeechResumed | TurnEnded


@dataclass(frozen=True)
class _Words:
    """What the recogniser made of everything up to the present pause."""

    text: str = ""
    completeness: Ending = "complete"  # after noise there is nothing to wait for
    failure: Failure | None = None
    took_ms: float = 0
    sounds: Sounds = ()


class Listener:
    """With `completeness` it listens live and recognises at every pause. Without, it reads a recording: nobody
    is waiting at a pause, so only a long one ends an utterance, and each is recognised once."""

    def __init__(
        self,
        detector: SpeechDetector,
        recogniser: Recogniser,
        config: Config,
        emit: Callable[[Heard], None],
        *,
        completeness: Callable[[str], Awaitable[Ending]] | None = None,
        show_partial: Callable[[str], bool] | None = None,  # whether the words are being read along with
        works_ahead: Callable[[], bool] = lambda: True,
        goes_on: Callable[[], bool] = lambda: False,
        must_not_miss: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self._detector = detector
        self._recogniser = recogniser
        self._deadlines = config.deadlines_ms
        self._emit = emit
        self._completeness = completeness
        self._show_partial = show_partial
        self._works_ahead = works_ahead
        self._goes_on = goes_on
        self._must_not_miss = must_not_miss
        self._loop = asyncio.get_running_loop()
        self._endpoint = Endpoint(config.listening, RATE, FRAME)
        self._rest: Samples = np.zeros(0, np.float32)
        self._pre_roll: deque[Samples] = deque(maxlen=PRE_ROLL_FRAMES)
        self._frames: list[Samples] = []
        self._paused_at = 0  # in frames
        self._words: _Words | None = None
        self._last_words = _Words()  # of a turn that ended quickly
        self._decoding: asyncio.Task[None] | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._next_partial_ms: float = FIRST_PARTIAL_MS
        self._last_decode_ms = 0.0
        self._watchdog: asyncio.TimerHandle | None = None

    async def feed(self, samples: Samples) -> None:
        """Take any amount of sound."""
        self._stop_watchdog()
        audio = np.concatenate([self._rest, samples])
        whole = len(audio) - len(audio) % FRAME
        self._rest = audio[whole:]
        for frame in audio[:whole].reshape(-1, FRAME):
            await self._hear(frame)
        if self._completeness and self._endpoint.state != "idle":
            # Time is counted in samples, so a microphone that stops would leave the turn open for ever.
            lost = _Words(failure="end_of_turn")
            self._watchdog = self._loop.call_later(self._deadlines.seconds("end_of_turn"), self._end_turn, lost)

    async def finish(self) -> None:
        """End an open utterance here, with whatever it holds."""
        self._stop_watchdog()
        if self._endpoint.state != "idle":
            self._stop_decoding()
            self._end_turn(self._words or await self._recognise())

    async def aclose(self) -> None:
        self._stop_watchdog()
        self._stop_decoding()
        if self._tasks:
            await asyncio.wait(self._tasks)

    async def _hear(self, frame: Samples) -> None:
        self._pre_roll.append(frame)
        if self._endpoint.state != "idle":
            self._frames.append(frame)
        probability = self._detector.probability(frame)
        match self._endpoint.push(probability):
            case "started":
                self._frames = list(self._pre_roll)
                self._emit(SpeechStarted())
            case "paused":
                self._paused_at = len(self._frames)
                if self._completeness:
                    self._decode(self._recognise_at_pause())
            case "resumed":
                self._stop_decoding()
                self._words = None
                self._emit(SpeechResumed())
            case "too_long":
                self._words = None
                await self.finish()
            case None if self._endpoint.state == "speech":
                self._follow_speech(probability)
            case None if self._words and self._endpoint.is_over(self._words.completeness):
                self._end_turn(self._words)
            case None if not self._completeness and self._endpoint.is_over("unfinished"):
                await self.finish()

    def _follow_speech(self, probability: float) -> None:
        if self._endpoint.quiet_ms:
            self._stop_decoding()  # this may be the end: free the recogniser before it is needed
        elif probability >= FIRM_SPEECH and self._endpoint.length_ms >= self._next_partial_ms and not self._tasks:
            has_time = self._works_ahead() and self._last_decode_ms < SLOW_PARTIAL_MS
            if self._show_partial and has_time:
                self._decode(self._recognise_partial(self._show_partial))

    async def _recognise_partial(self, show: Callable[[str], bool]) -> None:
        """One that a dip in the speech cancels is due again at once."""
        began_ms, text = self._endpoint.length_ms, (await self._recognise(partial=True)).text
        self._next_partial_ms = began_ms + (FOLLOWED_EVERY_MS if text and show(text) else PARTIAL_EVERY_MS)

    async def _recognise_at_pause(self) -> None:
        words = self._words = await self._recognise()
        self._decoding = None
        if self._endpoint.is_over(words.completeness):
            self._end_turn(words)
        elif self._works_ahead():
            self._emit(SpeechPaused(words.text, words.sounds))

    async def _recognise(self, *, partial: bool = False) -> _Words:
        audio = np.concatenate(self._frames[: self._paused_at if self._endpoint.state == "pause" else None])
        began = self._loop.time()
        text = ""
        sounds: Sounds = ()
        completeness: Ending = "complete"
        failure: Failure | None = None
        try:
            async with asyncio.timeout(self._deadlines.seconds("recognition")):
                transcript = None if partial else await self._after_the_last_words(audio)
                transcript = transcript or await self._recogniser.transcribe(audio, partial=partial)
                self._last_decode_ms = (self._loop.time() - began) * 1000
                text, sounds = transcript.text.strip(), transcript.sounds
                if not text and self._must_not_miss(transcript.doubted):
                    text = transcript.doubted
                if self._completeness and not partial:
                    completeness = await self._completeness(text)
                    completeness = "unfinished" if transcript.breaks_off else completeness
                    failure = "mumbled" if transcript.mumbled else None
        except TimeoutError:
            log.warning("Recognition missed its deadline.")
            failure = "recognition"
        except MachineAway as error:
            log.warning("%s", error)
            failure = "recogniser_away"
        except Exception:
            log.exception("Recognition failed")
            failure = None if text else "error"  # words that could not be judged are still words
            completeness = "unknown"
        took_ms = (self._loop.time() - began) * 1000
        self._last_decode_ms = took_ms if failure else self._last_decode_ms
        return _Words(text, "unknown" if failure else completeness, failure, took_ms, sounds)

    async def _after_the_last_words(self, audio: Samples) -> Transcript | None:
        """The rest of a sentence is heard far better along with its start."""
        if not ((sounds := self._last_words.sounds) and self._goes_on()):
            return None
        start = np.concatenate([sound.audio for sound in sounds])
        whole = await self._recogniser.transcribe(np.concatenate([start, audio]))
        said = r"\W*".join(map(re.escape, re.findall(r"\w", sounds[0].lead + self._last_words.text)))
        rest = re.match(rf"\W*{said}\W+(\w.*)", whole.text, re.IGNORECASE)
        if not rest or whole.confidence < SURE_TOGETHER:
            return None
        lead = whole.text[: rest.start(1)]
        return replace(whole, text=rest[1], sounds=tuple(replace(sound, lead=lead) for sound in whole.sounds))

    def _end_turn(self, words: _Words) -> None:
        self._stop_watchdog()
        self._stop_decoding()
        quiet_ms = self._endpoint.quiet_ms
        timings = {"recognition": words.took_ms}
        if self._completeness:
            # Any silence beyond the pause was spent waiting for the recogniser.
            timings = {"end_of_turn": min(quiet_ms, self._endpoint.pause_ms(words.completeness))} | timings
        # These words must not be heard again in the next turn. What seemed noise may yet be its first word.
        while (words.text or words.failure) and len(self._pre_roll) * FRAME * 1000 > quiet_ms * RATE:
            self._pre_roll.popleft()
        self._endpoint.close()
        is_quick = words.completeness in ("harmless", "brisk")
        if words.text:
            self._last_words = words if is_quick else _Words()
        self._frames, self._words, self._next_partial_ms = [], None, FIRST_PARTIAL_MS
        quiet_since = self._loop.time() - quiet_ms / 1000
        self._emit(TurnEnded(words.text, words.failure, timings, quiet_since, words.sounds, is_quick))

    def _decode(self, work: Coroutine[Any, Any, None]) -> None:
        """Only the newest decode counts, so no late result can reach another pause or turn."""
        self._stop_decoding()
        self._decoding = asyncio.create_task(work)
        self._tasks.add(self._decoding)
        self._decoding.add_done_callback(self._tasks.discard)

    def _stop_decoding(self) -> None:
        if self._decoding:
            self._decoding.cancel()
            self._decoding = None

    def _stop_watchdog(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()
            self._watchdog = None

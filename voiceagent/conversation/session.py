"""One room's conversation: it feeds the turn machine, carries out its commands, and writes the history.

A typed turn must start quickly, so NumPy and the speech engines are imported only where sound is handled.
"""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial, reduce
from typing import TYPE_CHECKING

from voiceagent.config import Config
from voiceagent.conversation import turns
from voiceagent.conversation.playback import Speaker
from voiceagent.conversation.reply import Output, Reply
from voiceagent.events import Announced, Events, Heard, Said, StateChanged, TurnFinished
from voiceagent.history import History
from voiceagent.language import Language
from voiceagent.turn import Gate, Turn

if TYPE_CHECKING:
    from voiceagent.audio import Samples
    from voiceagent.respond.responder import Responder
    from voiceagent.speech.recogniser import Recogniser
    from voiceagent.speech.vad import SpeechDetector
    from voiceagent.speech.voice import Voice

log = logging.getLogger(__name__)

MAX_ANNOUNCEMENTS = 16
ROOM_TAIL_S = 0.4  # the microphone's delay, and the time that a living room takes to fall quiet
STOP_GRACE_S = 0.5  # how long stopping waits for a write that has already left


@dataclass(frozen=True)
class _Running:
    id: int
    words: str
    reply: Reply
    task: asyncio.Task[None]


class Session:
    def __init__(self, responder: Responder, history: History, events: Events, config: Config, language: Language):
        self._responder = responder
        self._history = history
        self._events = events
        self._config = config
        self._language = language
        self._turns = turns.Turns()
        self._state: turns.State | None = None
        self._output: Output | None = None
        self._current: _Running | None = None
        self._unrecorded: set[asyncio.Task[None]] = set()  # one task for each reply not yet recorded or dropped
        self._answers: dict[turns.Request, asyncio.Future[Turn]] = {}
        self._recording_detector: SpeechDetector | None = None
        self._recogniser: Recogniser | None = None

    async def answer(self, text: str) -> Turn:
        """A typed turn. It is also spoken while `converse` runs."""
        return await self._request(turns.Request(text.strip()))

    async def answer_recording(self, audio: Samples, recogniser: Recogniser) -> Turn:
        """One turn from all the speech in a recording."""
        from voiceagent.conversation.listener import read_utterances

        # A detector has a memory, so recordings that overlap must not share one.
        detector, self._recording_detector = self._recording_detector, None
        detector = detector or await asyncio.to_thread(_load_detector)
        detector.reset()
        utterances = await read_utterances(audio, detector, recogniser, self._config)
        self._recording_detector = detector
        text = reduce(turns.join, (utterance.text for utterance in utterances), "")
        failure = next((utterance.failure for utterance in utterances if utterance.failure), None)
        took_ms = sum(utterance.timings_ms["recognition"] for utterance in utterances)
        sounds = tuple(sound for utterance in utterances for sound in utterance.sounds)
        self._recogniser = recogniser
        self._show(text, final=True)
        return await self._request(turns.Request(text, failure, {"recognition": took_ms}, sounds=sounds))

    async def converse(
        self,
        microphone: AsyncIterator[Samples] | None,
        speaker: Speaker,
        recogniser: Recogniser | None,
        voice: Voice,
        *,
        detector: SpeechDetector | None = None,
        hears_itself: bool = True,
    ) -> None:
        """Listen and speak until cancelled. Unless the microphone's sound is free of the speaker's (`hears_itself`),
        it is ignored while the speaker sounds."""
        self._output = Output(speaker, voice)
        try:
            self._publish_state()
            if microphone is not None and recogniser is not None:
                await self._listen(microphone, recogniser, detector, speaker if hears_itself else None)
            await asyncio.Event().wait()
        finally:
            self._output, self._state = None, None
            self._dispatch(turns.Stopped())
            if self._unrecorded:
                await asyncio.wait(self._unrecorded, timeout=STOP_GRACE_S)

    def announce(self, text: str) -> None:
        """Say something unasked, as soon as nobody else is speaking."""
        waiting = [request for request in self._turns.waiting if request.announcement]
        if len(waiting) >= MAX_ANNOUNCEMENTS:
            log.warning("Too many announcements are waiting, so the oldest is dropped.")
            self._dispatch(turns.Withdrawn(waiting[0]))
        self._dispatch(turns.Request(text, announcement=True))

    async def drain(self) -> None:
        """Wait until all that is being said, or waits to be, has been."""
        while self._unrecorded:
            await asyncio.wait(self._unrecorded)

    async def _listen(
        self,
        microphone: AsyncIterator[Samples],
        recogniser: Recogniser,
        detector: SpeechDetector | None,
        echo_of: Speaker | None,
    ) -> None:
        from voiceagent.conversation.listener import Listener

        self._recogniser = recogniser
        listener = Listener(
            detector or await asyncio.to_thread(_load_detector),
            recogniser,
            self._config,
            self._dispatch,
            completeness=self._responder.completeness,
            show_partial=partial(self._show, final=False),
        )
        async with aclosing(listener):
            async for samples in microphone:
                deaf = echo_of is not None and echo_of.silent_for_s < echo_of.latency_s + ROOM_TAIL_S
                await listener.feed(samples, deaf=deaf)
            await listener.finish()

    async def _request(self, request: turns.Request) -> Turn:
        self._answers[request] = asyncio.get_running_loop().create_future()
        try:
            self._dispatch(request)
            return await self._answers[request]
        finally:
            del self._answers[request]
            self._dispatch(turns.Withdrawn(request))  # changes nothing, unless the caller was cancelled

    def _dispatch(self, event: turns.Event) -> None:
        """The one inbox. Nothing here waits, so the gate has closed before any other task runs."""
        if (current := self._current) and current.reply.took_effect:
            self._turns.step(turns.TookEffect(current.id, current.reply.heard))
        match event:
            case turns.SpeechPaused(text):
                self._show(text, final=False)
            case turns.Stopped():
                for request in self._turns.waiting:
                    self._hand_back(request, Turn(self._responder.redact(request.text)))
        for command in self._turns.step(event):
            self._carry_out(command)
        self._publish_state()

    def _carry_out(self, command: turns.Command) -> None:
        if isinstance(command, turns.Start):
            self._start(command)
            return
        current = self._current
        assert current and current.id == command.reply
        match command:
            case turns.Commit(cause=turns.TurnEnded() as ended):
                self._show(current.words, final=True)
                current.reply.commit(ended.timings_ms, ended.quiet_since)
            case turns.Commit(cause=request):
                current.reply.commit(request.timings_ms)
            case turns.Hold():
                current.reply.hold()
            case turns.Resume():
                current.reply.resume()
            case turns.Cancel():
                current.reply.stop()
                current.task.cancel()
                self._current = None

    def _start(self, start: turns.Start) -> None:
        announcement = start.request is not None and start.request.announcement
        earlier = set(self._unrecorded)
        announced = False

        def on_said(text: str) -> None:
            nonlocal announced
            self._dispatch(turns.TookEffect(start.reply, heard=True))
            if not announcement:
                self._events.publish(Said(text))
            elif not announced:
                announced = True
                self._events.publish(Announced(start.text))

        async def run() -> None:
            if earlier:  # so that no reply, draft or not, sees a history that is about to change
                await asyncio.wait(earlier)
            await reply.run(start.failure)

        # The responder never sees words that were only half heard, so it cannot take a secret out of them.
        words = self._responder.redact(start.text) if start.failure else start.text
        turn = Turn(words, Gate(), self._config.deadlines_ms)
        if start.sounds and self._recogniser:
            turn.rescore = partial(self._recogniser.score, start.sounds, start.text)
        respond = _read_out if announcement else self._responder.respond
        reply = Reply(turn, respond, self._language, self._output, on_said)
        self._current = _Running(start.reply, start.text, reply, asyncio.create_task(run()))
        recording = asyncio.create_task(self._record(self._current, start.request))
        self._unrecorded.add(recording)
        recording.add_done_callback(self._unrecorded.discard)

    async def _record(self, running: _Running, request: turns.Request | None) -> None:
        """A task of its own, so that it outlives a cancelled reply."""
        reply, turn = running.reply, running.reply.turn
        await asyncio.wait([running.task])
        if not running.task.cancelled() and (error := running.task.exception()):
            log.error("The reply could not be played", exc_info=error)
        kept = reply.took_effect or not running.task.cancelled()
        reply.stop()
        self._dispatch(turns.TookEffect(running.id, reply.heard))
        await turn.settle()
        if kept and not (request and request.announcement):
            try:
                self._history.record(turn)
            except Exception:
                log.exception("The turn could not be kept")
            self._events.publish(TurnFinished(turn))
        if request and (kept or not self._turns.will_serve(request)):
            self._hand_back(request, turn)
        if self._current is running:
            self._current = None
        self._dispatch(turns.ReplyEnded(running.id))

    def _hand_back(self, request: turns.Request, turn: Turn) -> None:
        if (answer := self._answers.get(request)) and not answer.done():
            answer.set_result(turn)

    def _show(self, text: str, *, final: bool) -> None:
        if text:
            self._events.publish(Heard(self._responder.redact(text), final))

    def _publish_state(self) -> None:
        if self._output and self._turns.state != self._state:
            self._state = self._turns.state
            self._events.publish(StateChanged(self._state))


async def _read_out(turn: Turn) -> AsyncGenerator[str, None]:
    yield turn.transcript


def _load_detector() -> SpeechDetector:
    from voiceagent.speech.vad import SpeechDetector

    return SpeechDetector()

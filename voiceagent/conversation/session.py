"""One room's conversation: it feeds the turn machine, carries out its commands, and writes the history.

A typed turn must start quickly, so NumPy and the speech engines are imported only where sound is handled.
"""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from voiceagent.conversation import turns
from voiceagent.conversation.attention import Attention
from voiceagent.conversation.focus import AudioFocus
from voiceagent.conversation.live_speech import LiveSpeech
from voiceagent.conversation.pace import Pace
from voiceagent.conversation.playback import Speaker
from voiceagent.conversation.reply import Output, Reply
from voiceagent.conversation.screening import Screening
from voiceagent.core.config import Config
from voiceagent.core.events import Announced, Events, Heard, Said, StateChanged, TurnFinished, Woke
from voiceagent.core.history import History
from voiceagent.core.language import Language
from voiceagent.core.turn import Completeness, Gate, Turn
from voiceagent.dialogue.verbatim import Verbatim

if TYPE_CHECKING:
    from voiceagent.abilities.assistant.loudness import Purpose
    from voiceagent.conversation.wake_contest import WakeDetector
    from voiceagent.core.audio import Samples
    from voiceagent.dialogue.responder import Responder
    from voiceagent.speech.recogniser import Recogniser
    from voiceagent.speech.vad import SpeechDetector
    from voiceagent.speech.voice import Voice

log = logging.getLogger(__name__)

MAX_ANNOUNCEMENTS = 16
STOP_GRACE_S = 0.5  # how long stopping waits for a write that has already left


@dataclass(frozen=True)
class _Running:
    id: int
    words: str
    reply: Reply
    task: asyncio.Task[None]
    began_at: float
    screening: Screening | None  # of spoken words


class Session:
    def __init__(self, responder: Responder, history: History, events: Events, config: Config, language: Language):
        self._responder = responder
        self.history = history
        self._events = events
        self._config = config
        self._language = language
        self.at_volume: Callable[[Samples, Purpose], Samples] = lambda samples, _: samples
        self.pace = Pace(config.budgets_ms)
        self._turns = turns.Turns()
        self._state: StateChanged | None = None
        self._attention = Attention(config.wake)
        self.focus = AudioFocus(self._attention, self._turns)
        self.is_still_there: Callable[[], Awaitable[bool]] = lambda: asyncio.sleep(0, True)  # of a remote speaker
        self.has_speaker = True  # a front end that converses without one says so
        self.is_asleep = False
        self._live = LiveSpeech(config, language, responder, history, self._attention, self._turns, self._dispatch)
        self._output: Output | None = None
        self._current: _Running | None = None
        self._unrecorded: set[asyncio.Task[None]] = set()  # one task for each reply not yet recorded or dropped
        self._answers: dict[turns.Request, asyncio.Future[Turn]] = {}
        self._recogniser: Recogniser | None = None

    async def answer(self, text: str, respond: turns.Respond | None = None) -> Turn:
        """A typed turn. It is also spoken while `converse` runs."""
        return await self._request(turns.Request(text.strip(), respond=respond))

    async def answer_heard(self, text: str, sounds: turns.Sounds, recogniser: Recogniser) -> Turn:
        """Words that were recognised a moment ago, with the sounds that they were read from."""
        self._recogniser = recogniser
        return await self._request(turns.Request(text.strip(), sounds=sounds))

    async def completeness(self, text: str) -> Completeness:
        return await self._responder.completeness(text)

    async def answer_recording(self, audio: Samples, recogniser: Recogniser) -> Turn:
        """One turn from all the speech in a recording."""
        from voiceagent.conversation.recordings import read_request

        request = await read_request(audio, recogniser, self._config)
        self._recogniser = recogniser
        self._show(request.text, final=True)
        return await self._request(request)

    async def converse(
        self,
        microphone: AsyncIterator[Samples] | None,
        speaker: Speaker,
        recogniser: Recogniser | None,
        voice: Voice,
        *,
        detector: SpeechDetector | None = None,
        wake: WakeDetector | None = None,
        hears_itself: bool = True,
        shuts_to_speak: bool = False,
    ) -> None:
        """Listen and speak until cancelled. Unless the microphone's sound is free of the speaker's (`hears_itself`),
        it is ignored while the speaker sounds. With no `wake` detector, the microphone is always open.
        One that `shuts_to_speak` does so itself, and not before a reply's first sound."""
        self._attention.wake_word = wake.phrase if wake else None
        self.is_asleep = self._attention.needs_waking
        self._output = Output(speaker, voice)
        try:
            self._publish_state()
            if microphone is not None and recogniser is not None:
                self._recogniser = recogniser
                self.focus.listen(True, by_hand=wake is None)
                await self._live.listen(
                    microphone,
                    speaker,
                    recogniser,
                    detector,
                    wake,
                    hears_itself=hears_itself,
                    shuts_to_speak=shuts_to_speak,
                    works_ahead=lambda: not self.pace.saves("drafts"),
                    on_partial=self._follow,
                    on_wake=self._woke,
                    set_asleep=self._set_asleep,
                )
                self.focus.listen(False)
            await asyncio.Event().wait()
        finally:
            self.focus.listen(False)
            self._output, self._state = None, None
            self._dispatch(turns.Stopped())
            if self._unrecorded:
                await asyncio.wait(self._unrecorded, timeout=STOP_GRACE_S)

    def announce(self, text: str, *, warning: bool = False) -> None:
        """Say something unasked, as soon as nobody else is speaking."""
        waiting = [request for request in self._turns.waiting if request.announcement and not request.ring]
        if len(waiting) >= MAX_ANNOUNCEMENTS:
            log.warning("Too many announcements are waiting, so the oldest is dropped.")
            self._dispatch(turns.Withdrawn(waiting[0]))
        self._dispatch(turns.Request(text, announcement=True, warning=warning))

    @property
    def is_audible(self) -> bool:
        return self._output is not None

    @property
    def can_be_heard(self) -> bool:
        return self.is_audible and self.has_speaker

    @property
    def is_idle(self) -> bool:
        return self._turns.state == "listening"

    @property
    def attention(self) -> Attention:
        return self._attention

    @property
    def announcement(self) -> turns.Request | None:
        """The one that has the floor."""
        return self._turns.announcement

    @property
    def has_queued_all(self) -> bool:
        """Whether the speaker has been given the last sound of what is being said."""
        return self._current is not None and self._current.reply.all_queued

    async def tell(self, text: str) -> bool:
        """Announce, and wait until that is over. False if none of it was said."""
        if not self.is_audible:
            return False
        turn = await self._request(turns.Request(text, announcement=True))
        return bool(turn.reply) and not turn.failed and await self.is_still_there()

    def wake(self) -> None:
        """The front end heard the wake word, and did not pass its sound on. A reply gives way."""
        if self._turns.replying and self._turns.state != "hearing":
            for event in (turns.SpeechStarted(), turns.Hushed(), turns.TurnEnded("")):
                self._dispatch(event)
        self._attention.wake(_now())
        self._woke()

    async def ring(self, text: str, *, again: bool = False, on_start: Callable[[], None] | None = None) -> bool:
        """Announce with a bell, and wait until that is over. False if the conversation ended before it was said."""
        request = turns.Request(text, announcement=True, ring="again" if again else "first", on_start=on_start)
        turn = await self._request(request)
        return bool(turn.reply) or self.is_audible

    def hush(self) -> None:
        """Stop the reply. A question is heard out, or it could not be answered."""
        if self._current and not self._current.reply.turn.awaiting:
            self._dispatch(turns.Hushed(by_hand=True))

    def toggle_mute(self) -> bool:
        """Mute so that not even the wake word is heard, or end any mute. Returns whether it is now muted."""
        self._attention.mute(None if self._attention.muted else "by_hand")
        self._publish_state()
        return bool(self._attention.muted)

    async def drain(self) -> None:
        """Wait until all that is being said, or waits to be, has been."""
        while self._unrecorded:
            await asyncio.wait(self._unrecorded)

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
            case turns.SpeechStarted():
                self._responder.read_ahead("")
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
        ring = start.request.ring if start.request else None
        announced = ring == "again"  # observers are told once, however long it rings

        def on_said(text: str) -> None:
            nonlocal announced
            self._live.interjections.said(text)
            self._dispatch(turns.TookEffect(start.reply, heard=True))
            if not announcement:
                self._events.publish(Said(text, turn.feeling))
            elif not announced:
                announced = True
                if start.request and start.request.on_start:
                    start.request.on_start()
                self._events.publish(Announced(start.text))

        async def run() -> None:
            if earlier:  # so that no reply, draft or not, sees a history that is about to change
                await asyncio.wait(earlier)
            await reply.run(screening.to_apologise_for(turn, start.failure) if screening else start.failure)

        # The responder never sees words that were only half heard, so it cannot take a secret out of them.
        words = self._responder.redact(start.text) if start.failure else start.text
        turn = Turn(words, Gate(), self._config.deadlines_ms)
        if start.sounds and self._recogniser:
            turn.acoustics = self._recogniser.acoustics(start.sounds, start.text)
        respond = _read_out if announcement else (start.request and start.request.respond) or self._responder.respond
        screening = self._live.screen(turn) if start.request is None else None
        reply = Reply(turn, screening.respond if screening else respond, self._language, self._output, on_said)
        reply.rings = ring is not None
        purpose: Purpose = "warning" if start.request and start.request.warning else "ring" if ring else "speech"
        reply.at_volume = lambda samples: self.at_volume(samples, purpose)
        self._current = _Running(start.reply, start.text, reply, asyncio.create_task(run()), _now(), screening)
        recording = asyncio.create_task(self._record(self._current, start.request))
        self._unrecorded.add(recording)
        recording.add_done_callback(self._unrecorded.discard)

    async def _record(self, running: _Running, request: turns.Request | None) -> None:
        """A task of its own, so that it outlives a cancelled reply."""
        reply, turn = running.reply, running.reply.turn
        await asyncio.wait([running.task])
        if not running.task.cancelled() and (error := running.task.exception()):
            log.error("The reply could not be played", exc_info=error)
        ignored = running.screening is not None and running.screening.ignored
        kept = (reply.took_effect or not running.task.cancelled()) and not ignored
        reply.stop()
        self._dispatch(turns.TookEffect(running.id, reply.heard))
        await turn.settle()
        if kept and not (request and request.announcement):
            try:
                self.history.record(turn)
            except Exception:
                log.exception("The turn could not be kept")
            self._events.publish(TurnFinished(turn))
            if request is None:  # only in live speech is anyone waiting on the budgets
                self.pace.note(turn.timings_ms)
            asked = bool(turn.awaiting) or (reply.finished and turn.reply.endswith(("?", "？")))
            self._attention.answered(_now(), began_at=running.began_at, asked=asked)
            if turn.guides:
                self._attention.guided(_now())
        elif kept:
            self._attention.announced(_now())
        if request and (kept or not self._turns.will_serve(request)):
            self._hand_back(request, turn)
        if self._current is running:
            self._current = None
        self._dispatch(turns.ReplyEnded(running.id))

    def _hand_back(self, request: turns.Request, turn: Turn) -> None:
        if (answer := self._answers.get(request)) and not answer.done():
            answer.set_result(turn)

    def _follow(self, text: str) -> bool:
        self._show(text, final=False)
        return self._responder.read_ahead(text)

    def _show(self, text: str, *, final: bool) -> None:
        if text:
            self._events.publish(Heard(self._responder.redact(text, growing=not final), final))

    def _woke(self) -> None:
        self.focus.called()
        self._events.publish(Woke())

    def _set_asleep(self, is_asleep: bool) -> None:
        if is_asleep != self.is_asleep:
            self.is_asleep = is_asleep
            self._publish_state()

    def _publish_state(self) -> None:
        self.focus.update(is_audible=self.can_be_heard)
        state = StateChanged(self._turns.state)
        if state.state == "listening" and self.is_asleep:
            state = StateChanged("asleep")
        if state.state == "asleep" and self._attention.muted:
            state = StateChanged("muted")
        if self._output and state != self._state:
            self._state = state
            self._events.publish(state)


def _now() -> float:
    return asyncio.get_running_loop().time()


async def _read_out(turn: Turn) -> AsyncGenerator[str, None]:
    yield Verbatim(turn.transcript)

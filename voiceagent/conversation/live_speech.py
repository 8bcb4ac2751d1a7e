"""Decides what a live microphone's words are to the conversation: a turn, the rest of one, a nod, a stop or an echo."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from voiceagent.conversation import turns
from voiceagent.conversation.attention import Attention
from voiceagent.conversation.endpoint import Continuation, Ending
from voiceagent.conversation.interjections import Interjections
from voiceagent.conversation.playback import Speaker
from voiceagent.conversation.screening import Screening
from voiceagent.core.config import Config
from voiceagent.core.history import History
from voiceagent.core.language import Language
from voiceagent.core.turn import Turn, join

if TYPE_CHECKING:
    from voiceagent.conversation.wake_contest import WakeDetector
    from voiceagent.core.audio import Samples
    from voiceagent.dialogue.responder import Responder
    from voiceagent.speech.recogniser import Recogniser
    from voiceagent.speech.vad import SpeechDetector

ROOM_TAIL_S = 0.4  # the microphone's delay, and the time that a living room takes to fall quiet


class LiveSpeech:
    """It only reads the `floor`. Its events go through `dispatch`."""

    def __init__(
        self,
        config: Config,
        language: Language,
        responder: Responder,
        history: History,
        attention: Attention,
        floor: turns.Turns,
        dispatch: Callable[[turns.Event], None],
    ) -> None:
        self._config = config
        self._language = language
        self._responder = responder
        self._attention = attention
        self._floor = floor
        self._dispatch = dispatch
        self.interjections = Interjections(language)
        self._continuation = Continuation(config.listening)
        self._new_screening = partial(Screening, responder, attention, history, language)
        self._hushing = False  # the words that are now being dispatched have stopped a reply
        self._other_talk = ""  # the latest words over an announcement, if they do not seem meant for the assistant

    def screen(self, turn: Turn) -> Screening:
        """For a turn made of the words that are now being dispatched."""
        turn.follows, turn.runs_on = self._continuation.follows, self._continuation.runs_on
        return self._new_screening(self._hushing)

    async def listen(
        self,
        microphone: AsyncIterator[Samples],
        speaker: Speaker,
        recogniser: Recogniser,
        detector: SpeechDetector | None,
        wake: WakeDetector | None,
        *,
        hears_itself: bool,
        shuts_to_speak: bool,
        works_ahead: Callable[[], bool],
        on_partial: Callable[[str], bool],
        on_wake: Callable[[], None],
        set_asleep: Callable[[bool], None],
    ) -> None:
        from voiceagent.conversation.ear import Ear, cue
        from voiceagent.conversation.listener import Listener
        from voiceagent.core.audio import RATE
        from voiceagent.speech.vad import SpeechDetector

        speech_detector = detector or await asyncio.to_thread(SpeechDetector)
        # While it is deaf to the room, the rest of a sentence could not put a quick answer right.
        quickest: Ending = "brisk" if shuts_to_speak else "complete" if hears_itself else "harmless"
        ear: Ear = Ear(
            self._attention,
            wake,
            self._language,
            new_listener=lambda: Listener(
                speech_detector,
                recogniser,
                self._config,
                ear.take,
                completeness=lambda text: self._completeness(ear.words(text), quickest),
                must_not_miss=self._must_not_miss,
                show_partial=lambda text: on_partial(ear.words(text)),
                works_ahead=works_ahead,
                goes_on=lambda: bool(self._continuation.follows),
            ),
            emit=partial(self._hear, speaker),
            on_wake=on_wake,
            on_wake_alone=lambda: self._dispatch(turns.Hushed()),
            on_cue=lambda: speaker.cue(cue(RATE), RATE),
        )
        async with aclosing(ear):
            async for samples in microphone:
                deaf = hears_itself and speaker.silent_for_s < speaker.latency_s + ROOM_TAIL_S
                await ear.feed(samples * 0 if deaf else samples, replying=self._floor.state != "listening")
                set_asleep(not ear.is_awake)
            await ear.finish()

    async def _completeness(self, words: str, quickest: Ending) -> Ending:
        kind = self.interjections.kind(words, _now(), replying=self._floor.replying)
        if kind in ("stop", "afterword"):
            return "harmless"  # so that a request right after it is a turn of its own
        if not words and self._continuation.follows:
            return "unfinished"  # a lone "and" is often not made out, and the reply must not start up over the rest
        if kind == "go_on" or not words:
            return "complete"
        if self._floor.announcing and not self._continuation.follows:
            self._other_talk = "" if await self._new_screening(False).is_meant(words) else words
        judged = await self._responder.completeness(join(self._continuation.follows, words))
        if self._continuation.follows and judged == "unknown":
            judged = await self._responder.completeness(words)
        return quickest if judged == "harmless" else judged

    def _must_not_miss(self, words: str) -> bool:
        """A short "no" is hard to tell from a bark, but where one is likely it is safer believed than lost."""
        likely = self._floor.replying or self._attention.expects_words(_now())
        return likely and self.interjections.means_stop(words)

    def _hear(self, speaker: Speaker, event: turns.Event) -> None:
        if isinstance(event, turns.SpeechStarted):
            self._continuation.speech_started(_now())
            if self._floor.announcing or not self._floor.replying:
                self._attention.speech_started(_now())
        if not isinstance(event, turns.SpeechPaused | turns.TurnEnded) or not event.text:
            self._dispatch(event)
            return
        kind = self.interjections.kind(event.text, _now(), replying=self._floor.replying)
        if kind == "stop" and isinstance(event, turns.TurnEnded):
            self._dispatch(turns.Hushed())
            self.interjections.stopped(event.text, _now())
            self._hushing = True
        elif kind or self._is_other_talk(event.text) or self._is_an_echo(event, speaker):
            event = replace(event, text="", sounds=())
        if isinstance(event, turns.TurnEnded) and event.text:
            self._continuation.turn_ended(
                event.text, event.quiet_since if event.is_quick and not self._hushing else None
            )
        self._dispatch(event)
        self._hushing = False

    def _is_other_talk(self, words: str) -> bool:
        """A television must not cut off a warning."""
        return self._floor.announcing and words == self._other_talk and not self._attention.is_addressed

    def _is_an_echo(self, event: turns.SpeechPaused | turns.TurnEnded, speaker: Speaker) -> bool:
        if not isinstance(event, turns.TurnEnded) or event.quiet_since is None:
            return False
        outlasted_the_speaker_s = speaker.silent_for_s - (_now() - event.quiet_since)
        return outlasted_the_speaker_s < speaker.latency_s + ROOM_TAIL_S and self.interjections.is_own(event.text)


def _now() -> float:
    return asyncio.get_running_loop().time()

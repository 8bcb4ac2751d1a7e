"""Drives one connected satellite: its events become a microphone, and the session's become its events.

There are three kinds. One streams sound, in which we look for the wake word. One hears the wake word itself, and
streams what follows until it gets a transcript. Ours also sends the wake word's sound, takes the echo out, and streams
for as long as the session is awake.
"""

import asyncio
import logging
import math
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any, Literal

import numpy as np

from voiceagent.conversation.attention import AFTER_WAKE_S
from voiceagent.conversation.session import Session
from voiceagent.conversation.wake_contest import Entrant, WakeContest
from voiceagent.core import events
from voiceagent.core.audio import RATE, Samples
from voiceagent.frontends.wyoming.speaker import SatelliteSpeaker
from voiceagent.speech.recogniser import Recogniser
from voiceagent.speech.remote_link import Decoder, Event, Link, LinkError, text_of
from voiceagent.speech.voice import Voice
from voiceagent.speech.wake import WakeWord

log = logging.getLogger(__name__)
PING_EVERY_S = 2.0
SILENT_S = 7.0
STALLED_S = 30.0  # without sound in mid-sentence, which would keep timers and alarms from being said
BLOCK = RATE // 8  # at most, so that a burst of sound holds up no other room
BACKLOG = 500  # blocks
IDLE_S = 0.2
ONE_CALL_S = 0.5


class Driver:
    def __init__(self, link: Link, info: Event, session: Session, contest: WakeContest, wake: WakeWord) -> None:
        own = info.data.get("voiceagent")
        self._own: dict[str, Any] = own if isinstance(own, dict) else {}
        self._link = link
        self._session = session
        self._wake = wake
        self._entrant = Entrant(contest, str(self._own.get("wake_word") or wake.phrase)[:60])
        self._now = asyncio.get_running_loop().time
        self._decode = Decoder(RATE)
        self._heard: deque[Samples | Literal["wake word"]] = deque(maxlen=BACKLOG)
        self._arrived = asyncio.Event()
        self._wakes_itself = bool(self._own.get("wake_word"))
        self._is_streaming = False
        self._looks_for_the_wake_word = False  # in the block that is now being passed on
        self._called_at: float | None = None  # until it has been sent a transcript
        self._last_called_at = -math.inf
        self._last_sound_at = self._now()
        self._answers_pings = False
        self._answered = asyncio.Event()
        self._speaker = SatelliteSpeaker(link, is_ours=bool(self._own))
        self._hears_itself = self._own.get("cancels_echo") is not True
        self._state = "asleep"
        session.attention.is_enabled = True  # several open microphones would all answer
        session.is_still_there = self._is_still_there
        session.has_speaker = self._own.get("has_speaker") is not False

    async def run(self, early: list[Event], observed: events.Events, recogniser: Recogniser, voice: Voice) -> None:
        """Until the connection fails. `early` came before the satellite's description."""
        speaker, hears_itself = self._speaker, self._hears_itself
        sound = self._entrant.listen(self._microphone(), self._hears_the_wake_word)
        with observed.subscribe() as queue:
            async with aclosing(sound), asyncio.TaskGroup() as group:
                group.create_task(
                    self._session.converse(
                        sound, speaker, recogniser, voice, wake=self._entrant, hears_itself=hears_itself
                    )
                )
                group.create_task(self._pass_on(queue))
                group.create_task(self._ping())
                for event in early:
                    self._take(event)
                while True:
                    self._take(await self._link.receive(SILENT_S))

    def _take(self, event: Event) -> None:
        match event.type:
            case "audio-chunk":
                samples, self._last_sound_at = self._decode(event), self._now()
                self._heard += [samples[start : start + BLOCK] for start in range(0, len(samples), BLOCK)]
            case "run-pipeline" if (stage := text_of(event, "start_stage")) in ("wake", "asr"):
                self._session.has_speaker = text_of(event, "end_stage") == "tts"
                if stage == "asr":
                    self._called()
                else:
                    self._wakes_itself, self._is_streaming = False, True
                    self._link.send("detect")
            case "detection":
                self._called()
            case "audio-stop":
                self._is_streaming = False
            case "ping":
                self._link.send("pong", text=text_of(event) or None)
            case "pong" | "info":
                self._answers_pings |= event.type == "pong"
                self._answered.set()
        self._arrived.set()

    def _called(self) -> None:
        """Some send `detection`, some `run-pipeline`, and some both."""
        if self._now() > self._last_called_at + ONE_CALL_S:
            self._wakes_itself = self._is_streaming = True
            self._called_at = self._last_called_at = self._now()
            self._heard.append("wake word")

    async def _microphone(self) -> AsyncGenerator[Samples, None]:
        while True:
            if not self._heard:
                self._arrived.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(IDLE_S):
                        await self._arrived.wait()
                # The session keeps time by the sound. But a stream that stalls in mid-sentence has not fallen silent.
                if not self._arrived.is_set() and not (self._is_streaming and self._state == "hearing"):
                    self._looks_for_the_wake_word = False
                    yield np.zeros(int(IDLE_S * RATE), np.float32)
            elif isinstance(heard := self._heard.popleft(), str):
                await self._answer_the_call()
            else:
                self._looks_for_the_wake_word = not self._wakes_itself
                yield heard
                await asyncio.sleep(0)
            is_quiet = not self._heard and self._state not in ("hearing", "thinking")  # speech may still be queued
            if is_quiet and self._now() > (self._called_at or math.inf) + AFTER_WAKE_S:
                self._release("")

    def _hears_the_wake_word(self, samples: Samples) -> bool:
        heard = self._looks_for_the_wake_word and self._wake.hears(samples)
        return heard and not (self._hears_itself and self._speaker.silent_for_s < self._speaker.latency_s)

    async def _answer_the_call(self) -> None:
        if not await self._entrant.claim(in_the_sound=bool(self._own)):
            self._release("")
        elif not self._own:
            self._session.wake()
            self._speaker.disregard_echo()

    def _release(self, text: str) -> None:
        """A satellite streams until it gets a transcript, and the oldest take no notice of an error."""
        if self._called_at is not None or text:
            self._link.send("transcript", text=text)
        self._called_at = None
        if self._wakes_itself and not self._own:
            self._is_streaming = False

    async def _pass_on(self, queue: asyncio.Queue[events.Event]) -> None:
        """Satellites light their LEDs and play their own sounds by these."""
        send = self._link.send
        while True:
            match await queue.get():
                case events.Woke():
                    if not self._wakes_itself:
                        self._called_at = self._now()
                        send("detection", name=self._entrant.phrase)
                    send("transcribe")
                case events.StateChanged(state):
                    if "hearing" in (state, self._state):
                        send("voice-started" if state == "hearing" else "voice-stopped")
                    if self._own:
                        send("voiceagent-state", awake=state not in ("asleep", "muted"))
                    self._state = state
                case events.Heard(text, final=True):
                    self._release(text)
                case events.Said(text) | events.Announced(text):
                    send("synthesize", text=text)
                case events.TurnFinished(turn):
                    log.debug("%r was answered with %r, in %s", turn.transcript, turn.reply, turn.timings_ms)
                    if turn.failed:
                        self._release("")

    async def _is_still_there(self) -> bool:
        """Whether it has read all that was sent to it so far."""
        self._answered.clear()
        self._link.send("ping" if self._answers_pings else "describe")
        with suppress(TimeoutError):
            async with asyncio.timeout(SILENT_S):
                await self._answered.wait()
        return self._answered.is_set()

    async def _ping(self) -> None:
        while True:
            self._link.send("ping")
            await asyncio.sleep(PING_EVERY_S)
            if not self._answers_pings:  # as wyoming-satellite 1.0 does not
                self._link.send("describe")
            if self._state == "hearing" and self._is_streaming and self._now() > self._last_sound_at + STALLED_S:
                raise LinkError("its sound stopped in mid-sentence")

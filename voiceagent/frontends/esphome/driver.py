"""Drives one connected device: its runs become a microphone, and the session's speech its replies and announcements."""

import asyncio
import logging
import math
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress

import numpy as np
from aioesphomeapi import VoiceAssistantCommandFlag
from aioesphomeapi import VoiceAssistantFeature as Feature

from voiceagent.conversation.session import Session
from voiceagent.conversation.turns import Request
from voiceagent.conversation.wake_contest import Entrant
from voiceagent.core import events
from voiceagent.core.audio import RATE, Samples, to_pcm
from voiceagent.frontends.esphome.connection import Connection
from voiceagent.frontends.esphome.listener import Outlet, Stream
from voiceagent.frontends.esphome.run import MAX_TEXT, Run
from voiceagent.frontends.esphome.speaker import BEGINS_WITHIN_S, DeviceSpeaker, Speech
from voiceagent.frontends.keeper import Shared

log = logging.getLogger(__name__)
BLOCK_BYTES = RATE // 4  # at most, so that a burst of sound holds up no other room
MAX_BACKLOG_BYTES = 60 * 2 * RATE
IDLE_S = 0.1
POLL_S = 0.005
LISTENS_ON_S = 0.25  # after a turn has ended, unless its reply is ready sooner
URL_AHEAD_S, URL_LEAD_S = 1.5, 0.5
PCM_AHEAD_S, PCM_LEAD_S = 0.384, 0.2  # the firmware's buffer holds 512 ms
REPORTS_WITHIN_S = 2.0  # that it has finished playing, or that it listens again
LONGEST_ANNOUNCEMENT_S = 600.0
REPLY_FETCHED_WITHIN_S = 2.5  # the firmware gives up after 2 s
SAYS_WHY_WITHIN_S = 1.5  # when it drops an announcement; a wake word is reported after its chime
ANNOUNCE_TRIES = 3
NO_WORDS, DUPLICATE = "stt-no-text-recognized", "duplicate_wake_up_detected"  # the errors that it takes in silence


class Driver:
    """`on_silenced` is called when someone stops an announcement on the device itself."""

    def __init__(
        self, device: Connection, outlet: Outlet, session: Session, shared: Shared, on_silenced: Callable[[], None]
    ) -> None:
        self._device = device
        self._outlet = outlet
        self._session = session
        self._shared = shared
        self._on_silenced = on_silenced
        self._now = asyncio.get_running_loop().time
        self._entrant = Entrant(shared.contest, device.wake_word or shared.config.wake.word.replace("_", " "))
        self._group = asyncio.TaskGroup()
        self._run: Run | None = None
        self._state = "asleep"
        self._heard = bytearray()
        self._arrived = asyncio.Event()
        self._calls: deque[tuple[Run, bool]] = deque(maxlen=1)  # with whether a wake word began it
        self._has_more_sound = False
        self._drops_the_words = False
        self._speech: Speech | None = None  # that is being delivered
        self._is_announcing = False
        self._one_at_a_time = asyncio.Lock()
        self._plays_until = -math.inf
        self._listens_again_by = -math.inf
        self._answered = False
        self.may_be_ringing = False  # it never says that its bell has been silenced
        self.spoke_over_its_bell = False
        session.attention.is_enabled = True  # whatever the config says, the device hears only when it is woken
        session.has_speaker = bool(device.features & Feature.ANNOUNCE)
        session.is_still_there = self._is_still_there

    @property
    def is_idle(self) -> bool:
        """An open microphone that nobody has called does not count."""
        is_called = self._run is not None and self._session.attention.is_addressed
        is_speaking = self._speech is not None or self._now() < self._plays_until
        return not (is_called or is_speaking or self._state in ("hearing", "thinking", "speaking"))

    async def run(self, observed: events.Events) -> None:
        """Until it is cancelled."""
        device, shared, speaker = self._device, self._shared, DeviceSpeaker(self._begin_to_speak)
        device.on_start, device.on_sound = self._started, self._take_sound
        device.on_stop, device.on_played = self._stopped, self._played
        shared.contest.entrants.add(self._entrant)
        try:
            with observed.subscribe() as queue:
                async with aclosing(self._microphone()) as sound, self._group:
                    self._group.create_task(self._pass_on(queue))
                    await self._session.converse(
                        sound, speaker, shared.recogniser, shared.voice, wake=self._entrant, shuts_to_speak=True
                    )
        finally:
            shared.contest.entrants.discard(self._entrant)
            self._end_run()

    async def make_way(self) -> bool:
        """Let the device finish speaking, and shut its microphone. Whether that was open."""
        await self._until(lambda: self._now() > max(self._plays_until, self._listens_again_by), 2 * REPORTS_WITHIN_S)
        was_listening = self._run is not None and self._run.is_listening
        self._end_run()
        await self._device.catch_up()  # it may report the end of that run as if it had played something
        return was_listening

    def _started(self, phrase: str, flags: int) -> None:
        if self._run:
            self._run.abandon()
            self._drops_the_words |= self._state == "hearing"
        is_follow_up = not phrase and self._now() < self._listens_again_by
        run = self._run = Run(self._device, self._outlet, is_follow_up=is_follow_up)
        self._plays_until = self._listens_again_by = -math.inf
        self._heard.clear()
        self._has_more_sound = True
        if flags & VoiceAssistantCommandFlag.USE_WAKE_WORD:
            log.warning("A device leaves its wake word to us. Set it to hear the wake word on the device.")
            self._end_run("wake-engine-missing")
            return
        if phrase:
            self.may_be_ringing = self.spoke_over_its_bell = False
        self._entrant.phrase = phrase or self._entrant.phrase
        self._calls.append((run, bool(phrase)))
        self._arrived.set()

    def _take_sound(self, pcm: bytes) -> None:
        if self._run and self._run.is_listening:
            self._heard += pcm
            if len(self._heard) > MAX_BACKLOG_BYTES:
                self._end_run(NO_WORDS)
            self._arrived.set()

    def _stopped(self, is_aborted: bool) -> None:
        if not is_aborted:
            self._has_more_sound = False
        elif self._speech and self._speech.has_begun:
            self._stop_speech(self._speech)
        elif self._run:
            if not self._run.is_listening or self._state == "thinking":
                self._session.hush()
            self._end_run()

    def _played(self) -> None:
        self._plays_until = -math.inf
        if self._speech is None and self._listens_again_by > self._now():
            self._listens_again_by = self._now() + REPORTS_WITHIN_S
        if self._speech and self._speech.has_begun and not self._speech.is_over:
            self._stop_speech(self._speech)

    def _stop_speech(self, speech: Speech) -> None:
        if self._is_announcing:
            self._on_silenced()
        if not speech.is_over:
            self._session.hush()
        speech.is_stopped = True

    def _end_run(self, error: str = "") -> None:
        if run := self._run:
            self._drops_the_words |= run.is_listening and self._state == "hearing"
            self._run, self._has_more_sound = None, False
            self._heard.clear()
            run.end(error)

    async def _microphone(self) -> AsyncGenerator[Samples, None]:
        """The session keeps time by the sound, so there is silence between runs."""
        silence = np.zeros(int(IDLE_S * RATE), np.float32)
        while True:
            if self._drops_the_words:  # half a request is another request
                self._drops_the_words = False
                if not self._session.attention.muted:
                    self._session.toggle_mute()
                    yield silence
                    self._session.toggle_mute()
            elif self._calls:
                await self._admit(*self._calls.pop())
            elif count := min(BLOCK_BYTES, len(self._heard) // 2 * 2):
                pcm = bytes(self._heard[:count])
                del self._heard[:count]
                yield (np.frombuffer(pcm, "<i2") / 32768).astype(np.float32)
                await asyncio.sleep(0)
            else:
                self._arrived.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(IDLE_S):
                        await self._arrived.wait()
                # A stream that stalls in mid-sentence has not fallen silent.
                if not self._arrived.is_set() and not (self._state == "hearing" and self._has_more_sound):
                    yield silence
            self._end_if_nobody_speaks()

    async def _admit(self, run: Run, by_wake_word: bool) -> None:
        run.begin()
        if by_wake_word and not await self._shared.contest.wins(self._entrant, None):
            if run is self._run:
                self._end_run(DUPLICATE)
        elif run is self._run and not run.is_follow_up:
            self._session.wake()
            run.is_admitted = True

    def _end_if_nobody_speaks(self) -> None:
        run, attention = self._run, self._session.attention
        if not (run and run.is_admitted and not run.has_reply):
            return
        is_busy = self._state in ("hearing", "thinking", "speaking")
        is_overhearing = run.is_follow_up and not attention.is_addressed and self._state != "thinking"
        if not is_busy and not (run.is_listening and attention.is_open(self._now())):
            self._end_run(NO_WORDS if run.is_listening and not run.is_follow_up else "")
        elif is_overhearing and self._shared.contest.called_at > run.began_at:
            self._end_run()  # another room has been called, and will answer what is said now

    async def _pass_on(self, queue: asyncio.Queue[events.Event]) -> None:
        while True:
            event, run = await queue.get(), self._run
            match event:
                case events.StateChanged(state):
                    self._state = state
                    if run and state == "hearing":
                        run.send("STT_VAD_START")
                case events.Heard(text, final=True) if run and run.is_admitted:
                    run.words = text
                    if self._session.attention.is_addressed:  # other talk must not shut the microphone
                        self._group.create_task(self._stop_listening_soon(run))
                case events.Said(text) if run and run.has_reply and text.strip():
                    run.send("TTS_START", text=text.strip()[:MAX_TEXT])
                case events.TurnFinished(turn):
                    self._answered = True
                    log.debug("%r was answered with %r, in %s", turn.transcript, turn.reply, turn.timings_ms)

    async def _stop_listening_soon(self, run: Run) -> None:
        await asyncio.sleep(LISTENS_ON_S)
        if run is self._run and self._state != "hearing":
            self._stop_listening(run)

    def _stop_listening(self, run: Run) -> None:
        run.stop_listening()
        self._heard.clear()
        self._has_more_sound = False

    def _begin_to_speak(self) -> Speech:
        run, announcement = self._run, self._session.announcement
        is_reply = run is not None and run.is_admitted and not (announcement or run.has_reply)
        if is_reply and self._device.features & Feature.SPEAKER:
            speech = Speech(RATE, ahead_s=PCM_AHEAD_S, lead_s=PCM_LEAD_S, is_prompt=True)
        else:
            speech = Speech(self._device.speech_format.rate, ahead_s=URL_AHEAD_S, lead_s=URL_LEAD_S, is_prompt=is_reply)
            speech.is_whole = lambda: is_reply and self._session.has_queued_all
        if run and is_reply:
            run.has_reply, self._answered = True, False
            self._stop_listening(run)
        self._group.create_task(self._deliver(speech, run if is_reply else None, announcement))
        return speech

    async def _deliver(self, speech: Speech, run: Run | None, announcement: Request | None) -> None:
        async with self._one_at_a_time:
            self._speech, self._is_announcing = speech, run is None
            try:
                await (self._reply(speech, run) if run else self._announce(speech, announcement))
            finally:
                self._speech = None

    async def _reply(self, speech: Speech, run: Run) -> None:
        by_url = not self._device.features & Feature.SPEAKER
        if by_url:
            run.send("INTENT_PROGRESS", tts_start_streaming="1")
            await self._pour(speech, run.stream, REPLY_FETCHED_WITHIN_S)
            await self._give_up_on_the_rest(speech)
        else:
            speech.has_begun = True
            await self._until(lambda: run.has_sent("TTS_START"), IDLE_S)
            run.send("TTS_START", text="…")  # with no text, the firmware would not start its speaker
            run.send("TTS_END", url=run.stream.url)
            run.send("TTS_STREAM_START")
            await speech.pour(lambda samples: self._device.send_sound(to_pcm(samples)), lambda: run is self._run)
        await self._until(lambda: self._answered, PCM_LEAD_S)
        is_whole = speech.has_begun and not speech.is_stopped and run is self._run
        listens = is_whole and self._session.attention.is_open(self._now())
        run.send("INTENT_END", continue_conversation=str(int(listens)))
        if not by_url:
            run.send("TTS_STREAM_END")
        elif is_whole:  # or the firmware would wait for an end that it has already reported
            run.send("TTS_END", url=run.stream.url)
        if run is self._run:
            self._end_run()
        if is_whole:
            self._expect_the_end(speech, listens=listens)

    async def _announce(self, speech: Speech, request: Request | None) -> None:
        if not self._device.features & Feature.ANNOUNCE:
            log.warning("A device with no media player cannot say anything unasked, so something went unsaid.")
            speech.is_stopped = True
            return
        was_listening = await self.make_way()
        if speech.is_over:
            return
        text, attention = request.text if request else "", self._session.attention
        is_awaited = attention.is_addressed or attention.is_guiding(self._now())
        listens = (was_listening and is_awaited) or bool(request and request.ring)
        listens = (listens or text.endswith(("?", "？"))) and not attention.muted
        listens = listens and bool(self._device.features & Feature.START_CONVERSATION)
        self.spoke_over_its_bell |= self.may_be_ringing
        # It listens afterwards even if it is stopped early, and that is no call.
        self._listens_again_by = math.inf if listens else -math.inf
        for _ in range(ANNOUNCE_TRIES):
            if not await self._is_dropped(speech, text[:MAX_TEXT], listens=listens):
                break
        await self._give_up_on_the_rest(speech)
        if speech.has_begun and not speech.is_stopped:
            self._expect_the_end(speech, listens=listens)
        else:
            self._listens_again_by = min(self._listens_again_by, self._now() + REPORTS_WITHIN_S)

    async def _is_dropped(self, speech: Speech, text: str, *, listens: bool) -> bool:
        """Announce it. True if the device broke off with nobody asking, as when its bell takes the player back."""
        with self._outlet.offer(self._device.speech_format) as stream:
            asking = self._group.create_task(
                self._device.announce(stream.url, text, then_listen=listens, within_s=LONGEST_ANNOUNCEMENT_S)
            )
            await self._pour(speech, stream, BEGINS_WITHIN_S)
            asking.cancel()
            if speech.is_over or not stream.is_broken:
                return False
        speech.rewind()
        await self._until(lambda: speech.is_over or speech.is_stopped, SAYS_WHY_WITHIN_S)
        return not (speech.is_over or speech.is_stopped or self._run)

    async def _pour(self, speech: Speech, stream: Stream, begins_within_s: float) -> None:
        await self._until(lambda: stream.fetched.is_set() or speech.is_over, begins_within_s)
        if stream.fetched.is_set():
            await speech.pour(stream.write, lambda: not stream.is_broken)
        elif not speech.is_over:
            log.warning(
                "A device did not fetch its speech from %s. Set esphome.port, and open that port in the firewall. "
                "Behind NAT or in a container, set esphome.advertise too.",
                self._outlet.address,
            )

    async def _give_up_on_the_rest(self, speech: Speech) -> None:
        if not speech.is_over:
            await self._until(lambda: speech.is_stopped, PCM_LEAD_S)  # the device may be about to say why
            if not speech.is_over:
                self._session.hush()
            speech.is_stopped = speech.has_begun

    def _expect_the_end(self, speech: Speech, *, listens: bool) -> None:
        ends_at = max(speech.ends_at, self._now())
        # A device with no media player does not report the end.
        self._plays_until = ends_at + (REPORTS_WITHIN_S if self._device.player else 0)
        self._listens_again_by = ends_at + 2 * REPORTS_WITHIN_S if listens else -math.inf

    async def _until(self, condition: Callable[[], bool], limit_s: float) -> None:
        deadline = self._now() + limit_s
        while not condition() and self._now() < deadline:  # noqa: ASYNC110 (some conditions are times)
            await asyncio.sleep(POLL_S)

    async def _is_still_there(self) -> bool:
        """Whether it reports the end of what was just said."""
        await self._until(lambda: self._speech is None, IDLE_S)
        await self._until(lambda: self._plays_until == -math.inf or self._device.lost.done(), 2 * REPORTS_WITHIN_S)
        return self._plays_until == -math.inf and not self._device.lost.done()

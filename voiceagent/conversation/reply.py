"""One reply: text from the responder, cut into chunks, synthesised and played, all behind the turn's gate."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from voiceagent.conversation.chunker import Chunker
from voiceagent.conversation.feeling import PACE, feeling_of
from voiceagent.conversation.playback import Playback, Speaker, SpeakerStalled
from voiceagent.conversation.turns import Failure
from voiceagent.core.errors import MachineAway
from voiceagent.core.language import Language
from voiceagent.core.turn import DeadlineMissed, Turn

if TYPE_CHECKING:
    from voiceagent.core.audio import Samples
    from voiceagent.speech.voice import Voice

log = logging.getLogger(__name__)

CHUNKS_AHEAD = 2
CLOSING_PAUSE_S = 0.3  # the voice ends each sentence with about this much silence
LEAD_S = 0.5  # enough to make the next phrase ready
APOLOGY_DEADLINE_S = 10  # its own, because the deadline for speech may be the one that was missed


@dataclass(frozen=True)
class Output:
    speaker: Speaker
    voice: Voice


class Reply:
    """`on_said` is told of each chunk as it begins to play. With no `output` the reply is text only."""

    def __init__(
        self,
        turn: Turn,
        respond: Callable[[Turn], AsyncGenerator[str, None]],
        language: Language,
        output: Output | None,
        on_said: Callable[[str], None],
    ) -> None:
        self.turn = turn
        self.finished = False
        self.rings = False  # whether a bell comes before the words
        self.at_volume: Callable[[Samples], Samples] = lambda samples: samples
        self._respond = respond
        self._language = language
        self._output = output
        self._on_said = on_said
        self._playback = Playback(output.speaker if output else None, turn.gate, self._began_to_play)
        self._chunks: asyncio.Queue[tuple[str, Samples | None] | None] = asyncio.Queue(CHUNKS_AHEAD)
        self._last_chunk = ""
        self._first_text_at: float | None = None
        self._quiet_since: float | None = None
        self._failed = False
        self.all_queued = False
        self._foreseen: dict[str, asyncio.Task[Samples]] = {}  # the sound of how the answer is likely to start
        self._notice = ""  # said while a tool was slow, and no part of the answer

    @property
    def heard(self) -> bool:
        return self._playback.started

    @property
    def is_said(self) -> bool:
        """Whether its last word has been played, so that what the user says now comes after it."""
        return self.all_queued and self.heard and self._playback.left_s <= CLOSING_PAUSE_S

    @property
    def took_effect(self) -> bool:
        """Whether it must enter the history. Until then it can be dropped without a trace."""
        return self.turn.acted or self.heard or self.finished

    def commit(self, timings_ms: Mapping[str, float], quiet_since: float | None = None) -> None:
        """Let it act and speak. The timings are the listener's, and `quiet_since` is when the speech ended."""
        drafted = self.turn.timings_ms  # a draft may have added to the time for recognition
        self.turn.timings_ms = {key: timings_ms.get(key, 0) + drafted.get(key, 0) for key in (*timings_ms, *drafted)}
        self._quiet_since = quiet_since
        self.turn.gate.open()

    def hold(self) -> None:
        if self.is_said:
            self._playback.resume()  # a prompt answer must find the question complete
            return
        self.turn.gate.close()
        self._playback.pause()

    def resume(self) -> None:
        self.turn.gate.open()
        self._playback.resume()

    def stop(self) -> None:
        """Make no more sound and start no more writes, and note in the turn what was heard."""
        self.turn.gate.abandon()
        self._playback.stop()
        self._drop_foreseen()
        self.turn.reply = self._playback.heard[len(self._notice) :].lstrip()
        if self._failed or not self.finished:
            self.turn.awaiting = None  # a question that was not heard to its end awaits no answer

    async def run(self, failure: Failure | None = None) -> None:
        """Answer the turn, or apologise for the `failure` to hear it."""
        rate = self._output.voice.rate if self._output else 0
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._prepare(failure))
                notice = group.create_task(self._give_notice())
                while chunk := await self._chunks.get():
                    await self._playback.play(*chunk, rate)
                notice.cancel()
                self.all_queued = True
                await self._playback.finish()
        except* SpeakerStalled:
            log.error("The speaker has stopped playing. Check that it is still connected.")
            self._failed = True
        self.finished = True

    async def _prepare(self, failure: Failure | None) -> None:
        try:
            if self.rings and self._output:
                from voiceagent.conversation.ring_tone import ring_tone

                await self._chunks.put(("", self.at_volume(ring_tone(self._output.voice.rate))))
            if failure is None:
                await self._answer()
        except DeadlineMissed as missed:
            log.warning("%s", missed)
            failure = missed.stage
        except MachineAway as error:
            log.warning("%s", error)
            failure = "voice_away"
        except Exception:
            log.exception("The reply failed")
            failure = "error"
        if failure:
            await self._apologise(failure)
        await self._chunks.put(None)

    async def _answer(self) -> None:
        clock = asyncio.get_running_loop().time
        chunker = Chunker(self._language)
        self.turn.foresee = self._foresee
        async with aclosing(self._respond(self.turn)) as pieces:
            async for piece in pieces:
                if self._first_text_at is None:
                    self._first_text_at = clock()
                for chunk in chunker.feed(piece, running_dry=self._is_running_dry):
                    await self._speak(chunk)
        for chunk in chunker.flush():
            await self._speak(chunk)

    @property
    def _is_running_dry(self) -> bool:
        return bool(self._output) and self.heard and self._chunks.empty() and self._playback.left_s < LEAD_S

    def _foresee(self, text: str) -> None:
        chunker = Chunker(self._language)
        if self._output and (chunks := chunker.feed(text) + chunker.flush()):
            task = self._foreseen[chunks[0]] = asyncio.create_task(self._output.voice.synthesise(chunks[0]))
            task.add_done_callback(lambda _: task.cancelled() or task.exception())  # a fault matters only if it is used

    def _drop_foreseen(self) -> None:
        while self._foreseen:
            self._foreseen.popitem()[1].cancel()

    async def _speak(self, text: str) -> None:
        if self._last_chunk:
            await self.turn.gate.wait()  # a draft prepares its first chunk and no more
        else:
            self.turn.feeling = feeling_of(self.turn, text, self._language)
        try:
            samples = await self._synthesise(text, self.turn.deadlines.seconds("first_sound"))
        except TimeoutError:
            raise DeadlineMissed("first_sound") from None
        finally:
            if self._output and self._first_text_at is not None:
                took_s = asyncio.get_running_loop().time() - self._first_text_at
                self.turn.timings_ms.setdefault("first_sound", took_s * 1000)
        self._last_chunk = text
        await self._chunks.put((text, samples))

    async def _give_notice(self) -> None:
        """Fill the silence of a slow tool, unless the answer has begun by then."""
        await self.turn.slow_tool.wait()
        await self.turn.gate.wait()
        if self._output is None or self._last_chunk or self._failed:
            return
        text = self._language.say("llm.one_moment")
        try:
            samples = await self._synthesise(text, self.turn.deadlines.seconds("first_sound"))
        except Exception:  # the answer will meet the same fault, and own up to it
            return
        if not (self._last_chunk or self._failed) and self._chunks.empty():
            self._notice = text + self._language.say("general.space")
            self._chunks.put_nowait((self._notice, samples))

    async def _apologise(self, failure: Failure) -> None:
        self._failed, self.turn.feeling = True, "sorry"
        self.turn.failed = True
        text = self._language.say(f"conversation.sorry.{failure}")
        if self.turn.acted:
            text += " " + self._language.say("conversation.already_sent")
        if self._last_chunk and not self._last_chunk[-1].isspace():
            text = " " + text
        try:
            samples = await self._synthesise(text, APOLOGY_DEADLINE_S)
        except Exception:
            log.exception("The voice failed, so the apology is only shown")
            samples = None
        await self._chunks.put((text, samples))

    async def _synthesise(self, text: str, deadline_s: float) -> Samples | None:
        if self._output is None or not text.strip():
            return None
        foreseen = self._foreseen.pop(text, None)
        self._drop_foreseen()
        pace = PACE.get(self.turn.feeling or "neutral", 1.0)
        async with asyncio.timeout(deadline_s):
            return self.at_volume(await (foreseen or self._output.voice.synthesise(text.strip(), pace)))

    def _began_to_play(self, text: str) -> None:
        if self._output and self._quiet_since is not None:
            audible_at = asyncio.get_running_loop().time() + self._output.speaker.latency_s
            stage = "notice" if text is self._notice else "total"
            self.turn.timings_ms.setdefault(stage, (audible_at - self._quiet_since) * 1000)
        self._on_said(text)

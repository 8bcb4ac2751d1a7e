"""The real session between scripted engines, for races on the virtual clock.

Sound here is a code: each sample holds the number of the phrase that is being said, or zero for silence.
"""

import asyncio
import itertools
import math
from contextlib import asynccontextmanager

import numpy as np

from tests.support.clock import now
from voiceagent.conversation.session import Session
from voiceagent.conversation.wake_contest import Entrant
from voiceagent.core.audio import RATE
from voiceagent.core.config import Config
from voiceagent.core.events import Events, TurnFinished
from voiceagent.core.history import History
from voiceagent.core.language import Language
from voiceagent.core.turn import Acoustics, CallRecord, ToolCall
from voiceagent.speech.recogniser import Transcript
from voiceagent.speech.vad import FRAME

STORY = "Once there was a fox. It lived in a wood. One day it met a crow. The crow had some cheese. That is all."
SECONDS_A_CHARACTER = 0.06


class Detector:
    def probability(self, frame):
        return float(frame.any())


class Sound(str):
    lead = ""
    audio = np.zeros(0, np.float32)


class Recogniser:
    def __init__(self, phrases):
        self.phrases = phrases
        self.takes_s = 0.15
        self.stops_in_s = 0  # as a thread does, once it is cancelled
        self.error = None
        self._busy = asyncio.Lock()

    async def transcribe(self, audio, *, partial=False):
        self.audio = audio
        async with self._busy:
            try:
                await asyncio.sleep(self.takes_s)
            except asyncio.CancelledError:
                if self.stops_in_s:
                    await asyncio.sleep(self.stops_in_s)
                raise
        if self.error:
            raise self.error
        numbers = [int(number) for number, _ in itertools.groupby(audio[::FRAME]) if number]
        text = " ".join(filter(None, (self.phrases[number] for number in numbers)))
        if text == "mmm":
            return Transcript("", 0.0, mumbled=True)
        if text.startswith("~"):  # brief and doubtful
            return Transcript("", 0.0, doubted=text[1:])
        breaks_off, text = text.endswith("-"), text.replace("-", "") if "- " in text + " " else text
        return Transcript(text, 1.0, (Sound(text),) if text else (), breaks_off=breaks_off)

    def acoustics(self, sounds, transcript):
        async def rescore(candidates):
            return [0.0 if candidate == " ".join(sounds) else -9.0 for candidate in candidates]

        return Acoustics(rescore)


class WakeWord:
    """Fires a moment after each phrase that was said with `Stage.call`."""

    phrase = "Alexa"

    def __init__(self, stage):
        self._stage = stage
        self._since = math.inf

    def hears(self, samples):
        self._since = 0 if int(samples[-1:].sum()) in self._stage.calls else self._since + 1
        return self._since == 4

    def misfire(self):
        self._since = 3


class Voice:
    rate = 1000

    def __init__(self):
        self.takes_s = 0.1
        self.error = None
        self.texts = []

    async def synthesise(self, text, pace=1.0):
        self.texts.append(text)
        number = len(self.texts)
        await asyncio.sleep(self.takes_s)
        if self.error:
            raise self.error
        return np.full(int(len(text) * SECONDS_A_CHARACTER * self.rate), number, np.float32)


class Speaker:
    latency_s = 0.0

    def __init__(self):
        self.queue = []
        self.played = []  # (time, number of the synthesised text), a hundred times a second
        self.paused = self.broken = False
        self.cues = []

    @property
    def queued_s(self):
        return len(self.queue) / Voice.rate

    @property
    def silent_for_s(self):
        return now() - self.played[-1][0] if self.played else math.inf

    def write(self, samples, rate):
        self.queue += samples.tolist()

    def cue(self, samples, rate):
        self.cues.append(now())

    def pause(self):
        self.paused = True

    def resume(self):
        self.paused = False

    def clear(self):
        self.queue, self.paused = [], False

    async def run(self):
        while True:
            await asyncio.sleep(0.01)
            if self.queue and not (self.paused or self.broken):
                self.played.append((now(), int(self.queue[0])))
                del self.queue[:10]


class Responder:
    """Writes for "switch ...", tells a long "story", asks before an "unlock", and repeats anything else back."""

    def __init__(self, history):
        self.history = history
        self.asked = []  # (words, exchanges in the history at the time)
        self.rescores = {}  # by the words, as a turn lets go of its own once it is kept
        self.writes = []
        self.kept = []
        self.actions = {"story", "unlock"}
        self.chat = set()  # words that are no command
        self.open_streams = 0
        self.thinks_s = 0.02
        self.write_s = 0.05
        self.error = None

    async def respond(self, turn):
        words = turn.transcript
        if not words:
            return
        self.asked.append((words, len(self.history)))
        self.rescores[words] = turn.acoustics and turn.acoustics.rescore
        turn.transcript = self.redact(words)
        turn.when_kept(lambda: self.kept.append(words))
        self.open_streams += 1
        try:
            async with turn.stage("route"):
                await asyncio.sleep(self.thinks_s)
            turn.route = "llm" if words in self.chat else "command"
            if words.startswith("switch") or words == "stop":
                await turn.write(lambda: self._write(turn))
            if self.error:
                raise self.error
            if words == "unlock":
                turn.awaiting = "confirmation"
            turn.guides = words in ("how to", "next")
            answers = {"story": STORY, "unlock": "Are you quite sure that I should unlock it?", "hush": ""}
            for word in answers.get(words, f"Done {turn.transcript}.").split():
                yield word + " "
        finally:
            self.open_streams -= 1

    async def _write(self, turn):
        self.writes.append(turn.transcript)
        await asyncio.sleep(self.write_s)
        turn.calls.append(CallRecord(ToolCall("switch"), "ok", wrote=True))

    async def completeness(self, text):
        if text.endswith(("the", "and")):
            return "unfinished"
        if text.startswith("blah"):
            return "unknown"
        return "harmless" if text.startswith("switch quickly") else "complete"

    async def use_for(self, text):
        return "action" if text.startswith("switch") or text in self.actions else None

    def is_about_the_steps(self, text, plainly=False):
        return text == "next"

    def redact(self, text, growing=False):
        return text.replace("1234", "****")

    def read_ahead(self, text):
        return False


class Stage(Events):
    def __init__(self, **settings):
        super().__init__()
        self.events = []
        self.history = History()
        self.phrases = [""]
        self.recogniser, self.voice, self.speaker = Recogniser(self.phrases), Voice(), Speaker()
        self.responder = Responder(self.history)
        self.session = Session(self.responder, self.history, self, Config(**settings), Language())
        self.echo = self.unplugged = False
        self.calls = set()
        self.backlog = []  # frames, each the number of a phrase, that the microphone is to deliver all at once
        self._saying = 0

    def publish(self, event):
        self.events.append(event)

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def turns(self):
        return [event.turn for event in self.seen(TurnFinished)]

    @property
    def exchanges(self):
        return [(exchange.user, exchange.reply) for exchange in self.history]

    @property
    def sounded(self):
        """The synthesised texts that reached the speaker, in order."""
        return [self.voice.texts[n - 1] for n, _ in itertools.groupby(n for _, n in self.speaker.played)]

    async def say(self, text, seconds=0.6, then=0.0):
        """An empty text is a noise that passes for speech."""
        self.phrases.append(text)
        self._saying = len(self.phrases) - 1
        await asyncio.sleep(seconds)
        self._saying = 0
        await asyncio.sleep(then)

    async def call(self, heard_as="Alexa,", then=0.0):
        """Say the wake word."""
        self.calls.add(len(self.phrases))
        await self.say(heard_as, then=then)

    async def until(self, condition):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.001)

    async def microphone(self):
        self.phrases.append("its own voice")
        own_voice = len(self.phrases) - 1
        while True:
            await asyncio.sleep(FRAME / RATE)
            echo = own_voice if self.echo and self.speaker.silent_for_s < 0.3 else 0
            if self.backlog:
                backlog, self.backlog = self.backlog, []
                yield np.repeat(np.float32(backlog), FRAME)
            if not self.unplugged:
                yield np.full(FRAME, self._saying or echo, np.float32)


@asynccontextmanager
async def conversation(*, hears_itself=True, microphone=True, wake_word=False, contest=None, **settings):
    stage = Stage(**settings)
    sound = stage.microphone() if microphone else None
    wake = stage.wake_word = WakeWord(stage) if wake_word else None
    if contest:
        wake = Entrant(contest, wake.phrase)
        sound = wake.listen(sound, stage.wake_word.hears)
    talk = stage.session.converse(
        sound, stage.speaker, stage.recogniser, stage.voice, detector=Detector(), wake=wake, hears_itself=hears_itself
    )
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(talk), group.create_task(stage.speaker.run())]
        await asyncio.sleep(1)
        yield stage
        for task in tasks:
            task.cancel()
    assert stage.responder.open_streams == 0

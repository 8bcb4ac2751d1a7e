"""Speech to text."""

from dataclasses import dataclass
from pathlib import Path

from voiceagent import models
from voiceagent.audio import RATE, Samples
from voiceagent.config import RecognitionConfig
from voiceagent.language import Language
from voiceagent.speech.choice import chosen_whisper
from voiceagent.speech.whisper import WINDOW, Whisper
from voiceagent.speech.worker import Checkpoint, Worker


@dataclass(frozen=True)
class Transcript:
    text: str
    confidence: float


class Recogniser:
    def __init__(self, config: RecognitionConfig, language: Language) -> None:
        chosen = chosen_whisper(config)
        self._whisper = Whisper(chosen if isinstance(chosen, Path) else models.fetch(chosen), "cpu", language)
        self._worker = Worker("recogniser")

    async def transcribe(self, audio: Samples, *, partial: bool = False) -> Transcript:
        return await self._worker.run(lambda checkpoint: self._transcribe(audio[:WINDOW], checkpoint))

    def close(self) -> None:
        self._worker.close()

    def _transcribe(self, audio: Samples, checkpoint: Checkpoint) -> Transcript:
        encoding = self._whisper.encode_short(audio)
        checkpoint()
        decoded = self._whisper.decode(encoding, 10 + 8 * len(audio) // RATE)
        return Transcript(decoded.text if decoded.no_speech < 0.6 else "", decoded.confidence)

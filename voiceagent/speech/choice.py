"""Which models the settings ask for. A string is a name for `models.fetch`; a Path is the user's own copy."""

import logging
import os
from pathlib import Path

from voiceagent.config import RecognitionConfig, VoiceConfig
from voiceagent.language import Language

log = logging.getLogger(__name__)


def chosen_recogniser(config: RecognitionConfig) -> str | Path:
    folder = Path(os.path.expanduser(config.model))
    if config.model.startswith((".", "~")) or folder.is_absolute() or (folder / "model.bin").is_file():
        return folder
    if config.model.startswith("moonshine"):
        return config.model
    return "whisper-" + config.model.removeprefix("openai/").removeprefix("whisper-")


def comparable_whisper(config: RecognitionConfig) -> str | Path:
    """What stock faster-whisper runs in a benchmark: the same model, or the Whisper of Moonshine's size."""
    chosen = chosen_recogniser(config)
    return chosen if isinstance(chosen, Path) else chosen.replace("moonshine", "whisper")


def chosen_voice(config: VoiceConfig, language: Language) -> str | Path:
    if config.name is None and "voice" not in language.table("speech"):
        log.warning("There is no default voice for %s, so an English one speaks. Set voice.name.", language.code)
    name: str = config.name or language.lookup("speech.voice")
    return Path(os.path.expanduser(name)) if name.endswith(".onnx") else name

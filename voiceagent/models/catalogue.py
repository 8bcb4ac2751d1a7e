"""From a model's name to its source: the manifest, then any Piper voice or faster-whisper model."""

import difflib
import re
import tomllib
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from voiceagent.core.errors import UserError
from voiceagent.core.files import bundled

_VOICE = re.compile(
    r"(?P<locale>(?P<family>[a-z]{2,3})_[A-Z]{2})-(?P<speaker>\w{1,60})-(?P<quality>x_low|low|medium|high)"
)
_REPO = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}")
# faster-whisper's names. Systran publishes its models, but for these.
_WHISPER = re.compile(r"(distil-)?((?:tiny|base|small|medium)(?:\.en)?|large-v\d)")
_OTHER_WHISPERS = {
    "large": "Systran/faster-whisper-large-v3",
    "turbo": "mobiuslabsgmbh/faster-whisper-large-v3-turbo",
    "large-v3-turbo": "mobiuslabsgmbh/faster-whisper-large-v3-turbo",
    "distil-large-v3.5": "distil-whisper/distil-large-v3.5-ct2",
}


class ModelUnavailable(UserError):
    """A model is not in the cache and cannot be put there."""


@dataclass(frozen=True)
class Model:
    """One entry of models/manifest.toml, which describes the fields."""

    name: str
    role: Literal["recognition", "voice", "llm", "embedding", "reranking"]
    repo: str
    files: list[str]
    optional_files: list[str] = field(default_factory=list)
    sha256: dict[str, str] = field(default_factory=dict)
    size: int = 0  # 0: not known
    licence: str = "see its model card"
    convert: Literal["whisper", "smollm", "bert"] | None = None
    quantise: str = "Q8_0"
    load: str = ""
    tools: Literal["smollm", "hermes"] | None = None
    sampling: dict[str, float] = field(default_factory=dict)


@cache
def manifest() -> dict[str, Model]:
    entries = tomllib.loads(bundled("models/manifest.toml").read_text("utf-8"))
    return {name: Model(name, **entry) for name, entry in entries.items()}


def describe(name: str) -> Model:
    """The model of this name, whether or not the manifest lists it."""
    if model := manifest().get(name) or _piper_voice(name) or _faster_whisper(name):
        return model
    close = difflib.get_close_matches(name[:100], manifest(), n=1, cutoff=0.45)
    raise ModelUnavailable(
        f'There is no model called "{name[:100]}". '
        + (f'Did you mean "{close[0]}"? ' if close else "")
        + "`voiceagent models` lists them, and docs/reference/languages.md says how to name others."
    )


def _piper_voice(name: str) -> Model | None:
    if not (parts := _VOICE.fullmatch(name)):
        return None
    path = "{family}/{locale}/{speaker}/{quality}/".format_map(parts.groupdict()) + f"{name}.onnx"
    return Model(name, "voice", "rhasspy/piper-voices", [f"{path}.json", path], load=f"{name}.onnx")


def _faster_whisper(name: str) -> Model | None:
    if not name.startswith("whisper-"):
        return None
    wanted = name.removeprefix("whisper-")
    usual = _WHISPER.fullmatch(wanted)
    repo = usual.expand(r"Systran/faster-\1whisper-\2") if usual else _OTHER_WHISPERS.get(wanted, wanted)
    if not _REPO.fullmatch(repo):
        return None
    files = ["config.json", "tokenizer.json", "model.bin"]
    return Model(name, "recognition", repo, files, optional_files=["vocabulary.json", "vocabulary.txt"])

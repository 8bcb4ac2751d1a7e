"""How the commands that converse start the app."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from voiceagent.app import App, open_app
from voiceagent.cli.output import tell
from voiceagent.cli.time_zone import check_time_zone
from voiceagent.core.config import Config
from voiceagent.models import ModelUnavailable

if TYPE_CHECKING:
    from voiceagent.speech.voice import Voice


@asynccontextmanager
async def start_app(config: Config) -> AsyncIterator[App]:
    check_time_zone()
    async with open_app(config) as app:
        if app.home.demo:
            tell("This is the demo home: its devices are simulated. `voiceagent devices` lists them.")
        yield app


async def voice_or_mute(app: App) -> "Voice":
    """Another language's voice is no way out: it would read gibberish."""
    try:
        return await app.voice()
    except ModelUnavailable as error:
        from voiceagent.speech.voice import Mute

        tell(f"{error}\nAnswers are shown, but not spoken. voice.name can also be a Piper .onnx file of your own.")
        return Mute()

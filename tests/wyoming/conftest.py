from contextlib import AsyncExitStack
from copy import copy

import pytest

from tests.support.speech import recogniser, voice
from voiceagent.app import open_app
from voiceagent.cli.rooms import wyoming_front_ends
from voiceagent.core.config import load_config


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
async def house(tmp_path, stack, monkeypatch):
    """Starts the real app on the demo home, with a satellite's address for each area. Local engines are shared."""
    monkeypatch.setattr("voiceagent.frontends.keeper.START_S", 60)  # so each satellite has been tried

    async def house(rooms=(), config="", **settings):
        folder = tmp_path / f"house{len(list(tmp_path.glob('house*')))}"
        folder.mkdir()
        config += "".join(f'\n[[rooms]]\narea = "{area}"\nsatellite = "{at}"' for area, at in dict(rooms).items())
        (folder / "config.toml").write_text(config, "utf-8")
        # A busy machine must not turn an answer into an apology.
        patient = {f"deadlines_ms.{stage}": 30_000 for stage in ("recognition", "route", "tools", "first_sound")}
        settings = {"data_dir": folder, "llm.server": "off", **patient, **settings}
        app = await stack.enter_async_context(open_app(load_config(folder / "config.toml", settings)))
        app._engines._recogniser = (
            None if app.config.recognition.server else copy(recogniser())
        )  # each has its own home
        app._engines._voice = None if app.config.voice.server else voice()
        await stack.enter_async_context(wyoming_front_ends(app))
        return app

    return house

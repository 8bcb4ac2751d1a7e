"""`serve`, and the front ends on the network that it shares with `run`."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from voiceagent.app import App, open_app
from voiceagent.config import Config


@asynccontextmanager
async def network_front_ends(app: App) -> AsyncIterator[None]:
    """Runs them for as long as the block lasts. Each is one line here."""
    async with AsyncExitStack() as stack:
        if app.config.rooms or app.config.wyoming.listen:
            from voiceagent.cli.rooms import wyoming_front_ends

            await stack.enter_async_context(wyoming_front_ends(app))
        yield


async def serve(config: Config, as_json: bool) -> None:
    from voiceagent.cli.talk import DEMO_NOTICE, _voice_or_mute

    async with open_app(config) as app:
        if app.home.demo:
            print(DEMO_NOTICE, file=sys.stderr, flush=True)
        await asyncio.gather(_voice_or_mute(app), app.recogniser(), app.warm())
        async with network_front_ends(app):
            app.start_alerts()
            print("Ready. Ctrl-C ends.", file=sys.stderr if as_json else sys.stdout, flush=True)
            await asyncio.Event().wait()

"""`serve`, and the front ends on the network that it shares with `run`."""

import asyncio
import importlib
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from voiceagent.app import App, open_app
from voiceagent.background import in_background
from voiceagent.config import Config


@asynccontextmanager
async def network_front_ends(app: App, as_json: bool) -> AsyncIterator[None]:
    """Runs them for as long as the block lasts. Each is one line here."""
    async with AsyncExitStack() as stack:
        if app.config.console.enabled:
            await _start_console(app, stack, as_json)
        if app.config.rooms or app.config.wyoming.listen:
            from voiceagent.cli.rooms import wyoming_front_ends

            await stack.enter_async_context(wyoming_front_ends(app))
        yield


async def _start_console(app: App, stack: AsyncExitStack, as_json: bool) -> None:
    await in_background(lambda: importlib.import_module("voiceagent.frontends.console.server"))
    from voiceagent.cli.talk import _voice_or_mute
    from voiceagent.frontends.console.hub import Hub
    from voiceagent.frontends.console.parts import Parts
    from voiceagent.frontends.console.server import open_console

    shared = (app.config, app.language, app.home, app.store, app.journal, app.scheduler, app.shelf, app.memory)
    hub = Hub(Parts(*shared, app.rooms, app.open_room, app.close_room, partial(_voice_or_mute, app), app.recogniser))
    app.on_rooms_changed = hub.follow_rooms
    address = await stack.enter_async_context(open_console(hub))
    print(f"Console: {address}", file=sys.stderr if as_json else sys.stdout, flush=True)


async def serve(config: Config, as_json: bool) -> None:
    from voiceagent.cli.talk import DEMO_NOTICE, _voice_or_mute

    async with open_app(config) as app:
        if app.home.demo:
            print(DEMO_NOTICE, file=sys.stderr, flush=True)
        await asyncio.gather(_voice_or_mute(app), app.recogniser(), app.warm())
        async with network_front_ends(app, as_json):
            app.start_alerts()
            print("Ready. Ctrl-C ends.", file=sys.stderr if as_json else sys.stdout, flush=True)
            await asyncio.Event().wait()

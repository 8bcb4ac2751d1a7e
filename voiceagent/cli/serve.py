"""`serve`, and the front ends on the network that it shares with `run`."""

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from voiceagent.app import App
from voiceagent.cli.health import answering_health_checks
from voiceagent.cli.output import show, show_ready
from voiceagent.cli.restart import LAUNCH
from voiceagent.cli.start import start_app, voice_or_mute
from voiceagent.core.background import in_background
from voiceagent.core.config import Config


@asynccontextmanager
async def network_front_ends(app: App, as_json: bool) -> AsyncIterator[None]:
    """Runs them for as long as the block lasts."""
    if launch := LAUNCH.get():
        await launch.try_out(app)
    async with AsyncExitStack() as stack:
        if app.config.console.enabled:
            await _start_console(app, stack, as_json)
        if app.config.rooms or app.config.wyoming.listen:
            from voiceagent.cli.rooms import wyoming_front_ends

            await stack.enter_async_context(wyoming_front_ends(app))
        async with answering_health_checks():
            if launch:
                await launch.settle()
            yield


async def _start_console(app: App, stack: AsyncExitStack, as_json: bool) -> None:
    await in_background(lambda: importlib.import_module("voiceagent.frontends.console.server"))
    from voiceagent.frontends.console.hub import Hub
    from voiceagent.frontends.console.parts import Parts
    from voiceagent.frontends.console.server import open_console

    shared = (app.config, app.language, app.home, app.store, app.journal, app.scheduler, app.documents, app.memory)
    household = (app.calendars, app.routines, app.routine_reader, app.lessons)
    rooms = (app.rooms, app.open_room, app.close_room)
    hub = Hub(Parts(*shared, *household, *rooms, partial(voice_or_mute, app), app.recogniser))
    app.on_rooms_changed = hub.follow_rooms
    address = await stack.enter_async_context(open_console(hub, LAUNCH.get()))
    show(f"Console: {address}", as_json)


async def serve(config: Config, as_json: bool) -> None:
    async with start_app(config) as app:
        voice, *_ = await asyncio.gather(voice_or_mute(app), app.recogniser(), app.warm(wait_for_llm=False))
        app.prepare_openings(voice)
        async with network_front_ends(app, as_json):
            app.start_alerts()
            show_ready("Ready.", "Ctrl-C ends.", as_json)
            await asyncio.Event().wait()

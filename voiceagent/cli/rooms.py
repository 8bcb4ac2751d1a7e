"""Starts the Wyoming and ESPHome front ends that the config asks for, for `run` and `serve`."""

import asyncio
import importlib
import logging
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager
from functools import partial

from voiceagent.app import App
from voiceagent.conversation.session import Session
from voiceagent.core.background import in_background
from voiceagent.core.events import Events
from voiceagent.frontends.keeper import Shared, keep_connected
from voiceagent.frontends.wyoming.conversations import Conversations
from voiceagent.frontends.wyoming.door import open_door
from voiceagent.frontends.wyoming.rooms import wyoming_keepers
from voiceagent.frontends.wyoming.service import Service
from voiceagent.models import ModelUnavailable
from voiceagent.speech.voice import Mute, Voice

log = logging.getLogger(__name__)


@asynccontextmanager
async def wyoming_front_ends(app: App) -> AsyncIterator[None]:
    config = app.config
    recogniser, voice = await asyncio.gather(app.recogniser(), _voice(app))
    async with AsyncExitStack() as stack:
        if address := config.wyoming.listen:
            open_room = partial(_room, app, can_be_called=False)
            conversations = Conversations(
                open_room,
                app.language,
                recogniser,
                partial(_area_of, app),
                lambda: app.intercom.has_a_speaker,
                lambda: app.voice_devices,
            )
            stack.enter_context(closing(conversations))
            lobby = stack.enter_context(open_room(None, Events()))  # only judges whether a sentence is complete
            service = Service(config, recogniser, voice, conversations, lobby.completeness)
            await stack.enter_async_context(open_door("wyoming", address, config.wyoming.allow, service.attend))
            log.info("Serving Wyoming on %s, for %s.", address, ", ".join(config.wyoming.allow) or "this machine only")
        if config.rooms:
            areas = ((room.area, app.home.find_area(room.area)) for room in config.rooms)
            app.scheduler.watch.expected_rooms = {area.name if area else name for name, area in areas}
            shared = Shared(config, partial(_room, app), app.wake_contest, recogniser, voice)
            keepers = await wyoming_keepers(shared)
            if any(room.esphome for room in config.rooms):
                await in_background(lambda: importlib.import_module("voiceagent.frontends.esphome.rooms"))
                from voiceagent.frontends.esphome.rooms import esphome_keepers

                keepers += stack.enter_context(esphome_keepers(shared, app.home, app.scheduler, app.language))
            await stack.enter_async_context(keep_connected(keepers))
        yield


@contextmanager
def _room(app: App, area: str | None, events: Events, *, can_be_called: bool = True) -> Iterator[Session]:
    session = app.open_room(area, events, can_be_called=can_be_called)
    try:
        yield session
    finally:
        app.close_room(session)


async def _voice(app: App) -> Voice:
    try:
        return await app.voice()
    except ModelUnavailable:  # the command itself tells of it
        return Mute()


def _area_of(app: App, context: Mapping[str, str]) -> str | None:
    """Home Assistant names the device that was spoken to, but not its area."""
    device, named = context.get("device_id", ""), app.config.wyoming.areas
    if area := named.get(context.get("satellite_id", "")) or named.get(device):
        return area
    if link := next((link for link in app.home.links if link.name == "home_assistant"), None):
        from voiceagent.home.hass.backend import HomeAssistant

        return link.backend.area_of_device(device) if isinstance(link.backend, HomeAssistant) else None
    return None

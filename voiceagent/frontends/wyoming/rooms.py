"""Opens a room for each Wyoming satellite, for as long as it is connected."""

import asyncio
from collections.abc import Callable
from contextlib import closing
from functools import partial

from voiceagent.core.events import Events
from voiceagent.frontends.keeper import Keeper, Shared
from voiceagent.frontends.wyoming.driver import SILENT_S, Driver
from voiceagent.speech.remote_link import Event, Link, LinkError, dial
from voiceagent.speech.wake import WakeWord

MAX_EARLY_EVENTS = 1000


async def wyoming_keepers(shared: Shared) -> list[Keeper]:
    rooms = [(room.area, room.satellite) for room in shared.config.rooms if room.satellite]
    wakes = await asyncio.to_thread(lambda: [WakeWord(shared.config.wake.word) for _ in rooms])
    return [Keeper(*room, partial(_drive, shared, *room, wake)) for room, wake in zip(rooms, wakes, strict=True)]


async def _drive(shared: Shared, area: str, address: str, wake: WakeWord, connected: Callable[[], None]) -> None:
    events = Events()
    with closing(await dial(address)) as link:
        *early, info = await _greet(link)
        try:
            with shared.open_room(area, events) as session:
                connected()
                driver = Driver(link, info, session, shared.contest, wake)
                await driver.run(early, events, shared.recogniser, shared.voice)
        finally:
            link.send("pause-satellite")


async def _greet(link: Link) -> list[Event]:
    """The events up to its description. One that already has a controller hangs up before that."""
    link.send("run-satellite", voiceagent=True)
    link.send("describe")
    events: list[Event] = []
    try:
        while len(events) < MAX_EARLY_EVENTS and not (events and events[-1].type == "info"):
            events.append(await link.receive(SILENT_S))
    except LinkError as error:
        raise LinkError(f"{error} (Home Assistant may have it, or it may not allow this machine)") from None
    if not events[-1].data.get("satellite"):
        raise LinkError("it is a Wyoming service, but no satellite")
    return events

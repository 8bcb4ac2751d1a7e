"""Opens a room for each device, with its timers and its music, for as long as it is connected."""

import asyncio
import re
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, closing, contextmanager, suppress
from functools import partial

from voiceagent.abilities.timers.scheduler import Scheduler
from voiceagent.core.config import RoomConfig
from voiceagent.core.events import Events
from voiceagent.core.language import Language
from voiceagent.frontends.esphome.connection import connect, lock_of
from voiceagent.frontends.esphome.driver import Driver
from voiceagent.frontends.esphome.listener import Listener
from voiceagent.frontends.esphome.music import relay_music
from voiceagent.frontends.esphome.timers import Timers
from voiceagent.frontends.keeper import Keeper, Shared
from voiceagent.home.home import Home
from voiceagent.home.music.channel import Channel
from voiceagent.home.music.index import Index
from voiceagent.home.music.player import DEVICE_ID, Player
from voiceagent.speech.remote_link import LinkError
from voiceagent.text.words import Splitter


@contextmanager
def esphome_keepers(shared: Shared, home: Home, scheduler: Scheduler, language: Language) -> Iterator[list[Keeper]]:
    config = shared.config
    with ExitStack() as stack:
        listener, index = stack.enter_context(closing(Listener(config.esphome))), None
        if config.music.folder or config.music.stations:
            index = stack.enter_context(closing(Index(config.music, language, Splitter(language).phrase)))

        async def drive(room: RoomConfig, shown: dict[int, object], connected: Callable[[], None]) -> None:
            area, events = found.name if (found := home.find_area(room.area)) else room.area, Events()
            async with AsyncExitStack() as held:
                device, outlet = await held.enter_async_context(connect(room, listener))
                with suppress(OSError):  # it only spares the device a visit from `doctor`
                    held.enter_context(lock_of(room, config.data_dir))
                session = held.enter_context(shared.open_room(room.area, events))
                ringer = scheduler.watch.ringer_of(session)
                ringer.device_id = scheduler.agenda.screens[session.history] = f"esphome:{room.esphome}"
                driver = Driver(device, outlet, session, shared, ringer.silence)
                ringer.bell = timers = Timers(device, driver, session, scheduler, shown)
                jobs = [driver.run(events), timers.keep_in_step()]
                if index and device.player:
                    channel, id_ = Channel(device.music_format.rate), re.sub(r"\W", "_", room.esphome or "")
                    player = Player(
                        home, config.music, area, language, index, channel, session.announce, f"{DEVICE_ID}_{id_}"
                    )
                    held.push_async_callback(player.close)
                    jobs.append(relay_music(device, outlet, channel, player.pause))
                async with asyncio.TaskGroup() as group:
                    for job in jobs:
                        group.create_task(job)
                    connected()
                    raise LinkError(await asyncio.shield(device.lost))

        yield [Keeper(room.area, room.esphome, partial(drive, room, {})) for room in config.rooms if room.esphome]

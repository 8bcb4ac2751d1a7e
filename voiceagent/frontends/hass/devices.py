"""Decides which of Home Assistant's voice devices are called for what, as they come and go."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from voiceagent.abilities.intercom.tools import Intercom
from voiceagent.abilities.timers.scheduler import Scheduler
from voiceagent.conversation.room import Room
from voiceagent.core.config import Config
from voiceagent.frontends.hass.device import FAULTS, VoiceDevice
from voiceagent.frontends.hass.timers import TimerCopies
from voiceagent.home.hass.backend import hass_of
from voiceagent.home.hass.connection import Failed
from voiceagent.home.hass.satellites import Satellite
from voiceagent.home.home import Home
from voiceagent.store.schedule import Entry
from voiceagent.store.store import StoreError

log = logging.getLogger(__name__)
CHECK_EVERY_S = 0.25
COMPARE_EVERY_S = 2.0  # timers and their copies, while ours do not change
LIST_EVERY_S = 15.0  # no event tells of a changed pipeline
WITHDRAW_S = 1.0


class VoiceDevices:
    def __init__(
        self,
        config: Config,
        home: Home,
        scheduler: Scheduler,
        intercom: Intercom,
        rooms: Sequence[Room],
        is_quiet: Callable[[], bool],
    ) -> None:
        self._config = config
        self._home = home
        self._hass = hass_of(home).satellites
        self._agenda, self._watch = scheduler.agenda, scheduler.watch
        self._intercom = intercom
        self._rooms = rooms
        self._is_quiet = is_quiet
        self._devices: dict[str, VoiceDevice] = {}
        self._ringing: dict[VoiceDevice, str | None] = {}  # those that the watch has, with the area that it knows
        self._tasks = [asyncio.create_task(self._run())]

    @property
    def can_warn(self) -> bool:
        return bool(self._callable())

    def warn(self, text: str) -> None:
        for device in self._callable():
            device.announce(text, warning=True)

    def spoken_to(self, context: Mapping[str, str]) -> VoiceDevice | None:
        """The device that a request of Home Assistant's came from, if it can be called."""
        heard = context.get("satellite_id"), context.get("device_id")
        found = [one for one in self._devices.values() if one.satellite.id == heard[0]]
        found += [one for one in self._devices.values() if heard[1] and one.satellite.device_id == heard[1]]
        for device in found[:1]:
            device.was_spoken_to = True
            return device
        return None

    @contextmanager
    def listening_to(self, device: VoiceDevice) -> Iterator[None]:
        """What is scheduled meanwhile rings on it, even if its room has other speakers."""
        before = {entry.id for entry in self._agenda.entries}
        yield
        device.set_here |= {e.id for e in self._agenda.entries if e.id not in before and e.room == device.area}

    async def close(self) -> None:
        """Copies are withdrawn, since nothing would cancel them along with ours."""
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        for device in self._devices.values():
            device.close()
            self._watch.remove_room(device)
        with suppress(TimeoutError):
            async with asyncio.timeout(WITHDRAW_S):
                copies = filter(None, (device.copies for device in self._devices.values()))
                await asyncio.gather(*(one.follow([]) for one in copies), return_exceptions=True)

    def _callable(self) -> list[VoiceDevice]:
        """Of several processes on one data folder, one calls them."""
        return [device for device in self._devices.values() if device.is_available and self._agenda.has_the_watch]

    async def _run(self) -> None:
        self._tasks.append(asyncio.create_task(self._keep_listed()))  # apart, since Home Assistant may stall
        while True:
            with suppress(StoreError):
                await self._assign()
            await asyncio.sleep(CHECK_EVERY_S)

    async def _keep_listed(self) -> None:
        listed: list[str] = []
        listed_at = 0.0
        while True:
            available = self._hass.available()
            if available and (available != listed or time.monotonic() - listed_at > LIST_EVERY_S):
                listed_at = time.monotonic()
                with suppress(*FAULTS):
                    await self._list(available)
            listed = available
            await asyncio.sleep(CHECK_EVERY_S * (2 if self._devices else 4))

    async def _list(self, available: list[str]) -> None:
        pipelines = []
        with suppress(Failed):  # then a device is ours once it has been spoken to
            pipelines = await self._hass.pipelines()
        chosen = self._config.home_assistant.satellites
        for satellite in await self._hass.describe(pipelines):
            if satellite.id in available and (chosen is True or satellite.id in (chosen or ())):
                self._take_up(satellite)

    def _take_up(self, satellite: Satellite) -> None:
        if (device := self._devices.get(satellite.id)) is None:
            device = self._devices[satellite.id] = VoiceDevice(self._hass, satellite, self._is_quiet)
            self._tasks.append(asyncio.create_task(self._copy_timers(device)))
        named = self._config.wyoming.areas
        name = named.get(satellite.id) or named.get(satellite.device_id) or satellite.area
        area = self._home.find_area(name) if name else None
        device.satellite, device.area = satellite, area.name if area else name
        if satellite.timer_list != (device.copies.timer_list if device.copies else None):
            timer_list = satellite.timer_list
            device.copies = TimerCopies(self._hass, timer_list, self._agenda) if timer_list else None

    async def _assign(self) -> None:
        """A room hears a message from one speaker. Another assistant's device rings only for its own room."""
        entries = self._agenda.entries
        served = {room.area for room in self._rooms if room.can_be_called and room.session.can_be_heard}
        for device in sorted(self._devices.values(), key=lambda device: not device.is_ours):
            device.set_here &= {entry.id for entry in entries}
            is_there = device.is_audible and self._agenda.has_the_watch
            speaks_for_its_room = is_there and (device.area is None or device.area not in served)
            if speaks_for_its_room:
                served.add(device.area)
                self._intercom.add_room(device.area, device)
            else:
                self._intercom.remove_room(device)
            is_needed = speaks_for_its_room and device.area and any(entry.room == device.area for entry in entries)
            rings = is_there and (device.is_ours or is_needed)
            if device in self._ringing and not (rings and self._ringing[device] == device.area):
                del self._ringing[device]
                self._watch.remove_room(device)
                await self._hand_back(device)
            if rings and device not in self._ringing:
                self._ringing[device] = device.area
                self._watch.add_room(device.area, device)

    async def _hand_back(self, device: VoiceDevice) -> None:
        """So that another room rings at once."""
        unrung, device.unrung, clock = device.unrung, set(), self._agenda.clock

        def edit(entries: list[Entry]) -> None:
            for entry in entries:
                if entry.id in unrung and entry.state == "due" and not entry.news:
                    entry.state = "waiting"
                    clock.count_down(entry, clock.left(entry) - entry.late)

        if unrung:
            await self._agenda.change(edit, even_unsaved=True)

    async def _copy_timers(self, device: VoiceDevice) -> None:
        copied: list[Entry] = []
        copied_at = 0.0
        while True:
            wanted = self._watch.timers_of(device)
            if device.copies and (wanted != copied or time.monotonic() - copied_at > COMPARE_EVERY_S):
                copied, copied_at = wanted, time.monotonic()
                try:
                    await device.copies.follow(wanted)
                except (*FAULTS, StoreError) as error:  # a timer with no copy is announced
                    log.debug("The timers of %s are not in step: %r", device.satellite.name, error)
            await asyncio.sleep(CHECK_EVERY_S)

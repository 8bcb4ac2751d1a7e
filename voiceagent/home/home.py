"""The live picture of the home, which back ends keep up to date."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from voiceagent.home.device import Area, Device
from voiceagent.turn import Values

Watcher = Callable[[Device, Device], None]  # before and after a report


class Backend(Protocol):
    async def send(self, device: Device, wanted: Values) -> bool:
        """Send a change once. True if the back end vouches for it; otherwise only a report confirms it."""


class Home:
    def __init__(self, *, demo: bool = False) -> None:
        self.demo = demo
        self.devices: dict[str, Device] = {}
        self.areas: dict[str, Area] = {}
        self.naming = 0  # rises whenever a name, alias or room changes
        self._backends: dict[str, Backend] = {}
        self._watchers: list[Watcher] = []

    def add_area(self, area: Area) -> None:
        self.areas[area.name] = area
        self.naming += 1

    def find_area(self, name: str) -> Area | None:
        wanted = name.strip().casefold()
        return next((a for a in self.areas.values() if wanted in map(str.casefold, (a.name, *a.aliases))), None)

    def add(self, device: Device, backend: Backend) -> None:
        self.devices[device.id] = device
        self._backends[device.id] = backend
        self.naming += 1

    def report(self, device_id: str, values: Values) -> None:
        """Take what a device says of itself."""
        before = self.devices[device_id]
        self.devices[device_id] = now = before.updated(values)
        for watcher in list(self._watchers):
            watcher(before, now)

    @contextmanager
    def watch(self, watcher: Watcher) -> Iterator[None]:
        self._watchers.append(watcher)
        try:
            yield
        finally:
            self._watchers.remove(watcher)

    async def send(self, device: Device, wanted: Values) -> bool:
        return await self._backends[device.id].send(device, wanted)

    def effects(self, device: Device) -> dict[str, Values]:
        """What a scene or script sets, as far as is known, through any others that it starts."""
        effects: dict[str, Values] = {}
        waiting, seen = [device], {device.id}
        while waiting:
            for member_id, wanted in (waiting.pop().attributes.get("sets") or {}).items():
                member = self.devices.get(member_id)
                if member is None or "activate" not in member.abilities.actions:
                    effects[member_id] = effects.get(member_id, {}) | wanted
                elif member_id not in seen:
                    seen.add(member_id)
                    waiting.append(member)
        return effects

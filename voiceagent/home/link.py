"""What a back end knows of the home, under its own IDs. `Home` merges these into one picture."""

import asyncio
import math
from collections.abc import Callable, Collection, Iterable
from typing import Protocol

from voiceagent.core.turn import Values
from voiceagent.home.device import Area, Device


class NotSent(Exception):
    """The command did not leave, and never will."""


class Refused(Exception):
    """The back end or the device turned the command down."""

    reason = "refused"  # a key of `outcomes` in languages/*/home.toml


class UnsafePress(Refused):
    """The device has one button for both ways, and a press now might move it the wrong one."""

    reason = "unsafe_press"


class Lost(Exception):
    """The command may have left, but the connection went before any answer came."""


class Backend(Protocol):
    async def send(self, device: Device, wanted: Values) -> bool:
        """Send a change once, now or never. True if the back end vouches for the result, as for a scene that has no
        state to report. Otherwise only a report confirms it. A device's changes keep their order. Raises NotSent,
        Refused or Lost."""


class Link:
    def __init__(
        self,
        name: str,
        backend: Backend,
        on_reshape: Callable[[], None],
        on_report: Callable[["Link", str, Collection[str]], None],
    ) -> None:
        self.name = name  # a key of `backends` in languages/*/home.toml
        self.backend = backend
        self.devices: dict[str, Device] = {}
        self.areas: list[Area] = []
        self.location: tuple[float, float] | None = None  # the home's latitude and longitude, if the back end knows
        self.connected = False
        self.problem = ""  # why it is not connected, and the fix
        self.tried = asyncio.Event()  # set once the first attempt to connect has ended, either way
        self.fresh_for_s = math.inf  # how long a report is trusted; for ever, where a hub keeps watch on the devices
        self._on_reshape = on_reshape
        self._on_report = on_report

    def put(self, device: Device) -> None:
        """Add a device, or replace it whole."""
        if self.devices.get(device.id) != device:
            self.devices[device.id] = device
            self._on_reshape()

    def remove(self, device_id: str) -> None:
        if self.devices.pop(device_id, None):
            self._on_reshape()

    def set_areas(self, areas: Iterable[Area]) -> None:
        self.areas = list(areas)
        self._on_reshape()

    def report(self, device_id: str, values: Values, *, heard: Collection[str] | None = None) -> None:
        """Take what a device says of itself. Values that are left out stay as they were. `heard` are the keys that it
        has reported just now, if the rest are only remembered."""
        if device := self.devices.get(device_id):
            self.devices[device_id] = device.updated(values)
            self._on_report(self, device_id, values.keys() if heard is None else heard)

    def went_up(self) -> None:
        """Connected, and the devices are up to date."""
        self._set(connected=True, problem="")

    def went_down(self, problem: str) -> None:
        self._set(connected=False, problem=problem)

    def _set(self, *, connected: bool, problem: str) -> None:
        changed, self.connected, self.problem = connected != self.connected, connected, problem
        if changed:
            self._on_reshape()
        self.tried.set()

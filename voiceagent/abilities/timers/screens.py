"""Pages that ring by themselves. One may be frozen, cut off or not allowed to sound, so it must say that it rings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from voiceagent.store.schedule import Entry

UNHEARD_FOR_S = 10.0  # long enough for a page to be reloaded


@dataclass(frozen=True)
class Screen:
    id: str  # of the browser; it outlasts a connection
    show: Callable[[Sequence[Entry], bool], None]  # takes what rings there, and whether the page must make the sound


class LeftToScreens:
    """The entries that ring only on the screen where they were set."""

    def __init__(self, ticks: Callable[[], float]) -> None:
        self._ticks = ticks
        self._last_heard: dict[int, float] = {}

    def add(self, entry: Entry) -> None:
        self._last_heard[entry.id] = self._ticks()

    def heard(self, entries: Sequence[Entry]) -> None:
        self._last_heard |= {entry.id: self._ticks() for entry in entries if entry.id in self._last_heard}

    def take_unheard(self, entries: Sequence[Entry]) -> list[Entry]:
        """Each is given only once."""
        held = [entry for entry in entries if entry.id in self._last_heard and not entry.is_ahead]
        unheard = [entry for entry in held if self._ticks() - self._last_heard[entry.id] > UNHEARD_FOR_S]
        self._last_heard = {entry.id: self._last_heard[entry.id] for entry in held if entry not in unheard}
        return unheard

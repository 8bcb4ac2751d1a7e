"""Timers, alarms, reminders and delayed actions."""

import asyncio
import json
import logging
import secrets
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeVar

from voiceagent.store.store import Database, Store, StoreError

log = logging.getLogger(__name__)
T = TypeVar("T")
Kind = Literal["timer", "alarm", "reminder", "action"]
_SELECT = "SELECT id, entry FROM schedule WHERE home = ? ORDER BY id"


@dataclass
class Entry:
    """It waits either for a time of day (`local`) or for a length of time to pass. Stored as JSON: only add fields."""

    kind: Kind
    room: str | None
    name: str = ""  # a label, a reminder's words, or an action in words
    # "due" has been taken by one process, which has not yet said so; "told" is kept a little, to be stopped or snoozed.
    # "untold" waits for a room to be said in.
    state: Literal["waiting", "paused", "due", "told", "untold"] = "waiting"
    local: str = ""  # the next date and time on the wall
    zone: str = ""  # of that wall; none means the machine's, whichever that is by then
    weekdays: list[int] = field(default_factory=list)  # that it repeats on; 0 is Monday
    monthday: int = 0  # that it repeats on
    every: int = 0  # it repeats only in every such week of its weekdays, month of its monthday, or else day,
    anchor: str = ""  # counted from this date
    sun: str = ""  # such as "sunset-30", where `local` is worked out anew each day,
    location: list[float] = field(default_factory=list)  # for this latitude and longitude
    skipped: list[str] = field(default_factory=list)  # dates
    since: float = 0  # Unix time at which `local` or `ends` was worked out
    ends: float = 0  # Unix time
    boot: str = ""  # `ticks` means something only while this is the machine's current start
    ticks: float = 0  # the steady clock at `ends` or, with `local`, at `since`
    length: float = 0  # seconds, as first asked for
    left: float = 0  # seconds, while paused
    late: float = 0  # seconds, when it was taken
    rings_for: float = 0  # seconds from then, in which a plain "stop" is about it
    calls: list[dict[str, Any]] = field(default_factory=list)  # `tool` and `args`
    routine: str = ""  # the ID of the routine that an action goes on with,
    steps: list[dict[str, Any]] = field(default_factory=list)  # and its steps that are left
    news: str = ""  # what is left to say of an action that ran with no room open
    set_by: str = ""  # the process that took the request
    screen: str = ""  # the browser or ESPHome device that it was set on
    id: int = 0

    @property
    def repeats(self) -> bool:
        return bool(self.weekdays or self.monthday or self.every)

    @property
    def is_ahead(self) -> bool:
        return self.state in ("waiting", "paused")


class Schedule:
    """A simulated home has entries of its own, so that none of its actions can reach a real one."""

    def __init__(self, store: Store, *, simulated: bool) -> None:
        self._store = store
        self.home = "simulated" if simulated else "real"
        self._saved: list[Entry] = []  # as last read or written
        self._unsaved: dict[int, Entry | None] = {}  # changes that the store could not take, by ID; None is a removal
        self._in_order = asyncio.Lock()

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    async def all(self) -> list[Entry]:
        async with self._in_order:
            self._saved = _entries(await self._store.read(_SELECT, self.home))
            return self._with_unsaved(self._saved)

    async def change(self, edit: Callable[[list[Entry]], T], *, even_unsaved: bool = False) -> tuple[T, list[Entry]]:
        """Let `edit` change the list and its entries in one transaction. Gives its result, and the list after it.

        If the store fails, a change that is to hold `even_unsaved` is made in memory, and saved with the next."""

        def work(database: Database) -> tuple[T, list[Entry]]:
            before = _entries(database.execute(_SELECT, (self.home,)))
            result = edit(entries := self._with_unsaved(before))
            for id, entry in _differences(before, entries):
                if entry:
                    query = "REPLACE INTO schedule (id, home, entry) VALUES (?, ?, ?)"
                    entry.id = database.execute(query, (id or None, self.home, _as_json(entry))).lastrowid
                else:
                    database.execute("DELETE FROM schedule WHERE id = ?", (id,))
            return result, entries

        async with self._in_order:
            try:
                result, self._saved = await self._store.write(work)
                self._unsaved = {}
            except StoreError as error:
                if not even_unsaved:
                    raise
                if not self._unsaved:
                    log.error("%s Timers and alarms go on from memory.", error)
                result = self._change_in_memory(edit)
            return result, self._with_unsaved(self._saved)

    def _change_in_memory(self, edit: Callable[[list[Entry]], T]) -> T:
        before = self._with_unsaved(self._saved)
        result = edit(entries := deepcopy(before))
        for id, entry in _differences(before, entries):
            if entry and not id:  # far from any that the store will give out next
                entry.id = id = max([0, *self._unsaved, *(old.id for old in before)]) + 1000 + secrets.randbelow(10**6)
            self._unsaved[id] = entry
        return result

    def _with_unsaved(self, saved: list[Entry]) -> list[Entry]:
        merged = {entry.id: entry for entry in saved} | self._unsaved
        return [deepcopy(entry) for _, entry in sorted(merged.items()) if entry]


def _differences(before: list[Entry], after: list[Entry]) -> list[tuple[int, Entry | None]]:
    """By ID, which is 0 for a new entry. None is a removal."""
    old = {entry.id: entry for entry in before}
    removed = [(id, None) for id in old.keys() - {entry.id for entry in after}]
    return [*removed, *((entry.id, entry) for entry in after if entry != old.get(entry.id))]


def _entries(rows: Iterable[Any]) -> list[Entry]:
    return [Entry(**json.loads(row["entry"]), id=row["id"]) for row in rows]


def _as_json(entry: Entry) -> str:
    return json.dumps({key: value for key, value in asdict(entry).items() if key != "id"})

"""Timers, alarms, reminders and delayed actions."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeVar

from voiceagent.store.store import Database, Store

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
    state: Literal["waiting", "paused", "due", "told"] = "waiting"
    local: str = ""  # the next date and time on the wall
    zone: str = ""  # of that wall; none means the machine's, whichever that is by then
    weekdays: list[int] = field(default_factory=list)  # that it repeats on; 0 is Monday
    monthday: int = 0  # that it repeats on
    skipped: list[str] = field(default_factory=list)  # dates
    since: float = 0  # Unix time at which `local` was worked out
    ends: float = 0  # Unix time
    boot: str = ""  # while this is the machine's current start, `ticks` counts in place of `ends`
    ticks: float = 0
    length: float = 0  # seconds, as first asked for
    left: float = 0  # seconds, while paused
    late: float = 0  # seconds, when it was taken
    rings_for: float = 0  # seconds from then, in which a plain "stop" is about it
    calls: list[dict[str, Any]] = field(default_factory=list)  # `tool` and `args`
    routine: str = ""  # the ID of the routine that an action goes on with,
    steps: list[dict[str, Any]] = field(default_factory=list)  # and its steps that are left
    id: int = 0

    @property
    def repeats(self) -> bool:
        return bool(self.weekdays or self.monthday)

    @property
    def is_ahead(self) -> bool:
        return self.state in ("waiting", "paused")


class Schedule:
    """A simulated home has entries of its own, so that none of its actions can reach a real one."""

    def __init__(self, store: Store, *, simulated: bool) -> None:
        self._store = store
        self.home = "simulated" if simulated else "real"

    async def all(self) -> list[Entry]:
        return _entries(await self._store.read(_SELECT, self.home))

    async def change(self, edit: Callable[[list[Entry]], T]) -> tuple[T, list[Entry]]:
        """Let `edit` change the list and its entries in one transaction. Gives its result, and the list after it."""

        def work(database: Database) -> tuple[T, list[Entry]]:
            entries = _entries(database.execute(_SELECT, (self.home,)))
            before = {entry.id: _as_json(entry) for entry in entries}
            result = edit(entries)
            for gone in before.keys() - {entry.id for entry in entries}:
                database.execute("DELETE FROM schedule WHERE id = ?", (gone,))
            for entry in entries:
                text = _as_json(entry)
                if not entry.id:
                    query = "INSERT INTO schedule (home, entry) VALUES (?, ?)"
                    entry.id = database.execute(query, (self.home, text)).lastrowid
                elif text != before[entry.id]:
                    database.execute("UPDATE schedule SET entry = ? WHERE id = ?", (text, entry.id))
            return result, entries

        return await self._store.write(work)


def _entries(rows: Iterable[Any]) -> list[Entry]:
    return [Entry(**json.loads(row["entry"]), id=row["id"]) for row in rows]


def _as_json(entry: Entry) -> str:
    return json.dumps({key: value for key, value in asdict(entry).items() if key != "id"})

"""Every action on a device, with what came before it, its route and its time."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from voiceagent.store.store import Database, Store
from voiceagent.turn import Outcome

KEPT_FOR_S = 90 * 24 * 3600
MAX_READ = 5000


@dataclass(frozen=True)
class Entry:
    turn: str
    time: float
    room: str | None
    route: str
    words: str
    tool: str
    name: str
    outcome: Outcome


class Journal:
    def __init__(self, store: Store, *, simulated: bool) -> None:
        self._store = store
        self._home = "simulated" if simulated else "real"

    async def add(self, entries: Sequence[Entry]) -> None:
        def insert(database: Database) -> None:
            database.execute("DELETE FROM journal WHERE time < ?", (time.time() - KEPT_FOR_S,))
            for entry in entries:
                what = entry.outcome
                database.execute(
                    "INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (
                        *(entry.turn, entry.time, self._home, entry.room, entry.route, entry.words, entry.tool),
                        *(what.device, entry.name, what.via, json.dumps(what.wanted), json.dumps(what.before)),
                        *(what.status, what.reason),
                    ),
                )

        await self._store.write(insert)

    async def settle(self, turn: str, outcome: Outcome) -> None:
        """Enter how an action ended that was still under way."""
        query = "UPDATE journal SET status = ?, reason = ? WHERE turn = ? AND device = ? AND reason = 'under_way'"
        values = (outcome.status, outcome.reason, turn, outcome.device)
        await self._store.write(lambda database: database.execute(query, values))

    async def since(self, start: float, limit: int = MAX_READ) -> list[Entry]:
        """The latest entries, oldest first."""
        query = "SELECT * FROM journal WHERE time >= ? AND home = ? ORDER BY id DESC LIMIT ?"
        return [_entry(row) for row in reversed(await self._store.read(query, start, self._home, limit))]


def _entry(row: Any) -> Entry:
    wanted, before = json.loads(row["wanted"]), json.loads(row["before"])
    outcome = Outcome(row["device"], wanted, row["status"], row["reason"], before, via=row["via"])
    return Entry(row["turn"], row["time"], row["room"], row["route"], row["words"], row["tool"], row["name"], outcome)

"""Turns that went amiss. Each is a mark on the turn's episode, so whatever forgets the words forgets the miss too."""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace

from voiceagent.store.memories import Memory, read, write
from voiceagent.store.store import Database, Store

MAX_MISSES = 200
_MARKED = "kind = 'episode' AND json_type(data, '$.miss') = 'object'"
_UNMARK = "UPDATE memories SET data = json_remove(data, '$.miss') WHERE"


def reply_in(memory: Memory) -> str:
    """What the assistant said, which only a miss keeps."""
    miss = memory.data.get("miss")
    return str(miss.get("reply", "")) if isinstance(miss, dict) else ""


class MissMarks:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def all(self) -> list[Memory]:
        """The latest first."""
        where = f"{_MARKED} AND NOT archived ORDER BY time DESC, number DESC LIMIT ?"
        return await self._store.inspect(lambda database: read(database, where, MAX_MISSES))

    async def mark(self, episode: Memory, miss: Mapping[str, str], *, is_new: bool) -> bool:
        """False if memory is paused, or if the episode was stored and has been forgotten since."""

        def work(database: Database) -> bool:
            stored = read(database, "id = ?", episode.id) or [episode] * is_new
            if not stored or database.execute("SELECT 1 FROM memory_pause").fetchone():
                return False
            write(database, [replace(stored[0], data={**stored[0].data, "miss": miss})])
            beyond = f"SELECT id FROM memories WHERE {_MARKED} ORDER BY time DESC, number DESC LIMIT -1 OFFSET ?"
            database.execute(f"{_UNMARK} id IN ({beyond})", (MAX_MISSES,))
            return True

        return await self._store.write(work)

    async def unmark(self, ids: Collection[str]) -> None:
        query = f"{_UNMARK} id IN (SELECT value FROM json_each(?))"
        await self._store.write(lambda database: database.execute(query, (json.dumps(list(ids)),)).rowcount)

"""Long-term memories of every kind. Erase them through memory's `Library`, which also clears the search index."""

import json
import secrets
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import Any

from voiceagent.store.store import Database, Store

_AMONG = "IN (SELECT value FROM json_each(?))"


class Stage(IntEnum):
    """How far the batch after a conversation has got with an episode."""

    HEARD = 0
    READ = 1  # by the patterns, but not by an LLM
    DONE = 2


@dataclass(frozen=True)
class Memory:
    kind: str  # "fact", "episode" or "routine"
    text: str  # what is listed and searched
    data: Mapping[str, Any] = field(default_factory=dict)  # JSON, for the structure that its kind needs
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    time: float = field(default_factory=time.time)
    told: bool = True  # outright, and not just picked up, so it never decays
    until: float | None = None  # when a newer fact replaced it
    archived: bool = False
    uses: int = 0
    used: float | None = None
    stage: int = Stage.DONE


_NAMES = [column.name for column in fields(Memory)]
_UPSERT = (
    f"INSERT INTO memories ({', '.join(_NAMES)}) VALUES ({', '.join(f':{name}' for name in _NAMES)}) "
    f"ON CONFLICT (id) DO UPDATE SET {', '.join(f'{name} = :{name}' for name in _NAMES)}, "
    "indexed = indexed AND text = :text AND kind = :kind"
)


def write(database: Database, memories: Iterable[Memory]) -> None:
    """Add memories, or replace those with the same IDs, inside a transaction."""
    database.executemany(_UPSERT, (vars(memory) | {"data": json.dumps(memory.data)} for memory in memories))


def read(database: Database, where: str, *values: object) -> list[Memory]:
    return [_memory(row) for row in database.execute(f"SELECT * FROM memories WHERE {where}", values)]


def delete(database: Database, ids: Collection[str]) -> None:
    database.execute(f"DELETE FROM memories WHERE id {_AMONG}", (json.dumps(list(ids)),))
    database.execute(f"DELETE FROM memory_links WHERE memory {_AMONG}", (json.dumps(list(ids)),))


def count_upheaval(database: Database) -> None:
    """Tells other processes that their conversations may hold what must no longer be known."""
    database.execute("UPDATE memory_upheavals SET count = count + 1")


class Memories:
    """Lists come oldest first."""

    def __init__(self, store: Store) -> None:
        self._store = store

    async def put(self, memories: Iterable[Memory]) -> None:
        """All or none. It loads no model: the index catches up before the next search."""
        await self._store.write(lambda database: write(database, memories))

    async def put_unless_paused(self, memory: Memory) -> None:
        """Another process may have paused it only just now."""

        def work(database: Database) -> None:
            if not database.execute("SELECT 1 FROM memory_pause").fetchone():
                write(database, [memory])

        await self._store.write(work)

    async def all(self, kind: str | None = None) -> list[Memory]:
        if kind is None:
            return await self._where("1 ORDER BY time, number")
        return await self._where("kind = ? ORDER BY time, number", kind)

    async def get(self, ids: Collection[str]) -> list[Memory]:
        return await self._where(f"id {_AMONG} ORDER BY time, number", json.dumps(list(ids)))

    async def between(self, start: float, end: float) -> list[Memory]:
        return await self._where("time >= ? AND time < ? ORDER BY time, number", start, end)

    async def latest(self, count: int) -> list[Memory]:
        return (await self._where("1 ORDER BY time DESC, number DESC LIMIT ?", count))[::-1]

    async def has_fact(self, key: str, value: str) -> bool:
        """Whether one that still holds has this in its data."""
        return bool(await self._where("kind = 'fact' AND until IS NULL AND data ->> ? = ? LIMIT 1", key, value))

    async def at_stage(self, stage: Stage, limit: int) -> list[Memory]:
        return await self._where("stage < 2 AND stage = ? ORDER BY time, number LIMIT ?", int(stage), limit)

    async def unindexed(self, limit: int, kind: str | None = None) -> list[Memory]:
        """The latest `limit`."""
        where = "NOT indexed AND kind = coalesce(?, kind) ORDER BY number DESC LIMIT ?"
        return (await self._where(where, kind, limit))[::-1]

    async def around(self, ids: Collection[str], reach: int) -> list[Memory]:
        """These, and those stored up to `reach` before and after each, in the order of storing."""
        near = (
            "SELECT other.number FROM memories AS one JOIN memories AS other "
            f"ON other.number BETWEEN one.number - ? AND one.number + ? WHERE one.id {_AMONG}"
        )
        return await self._where(f"number IN ({near}) ORDER BY number", reach, reach, json.dumps(list(ids)))

    async def linked(self, entities: Collection[str], limit: int) -> list[tuple[str, str, str]]:
        """The latest links to these people, places and things: the entity, its role, and the memory's ID."""
        query = f"SELECT entity, role, memory FROM memory_links WHERE entity {_AMONG} ORDER BY rowid DESC LIMIT ?"
        return [tuple(row) for row in await self._store.read(query, json.dumps(list(entities)), limit)]

    async def note_use(self, ids: Collection[str]) -> None:
        query = f"UPDATE memories SET uses = uses + 1, used = ?, archived = 0 WHERE id {_AMONG}"
        await self._store.write(lambda database: database.execute(query, (time.time(), json.dumps(list(ids)))).rowcount)

    async def archive(self, lasts_s: float) -> None:
        """What was only picked up goes stale `lasts_s` after its last use; each use adds as much again."""
        query = (
            "UPDATE memories SET archived = 1, data = json_remove(data, '$.miss') "
            "WHERE kind = 'episode' AND NOT told AND NOT archived AND coalesce(used, time) + ? * (1 + uses) < ?"
        )
        await self._store.write(lambda database: database.execute(query, (lasts_s, time.time())).rowcount)

    async def state(self) -> tuple[bool, int]:
        """Whether memory is paused, and how often anything has been forgotten or the pause switched."""
        [row] = await self._store.read("SELECT EXISTS (SELECT 1 FROM memory_pause), count FROM memory_upheavals")
        return bool(row[0]), row[1]

    async def pause(self, paused: bool) -> None:
        def work(database: Database) -> None:
            database.execute("INSERT OR IGNORE INTO memory_pause VALUES (1)" if paused else "DELETE FROM memory_pause")
            count_upheaval(database)

        await self._store.write(work)

    async def _where(self, where: str, *values: object) -> list[Memory]:
        return await self._store.inspect(lambda database: read(database, where, *values))


def _memory(row: Any) -> Memory:
    read_as = {"data": json.loads(row["data"]), "told": bool(row["told"]), "archived": bool(row["archived"])}
    return Memory(**{name: row[name] for name in _NAMES} | read_as)

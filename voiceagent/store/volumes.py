"""How loudly the assistant has been asked to speak in each room."""

from voiceagent.store.store import Store


class Volumes:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def all(self) -> dict[str | None, int]:
        return {row["room"] or None: row["level"] for row in await self._store.read("SELECT room, level FROM volumes")}

    async def set(self, room: str | None, level: int) -> None:
        query = "INSERT OR REPLACE INTO volumes (room, level) VALUES (?, ?)"
        await self._store.write(lambda database: database.execute(query, (room or "", level)).rowcount)

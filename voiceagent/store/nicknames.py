"""The names that users have taught for their devices."""

from voiceagent.store.store import Database, Store


class Nicknames:
    def __init__(self, store: Store, *, simulated: bool) -> None:
        self._store = store
        self._home = "simulated" if simulated else "real"

    async def all(self) -> dict[str, tuple[str, ...]]:
        """By device ID."""
        found: dict[str, tuple[str, ...]] = {}
        for row in await self._store.read("SELECT device, name FROM nicknames WHERE home = ? ORDER BY id", self._home):
            found[row["device"]] = (*found.get(row["device"], ()), row["name"])
        return found

    async def give(self, device: str, name: str) -> None:
        """A nickname belongs to one device, so this takes it from any other."""

        def work(database: Database) -> None:
            database.execute("DELETE FROM nicknames WHERE home = ? AND name = ? COLLATE NOCASE", (self._home, name))
            database.execute("INSERT INTO nicknames (home, device, name) VALUES (?, ?, ?)", (self._home, device, name))

        await self._store.write(work)

    async def forget(self, device: str) -> None:
        query = "DELETE FROM nicknames WHERE home = ? AND device = ?"
        await self._store.write(lambda database: database.execute(query, (self._home, device)).rowcount)

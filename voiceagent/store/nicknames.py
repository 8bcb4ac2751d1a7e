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

    async def give(self, device: str, *names: str, only: bool = False) -> None:
        """A nickname belongs to one device, so this takes it from any other. With `only`, its others go."""

        def work(database: Database) -> None:
            home = self._home
            if only:
                database.execute("DELETE FROM nicknames WHERE home = ? AND device = ?", (home, device))
            for name in names:
                database.execute("DELETE FROM nicknames WHERE home = ? AND name = ? COLLATE NOCASE", (home, name))
                database.execute("INSERT INTO nicknames (home, device, name) VALUES (?, ?, ?)", (home, device, name))

        await self._store.write(work)

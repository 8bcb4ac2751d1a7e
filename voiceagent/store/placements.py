"""The rooms that users have put their devices in."""

from voiceagent.store.store import Database, Store


class Placements:
    def __init__(self, store: Store, *, simulated: bool) -> None:
        self._store = store
        self._home = "simulated" if simulated else "real"

    async def all(self) -> dict[str, str]:
        """By device ID."""
        rows = await self._store.read("SELECT device, area FROM placements WHERE home = ?", self._home)
        return {row["device"]: row["area"] for row in rows}

    async def put(self, device: str, area: str | None) -> None:
        """None gives it back the room that its back end or the settings name."""

        def work(database: Database) -> None:
            database.execute("DELETE FROM placements WHERE home = ? AND device = ?", (self._home, device))
            if area:
                database.execute("INSERT INTO placements VALUES (?, ?, ?)", (self._home, device, area))

        await self._store.write(work)

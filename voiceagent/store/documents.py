"""Which files, folders and web pages the user has added, and how each stood when it was last read."""

from dataclasses import astuple, dataclass, fields

from voiceagent.store.store import Database, Store


@dataclass(frozen=True)
class Document:
    location: str  # an absolute path, or a URL
    stamp: str = ""  # changes when the document does; empty until all of it has been indexed
    kept_in: str = ""  # which index has its passages
    passages: int = 0
    problem: str = ""
    read_at: float = 0


_COLUMNS = ", ".join(field.name for field in fields(Document))


class Catalogue:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def roots(self) -> dict[str, bool]:
        """What was added (True), and what was removed from inside an added folder (False)."""
        rows = await self._store.read("SELECT location, wanted FROM document_roots")
        return {location: bool(wanted) for location, wanted in rows}

    async def set_roots(self, changes: dict[str, bool | None]) -> None:
        """None forgets one."""

        def work(database: Database) -> None:
            database.executemany("DELETE FROM document_roots WHERE location = ?", [(root,) for root in changes])
            kept = [change for change in changes.items() if change[1] is not None]
            database.executemany("INSERT INTO document_roots (location, wanted) VALUES (?, ?)", kept)

        await self._store.write(work)

    async def all(self) -> dict[str, Document]:
        rows = await self._store.read(f"SELECT {_COLUMNS} FROM documents ORDER BY location")
        return {row["location"]: Document(*row) for row in rows}

    async def get(self, location: str) -> Document | None:
        rows = await self._store.read(f"SELECT {_COLUMNS} FROM documents WHERE location = ?", location)
        return Document(*rows[0]) if rows else None

    async def save(self, document: Document) -> None:
        statement = f"REPLACE INTO documents ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)"
        await self._store.write(lambda database: database.execute(statement, astuple(document)))

    async def forget(self, location: str) -> None:
        await self._store.write(
            lambda database: database.execute("DELETE FROM documents WHERE location = ?", [location])
        )

"""Which files, folders and web pages the user has added, and how each stood when it was last read."""

import secrets
from dataclasses import astuple, dataclass, fields

from voiceagent.store.store import Database, Store

UPLOADS = "uploaded/"  # begins the location of a document that the store itself holds. Any real path is absolute.


@dataclass(frozen=True)
class Document:
    location: str  # an absolute path, a URL, or an upload's name after UPLOADS
    stamp: str = ""  # changes when the document does; empty until all of it has been indexed
    kept_in: str = ""  # which index has its passages
    passages: int = 0
    problem: str = ""
    read_at: float = 0
    subject: str = ""  # of a manual, the thing that it is about
    read_by: str = ""  # the readers' version: what older ones read is read again

    @property
    def is_read_in_part(self) -> bool:
        """Unlike a web page that could not be fetched again, its problem is with some of its pages."""
        return self.passages > 0 and self.problem.startswith("page")

    @property
    def is_passed_over(self) -> bool:
        """A picture in an added folder that proved to be no document. It is kept so as not to be looked at again."""
        return bool(self.stamp) and not (self.passages or self.problem)


_COLUMNS = ", ".join(field.name for field in fields(Document))


class Catalogue:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def roots(self) -> dict[str, bool]:
        """What was added (True), and what was removed from inside an added folder (False)."""
        rows = await self._store.read("SELECT location, wanted FROM document_roots")
        return {location: bool(wanted) for location, wanted in rows}

    async def set_roots(self, changes: dict[str, bool | None]) -> None:
        """None forgets one, and erases it if it is an upload."""

        def work(database: Database) -> None:
            database.executemany("DELETE FROM document_roots WHERE location = ?", [(root,) for root in changes])
            kept = [change for change in changes.items() if change[1] is not None]
            database.executemany("INSERT INTO document_roots (location, wanted) VALUES (?, ?)", kept)
            database.execute("DELETE FROM uploads WHERE location NOT IN (SELECT location FROM document_roots)")

        await self._store.write(work)

    async def add_upload(self, location: str, content: bytes) -> bool:
        """False if there is one of that name."""

        def work(database: Database) -> bool:
            row = (location, secrets.token_hex(8), content)
            database.execute("INSERT OR IGNORE INTO document_roots (location, wanted) VALUES (?, 1)", [location])
            return bool(database.execute("INSERT OR IGNORE INTO uploads VALUES (?, ?, ?)", row).rowcount)

        return await self._store.write(work)

    async def upload_stamps(self) -> dict[str, str]:
        return dict(map(tuple, await self._store.read("SELECT location, stamp FROM uploads")))

    async def upload(self, location: str) -> tuple[str, bytes]:
        """Its stamp and its content. Both are empty once it has gone."""
        rows = await self._store.read("SELECT stamp, content FROM uploads WHERE location = ?", location)
        return (rows[0]["stamp"], rows[0]["content"]) if rows else ("", b"")

    async def all(self) -> dict[str, Document]:
        rows = await self._store.read(f"SELECT {_COLUMNS} FROM documents ORDER BY location")
        return {row["location"]: Document(*row) for row in rows}

    async def get(self, location: str) -> Document | None:
        rows = await self._store.read(f"SELECT {_COLUMNS} FROM documents WHERE location = ?", location)
        return Document(*rows[0]) if rows else None

    async def save(self, document: Document) -> None:
        statement = f"REPLACE INTO documents ({_COLUMNS}) VALUES ({', '.join('?' * len(fields(Document)))})"
        await self._store.write(lambda database: database.execute(statement, astuple(document)))

    async def forget(self, location: str) -> None:
        await self._store.write(
            lambda database: database.execute("DELETE FROM documents WHERE location = ?", [location])
        )

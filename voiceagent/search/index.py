"""One collection of texts in the store, searched by keywords (FTS5) and by meaning (sqlite-vec).

    index = SearchIndex(store, "memories", Encoder.of(language))
    await index.put([Item("m1", "The spare key is under the mat", group="fact")])
    hits = await index.search("where is the key?", 5)
    await index.remove(["m1"])

Making one is free, and searching an empty one loads no model. Several processes may share a collection.
"""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, Literal

from voiceagent.search.encoder import Encoder
from voiceagent.search.items import Hit, Item, best_of
from voiceagent.search.terms import terms
from voiceagent.store.store import Database, Store

if TYPE_CHECKING:
    from voiceagent.search.embedder import Vectors

Work = Callable[[Database], object]

BATCH = 32  # items in one transaction of a long job, so that nothing else waits long for the store
CANDIDATES = 400  # from each of the two searches
MAX_QUERY_CHARS = 1000
MAX_QUERY_TERMS = 64
COMMON_FROM = 5000  # a word in this many items is slow to rank by, and tells little
REBUILD_UP_TO = {"memories": 20_000, "documents": 1000}  # a rebuild holds the store
MANY = 200  # to wipe this many items' words one by one takes as long as a rebuild


class SearchIndex:
    def __init__(self, store: Store, collection: Literal["documents", "memories"], encoder: Encoder) -> None:
        self._store = store
        self._collection = collection
        self._encoder = encoder
        self._items, self._words, self._signs = (f"{collection}_{part}" for part in ("items", "words", "signs"))

    async def count(self) -> int:
        return int((await self._store.read(f"SELECT count(*) FROM {self._signs}"))[0][0])

    async def put(self, items: Sequence[Item], also: Work | None = None) -> None:
        """Add items, or replace those with the same keys. Pass a long list BATCH at a time.

        It is one transaction, and `also` runs inside it: write your own tables there.
        """
        vectors = await self._encoder.encode([item.text for item in items]) if items else None

        def work(database: Database) -> None:
            for number, item in enumerate(items):
                self._delete(database, "key = ?", item.key)
                row = database.execute(
                    f"INSERT INTO {self._items} (key, grouping, text, data) VALUES (?, ?, ?, ?)",
                    (item.key, item.group, item.text, json.dumps(item.data, ensure_ascii=False)),
                ).lastrowid
                words = " ".join(terms(item.text))
                database.execute(f"INSERT INTO {self._words} (rowid, words) VALUES (?, ?)", (row, words))
                database.execute(f"INSERT INTO {self._signs} (id) VALUES (?)", (row,))
                if vectors is not None:
                    self._set_vector(database, row, vectors[number])
            if also:
                also(database)

        await self._store.write(work)

    async def remove(self, keys: Collection[str], also: Work | None = None) -> None:
        """Erase items in one transaction, with `also` inside it. Nothing of what either deletes stays in the files."""

        def work(database: Database) -> None:
            # FTS5 wipes a word by walking all the items that have it, which for many items is quadratic.
            if in_bulk := len(keys) >= MANY:
                self._wipe_as_deleted(database, False)
            self._delete(database, "key IN (SELECT value FROM json_each(?))", json.dumps(list(keys)))
            if in_bulk:
                self._rebuild(database)
                self._wipe_as_deleted(database, True)
            if also:
                also(database)

        await self._store.write(work)
        await (self._store.empty_log() if len(keys) >= MANY else self.scrub())

    async def remove_group(self, group: str) -> None:
        """A batch at a time, however large it is. Call `scrub` after the last group."""
        while True:
            if not await self._store.write(lambda db: self._delete(db, f"grouping = ? LIMIT {BATCH}", group)):
                return
            await asyncio.sleep(0.01)  # or another process would never get its turn

    async def scrub(self) -> None:
        """Wipe the last traces of removed or replaced items: the first letters that FTS5 files its pages under, and
        the old pages in the write-ahead log. Above REBUILD_UP_TO items the letters are left to FTS5's own merges."""
        if await self.count() <= REBUILD_UP_TO[self._collection]:
            await self._store.write(self._rebuild)
        await self._store.empty_log()

    async def search(
        self, query: str, count: int, *, group: str | None = None, among: Collection[str] | None = None, words: str = ""
    ) -> list[Hit]:
        """The best `count`, best first, relevant or not. `among` limits them to those keys.

        `words` are the keywords to look up, where those should differ from the query's own.
        """
        query = query[:MAX_QUERY_CHARS]
        if not terms(query) or not await self._store.read(f"SELECT 1 FROM {self._signs} LIMIT 1"):
            return []
        vectors = await self._encoder.encode([query])
        limits = {"grouping = :group": group, "key IN (SELECT value FROM json_each(:among))": among}
        wanted = " AND ".join(test for test, value in limits.items() if value is not None)
        only = f"AND +rowid IN (SELECT id FROM {self._items} WHERE {wanted})" if wanted else ""
        values: dict[str, object] = {"group": group, "among": json.dumps(list(among or ())), "vector": None}
        values |= {"model": self._encoder.model, "limit": max(CANDIDATES, count)}

        def work(database: Database) -> list[Hit]:
            _load_extension(database)
            keywords = self._by_keywords(database, words[:MAX_QUERY_CHARS] or query, only, values)
            near = []
            if vectors is not None:
                values["vector"], values["signs"] = _packed(vectors[0])
                near = self._by_signs(database, only, values)
            rows = database.execute(
                f"""SELECT id, key, grouping, text, data, iif(model = :model AND :vector IS NOT NULL,
                    1 - vec_distance_cosine(vec_int8(vector), vec_int8(:vector)), 0) AS likeness
                FROM {self._items} JOIN {self._signs} USING (id) WHERE id IN (SELECT value FROM json_each(:ids))""",
                values | {"ids": json.dumps([*keywords, *near])},
            )
            return best_of((Hit(_item(row), row["likeness"] or 0, keywords.get(row["id"], 0)) for row in rows), count)

        return await self._store.inspect(work)

    async def get(self, keys: Collection[str]) -> list[Item]:
        """Those that there are, in any order."""
        query = f"SELECT key, grouping, text, data FROM {self._items} WHERE key IN (SELECT value FROM json_each(?))"
        return [_item(row) for row in await self._store.read(query, json.dumps(list(keys)))]

    async def reindex(self, advance: Callable[[int], object] = lambda count: None) -> None:
        """Embed the items that have no vector of the current model, which until then only keywords find.

        Call it at start-up. With nothing to do it is quick, and loads no model.
        """
        outdated = (
            f"SELECT id, text FROM {self._signs} CROSS JOIN {self._items} USING (id) "
            f"WHERE id > ? AND model != ? ORDER BY id LIMIT {BATCH}"
        )
        last = 0
        while rows := await self._store.read(outdated, last, self._encoder.model):
            if not await self._embed_again(rows):
                return
            last = rows[-1]["id"]
            advance(len(rows))

    async def _embed_again(self, rows: list[Any]) -> bool:
        vectors = await self._encoder.encode([row["text"] for row in rows])
        if vectors is None:
            return False

        def work(database: Database) -> None:
            for row, vector in zip(rows, vectors, strict=True):
                self._set_vector(database, row["id"], vector)

        await self._store.write(work)
        return True

    def _set_vector(self, database: Database, row: int, vector: Vectors) -> None:
        rounded, signs = _packed(vector)
        database.execute(f"UPDATE {self._items} SET vector = ? WHERE id = ?", (rounded, row))
        database.execute(
            f"UPDATE {self._signs} SET model = ?, signs = ? WHERE id = ?", (self._encoder.model, signs, row)
        )

    def _delete(self, database: Database, which: str, value: str) -> bool:
        rows = [(row["id"],) for row in database.execute(f"SELECT id FROM {self._items} WHERE {which}", (value,))]
        if rows:
            for table in (self._items, self._words, self._signs):
                database.executemany(f"DELETE FROM {table} WHERE rowid = ?", rows)
        return bool(rows)

    def _rebuild(self, database: Database) -> None:
        database.execute(f"INSERT INTO {self._words} ({self._words}) VALUES ('rebuild')")

    def _wipe_as_deleted(self, database: Database, wipes: bool) -> None:
        database.execute(f"INSERT INTO {self._words} ({self._words}, rank) VALUES ('secure-delete', ?)", (int(wipes),))

    def _by_keywords(self, database: Database, query: str, only: str, values: dict[str, object]) -> dict[int, float]:
        matching = f"FROM {self._words} WHERE {self._words} MATCH :words"
        is_common = f"SELECT 1 {matching} LIMIT 1 OFFSET {COMMON_FROM}"
        words = [f'"{term}"' for term in dict.fromkeys(terms(query))][:MAX_QUERY_TERMS]
        telling = [word for word in words if not database.execute(is_common, {"words": word}).fetchone()]
        ranked = f"SELECT rowid, -bm25({self._words}) AS score {matching} {only} ORDER BY score DESC LIMIT :limit"
        rows = database.execute(ranked, values | {"words": " OR ".join(telling) or " AND ".join(words)})
        return {row[0]: row[1] for row in rows}

    def _by_signs(self, database: Database, only: str, values: dict[str, object]) -> list[int]:
        """Every page that is read must be decrypted, so the scan compares only a bit for each dimension."""
        nearest = (
            f"SELECT id FROM {self._signs} WHERE model = :model {only} "
            "ORDER BY vec_distance_hamming(vec_bit(signs), vec_bit(:signs)) LIMIT :limit"
        )
        return [row["id"] for row in database.execute(nearest, values)]


def _item(row: Any) -> Item:
    return Item(row["key"], row["text"], row["grouping"], json.loads(row["data"]))


def _packed(vector: Vectors) -> tuple[bytes, bytes]:
    """A byte for each dimension, and a bit for each."""
    import numpy as np

    return np.rint(vector * 127 / np.abs(vector).max()).astype(np.int8).tobytes(), np.packbits(vector > 0).tobytes()


def _load_extension(database: Database) -> None:
    if not database.execute("SELECT 1 FROM pragma_function_list WHERE name = 'vec_bit'").fetchall():
        import sqlite_vec

        database.enable_load_extension(True)
        sqlite_vec.load(database)
        database.enable_load_extension(False)

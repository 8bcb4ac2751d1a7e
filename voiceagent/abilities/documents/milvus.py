"""Keeps the passages in Milvus, for a collection that has outgrown the store. It mirrors SearchIndex."""

import hashlib
import json
import logging
import os
import threading
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, TypeVar

from voiceagent.core.background import in_background
from voiceagent.core.errors import UserError
from voiceagent.core.masking import redact
from voiceagent.search.encoder import Encoder
from voiceagent.search.index import MAX_QUERY_CHARS
from voiceagent.search.items import Hit, Item, best_of
from voiceagent.search.terms import terms
from voiceagent.text.stems import stored_stem

T = TypeVar("T")
TIMEOUT_S = 10
CANDIDATES = 50


class MilvusIndex:
    """Each data folder and embedding model has a collection of its own, so vectors are never mixed."""

    def __init__(self, uri: str, data_dir: Path, encoder: Encoder) -> None:
        self._uri = uri
        self._encoder = encoder
        self._prefix = f"voiceagent_{_digest(os.path.realpath(data_dir))[:12]}_"
        self._collection = self._prefix + _digest(encoder.model)[:12]
        self.name = _digest(uri + self._collection)
        self._client: Any = None
        self._connecting = threading.Lock()

    async def put(self, items: Sequence[Item]) -> None:
        vectors = await self._encoder.encode([item.text for item in items])
        if vectors is None:
            raise UserError(f"Milvus needs the embedding model. Run `voiceagent models {self._encoder.model}`.")
        rows = [
            {"key": _digest(item.key), "grouping": _digest(item.group), "words": _words(item.text), "vector": vector}
            | {"item": json.dumps([item.key, item.text, item.group, item.data])}
            for item, vector in zip(items, vectors.tolist(), strict=True)
        ]
        await self._call(lambda client: client.upsert(self._collection, rows, timeout=TIMEOUT_S))

    async def remove_group(self, group: str) -> None:
        await self._call(lambda client: client.delete(self._collection, filter=_in_group(group), timeout=TIMEOUT_S))

    async def get(self, keys: Collection[str]) -> list[Item]:
        ids = [*map(_digest, keys)]
        rows = await self._call(lambda client: client.get(self._collection, ids, ["item"], timeout=TIMEOUT_S))
        return [Item(*json.loads(row["item"])) for row in rows]

    async def scrub(self) -> None:
        """Milvus compacts in its own time."""

    async def reindex(self, advance: Callable[[int], object] = lambda count: None) -> None:
        """A new model has a new `name`, for which the documents are read again. This drops what the old one made."""

        def work(client: Any) -> None:
            for other in client.list_collections(timeout=TIMEOUT_S):
                if other.startswith(self._prefix) and other != self._collection:
                    client.drop_collection(other, timeout=TIMEOUT_S)

        await self._call(work)

    async def search(self, query: str, count: int, *, group: str | None = None, words: str = "") -> list[Hit]:
        query, words = redact(query[:MAX_QUERY_CHARS]), redact(words)
        vectors = await self._encoder.encode([query]) if terms(query) else None
        if vectors is None:
            return []

        def work(client: Any) -> list[Hit]:
            options = {"limit": max(count, CANDIDATES), "output_fields": ["item", "vector"], "timeout": TIMEOUT_S}
            options["filter"] = _in_group(group) if group else ""
            near = client.search(self._collection, vectors.tolist(), anns_field="vector", **options)[0]
            worded = client.search(self._collection, [_words(words or query)], anns_field="bm25", **options)[0]
            # Milvus Lite gives BM25 with its sign turned.
            scored = [*((row, 0) for row in near), *((row, abs(row["distance"])) for row in worded)]
            found = {row["entity"]["item"]: (row["entity"]["vector"], bm25) for row, bm25 in scored}
            return [Hit(Item(*json.loads(item)), float(vectors[0] @ v), bm25) for item, (v, bm25) in found.items()]

        return best_of(await self._call(work), count)

    async def close(self) -> None:
        if self._client:
            await in_background(self._client.close)

    async def _call(self, work: Callable[[Any], T]) -> T:
        def call() -> T:
            try:
                import pymilvus
            except ImportError:
                raise UserError("documents.milvus needs an extra: pip install 'voiceagent[milvus]'") from None
            for noisy in ("pymilvus", "grpc"):  # they log a traceback for each error, even one that is handled
                logging.getLogger(noisy).setLevel(logging.CRITICAL)
            try:
                with self._connecting:
                    self._client = self._client or self._connect(pymilvus)
                return work(self._client)
            except Exception as error:  # gRPC's own errors come through too
                reason = getattr(error, "message", None) or error
                raise UserError(f"Milvus at {self._uri} failed: {reason}. Check documents.milvus.") from None

        return await in_background(call)

    def _connect(self, pymilvus: Any) -> Any:
        client = pymilvus.MilvusClient(self._uri, token=os.environ.get("MILVUS_TOKEN", ""), timeout=TIMEOUT_S)
        if not client.has_collection(self._collection, timeout=TIMEOUT_S):
            from voiceagent.search.embedder import shared_embedder

            kinds, schema, indexes = pymilvus.DataType, client.create_schema(), client.prepare_index_params()
            schema.add_field("key", kinds.VARCHAR, max_length=64, is_primary=True)
            schema.add_field("grouping", kinds.VARCHAR, max_length=64)
            schema.add_field("item", kinds.VARCHAR, max_length=65_535)
            schema.add_field("words", kinds.VARCHAR, max_length=65_535, enable_analyzer=True)
            schema.add_field("bm25", kinds.SPARSE_FLOAT_VECTOR)
            schema.add_field("vector", kinds.FLOAT_VECTOR, dim=shared_embedder(self._encoder.model).embed([""]).size)
            schema.add_function(pymilvus.Function("bm25", pymilvus.FunctionType.BM25, ["words"], ["bm25"]))
            indexes.add_index("vector", index_type="AUTOINDEX", metric_type="COSINE")
            indexes.add_index("bm25", index_type="SPARSE_INVERTED_INDEX", metric_type="BM25")
            options = {"schema": schema, "index_params": indexes, "consistency_level": "Strong"}
            client.create_collection(self._collection, timeout=TIMEOUT_S, **options)
        client.load_collection(self._collection, timeout=TIMEOUT_S)
        return client


def _in_group(group: str) -> str:
    return f'grouping == "{_digest(group)}"'


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _words(text: str) -> str:
    """In ASCII, which every Milvus analyser leaves as it is."""
    return " ".join(word if word.isascii() else word.encode().hex() for word in map(stored_stem, terms(text)))

"""Keeps the index in step with the documents that the user has added.

A document's stamp is cleared before its passages are touched, and saved after the last. Only passages with the saved
stamp are ever given out, so after a crash a document is either whole or absent, and the next refresh reads it again.
"""

from __future__ import annotations

import asyncio
import hashlib
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING

from voiceagent.abilities.documents.candidates import titles_of
from voiceagent.abilities.documents.locations import (
    is_a_picture,
    is_upload,
    is_url,
    is_within,
    kind_of,
    load_file,
    name_of,
    scan,
    stamp_of,
)
from voiceagent.abilities.documents.reading.blocks import Unreadable
from voiceagent.abilities.documents.reading.confined import read_confined
from voiceagent.abilities.documents.reading.ocr.scans import can_now_be_read
from voiceagent.abilities.documents.reading.passages import Passage
from voiceagent.abilities.documents.sentences import length
from voiceagent.abilities.documents.things import Things
from voiceagent.core.background import in_background
from voiceagent.core.config import Config
from voiceagent.core.errors import UserError
from voiceagent.core.language import Language
from voiceagent.search.encoder import Encoder
from voiceagent.search.index import SearchIndex
from voiceagent.search.items import Hit, Item
from voiceagent.store.documents import Catalogue, Document
from voiceagent.store.store import Store

if TYPE_CHECKING:
    from voiceagent.abilities.documents.milvus import MilvusIndex

BATCH = 16
PAGE_LASTS_S = 24 * 3600
LOCK_WAIT_S = 3600
IN_THE_STORE = "store"
READERS = "2"  # raised when they come to read better, so that every document is read again
NEIGHBOURS = 10  # passages on either side
LONGEST_SIGN = 30  # letters. A picture in a folder that has no more is a snapshot.
Advance = Callable[[str, float], Awaitable[None]]  # told which document is being read, and what share of it is done


@dataclass(frozen=True)
class Changes:
    to_read: list[str]
    gone: list[str]

    def __bool__(self) -> bool:
        return bool(self.to_read or self.gone)


class Library:
    def __init__(self, config: Config, store: Store) -> None:
        self.catalogue = Catalogue(store)
        self._lock_file = config.data_dir / "documents.lock"
        self.things = Things(Language(config.language))
        encoder = Encoder.of(Language(config.language))
        self._local = SearchIndex(store, "documents", encoder)
        self._milvus: MilvusIndex | None = None
        if config.documents.milvus:
            from voiceagent.abilities.documents import milvus

            self._milvus = milvus.MilvusIndex(config.documents.milvus, config.data_dir, encoder)
        self.index = self._milvus or self._local
        self._kept_in = self._milvus.name if self._milvus else IN_THE_STORE

    async def close(self) -> None:
        if self._milvus:
            await self._milvus.close()

    async def add(self, locations: Collection[str]) -> None:
        """`apply` then reads them. Adding a folder again brings back what was removed from it."""
        removed = [root for root, wanted in (await self.catalogue.roots()).items() if not wanted]
        inside = [root for root in removed if any(is_within(root, location) for location in locations)]
        await self.catalogue.set_roots({**dict.fromkeys(inside), **dict.fromkeys(locations, True)})

    async def remove(self, location: str) -> None:
        """`apply` then erases it."""
        roots = await self.catalogue.roots()
        changes: dict[str, bool | None] = {root: None for root in roots if is_within(root, location)}
        if any(wanted and root != location and is_within(location, root) for root, wanted in roots.items()):
            changes[location] = False
        await self.catalogue.set_roots(changes)

    async def changes(self, *, pages: bool = False) -> Changes:
        """What differs from the index. `pages` includes the web pages that are due to be fetched again."""
        roots, known = await self.catalogue.roots(), await self.catalogue.all()
        stamps = await in_background(lambda: scan(roots)) | await self.catalogue.upload_stamps()
        urls = [root for root in roots if is_url(root)]
        current = {at: one for at, one in known.items() if (one.kept_in, one.read_by) == (self._kept_in, READERS)}
        for at, one in known.items():
            if can_now_be_read(one.problem) or (one.is_passed_over and at in roots):
                current.pop(at, None)
        to_read = [path for path, stamp in stamps.items() if path not in current or current[path].stamp != stamp]
        if pages:
            to_read += [url for url in urls if url not in current or time.time() - current[url].read_at > PAGE_LASTS_S]
        return Changes(to_read, [location for location in known if location not in stamps and location not in urls])

    @asynccontextmanager
    async def locked(self, waiting: Callable[[], object] | None = None) -> AsyncIterator[bool]:
        """One process writes at a time. Gives False if another is, unless there is a `waiting` to tell of a wait."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._lock_file, blocking=False)
        for attempt in range(LOCK_WAIT_S * 5):
            try:
                lock.acquire()
                break
            except Timeout:
                if waiting is None:
                    break
                if attempt == 5:
                    waiting()
                await asyncio.sleep(0.2)
        else:
            raise UserError("Another voiceagent is still reading documents. Stop it, or try again later.")
        try:
            yield lock.is_locked
        finally:
            lock.release()

    async def apply(self, changes: Changes, advance: Advance) -> AsyncGenerator[Document, None]:
        """Under `locked`. Yields each document once it is safely in the index, or has failed."""
        for location in changes.gone:
            await self._clear(location)
            await self.catalogue.forget(location)
        if changes.gone:
            await self.index.scrub()
        for location in changes.to_read:
            await advance(location, 0)
            document = await (self._read_url if is_url(location) else self._read_file)(location, advance)
            document = replace(document, kept_in=self._kept_in, read_at=time.time(), read_by=READERS)
            await self.catalogue.save(document)
            yield document

    async def search(self, query: str, count: int, words: str = "", location: str | None = None) -> list[Hit]:
        return await self.current(await self.index.search(query, count, group=location, words=words))

    async def current(self, hits: Sequence[Hit]) -> list[Hit]:
        """Without the passages of any file that has changed or gone since it was read."""
        known = [await self.catalogue.get(location) for location in {hit.item.group for hit in hits}]
        stamps = await in_background(
            lambda: {one.location: one.stamp for one in known if one and _is_as_it_was_read(one)}
        )
        return [hit for hit in hits if stamps.get(hit.item.group) == hit.item.data["stamp"]]

    async def section_of(self, hit: Hit) -> list[Hit]:
        """It and its neighbours under its heading, in order."""
        location, _, number = hit.item.key.rpartition("#")
        keys = [f"{location}#{at}" for at in range(int(number) - NEIGHBOURS, int(number) + NEIGHBOURS + 1)]
        found = {item.key: Hit(item, 0, 0) for item in await self.index.get(keys)} | {hit.item.key: hit}
        heading = hit.item.data["heading"]
        runs = groupby((found[key] for key in keys if key in found), key=lambda one: heading in titles_of(one))
        return next(run for _, group in runs if hit in (run := list(group)))

    async def _read_file(self, path: str, advance: Advance) -> Document:
        if is_upload(path):
            stamp, raw = await self.catalogue.upload(path)
            return await self._take_in(path, stamp, lambda: (raw, kind_of(path) or "text"), advance)
        stamp = await in_background(lambda: stamp_of(path) or "")
        return await self._take_in(path, stamp, lambda: load_file(path), advance)

    async def _read_url(self, url: str, advance: Advance) -> Document:
        from voiceagent.abilities.documents.web import Unreachable, load_url

        before = await self.catalogue.get(url)
        before = before if before and before.kept_in == self._kept_in else Document(url)
        try:
            raw, kind = await load_url(url)
        except Unreachable as error:
            return replace(before, problem=str(error))
        except Unreadable as error:
            await self._clear(url)
            return Document(url, problem=str(error))
        is_whole = before.passages and before.read_by == READERS and not before.problem
        if (stamp := hashlib.sha256(raw).hexdigest()) == before.stamp and is_whole:
            return before
        return await self._take_in(url, stamp, lambda: (raw, kind), advance)

    async def _take_in(
        self, location: str, stamp: str, load: Callable[[], tuple[bytes, str]], advance: Advance
    ) -> Document:
        await self._clear(location)
        try:
            passages, problem = await read_confined(*await in_background(load))
        except Unreadable as error:
            passages, problem = [], str(error)
        is_a_snapshot = is_a_picture(location) and sum(length(one.text) for one in passages) <= LONGEST_SIGN
        if is_a_snapshot and location not in await self.catalogue.roots():
            return Document(location, stamp)
        if not passages:
            return Document(location, stamp, problem=problem)
        subject = await in_background(lambda: self.things.subject_of(name_of(location), passages))
        for at in range(0, len(passages), BATCH):
            await self.index.put(_items(location, stamp, subject or name_of(location), at, passages))
            await advance(location, min(1, (at + BATCH) / len(passages)))
        return Document(location, stamp, passages=len(passages), problem=problem, subject=subject)

    async def _clear(self, location: str) -> None:
        before = await self.catalogue.get(location)
        await self.catalogue.save(Document(location, kept_in=self._kept_in))
        if before:
            await self._local.remove_group(location)
        if before and self._milvus:
            await self._milvus.remove_group(location)


def _is_as_it_was_read(document: Document) -> bool:
    return is_url(document.location) or is_upload(document.location) or stamp_of(document.location) == document.stamp


def _items(location: str, stamp: str, name: str, first: int, passages: Sequence[Passage]) -> list[Item]:
    """One batch. The document's name and the headings are searched too: "Warranty" alone does not say of what."""
    items = []
    for number, passage in enumerate(passages[first : first + BATCH], first):
        is_new = any(map(str.isalpha, name)) and name.casefold() not in " ".join(passage.headings).casefold()
        titles = ", ".join([name] * is_new + list(passage.headings[-3:]))
        titles += "\n" * bool(titles)
        data = {"stamp": stamp, "starts": len(titles), "page": passage.page, "heading": "".join(passage.headings[-1:])}
        opens = passage.headings != passages[number - 1].headings  # its section
        data |= {key: it for key, it in (("cells", passage.cells), ("steps", passage.steps), ("opens", opens)) if it}
        items.append(Item(f"{location}#{number}", titles + passage.text, location, data))
    return items

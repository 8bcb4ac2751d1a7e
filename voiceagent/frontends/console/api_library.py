"""Endpoints for documents and memory."""

import asyncio
import os
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field

from voiceagent.abilities.documents.locations import is_upload, is_within, kind_of, spoken_name
from voiceagent.abilities.documents.reading.blocks import Unreadable
from voiceagent.abilities.documents.reading.formats import KINDS, check_size
from voiceagent.abilities.memory.facts import MAX_FACT_CHARS, style_of
from voiceagent.abilities.memory.forgetting import Erasure
from voiceagent.frontends.console.endpoint import AppHub, Body, JsonRoute, read_body
from voiceagent.frontends.console.hub import Hub
from voiceagent.frontends.console.outbox import Json
from voiceagent.frontends.console.parts import Refused
from voiceagent.frontends.console.search import text_search
from voiceagent.store.documents import UPLOADS, Catalogue, Document
from voiceagent.store.memories import Memory

MAX_UPLOAD_BYTES = 20_000_000
MAX_NAME_BYTES = 200
MAX_LISTED = 200  # memories
REMOVE_WAIT_S = 30
UPLOAD = {"required": True, "content": {"application/octet-stream": {}}}
router = APIRouter(route_class=JsonRoute)


class Correction(Body):
    text: str = Field(min_length=1, max_length=MAX_FACT_CHARS)


async def _documents(hub: Hub) -> dict[str, Document]:
    catalogue = Catalogue(hub.parts.store)
    known = {location: one for location, one in (await catalogue.all()).items() if not one.is_passed_over}
    roots = await catalogue.roots()
    unread = [root for root, wanted in roots.items() if wanted and not any(is_within(one, root) for one in known)]

    def as_document(root: str) -> Document:
        is_there = is_upload(root) or os.path.isfile(root)
        return Document(root, problem="" if is_there else "it is missing, or has no documents in it.")

    return known | await asyncio.to_thread(lambda: {root: as_document(root) for root in unread})


@router.get("/api/documents")
async def list_documents(hub: AppHub) -> Json:
    """The documents, and whether each is still being read, or why it could not be."""
    documents = [
        {"location": one.location, "name": spoken_name(one.location), "passages": one.passages, "problem": one.problem}
        | {"reading": not (one.stamp or one.problem), "uploaded": is_upload(one.location)}
        for one in (await _documents(hub)).values()
    ]
    if any(one["reading"] for one in documents) and (knowledge := await hub.parts.shelf.open()):
        knowledge.refresh(pages=False)  # it may have been busy when they came
    return {"documents": documents, "max_bytes": MAX_UPLOAD_BYTES, "suffixes": list(KINDS)}


@router.put("/api/documents/{name}", openapi_extra={"requestBody": UPLOAD})
async def add_document(hub: AppHub, name: str, upload: Request) -> Json:
    """Keep a file in the store, and read it in the background. A name that is taken is refused."""
    if len(name.encode(errors="replace")) > MAX_NAME_BYTES or not name.isprintable() or name.startswith((".", "~$")):
        raise Refused(400, f"Give the file a plain name, of up to {MAX_NAME_BYTES} bytes.")
    if set(name) & set("/\\:") or not (kind := kind_of(name)):
        raise Refused(400, f"Only files that end in {', '.join(KINDS)} can be read, with no / \\ or : in the name.")
    content = await read_body(upload, MAX_UPLOAD_BYTES)
    try:
        check_size(kind, len(content))
    except Unreadable as error:
        raise Refused(413, f"{name} cannot be read: {error}") from None
    if not await Catalogue(hub.parts.store).add_upload(UPLOADS + name, content):
        raise Refused(409, f"There is a document named {name} already. Remove it first, or rename this one.")
    return await list_documents(hub)


@router.delete("/api/documents")
async def remove_document(hub: AppHub, location: str = "") -> Json:
    """Erase a document from the index. An upload goes from the store too; no file is touched."""
    if location not in await _documents(hub) or not (knowledge := await hub.parts.shelf.open()):
        raise Refused(404, "There is no such document.")
    try:
        async with asyncio.timeout(REMOVE_WAIT_S):
            await knowledge.remove(location)
    except TimeoutError:
        raise Refused(503, "Documents are still being read. Try again when that is over.") from None
    await hub.drop_removed_documents()
    return await list_documents(hub)


@router.get("/api/memories")
async def list_memories(
    hub: AppHub, kind: str = "", search: Annotated[str, Query(max_length=200)] = "", link: str = ""
) -> Json:
    """The latest 200 memories of a `kind` that have the words of `search` and are linked to `link`."""
    memory = hub.parts.memory
    await memory.saved()
    everything, library = await memory.library.memories.all(), memory.library
    stems = {link, *library.words.terms(link)}
    linked = {one for _, _, one in await library.memories.linked(list(stems), len(everything))}
    linked |= {one.id for one in await library.memories.unindexed(len(everything))} if link else set()
    texts = {one.id: one.text for one in everything}
    room = hub.parts.home.find_area(search)

    def links_of(one: Memory) -> dict[str, str]:
        """Each is a stem, with the word as it was said. One that no word stands for is not shown."""
        said = library.words.words(" ".join([*map(str, one.data.get("about", ())), one.text]))
        return {entity: said[entity] for entity, _ in library.links_of(one) if entity in said}

    def view(one: Memory) -> Json:
        facts = {"id": one.id, "kind": one.kind, "text": one.text, "time": one.time, "told": one.told}
        sources = [texts[source] for source in one.data.get("sources", ()) if source in texts]
        return facts | {
            "until": one.until,
            "archived": one.archived,
            "links": sorted(links_of(one).values()),
            "sources": sources,
        }

    def find() -> Json:
        found = [m for m in reversed(everything) if kind in ("", m.kind)]
        if search:
            tests = [text_search(one, library.words) for one in (search, *((room.name, *room.aliases) if room else ()))]
            found = [m for m in found if any(fits(m.text) for fits in tests)]
        found = [m for m in found if not link or (m.id in linked and stems & links_of(m).keys())]
        return {"memories": [view(one) for one in found[:MAX_LISTED]], "total": len(found), "is_on": memory.is_on}

    return await asyncio.to_thread(find)


async def _memory(hub: Hub, memory_id: str) -> Memory:
    if found := await hub.parts.memory.library.memories.get([memory_id]):
        return found[0]
    raise Refused(404, "There is no such memory.")


@router.put("/api/memories/{memory:path}")
async def correct_memory(hub: AppHub, memory: str, body: Correction) -> Json:
    """Reword a fact. Open conversations end, since they may hold the old words."""
    long_term, fact = hub.parts.memory, await _memory(hub, memory)
    words = long_term.library.words
    if fact.kind != "fact":
        raise Refused(400, "Only a fact can be corrected. Anything else can be deleted.")
    if words.is_secret(body.text):
        raise Refused(400, hub.parts.language.say("memory.secret"))
    data = {key: value for key, value in {**fact.data, "style": style_of(body.text, words)}.items() if value}
    await long_term.library.memories.put([replace(fact, text=hub.parts.without_pin(body.text), data=data, told=True)])
    long_term.end_conversations()
    await long_term.refresh()
    hub.keep_in_step()
    return {}


@router.delete("/api/memories/{memory:path}")
async def delete_memory(hub: AppHub, memory: str) -> Json:
    """Erase a memory for good, as "forget" does: with the words that it came from. Open conversations end."""
    await hub.parts.memory.erase(Erasure([await _memory(hub, memory)]))
    hub.keep_in_step()
    return {}

"""What a request to forget covers, and erasing it everywhere that it is stored."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from voiceagent.memory.answers import readings
from voiceagent.memory.claims import Terms, claim_of
from voiceagent.memory.library import Library
from voiceagent.memory.vocabulary import Vocabulary
from voiceagent.store.journal import Journal
from voiceagent.store.memories import Memory

FOR_EVER = (float("-inf"), float("inf"))


@dataclass(frozen=True)
class Erasure:
    memories: Sequence[Memory] = ()
    topic: Terms = frozenset()  # whatever else was said with all of these words goes too
    period: tuple[float, float] | None = None  # all of that time goes, with its part of the journal
    restore: bool = False  # the facts that these replaced hold again


async def about(library: Library, topic: str, *, wide: bool) -> Erasure:
    """The memories with all the topic's words. Unless it is `wide`, "my birthday" spares "Tom's birthday"."""
    words, everything = library.words, await library.memories.all()

    def find() -> Erasure:
        if not (terms := words.terms(topic)):
            return Erasure()
        claims = {memory.id: claim_of(memory.text, words) for memory in everything if memory.kind == "fact"}
        wanted = readings(terms, list(claims.values())) if wide else [terms]
        found = [m for m in everything if m.kind != "routine" and any(w <= words.terms(m.text) for w in wanted)]
        if not wide and words.find("mine", topic):
            others = {key for key, c in claims.items() if not c.mine or (c.subject - terms) & c.people}
            owned = {key for key in others if words.find("owner", claims[key].text)}
            found = [memory for memory in found if memory.id not in owned]
        return Erasure(found, terms)

    return await asyncio.to_thread(find)


async def erase(library: Library, journal: Journal, erasure: Erasure) -> int:
    """The journal goes first, so that a crash in between leaves the request something to find again."""
    words, everything = library.words, await library.memories.all()
    ids = {memory.id for memory in erasure.memories}
    if erasure.period:
        ids |= {memory.id for memory in everything if erasure.period[0] <= memory.time < erasure.period[1]}
    if not (erasure.restore or erasure.period):
        ids |= _earlier_versions(ids, everything)
    going = [memory for memory in everything if memory.id in ids]
    topics = {erasure.topic, *(t for m in going if m.kind == "fact" for t in _telling(m, words))} - {frozenset()}
    said = {memory.text for memory in going}

    def tells_of_it(text: str) -> bool:
        terms = words.terms(text) if topics else frozenset()
        return any(topic <= terms for topic in topics)

    ids |= await asyncio.to_thread(lambda: {m.id for m in everything if m.kind == "episode" and tells_of_it(m.text)})
    await journal.forget(erasure.period, lambda text: (not erasure.period and text in said) or tells_of_it(text))
    return await library.erase(ids, restore=erasure.restore)


def _earlier_versions(ids: set[str], everything: Sequence[Memory]) -> set[str]:
    found = set(ids)
    for memory in reversed(everything):
        if memory.data.get("replaced_by") in found:
            found.add(memory.id)
    return found


def _telling(fact: Memory, words: Vocabulary) -> list[Terms]:
    """Words that give the fact away. One alone would take too much with it."""
    claim = claim_of(fact.text, words)
    return [terms for terms in (claim.terms, claim.subject) if len(terms) > 1]

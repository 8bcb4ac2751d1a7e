"""What a request to forget covers, and erasing it everywhere that it is stored."""

import asyncio
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from voiceagent.abilities.memory.answers import readings
from voiceagent.abilities.memory.facts import Terms, claim_of
from voiceagent.abilities.memory.library import Library
from voiceagent.abilities.memory.vocabulary import Vocabulary
from voiceagent.store.journal import Journal
from voiceagent.store.memories import Memory, count_upheaval
from voiceagent.store.misses import reply_in
from voiceagent.store.store import Database
from voiceagent.store.usual import forget_usual
from voiceagent.text.times.periods import Period

FOR_EVER = (float("-inf"), float("inf"))


@dataclass(frozen=True)
class Erasure:
    memories: Sequence[Memory] = ()
    topic: Terms = frozenset()  # whatever else was said with all of these words goes too
    period: tuple[float, float] | None = None  # all that was said in that time goes, with its part of the journal
    restore: bool = False  # the facts that these replaced hold again
    turns: Collection[str] | None = None  # of a conversation: their words go from the journal


async def during(library: Library, period: Period) -> Erasure:
    span = (period.start, period.end)
    return Erasure([m for m in await library.memories.between(*span) if _is_of(span, m)], period=span, restore=True)


async def about(library: Library, topic: str, *, wide: bool) -> Erasure:
    """The memories with all the topic's words. Unless it is `wide`, "my birthday" spares "Tom's birthday"."""
    words, everything = library.words, await library.memories.all()

    def find() -> Erasure:
        if not (terms := words.terms(topic)):
            return Erasure()
        claims = {memory.id: claim_of(memory.text, words) for memory in everything if memory.kind == "fact"}
        wanted = readings(terms, list(claims.values())) if wide else [terms]
        found = [m for m in everything if m.kind != "routine" and any(w <= words.terms(_said(m)) for w in wanted)]
        if not wide and words.find("mine", topic):
            others = {key for key, c in claims.items() if not c.mine or (c.subject - terms) & c.people}
            owned = {key for key in others if words.find("owner", claims[key].text)}
            found = [memory for memory in found if memory.id not in owned]
        return Erasure(found, terms)

    return await asyncio.to_thread(find)


async def erase(library: Library, journal: Journal, erasure: Erasure) -> int:
    """The journal goes first, so that a crash in between leaves the request something to find again."""
    everything, ids = await library.memories.all(), {memory.id for memory in erasure.memories}
    if erasure.period:
        ids |= {memory.id for memory in everything if _is_of(erasure.period, memory)}
        await journal.forget(erasure.period, lambda _: False)
    elif erasure.turns is not None:
        await journal.forget_words(erasure.turns)
    else:
        ids = ids if erasure.restore else _earlier_versions(ids, everything)
        going = [memory for memory in everything if memory.id in ids]
        tells = await asyncio.to_thread(_teller, erasure.topic, going, library.words)
        ids |= await asyncio.to_thread(lambda: {m.id for m in everything if m.kind == "episode" and tells(_said(m))})
        said = {memory.text for memory in going}
        await journal.forget(None, lambda text: text in said or tells(text))

    def also(database: Database) -> None:
        if erasure.period:
            forget_usual(database, erasure.period)
        count_upheaval(database)

    return await library.erase(ids, restore=erasure.restore, also=also)


def _said(memory: Memory) -> str:
    return f"{memory.text} {reply_in(memory)}".rstrip()


def _is_of(period: tuple[float, float], memory: Memory) -> bool:
    """A routine that was taught belongs to no day: it goes only by its name, or with everything."""
    is_taught = memory.kind == "routine" and not memory.data.get("recipe")
    return period == FOR_EVER or (period[0] <= memory.time < period[1] and not is_taught)


def _teller(topic: Terms, going: Sequence[Memory], words: Vocabulary) -> Callable[[str], bool]:
    """Whether a text has all the words of the topic, or of a fact that is going."""
    topics = {topic, *(terms for m in going if m.kind == "fact" for terms in _telling(m, words))} - {frozenset()}
    counts = Counter(term for terms in topics for term in terms)
    by_rarest: dict[str, list[Terms]] = {}  # so that no text is compared with every fact
    for terms in topics:
        by_rarest.setdefault(min(terms, key=counts.__getitem__), []).append(terms)

    def tells(text: str) -> bool:
        terms = words.terms(text) if topics else frozenset()
        return any(wanted <= terms for term in terms for wanted in by_rarest.get(term, ()))

    return tells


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

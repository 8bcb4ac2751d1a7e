"""Searches memories of every kind, and ranks them by relevance, recency and use.

A remark means little alone, so it also draws on its neighbours, its conversation, its links and its time.
"""

import asyncio
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from voiceagent.abilities.memory.answers import readings
from voiceagent.abilities.memory.facts import claim_of
from voiceagent.abilities.memory.library import Library
from voiceagent.abilities.memory.vocabulary import Vocabulary
from voiceagent.core.history import SILENCE_S
from voiceagent.search.index import MAX_QUERY_CHARS
from voiceagent.store.memories import Memory
from voiceagent.text.times.periods import Period, period_in

CANDIDATES = 300
MAX_LINKED = 20_000
DAY_S = 24 * 3600
HALF_LIFE_S = 30 * DAY_S
FULL_CHARS = 400

# Fitted on three LoCoMo conversations; docs/developers/measurements.md has the scores.
KEYWORDS, LIKENESS = 0.52, 0.8
PROMPTED = 0.5  # of the relevance of a question that it answers
NEARBY = 0.15  # of that of the remark after it, and of the speaker's own before it
CONVERSATION = 1.1  # of that of the best remark in its conversation
SPEAKER = 0.52
IN_PERIOD, JUST_AFTER = 0.9, 0.3
SUBSTANCE = 0.2  # for each e-fold of length
TELLS_WHEN = 0.38
# Set by judgement: they decide between memories that are about equally relevant.
LINKED = 0.1
STANDING = 0.15
FACT = 0.25
OUTDATED = -0.4


@dataclass(frozen=True)
class Ranked:
    memory: Memory
    score: float
    likeness: float


def standing(memory: Memory, now: float) -> float:
    """From 0 to 1, by recency and use."""
    recency = math.pow(0.5, max(0, now - max(memory.time, memory.used or 0)) / HALF_LIFE_S)
    return (recency + memory.uses / (memory.uses + 2)) / 2


async def search(library: Library, query: str, count: int) -> list[Ranked]:
    """The best `count` of those that are indexed, relevant or not, archived ones too."""
    words, query = library.words, query[:MAX_QUERY_CHARS]
    if not any(character.isalnum() for character in query):
        return []
    period = await asyncio.to_thread(period_in, query, words.language, datetime.now())
    written, facts = words.words(query), await library.facts()
    followed = await asyncio.to_thread(lambda: readings(frozenset(written), [claim_of(f.text, words) for f in facts]))
    terms = frozenset().union(*followed)
    links = await library.memories.linked(terms, MAX_LINKED)
    # A speaker's name is in all that they said and in much that was said to them, so it goes by links alone.
    speakers = {entity for entity, role, _ in links if role == "speaker"}
    wanted = [word for term, word in written.items() if term not in speakers] + sorted(terms - written.keys())
    text = (
        " ".join(wanted)
        if wanted and words.language.say("general.space")
        else " ".join([query, *terms - written.keys()])
    )
    hits = await library.index.search(text, max(CANDIDATES, count))
    most = max((hit.keywords for hit in hits), default=0) or 1
    relevance = {hit.item.key: KEYWORDS * hit.keywords / most + LIKENESS * max(0, hit.likeness) for hit in hits}
    then = (await library.memories.between(period.start, period.end))[-CANDIDATES:] if period else []
    memories = await library.memories.around([*relevance, *(memory.id for memory in then)], 2)
    spoke, linked = ({memory for _, role, memory in links if role == kind} for kind in ("speaker", "about"))
    asks_when, now = bool(words.find("asked.when", query)), time.time()

    def rank() -> list[Ranked]:
        likeness = {hit.item.key: hit.likeness for hit in hits}
        ranked = []
        for talk in _conversations(memories):
            scores = [relevance.get(memory.id, 0) for memory in talk]
            best = max(scores)
            for at, memory in enumerate(talk):
                score = scores[at] + CONVERSATION * best + _from_neighbours(talk, scores, at)
                score += SPEAKER * (memory.id in spoke) + LINKED * (memory.id in linked)
                score += _own_worth(memory, now) + _timeliness(memory, period, asks_when, words)
                ranked.append(Ranked(memory, score, likeness.get(memory.id, 0)))
        return sorted(ranked, key=lambda one: -one.score)[:count]

    return await asyncio.to_thread(rank)


def _conversations(memories: Sequence[Memory]) -> Iterator[list[Memory]]:
    """Anything but an episode stands alone."""
    talk: list[Memory] = []
    for memory in memories:
        if memory.kind != "episode":
            yield [memory]
            continue
        if talk and abs(memory.time - talk[-1].time) > SILENCE_S:
            yield talk
            talk = []
        talk.append(memory)
    if talk:
        yield talk


def _from_neighbours(talk: Sequence[Memory], scores: Sequence[float], at: int) -> float:
    if "route" in talk[at].data:  # said to the assistant, and so no answer to the words before
        return 0
    is_an_answer = at > 0 and any(mark in talk[at - 1].text for mark in "?？")
    near = [scores[other] for other in (at - 2, at + 1) if 0 <= other < len(talk)]
    return PROMPTED * scores[at - 1] * is_an_answer + NEARBY * sum(near)


def _own_worth(memory: Memory, now: float) -> float:
    length = min(len(memory.text), FULL_CHARS) if memory.kind == "episode" and "route" not in memory.data else 100
    worth = SUBSTANCE * math.log(length / 100) + STANDING * standing(memory, now) + FACT * (memory.kind != "episode")
    return worth + OUTDATED * (memory.until is not None) + OUTDATED / 4 * memory.archived


def _timeliness(memory: Memory, period: Period | None, asks_when: bool, words: Vocabulary) -> float:
    score = TELLS_WHEN if asks_when and words.find("dated", memory.text) else 0
    if period and period.start <= memory.time < period.end + 7 * DAY_S:  # things are often told a few days later
        score += IN_PERIOD if memory.time < period.end else JUST_AFTER
    return score

"""The work after a conversation: extraction, merging, compression, indexing and decay.

Each step is one transaction that also marks its episodes, so after a crash it is either done or done again.
"""

import asyncio
import json
import logging
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

from voiceagent.abilities.memory.facts import MAX_FACT_CHARS, statements_in
from voiceagent.abilities.memory.library import Library
from voiceagent.core.history import SILENCE_S
from voiceagent.core.masking import mask
from voiceagent.llm.service import Llm, LlmUnavailable
from voiceagent.store.memories import Memory, Stage, read, write
from voiceagent.store.store import Database

log = logging.getLogger(__name__)
AT_ONCE = 200  # episodes in one transaction
MAX_PROMPT_CHARS = 3000
MAX_KNOWN = 12
MAX_EXTRACTED = 10
LLM_TIMEOUT_S = 120
EPISODE_LASTS_S = 90 * 24 * 3600
GROUNDED = 0.7  # the share of an extracted fact's words that the user must have said


async def read_by_patterns(library: Library) -> None:
    """Quick, and it loads no model."""
    while await library.store.write(partial(_read_some, library)):
        pass


def _read_some(library: Library, database: Database) -> bool:
    episodes = read(database, "stage < 2 AND stage = 0 ORDER BY time LIMIT ?", AT_ONCE)
    for episode in episodes:
        is_talk = episode.data.get("route") in ("llm", "none", "knowledge")
        for text in statements_in(episode.text, library.words) if is_talk else ():
            library.merge(database, Memory("fact", text, {"sources": [episode.id]}, time=episode.time, told=False))
        write(database, [replace(episode, stage=Stage.READ if is_talk else Stage.DONE)])
    return bool(episodes)


async def compress(library: Library) -> None:
    """A command that was repeated on one day becomes one episode, at its last time, with a count."""
    latest: dict[tuple[date, str], Memory] = {}
    merged, repeats = set(), []
    for episode in await library.memories.unindexed(AT_ONCE * 5, "episode"):
        if episode.data.get("route") == "command" and "miss" not in episode.data:
            key = (date.fromtimestamp(episode.time), library.words.bare(episode.text).casefold())
            if earlier := latest.get(key):
                episode = replace(episode, uses=episode.uses + earlier.uses + 1)
                merged.add(key)
                repeats.append(earlier.id)
            latest[key] = episode
    if repeats:
        await library.merge_episodes([latest[key] for key in merged], repeats)


async def read_by_llm(library: Library, llm: Llm | None) -> None:
    """With no capable model the patterns have the last word. If one fails, its episodes wait for the next batch."""
    try:
        if llm and not llm.has_tools:
            llm = None
        while waiting := await library.memories.at_stage(Stage.READ, AT_ONCE):
            episodes = _first_conversation(waiting) if llm else waiting
            known = await _related_facts(library, episodes) if llm else []
            found = await _ask(llm, library, episodes, known) if llm else {}
            await library.store.write(partial(_keep, library, episodes, known, found))
    except (LlmUnavailable, TimeoutError) as error:
        log.debug("The conversation could not be read for facts. %r", error)


def _first_conversation(episodes: Sequence[Memory]) -> list[Memory]:
    first, size = [episodes[0]], len(episodes[0].text)
    for episode in episodes[1:]:
        if episode.time - first[-1].time > SILENCE_S or (size := size + len(episode.text)) > MAX_PROMPT_CHARS:
            break
        first.append(episode)
    return first


async def _related_facts(library: Library, episodes: Sequence[Memory]) -> list[Memory]:
    words = library.words
    said = words.terms(" ".join(episode.text for episode in episodes))
    facts = [fact for fact in await library.facts() if not words.is_private(fact.text)]
    return [fact for fact in facts if words.terms(fact.text) & said][-MAX_KNOWN:]


async def _ask(llm: Llm, library: Library, episodes: Sequence[Memory], known: Sequence[Memory]) -> dict[str, Any]:
    given = {"known": {at: fact.text for at, fact in enumerate(known, 1)}, "said": [e.text for e in episodes]}
    messages = [
        {"role": "system", "content": library.words.language.say("memory.extract")},
        {"role": "user", "content": mask(json.dumps(given, ensure_ascii=False))},
    ]
    async with asyncio.timeout(LLM_TIMEOUT_S), aclosing(llm.stream(messages, [])) as deltas:
        answer = "".join([delta async for delta in deltas if isinstance(delta, str)])
    try:
        return dict(json.loads(answer[answer.find("{") : answer.rfind("}") + 1]))
    except (ValueError, RecursionError):
        return {}


def _keep(
    library: Library, episodes: Sequence[Memory], known: Sequence[Memory], found: dict[str, Any], database: Database
) -> None:
    words, ids = library.words, [episode.id for episode in episodes]
    still = read(database, "stage = 1 AND id IN (SELECT value FROM json_each(?))", json.dumps(ids))
    if len(still) < len(ids):  # some were forgotten meanwhile, so the rest are read again without them
        return
    write(database, [replace(episode, stage=Stage.DONE) for episode in still])
    facts = found.get("facts")
    for fact in facts[:MAX_EXTRACTED] if isinstance(facts, list) else ():
        text, number = (fact.get("text"), fact.get("replaces")) if isinstance(fact, dict) else (fact, None)
        if not isinstance(text, str) or not _may_be_kept(text, library):
            continue
        terms = words.terms(text)
        source = max(reversed(episodes), key=lambda episode: len(terms & words.terms(episode.text)))
        said = words.terms(" ".join(episode.text for episode in episodes))
        if terms and len(terms & said) >= GROUNDED * len(terms) and words.people(text) <= said:
            old = [k.id for at, k in enumerate(known, 1) if str(at) == str(number) and words.terms(k.text) & terms]
            new = Memory("fact", words.bare(text), {"sources": [source.id]}, time=source.time, told=False)
            library.merge(database, new, old)
    summary = found.get("summary")
    if len(ids) > 1 and isinstance(summary, str) and _may_be_kept(summary, library):
        data = {"sources": ids, "summary": True}
        write(database, [Memory("episode", summary.strip(), data, time=episodes[-1].time, told=False)])


def _may_be_kept(text: str, library: Library) -> bool:
    return 0 < len(text.strip()) <= MAX_FACT_CHARS and text.isprintable() and not library.words.is_private(text)

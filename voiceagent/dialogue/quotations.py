"""Finds the replies that hold words of a document."""

from collections.abc import Collection, Iterable

from voiceagent.core.history import Exchange
from voiceagent.core.turn import Turn


def quoting(turns: Iterable[Exchange | Turn], documents: Collection[str], *, was_seen: bool = False) -> set[str]:
    """The IDs of those that cite one, that say such a reply again, or that an LLM wrote once it had seen one."""
    found: dict[str, str] = {}
    for turn in turns:
        reply = turn.reply.strip()
        cites = any(source["source"] in documents for source in turn.sources)
        repeats = bool(reply) and any(said and (said in reply or said.startswith(reply)) for said in found.values())
        if cites or repeats or (turn.route == "llm" and (found or was_seen)):
            found[turn.id] = reply
    return set(found)

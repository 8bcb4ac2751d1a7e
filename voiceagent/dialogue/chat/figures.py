"""Keeps an LLM that answers from documents to the numbers that are in them."""

import re
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing

from voiceagent.text.words import Splitter

_CLAUSE = re.compile(r".*?(?:[,;:.!?]\s|[，；：。！？\n])", re.DOTALL)


async def with_true_figures(
    pieces: AsyncGenerator[str, None], sources: Iterable[str], otherwise: str, splitter: Splitter
) -> AsyncGenerator[str, None]:
    """A clause at a time. At the first with a number of its own, the document's words are said `otherwise`."""

    def numbers(text: str) -> set[float]:
        return {abs(word.number) for word in splitter.split(text) if word.number is not None}

    known, held = numbers("\n".join([*sources, otherwise])), ""
    async with aclosing(pieces):
        async for piece in pieces:
            held += piece
            while clause := _CLAUSE.match(held):
                if not numbers(clause[0]) <= known:
                    yield otherwise
                    return
                held = held[clause.end() :]
                yield clause[0]
    if held:
        yield held if numbers(held) <= known else otherwise

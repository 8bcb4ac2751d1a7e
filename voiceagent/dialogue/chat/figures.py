"""Keeps an LLM that answers from documents to the numbers that are in them."""

from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing

from voiceagent.dialogue.chat.claims import SENTENCE
from voiceagent.text.words import Splitter


async def with_true_figures(
    pieces: AsyncGenerator[str, None], sources: Iterable[str], otherwise: str, splitter: Splitter
) -> AsyncGenerator[str, None]:
    """A sentence at a time. At the first with a number of its own, the document's words are said `otherwise`."""

    def numbers(text: str) -> set[float]:
        return {word.number for word in splitter.split(text) if word.number is not None}

    known, held = numbers("\n".join([*sources, otherwise])), ""
    async with aclosing(pieces):
        async for piece in pieces:
            held += piece
            while sentence := SENTENCE.match(held):
                if not numbers(sentence[0]) <= known:
                    yield otherwise
                    return
                held = held[sentence.end() :]
                yield sentence[0]
    if held:
        yield held if numbers(held) <= known else otherwise

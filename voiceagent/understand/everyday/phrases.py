"""Cuts a sentence down to what it asks, and into the phrases of a small vocabulary."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from voiceagent.understand.roles import COURTESY
from voiceagent.understand.templates import expand
from voiceagent.understand.topic import Utterance
from voiceagent.understand.words import Splitter, Word, longest


class Trimmed(NamedTuple):
    words: Sequence[Word]
    text: str


def trimmings(utterance: Utterance) -> Iterator[Trimmed]:
    """The sentence with more and more politeness taken off its start. "Be" is padding, but not in "be quieter"."""
    tags, text = utterance.tags, utterance.text
    inner = [at for at, tag in enumerate(tags) if tag.role not in COURTESY] or [0, len(tags) - 1]
    for end in range(inner[-1] + 1, len(tags) + 1):
        for start in range(inner[0] + 1):
            begin = tags[start - 1].words[-1].end if start else 0
            finish = tags[end].words[0].start if end < len(tags) else len(text)
            yield Trimmed([word for tag in tags[start:end] for word in tag.words], text[begin:finish])


class Term(NamedTuple):
    """A phrase of a topic's own vocabulary, as it stands in a sentence."""

    role: str  # empty for a word that is not in the vocabulary
    meaning: str
    words: Sequence[Word]


class Vocabulary:
    def __init__(self, roles: Mapping[str, Mapping[str, Sequence[str]]], splitter: Splitter) -> None:
        self._senses = {
            splitter.phrase(text): (role, meaning)
            for role, meanings in roles.items()
            for meaning, templates in meanings.items()
            for template in templates
            for text in expand(template)
        }
        self._most = max(map(len, self._senses), default=0)

    def read(self, words: Sequence[Word]) -> list[Term]:
        """The longest phrase wins."""
        texts, phrases, at = [word.text for word in words], [], 0
        while at < len(words):
            size, sense = longest(self._senses, texts, at, self._most)
            phrases.append(Term(*(sense or ("", "")), words[at : at + (size or 1)]))
            at += size or 1
        return phrases

"""The words that say what a text is about, in a form in which they can be compared."""

import re
from collections.abc import Iterable

from voiceagent.core.language import Language
from voiceagent.search.terms import terms
from voiceagent.text.stems import stem as whole_stem

_PAIR = re.compile("[\u3400-\u9fff]{2}")
STEM_LETTERS = 6


def stem(term: str) -> str:
    """Cut short, so that "Australian" finds "Australia" too."""
    return whole_stem(term)[:STEM_LETTERS] if term.isalpha() else term


def stems(text: str) -> set[str]:
    return set(map(stem, terms(text)))


def pattern(language: Language, name: str) -> re.Pattern[str]:
    return re.compile(language.lookup(f"knowledge.patterns.{name}"), re.IGNORECASE)


def any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted(phrases, key=len, reverse=True)
    each = (rf"\b{re.escape(one)}\b" if one.isascii() else re.escape(one) for one in longest_first)
    return re.compile("|".join(each) or "(?!)", re.IGNORECASE)


class Keywords:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._empty = any_of(language.lookup("knowledge.words.empty").split())
        loose = language.lookup("knowledge.words.loose")
        self._loose, self._loose_stems = any_of(loose.split()), stems(" ".join(filter(str.isascii, loose.split())))
        self._alike = [group.split() for group in language.lookup("knowledge.words.alike")]

    def phrases(self, question: str) -> list[str]:
        """What is left between the empty words, as it was written."""
        pieces = re.split(r"[|?？,，。!！]|\.(?!\w)", self._empty.sub("|", question))
        return [phrase for piece in pieces if (phrase := piece.strip(" '’\"")) and terms(phrase)]

    def of(self, question: str) -> set[str]:
        return stems(" ".join(self.phrases(question)))

    def without_loose(self, text: str) -> str:
        return self._loose.sub(" ", text)

    def other_words(self, text: str) -> list[str]:
        """For the things that the text mentions."""
        held = stems(text)
        groups = (group for group in self._alike if any(stem(word) in held for word in group))
        return [word for group in groups for word in group if stem(word) not in held]

    def held_by(self, text: str) -> set[str]:
        return stems(" ".join([text, *self.other_words(text)]))

    def missing(self, question: str, text: str) -> set[str]:
        """The question's keywords that the text ought to have, and lacks."""
        wanted = stems(self.without_loose(" ".join(self.phrases(question)))) - self._loose_stems
        held = self.held_by(text)
        # A pair of Chinese characters may span two words, so it counts only if both are missing.
        return {word for word in wanted - held if not (_PAIR.fullmatch(word) and held & set(word))}

    def names_another_thing(self, question: str, missing: set[str]) -> bool:
        """Asked for the fridge's warranty, a reranker is well content with the boiler's."""
        found = (one for kind in ("named", "how_to") for one in pattern(self._language, kind).finditer(question))
        named = stems(" ".join(one[one.lastindex or 0] for one in found))
        return any(word in named or _PAIR.fullmatch(word) or re.search(r"\d", word) for word in missing)

    def names_a_thing(self, question: str, wanted: set[str]) -> bool:
        """Whether the first thing that it names has one of these stems."""
        found = pattern(self._language, "named").search(question)
        return bool(found and stems(found[found.lastindex or 0]) & wanted)

    def has_another_owner(self, question: str, sentence: str) -> bool:
        """As "Ann's doctor" has, when it was Ben's that was asked for."""
        asked, found = (pattern(self._language, "owned").findall(text.casefold()) for text in (question, sentence))
        return any(
            thing == same and self.of(owner) and owner not in sentence.casefold() and self.of(other)
            for owner, thing in asked
            for other, same in found
        )

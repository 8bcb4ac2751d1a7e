"""What is asked of the documents: the kind of question, its codes, and its ideas in all the words they may have."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from voiceagent.abilities.documents.keywords import Keywords, pattern
from voiceagent.core.language import Language
from voiceagent.search.terms import terms
from voiceagent.text.stems import stem
from voiceagent.text.words import Splitter

LONGEST_PHRASE = 4
LONGEST_GAP = 4  # words, as in "take the soap drawer out"
_CODE = re.compile(r"(?<![^\W\u3400-\u9fff.])(?:([a-z]{1,3})[-:.]?(\d{1,3})|(\d{1,2})([a-f]))(?![a-z\d])")


@dataclass(frozen=True)
class Idea:
    said: str
    others: tuple[str, ...]  # what a manual may call it
    is_loose: bool  # an answer may leave it unsaid

    @cached_property
    def forms(self) -> list[frozenset[str]]:
        return [frozenset(stems_of(words)) for words in (self.said, *self.others)]

    def is_in(self, stems: set[str]) -> bool:
        return any(form <= stems for form in self.forms)


@dataclass(frozen=True)
class Question:
    text: str
    ideas: tuple[Idea, ...]
    codes: frozenset[str]
    asks_how_to: bool
    is_trouble: bool  # a complaint, or a question about one
    is_yes_or_no: bool
    figure: re.Pattern[str] | None  # what an answer must hold, where a time or a size is asked for
    names_the_thing: bool = False  # whose manual it is put to


def stems_of(text: str) -> list[str]:
    return [stem(term) for term in terms(re.sub(r"(?i)(?<=can)not\b|(?<=\w)n['’]t\b", " not", text))]


def codes_in(text: str) -> set[str]:
    """In one spelling: "E-05" is "e5"."""
    found = _CODE.findall(text.lower())
    return {f"{head}{int(number)}" if head else f"{int(first)}{tail}" for head, number, first, tail in found}


class Questions:
    def __init__(self, language: Language, keywords: Keywords) -> None:
        self._language = language
        self._keywords = keywords
        self._splitter = Splitter(language, spell_ordinals=False)
        self._everyday = {
            tuple(stems_of(phrase)): tuple(others.split(", "))
            for phrases, others in language.table("manual_words").get("everyday", {}).items()
            for phrase in phrases.split(", ")
        }

    def read(self, text: str) -> Question:
        text = self.with_codes_joined(text)
        figures = self._language.lookup("knowledge.figures")
        figure = next((re.compile(answer, re.I) for asked, answer in figures if re.search(asked, text, re.I)), None)
        how_to, trouble, yes_or_no = (bool(self._find(kind, text)) for kind in ("how_to", "trouble", "yes_or_no"))
        codes = codes_in(text) | {found[found.lastindex or 0].lower() for found in self._find("bare_code", text)}
        ideas = tuple(self._ideas(text))
        return Question(text, ideas, frozenset(codes), how_to, trouble and not how_to, yes_or_no, figure)

    def with_codes_joined(self, text: str) -> str:
        """A recogniser may write E24 as "E 24" or "e twenty four", UE as "U E", and 4C as "four C"."""
        for word in reversed(self._splitter.split(text)):
            if word.spelled and word.number and re.match(r"(?i) [b-f]\b", text[word.end :]):
                text = f"{text[: word.start]}{word.number:g}{text[word.end :]}"
            letters = pattern(self._language, "code_letters").search(text[: word.start])
            if letters and word.number is not None and word.number.is_integer() and 0 <= word.number < 1000:
                code = "".join(filter(str.isalpha, letters[0])).upper() + f"{word.number:g}"
                return text[: letters.start()] + code + text[word.end :]
        return pattern(self._language, "spelt_code").sub(lambda found: (found[1] + found[2]).upper(), text)

    def _find(self, kind: str, text: str) -> list[re.Match[str]]:
        return list(pattern(self._language, kind).finditer(text))

    def _ideas(self, text: str) -> Iterator[Idea]:
        words = terms(re.sub(r"(?i)\b(wo|ca|do|does|did|is|are|was|has|have)n['’]?t\b|\bcannot\b", "not", text))
        stems, particles = [*map(stem, words)], self._language.lookup("knowledge.words.particles").split()
        left = list(range(len(words)))
        while left:
            choices = [left[:size] for size in range(LONGEST_PHRASE, 1, -1)]
            choices += [[left[0], at] for at in left[2 : LONGEST_GAP + 2] if words[at] in particles]
            taken = next((one for one in choices if tuple(stems[at] for at in one) in self._everyday), left[:1])
            said, left = " ".join(words[at] for at in taken), [at for at in left if at not in taken]
            others = self._everyday.get(tuple(stems[at] for at in taken), ())
            if others or self._keywords.of(said):
                is_loose = not self._keywords.missing(said, "")
                yield Idea(said, (*others, *self._keywords.other_words(said) * (not others)), is_loose)

"""Finds the entry of a manual that answers a question, or none.

People do not ask in a manual's words, so no one sign is enough. Several are weighed: see `signs` in knowledge.toml.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from voiceagent.abilities.documents.entries import LONGEST, Entry, entries
from voiceagent.abilities.documents.keywords import Keywords, pattern
from voiceagent.abilities.documents.question import Question, codes_in, stems_of
from voiceagent.abilities.documents.reading.procedures import is_an_order
from voiceagent.abilities.documents.rows import Rows
from voiceagent.abilities.documents.sentences import sentences
from voiceagent.core.language import Language
from voiceagent.search.items import Hit
from voiceagent.search.terms import terms

LOOSE_WEIGHT = 0.4
WORTH_READING = 1.1  # how far an entry's promise may fall short of the best one's
ENOUGH_WEIGHT = 8  # about three rare words
Signs = dict[str, float]


@dataclass(frozen=True)
class Models:
    relevance: Callable[[str, str], float]  # of a text to a question
    likeness: Callable[[str, str], float]  # in meaning


@dataclass(frozen=True)
class Judged:
    entry: Entry
    signs: Signs
    score: float


class Inquiry:
    """One question, put to the passages that a search found in a manual."""

    def __init__(self, question: Question, hits: Sequence[Hit], language: Language, keywords: Keywords) -> None:
        self._question = question
        self._language = language
        self._keywords = keywords
        self._weights: Signs = language.lookup("knowledge.signs")
        asks_a_fact = not (question.is_trouble or question.asks_how_to or question.codes)
        self._entries = list(entries(hits, Rows(language), for_a_fact=asks_a_fact))
        self._passages = {hit.item.key: set(stems_of(hit.item.text)) for hit in hits}
        found = {idea: sum(map(idea.is_in, self._passages.values())) for idea in question.ideas}
        self._rarity = {
            idea: math.log(1 + (len(hits) + 10) / (count + 2)) * (LOOSE_WEIGHT if idea.is_loose else 1)
            for idea, count in found.items()
        }
        absent = [idea for idea, count in found.items() if not (count or idea.is_loose)]
        lacked = {stem for idea in absent for stem in self._keywords.of(idea.said)}
        if not question.names_the_thing and keywords.names_a_thing(question.text, lacked):
            self._entries = []  # "the toilet is leaking" is for no washing machine's manual
        self._of_the_question = {
            "any": 1,
            "absent_words": len(absent) / (len(found) or 1),
            "absent_thing": any(idea.others for idea in absent),
            "unnamed": not question.names_the_thing,
            "why": self._has("why", question.text),
        }

    def ranked(self, models: Models, most: int) -> list[Judged]:
        """The best first. Only the `most` promising are read by the models."""
        promise = self._language.lookup("knowledge.promise")
        fitting = filter(self._has_the_codes, self._entries) if self._question.codes else self._entries
        cheap = [Judged(entry, signs := self._by_words(entry), _weighed(signs, promise)) for entry in fitting]
        cheap.sort(key=lambda one: -one.score)
        asked, judged = self._in_its_words(), []
        for one in cheap[:most]:
            if one.score < cheap[0].score - WORTH_READING:
                break
            signs = one.signs | self._by_meaning(asked, one.entry, models)
            judged.append(Judged(one.entry, signs, _weighed(signs, self._weights)))
        return sorted(judged, key=lambda one: -one.score)

    def _has_the_codes(self, entry: Entry) -> bool:
        """One with no letter, or no digit, may be any number or word, so the entry must show that it is a code."""
        text = f"{entry.label} {entry.text}"
        called_so = {found.lower() for found in pattern(self._language, "called_a_code").findall(text)}
        listed = set(terms(entry.label)) if entry.kind == "fault" else set()
        return self._question.codes <= codes_in(text) | called_so | listed

    def _weight_in(self, stems: set[str]) -> float:
        return sum(weight for idea, weight in self._rarity.items() if idea.is_in(stems))

    def _share_in(self, stems: set[str]) -> float:
        return self._weight_in(stems) / (sum(self._rarity.values()) or 1)

    def _by_words(self, entry: Entry) -> Signs:
        """knowledge.toml says what each is."""
        question, is_a_fault = self._question, entry.kind == "fault"
        in_label = self._share_in(entry.label_stems)
        lacks_the_figure = question.figure is not None and not question.figure.search(entry.text)
        return self._of_the_question | {
            "search": entry.hit.score,
            "passage_likeness": entry.hit.likeness,
            "words": min(self._weight_in(entry.stems) / ENOUGH_WEIGHT, 1),
            "words_in_text": self._share_in(entry.text_stems),
            "words_in_label": in_label,
            "opening": entry.kind == "opening",
            "fragment": entry.kind in ("text", "opening")
            and len(entry.text.split()) < 5
            and not re.search(r"\d", entry.text),
            "code_listed": bool(question.codes) and is_a_fault,
            "trouble_fault": question.is_trouble and is_a_fault,
            "trouble_chapter": question.is_trouble and self._has("faults", entry.hit.item.text),
            "fault_words": is_a_fault * in_label,
            "fault_asked": is_a_fault * self._share_asked(entry.label),
            "fault_unasked": is_a_fault and not (question.is_trouble or question.codes),
            "how_to_label": (question.asks_how_to and entry.kind in ("steps", "opening")) * in_label,
            "how_to_order": question.asks_how_to and any(map(is_an_order, sentences(entry.text))),
            "steps_unasked": entry.kind == "steps" and not question.asks_how_to,
            "not_undone": self._has("undoes", question.text) and not self._has("undoes", f"{entry.label} {entry.text}"),
            "yes_or_no_rule": question.is_yes_or_no and self._has("rule", entry.text),
            "figure_in_a_row": entry.kind == "row" and question.figure is not None and not lacks_the_figure,
            "figure_missing": lacks_the_figure,
        }

    def _share_asked(self, label: str) -> float:
        telling = set(stems_of(" ".join(self._keywords.phrases(label))))
        asked = {stem for idea in self._question.ideas for form in idea.forms for stem in form}
        return len(telling & asked) / (len(telling) or 1)

    def _has(self, kind: str, text: str) -> bool:
        return bool(pattern(self._language, kind).search(text))

    def _by_meaning(self, asked: str, entry: Entry, models: Models) -> Signs:
        is_filed = entry.kind in ("fault", "steps", "opening")
        return {
            "relevance": models.relevance(asked, f"{entry.label}: {entry.text}"[: LONGEST + 40]) / 10,
            "likeness": models.likeness(asked, entry.label if is_filed else entry.text),
        }

    def _in_its_words(self) -> str:
        """The question, with the manual's word for each that the manual does not use."""
        text = self._question.text
        for idea in self._question.ideas:
            counts = [sum(form <= stems for stems in self._passages.values()) for form in idea.forms]
            used = (words for words, count in zip(idea.others, counts[1:], strict=True) if count)
            if not counts[0] and (other := next(used, "")):
                text = re.sub(rf"(?i)\b{re.escape(idea.said)}\b", other, text)
        return text


def _weighed(signs: Signs, weights: Signs) -> float:
    return sum(value * weights.get(name, 0) for name, value in signs.items())

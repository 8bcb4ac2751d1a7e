"""Finds the entry of a manual that answers a question, or none.

People do not ask in a manual's words, so no one sign is enough. Several are weighed: see `signs` in knowledge.toml.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from voiceagent.abilities.documents.entries import LONGEST, Entry, entries
from voiceagent.abilities.documents.keywords import Keywords, pattern
from voiceagent.abilities.documents.question import Idea, Question, codes_in, stems_of
from voiceagent.abilities.documents.rows import Rows
from voiceagent.core.language import Language
from voiceagent.search.items import Hit

LOOSE_WEIGHT = 0.4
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
        self._entries = list(entries(hits, Rows(language)))
        self._passages = {hit.item.key: set(stems_of(hit.item.text)) for hit in hits}
        found = {idea: sum(map(idea.is_in, self._passages.values())) for idea in question.ideas}
        self._rarity = {
            idea: math.log(1 + (len(hits) + 10) / (count + 2)) * (LOOSE_WEIGHT if idea.is_loose else 1)
            for idea, count in found.items()
        }
        self._unknown = self._share(lambda idea: not (found[idea] or idea.is_loose))

    def ranked(self, models: Models, most: int) -> list[Judged]:
        """The best first. Only the `most` promising are read by the models."""
        fitting = (entry for entry in self._entries if self._has_the_codes(entry))
        cheap = [(entry, self._by_words(entry)) for entry in fitting]
        promise = self._language.lookup("knowledge.promise")
        cheap.sort(key=lambda one: -_weighed(one[1], promise))
        asked, judged = self._in_its_words(), []
        for entry, signs in cheap[:most]:
            signs = signs | self._by_meaning(asked, entry, models)
            judged.append(Judged(entry, signs, _weighed(signs, self._weights)))
        return sorted(judged, key=lambda one: -one.score)

    def _has_the_codes(self, entry: Entry) -> bool:
        text = f"{entry.label} {entry.text}"
        is_bare = not all(map(codes_in, self._question.codes))  # a "5" may be anything
        if is_bare and not (entry.kind == "fault" and self._question.codes <= entry.label_stems):
            return any(re.search(rf"(?i)(error|code|fault)\W+{code}\b", text) for code in self._question.codes)
        return not self._question.codes or self._question.codes <= codes_in(text) | set(
            re.findall(r"\w+", text.lower())
        )

    def _share(self, holds: Callable[[Idea], bool]) -> float:
        return sum(weight for idea, weight in self._rarity.items() if holds(idea)) / (sum(self._rarity.values()) or 1)

    def _by_words(self, entry: Entry) -> Signs:
        question, text = self._question, f"{entry.label} {entry.text}"
        asked = {stem for idea in question.ideas for form in idea.forms for stem in form}
        telling = set(stems_of(" ".join(self._keywords.phrases(entry.label))))
        label_asked = len(telling & asked) / len(telling) if telling else 0
        in_label = self._share(lambda idea: idea.is_in(entry.label_stems))
        forbids = bool(pattern(self._language, "rule").search(entry.text))
        is_a_start = entry.kind in ("steps", "opening")
        has_the_figure = question.figure is None or question.figure.search(entry.text)
        words = self._share(lambda idea: idea.is_in(entry.stems))
        return {
            "any": 1,
            "heading": self._share(lambda idea: idea.is_in(entry.label_stems)),
            "headings": self._share(lambda idea: idea.is_in(entry.heading_stems)),
            "label_asked": label_asked,
            "fault_label": (entry.kind == "fault") * in_label,
            "fault_asked": (entry.kind == "fault") * label_asked,
            "rarest_missing": max((w for i, w in self._rarity.items() if not i.is_in(entry.stems)), default=0) / 3,
            "count_missing": min(
                3, sum(not (i.is_loose or i.is_in(self._passages[entry.hit.item.key])) for i in question.ideas)
            )
            / 3,
            "weight_found": min(sum(w for i, w in self._rarity.items() if i.is_in(entry.stems)), 8) / 5,
            "any_unknown": self._unknown > 0,
            "last_missing": bool(question.ideas) and not question.ideas[-1].is_in(entry.stems),
            "first_missing": bool(question.ideas) and not question.ideas[0].is_in(entry.stems),
            "undoes": bool(pattern(self._language, "undoes").search(entry.label))
            > bool(pattern(self._language, "undoes").search(question.text)),
            "safety": bool(
                re.search("(?i)safety|warning|caution|install", entry.hit.item.text[: entry.hit.item.data["starts"]])
            ),
            "how_to_heading": question.asks_how_to * in_label,
            "opening": entry.kind == "opening",
            "row": entry.kind == "row",
            "row_unasked": entry.kind == "row" and not question.figure,
            "figure": bool(question.figure),
            "trouble": question.is_trouble,
            "pairs": min(
                2,
                sum(
                    any(f"{a} {b}" in " ".join(stems_of(text)) for x in i.forms for a in x for y in j.forms for b in y)
                    for i, j in zip(question.ideas, question.ideas[1:])
                ),
            )
            / 2,
            "search": entry.hit.score,
            "passage_likeness": entry.hit.likeness,
            "words": words,
            "words_in_text": self._share(lambda idea: idea.is_in(set(stems_of(entry.text)))),
            "words_in_passage": self._share(lambda idea: idea.is_in(self._passages[entry.hit.item.key])),
            "all_words": all(idea.is_loose or idea.is_in(entry.stems) for idea in question.ideas),
            "unknown_words": self._unknown,
            "label": (in_label + label_asked) / 2 * (is_a_start or entry.kind == "fault"),
            "code": bool(question.codes),
            "code_in_a_row": bool(question.codes) and entry.kind in ("fault", "row"),
            "trouble_fault": question.is_trouble and entry.kind == "fault",
            "trouble_chapter": question.is_trouble
            and bool(pattern(self._language, "faults").search(entry.hit.item.text)),
            "trouble_other": question.is_trouble and entry.kind != "fault",
            "fault_unasked": entry.kind == "fault" and not (question.is_trouble or question.codes),
            "how_to_steps": question.asks_how_to and entry.kind == "steps",
            "how_to_label": question.asks_how_to * is_a_start * in_label,
            "how_to_rule": question.asks_how_to and forbids,
            "how_to_order": question.asks_how_to and bool(pattern(self._language, "order").search(entry.text)),
            "how_to": question.asks_how_to,
            "steps_unasked": entry.kind == "steps" and not question.asks_how_to,
            "yes_or_no_rule": question.is_yes_or_no and forbids,
            "yes_or_no": question.is_yes_or_no,
            "figure_missing": not has_the_figure,
            "figure_in_a_row": bool(question.figure and has_the_figure and entry.kind == "row"),
            "fragment": entry.kind in ("text", "opening")
            and len(entry.text.split()) < 5
            and not re.search(r"\d", text),
            "refers_on": bool(pattern(self._language, "refers_on").search(entry.text)),
        }

    def _by_meaning(self, asked: str, entry: Entry, models: Models) -> Signs:
        text = f"{entry.label}: {entry.text}"[: LONGEST + 40]
        is_filed = entry.kind in ("fault", "steps", "opening")
        return {
            "relevance": models.relevance(asked, text) / 10,
            "likeness": models.likeness(asked, entry.label if is_filed else entry.text),
            "is_filed": is_filed,
            "likeness_whole": models.likeness(asked, text),
            "likeness_label": models.likeness(asked, entry.label),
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

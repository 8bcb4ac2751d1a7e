"""From a question to what a manual says about it, or to nothing."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from voiceagent.abilities.documents.finder import Finder
from voiceagent.abilities.documents.finding import Asking, Finding
from voiceagent.abilities.documents.inquiry import Inquiry, Judged, Models
from voiceagent.abilities.documents.keywords import pattern
from voiceagent.abilities.documents.library import Library
from voiceagent.abilities.documents.question import Question
from voiceagent.abilities.documents.quoting import Quoting
from voiceagent.abilities.documents.sentences import run_together
from voiceagent.core.language import Language
from voiceagent.search.encoder import chosen_model
from voiceagent.search.items import Hit
from voiceagent.speech.worker import Checkpoint

if TYPE_CHECKING:
    from voiceagent.abilities.documents.reranker import Reranker
    from voiceagent.search.embedder import Vectors

PASSAGES_SEARCHED = 40
ENTRIES_READ = 10
ENTRIES_READ_IN_A_HURRY = 3
MANUALS_READ = 2
SURE_FROM = 1.2  # an answer with a lower score is given with a word of doubt
ON_ITS_TOPIC = -2.5  # of requests for anything else, 4 in 100 score higher
NEAR_MISS = -1.0  # above this score, the question is still about the thing that was last spoken of


class ManualFinder:
    def __init__(self, library: Library, finder: Finder, language: Language) -> None:
        self._library = library
        self._finder = finder
        self._language = language
        self._quoting = Quoting(language)

    async def answer(self, question: Question, manuals: Mapping[str, str], asking: Asking) -> Finding | None:
        """`manuals` gives the subject of each by its location. The one named, or last spoken of, decides."""
        subjects, things = set(manuals.values()), self._library.things
        named = things.named_in(question.text, subjects)
        if asking.manuals == "none" or (asking.manuals == "named" and not named):
            return None
        meant = named or next(filter(None, (things.named_in(words, subjects) for words in asking.after)), [])
        best = await self._best(question, {at: one for at, one in manuals.items() if one in meant})
        if not named and (not best or best[0].score <= NEAR_MISS):
            best = await self._best(question, {at: one for at, one in manuals.items() if one not in meant}) or best
            # Nothing says that it is about any of these, so it takes more.
            if not best or best[0].score <= (SURE_FROM if best[0].signs["absent_words"] else _least(best[0], asking)):
                return Finding((), ()) if best and self._may_be_about_it(question, best[0], asking) else None
        if not best or best[0].score <= _least(best[0], asking):
            return next((Finding((), (), manual=one) for one in meant if one in subjects), None)
        hit = best[0].entry.hit
        subject = manuals[hit.item.group]
        section = await self._library.section_of(hit)
        found = self._quoting.of(best, section, self._about_it(question, subject))
        says_whose = len(subjects) > 1 and subject not in meant
        lead = self._language.say("knowledge.from_the_manual", subject=subject) * says_whose
        # Steps, faults and rows begin by saying which they are.
        is_in_doubt = best[0].score < SURE_FROM and not (found.are_steps or best[0].entry.kind in ("fault", "row"))
        doubt = self._language.say("knowledge.closest") * is_in_doubt
        return replace(found, lead=run_together([lead, doubt, found.lead]), manual=subject)

    def _may_be_about_it(self, question: Question, best: Judged, asking: Asking) -> bool:
        """Asked how much room "the dock" needs, an LLM would make up a figure."""
        is_definite = pattern(self._language, "definite").search(question.text)
        return bool(is_definite) and best.score > ON_ITS_TOPIC and not asking.is_a_complaint

    async def _best(self, question: Question, manuals: Mapping[str, str]) -> list[Judged]:
        locations = await self._likeliest(question, manuals)
        judged: list[Judged] = []
        for location in locations:
            most = ENTRIES_READ_IN_A_HURRY if self._finder.hurried else ENTRIES_READ // len(locations)
            judged += await self.ranked(self._about_it(question, manuals[location]), location, most)
        return sorted(judged, key=lambda one: -one.score)

    async def ranked(self, question: Question, location: str, most: int) -> list[Judged]:
        def judge(reranker: Reranker, checkpoint: Checkpoint) -> list[Judged]:
            from voiceagent.search.embedder import shared_embedder

            @cache
            def vector(text: str) -> Vectors:
                return shared_embedder(chosen_model(self._language, "embedding")).embed([text])

            def relevance(asked: str, text: str) -> float:
                checkpoint()
                return reranker.score(asked, text)

            models = Models(relevance, lambda one, other: float(vector(one)[0] @ vector(other)[0]))
            return Inquiry(question, hits, self._language, self._finder.keywords).ranked(models, most)

        hits = await self._search(question, location)
        return await self._finder.with_the_reranker(judge) if hits else []

    async def _likeliest(self, question: Question, manuals: Mapping[str, str]) -> list[str]:
        if len(manuals) <= MANUALS_READ:
            return list(manuals)
        found = dict.fromkeys(hit.item.group for hit in await self._search(question, None))
        return [location for location in found if location in manuals][:MANUALS_READ]

    async def _search(self, question: Question, location: str | None) -> list[Hit]:
        words = [words for idea in question.ideas for words in (idea.said, *idea.others)]
        if not words:
            return []
        # A manual may write E5 as E05 or E-5.
        codes = (re.sub(r"(\D+)(\d+)$", r"\1\2 \g<1>0\2 \1 \2 0\2", code) for code in question.codes)
        return await self._library.search(question.text, PASSAGES_SEARCHED, " ".join([*codes, *words]), location)

    def _about_it(self, question: Question, subject: str) -> Question:
        """In the oven's manual everything is about the oven, so that word tells nothing."""
        names = self._library.things.names_of(subject).pattern
        rest = re.sub(self._language.say("knowledge.patterns.on_the_thing", names=names), "", question.text, flags=re.I)
        ideas = self._finder.questions.read(re.sub(names, "", rest, flags=re.I)).ideas
        it = self._language.say("knowledge.words.the_thing")
        return replace(
            question,
            text=re.sub(names, it, rest, flags=re.I),
            ideas=ideas,
            names_the_thing=bool(re.search(names, question.text, re.I)),
        )


def _least(best: Judged, asking: Asking) -> float:
    """The score that it must beat. What is not filed as a remedy would be taken for one all the same."""
    is_a_remedy = best.entry.kind in ("fault", "opening") or best.signs["trouble_chapter"]
    return SURE_FROM if asking.is_a_complaint and not is_a_remedy else 0

"""From a question to what a manual says about it, or to nothing."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from voiceagent.abilities.documents.entries import Entry
from voiceagent.abilities.documents.finder import Finder
from voiceagent.abilities.documents.finding import Finding
from voiceagent.abilities.documents.library import Library
from voiceagent.abilities.documents.manuals import Inquiry, Judged, Models
from voiceagent.abilities.documents.question import Question, stems_of
from voiceagent.abilities.documents.rows import cells_of
from voiceagent.abilities.documents.wording import Wording, lines_of, steps_of
from voiceagent.core.language import Language
from voiceagent.search.encoder import chosen_model
from voiceagent.search.items import Hit
from voiceagent.speech.worker import Checkpoint

if TYPE_CHECKING:
    from voiceagent.abilities.documents.reranker import Reranker
    from voiceagent.search.embedder import Vectors

PASSAGES_SEARCHED = 40
ENTRIES_READ = 12
ENTRIES_READ_IN_A_HURRY = 3
MANUALS_READ = 2
NEAR_MISS = -1.0  # above this score, the question is about the thing even if its manual has no answer


class ManualFinder:
    def __init__(self, library: Library, finder: Finder, language: Language) -> None:
        self._library = library
        self._finder = finder
        self._language = language
        self._wording = Wording(language)

    async def answer(self, question: Question, manuals: Mapping[str, str], *, is_named: bool) -> Finding | None:
        """`manuals` gives the subject of each by its location."""
        locations, judged = await self._likeliest(question, manuals), []
        most = ENTRIES_READ_IN_A_HURRY if self._finder.hurried else ENTRIES_READ // max(len(locations), 1)
        for location in locations:
            judged += await self.ranked(self._about_it(question, manuals[location]), location, most)
        best = max(judged, key=lambda one: one.score, default=None)
        subject = manuals[best.entry.hit.item.group] if best else next(iter(manuals.values()))
        if best is None or best.score <= 0:
            return Finding((), (), manual=subject) if is_named or (best and best.score > NEAR_MISS) else None
        section = await self._library.section_of(best.entry.hit)
        return replace(self.worded(best.entry, section, self._about_it(question, subject)), manual=subject)

    async def ranked(self, question: Question, location: str, most: int) -> list[Judged]:
        def judge(reranker: Reranker, checkpoint: Checkpoint) -> list[Judged]:
            from voiceagent.search.embedder import shared_embedder

            @cache
            def vector(text: str) -> Vectors:
                return shared_embedder(chosen_model(self._language, "embedding")).embed([text])[0]

            def relevance(asked: str, text: str) -> float:
                checkpoint()
                return reranker.score(asked, text)

            models = Models(relevance, lambda one, other: float(vector(one) @ vector(other)))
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
        names = self._library.things.names_of(subject)
        rest = self._finder.questions.read(names.sub("", question.text))
        return replace(question, ideas=rest.ideas)

    def worded(self, entry: Entry, section: Sequence[Hit], question: Question) -> Finding:
        hit, at = entry.hit, section.index(entry.hit)
        if entry.kind in ("fault", "row"):
            return self._wording.of_row(hit, question)
        procedure = next((one for one in section[at : at + 1 + (entry.kind == "opening") * 2] if steps_of(one)), None)
        if procedure and (question.asks_how_to or entry.kind == "steps"):
            return self._wording.of_steps(procedure, section[: section.index(procedure)])
        text = "\n".join(line for one in section[at:] for line in self._lines(one, question))
        runs_on = entry.kind == "opening" or entry.text.endswith((":", "：")) or len(stems_of(entry.text)) < 8
        lines = text[max(text.find(entry.text), 0) :].splitlines() if runs_on else [entry.text]
        return self._wording.of_lines(lines, [hit])

    def _lines(self, hit: Hit, question: Question) -> Sequence[str]:
        return self._wording.of_row(hit, question).parts if cells_of(hit) else lines_of(hit)

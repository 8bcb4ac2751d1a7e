"""From a question to the sentence of a note or an article that answers it, or to nothing."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from voiceagent.abilities.documents.candidates import Candidate, body_of, candidates, titles_of
from voiceagent.abilities.documents.finding import Finding
from voiceagent.abilities.documents.keywords import Keywords, pattern
from voiceagent.abilities.documents.library import Library
from voiceagent.abilities.documents.question import Question, Questions
from voiceagent.abilities.documents.reading.blocks import TICKED, UNTICKED
from voiceagent.abilities.documents.rows import cells_of
from voiceagent.abilities.documents.sentences import (
    LONGEST_SAID,
    length,
    room_for,
    run_together,
    stretches,
    with_a_stop,
)
from voiceagent.abilities.documents.wording import Wording, steps_of
from voiceagent.core.background import in_background
from voiceagent.core.language import Language
from voiceagent.models import fetch
from voiceagent.search.encoder import chosen_model
from voiceagent.search.items import Hit
from voiceagent.speech.worker import Checkpoint, Worker

if TYPE_CHECKING:
    from voiceagent.abilities.documents.reranker import Reranker

T = TypeVar("T")

PASSAGES_SEARCHED = 10
CROWD = 30  # more are searched for where manuals are to be left out
WORTH_RERANKING = 0.9  # how far a candidate's promise may fall short of the best one's
CLOSE = 3  # a second sentence that scores within this of the best is said too
SHARE_SLACK = 0.1  # if it has about as many of the keywords
CONTEXT_FROM = 0.25  # the sentence before is said too, if it alone has this share of the keywords
FOR_THE_LLM = 4
LLM_MARGIN = 8


@dataclass(frozen=True)
class _Scored:
    candidate: Candidate
    score: float


class Finder:
    """Loads its models on first use. The reranker runs on one thread, and gives up when its turn is dropped."""

    def __init__(self, library: Library, language: Language) -> None:
        self._library = library
        self._language = language
        self._limits = language.table("knowledge").get("limits") or language.lookup("knowledge.multilingual_limits")
        self._model = chosen_model(language, "reranking")
        self._worker = Worker("reranker")
        self._wording = Wording(language)
        self._reranker: Reranker | None = None
        self.hurried = False  # then it only judges the likeliest sentence, which it needs in order to decline

    @cached_property
    def keywords(self) -> Keywords:
        return Keywords(self._language)

    @cached_property
    def questions(self) -> Questions:
        return Questions(self._language, self.keywords)

    def close(self) -> None:
        self._worker.close()

    async def fetch(self) -> None:
        await in_background(lambda: fetch(self._model))

    async def load(self) -> None:
        """Raises ModelUnavailable."""
        if self._reranker is None:
            await self.fetch()
            await self._worker.run(lambda _: self._loaded())

    async def with_the_reranker(self, work: Callable[[Reranker, Checkpoint], T]) -> T:
        return await self._worker.run(lambda checkpoint: work(self._loaded(), checkpoint))

    async def answer(self, question: Question, but_for: Collection[str] = ()) -> Finding | None:
        """`but_for` are the locations of documents to leave out."""
        if not self.keywords.of(question.text):
            return None
        found = await self._search(question.text, PASSAGES_SEARCHED + CROWD * bool(but_for))
        hits = [hit for hit in found if hit.item.group not in but_for][:PASSAGES_SEARCHED]
        if hits and self._asks_what_is_left(question.text, hits[0]):
            return self._wording.of_what_is_left(await self._library.section_of(hits[0]))
        ranked = await self._worker.run(lambda checkpoint: self._good(question.text, hits, checkpoint)) if hits else []
        return await self._worded(question, ranked) if ranked else None

    async def passages(self, query: str, count: int) -> list[Hit]:
        """The best, relevant or not."""
        hits = await self._search(query, max(count, PASSAGES_SEARCHED))
        if not hits:
            return []
        ranked = await self._worker.run(lambda checkpoint: self._rank(query, hits, checkpoint))
        return _distinct([*(one.candidate.hit for one in ranked), *hits])[:count]

    async def _search(self, question: str, count: int) -> list[Hit]:
        return await self._library.search(
            question, count, " ".join(self.keywords.phrases(question) + self.keywords.other_words(question))
        )

    def _loaded(self) -> Reranker:
        from voiceagent.abilities.documents.reranker import Reranker

        self._reranker = self._reranker or Reranker(self._model)
        return self._reranker

    def _rank(self, question: str, hits: Sequence[Hit], checkpoint: Checkpoint) -> list[_Scored]:
        ranked, found = [], candidates(question, self.keywords, hits)
        most = 1 if self.hurried else self._limits["reranked"]
        for one in (one for one in found[:most] if one.promise > found[0].promise - WORTH_RERANKING):
            checkpoint()
            titles, needs_context = titles_of(one.hit), one.share_nearby > one.share or self._leans_back(one.text)
            text = run_together([titles and f"{titles}:", one.before[-200:] * needs_context, one.text])
            evidence = 2 * one.share + one.share_in_passage + one.hit.likeness
            ranked.append(_Scored(one, self._loaded().score(question, text) + 2 * evidence))
        return sorted(ranked, key=lambda one: -one.score)

    def _asks_what_is_left(self, question: str, checklist: Hit) -> bool:
        rest, asks = pattern(self._language, "left_to_do").subn("", question)
        is_a_checklist = any(box in checklist.item.text for box in (TICKED, UNTICKED))
        is_named = self.keywords.of(rest) and not self.keywords.missing(rest, titles_of(checklist))
        return bool(asks and is_a_checklist and is_named)

    def _good(self, question: str, hits: Sequence[Hit], checkpoint: Checkpoint) -> list[_Scored]:
        return [one for one in self._rank(question, hits, checkpoint) if self._is_good(question, one, hits)]

    async def _worded(self, question: Question, ranked: Sequence[_Scored]) -> Finding:
        best, wording = ranked[0].candidate, self._wording
        if steps_of(best.hit) and question.asks_how_to:
            return wording.of_steps(best.hit, await self._library.section_of(best.hit))
        others = _distinct([one.candidate.hit for one in ranked if one.score > ranked[0].score - LLM_MARGIN])
        if not cells_of(best.hit):
            return Finding((self._spoken(ranked),), tuple(others[:FOR_THE_LLM]))
        # Someone may take two medicines, and each has a row.
        equals = [one.candidate for one in ranked if one.score > ranked[0].score - CLOSE]
        rows = _distinct([one.hit for one in equals if one.share >= best.share and cells_of(one.hit)])
        found = [wording.of_row(row, question) for row in rows if row.item.group == best.hit.item.group]
        parts = wording.in_parts(part for one in found for part in one.parts)
        return replace(found[0], parts=parts, hits=tuple(others[:FOR_THE_LLM]))

    def _is_good(self, question: str, scored: _Scored, hits: Sequence[Hit]) -> bool:
        """A high score is not enough for a short question: its near misses score high too."""
        limits, one, keywords = self._limits, scored.candidate, self.keywords
        size = length("".join(keywords.phrases(question)))
        if scored.score < limits["answer"]:
            return False
        if prose := _prose_around(one, hits):
            missing = keywords.missing(question, prose)
            return size > limits["short_for_prose"] or not keywords.names_another_thing(question, missing)
        if keywords.has_another_owner(question, one.text):
            return False
        paragraph = next((line for line in body_of(one.hit).splitlines() if one.text in line), one.text)
        goes_on = self._leans_back(paragraph) or one.before.endswith((*":：?？",))
        missing = keywords.missing(question, " ".join([titles_of(one.hit), one.before * goes_on, paragraph]))
        if not missing or size > limits["short_for_notes"]:
            return True
        return scored.score >= limits["with_words_missing"] and not keywords.names_another_thing(question, missing)

    def _spoken(self, ranked: Sequence[_Scored]) -> str:
        """The best sentence, with those beside it that it needs, as far as they fit."""
        best = ranked[0].candidate
        rivals = [one.candidate for one in ranked[1:] if one.score > ranked[0].score - CLOSE]
        rivals = [one for one in rivals if one.hit is best.hit and one.is_whole and best.is_whole]
        rivals = [one for one in rivals if one.share >= best.share - SHARE_SLACK]
        if best.text.endswith(("?", "？")) and best.after:  # as in a list of common questions
            return with_a_stop(next(iter(stretches(best.after))))
        said = [best.text]

        def add(text: str, *, first: bool) -> None:
            if text and text not in said and len(longer := " ".join([*said, text])) < room_for(longer):
                said.insert(0 if first else len(said), text)

        if best.text.endswith((":", "：")):
            said[0] = next(iter(stretches(run_together([best.text, best.after]))))
        for rival in rivals[:1]:
            add(rival.text, first=best.hit.item.text.find(rival.text) < best.hit.item.text.find(best.text))
        needs_context = self._leans_back(best.text) or best.share_nearby - best.share > CONTEXT_FROM
        if best.is_whole and needs_context and said[0] == best.text:
            add(best.before, first=True)
        if best.is_whole and self._leans_back(best.after) and said[-1] == best.text:
            add(best.after, first=False)
        said[-1] = said[-1].rstrip(":：")
        return run_together(map(self._wording.plain, said))

    def _leans_back(self, sentence: str) -> bool:
        return bool(pattern(self._language, "leans_back").match(sentence))


def _prose_around(one: Candidate, hits: Sequence[Hit]) -> str:
    """Empty for a note or a row, which names its subject. Running prose does so only now and then."""
    nearby = [hit for hit in hits if hit.item.group == one.hit.item.group]
    lines = (line for hit in nearby if titles_of(hit) == titles_of(one.hit) for line in body_of(hit).splitlines())
    return " ".join(hit.item.text for hit in nearby) if any(length(line) > LONGEST_SAID for line in lines) else ""


def _distinct(hits: Sequence[Hit]) -> list[Hit]:
    return list({hit.item.key: hit for hit in hits}.values())

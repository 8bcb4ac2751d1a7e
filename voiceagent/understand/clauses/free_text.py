"""Reads the sentences that carry words of the user's own choosing: items for a list, and nicknames."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from voiceagent.language import Language
from voiceagent.understand.clauses.clause import Clause
from voiceagent.understand.clauses.noun_phrases import read_targets
from voiceagent.understand.context import Context
from voiceagent.understand.lexicon import Lexicon
from voiceagent.understand.request import Action, Misread, Noun, Request, Target
from voiceagent.understand.roles import GUARDS, NOMINAL, PADDING
from voiceagent.understand.tagger import Tag, Tagger
from voiceagent.understand.templates import Templates
from voiceagent.understand.words import Word, quote

MAX_NICKNAME_WORDS = 8
_NOT_IN_AN_ITEM = (*GUARDS, "verb", "pronoun", "instead", "phrase", "remark")


def without_padding(words: Sequence[Word], tags: Sequence[Tag]) -> Sequence[Word]:
    """The words between the politeness and fillers at either end."""
    inner = [word for tag in tags if tag.role not in PADDING for word in tag.words]
    return [word for word in words if inner and inner[0].start <= word.start and word.end <= inner[-1].end]


class FreeText:
    def __init__(self, language: Language, lexicon: Lexicon) -> None:
        table = language.table("sentences")
        self._templates = Templates(table.get("sentences", {}), table.get("rules", {}), lexicon.splitter)
        self._vague = {lexicon.splitter.phrase(text) for text in table.get("vague", ())}
        self._between = table.get("between_items", ())
        self._pairs = [lexicon.splitter.phrase(text) for text in table.get("one_item", ())]
        self._leading = [lexicon.splitter.phrase(text) for text in table.get("before_an_item", ())]

    def requests(self, text: str, words: Sequence[Word], tagger: Tagger) -> Iterator[Request]:
        for name, slots in self._templates.matches(words):
            items = self.split_items(slots["item"]) if "item" in slots else [slots.get("name", ())]
            if any(tuple(word.text for word in item) in self._vague for item in items):
                if name != "add":
                    continue
                items = []
            if name == "add_more":
                continue
            if len(slots.get("name", ())) > MAX_NICKNAME_WORDS:
                continue
            request = Request(cast(Action, name), items=tuple(quote(text, item) for item in items))
            for target in _targets(text, slots.get("list") or slots.get("thing", ()), tagger):
                if "list" not in slots or any(noun.kinds[0].startswith("todo") for noun in target.nouns):
                    yield replace(request, targets=(target,))
                elif target.words and not target.nouns:
                    yield replace(request, targets=(replace(target, nouns=(Noun(("todo",)),)),), implied=True)

    def more_items(self, text: str, words: Sequence[Word], tags: Sequence[Tag], context: Context) -> Request | None:
        """Items alone: after "and", when something was just added to a list, or in answer to what to add."""
        if not words or any(tag.role in _NOT_IN_AN_ITEM for tag in tags):
            return None
        if context.asked and context.asked.missing == "item":
            items = tuple(quote(text, item) for item in self.split_items(words))
            return replace(context.asked.requests[context.asked.index], items=items, unsure=True)
        more = next((slots["item"] for name, slots in self._templates.matches(words) if name == "add_more"), None)
        if more and context.last and context.last.action == "add" and len(more) <= MAX_NICKNAME_WORDS:
            items = tuple(quote(text, item) for item in self.split_items(more))
            of_the_home = any(tag.role == "area" for tag in tags)  # "and the hall light"
            return Request("add", (Target(named=context.focus),), items=items, unsure=of_the_home)
        return None

    def split_items(self, words: Sequence[Word]) -> list[Sequence[Word]]:
        texts = [word.text for word in words]
        items: list[list[Word]] = [[]]
        for at, word in enumerate(words):
            if word.text in self._between and tuple(texts[at - 1 : at + 2]) not in self._pairs:
                items.append([])
                continue
            if word.pause:
                items.append([])
            items[-1].append(word)
        return [self._trimmed(item) for item in items if item] or [words]

    def _trimmed(self, item: Sequence[Word]) -> Sequence[Word]:
        texts = tuple(word.text for word in item)
        return next(
            (item[len(lead) :] for lead in self._leading if texts[: len(lead)] == lead and item[len(lead) :]), item
        )


def _targets(text: str, words: Sequence[Word], tagger: Tagger) -> Iterator[Target]:
    for tags in tagger.readings(words):
        clause = Clause(text, [tag for tag in tags if tag.role != "filler"])
        if all(tag.role in (*NOMINAL, "the", "in", "pronoun", "unknown") for tag in clause.tags):
            try:
                yield read_targets(clause)[0][0]
            except Misread:
                continue

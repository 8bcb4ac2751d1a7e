"""Reads the sentences that carry words of the user's own choosing: items for a list, and nicknames."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from voiceagent.abilities.context import Context
from voiceagent.abilities.devices.clauses.clause import Clause
from voiceagent.abilities.devices.clauses.items import Items
from voiceagent.abilities.devices.clauses.noun_phrases import naming_tags, read_targets
from voiceagent.abilities.devices.request import Action, Misread, Noun, Request, Target
from voiceagent.core.language import Language
from voiceagent.home.device import Device
from voiceagent.home.traits import purpose_of
from voiceagent.text.lexicon import Lexicon
from voiceagent.text.roles import GUARDS, NOMINAL, PADDING
from voiceagent.text.tagger import Tag, Tagger
from voiceagent.text.templates import Templates
from voiceagent.text.words import Word, quote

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
        self._items = Items(language, lexicon.splitter)
        self.split_items = self._items.split

    def requests(self, text: str, words: Sequence[Word], tagger: Tagger) -> Iterator[Request]:
        for name, slots in self._templates.matches(words):
            purpose = _purpose(Target(said=quote(text, slots.get("list", ()))))
            items = self.split_items(slots["item"], purpose) if "item" in slots else [slots.get("name", ())]
            if any(tuple(word.text for word in item) in self._vague for item in items):
                if name != "add":
                    continue
                items = []
            if name == "add_more":
                continue
            if len(slots.get("name", ())) > MAX_NICKNAME_WORDS:
                continue
            if name == "forget_name":
                name, items = "forget_nickname", [slots["thing"]]
            request = Request(cast(Action, name), items=tuple(quote(text, item) for item in items))
            for target in _targets(text, slots.get("list") or slots.get("thing", ()), tagger, whole="thing" in slots):
                if "list" not in slots or any(noun.kinds[0].startswith("todo") for noun in target.nouns):
                    yield replace(request, targets=(target,))
                elif target.words and not target.nouns:
                    yield replace(request, targets=(replace(target, nouns=(Noun(("todo",)),)),), implied=True)

    def more_items(self, text: str, words: Sequence[Word], tags: Sequence[Tag], context: Context) -> Request | None:
        """Items alone: after "and", when something was just added to a list, or in answer to what to add."""
        if not words or any(tag.role in _NOT_IN_AN_ITEM for tag in tags):
            return None
        if context.gap and context.gap.missing == "item":
            request = context.gap.requests[context.gap.index]
            items = tuple(quote(text, item) for item in self.split_items(words, _purpose(*request.targets[:1])))
            return replace(request, items=items, unsure=True)
        more = next((slots["item"] for name, slots in self._templates.matches(words) if name == "add_more"), None)
        if more and self._items.is_a_command(more, tags):
            return None
        if more and context.last and context.last.action == "add" and len(more) <= MAX_NICKNAME_WORDS:
            items = tuple(quote(text, item) for item in self.split_items(more, _purpose(Target(named=context.focus))))
            of_the_home = any(tag.role == "area" for tag in tags)  # "and the hall light"
            return Request("add", (Target(named=context.focus),), items=items, unsure=of_the_home)
        return None


def _purpose(target: Target | None = None) -> str | None:
    """Of a list, as far as its ID or the words for it tell."""
    return purpose_of(Device("".join(target.named[:1]), target.said)) if target else None


def _targets(text: str, words: Sequence[Word], tagger: Tagger, *, whole: bool) -> Iterator[Target]:
    for tags in tagger.readings(words):
        clause = Clause(text, [tag for tag in tags if tag.role != "filler"])
        if whole and any(tag not in naming_tags(clause) for tag in clause.of("unknown")):
            continue  # without that word, it would mean whatever was last spoken of
        if all(tag.role in (*NOMINAL, "the", "in", "pronoun", "unknown") for tag in clause.tags):
            try:
                yield read_targets(clause)[0][0]
            except Misread:
                continue

"""The fast route to users' tools: sentences that fit one of their examples."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from voiceagent.abilities.ability import Utterance
from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.context import Context, Offer
from voiceagent.abilities.user_tools.slots import Slots, can_be_spoken, is_free_text
from voiceagent.abilities.user_tools.spec import Schema
from voiceagent.core.errors import UserError
from voiceagent.core.language import Language
from voiceagent.core.turn import ToolCall
from voiceagent.text.sentence_kind import SentenceKinds
from voiceagent.text.tagger import Tag
from voiceagent.text.templates import expand
from voiceagent.text.words import Word, quote

MAX_FORMS = 256  # of one example
MAX_LENGTH = 300
MAX_FREE_SLOTS = 3
MAX_CHOICE_WORDS = 8
_SLOT = re.compile(r"\{(\w+)\}")
_DOUBTS = ("not", "later", "cancel", "instead", "span")  # in a slot, these may be about the request, and no part of it


@dataclass(frozen=True, eq=False)
class _Slot:
    name: str
    schema: Schema
    free: bool


@dataclass(frozen=True)
class _Form:
    tool: str
    example: str
    parts: tuple[str | _Slot, ...]  # a word's stem, or a slot


@dataclass(frozen=True)
class _Match:
    form: _Form
    args: dict[str, Any]
    fixed: tuple[Word, ...]  # the words that are not free text


class Examples:
    """`offer` gives the words for a call that would run at once and change something; otherwise none."""

    def __init__(self, language: Language, slots: Slots, offer: Callable[[ToolCall], str]) -> None:
        self._language = language
        self._slots = slots
        self._offer = offer
        self._sentence_kinds = SentenceKinds(language)
        table = language.table("extensions").get("examples", {})
        self._optional = set(table.get("optional", ()))
        self._in_full: dict[str, str] = table.get("in_full", {})
        self._forms: list[_Form] = []

    def add(self, tool: str, example: str, parameters: Schema | None) -> None:
        """Without `parameters`, every slot is text. Raises UserError."""
        texts = list(islice(expand(example), MAX_FORMS + 1)) if len(example) <= MAX_LENGTH else None
        if texts is None or len(texts) > MAX_FORMS:
            raise UserError(f"it is too long, or has over {MAX_FORMS} forms. Split it")
        self._forms += [_Form(tool, example, self._parts(text, parameters)) for text in texts]

    def understand(self, utterance: Utterance) -> Candidate | None:
        words = self._spelt_out(self._slots.splitter.split(utterance.text))
        stems = {word.stem for word in words} | self._optional
        matches = [
            _Match(form, args, fixed)
            for form in self._forms
            if all(isinstance(part, _Slot) or part in stems for part in form.parts)
            for trimmed in _trimmings(words, utterance)
            for args, fixed in islice(self._fit(form.parts, trimmed, utterance.text), 1)
        ]
        if not matches:
            return None
        best = max(matches, key=lambda match: len(match.fixed))
        call, reason = ToolCall(best.form.tool, best.args), f"the example “{best.form.example}”"
        has_text = any(isinstance(part, _Slot) and part.free for part in best.form.parts)
        # "Turn on {thing}" leaves the home its own devices.
        yields_to = Fit.REFUSED if has_text and not _has_own_word(best, utterance.tags) else None
        found = Candidate(Fit.SURE, reason, (call,), yields_to=yields_to, is_final=yields_to is None)
        if self._is_doubtful(best, utterance, has_text) and (what := self._offer(call)):
            question = self._language.say("tools.confirm", what=what)
            context = Context(question=Offer((call,)))
            return replace(
                found, fit=Fit.QUESTION, reason=f"{reason}, perhaps", calls=(), say=question, context=context
            )
        return found

    def _parts(self, text: str, parameters: Schema | None) -> tuple[str | _Slot, ...]:
        if re.search(r"[{}()\[\]]", _SLOT.sub("", text)):
            raise UserError("its brackets do not pair up")
        parts: list[str | _Slot] = []
        for index, piece in enumerate(_SLOT.split(text)):
            if index % 2 == 0:
                parts += [word.stem for word in self._spelt_out(self._slots.splitter.split(piece))]
                continue
            schema = parameters["properties"].get(piece) if parameters else {}
            if schema is None or not can_be_spoken(schema):
                raise UserError(f"{{{piece}}} must be a parameter that is text, a number, a bool or a choice")
            parts.append(_Slot(piece, schema, is_free_text(schema)))
        slots = [part for part in parts if isinstance(part, _Slot)]
        if missing := {*(parameters or {}).get("required", ())} - {slot.name for slot in slots}:
            raise UserError(f"it needs the slot {{{min(missing)}}}, or that parameter needs a default")
        if all(part.free if isinstance(part, _Slot) else part in self._optional for part in parts):
            raise UserError("it would fit any sentence. Give it words of its own")
        if sum(slot.free for slot in slots) > MAX_FREE_SLOTS:
            raise UserError(f"it may have at most {MAX_FREE_SLOTS} slots of text")
        return tuple(parts)

    def _spelt_out(self, words: Sequence[Word]) -> list[Word]:
        stem = self._slots.splitter.stem
        return [
            replace(word, text=text, stem=stem(text))
            for word in words
            for text in self._in_full.get(word.text, word.text).split()
        ]

    def _fit(
        self, parts: Sequence[str | _Slot], words: Sequence[Word], text: str
    ) -> Iterator[tuple[dict[str, Any], tuple[Word, ...]]]:
        if not parts or not words:
            if not parts and not words:
                yield {}, ()
            return
        part, rest = parts[0], parts[1:]
        article = words[0].text in self._optional
        if isinstance(part, str):
            if part in self._optional:
                yield from self._fit(rest, words[article:], text)
            elif part == words[0].stem:
                yield from ((args, (words[0], *fixed)) for args, fixed in self._fit(rest, words[1:], text))
        else:
            for end in range(1, len(words) + 1) if rest else [len(words)]:
                value = self._slots.value(words[:end], part.schema) if end <= MAX_CHOICE_WORDS else None
                taken = tuple(words[:end]) if value is not None else ()
                if value is None and part.free and not all(word.text in self._optional for word in words[:end]):
                    value = quote(text, words[:end])
                if value is not None:
                    for args, fixed in self._fit(rest, words[end:], text):
                        yield {part.name: value, **args}, (*taken, *fixed)
        if article and not (isinstance(part, _Slot) and part.free) and part not in self._optional:
            yield from self._fit(parts, words[1:], text)

    def _is_doubtful(self, match: _Match, utterance: Utterance, has_text: bool) -> bool:
        if (
            self._sentence_kinds.of(utterance.text).question
            and not self._sentence_kinds.of(match.form.example).question
        ):
            return True
        if not has_text:
            return False
        fixed = {word.start for word in match.fixed}
        for tag in (tag for tag in utterance.tags if tag.words and tag.words[0].start not in fixed):
            following = utterance.text[tag.words[-1].end :]
            if tag.role in _DOUBTS or (tag.role == "and" and utterance.about_the_home(following).fit == Fit.SURE):
                return True
        return False


def _has_own_word(match: _Match, tags: Sequence[Tag]) -> bool:
    unknown = {word.start for tag in tags if tag.role == "unknown" for word in tag.words}
    return any(word.start in unknown for word in match.fixed)


def _trimmings(words: Sequence[Word], utterance: Utterance) -> Iterator[Sequence[Word]]:
    """An example may itself begin or end with what is otherwise padding. A closing "please" is no part of a slot,
    but a closing "now" or "me" may be, so the likeliest come first."""
    inner = utterance.words or words
    first = next((at for at, word in enumerate(words) if word.start >= inner[0].start), 0)
    last = sum(word.end <= inner[-1].end for word in words)
    courtesy = [tag.words[0].start for tag in utterance.tags if tag.role == "polite" or tag.meaning == "break"]
    ends = range(last, len(words) + 1)
    likeliest = next((end for end in ends if end == len(words) or words[end].start in courtesy), last)
    for end in dict.fromkeys([likeliest, *ends[:6]]):
        for start in range(first, max(first - 8, -1), -1):
            yield words[start:end]

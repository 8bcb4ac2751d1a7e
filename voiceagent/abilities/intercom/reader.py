"""Messages for other rooms: "tell the kitchen that dinner is ready"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from voiceagent.abilities.ability import Snapshot, Utterance
from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.context import Context
from voiceagent.core.language import Language
from voiceagent.core.turn import ToolCall
from voiceagent.home.floors import floors
from voiceagent.text.sentence_kind import SentenceKinds

_AROUND = ' ,:;，：；、"“”「」'


@dataclass(frozen=True)
class _WhatToSay:
    rooms: tuple[str, ...]


class Messages:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._table = language.table("intercom").get("patterns", {})

    def understand(self, utterance: Utterance) -> Candidate | None:
        if not self._table:
            return None
        text, snapshot = self._language.in_own_script(utterance.text).strip(), utterance.snapshot
        is_for_a_player = re.fullmatch(self._table["opening"] + self._table["no_message"], text, re.IGNORECASE)
        if self._fits("cue", text, anywhere=True) and not is_for_a_player:
            # The question mark of "can you tell..." is no part of the message.
            words = text.rstrip("?？") if self._fits("asks_politely", text[:20], anywhere=True) else text
            for kind, pattern in self._sentences:
                if (found := pattern.fullmatch(words)) and (understood := self._read(kind, found, snapshot)):
                    return understood
        if isinstance(asked := snapshot.context.question, _WhatToSay):
            if self._fits("never_mind", text.rstrip(".!。！")):
                return Candidate(Fit.SURE, "no message after all", say=self._language.say("tools.declined"))
            yields_to = None if self._is_for_them(utterance) else Fit.SURE
            return replace(self._message(text, asked.rooms), yields_to=yields_to)
        return None

    def _is_for_them(self, utterance: Utterance) -> bool:
        """ "The door is open" and "turn it down" are for the other room, though the devices could take them up."""
        home = utterance.about_the_home(utterance.text)
        return home.fit != Fit.NONE and not self._sentence_kinds.of(utterance.text).question

    @cached_property
    def _sentence_kinds(self) -> SentenceKinds:
        return SentenceKinds(self._language)

    @cached_property
    def _sentences(self) -> list[tuple[str, re.Pattern[str]]]:
        return [
            (kind, re.compile(self._table["opening"] + sentence, re.IGNORECASE | re.DOTALL))
            for kind in ("rooms_last", "rooms_first", "everywhere")
            for sentence in self._table[kind]
        ]

    def _read(self, kind: str, found: re.Match[str], snapshot: Snapshot) -> Candidate | None:
        if kind == "everywhere":
            return self._message(found["message"], ())
        if not (named := self._rooms(found["rooms"], snapshot)):
            return None
        rooms, rest = named
        if kind == "rooms_last":
            return None if rest.strip(_AROUND + ".!?。！？") else self._message(found["message"], rooms)
        if self._fits("about_a_device", rest, anywhere=True):  # "tell the kitchen light to turn off"
            return None
        return self._message(rest, rooms)

    def _rooms(self, text: str, snapshot: Snapshot) -> tuple[tuple[str, ...], str] | None:
        """The rooms that the text begins with, none standing for all, and the rest of it."""
        names: dict[str, tuple[str, ...]]
        names = {name.casefold(): (name,) for name in self._language.table("rooms").get("rooms", ())}
        for floor, its_rooms in floors(snapshot.areas, snapshot.devices.values()).items():
            names[floor.casefold()] = tuple(its_rooms)
        names |= {name.casefold(): (area.name,) for area in snapshot.areas for name in (area.name, *area.aliases)}
        choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        one = re.compile(self._table["room"].replace("ROOM", f"(?P<name>{choices})"), re.IGNORECASE)
        more = re.compile(self._table["and"] + one.pattern, re.IGNORECASE)
        rooms: list[str] = []
        at = 0
        while found := (more if rooms else one).match(text, at):
            rooms += names.get(found["name"].casefold(), (found["name"],))
            at = found.end()
        if not rooms:
            found = re.match(self._table["everyone"], text, re.IGNORECASE)
            return ((), text[found.end() :]) if found else None
        said = text.casefold()
        if any(name in said[: len(name) + 4] and len(name) > at for name in _device_names(snapshot)):
            return None
        return tuple(rooms), text[at:]

    def _message(self, words: str, rooms: Sequence[str]) -> Candidate:
        if self._fits("later", words, anywhere=True):
            return Candidate(Fit.REFUSED, "a message for later", say=self._language.say("intercom.not_later"))
        message = re.sub(self._table["around_a_message"], "", _trimmed(words), flags=re.IGNORECASE)
        message = _trimmed(message)
        if not any(map(str.isalnum, message)):
            context = Context(question=_WhatToSay(tuple(rooms)))
            say = self._language.say("intercom.what")
            return Candidate(Fit.QUESTION, "a message with no words yet", say=say, context=context, ending="unfinished")
        call = ToolCall("announce", {"message": message, "rooms": list(rooms)})
        return Candidate(Fit.SURE, "a message for other rooms", (call,), ending="unknown")

    def _fits(self, key: str, text: str, *, anywhere: bool = False) -> bool:
        return bool((re.search if anywhere else re.fullmatch)(self._table[key], text, re.IGNORECASE))


def _device_names(snapshot: Snapshot) -> list[str]:
    return [device.name.casefold() for device in snapshot.devices.values()]


def _trimmed(words: str) -> str:
    """A full stop before the message was only a pause."""
    return words.lstrip(_AROUND + ".…。").rstrip(_AROUND)

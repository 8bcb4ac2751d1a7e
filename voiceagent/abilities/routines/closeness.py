"""Whether words are another way to say a trigger.

Only differences that are known to be harmless are taken out, and all else must be equal. So a "not", a name, a time, a
number or an opposite always keeps two wordings apart, as no measure of likeness would."""

import re
from functools import cached_property, lru_cache
from typing import Literal

from voiceagent.abilities.routines.phrases import Phrases
from voiceagent.text.stems import stem

Degree = Literal["same", "near"]


class Closeness:
    def __init__(self, phrases: Phrases) -> None:
        self._phrases = phrases
        self._table = {} if phrases.language.is_basic else phrases.language.table("close_words")
        self._form = lru_cache(2048)(self._reduce)

    def holds(self, degree: Degree, said: str, trigger: str) -> bool:
        if not self._table or self._asks(said) != self._asks(trigger):
            return False
        form = self._form(said, degree)
        return bool(form) and form == self._form(trigger, degree)

    def doubts(self, said: str, trigger: str) -> bool:
        """Whether a trigger that states something, such as "dinner is ready", was said as a question."""
        states = self._table and re.match(self._table["statement"], trigger.replace("’", "'"), re.IGNORECASE)
        return bool(states) and self._asks(said) and not self._asks(trigger)

    def _asks(self, text: str) -> bool:
        by_tone = text.rstrip().endswith(("?", "？")) and not re.search(self._table["request"], text, re.IGNORECASE)
        return by_tone or bool(re.match(self._table["question"], self._phrases.plain(text)))

    @cached_property
    def _rules(self) -> dict[str, list[tuple[re.Pattern[str], str]]]:
        edge = r"\b" if self._phrases.language.say("general.space") else ""
        return {
            degree: [(re.compile(f"{edge}(?:{old}){edge}"), new) for old, new in self._table[degree]]
            for degree in ("same", "near")
        }

    def _reduce(self, text: str, degree: Degree) -> str:
        words = self._phrases.plain(text)
        for pattern, new in self._rules["same"] + (self._rules["near"] if degree == "near" else []):
            words = " ".join(pattern.sub(new, words).split())
        # "Cooking" is near "cook", but "cooked" is over.
        return "".join(stem(w) if degree == "near" and not w.endswith("ed") else w for w in words.split())

"""Numbers, whether a recogniser writes them in words or in digits."""

import re
from collections.abc import Sequence

from voiceagent.language import Language

_DIGITS = re.compile(r"-?\d+(\.\d+)?")


class Numbers:
    def __init__(self, language: Language) -> None:
        table = language.table("numbers")
        self.values: dict[str, int] = table.get("values", {})
        self._scales: dict[str, int] = table.get("scales", {})
        self._links: list[str] = table.get("links", [])
        self._points: list[str] = table.get("points", [])
        self._ones: list[str] = table.get("ones", [])
        self.zeros: list[str] = table.get("zeros", [])  # that count only among the digits of a code

        self.words = {*self.values, *self._scales}

    def read(self, words: Sequence[str], start: int) -> tuple[float, int] | None:
        """The number that begins at `start`, and the index after it."""
        if _DIGITS.fullmatch(words[start]):
            return (float(words[start]), start + 1) if len(words[start]) < 20 else None
        total, part, at = 0, 0, start
        room: float = float("inf")  # the next word must be worth less than this
        while at < len(words):
            word, following = words[at], words[at + 1] if at + 1 < len(words) else ""
            if word in self._scales and (at == start or 0 < part < self._scales[word]):
                scale = self._scales[word]
                total, part, room = total + (part or 1) * scale, 0, scale
            elif word in self.values and self.values[word] < room and (at == start or self.values[word]):
                part += self.values[word]
                room = 10 if part >= 20 and part % 10 == 0 else 0
            elif word in self._ones and at == start and following in self._scales:
                part = 1
            elif not (word in self._links and room >= 100 and at > start and following in self.values):
                break
            at += 1
        if at == start:
            return None
        if at + 1 < len(words) and words[at] in self._points and self.values.get(words[at + 1], 10) < 10:
            return total + part + self.values[words[at + 1]] / 10, at + 2
        return total + part, at

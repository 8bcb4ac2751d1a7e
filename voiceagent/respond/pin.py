"""The spoken PIN: finding it, keeping it out of sight, and locking out whoever guesses."""

import hmac
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from voiceagent.language import Language
from voiceagent.store.store import Database, Store
from voiceagent.understand.numbers import Numbers

MAX_TRIES = 3
LOCKOUT_S = 15 * 60
HIDDEN = "[PIN]"
MIN_DIGITS = 4  # as in the config
NAMED_WITHIN = 3  # words from "PIN" to its digits
_EVERYDAY = re.compile(r"100|\d\d?[.,]\d|\d\d?:[0-5]\d")  # a level, a temperature or a time, unless it is the PIN
_WORD = re.compile(r"\d+|[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+")


@dataclass(frozen=True)
class _Run:
    """Numbers in a row, however they are grouped and written."""

    digits: str
    start: int
    end: int
    numbers: int  # how many it was said as
    named: bool  # it follows a word such as "PIN"
    everyday: bool


class Pin:
    """Shared by all rooms. Wrong tries are counted in the store, so a restart gives no new ones."""

    def __init__(self, pin: str, store: Store, language: Language) -> None:
        self._pin = pin
        self._store = store
        self._numbers = Numbers(language)
        self._words = language.lookup("tools.pin")

    def digits(self, text: str) -> str:
        """The digits of an answer that is nothing but a PIN, right or wrong. "Set it to 21" has none."""
        runs = list(self._runs(text, loosely=True))
        allowed = {*self._words["names"], *self._words["around"], *self._words["between"]}
        others = (word for word in _WORD.finditer(text) if not any(r.start <= word.start() < r.end for r in runs))
        return "".join(run.digits for run in runs) if all(word[0].lower() in allowed for word in others) else ""

    def redact(self, text: str, *, expected: bool) -> str:
        """Hide the PIN, its start in a transcript that is still growing, and what may be a near miss. Numbers that
        belong to a request stay, even while a PIN is `expected`."""
        bare = bool(self.digits(text))
        if bare and expected:
            return _hide(text, list(self._runs(text, loosely=True)))

        def is_suspect(run: _Run) -> bool:
            if len(run.digits) >= 3 and self._pin.startswith(run.digits) and not _WORD.search(text, run.end):
                return True
            if expected:
                return run.numbers >= 2 or len(run.digits) >= 3
            return run.numbers >= 3 or (bare and len(run.digits) >= MIN_DIGITS)

        exact = self._runs(text, loosely=False)
        text = _hide(text, [r for r in exact if r.named or self._pin in r.digits or (is_suspect(r) and not r.everyday)])
        return self.hide(text)

    def hide(self, text: str) -> str:
        """Only the PIN itself, for text in which other numbers are at home, such as a date."""
        return _hide(text, [run for run in self._runs(text, loosely=True) if self._pin in run.digits])

    async def locked_out(self) -> bool:
        return len(await self._store.read("SELECT 1 FROM pin_failures WHERE time > ?", _cutoff())) >= MAX_TRIES

    async def check(self, digits: str) -> Literal["right", "wrong", "locked_out"]:
        """The try is counted before it is judged, or a full disk would give endless tries."""

        def count_try(database: Database) -> int:
            database.execute("DELETE FROM pin_failures WHERE time <= ?", (_cutoff(),))
            (failures,) = database.execute("SELECT count(*) FROM pin_failures").fetchone()
            if failures < MAX_TRIES:  # the lockout counts from the last wrong try
                database.execute("INSERT INTO pin_failures VALUES (0)")
                database.execute("UPDATE pin_failures SET time = ?", (time.time(),))
            return int(failures) + 1

        tries = await self._store.write(count_try)
        if tries <= MAX_TRIES and hmac.compare_digest(digits.encode(), self._pin.encode()):
            await self._store.write(lambda database: database.execute("DELETE FROM pin_failures"))
            return "right"
        return "wrong" if tries < MAX_TRIES else "locked_out"

    def _runs(self, text: str, *, loosely: bool) -> Iterator[_Run]:
        """Read `loosely`, "to" is a 2, and a run goes on over "um"."""
        found = list(_WORD.finditer(text))
        words, at = [match[0].lower() for match in found], 0
        while at < len(words):
            first, end, numbers = at, at, list[str]()
            while at < len(words):
                if read := self._digits_at(words, at, after_digit=bool(numbers), loosely=loosely):
                    numbers.append(read[0])
                    at = end = read[1]
                elif loosely and numbers and words[at] in self._words["between"]:
                    at += 1
                else:
                    break
            if numbers:
                named = any(word in self._words["names"] for word in words[max(0, first - NAMED_WITHIN) : first])
                start, stop = found[first].start(), found[end - 1].end()
                everyday = bool(_EVERYDAY.fullmatch(text[start:stop]) or _EVERYDAY.fullmatch(" ".join(numbers)))
                yield _Run("".join(numbers).replace(".", ""), start, stop, len(numbers), named, everyday)
            at = max(end, first + 1)

    def _digits_at(self, words: list[str], at: int, *, after_digit: bool, loosely: bool) -> tuple[str, int] | None:
        word, following = words[at], words[at + 1 : at + 2]
        if word.isdecimal():
            return "".join(str(int(digit)) for digit in word), at + 1
        if word in self._numbers.zeros:
            # A leading "oh" is a zero only if the PIN has one there.
            return ("0", at + 1) if after_digit or (loosely and self._pin[0] == "0" and following) else None
        if loosely and word in self._words["sounds_like"]:
            return str(self._words["sounds_like"][word]), at + 1
        if word in self._words["repeats"] and following and following[0] not in self._words["repeats"]:
            read = self._digits_at(words, at + 1, after_digit=True, loosely=loosely)
            return read and (read[0][0] * self._words["repeats"][word] + read[0][1:], read[1])
        number = self._numbers.read(words, at) if word in self._numbers.values else None
        return (f"{number[0]:.12g}", number[1]) if number else None


def _hide(text: str, runs: list[_Run]) -> str:
    for run in reversed(runs):
        text = text[: run.start] + HIDDEN + text[run.end :]
    return text


def _cutoff() -> float:
    return time.time() - LOCKOUT_S

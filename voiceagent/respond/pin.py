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
_WORD = re.compile(r"\d+|[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+")


@dataclass(frozen=True)
class _Run:
    """Numbers in a row, however they are grouped and written."""

    digits: str
    start: int
    end: int


class Pin:
    """Shared by all rooms. Wrong tries are counted in the store, so a restart gives no new ones."""

    def __init__(self, pin: str, store: Store, language: Language) -> None:
        self._pin = pin
        self._store = store
        self._numbers = Numbers(language)

    def digits(self, text: str) -> str:
        return "".join(run.digits for run in self._runs(text))

    def redact(self, text: str, *, expected: bool) -> str:
        """While a PIN is `expected`, any number may be a near miss. Otherwise only the PIN itself is hidden, and its
        start at the end of a transcript that is still growing."""
        for run in reversed(list(self._runs(text))):
            growing = len(run.digits) >= 3 and self._pin.startswith(run.digits) and not _WORD.search(text, run.end)
            if expected or growing or self._pin in run.digits:
                text = text[: run.start] + HIDDEN + text[run.end :]
        return text

    async def locked_out(self) -> bool:
        return len(await self._store.read("SELECT 1 FROM pin_failures WHERE time > ?", _cutoff())) >= MAX_TRIES

    async def check(self, digits: str) -> Literal["right", "wrong", "locked_out"]:
        def judge(database: Database) -> Literal["right", "wrong", "locked_out"]:
            database.execute("DELETE FROM pin_failures WHERE time <= ?", (_cutoff(),))
            (failures,) = database.execute("SELECT count(*) FROM pin_failures").fetchone()
            if failures >= MAX_TRIES:
                return "locked_out"
            if hmac.compare_digest(digits.encode(), self._pin.encode()):
                database.execute("DELETE FROM pin_failures")
                return "right"
            # The lockout counts from the last wrong try.
            database.execute("INSERT INTO pin_failures VALUES (0)")
            database.execute("UPDATE pin_failures SET time = ?", (time.time(),))
            return "wrong" if failures + 1 < MAX_TRIES else "locked_out"

        return await self._store.write(judge)

    def _runs(self, text: str) -> Iterator[_Run]:
        found = list(_WORD.finditer(text))
        words, at = [match[0].lower() for match in found], 0
        while at < len(words):
            first, digits = at, ""
            while at < len(words) and (read := self._digits_at(words, at, after_digit=bool(digits))):
                digits, at = digits + read[0], read[1]
            if digits:
                yield _Run(digits, found[first].start(), found[at - 1].end())
            else:
                at += 1

    def _digits_at(self, words: list[str], at: int, *, after_digit: bool) -> tuple[str, int] | None:
        if words[at].isdecimal():
            return "".join(str(int(digit)) for digit in words[at]), at + 1
        if words[at] in self._numbers.zeros:
            # A leading "oh" is a zero only if the PIN has one there.
            among = after_digit or (
                self._pin[0] == "0" and at + 1 < len(words) and words[at + 1] in self._numbers.values
            )
            return ("0", at + 1) if among else None
        number = self._numbers.read(words, at)
        return (str(int(number[0])), number[1]) if number else None


def _cutoff() -> float:
    return time.time() - LOCKOUT_S

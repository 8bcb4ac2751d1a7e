"""Reads a length of time as it is typed into a box of its own."""

import re
import unicodedata
from functools import cache

from voiceagent.core.language import FALLBACK, Language
from voiceagent.text.times.finder import TimeFinder, blanked
from voiceagent.text.words import Splitter

_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d\d?(?!\d))")
_BARE_POINT = re.compile(r"(?<![\w.])\.(?=\d)")
_PRIMES = re.compile(r"""(?:(\d+) ?['’′] ?)?(\d+) ?(?:["”″]|'')|(\d+) ?['’′] ?(\d+)""")  # 1'30", 30" and 1'30
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d*):([0-5]?\d)(?![\d:])(.*)")


def typed_length(text: str, language: Language) -> int | None:
    """In seconds. A plain number is minutes, and "1:30" is read as a countdown shows it, unless "h" follows."""
    text = text.replace("：", ":").strip()
    text = re.sub(r"\d", lambda digit: str(unicodedata.digit(digit[0])), text)
    text = _BARE_POINT.sub("0.", _DECIMAL_COMMA.sub(".", text))
    if primes := _PRIMES.fullmatch(text):
        return int(primes[1] or primes[3] or 0) * 60 + int(primes[2] or primes[4]) or None
    readings = (_seconds(text, code) for code in dict.fromkeys((language.code, FALLBACK)))
    return next((round(seconds) for seconds in readings if seconds and round(seconds) > 0), None)


def _seconds(text: str, code: str) -> float | None:
    splitter, finder = _readers(code)
    if clock := _CLOCK.fullmatch(text):
        hours, first, second, unit = clock.groups()
        size = _seconds(f"1 {unit}", code) if unit else 60
        if size not in (60, 3600):
            return None
        count = int(first or 0) * 60 + int(second)
        return int(hours) * 3600 + count if hours else count * size / 60
    if re.search(r"(?<!\w)[-−]|:", text):
        return None
    words = splitter.split(text)
    if len(words) == 1 and words[0].number is not None:
        return words[0].number * 60
    spans = finder.find(text)
    is_all = len(spans) == 1 and not any(map(str.isalnum, blanked(text, spans)))
    return spans[0].time.seconds if is_all else None


@cache
def _readers(code: str) -> tuple[Splitter, TimeFinder]:
    return Splitter(Language(code)), TimeFinder(Language(code))

"""What kind of sentence something is, for words that are no known command."""

import re
from dataclasses import dataclass
from typing import Literal

from voiceagent.language import Language

_WORD = re.compile(r"[^\W_]+")


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold().replace("'", "").replace("’", "")))


@dataclass(frozen=True)
class Mood:
    question: bool  # so nothing may change
    talk: bool  # a question or chat, and no request to act
    about_home: bool


class Moods:
    def __init__(self, language: Language) -> None:
        self._phrases = {key: [_words(p) for p in phrases] for key, phrases in language.table("mood").items()}

    def _pattern(self, *keys: str) -> str:
        phrases = sorted((p for key in keys for p in self._phrases.get(key, ())), key=len, reverse=True)
        return f"(?:{'|'.join(map(re.escape, phrases)) or '(?!)'})"

    def answer(self, text: str) -> Literal["yes", "no"] | None:
        """A yes only if there is nothing else in it; a no if a no is anywhere among its yeses."""
        said = _words(text) + " "
        if re.fullmatch(f"(?>{self._pattern('yes', 'no', 'filler')} )+", said):
            if re.search(rf"\b{self._pattern('no')} ", said):
                return "no"
            return "yes" if re.search(rf"\b{self._pattern('yes')} ", said) and "?" not in text else None
        return None

    def of(self, text: str) -> Mood:
        said = re.sub(f"^(?:{self._pattern('filler')} )+", "", _words(text) + " ")
        asks = text.rstrip().endswith("?") or re.match(f"{self._pattern('question')} ", said)
        question = bool(asks) and not re.match(f"{self._pattern('lead_in')} ", said)
        said = re.sub(f"^(?:{self._pattern('filler', 'lead_in')} )+", "", said)
        talk = question or bool(re.match(f"{self._pattern('talk', 'question')} ", said))
        return Mood(question, talk, bool(re.search(rf"\b{self._pattern('needs_tools')} ", said)))

    def is_unfinished(self, text: str) -> bool:
        return bool(re.search(rf"\b{self._pattern('unfinished')}$", _words(text)))

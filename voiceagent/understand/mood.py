"""What kind of sentence something is, for words that are no known command."""

import re
from typing import Literal

from voiceagent.language import Language

_WORD = re.compile(r"[^\W_]+")


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold().replace("'", "").replace("’", "")))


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

    def is_only_talk(self, text: str) -> bool:
        """Whether a model with no tools may answer. Anything that might be a request to act may not."""
        said = re.sub(f"^(?:{self._pattern('filler', 'lead_in')} )+", "", _words(text) + " ")
        if re.search(rf"\b{self._pattern('needs_tools')} ", said):
            return False
        return bool(re.match(f"{self._pattern('talk')} ", said))

    def is_unfinished(self, text: str) -> bool:
        return bool(re.search(rf"\b{self._pattern('unfinished')}$", _words(text)))

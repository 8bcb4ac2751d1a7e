"""What kind of sentence something is, for words that are no known command."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from voiceagent.core.language import Language
from voiceagent.text.words import Splitter

_KEYS: tuple[str, ...] = ("yes", "no", "filler", "lead_in", "unfinished", "unfinished_request", "talk", "needs_tools")
_KEYS += ("question", "question_end", "question_anywhere")
_ANY_QUESTION_MARK = "[?？¿؟՞;\u037e]"  # Greek's is a semicolon


@dataclass(frozen=True)
class SentenceKind:
    question: bool  # so nothing may change
    talk: bool  # a question or chat, and no request to act
    about_home: bool


class SentenceKinds:
    def __init__(self, language: Language) -> None:
        self._splitter = Splitter(language)
        self._as_written = language.is_basic
        table = language.table("mood")
        self._phrases = {key: self._spellings(table.get(key, ())) for key in _KEYS}
        self._patterns: dict[str, str] = table.get("patterns", {})

    def _spellings(self, phrases: Iterable[str]) -> list[str]:
        """An apostrophe may be left out, but never put in: "dont" is "don't", and "we're" is not "were"."""
        return [one for words in map(self._words, phrases) for one in {words, words.replace("'", "")}]

    def _words(self, text: str) -> str:
        if self._as_written:  # the splitter drops marks, and without its vowel signs many a word would be a yes
            letters = unicodedata.normalize("NFKC", text).casefold()
            spaced = "".join(" " if unicodedata.category(sign)[0] == "P" else sign for sign in letters)
            return "".join(word + " " for word in spaced.split())
        return "".join(word + " " for word in self._splitter.phrase(text))

    def _pattern(self, *keys: str) -> str:
        phrases = sorted((phrase for key in keys for phrase in self._phrases[key]), key=len, reverse=True)
        return f"(?:{'|'.join(map(re.escape, phrases)) or '(?!)'})"

    def _contains(self, said: str, key: str, then: str = "") -> bool:
        return bool(re.search(rf"(?<!\S){self._pattern(key)}{then}", said))

    def answer(self, text: str) -> Literal["yes", "no"] | None:
        """A yes only if there is nothing else in it; a no if a no is anywhere among its yeses."""
        said = self._words(text)
        parts = re.findall(self._pattern("yes", "no", "filler"), said)
        if "".join(parts) != said:
            return None
        if any(part in self._phrases["no"] for part in parts):
            return "no"
        asks = re.search(_ANY_QUESTION_MARK if self._as_written else "[?？]", text)
        return "yes" if any(part in self._phrases["yes"] for part in parts) and not asks else None

    def of(self, text: str) -> SentenceKind:
        said = self._without_fillers(text)
        asks = text.rstrip().endswith(("?", "？")) or bool(re.match(self._pattern("question"), said))
        asks = asks or self._contains(said, "question_end", "$")
        question = (asks and not re.match(self._pattern("lead_in"), said)) or self._contains(said, "question_anywhere")
        question = question or self._opens_with("possible", said) or self._opens_with("leave", said)
        said = re.sub(f"^{self._pattern('filler', 'lead_in')}+", "", said)
        talk = question or bool(re.match(self._pattern("talk", "question"), said))
        return SentenceKind(question, talk, self._contains(said, "needs_tools"))

    def asks_if_possible(self, text: str, *, perhaps: bool = False) -> bool:
        """Whether it asks what can or may be done. `perhaps` takes in forms that may as well be a polite request."""
        said = self._without_fillers(text)
        keys = ("possible", "perhaps_possible", "leave") if perhaps else ("possible",)
        return any(self._opens_with(key, said) for key in keys)

    def asks_leave(self, text: str) -> bool:
        """ "Can I turn off the freezer?" may ask whether that is wise."""
        return self._opens_with("leave", self._without_fillers(text))

    def _without_fillers(self, text: str) -> str:
        return re.sub(f"^{self._pattern('filler')}+", "", self._words(text))

    def _opens_with(self, key: str, said: str) -> bool:
        return key in self._patterns and bool(re.match(self._patterns[key], said))

    def is_unfinished(self, text: str) -> bool:
        trails_off = text.rstrip().endswith(("...", "…", ",", "，", "-", "—"))
        said = self._words(text)
        if trails_off or re.fullmatch(f"{self._pattern('filler')}*{self._pattern('question')}{{1,2}}", said):
            return True
        lacks_an_object = self._contains(said, "unfinished_request", "$") and not self.is_a_whole_question(text)
        return lacks_an_object or self._contains(said, "unfinished", "$")

    def is_a_whole_question(self, text: str) -> bool:
        """By its words and by its tone. "Can I have a coffee?" is none, and often goes on."""
        said = self._words(text)
        opens = re.match(f"{self._pattern('filler')}*{self._pattern('question')}", said)
        worded = opens or self._contains(said, "question_anywhere") or self._contains(said, "question_end", "$")
        return bool(worded) and text.rstrip().endswith(("?", "？"))

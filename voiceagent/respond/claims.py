"""Keeps a model from saying that it has acted.

Whatever really happens is worded from the executor's records. So a claim in the model's own words is never needed,
and is dropped without asking whether it is true.
"""

import re
from typing import Literal

from voiceagent.language import Language, in_every_language

_SENTENCE = re.compile(r".*?(?:[.!?…]+[\"”')]*\s|[。！？\n])", re.DOTALL)
_THOUGHT = re.compile(r"<think>.*?(?:</think>|$)", re.DOTALL)
Asked = Literal["talk", "other", "control"]


def _found(kind: str, text: str) -> bool:
    text = re.sub(r"[*_`]", "", text).replace("’", "'").strip()
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in in_every_language(f"claims.{kind}"))


def _only_asks(sentence: str) -> bool:
    """Unlike "Lights dimmed, anything else?"."""
    return sentence.rstrip().endswith(("?", "？")) and _found("question", sentence)


class ClaimFilter:
    """After talk, text streams on unless its sentence starts like a claim. After anything else it is held to the end.
    After a request to control the home, only a question or a refusal passes: no list of wordings could be complete."""

    def __init__(self, asked: Asked, language: Language, *, is_wary: bool = True) -> None:
        """Unless it `is_wary`, only the likeliest starts of a claim are held. That is for a plain question of fact."""
        self.caught = False
        self._suspect = "suspect" if is_wary else "blatant"
        self._asked = asked
        self._spaced = bool(language.say("general.space"))
        self._text = ""  # from the start of the current sentence
        self._released = 0

    def distrust(self) -> None:
        """The model has tried to act in answer to a question, so it may describe what it wanted as if it were so."""
        if self._asked == "talk":
            self._asked, self._text, self._released = "other", self._text[self._released :], 0

    def feed(self, piece: str) -> str:
        self._text += piece
        if self._asked != "talk" or self.caught:
            return ""
        if "<think>" in self._text:
            if "</think>" not in self._text:
                return ""
            self._text = _THOUGHT.sub("", self._text)
        passed = ""
        while (sentence := _SENTENCE.match(self._text)) and not self.caught:
            passed += self._judge(sentence[0])
            self._text = self._text[sentence.end() :]
        if not (self.caught or _found(self._suspect, self._text) or "<" in self._text):
            # The last word may still be growing.
            safe = max(self._released, self._text.rfind(" ") + 1 if self._spaced else len(self._text) - 2)
            passed, self._released = passed + self._text[self._released : safe], safe
        return passed

    def flush(self) -> str:
        text, self._text = _THOUGHT.sub("", self._text), ""
        if self._asked == "talk":
            return "" if self.caught else self._judge(text)
        sentences = [s for s in _SENTENCE.findall(text + "\n") if s.strip()]
        self.caught = any(map(self._is_claim, sentences))
        if self._asked == "control" and not self.caught:
            honest = [s for s in sentences if _only_asks(s) or _found("refusal", s)]
            self.caught = bool(sentences) and not honest
            text = "".join(honest).rstrip()
        return "" if self.caught else text

    def _judge(self, sentence: str) -> str:
        released, self._released = self._released, 0
        self.caught = self._is_claim(sentence)
        return "" if self.caught else sentence[released:]

    def _is_claim(self, sentence: str) -> bool:
        if _found("claim", sentence):
            return True
        # "The lamp is on" answers a question, but after a request it says that the request was met.
        if self._asked == "talk":
            return False
        return _found("closing", sentence) or (_found("result", sentence) and not _only_asks(sentence))

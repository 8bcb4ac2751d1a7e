"""The notation of the language files: (one|other), [optional], <rule> and, in sentences, {free text}."""

import re
from collections.abc import Iterator, Mapping, Sequence

from voiceagent.understand.words import Splitter, Word

_GROUP = re.compile(r"\(([^()\[\]]*)\)|\[([^()\[\]]*)\]")
_PIECE = re.compile(r"([()\[\]|]|\{\w+\})")
_OPERATORS = {"(": "(?:", ")": ")", "[": "(?:", "]": ")?", "|": "|"}


def expand(template: str) -> Iterator[str]:
    """Every phrase that a template without free text stands for."""
    group = _GROUP.search(template)
    if group is None:
        yield from filter(None, map(str.strip, template.split("|")))
        return
    choices = group[1].split("|") if group[1] is not None else [*group[2].split("|"), ""]
    for choice in choices:
        yield from expand(template[: group.start()] + choice + template[group.end() :])


class Templates:
    """Whole sentences that carry free text, such as an item for a list. The first that fits wins."""

    def __init__(self, sentences: Mapping[str, Sequence[str]], rules: Mapping[str, str], splitter: Splitter) -> None:
        self._patterns = [
            (name, _compile(_with_rules(template, rules), splitter))
            for name, templates in sentences.items()
            for template in templates
        ]

    def matches(self, words: Sequence[Word]) -> Iterator[tuple[str, dict[str, Sequence[Word]]]]:
        """Each sentence that fits: its name, and the words in each of its slots."""
        line = "".join(f"{word.text} " for word in words)
        for name, pattern in self._patterns:
            if found := pattern.fullmatch(line):
                spans = {slot: found.span(slot) for slot, text in found.groupdict().items() if text}
                yield name, {s: words[line.count(" ", 0, a) : line.count(" ", 0, b)] for s, (a, b) in spans.items()}


def _with_rules(template: str, rules: Mapping[str, str]) -> str:
    return re.sub(r"<(\w+)>", lambda rule: f"({_with_rules(rules[rule[1]], rules)})", template)


def _compile(template: str, splitter: Splitter) -> re.Pattern[str]:
    def translate(piece: str) -> str:
        if piece.startswith("{"):
            return rf"(?P<{piece[1:-1]}>(?:\S+ ){{1,40}})"
        return _OPERATORS.get(piece) or "".join(f"{re.escape(text)} " for text in splitter.phrase(piece))

    return re.compile("".join(map(translate, _PIECE.split(template))))

"""Settles the roles that depend on a word's neighbours, by the rules in languages/*/constructions.toml.

The readers of clauses expect one role for each word. A language in which 了 may end a command, a report or a question
says here which it is. docs/developers/architecture.md describes the notation.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from voiceagent.abilities.devices.request import Misread
from voiceagent.core.language import Language
from voiceagent.text.tagger import Tag
from voiceagent.text.templates import with_rules

_ATOM = re.compile(r"'([^']+)'|([a-z]+)(?::([\w.]+))?|\(\?[:=!]|\S")
_OUTPUT = re.compile(r"(?:\$(\d)=?|\+)(?:([a-z]+)(?::([\w.:]+(?: [+-](?!\w))?))?)?")
_MARKS = {".": "(?:<[^>]*>)", ",": "(?=<,)", "~": "(?=<_)"}
_MISREAD = "!"


class _Placed(Tag):
    """A rule has given it its role, so later rules no longer know it by its words."""


@dataclass(frozen=True)
class _Rule:
    groups: Mapping[str, str]
    source: str
    result: str
    condition: re.Pattern[str] | None = None  # on the whole sentence

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled only once a sentence meets the condition, which keeps the first answer quick."""
        return _compile(self.source, self.groups)


class Constructions:
    def __init__(self, language: Language) -> None:
        self._table = language.table("constructions")

    @cached_property
    def _rules(self) -> list[_Rule]:
        groups = self._table.get("groups", {})
        return [
            _Rule(groups, pattern, result, *(_compile(condition, groups) for condition in conditions))
            for rules in self._table.get("rules", {}).values()
            for pattern, result, *conditions in rules
        ]

    def apply(self, tags: list[Tag], *, question_mark: bool) -> list[Tag]:
        """Raises Misread. A particle that no rule has placed is a word that was not understood."""
        if not self._rules:
            return tags
        tags = [*tags, Tag("mark", "", ())] if question_mark else tags
        line = _line(tags)
        for rule in self._rules:
            if (rule.condition is None or rule.condition.search(line)) and rule.pattern.search(line):
                tags = _rewritten(tags, line, rule)
                line = _line(tags)
        return [replace(tag, role="unknown") if tag.role == "particle" else tag for tag in tags if tag.role != "mark"]


def _line(tags: Sequence[Tag]) -> str:
    """The tags as text for a regular expression. Words hold no tabs or angle brackets."""
    line = ""
    for tag in tags:
        words = "".join(word.text for word in tag.words)
        words = "" if isinstance(tag, _Placed) else f"name={words}" if tag.role == "name" else words
        line += f"<{',' if tag.pause else '_'}{tag.role}\t{tag.meaning}\t{words}>"
    return line


def _compile(pattern: str, groups: Mapping[str, str]) -> re.Pattern[str]:
    def translate(atom: re.Match[str]) -> str:
        words, role, meaning = atom.groups()
        if words:
            return rf"(?:<[^>]*\t(?:{words})>)"
        if role:
            start = rf"{re.escape(meaning)}[ :\t]" if meaning else ""
            return rf"(?:<.{role}\t{start}[^>]*>)"
        return _MARKS.get(atom[0], atom[0])

    return re.compile("(?=<)(?:" + "".join(map(translate, _ATOM.finditer(with_rules(pattern, groups, "(?:")))) + ")")


def _rewritten(tags: list[Tag], line: str, rule: _Rule) -> list[Tag]:
    if rule.result == _MISREAD:
        raise Misread
    tags = list(tags)
    for found in reversed(list(rule.pattern.finditer(line))):
        start, end = (line.count(">", 0, at) for at in found.span())
        pause, pause_after = tags[start].pause, end < len(tags) and tags[end].pause
        new = list(_result(rule.result, found, tags))
        new[1:] = [replace(tag, pause=False) if tag is tags[start] else tag for tag in new[1:]]
        for at in range(len(new) - 1, 0, -1):  # a link to the next clause shares its pause
            if new[at].words or new[at].role not in ("and", "do"):
                break
            new[at] = replace(new[at], pause=pause_after)
        tags[start:end] = new
        if pause and start < len(tags):
            tags[start] = replace(tags[start], pause=True)
    return tags


def _result(result: str, found: re.Match[str], tags: list[Tag]) -> Iterator[Tag]:
    for group, role, meaning in _OUTPUT.findall(result):
        if not group:
            yield Tag(role, meaning, ())
            continue
        start, end = (found.string.count(">", 0, max(at, 0)) for at in found.span(int(group)))
        if not role:
            yield from tags[start:end]
        elif start < end:
            words = tuple(word for tag in tags[start:end] for word in tag.words)
            yield _Placed(role, meaning or tags[start].meaning, words)

"""Says a table's row as a sentence."""

import re
from collections.abc import Sequence

from voiceagent.abilities.documents.keywords import pattern
from voiceagent.abilities.documents.question import Question, codes_in, stems_of
from voiceagent.abilities.documents.sentences import ends_a_sentence, length, run_together, with_a_stop
from voiceagent.core.language import Language
from voiceagent.search.items import Hit

Cell = tuple[str, str]  # its column's name, and its text
LONGEST_VALUE = 45  # anything longer is said as a sentence of its own
_UNIT = re.compile(r"\s*[(\[（]\s*(?:in )?([^()\[\]（）]{1,12}?)\s*[)\]）]\W*$")


def cells_of(hit: Hit) -> list[Cell]:
    """Without those that hold only a dash."""
    return [(name, text) for name, text in hit.item.data.get("cells", ()) if text.strip("-–—/ ")]


def is_a_riddle(cells: Sequence[Cell]) -> bool:
    """Whether it has several bare numbers, and nothing to say what they are."""
    return sum(not name and not any(map(str.isalpha, text)) for name, text in cells) > 2


class Rows:
    def __init__(self, language: Language) -> None:
        self._language = language

    def is_a_fault(self, cells: Sequence[Cell], titles: str) -> bool:
        """Whether the row is a problem or a code, with what to do about it."""
        is_about_faults = pattern(self._language, "faults").search(" ".join([titles, *(name for name, _ in cells)]))
        return len(cells) > 1 and bool(is_about_faults)

    def sentences(self, cells: Sequence[Cell], titles: str, question: Question) -> list[str]:
        """The first says which row it is, so that a listener can tell if it is the wrong one."""
        if len(cells) < 2:
            return [with_a_stop(line) for _, text in cells for line in text.splitlines()]
        is_a_fault = self.is_a_fault(cells, titles)
        key = 0 if is_a_fault else max(range(len(cells)), key=lambda at: _as_a_key(cells[at], question))
        subject, rest = _bare(cells[key][1].splitlines()[0]), [*cells[:key], *cells[key + 1 :]]
        if not is_a_fault and all(_is_a_value(text) and not self._tells(name) for name, text in cells[1:]):
            name, *values = (_bare(text) for _, text in cells)
            value = self._language.say("general.comma").join(values)
            return [_capital(self._say("listed" if values[1:] else "pair", name=name, value=value))]
        lines = list(dict.fromkeys(with_a_stop(line) for _, text in rest for line in text.splitlines()))
        if code := next((code.upper() for code in question.codes & codes_in(cells[0][1])), ""):
            return [self._say("code", code=code, text=lines[0]), *lines[1:]]
        if is_a_fault:
            return [self._say("fault", problem=subject, text=lines[0]), *lines[1:]]
        return self._about(subject, rest, question)

    def _tells(self, column: str) -> bool:
        return bool(column) and not pattern(self._language, "any_value").match(column)

    def _about(self, subject: str, cells: Sequence[Cell], question: Question) -> list[str]:
        asked = [cell for cell in cells if _is_asked_for(cell, question)]
        cells = [*asked, *(cell for cell in cells if cell not in asked)]
        groups = (
            [self._value(*cell) for cell in group if _is_a_value(cell[1])] for group in (asked, cells[len(asked) :])
        )
        said = [self._language.join(values) for values in groups if values]
        for name, text in (cell for cell in cells if not _is_a_value(cell[1])):
            lines = text.splitlines()
            lines[0] = self._say("titled", name=_bare(name), text=lines[0]) if name and asked != [] else lines[0]
            said = [*lines, *said] if (name, text) in asked[:1] else [*said, *lines]
        first = self._say("about", subject=subject, text=said[0])
        return [with_a_stop(_capital(text)) for text in (first, *said[1:])]

    def _value(self, name: str, text: str) -> str:
        text = _bare(text)
        if (unit := _UNIT.search(name)) and text[-1].isdigit():
            name, text = name[: unit.start()], run_together([text, _small(unit[1])])
        return self._say("value", name=_small(_bare(name)), value=text) if name else text

    def _say(self, key: str, **words: str) -> str:
        return self._language.say(f"knowledge.rows.{key}", **words)


def _as_a_key(cell: Cell, question: Question) -> tuple[bool, int]:
    """A name, and of those the one that was asked about."""
    stems, is_a_name = set(stems_of(cell[1])), _is_a_value(cell[1]) and bool(re.match(r"\W*[^\W\d]{2}", cell[1]))
    return is_a_name, sum(idea.is_in(stems) for idea in question.ideas)


def _is_asked_for(cell: Cell, question: Question) -> bool:
    if question.figure:
        return bool(question.figure.search(" ".join(cell)))
    return any(idea.is_in(set(stems_of(cell[0]))) for idea in question.ideas)


def _is_a_value(text: str) -> bool:
    return length(text) <= LONGEST_VALUE and "\n" not in text and not (ends_a_sentence(text) and text.count(" ") > 2)


def _bare(text: str) -> str:
    return text.rstrip(" .。:：;；") or text


def _small(text: str) -> str:
    """But for an abbreviation or a unit's symbol."""
    return re.sub(r"\b[A-Z][a-z]{2,}|\b[A-Z]{5,}\b", lambda word: word[0].lower(), text)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:] if text[1:2].islower() else text

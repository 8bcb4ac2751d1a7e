"""Chooses how much of a manual to say around the entry that answers a question."""

from collections.abc import Sequence
from dataclasses import replace

from voiceagent.abilities.documents.finding import Finding
from voiceagent.abilities.documents.inquiry import Judged
from voiceagent.abilities.documents.question import Question, stems_of
from voiceagent.abilities.documents.reading.procedures import is_an_order
from voiceagent.abilities.documents.rows import cells_of
from voiceagent.abilities.documents.sentences import sentences
from voiceagent.abilities.documents.wording import Wording, heading_of, lines_of, steps_of
from voiceagent.core.language import Language
from voiceagent.search.items import Hit

ON_THE_TOPIC = 0.4  # the share of the question that a heading must have, for its section to be the answer
MOST_ALIKE = 4
SHORT = 60  # letters: a sentence shorter than this needs what follows it
CLOSE = 1.5  # another sentence of the section that scores within this of the best is said too


class Quoting:
    def __init__(self, language: Language) -> None:
        self._wording = Wording(language)

    def of(self, ranked: Sequence[Judged], section: Sequence[Hit], question: Question) -> Finding:
        """`section` is that of the first."""
        best, *others = ranked
        entry, hit = best.entry, best.entry.hit
        if entry.kind == "fault":  # each of its causes may have a row
            same = [one for one in section if cells_of(one)[:1] == cells_of(hit)[:1]]
            return self._wording.of_row(same[0], question, more=same[1:])
        if entry.kind == "row":
            return self._with_its_like(hit, section, question)
        is_its_topic = entry.kind == "steps" or best.signs["words_in_label"] >= ON_THE_TOPIC
        if question.asks_how_to and is_its_topic and (found := self._instructions(hit, section, question)):
            return found
        if entry.kind == "steps":
            return self._wording.of_steps(hit, section)
        text = "\n".join(line for one in section for line in self._lines(one, question))
        start = max(text.find(entry.text), 0)
        if (
            entry.kind == "opening"
            or entry.text.endswith((":", "："))
            or (len(entry.text) < SHORT and not cells_of(hit))
        ):
            found = self._wording.of_lines(text[start:].splitlines(), [hit])
            has_more = question.asks_how_to or question.is_trouble or entry.text.endswith((":", "："))
            return found if has_more else replace(found, parts=found.parts[:1])
        close = (one.entry.text for one in others if one.score > best.score - CLOSE and one.entry.text in text)
        return self._wording.of_lines([entry.text, *[one for one in close if one != entry.text][:1]], [hit])

    def _with_its_like(self, row: Hit, section: Sequence[Hit], question: Question) -> Finding:
        """The width alone does not say how big it is. Unless a measure is asked for by name, its neighbours go too."""
        *group, (_, name), _ = cells if len(cells := cells_of(row)) > 1 else cells * 2
        if any(column for column, _ in cells) or any(idea.is_in(set(stems_of(name))) for idea in question.ideas):
            return self._wording.of_row(row, question)
        alike = [one for one in section if len(cells_of(one)) == len(cells) and cells_of(one)[:-2] == group]
        rows = alike if len(alike) <= MOST_ALIKE else [row]
        return self._wording.of_lines((part for one in rows for part in self._lines(one, question)), [row])

    def _instructions(self, hit: Hit, section: Sequence[Hit], question: Question) -> Finding | None:
        """From the first, wherever in the section the question's words were."""
        section = [one for one in section if heading_of(one) == heading_of(hit) or _belongs(one, question)]
        if procedure := next((one for one in (hit, *section) if steps_of(one)), None):
            return self._wording.of_steps(procedure, section)
        said = [(one, text) for one in section for line in self._lines(one, question) for text in sentences(line)]
        first = next((at for at, (_, text) in enumerate(said) if is_an_order(text)), None)
        if first is None:
            return None
        warning = self._wording.warnings_in(text for _, text in said[:first])
        return self._wording.of_lines([warning, *(text for _, text in said[first:])], [said[first][0]])

    def _lines(self, hit: Hit, question: Question) -> Sequence[str]:
        return self._wording.of_row(hit, question).parts if cells_of(hit) else lines_of(hit)


def _belongs(hit: Hit, question: Question) -> bool:
    """Whether a subsection goes on with the subject, as "To set it:" does, or is about something else."""
    heading = hit.item.data["heading"]
    return heading.endswith((":", "：")) or any(idea.is_in(set(stems_of(heading))) for idea in question.ideas)

"""Chooses how much of a manual to say around the entry that answers a question."""

from collections.abc import Sequence

from voiceagent.abilities.documents.finding import Finding
from voiceagent.abilities.documents.inquiry import Judged
from voiceagent.abilities.documents.keywords import pattern
from voiceagent.abilities.documents.question import Question, stems_of
from voiceagent.abilities.documents.rows import cells_of
from voiceagent.abilities.documents.sentences import sentences
from voiceagent.abilities.documents.wording import Wording, heading_of, lines_of, steps_of
from voiceagent.core.language import Language
from voiceagent.search.items import Hit

ON_THE_TOPIC = 0.4  # the share of the question that a heading must have, for its section to be the answer
SHORT = 60  # letters: a sentence shorter than this needs what follows it
CLOSE = 1.5  # another sentence of the section that scores within this of the best is said too


class Quoting:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._wording = Wording(language)

    def of(self, ranked: Sequence[Judged], section: Sequence[Hit], question: Question) -> Finding:
        """`section` is that of the first."""
        best, *others = ranked
        entry, hit = best.entry, best.entry.hit
        if entry.kind == "fault":  # each of its causes may have a row
            same = [one for one in section if cells_of(one)[:1] == cells_of(hit)[:1]]
            return self._wording.of_row(same[0], question, more=same[1:])
        if entry.kind == "row":
            return self._wording.of_row(hit, question)
        is_its_topic = entry.kind == "steps" or best.signs["words_in_label"] >= ON_THE_TOPIC
        if question.asks_how_to and is_its_topic and (found := self._instructions(hit, section, question)):
            return found
        if entry.kind == "steps":
            return self._wording.of_steps(hit, section[: section.index(hit)])
        if cells_of(hit):
            return self._wording.of_lines([entry.text], [hit])
        text = "\n".join(line for one in section for line in self._lines(one, question))
        start = max(text.find(entry.text), 0)
        if entry.kind == "opening" or entry.text.endswith((":", "：")) or len(entry.text) < SHORT:
            return self._wording.of_lines(text[start:].splitlines(), [hit])
        close = (one.entry.text for one in others if one.score > best.score - CLOSE and one.entry.text in text)
        return self._wording.of_lines([entry.text, *[one for one in close if one != entry.text][:1]], [hit])

    def _instructions(self, hit: Hit, section: Sequence[Hit], question: Question) -> Finding | None:
        """From the first, wherever in the section the question's words were."""
        section = [one for one in section if heading_of(one) == heading_of(hit) or _belongs(one, question)]
        if procedure := next((one for one in (hit, *section) if steps_of(one)), None):
            return self._wording.of_steps(procedure, section[: section.index(procedure)])
        said = [(one, text) for one in section for line in self._lines(one, question) for text in sentences(line)]
        first = next((at for at, (_, text) in enumerate(said) if pattern(self._language, "order").search(text)), None)
        if first is None:
            return None
        warning = self._wording.warning_in(text for _, text in said[:first])
        return self._wording.of_lines([warning, *(text for _, text in said[first:])], [said[first][0]])

    def _lines(self, hit: Hit, question: Question) -> Sequence[str]:
        return self._wording.of_row(hit, question).parts if cells_of(hit) else lines_of(hit)


def _belongs(hit: Hit, question: Question) -> bool:
    """Whether a subsection goes on with the subject, as "To set it:" does, or is about something else."""
    heading = hit.item.data["heading"]
    return heading.endswith((":", "：")) or any(idea.is_in(set(stems_of(heading))) for idea in question.ideas)

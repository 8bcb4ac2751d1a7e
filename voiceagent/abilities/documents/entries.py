"""The parts of a manual that may answer a question: a row, a procedure, a section's opening, or a few sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from voiceagent.abilities.documents.candidates import titles_of
from voiceagent.abilities.documents.question import stems_of
from voiceagent.abilities.documents.rows import Rows, cells_of, is_a_riddle
from voiceagent.abilities.documents.sentences import length, run_together, sentences, stretches
from voiceagent.abilities.documents.wording import lead_of, lines_of, steps_of
from voiceagent.search.items import Hit

LONGEST = 220  # letters of an entry, which is what the reranker reads
Kind = Literal["fault", "row", "steps", "opening", "text"]


@dataclass(frozen=True)
class Entry:
    kind: Kind
    label: str  # what it is filed under: a row's first cell, or a heading
    text: str
    hit: Hit

    @cached_property
    def label_stems(self) -> set[str]:
        return set(stems_of(self.label))

    @cached_property
    def text_stems(self) -> set[str]:
        return set(stems_of(self.text))

    @cached_property
    def stems(self) -> set[str]:
        return self.label_stems | self.text_stems | set(stems_of(titles_of(self.hit)))


def entries(hits: Sequence[Hit], rows: Rows, *, for_a_fact: bool) -> Iterator[Entry]:
    for hit in hits:
        heading, cells, steps = hit.item.data["heading"], cells_of(hit), steps_of(hit)
        if is_a_riddle(cells):
            continue
        if cells and rows.is_a_fault(cells, titles_of(hit)):
            problem, *rest = (line for _, text in cells for line in text.splitlines())
            if for_a_fact and len(rest) > 2:  # a long remedy may mention in passing what is asked for
                yield from (Entry("text", problem, text, hit) for line in rest for text in _pieces(line))
            else:
                yield Entry("fault", problem, run_together(rest), hit)
        elif cells:
            yield Entry("row", heading, run_together(lines_of(hit)), hit)
        else:
            if steps:
                yield Entry("steps", run_together([heading, lead_of(hit)]), run_together(steps)[:LONGEST], hit)
            for at, text in enumerate(text for line in lines_of(hit) for text in _pieces(line)):
                opens = at == 0 and hit.item.data.get("opens") and not steps
                yield Entry("opening" if opens else "text", heading, text, hit)


def _pieces(paragraph: str) -> Iterator[str]:
    """Short sentences stay together, since one often only gives the reason for another."""
    piece = ""
    for sentence in (stretch for whole in sentences(paragraph) for stretch in stretches(whole)):
        if piece and length(piece + sentence) > LONGEST:
            yield piece
            piece = ""
        piece = run_together([piece, sentence])
    yield piece

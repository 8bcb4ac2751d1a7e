"""Turns what was found into what is said: steps, a row, a checklist's item, or running text."""

import re
from collections.abc import Iterable, Sequence

from voiceagent.abilities.documents.candidates import body_of, titles_of
from voiceagent.abilities.documents.finding import Finding
from voiceagent.abilities.documents.keywords import pattern
from voiceagent.abilities.documents.question import Question
from voiceagent.abilities.documents.reading.blocks import TICKED, UNTICKED
from voiceagent.abilities.documents.rows import Rows, cells_of
from voiceagent.abilities.documents.sentences import length, room_for, run_together, sentences, with_a_stop
from voiceagent.core.language import Language
from voiceagent.search.items import Hit

MOST_PARTS = 8
LONGEST_TITLE = 70
MOST_WARNINGS = 6  # sentences


def steps_of(hit: Hit) -> list[str]:
    return list(hit.item.data.get("steps", ()))


def lines_of(hit: Hit) -> list[str]:
    return body_of(hit).splitlines()


class Wording:
    def __init__(self, language: Language) -> None:
        self._language = language
        self.rows = Rows(language)

    def of_steps(self, hit: Hit, section: Sequence[Hit]) -> Finding:
        """Lists that follow each other under one heading are one task, unless each says what it is for."""
        own = [one for one in section if titles_of(one) == titles_of(hit)]
        lists = [hit] if lead_of(hit) else [one for one in own if steps_of(one) and not lead_of(one)]
        steps = [step for listed in dict.fromkeys(tuple(steps_of(one)) for one in lists) for step in listed]
        warnings = self.warnings_in(line for one in own if not steps_of(one) for line in lines_of(one))
        title = lead_of(hit).rstrip(":：")
        title = title if title and not pattern(self._language, "refers_on").search(title) else heading_of(hit)
        count = self._say("titled" if 0 < length(title) <= LONGEST_TITLE else "count", title=title, count=len(steps))
        return Finding(tuple(map(self.plain, steps)), (hit,), are_steps=True, lead=run_together([warnings, count]))

    def warnings_in(self, paragraphs: Iterable[str]) -> str:
        """A paragraph that is marked as one, and any sentence that says what must come first."""
        found: list[str] = []
        for paragraph in paragraphs:
            said = list(sentences(paragraph))
            is_marked = pattern(self._language, "warning").match(paragraph)
            found += said if is_marked else filter(pattern(self._language, "precaution").search, said)
        return run_together(map(self.plain, found[:MOST_WARNINGS]))

    def of_row(self, hit: Hit, question: Question, more: Sequence[Hit] = ()) -> Finding:
        """`more` are further rows with the same first cell."""
        cells, titles = cells_of(hit), titles_of(hit)
        parts = self.in_parts(
            self.rows.sentences([*cells, *(c for row in more for c in cells_of(row)[1:])], titles, question)
        )
        return Finding(parts, (hit,), is_a_remedy=self.rows.is_a_fault(cells, titles))

    def of_lines(self, lines: Iterable[str], hits: Sequence[Hit]) -> Finding:
        return Finding(self.in_parts(lines), tuple(hits))

    def of_what_is_left(self, checklist: Sequence[Hit]) -> Finding:
        left = [line for one in checklist for line in lines_of(one) if line.startswith(UNTICKED)]
        return self.of_lines(left or [self._language.say("knowledge.all_ticked")], checklist[:1])

    def in_parts(self, lines: Iterable[str]) -> tuple[str, ...]:
        """Whole sentences, as many together as can be said at once."""
        parts: list[str] = []
        for sentence in (self.plain(one) for line in lines for one in sentences(line)):
            longer = run_together([*parts[-1:], sentence])
            if parts and (len(longer) < room_for(longer) or parts[-1].endswith((":", "："))):
                parts[-1] = longer
            elif sentence:
                parts.append(sentence)
        return tuple(parts[:MOST_PARTS])

    def plain(self, text: str) -> str:
        """Without what only a reader can use, such as a pointer to a figure."""
        text = re.sub(r"\s+(?=[.,;:]( |$))", "", pattern(self._language, "pointer").sub("", text)).strip()
        if re.fullmatch(r"\d\d?\.", text):
            return ""  # an item's number
        if text.startswith((TICKED, UNTICKED)):
            key = "ticked" if text.startswith(TICKED) else "unticked"
            return self._language.say(f"knowledge.{key}", item=text[1:].strip(" .。"))
        return with_a_stop(text)

    def _say(self, key: str, **words: object) -> str:
        return self._language.say(f"knowledge.guide.{key}", **words)


def heading_of(hit: Hit) -> str:
    """Without its number, and not in capitals, which a voice may spell out."""
    heading = re.sub(r"^[\d.]+\s+", "", hit.item.data["heading"]).rstrip(":：")
    return heading.capitalize() if heading.isupper() else heading


def lead_of(hit: Hit) -> str:
    """The words that lead up to its steps, such as "To descale it:"."""
    first = lines_of(hit)[0]
    return [*sentences(first)][-1] if steps_of(hit) and not any(first in step for step in steps_of(hit)) else ""

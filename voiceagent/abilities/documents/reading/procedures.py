"""Tells which lists are things to do in turn, and makes each of those one block."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain

from voiceagent.abilities.documents.reading.blocks import TICKED, UNTICKED, Block
from voiceagent.abilities.documents.sentences import ends_a_sentence, length, run_together, with_a_stop
from voiceagent.core.language import in_every_language

MAX_ITEMS = 30  # in one list
MAX_BETWEEN = 20  # blocks between two items, such as a figure's labels
LONGEST_LABEL = 15
MAX_NOTES = 3  # of those, that are said with the step before
FEWEST_VERBS = 5  # in orders that nothing else shows to be in turn
LONGEST_CUE = 300  # of a text, that is searched
_END = Block("")


@dataclass(frozen=True)
class Steps(Block):
    steps: tuple[str, ...] = ()


@cache
def _cue(kind: str) -> re.Pattern[str]:
    return re.compile("|".join(in_every_language(f"layout.cues.{kind}")), re.IGNORECASE | re.VERBOSE)


def has_cue(kind: str, text: str) -> bool:
    return bool(_cue(kind).search(text[:LONGEST_CUE]))


def is_an_order(text: str) -> bool:
    return has_cue("order", text) and not has_cue("rule", text)


@dataclass
class _List:
    heading: Block
    lead: str  # the end of the paragraph before it
    parts: list[list[Block]] = field(default_factory=list)  # each item, with what follows it
    is_whole: bool = True

    def takes(self, block: Block) -> bool:
        """Adds the block if it may be part of the list."""
        item, *after = self.parts[-1]
        if item.number and block.number:
            is_next = block.number == item.number + 1
            is_apart = any(0 < one.level <= (self.heading.level or one.level) for one in after)
            is_apart &= not (is_next and is_an_order(block.text))  # it was only the title of a box of tips
            if is_apart or not is_next or len(self.parts) == MAX_ITEMS:
                self.is_whole = block.number == 1 or (is_apart and not is_next)
                return False
        elif not item.number and _is_a_bullet(block):
            self.is_whole = len(self.parts) < MAX_ITEMS
            if not self.is_whole or (after and not (is_an_order(block.text) or self._is_announced)):
                return False
        else:
            must_follow = not after and self._is_announced and has_cue("rule", block.text)  # as rinsing does
            is_other = block.number or block.level or block.cells or (_leads_on(block.text) and not must_follow)
            if len(after) == MAX_BETWEEN or (is_other and not item.number):
                return False
            self.parts[-1].append(block)
            return True
        self.parts.append([block])
        return True

    @property
    def _is_announced(self) -> bool:
        return has_cue("procedure", self.lead)

    @property
    def _is_a_procedure(self) -> bool:
        items = [part[0] for part in self.parts]
        if len(items) < 2 or items[0].number > 1 or not self.is_whole:
            return False
        orders = sum(is_an_order(item.text) for item in items) / len(items)
        rules = sum(has_cue("rule", item.text) for item in items) / len(items)
        is_advice = has_cue("advice", self.lead) or (has_cue("advice", self.heading.text) and not self._is_announced)
        if is_advice or (rules > 0.3 and rules > orders):
            return False
        if items[0].number:  # A legend has names for items. In a language with no cues, its lack of stops shows it.
            stops = sum(ends_a_sentence(item.text) for item in items) / len(items)
            return len(items) < 3 or orders > 0.3 or orders + stops > 0.5
        if self._is_announced:
            return orders > 0.3
        is_a_task = has_cue("how_to", self.heading.text) or has_cue("how_to", self.lead)
        is_varied = len({item.text.lower().split()[0] for item in items}) >= FEWEST_VERBS
        is_in_turn = is_a_task or is_varied or any(has_cue("in_turn", item.text) for item in items)
        return len(items) > 2 and orders >= 0.75 and rules < 0.25 and is_in_turn

    def blocks(self) -> Iterator[Block]:
        if not self._is_a_procedure:
            for item, *after in self.parts:
                yield replace(item, text=f"{item.number}. {item.text}") if item.number else item  # it may be a date
                yield from after
            return
        steps, rest = [], []
        for item, *after in self.parts[:-1]:
            notes = [one for one in after if not (one.cells or _is_a_label(one))][:MAX_NOTES]
            steps.append(run_together([with_a_stop(item.text) if notes else item.text, *(one.text for one in notes)]))
            rest += [replace(one, level=0) for one in after if one not in notes]
        last, *after = self.parts[-1]
        steps = [with_a_stop(step) if step.endswith((";", "；")) else step for step in [*steps, last.text]]
        yield Steps(run_together(steps), page=self.parts[0][0].page, steps=tuple(steps))
        yield from rest + after


def _is_a_bullet(block: Block) -> bool:
    return block.is_bullet and not block.text.startswith((TICKED, UNTICKED))


def _is_a_label(block: Block) -> bool:
    return block.page is not None and length(block.text) < LONGEST_LABEL and not ends_a_sentence(block.text)


def _leads_on(text: str) -> bool:
    return text.endswith((":", "：")) or has_cue("procedure", text[-LONGEST_CUE:])


def with_steps(blocks: Iterable[Block]) -> Iterator[Block]:
    """A list that has lost a step is left as text, so that it is not given as the whole."""
    heading, lead, found = Block(""), "", None
    for fresh in chain(blocks, [_END]):
        waiting = [fresh]
        while waiting:
            block = waiting.pop(0)
            if found and block is not _END and found.takes(block):
                continue
            if found:
                # What followed the last item is no part of the list, and may start another.
                waiting[:0] = [*found.parts[-1][1:], block]
                del found.parts[-1][1:]
                yield from found.blocks()
                lead, found = "", None
            elif block.number or _is_a_bullet(block):
                found = _List(heading, lead, [[block]])
            elif block is not _END:
                yield block
                heading = block if block.level else heading
                lead = block.text[-LONGEST_CUE:].split(". ")[-1] if _leads_on(block.text) else ""

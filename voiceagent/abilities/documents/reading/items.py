"""Makes whole steps, and an item for each of a form's boxes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from voiceagent.abilities.documents.reading.blocks import Block, named_step, with_its_tick
from voiceagent.abilities.documents.sentences import run_together, with_a_stop

MAX_PARTS = 30  # paragraphs under a heading such as "Step 2"
_BOX = re.compile(r"([☐☑☒]|\[[ xX]\])")


def whole_step(number: int, parts: Sequence[Block]) -> Iterator[Block]:
    """One block for an item's paragraphs and sub-items. The rows of a table within it follow."""
    if texts := [part.text for part in parts if part.text.strip() and not part.cells]:
        yield Block(run_together([*map(with_a_stop, texts[:-1]), texts[-1]]), number=number)
    yield from (part for part in parts if part.cells)


def with_items(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in _with_named_steps(blocks):
        yield from [block] if block.level or block.cells or block.number else _boxes(block)


def _with_named_steps(blocks: Iterable[Block]) -> Iterator[Block]:
    """A heading or a lone line such as "Step 2" stands for all up to the next."""
    number = 0
    parts: list[Block] = []
    for block in blocks:
        step = None if block.cells else named_step(block.text)
        if number and not (step or block.level) and len(parts) < MAX_PARTS:
            parts.append(block)
            continue
        yield from whole_step(number, parts)
        number, parts = (step[0], [Block(step[1])]) if step else (0, [])
        if not number:
            yield block
    yield from whole_step(number, parts)


def _boxes(block: Block) -> list[Block]:
    """A line such as "Pets: ☒ Yes ☐ No" is two items. Boxes may also follow their labels."""
    pieces = [piece.strip() for piece in _BOX.split(block.text)]
    labels, boxes = pieces[::2], pieces[1::2]
    if not boxes:
        return [block]
    if labels[-1]:
        lead = labels.pop(0)
        if lead and len(boxes) == 1 and lead[-1] not in ":：?？":  # a sentence about a symbol
            return [block]
    else:
        first = labels[0].rstrip(":：?？")
        cut = max(map(first.rfind, ":：?？")) + 1
        lead, labels = first[:cut], [labels[0][cut:].rstrip(":："), *labels[1:-1]]
    if not all(labels):
        return [block]
    return [
        replace(block, text=with_its_tick(box + run_together([lead, label])), is_bullet=True)
        for box, label in zip(boxes, labels, strict=True)
    ]

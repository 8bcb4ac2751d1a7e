"""Packs a document's blocks into passages, none of which crosses a heading or a page."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from voiceagent.abilities.documents.reading.blocks import TICKED, UNTICKED, Block, joined
from voiceagent.abilities.documents.reading.procedures import MAX_ITEMS, Steps, has_cue, with_steps
from voiceagent.abilities.documents.sentences import clauses, length, run_together, sentences

LONGEST = 700  # the embedding models read little more
LONGEST_HEADING = 100
ALONE_FROM = 200  # shorter paragraphs share a passage
LONGEST_NAME = 30  # of an item in a list of mere names
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\ud800-\uf8ff\ufeff\ufffd-\uffff]")


@dataclass(frozen=True)
class Passage:
    text: str  # a paragraph a line
    headings: tuple[str, ...] = ()
    page: int | None = None
    cells: tuple[tuple[str, str], ...] = ()  # if it is a table's row
    steps: tuple[str, ...] = ()  # if it is a procedure or a part of one, all of its steps


def passages(blocks: Iterable[Block]) -> Iterator[Passage]:
    last = Passage("")
    for headings, block in _under_headings(_with_names_joined(with_steps(_with_bans_repeated(_cleaned(blocks))))):
        steps = block.steps if isinstance(block, Steps) else ()
        fresh = Passage("", headings, block.page, block.cells, steps)
        # What a colon or a question leads up to belongs with it.
        leads_on = last.text.endswith((*":：?？",))
        if steps and leads_on and (last.headings, last.cells, last.steps) == (headings, (), ()):
            earlier, _, lead = last.text.rpartition("\n")
            last, fresh = replace(last, text=earlier), replace(fresh, text=lead)
        is_complete = length(last.text) >= ALONE_FROM and not leads_on
        if block.cells or steps or is_complete or replace(last, text="") != fresh:
            yield from [last] * bool(last.text)
            last = fresh
        for line in steps or [block.text]:
            for number, piece in enumerate(_pieces(line)):
                if last.text and length(last.text) + length(piece) > LONGEST:
                    yield last
                    last = replace(last, text="")
                earlier, gap, end = last.text.rpartition("\n")
                is_a_new_line = last.text and number == 0
                text = f"{last.text}\n{piece}" if is_a_new_line else earlier + gap + run_together([end, piece])
                last = replace(last, text=text)
    yield from [last] * bool(last.text)


def _cleaned(blocks: Iterable[Block]) -> Iterator[Block]:
    def clean(text: str) -> str:
        return run_together([_UNSEEN.sub("", unicodedata.normalize("NFC", text))])

    for block in blocks:
        if any(map(str.isalnum, text := clean(block.text))):
            cells = tuple((clean(name), "\n".join(map(clean, cell.splitlines()))) for name, cell in block.cells)
            yield replace(block, text=text, cells=cells, level=block.level * (length(text) <= LONGEST_HEADING))


def _with_bans_repeated(blocks: Iterable[Block]) -> Iterator[Block]:
    """Said alone, an item under "Never do this" would be advice to do it."""
    heading = lead = ""
    for block in blocks:
        ban = block.text.rstrip(":：.…") if has_cue("ban", block.text) else ""
        if block.level:
            heading, lead = ban, ""
        elif (above := lead * block.is_an_item or heading) and not (block.cells or ban):
            block = replace(block, text=f"{above}: {block.text}")
        elif not block.is_an_item:
            lead = [*sentences(ban)][-1] if ban and block.text.endswith((":", "：")) else ""
        yield block


def _with_names_joined(blocks: Iterable[Block]) -> Iterator[Block]:
    """A list of mere names answers a question only as a whole. Other items each stand alone."""
    items: list[Block] = []
    for block in blocks:
        is_an_item = block.is_bullet and not block.text.startswith((TICKED, UNTICKED))
        if not is_an_item or len(items) > MAX_ITEMS:
            yield from _as_one(items)
            items = []
        if is_an_item:
            items.append(block)
        else:
            yield block
    yield from _as_one(items)


def _as_one(items: list[Block]) -> list[Block]:
    texts = [item.text for item in items]
    if items and all(length(text) <= LONGEST_NAME and not re.search("[:：]| - ", text) for text in texts):
        return [Block(joined(texts, ", "), page=items[0].page)]
    return items


def _under_headings(blocks: Iterable[Block]) -> Iterator[tuple[tuple[str, ...], Block]]:
    """A heading with nothing under it may be all there is to know, so it counts as text."""
    above: list[Block] = []
    is_bare = False
    for block in blocks:
        if block.level:
            if is_bare and block.level <= above[-1].level:
                yield tuple(heading.text for heading in above[:-1]), above[-1]
            above = [*(heading for heading in above if heading.level < block.level), block]
        else:
            yield tuple(heading.text for heading in above), block
        is_bare = bool(block.level)
    if is_bare:
        yield tuple(heading.text for heading in above[:-1]), above[-1]


def _pieces(paragraph: str) -> Iterator[str]:
    for sentence in sentences(paragraph):
        piece = ""
        for clause in clauses(sentence, LONGEST) if length(sentence) > LONGEST else [sentence]:
            if piece and length(piece + clause) > LONGEST:
                yield piece
                piece = ""
            piece += clause
        yield piece

"""Mends the headings that the type alone gets wrong, by what stands before and after them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from voiceagent.abilities.documents.reading.blocks import Block
from voiceagent.abilities.documents.reading.items import whole_step
from voiceagent.abilities.documents.reading.pdf.lines import NUMBER
from voiceagent.abilities.documents.reading.procedures import MAX_BETWEEN, has_cue, is_an_order
from voiceagent.abilities.documents.sentences import length

PLAIN_LEVEL = 990  # of a heading in the body's type
LONGEST_PLAIN = 70
LONGEST_CHAPTER = 0.4  # of the pages
FEWEST_PAGES = 5  # in a chapter that is too long

_TITLE = re.compile(r"\W?[^\W\da-z][^.:!?;。：！？；]*[\w)]")
_RATING = re.compile(r"\d ?[A-Za-z]{1,2}$")


def outlined(blocks: list[Block]) -> list[Block]:
    return list(_with_plain_headings(_without_false_parents(_with_steps_for_headings(blocks))))


def _with_steps_for_headings(blocks: list[Block]) -> list[Block]:
    """Short sections that count up, and whose headings are orders, are steps."""
    starts = [at for at, block in enumerate(blocks) if block.level]
    runs: list[list[tuple[int, int, str]]] = [[]]
    for at, end in pairwise([*starts, len(blocks)]):
        found = NUMBER.match(blocks[at].text)
        number = int(found[1] or found[2]) if found else 0
        if number != len(runs[-1]) + 1:
            runs.append([])
        if found and number == len(runs[-1]) + 1:
            runs[-1].append((at, end, blocks[at].text[found.end() :]))
    for run in reversed(runs):
        is_short = all(end - at < MAX_BETWEEN for at, end, _ in run)
        if is_short and sum(is_an_order(title) for *_, title in run) > max(1, len(run) / 2):
            for number, (at, end, title) in reversed(list(enumerate(run, 1))):
                step = whole_step(number, [Block(title), *blocks[at + 1 : end]])
                blocks[at:end] = [replace(one, page=one.page or blocks[at].page) for one in step]
    return blocks


def _without_false_parents(blocks: list[Block]) -> list[Block]:
    """A heading over much of a long document is only in large type, as on a cover. It ranks with those under it."""
    last = max((block.page or 0 for block in blocks), default=0)
    under: list[Block] = []  # the headings that follow, each of a higher rank than those nearer
    for at, block in reversed(list(enumerate(blocks))):
        if block.level:
            reach = (block.page or 0) + max(FEWEST_PAGES, LONGEST_CHAPTER * last)
            near = [one for one in under if (one.page or 0) <= reach]
            if near and reach < last:
                blocks[at] = block = replace(block, level=max(block.level, near[-1].level))
            under = [block, *(one for one in under if one.level < block.level)]
    return blocks


def _with_plain_headings(blocks: list[Block]) -> Iterator[Block]:
    above: list[Block] = []
    for block, following in pairwise([*blocks, Block("")]):
        if not (block.level or block.is_an_item or block.cells) and length(block.text) <= LONGEST_PLAIN and above:
            block = replace(block, level=_plain_level(block.text, following, above))
        if block.level:
            if any(one.text == block.text and one.level < block.level < PLAIN_LEVEL for one in above):
                continue  # a chapter's name, again at the top of its next page
            above = [*(one for one in above if one.level < block.level), block]
        yield block


def _plain_level(text: str, following: Block, above: list[Block]) -> int:
    if following.is_bullet and any(has_cue("trouble", one.text) for one in above):
        is_a_problem = _TITLE.fullmatch(text.rstrip(".。")) and not (is_an_order(text) or has_cue("rule", text))
        return PLAIN_LEVEL * bool(is_a_problem)
    if not _TITLE.fullmatch(text) or following.level or is_an_order(text):
        return 0
    if _RATING.search(text) and _RATING.search(above[-1].text) and length(following.text) > LONGEST_PLAIN:
        return above[-1].level  # one of a series that lost its bold
    is_a_task = has_cue("how_to", text) and " " in text and (following.is_an_item or following.text.endswith("."))
    is_a_task = is_a_task or has_cue("procedure", following.text)
    is_a_caption = len(following.cells) > 2 and all(name for name, _ in following.cells) and not re.search(r"\d", text)
    return PLAIN_LEVEL * (is_a_task or is_a_caption)

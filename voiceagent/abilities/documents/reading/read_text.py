"""Reads plain text."""

import io
import re
from collections.abc import Iterator

from voiceagent.abilities.documents.reading.blocks import Block, carries_on, paragraph
from voiceagent.abilities.documents.reading.items import whole_step
from voiceagent.abilities.documents.sentences import ends_a_sentence, length, run_together

WRAPPED_FROM = 60
LONGEST_HEADING = 40
GUESSED_LEVEL = 7  # below any heading that is marked


def read_plain(text: str) -> Iterator[Block]:
    """What is indented under a step is part of it."""
    step: list[Block] = []
    margin = 0
    for indent, block in _indented_blocks(text):
        is_within = indent > margin + bool(block.number)  # numbers may be aligned on the right
        if step and is_within and block.level in (0, GUESSED_LEVEL):
            step.append(block)
        else:
            yield from whole_step(step[0].number, step) if step else ()
            step, margin = [block] * bool(block.number), indent
            yield from [block] * (not step)
    yield from whole_step(step[0].number, step) if step else ()


def _indented_blocks(text: str) -> Iterator[tuple[int, Block]]:
    lines: list[str] = []
    for line in io.StringIO(text + "\n\n"):
        if line := line.rstrip():
            lines.append(line.expandtabs(4))
        elif lines:
            yield from _group(lines)
            lines = []


def _group(written: list[str]) -> Iterator[tuple[int, Block]]:
    """Lines with no blank one among them."""
    lines = [line.lstrip() for line in written]
    pending: list[str] = []
    for number, line in enumerate(lines):
        start = number - len(pending)
        indent = len(written[start]) - len(lines[start])
        following = lines[number + 1] if number + 1 < len(lines) else ""
        if marked := re.match(r"(#{1,6}) (.*)", line):
            yield indent, Block(marked[2], len(marked[1]))
        elif not pending and re.fullmatch(r"={3,}|-{3,}", following):
            yield indent, Block(line, 1 if following[0] == "=" else 2)
        elif number == 0 and _may_be_a_heading(line) and not _may_be_a_heading(following):
            yield indent, Block(line.rstrip(":："), GUESSED_LEVEL)
        else:
            pending.append(line)
            is_full = length(line) >= WRAPPED_FROM and not ends_a_sentence(line)
            hangs = paragraph(pending[0]).is_an_item and following and written[number + 1][: indent + 2].isspace()
            if not (following and carries_on(line, following, is_full=is_full or bool(hangs))):
                yield indent, paragraph(run_together(pending))
                pending = []


def _may_be_a_heading(line: str) -> bool:
    is_a_phrase = 0 < length(line) <= LONGEST_HEADING / (1 if line.isascii() else 2) and len(line.split()) <= 3
    return is_a_phrase and not re.search(r"[\d.!?,。！？，]|[:：].|^\W", line)

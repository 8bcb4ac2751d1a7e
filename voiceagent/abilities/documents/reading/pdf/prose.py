"""Joins lines into paragraphs, and tells which are headings, steps and bullets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import median

from voiceagent.abilities.documents.reading.blocks import TICKED, UNTICKED, Block, carries_on, row_of
from voiceagent.abilities.documents.reading.pdf.lines import (
    BARE_NUMBER,
    BULLET,
    CHINESE,
    KEY,
    LARGER,
    MUCH_LARGER,
    NUMBER,
    SIGNAL,
    closes_a_bracket,
    is_marked,
    unwrapped,
)
from voiceagent.abilities.documents.reading.pdf.page import Text, around
from voiceagent.abilities.documents.sentences import ends_a_sentence, length, with_a_stop

LONGEST_HEADING = 100
LONGEST_LABEL = 30
CHAPTER = 1.5  # times the body's type. Smaller numbered lines are steps.
PARAGRAPH_STEP = 1.25  # times the usual step from line to line
NARROWEST_COLUMN = 8  # in sizes of the type

_NOTES = re.compile(r"(?i)note|注")
_UNFINISHED = re.compile(r"(?i)(\b(an?|the|of|and|or|for|to|with|your)|[,&/，、])$")
_FRAGMENT = re.compile(r"^\(.*\)$|/$|\d{3}( ?|-\d{3}-)\d{3}")  # an aside, half a name, or a telephone number
_KEYSTROKE = re.compile(r"Press ")
_WORDS = re.compile(r"[^\W\d]{3}|[\u3400-\u9fff]|^[A-Z]\d")
_FIGURE = re.compile(r"(?i)([\d.,]{0,5}([cm]m)?|[a-z]|min\.?|max\.?)?")


@dataclass
class Paragraph:
    lines: list[Text]
    page: int
    column: int
    is_full: bool = False  # its last line

    @property
    def first(self) -> Text:
        return self.lines[0]


def prose(columns: list[tuple[int, list[Text]]], body: float) -> list[Block]:
    """From columns that follow each other, each with its page."""
    _number_the_steps([line for _, lines in columns for line in lines], body)
    found = _paragraphs(columns, body)
    blocks: list[Block] = []
    step: Paragraph | None = None
    signal, is_in_notes = "", False
    for at, (one, following) in enumerate(zip(found, [*found[1:], None], strict=False)):
        block = _block(one, following, body)
        if block.number == at + 1 and all(re.match(r"\d\)", before.first.text) for before in found[: at + 1]):
            block = replace(block, number=0)  # a footnote, as the text starts where a table ends
        if SIGNAL.fullmatch(block.text) and following:
            signal = block.text.strip(" !:！：")
            continue
        is_in_notes = block.number > 0 and ((is_in_notes and block.number > 1) or bool(_NOTES.match(signal)))
        if is_in_notes and (block.number == 1 or not signal):
            block = replace(block, number=0, is_bullet=True)  # numbered notes are not steps
        elif signal and not (block.is_an_item or block.cells or block.level):
            block = replace(block, text=f"{signal}: {block.text}")
        is_under_step = step and one.column == step.column and one.first.left > step.first.left + 0.5 * body
        if is_under_step and not (block.number or block.cells or (block.level and one.first.size > LARGER * body)):
            blocks[-1] = replace(blocks[-1], text=unwrapped([with_a_stop(blocks[-1].text), block.text]))
        elif block.text:
            blocks.append(block)
            step = one if block.number else None
        signal = ""
    return list(_in_order(blocks))


def _number_the_steps(lines: list[Text], body: float) -> None:
    """A number with no stop after it is a step's only among others that count up."""
    bare = [(line, int(found[1]), found.end()) for line in lines if (found := BARE_NUMBER.match(line.text))]
    counted = {id(one[0]): one for pair in pairwise(bare) if pair[1][1] == pair[0][1] + 1 for one in pair}
    for line, number, end in counted.values():
        if line.size < MUCH_LARGER * body or ends_a_sentence(line.text):
            line.text = f"{number}. {line.text[end:]}"


def _paragraphs(columns: list[tuple[int, list[Text]]], body: float) -> list[Paragraph]:
    found: list[Paragraph] = []
    for column, (page, lines) in enumerate(columns):
        lines = [line for line in lines if line.field is not None or not _is_a_label(line, lines)]
        steps = [(b.bottom - a.bottom) / b.size for a, b in pairwise(lines) if b.text[0].islower()]
        step = PARAGRAPH_STEP * min(median(steps or [1.35]), 2.5)
        for at, line in enumerate(lines):
            is_close = at > 0 and line.bottom - lines[at - 1].bottom < step * line.size
            if found and _wraps(found[-1], line, body, is_close=is_close, is_first=at == 0):
                found[-1].lines.append(line)
            else:
                found.append(Paragraph([line], page, column))
            following = lines[at + 1].text if at + 1 < len(lines) else "a-word"
            word = (
                2
                if CHINESE.match(following)
                else 1 + (0.7 if following.isupper() else 0.55) * len(following.split()[0])
            )
            margin = max(one.right for one in lines[max(at - 4, 0) : at + 5])
            is_wide = line.right - line.left > NARROWEST_COLUMN * line.size
            found[-1].is_full = is_wide and line.right + word * line.size > margin
    return found


def _is_a_label(line: Text, lines: list[Text]) -> bool:
    """Of a figure. A number that ends a sentence, or is a telephone's, is not."""
    if re.fullmatch(r"[A-Z]\d{3}\w*", line.text) and line.size < 0.6 * max(one.size for one in lines):
        return True  # a drawing's serial number
    if len(line.text) > LONGEST_LABEL or (len(lines) > 1 and re.search(r"\w\.$|\d{3}.?\d{3}", line.text)):
        return False
    is_under_text = any(len(one.text) > 4 and 0 < line.top - one.top < 2 * line.size for one in lines)
    words = line.text.split()
    return not (is_under_text and len(line.text) > 2) and all(_FIGURE.fullmatch(one.strip(":.()")) for one in words)


def _wraps(paragraph: Paragraph, line: Text, body: float, *, is_close: bool, is_first: bool) -> bool:
    last = paragraph.lines[-1]
    if closes_a_bracket(last.text, line.text):
        return True
    if line.field is not None or last.field is not None or is_marked(line.text) or SIGNAL.fullmatch(last.text):
        return False
    is_open = not ends_a_sentence(last.text)
    is_same_size = max(line.size, last.size) < 1.06 * min(line.size, last.size)
    is_alike = is_same_size and line.is_bold == last.is_bold
    if line.text[0].islower() and is_open and (is_close or (is_same_size and len(last.text) > LONGEST_LABEL / 2)):
        return is_same_size or not last.is_bold
    if is_first:
        is_plain = is_alike and not line.is_bold and length(last.text) > LONGEST_LABEL
        return is_open and is_plain and carries_on(last.text, line.text, is_full=paragraph.is_full)
    if not is_close or SIGNAL.match(line.text):
        return False
    is_a_title = line.size > MUCH_LARGER * body or (line.is_bold and (last.text + line.text).isupper())
    is_a_caption = line.is_bold and _KEYSTROKE.match(paragraph.first.text) and not _KEYSTROKE.match(line.text)
    if is_alike and is_open and (is_a_title or is_a_caption or _UNFINISHED.search(last.text)):
        return True
    if line.text[0].isdigit() and paragraph.first.text[0].isdigit() and not is_marked(paragraph.first.text):
        return False  # a list of amounts
    is_hanging = is_marked(paragraph.first.text) and 0.4 < (line.left - paragraph.first.left) / line.size < 3
    if is_hanging and is_same_size and (is_open or not line.is_bold):
        return True
    is_bold_inside = is_open and is_same_size and (line.is_bold or len(paragraph.lines) > 1)
    return (is_alike or is_bold_inside) and carries_on(last.text, f"{line.text} ", is_full=paragraph.is_full)


def _block(one: Paragraph, following: Paragraph | None, body: float) -> Block:
    text = unwrapped(line.text for line in one.lines)
    if one.first.field is not None:
        label = unwrapped([one.first.field])
        if one.first.text in (TICKED, UNTICKED):
            return Block(f"{text} {label}", page=one.page, is_bullet=True)
        return row_of([("", label), ("", one.first.text)], one.page)
    if text.startswith((TICKED, UNTICKED)):
        return Block(f"{text[0]} {text[1:].strip()}", page=one.page, is_bullet=True)
    level = _level(text, one, following, body)
    is_large = one.first.size > LARGER * body
    if found := BULLET.match(text):
        return Block(text[found.end() :], level * is_large, one.page, is_bullet=not (level and is_large))
    is_a_chapter = level and is_large and (one.first.is_bold or one.first.size > CHAPTER * body)
    if (found := NUMBER.match(text)) and not (is_a_chapter and text[0].isdigit()):
        return Block(text[found.end() :], page=one.page, number=int(found[1] or found[2]))
    return Block(text, level, one.page)


def _level(text: str, one: Paragraph, following: Paragraph | None, body: float) -> int:
    """The larger the type, the lower the number. 0 is no heading."""
    size, is_bold = one.first.size, all(line.is_bold for line in one.lines)
    is_large = size > LARGER * body
    if not (is_large or (is_bold and size > 0.85 * body)) or length(text) > LONGEST_HEADING or SIGNAL.match(text):
        return 0
    if text.endswith((*".。,;",)) or (text[:1].islower() and not is_large) or not _WORDS.search(text):
        return 0
    if re.search(r"[a-z]{3}\. [A-Z]", text) and not text.endswith("?"):
        return 0
    if _FRAGMENT.search(text) or _KEYSTROKE.match(text) or (not is_large and _heads_nothing(one, following)):
        return 0
    below = following.lines if following else []
    if KEY.match(text) or (below and text.startswith("A ") and KEY.match(below[0].text)):
        return 0
    if below and not is_bold and size / LARGER < below[0].size < size * 1.05 and not below[0].is_bold:
        return 0
    if not is_large and not text.endswith(("?", "？")):
        leads_to_prose = sum(length(line.text) for line in below if not line.is_bold) > LONGEST_HEADING / 2
        if re.search(r"[:：].|!$", text) or (re.search(r"\d{3}", text) and not leads_to_prose):
            return 0
    is_a_subsection = bool(re.match(r"\d+\.\d", text))
    return max(1, 900 - 4 * round(2 * size) - 2 * is_bold - (text.isupper() and not is_a_subsection))


def _heads_nothing(one: Paragraph, following: Paragraph | None) -> bool:
    """Like a figure's caption: what is read next is the rest of a sentence, or is somewhere else on the page."""
    if not following or following.page != one.page:
        return False
    title, text = around(one.lines), around(following.lines)
    is_aside = title.left - text.left > 2 * one.first.size < abs(title.left + title.right - text.left - text.right) / 2
    is_elsewhere = following.column != one.column and (is_aside or text.top < title.top)
    return is_elsewhere or bool(re.match(r"\(\d|[a-z]{2}", following.first.text))


def _in_order(blocks: list[Block]) -> Iterator[Block]:
    """Steps that are scattered round a figure go by their numbers. Three like headings in a row are its labels."""
    for (is_numbered, level), group in groupby(blocks, lambda block: (block.number > 0, block.level)):
        run = list(group)
        if is_numbered and len({block.number for block in run}) == len(run) == max(block.number for block in run):
            run.sort(key=lambda block: block.number)
        if level and len(run) > 2:
            run[:-1] = [replace(block, level=0) for block in run[:-1]]
        yield from run

"""Takes a page's lines and rules from a picture of it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean, median

import cv2
import numpy as np
from PIL import Image

from voiceagent.abilities.documents.reading.ocr.engine import GAP, SURE_LINE, Pixels, find_lines, read_line
from voiceagent.abilities.documents.reading.ocr.upright import dark, upright
from voiceagent.abilities.documents.reading.pdf.lines import CHINESE
from voiceagent.abilities.documents.reading.pdf.page import Box, Page, Text

CLOSE_LOOK = 1_300_000  # pixels in which lines are looked for
MAX_LINES = 600
FEWEST_LINES = 3  # that cannot be read, for it to be text at all
MOST_LOST = 0.2  # of a page's text, before it is called unclear
SAME_SIZE = 1.18  # measured sizes that are closer than this are one
BOLDER = 1.25  # times the usual stroke
# In heights of a line:
SHORTEST_RULE = 2.5
CELL_GAP = 1.2
LONGEST_LINE = 150


@dataclass
class _Ink:
    """What a line of text covers."""

    box: Box
    stroke: float
    text: str = ""

    @property
    def size(self) -> float:
        return (self.box.bottom - self.box.top) / sum(self._reach())

    @property
    def baseline(self) -> float:
        return self.box.bottom - self._reach()[1] * self.size

    def _reach(self) -> tuple[float, float]:
        """Of its letters above the baseline and below it, in sizes of the type."""
        if CHINESE.search(self.text):
            return 0.82, 0.1
        return 0.74 if re.search("[^acegm-su-z.,: -]", self.text) else 0.54, 0.2 * bool(
            re.search("[gjpqy(]", self.text)
        )


def scanned(picture: Image.Image, number: int, size: float) -> tuple[Page | None, bool]:
    """The page, if it has text, and whether that was clear."""
    if (pixels := upright(np.asarray(picture))) is None:
        return None, True
    boxes = [Box(*corners.min(0), *corners.max(0)) for corners in find_lines(pixels, CLOSE_LOOK)]
    if not boxes:
        return None, True
    if _is_upside_down(pixels, boxes):
        pixels, (tall, wide) = pixels[::-1, ::-1].copy(), pixels.shape
        boxes = [Box(wide - box.right, tall - box.bottom, wide - box.left, tall - box.top) for box in boxes]
    rules, pixels = _without_rules(pixels, median(box.bottom - box.top for box in boxes))
    lines = [ink for box in boxes for ink in _inks(pixels, box, rules)]
    for line in lines[:MAX_LINES]:
        line.text = read_line(_cut(pixels, line.box, 0.3)).text
    sure = [line for line in lines if any(map(str.isalnum, line.text))]
    if not sure:
        return None, len(lines) < FEWEST_LINES
    letters = [line for line in sure for _ in line.text]
    body, stroke = median(line.size for line in letters), median(line.stroke / line.size for line in letters)
    lines = [line for line in lines if not _is_an_icon(line, body)]
    is_clear = all(line.text for line in lines) and _lost(lines) <= MOST_LOST
    words = [_placed(line, body, stroke, size / body) for line in lines if line.text]
    return Page(number, words, [Box(*(edge * size / body for edge in rule)) for rule in rules]), is_clear


def _is_an_icon(line: _Ink, body: float) -> bool:
    left, top, right, bottom = line.box
    return line.text == GAP and bottom - top > 1.2 * body and right - left < 3 * (bottom - top)


def _lost(lines: list[_Ink]) -> float:
    """As a share of their width."""
    widths = [line.box.right - line.box.left for line in lines]
    return fmean([line.text.count(GAP) / max(1, len(line.text.split())) for line in lines], widths)


def _placed(line: _Ink, body: float, stroke: float, scale: float) -> Text:
    """The layout tells headings by small differences in size, which measuring must not make up."""
    is_measured = sum(map(str.isalnum, line.text)) > (1 if CHINESE.search(line.text) else 2)
    size = body * SAME_SIZE ** max(0, int(math.log(line.size / body, SAME_SIZE))) if is_measured else body
    is_bold = is_measured and line.stroke / line.size > BOLDER * stroke
    bottom = line.baseline + 0.2 * size
    left, right = line.box.left * scale, line.box.right * scale
    return Text(line.text, left, (bottom - size) * scale, right, bottom * scale, is_bold)


def _is_upside_down(pixels: Pixels, boxes: list[Box]) -> bool:
    longest = sorted(boxes, key=lambda box: box.left - box.right)[:3]
    starts = [
        _cut(pixels, box._replace(right=min(box.right, box.left + 8 * (box.bottom - box.top)))) for box in longest
    ]
    as_it_is, turned = (sum(read_line(one[::way, ::way].copy()).confidence for one in starts) for way in (1, -1))
    return turned > max(as_it_is, SURE_LINE * len(starts))


def _without_rules(pixels: Pixels, height: float) -> tuple[list[Box], Pixels]:
    """The rules, and the picture with paper in their place, as one beside a number reads as a 1."""
    ink, length = cv2.dilate(dark(pixels), np.ones((3, 3), np.uint8)), int(SHORTEST_RULE * height) | 1
    rules, drawn = [], np.zeros_like(pixels)
    leaning = cv2.dilate(dark(pixels), np.ones((1, 7), np.uint8))
    for marks, shape in ((ink, (1, 2 * length + 1)), (leaning, (length, 1))):
        straight = cv2.morphologyEx(marks, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        for outline in cv2.findContours(straight, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            left, top, wide, tall = cv2.boundingRect(outline)
            x, y, slack = left + wide / 2, top + tall / 2, height / 4
            if wide > tall and not _is_text(pixels[top : top + tall, left : left + wide]):
                rules.append(Box(left - slack, y, left + wide + slack, y))
            elif tall > wide:
                rules.append(Box(x, top - slack, x, top + tall + slack))
            else:
                continue
            cv2.drawContours(drawn, [outline], -1, 255, cv2.FILLED)
    paper = cv2.medianBlur(pixels, 31)
    return rules, np.where(drawn & ink, paper, pixels)


def _is_text(strip: Pixels) -> bool:
    """Letters that touch make a long stroke too, but an uneven one."""
    darkness = strip.mean(0)
    return bool(np.abs(np.diff(darkness)).mean() > 6)


def _cut(pixels: Pixels, box: Box, margin: float = 0) -> Pixels:
    more = margin * (box.bottom - box.top)
    left, top = max(0, int(box.left - more)), max(0, int(box.top - more))
    return pixels[top : max(top, int(box.bottom + more)) + 1, left : max(left, int(box.right + more)) + 1]


def _inks(pixels: Pixels, box: Box, rules: list[Box]) -> Iterator[_Ink]:
    """One for each cell, where what was found as a line runs across several."""
    crop, x, y = _cut(pixels, box), max(0, int(box.left)), max(0, int(box.top))
    if min(crop.shape) < 4 or np.ptp(crop) < 30:
        return
    flat = 128 + (crop - cv2.blur(crop, (4 * len(crop), 2 * len(crop))).astype(float)) / 2  # evenly lit
    ink = cv2.threshold(flat.astype(np.uint8), 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    ink = 1 - ink if ink.mean() > 0.5 else ink  # light on dark
    # Specks, and the tips of the lines above and below, are not its own.
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    top, tall = stats[:, cv2.CC_STAT_TOP], stats[:, cv2.CC_STAT_HEIGHT]
    is_a_tip = ((top == 0) | (top + tall == len(ink))) & (tall < 0.3 * len(ink))
    ink = ink * (~is_a_tip & (stats[:, cv2.CC_STAT_AREA] > 2))[labels]
    if not (columns := np.flatnonzero(ink.any(0))).size:
        return
    height = np.ptp(np.flatnonzero(ink.any(1))) + 1
    walls = sorted(rule.left - x for rule in rules if rule.top < y + len(ink) / 2 < rule.bottom)
    is_apart = (np.diff(columns) > CELL_GAP * height) | (np.diff(np.searchsorted(walls, columns)) > 0)
    for run in np.split(columns, np.flatnonzero(is_apart) + 1):
        part = ink[:, run[0] : run[-1] + 1]
        rows = np.flatnonzero(part.any(1))
        if np.ptp(rows) < 0.3 * height:  # a dash or a bullet
            rows = np.flatnonzero(ink.any(1))
        if len(rows) > 3 and len(run) < LONGEST_LINE * len(rows):
            edges = sum(np.count_nonzero(np.diff(np.pad(part, 1), axis=axis)) for axis in (0, 1))
            place = Box(*map(float, (x + run[0], y + rows[0], x + run[-1] + 1, y + rows[-1] + 1)))
            yield _Ink(place, 2 * float(part.sum()) / edges)

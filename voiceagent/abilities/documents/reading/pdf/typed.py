"""Takes a page's words, rules and filled fields from PDFium."""

import ctypes
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from voiceagent.abilities.documents.reading.blocks import SUPERSCRIPT, TICKED, UNTICKED
from voiceagent.abilities.documents.reading.pdf.lines import DOT, HYPHEN
from voiceagent.abilities.documents.reading.pdf.page import Box, Page, Text

FEWEST_SIDEWAYS = 30  # words. Fewer are a tab or a figure's labels.
MAX_SEGMENTS = 400  # in a path that may be a table's rules
MAX_FILLS = 500
ASCENT = 0.8  # of the type's size
# In points:
THICKEST_RULE = 3
SHORTEST_RULE = 6
SMALLEST_DOT, LARGEST_DOT = 1.8, 5.5
FIELD_TYPE = 10

_BOLD = re.compile(rb"(?i)bold|black|heavy|demi|[-+ ]bd|medium(?!.*cjk)|-md")
_DINGBATS = re.compile(rb"(?i)wingding|dingbat|webding")
_BOXES = {"þ": TICKED, "ý": TICKED, "¨": UNTICKED}  # in Wingdings


def typed(page: Any, number: int) -> Iterator[Page]:
    """One for each way up that the page has text. None for a scan."""
    by_turns: defaultdict[int, list[Text]] = defaultdict(list)
    for turns, word in _words(page):
        by_turns[turns].append(word)
    if fields := list(_fields(page)):
        turns = max(by_turns, key=lambda turns: len(by_turns[turns]), default=0)
        for value, name, box in fields:
            left, top, right, bottom = _upright(box, turns)
            top = min((top + bottom - FIELD_TYPE) / 2, top + FIELD_TYPE)
            by_turns[turns].append(Text(value, left, top, right, top + FIELD_TYPE, field=name))
    for rank, (turns, words) in enumerate(sorted(by_turns.items(), key=lambda item: -len(item[1]))):
        if rank == 0 or len(words) >= FEWEST_SIDEWAYS:
            rules, dots = _drawn(page, turns)
            yield Page(number, words + dots, rules)


def _upright(box: tuple[float, ...], turns: int) -> Box:
    left, bottom, right, top = box
    for _ in range(turns):
        left, bottom, right, top = bottom, -right, top, -left
    return Box(min(left, right), min(-top, -bottom), max(left, right), max(-top, -bottom))


def _words(page: Any) -> Iterator[tuple[int, Text]]:
    """Each with the quarter turns that it is printed at."""
    rect, matrix, font = raw.FS_RECTF(), raw.FS_MATRIX(), ctypes.create_string_buffer(128)
    x, y, sheet = ctypes.c_double(), ctypes.c_double(), Box(*page.get_bbox())
    with closing(page.get_textpage()) as letters:
        word, first, turns, handle, is_spaced = None, sheet, 0, letters.raw, False
        for at in range(letters.count_chars()):
            letter = chr(min(raw.FPDFText_GetUnicode(handle, at), 0x10FFFF))
            if letter.isspace():
                is_spaced = True
                continue
            raw.FPDFText_GetLooseCharBox(handle, at, rect)
            bounds = rect.left, rect.bottom, rect.right, rect.top
            is_taken = word and _takes(word, letter, _upright(bounds, turns), first, is_spaced=is_spaced)
            is_spaced = False
            if is_taken:
                continue
            raw.FPDFText_GetMatrix(handle, at, matrix)
            raw.FPDFText_GetCharOrigin(handle, at, x, y)
            raw.FPDFText_GetFontInfo(handle, at, font, len(font), None)
            size = raw.FPDFText_GetFontSize(handle, at) * math.hypot(matrix.c, matrix.d)
            turns = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2) + 2 * (size < 0)) % 4
            box, size = _upright(bounds, turns), max(abs(size), 1)
            if not size / 3 < box.bottom - box.top < size * 3:  # a font with a scale of its own
                size = max(box.bottom - box.top, size)
            if (_DINGBATS.search(font.value) and letter < "\u2000") or "\uf000" <= letter <= "\uf0ff":
                letter = _BOXES.get(chr(ord(letter) & 0xFF), DOT)
            top = _upright((x.value, y.value) * 2, turns).top - ASCENT * size
            is_bold = bool(_BOLD.search(font.value)) or _is_outlined(handle, at)
            word, first = Text(letter, box.left, top, box.right, top + size, is_bold), box
            if sheet.holds(x.value, y.value):
                yield turns, word


def _takes(word: Text, letter: str, box: Box, first: Box, *, is_spaced: bool) -> bool:
    """Adds the letter if it belongs to the word, whose first letter is at `first`."""
    gap = (box.left - word.right) / word.size
    # Some programs put a space with no width after a ligature.
    if is_spaced and not (gap < 0.1 and word.text.endswith(("fi", "fl", "ﬁ", "ﬂ"))):
        return False
    if not (-1 < gap < 0.4 and box.top < word.middle < box.bottom) or word.text[-1] in (HYPHEN, DOT):
        return False
    if letter == word.text[-1] and letter != "f" and abs(box.right - word.right) < 0.08 * word.size:
        return True  # printed twice, to look bold
    is_small = box.bottom - box.top < 0.9 * (first.bottom - first.top)
    if letter.isdigit() and is_small and box.bottom < first.bottom - 0.25 * word.size:
        letter = letter.translate(SUPERSCRIPT)
    elif len(word.text) == 1 and (word.text + letter).isalpha() and box.top > first.top + 0.2 * word.size:
        word.top += word.size * (box.top - first.top) / max(first.bottom - first.top, word.size)  # after a big initial
    word.text, word.right = word.text + letter, max(word.right, box.right)
    return True


def _is_outlined(letters: Any, at: int) -> bool:
    """As a font with no bold of its own is made bold."""
    mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(letters, at))
    return bool(mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE)


def _fields(page: Any) -> Iterator[tuple[str, str, tuple[float, ...]]]:
    """The value, name and place of each."""
    form, rect = page.formenv, raw.FS_RECTF()
    for at in range(raw.FPDFPage_GetAnnotCount(page) if form else 0):
        widget = raw.FPDFPage_GetAnnot(page, at)
        kind, value = raw.FPDFAnnot_GetFormFieldType(form, widget), ""
        if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
            value = TICKED if raw.FPDFAnnot_IsChecked(form, widget) else UNTICKED
        elif kind in (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
            value = _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
        if value and not raw.FPDFAnnot_GetFlags(widget) & raw.FPDF_ANNOT_FLAG_HIDDEN:
            name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
            name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, widget)
            raw.FPDFAnnot_GetRect(widget, rect)
            yield value, name, (rect.left, rect.bottom, rect.right, rect.top)
        raw.FPDFPage_CloseAnnot(widget)


def _string(get: Callable[..., int], form: Any, widget: Any) -> str:
    buffer = (ctypes.c_ushort * (get(form, widget, None, 0) // 2))()
    get(form, widget, buffer, ctypes.sizeof(buffer))
    return " ".join(bytes(buffer).decode("utf-16-le", "ignore").rstrip("\0").split())


def _drawn(page: Any, turns: int) -> tuple[list[Box], list[Text]]:
    """The rules, among them the edges of shading, and the dots that may be bullets."""
    rules, fills, dots = [], [], []
    bounds, fill, stroke = [ctypes.c_float() for _ in range(4)], ctypes.c_int(), ctypes.c_int()
    count = raw.FPDFPage_CountObjects(page)
    for path, outer in _paths((raw.FPDFPage_GetObject(page, at) for at in range(count)), pdfium.PdfMatrix()):
        raw.FPDFPageObj_GetBounds(path, *bounds)
        box = _upright(outer.on_rect(*(bound.value for bound in bounds)), turns)
        short, long = sorted((box.right - box.left, box.bottom - box.top))
        if long < SMALLEST_DOT:
            continue
        raw.FPDFPath_GetDrawMode(path, fill, stroke)
        if long <= LARGEST_DOT and short > 0.85 * long and fill.value:
            dots.append(Text(DOT, *box))
        elif long >= SHORTEST_RULE and short <= THICKEST_RULE:
            rules.append(_flattened(box))
        elif long >= SHORTEST_RULE and (sides := list(_sides(path, outer, turns))):
            if stroke.value or len(sides) > 4:
                rules += sides
            elif len(sides) > 2 and not _is_white(path):
                fills.append((box, sides))
    # Word shades each line of a shaded cell again.
    for box, sides in fills[:MAX_FILLS]:
        inner = box.left + 1, box.top + 1, box.right - 1, box.bottom - 1
        if not any(one != box and one.holds(*inner[:2]) and one.holds(*inner[2:]) for one, _ in fills[:MAX_FILLS]):
            rules += sides
    return rules, dots


def _paths(objects: Iterator[Any], outer: Any) -> Iterator[tuple[Any, Any]]:
    for one in objects:
        if (kind := raw.FPDFPageObj_GetType(one)) == raw.FPDF_PAGEOBJ_PATH:
            yield one, outer
        elif kind == raw.FPDF_PAGEOBJ_FORM:
            inner = (raw.FPDFFormObj_GetObject(one, at) for at in range(raw.FPDFFormObj_CountObjects(one)))
            yield from _paths(inner, _matrix(one, outer))


def _matrix(one: Any, outer: Any) -> Any:
    raw.FPDFPageObj_GetMatrix(one, matrix := raw.FS_MATRIX())
    return pdfium.PdfMatrix.from_raw(matrix).multiply(outer)


def _sides(path: Any, outer: Any, turns: int) -> Iterator[Box]:
    """None of a path with a curve in it, which is a drawing."""
    count, x, y, points = raw.FPDFPath_CountSegments(path), ctypes.c_float(), ctypes.c_float(), []
    for at in range(count if count <= MAX_SEGMENTS else 0):
        segment = raw.FPDFPath_GetPathSegment(path, at)
        if (kind := raw.FPDFPathSegment_GetType(segment)) == raw.FPDF_SEGMENT_BEZIERTO:
            return
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        points.append((kind, x.value, y.value))
    matrix = _matrix(path, outer)
    for (_, *start), (kind, *end) in pairwise(points):
        box = _upright((*matrix.on_point(*start), *matrix.on_point(*end)), turns)
        short, long = sorted((box.right - box.left, box.bottom - box.top))
        if kind == raw.FPDF_SEGMENT_LINETO and short < 1 and long >= SHORTEST_RULE:
            yield _flattened(box)


def _flattened(box: Box) -> Box:
    x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    is_across = box.right - box.left > box.bottom - box.top
    return Box(box.left, y, box.right, y) if is_across else Box(x, box.top, x, box.bottom)


def _is_white(path: Any) -> bool:
    colour = [ctypes.c_uint() for _ in range(4)]
    raw.FPDFPageObj_GetFillColor(path, *colour)
    return all(part.value > 250 for part in colour[:3])

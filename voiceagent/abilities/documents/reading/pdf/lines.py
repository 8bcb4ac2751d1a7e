"""Joins words into phrases and lines, and mends what typesetting did to their text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace

from voiceagent.abilities.documents.reading.blocks import TICKED, UNTICKED
from voiceagent.abilities.documents.reading.pdf.page import Text
from voiceagent.abilities.documents.sentences import run_together

DOT = "•"
HYPHEN = "\x02"  # how PDFium gives one at the end of a line
LARGER = 1.12  # times the size of other type
MUCH_LARGER = 1.35
# In sizes of the type:
PHRASE_GAP = 0.75
LETTER_GAP = 1.5
MARKER_GAP = 3.5
ICON_GAP = 8
LABEL_GAP = 25

CHINESE = re.compile("[\u3400-\u9fff]")
# A lone small letter is a symbol in a font of its own.
BULLET = re.compile(r"(?:[•●▪◦·■◆♦►▶➢➤‣○∙・▸❑□◇]|[-–—*](?=\s+\D|[A-Z][a-z]|$)|[b-z](?= [A-Z][A-Za-z]{2}))\s*")
NUMBER = re.compile(
    r"(?i)(?:step\s*|步骤\s*|第(?=\d+步))(\d\d?)(?!\d)步?[.:：)]?\s*|[(（]?(\d\d?)\s?[.)）、．](?!\d)\s*"
)
BARE_NUMBER = re.compile(r"(\d\d?) ?(?=[\"“]|[A-Z][a-z]|A [a-z]|(?<= )[\u3400-\u9fff])")
KEY = re.compile(r'[B-Z] ["“]|[B-HJ-Z] [A-Z]\w')  # of a legend
COLUMN_NAME = re.compile(
    r"(?i)\b(problem|fault|symptom|cause|solution|remed|reason|meaning|description|explanation)|故障|原因|含义|说明"
)
SIGNAL = re.compile(
    r"(?i)\W*(warning|caution|danger|attention|important|information|notice|note|tip|hint|nb|警告|注意|小心|危险|提示|注)s?\s*([!:！：]\W*|$)"
)
_OTHER_MARKER = re.compile(rf"[{TICKED}{UNTICKED}]|[A-Za-h][.)](?!\S)")
_BEFORE_AN_ICON = {"Press", "Touch", "Tap", "Push", "Hold", "Select"}
_CIRCLED = re.compile("[①-⑳❶-➓]")
_BOXES = str.maketrans(dict.fromkeys("☒✅", TICKED))
_LETTERS = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "℃": "°C", "℉": "°F"})
_NARROW = str.maketrans({chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)} | {"。": ". ", "、": ", "})
_FIGURES_NAME = re.compile(r"(?i)\(?(fig(ure)?\.?|图) ?\d+\w?[:.)]?")
_FRACTION = re.compile(r"([\d¹²³])⁄(\d)")
_MENDS = [
    (r"[⁰¹²³⁴-⁹]+\)(?<!m[²³]\))", ""),  # a footnote's mark
    (rf"(?<=[a-zß-ÿ])[{HYPHEN}\xad‐] (?=[a-zß-ÿ])|\xad ?", ""),
    (rf"{HYPHEN} ?", "-"),
    (r"(?:\. ?){5,}|_{3,}|…{2,}", " "),
    (r" +([,;:!?)]|\.(?!\d|[a-z]{2,4}\b))", r"\1"),
    (r"(?<![\w@./-])([\w°]*[a-z°)][a-zCF)][.!?])(?=[A-Z][a-z]*\b(?![.@/]\w))", r"\1 "),
    (r"([,;)]|\w”)(?=[A-Za-z]{2})", r"\1 "),
    (r"\( ", "("),
]


def unwrapped(lines: Iterable[str]) -> str:
    text = run_together(re.sub(r"(?<=\w)-$", HYPHEN, line) for line in lines).translate(_LETTERS)
    if not CHINESE.search(text):
        text = text.translate(_NARROW)
    text = _FRACTION.sub(lambda found: f" {unicodedata.digit(found[1])}/{found[2]}", text)  # or 4½ reads as 41/2
    for fault, mend in _MENDS:
        text = re.sub(fault, mend, text)
    return " ".join(text.split())


def is_marked(text: str) -> bool:
    return any(kind.match(text) for kind in (BULLET, NUMBER, _OTHER_MARKER))


def closes_a_bracket(before: str, line: str) -> bool:
    """As "5)" does after "(Fig.", where it is no item's number."""
    return before.rfind("(") > before.rfind(")") and bool(re.match(r"\d+\)", line))


def rows_of(texts: Iterable[Text]) -> list[list[Text]]:
    """Those that are level with each other, from the top and from the left."""
    rows: list[list[Text]] = []
    for text in sorted(texts, key=lambda text: text.middle):
        if rows and text.is_level_with(max(rows[-1][:8], key=lambda one: len(one.text))):
            rows[-1].append(text)
        else:
            rows.append([text])
    return [sorted(row, key=lambda text: text.left) for row in rows]


def as_one(parts: Sequence[Text]) -> Text:
    kept = [part for at, part in enumerate(parts) if at == 0 or part.text != DOT]  # elsewhere it is an icon
    if len(kept) > 1:
        kept = _without_footnote_marks(kept)
    worded = [part for part in kept if re.search(r"^\W*[^\W\d]", part.text)] or kept
    main = max(worded, key=lambda part: len(part.text))
    text = run_together(part.text.removeprefix(DOT) if at else part.text for at, part in enumerate(kept))
    right, is_bold = max(part.right for part in parts), all(part.is_bold for part in worded)
    return replace(main, text=text, left=parts[0].left, right=right, is_bold=is_bold)


def _without_footnote_marks(parts: list[Text]) -> list[Text]:
    """One that starts a line leaves a bullet, so that footnotes are not taken for steps."""
    main = max(parts, key=lambda part: (part.bottom, len(part.text)))
    marks = [re.fullmatch(r"\d\)", one.text) and one.bottom < main.bottom - 0.15 * main.size for one in parts]
    kept = [part for part, is_a_mark in zip(parts, marks, strict=True) if not is_a_mark]
    return [replace(parts[0], text=DOT), *kept] if marks[0] else kept


def lines_of(texts: Iterable[Text]) -> list[Text]:
    return [as_one(row) for row in rows_of(texts)]


def phrases(words: Iterable[Text]) -> list[Text]:
    """Runs of words with no wide gap. An item's bullet or number goes with its first line."""
    runs: list[list[Text]] = []
    for word in sorted(words, key=lambda word: word.left):
        for run in reversed(runs):
            last = run[-1]
            widest = ICON_GAP if last.text in _BEFORE_AN_ICON and len(run) < 3 and word.text.islower() else PHRASE_GAP
            if word.left - last.right < widest * last.size and _may_follow(last, word):
                if not any(one.text == word.text and word.left - one.left < 0.2 * word.size for one in run[-2:]):
                    run.append(word)  # unless printed twice, to look bold
                break
        else:
            runs.append([word])
    found = [as_one(run) for run in runs]
    for one in found:
        one.text = one.text.translate(_BOXES)
        if _CIRCLED.match(one.text):
            one.text = f"{unicodedata.numeric(one.text[0]):.0f}. {one.text[1:]}".strip()
    return [one for one in found if not _is_given_away(one, found) and not _FIGURES_NAME.fullmatch(one.text)]


def _may_follow(last: Text, word: Text) -> bool:
    if not word.is_level_with(last):
        return False
    is_a_big_digit = last.size > MUCH_LARGER * word.size and last.text.rstrip(".").isdigit()
    starts_an_item = word.text in (DOT, TICKED, UNTICKED) or last.text == DOT
    return not (is_a_big_digit or starts_an_item) and word.field is None and last.field is None


def _is_given_away(marker: Text, others: list[Text]) -> bool:
    """Puts a marker that stands alone before the line beside it."""
    is_a_letter = len(marker.text) == 1 and marker.text.isascii() and marker.text.isalpha()
    is_bare = is_a_letter or (len(marker.text) < 3 and marker.text.isdigit())
    if not (is_bare or any(kind.fullmatch(marker.text) for kind in (BULLET, NUMBER, _OTHER_MARKER))):
        return False
    beside = [
        one
        for one in others
        if one is not marker
        and -1 < one.left - marker.right < (LETTER_GAP if is_a_letter else MARKER_GAP) * one.size
        and marker.top - 0.3 * one.size < one.middle < marker.bottom + 0.3 * one.size
        and len(one.text) > 1
    ]
    if line := min(beside, key=lambda one: one.top + one.left, default=None):
        is_drawn = marker.text == DOT and marker.size < 0.6 * line.size
        if is_drawn and (line.text[0].islower() or is_marked(line.text)):
            return True
        if (is_bare and not BARE_NUMBER.match(f"1 {line.text}")) or (marker.text in "-–—" and len(line.text) < 10):
            return False  # a table's cell
        stop = "." * (is_bare and not is_a_letter and marker.size > MUCH_LARGER * line.size)
        line.text, line.left = f"{marker.text}{stop} {line.text}", marker.left
    return bool(line) or marker.text == DOT


def with_labels(texts: list[Text]) -> list[Text]:
    """A field's value takes the label to its left, or else the one above it, in place of its name."""
    labels, fields = [one for one in texts if one.field is None], [one for one in texts if one.field is not None]
    for value in sorted(fields, key=lambda one: one.left):
        before = [one for one in labels if abs(one.middle - value.middle) < value.size and one.left < value.left]
        before = [one for one in before if value.left - one.right < LABEL_GAP * one.size]
        above = [one for one in labels if 0 < value.top - one.top < 3 * one.size and abs(one.left - value.left) < 15]
        label = max(before, key=lambda one: one.right, default=max(above, key=lambda one: one.top, default=None))
        if label:
            labels.remove(label)
            value.field, value.left, value.top, value.bottom = label.text, label.left, label.top, label.bottom
    return labels + fields

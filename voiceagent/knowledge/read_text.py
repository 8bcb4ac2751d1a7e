"""Reads plain text and CSV, in whatever encoding they were saved."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from charset_normalizer import from_bytes

from voiceagent.knowledge.blocks import Block, Unreadable, carries_on, looks_like_a_header, paragraph, table
from voiceagent.knowledge.sentences import ends_a_sentence, length, run_together

WRAPPED_FROM = 60
_ASCII = bytes(range(128))
LONGEST_HEADING = 40
# A short text fits many encodings, so only those in real use are considered, the likeliest first.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be", "gb18030", "cp1252", "cp950", "cp932", "cp1251"]


def decode(raw: bytes, declared: str | None = None) -> str:
    text = None
    if b"\0" not in raw[:4000]:
        # Detection needs more text than a note holds. Western text has its accents singly, and GB 2312 is strict.
        usual = (
            "gb2312"
            if re.search(rb"[\x80-\xff]{4}", raw) or len(raw.translate(None, _ASCII)) > len(raw) / 4
            else "cp1252"
        )
        for encoding in filter(None, ("utf-8-sig", declared, usual)):
            with suppress(UnicodeError, LookupError):
                text = text or raw.decode(encoding)
    if text is None and (match := from_bytes(raw, cp_isolation=_ENCODINGS, threshold=0.5).best()):
        text = str(match)
    if text is None or len(re.findall("[\x00-\x08\x0e-\x19]", text[:4000])) > len(text[:4000]) / 50:
        raise Unreadable("it is not text in a known encoding. Save it as UTF-8.")
    text = re.sub(r"\x1b\[[\d;]*m", "", text.lstrip("\ufeff")).replace("\xa0", " ")
    return re.sub("\r+\n?", "\n", text)


def read_plain(raw: bytes) -> Iterator[Block]:
    lines: list[str] = []
    for line in io.StringIO(decode(raw) + "\n\n"):
        if line := line.strip():
            lines.append(line)
        else:
            yield from _group(lines)
            lines = []


def _group(lines: list[str]) -> Iterator[Block]:
    """Lines with no blank one among them."""
    pending: list[str] = []
    for number, line in enumerate(lines):
        following = lines[number + 1] if number + 1 < len(lines) else ""
        if marked := re.match(r"(#{1,6}) (.*)", line):
            yield Block(marked[2], len(marked[1]))
        elif not pending and re.fullmatch(r"={3,}|-{3,}", following):
            yield Block(line, 1 if following[0] == "=" else 2)
        elif number == 0 and _may_be_a_heading(line) and not _may_be_a_heading(following):
            yield Block(line.rstrip(":："), 7)
        else:
            pending.append(line)
            is_full = length(line) >= WRAPPED_FROM and not ends_a_sentence(line)
            if not (following and carries_on(line, following, is_full=is_full)):
                yield paragraph(run_together(pending))
                pending = []


def _may_be_a_heading(line: str) -> bool:
    is_a_phrase = 0 < length(line) <= LONGEST_HEADING / (1 if line.isascii() else 2) and len(line.split()) <= 3
    return is_a_phrase and not re.search(r"[\d.!?,。！？，]|[:：].|^\W", line)


def read_csv(raw: bytes) -> Iterator[Block]:
    text = re.sub(r"\Asep=.\n|(?m:^```\w*$\n?)", "", decode(raw))  # Excel's hint, and a pasted code fence

    def rows(delimiter: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)

    def regularity(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in islice(rows(delimiter), 100) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    try:
        delimiter = max("\t;,|", key=regularity)
        filled = (cells for row in rows(delimiter) if len(cells := [cell for cell in row if cell.strip()]) > 1)
        widths = Counter(map(len, islice(filled, 20)))
        usual = max(widths, key=lambda width: width * widths[width], default=0)
        remaining = rows(delimiter)
        for row in remaining:  # a title or a note may stand above the header
            if len(cells := [cell for cell in row if cell.strip()]) >= usual:
                yield from table(chain([row], remaining), has_header=looks_like_a_header(cells))
            else:
                yield Block(", ".join(cells), 1)
    except csv.Error as error:
        raise Unreadable(f"it is not valid CSV ({error}). Export it again.") from None

"""Reads CSV, as spreadsheets save it and as people type it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from voiceagent.abilities.documents.reading.blocks import Block, Unreadable
from voiceagent.abilities.documents.reading.sheets import sheet

SAMPLE_CHARS = 100_000


def read_csv(text: str) -> Iterator[Block]:
    text = re.sub(r"\Asep=.\n|(?m:^```\w*$\n?)", "", text)  # Excel's hint, and a pasted code fence
    delimiter = max("\t;,|", key=lambda delimiter: _regularity(text[:SAMPLE_CHARS], delimiter))
    return sheet(_rows(text, delimiter))


def _regularity(sample: str, delimiter: str) -> tuple[int, int]:
    rows = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
    widths = Counter(len(row) for row in islice(rows, 100) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    # A quote that is never closed takes in all the lines after it, and so the empty one that is added here.
    lines = chain((line[0] for line in re.finditer(".*\n|.+", text)), ["\n"])
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    row: list[str] = []
    start = end = 0
    try:
        for row in reader:
            start, end = end + 1, reader.line_num
            yield row
    except csv.Error:
        raise Unreadable(
            f"line {end + 1} has a cell of over {csv.field_size_limit():,} characters, or a quote that is not closed. "
            "Correct it, or export the file again."
        ) from None
    if row:
        raise Unreadable(f"line {start} has a quote that is not closed. Close it, or remove it.")

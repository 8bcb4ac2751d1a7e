"""Hands a document's scanned pages to OCR, if it is installed, and says which were not read."""

from __future__ import annotations

import shlex
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from importlib.util import find_spec
from itertools import groupby
from typing import TYPE_CHECKING

from voiceagent.abilities.documents.reading.blocks import Unreadable

if TYPE_CHECKING:
    from PIL.Image import Image

    from voiceagent.abilities.documents.reading.pdf.page import Page

EXTRA = "voiceagent[ocr]"
REQUIREMENT = "rapidocr~=3.10.0"  # all that the extra holds
MAX_SCANS = 100
MAX_SCANS_S = 1800
MAX_PIXELS = 64_000_000
LONGEST_SIDE = 2400  # pixels that are read: A4 at 200 dpi
USUAL_SIZE = 10.0  # of type, in points
MAX_RANGES = 20


def has_ocr() -> bool:
    return find_spec("rapidocr") is not None


def advice(them: str) -> str:
    """Names this Python, as `scripts/run` has an environment of its own, and the package, which any index has."""
    return f"Install {EXTRA} to read {them}: {shlex.join([sys.executable, '-m', 'pip', 'install', REQUIREMENT])}"


def can_now_be_read(problem: str) -> bool:
    return EXTRA in problem and has_ocr()


# Each is worded for one page, and for several.
_NO_OCR = f"is a scan, and was not read. {advice('it')}", f"are scans, and were not read. {advice('them')}"
_OVER = f"not read, as the limit for scans is {MAX_SCANS} pages or {MAX_SCANS_S // 60} minutes. Split the file."
_TOO_MANY = f"was {_OVER}", f"were {_OVER}"
_LARGE = f"over {MAX_PIXELS // 10**6} megapixels, and cannot be read. Scan at 300 dpi."
_TOO_LARGE = f"is {_LARGE}", f"are {_LARGE}"
_PARTLY = "too unclear or crowded to read in full. Try a sharper, closer picture."
_UNCLEAR = f"is {_PARTLY}", f"are {_PARTLY}"


class Scans:
    """Of one document. `before_each` is called before a page goes to OCR."""

    def __init__(self, before_each: Callable[[], None] = lambda: None) -> None:
        self._before_each = before_each
        self._unread: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        self._count = 0
        self._deadline = time.monotonic() + MAX_SCANS_S

    def read(self, picture: Callable[[], Image], number: int, size: float = USUAL_SIZE) -> Page | None:
        """None if no text was read. The page is scaled so that its usual type has that size."""
        if not has_ocr() or self._count >= MAX_SCANS or time.monotonic() > self._deadline:
            self._unread[_TOO_MANY if has_ocr() else _NO_OCR].append(number)
            return None
        self._count += 1
        self._before_each()
        try:
            from voiceagent.abilities.documents.reading.ocr.scanned import scanned
        except ImportError as error:
            raise Unreadable(f"OCR cannot be loaded ({error}). Reinstall it, then remove and add this.") from None
        page, is_clear = scanned(picture(), number, size)
        if not is_clear:
            self._unread[_UNCLEAR].append(number)
        return page

    def too_large(self, number: int) -> None:
        self._unread[_TOO_LARGE].append(number)

    @property
    def problem(self) -> str:
        """Empty if all were read."""
        parts = sorted(self._unread.items(), key=lambda item: item[0] == _NO_OCR)  # it ends in a command
        said = [f"{_named(pages)} {words[len(pages) > 1]}" for words, pages in parts]
        return " ".join(said[:1] + [one[0].upper() + one[1:] for one in said[1:]])


def _named(pages: list[int]) -> str:
    """As in "pages 2 to 4, 7 and 8"."""
    names: list[str] = []
    for _, group in groupby(enumerate(pages), lambda one: one[1] - one[0]):
        run = [str(page) for _, page in group]
        names += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    if len(names) > MAX_RANGES:
        names[MAX_RANGES:] = [f"others up to {pages[-1]}"]
    return f"page{'s' * (len(pages) > 1)} " + " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))

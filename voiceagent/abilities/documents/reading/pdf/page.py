"""A page as placed words and rules: all that the layout is worked out from, whether it was typed or scanned."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


class Box(NamedTuple):
    """From the top left of the page, turned so that its text is upright."""

    left: float
    top: float
    right: float
    bottom: float

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


@dataclass(slots=True)
class Text:
    """A word, or several on one line. It is as tall as its type, whichever letters it has."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    is_bold: bool = False
    field: str | None = None  # the name of the form's field whose value this is

    @property
    def size(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def is_level_with(self, other: "Text") -> bool:
        return abs(self.middle - other.middle) < 0.5 * max(self.size, other.size)


@dataclass
class Page:
    number: int
    words: list[Text]
    rules: list[Box] = field(default_factory=list)  # each with no width or no height


def around(parts: Iterable[Box | Text]) -> Box:
    lefts, tops, rights, bottoms = zip(*((one.left, one.top, one.right, one.bottom) for one in parts), strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))

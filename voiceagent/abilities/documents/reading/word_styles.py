"""Applies Word's styles, and counts the items of its lists: the file holds the rules, and not the numbers."""

from dataclasses import dataclass
from typing import Any

from voiceagent.abilities.documents.reading.blocks import UNTICKED
from voiceagent.abilities.documents.reading.word_markup import BOXES, ON, W, find, symbol, value_of

MAX_BASES = 10  # of a style


@dataclass(frozen=True)
class Place:
    """Of a paragraph."""

    indent: int = 0
    depth: int | None = None  # in its list
    number: int = 0
    has_a_box: bool = False  # for its bullet


class Styles:
    def __init__(self, styles: Any, numbering: Any | None) -> None:
        def by(root: Any | None, tag: str, key: str) -> dict[str, Any]:
            return {} if root is None else {one.get(W + key): one for one in root.iter(W + tag)}

        self._styles = by(styles, "style", "styleId")
        self._lists = by(numbering, "num", "numId")
        self._definitions = by(numbering, "abstractNum", "abstractNumId")
        self._counts: dict[str, dict[int, int]] = {}  # lists with one definition count on from one another
        self._begun: set[tuple[str, int]] = set()

    def style_of(self, paragraph: Any) -> str:
        style = self._styles.get(value_of(paragraph, "w:pPr/w:pStyle"))
        return "" if style is None else value_of(style, "w:name").lower()

    def emboldens_first_row(self, table: Any) -> bool:
        style = self._styles.get(value_of(table, "w:tblPr/w:tblStyle"))
        is_applied = not find(table, "w:tblPr/w:tblLook[@w:firstRow = '0']")
        return style is not None and is_applied and bool(find(style, f"w:tblStylePr[@w:type='firstRow']/w:rPr/w:b{ON}"))

    def place_of(self, paragraph: Any) -> Place:
        """To be asked once for each paragraph, in order."""
        sources, name = [paragraph], value_of(paragraph, "w:pPr/w:pStyle")
        while name in self._styles and len(sources) < MAX_BASES:
            sources.append(self._styles[name])
            name = value_of(sources[-1], "w:basedOn")
        list_id = _first(sources, "w:pPr/w:numPr/w:numId/@w:val")
        if list_id in ("", "0"):
            return Place(_indent(sources))
        depth = int(_first(sources, "w:pPr/w:numPr/w:ilvl/@w:val") or 0)
        if (listed := self._lists.get(list_id)) is None:
            return Place(_indent(sources), depth)
        definition = self._definition_of(listed)
        own = find(listed, f"w:lvlOverride[@w:ilvl = {depth}]")
        levels = [level for one in own for level in find(one, "w:lvl")]
        if definition in self._definitions:
            levels += find(self._definitions[definition], f"w:lvl[@w:ilvl = {depth}]")
        counts = {at: count for at, count in self._counts.get(definition, {}).items() if at <= depth}
        restart = "" if (list_id, depth) in self._begun else _first(own, "w:startOverride/@w:val")
        start = int(restart or _first(levels, "w:start/@w:val") or 1)
        counts[depth] = start if restart or depth not in counts else counts[depth] + 1
        self._counts[definition] = counts
        self._begun.add((list_id, depth))
        indent = _indent([paragraph, *levels, *sources])
        if _first(levels, "w:numFmt/@w:val") not in ("bullet", "none", ""):
            return Place(indent, depth, counts[depth])
        bullet, font = _first(levels, "w:lvlText/@w:val")[:1] or " ", _first(levels, "w:rPr/w:rFonts/@w:ascii")
        return Place(indent, depth, has_a_box=UNTICKED in (bullet, symbol(font, bullet, BOXES)))

    def _definition_of(self, listed: Any) -> str:
        """One may only point to a list style, which has the real one."""
        name = value_of(listed, "w:abstractNumId")
        if name in self._definitions and (style := value_of(self._definitions[name], "w:numStyleLink")):
            return next((key for key, one in self._definitions.items() if value_of(one, "w:styleLink") == style), name)
        return name


def _first(elements: list[Any], path: str) -> str:
    return next((str(found) for element in elements for found in find(element, path)), "")


def _indent(sources: list[Any]) -> int:
    written = _first(sources, "w:pPr/w:ind/@w:left | w:pPr/w:ind/@w:start")
    return int(written) if written.isdecimal() else 0

"""Reads Word's .docx files."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import docx
from docx.oxml.parser import parse_xml

from voiceagent.abilities.documents.reading.archives import OLD_OFFICE, open_archive
from voiceagent.abilities.documents.reading.blocks import (
    TICKED,
    UNTICKED,
    Block,
    Unreadable,
    paragraph,
    table,
    with_its_tick,
)
from voiceagent.abilities.documents.reading.headers import Marked
from voiceagent.abilities.documents.reading.items import whole_step
from voiceagent.abilities.documents.reading.sheets import unstacked
from voiceagent.abilities.documents.reading.word_markup import IS_ASIDE, ON, PAGE_NUMBER, W, find, simplify, text_of
from voiceagent.abilities.documents.reading.word_styles import Place, Styles
from voiceagent.abilities.documents.sentences import ends_a_sentence, run_together
from voiceagent.core.language import in_every_language

BOLD_LEVEL = 11  # below any heading that has a style


def read_word(raw: bytes) -> Iterator[Block]:
    if raw.startswith(OLD_OFFICE):
        raise Unreadable("it is locked with a password, or in Word's old format. Save it as .docx with no password.")
    open_archive(raw)
    document = docx.Document(io.BytesIO(raw))
    parts = {link.reltype.rpartition("/")[2]: link for link in document.part.rels.values() if not link.is_external}
    roots = {
        name: parse_xml(parts[name].target_part.blob)
        for name in ("numbering", "footnotes", "endnotes")
        if name in parts
    }
    styles = Styles(document.styles.element, roots.pop("numbering", None))
    simplify(document.element.body, {(note.tag, note.get(f"{W}id")): note for root in roots.values() for note in root})
    yield from map(Block, dict.fromkeys(_in_the_margins(document)))
    yield from _body(document.element.body, styles)


def _in_the_margins(document: Any) -> Iterator[str]:
    """The lines of the page headers and footers that are shown."""
    shown = {"default": True, "first": find(document.element, f".//w:titlePg{ON}")}
    shown["even"] = document.settings.odd_and_even_pages_header_footer
    page = "|".join([*reversed(in_every_language("layout.patterns.page"))]).replace("§", PAGE_NUMBER)
    for reference in find(document.element, ".//w:headerReference | .//w:footerReference"):
        if shown.get(reference.get(f"{W}type")):
            simplify(root := parse_xml(document.part.related_parts[reference.rId].blob), {})
            for line in find(root, "w:p | w:tbl/w:tr"):
                text = run_together(map(text_of, line.iter(f"{W}p")))
                if PAGE_NUMBER in text:
                    text = re.sub(page, " ", text, flags=re.IGNORECASE).strip(" |-–—·•,/，")
                yield run_together([text])


def _body(body: Any, styles: Styles) -> Iterator[Block]:
    step: list[Block] = []
    start = Place()
    for element in find(body, "w:p | w:tbl"):
        place, style = Place(), ""
        if element.tag == f"{W}tbl":
            blocks = list(_table(element, styles))
        else:
            place, style = styles.place_of(element), styles.style_of(element)
            blocks = list(_paragraph(element, style, place))
        if not blocks:
            continue
        is_aside = element.get(IS_ASIDE) is not None
        if step and blocks[0].level in (0, BOLD_LEVEL) and (is_aside or _is_within(start, place, style, blocks[0])):
            step += blocks
            continue
        yield from whole_step(step[0].number, step) if step else ()
        step, start = [], place
        for block in blocks:  # steps may be typed on the lines of one paragraph
            if block.number:
                yield from whole_step(step[0].number, step) if step else ()
                step = [block]
            elif step:
                step.append(block)
            else:
                yield block
    yield from whole_step(step[0].number, step) if step else ()


def _is_within(step: Place, place: Place, style: str, block: Block) -> bool:
    if place.depth is not None:
        return place.depth > (step.depth or 0) or place.indent > step.indent
    if step.depth is None or block.number:  # the numbers are typed
        return place.indent > step.indent
    return style.startswith("list") or place.indent >= max(step.indent, 1)


def _is_bold(element: Any) -> bool:
    return not find(element, f".//w:r[normalize-space(w:t)][not(w:rPr/w:b{ON} or w:rPr/w:rStyle/@w:val = 'Strong')]")


def _paragraph(element: Any, style: str, place: Place) -> Iterator[Block]:
    text = text_of(element).replace(PAGE_NUMBER, "").strip()
    if not text or style.startswith("toc"):
        return
    heading = re.fullmatch(r"heading (\d)", style)
    if element.get(IS_ASIDE) is not None:
        yield from map(paragraph, text.splitlines())
    elif heading or style == "title":
        yield Block(text, int(heading[1]) + 1 if heading else 1)
    elif place.depth is not None:
        text = with_its_tick(text)
        box = f"{UNTICKED} " * (place.has_a_box and text[0] not in (TICKED, UNTICKED))
        yield Block(box + text, is_bullet=not place.number, number=place.number)
    elif _is_bold(element) and not ends_a_sentence(text) and not re.search(r"\d{3}|[:：].|[☐☑☒✓]", text):
        yield Block(text, BOLD_LEVEL)
    else:
        for block in map(paragraph, text.splitlines()):
            yield replace(block, is_bullet=True) if style.startswith("list") and not block.number else block


def _table(element: Any, styles: Styles) -> Iterator[Block]:
    rows: list[list[str]] = []
    above: dict[int, str] = {}  # by column, for cells that span rows
    for row in find(element, "w:tr"):
        cells = [""] * row.grid_before
        for cell in find(row, "w:tc"):
            if cell.vMerge != "continue":
                above[len(cells)] = "\n".join(_line(one, styles) for one in cell.iter(f"{W}p"))
            cells += [above.get(len(cells), ""), *[""] * (cell.grid_span - 1)]
        rows.append(Marked(cells) if _is_bold(row) else cells)
    is_marked = find(element, f"w:tr[1]/w:trPr/w:tblHeader{ON}")
    if rows and styles.emboldens_first_row(element):
        rows[0] = Marked(rows[0])
    return table(unstacked(rows), has_header=True if is_marked else None)


def _line(element: Any, styles: Styles) -> str:
    is_an_item, text = styles.place_of(element).depth is not None, text_of(element).replace(PAGE_NUMBER, "")
    return f"• {run_together([text])}" if is_an_item and text.strip() else text

"""Reads HTML, and Markdown by way of it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from typing import Any

from lxml import etree, html
from markdown_it import MarkdownIt

from voiceagent.abilities.documents.reading.blocks import SUPERSCRIPT, Block, Unreadable, paragraph, table
from voiceagent.abilities.documents.reading.headers import Marked
from voiceagent.abilities.documents.reading.html_forms import write_out_fields
from voiceagent.abilities.documents.reading.items import whole_step
from voiceagent.abilities.documents.reading.sheets import unstacked
from voiceagent.abilities.documents.sentences import run_together

MAX_SPAN = 50
_PLAIN_ASTERISK = "\ufdd0"  # no character, so no text has it
_LINE_END = "\ufdd1"
_UNREAD = (
    "//script | //style | //nav | //noscript | //template | //svg | //select | //button | //s | //strike | //del"
    "| //*[@hidden] | //*[@role='navigation'] | //*[contains(translate(@style, ' ', ''), 'display:none')]"
    "| //sup[contains(@class, 'reference')]"
)
_INLINE = {"a", "abbr", "b", "code", "em", "font", "i", "img", "kbd", "label", "mark", "q", "small", "span", "strong"}
_INLINE |= {"sub", "sup", "time", "tt", "u", "wbr", "cite", "ins", "var", "samp", "bdi", "o:p"}
_TAGS_IN_NOTES = (html.defs.tags | _INLINE) - {"select", "button", "menu", "option", "input", "title", "address"}


def read_markdown(text: str) -> Iterator[Block]:
    text = re.sub(r"\A---\n(?=\w+:).*?\n---\n", "", text, count=1, flags=re.DOTALL)  # front matter
    text = re.sub(r"(?m)^(?=\[[ xX]\] |[☐☑☒✓✔])", "- ", text)  # a checklist with no bullets
    # Notes often give a fact a line, which Markdown would run together.
    text = re.sub(r"(?<=\S)\n(?=\**[^\W\d][\w' ]{0,25}\**(:\** |：))", "  \n", text)
    # It would do the same to steps that are not numbered in its own way.
    text = re.sub(r"(?<=\S)\n(?=(.+))", lambda end: "  \n" if paragraph(end[1].lstrip("*")).number else "\n", text)
    # Markdown would take the asterisks out of 5*3*2 or a password, and "1984. " for a list's number.
    text = re.sub(r"(?<=[A-Za-z0-9])\*(?=[A-Za-z0-9])", _PLAIN_ASTERISK, text)
    text = re.sub(r"(?m)^(\d{4,9})\. ", r"\1\\. ", text)
    markdown = MarkdownIt(options_update={"maxNesting": 100}).enable(["table", "strikethrough"])
    markdown.add_render_rule("html_inline", _tag_or_text)
    return read_html(markdown.render(text).replace(_PLAIN_ASTERISK, "*"))


def _tag_or_text(_renderer: Any, tokens: Any, at: int, *_: Any) -> str:
    """In "press <Enter>" or "hold <Select>", the brackets are no HTML."""
    written: str = tokens[at].content
    name = re.match(r"</?([\w:]+)", written)
    return written if name is None or name[1].lower() in _TAGS_IN_NOTES else escape(written)


def read_html(text: str) -> Iterator[Block]:
    text = re.sub(r"(?i)</(body|html)>", "", text)  # a browser shows what follows them too
    text = re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", text)  # lxml reads these, but cannot move them
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    try:
        root = html.document_fromstring(text.encode(errors="replace"), parser)
    except etree.ParserError:  # it is empty
        return
    if parser.error_log.filter_from_fatals():  # the parser has stopped, and kept what it had so far
        raise Unreadable("it is nested too deeply, or has too many elements. Save it as PDF or plain text.")
    for raised in root.iter("sup"):
        raised.text = (raised.text or "").translate(SUPERSCRIPT)
    write_out_fields(root)
    for unread in root.xpath(_UNREAD):
        if unread is not root:
            unread.drop_tree()
    if not root.xpath("//h1") and (title := root.findtext("head/title")):
        yield Block(title, 1)
    for body in root.xpath("(//main)[position() < 10][normalize-space()][not(ancestor::main)]") or root.xpath("body"):
        yield from _blocks(body)


def _blocks(element: Any, *, in_a_list: bool = False) -> Iterator[Block]:
    tag = str(element.tag)
    if re.fullmatch("h[1-6]", tag):
        yield Block(_text(element).rstrip("¶# "), int(tag[1]))
    elif tag == "table" and not element.xpath(".//table | .//h1 | .//h2 | .//h3"):  # those only lay out a page
        yield from (Block(_text(caption), 7) for caption in element.xpath("caption"))
        first = element.xpath("(.//tr[count(th | td) > 1])[1]")
        is_marked = first and first[0].xpath(
            "normalize-space() and (parent::thead or th and not(td[normalize-space()]))"
        )
        yield from table(unstacked(_rows(element)), has_header=True if is_marked else None)
    elif tag == "ol" and element.xpath("li") and element.get("reversed") is None and not element.xpath("li//h2"):
        yield from _steps(element)
    elif tag == "pre":
        yield from map(Block, element.text_content().splitlines())
    elif tag == "dt":
        yield Block(_text(element).rstrip(":：") + ":")
    else:
        in_a_list = in_a_list or tag in ("ul", "ol")
        text = element.text or ""
        for child in element:
            if child.tag in _INLINE and not child.xpath(".//p | .//div | .//br | .//table | .//h2 | .//h3"):
                text += child.text_content()
            else:
                yield from _paragraph(text, in_a_list)
                yield from _blocks(child, in_a_list=in_a_list) if isinstance(child.tag, str) else ()
                text = ""
            text += child.tail or ""
        yield from _paragraph(text, in_a_list)


def _paragraph(text: str, in_a_list: bool) -> Iterator[Block]:
    if text := run_together(text.splitlines()):
        block = Block(text) if re.match(r"[-+] \d", text) else paragraph(text)  # a sign is no bullet
        yield replace(block, is_bullet=True) if in_a_list and not block.number else block


def _steps(element: Any) -> Iterator[Block]:
    def stated(value: str | None, otherwise: int) -> int:
        return int(value) if value and re.fullmatch(r"\d{1,9}", value) else otherwise

    items: list[tuple[int, list[Block]]] = []
    number = stated(element.get("start"), 1) - 1
    shift = int(number < 0)  # a list may count from 0
    yield from _paragraph(element.text or "", False)
    for child in element:
        if child.tag == "li" or not items:  # editors put a nested list after its item, as often as in it
            number = stated(child.get("value"), number + (child.tag == "li"))
            items.append((number + shift if child.tag == "li" else 0, []))
        items[-1][1].extend([*_blocks(child), *_paragraph(child.tail or "", False)])
    for number, blocks in items:
        yield from whole_step(number, blocks)


def _rows(element: Any) -> Iterator[list[str]]:
    """A cell that spans rows is repeated in each."""
    spanning: dict[int, tuple[str, int]] = {}
    for row in element.iter("tr"):
        cells = {column: text for column, (text, _) in spanning.items()}
        spanning = {column: (text, left - 1) for column, (text, left) in spanning.items() if left > 1}
        column = 0
        for cell in row.xpath("th | td"):
            while column in cells:
                column += 1
            cells[column] = _lines(cell)
            if (down := _span(cell, "rowspan")) > 1:
                spanning[column] = cells[column], down - 1
            column += _span(cell, "colspan")
        texts = [cells.get(column, "") for column in range(max(cells, default=-1) + 1)]
        is_plain = row.xpath("td//text()[normalize-space()][not(ancestor::b or ancestor::strong)]")
        yield texts if is_plain else Marked(texts)


def _lines(cell: Any) -> str:
    """A line for each paragraph, and for each item of a list."""
    if not len(cell):
        return _text(cell)
    for inner in cell.iter("br", "p", "div", "li"):
        is_in_an_item = inner.xpath("ancestor::*[self::li or self::td or self::th][1][self::li]") and inner.tag != "li"
        gap = " " if is_in_an_item else _LINE_END
        inner.text = gap + "• " * (inner.tag == "li") + (inner.text or "")
        inner.tail = gap + (inner.tail or "")
    return "\n".join(run_together(line.splitlines()) for line in cell.text_content().split(_LINE_END))


def _span(cell: Any, way: str) -> int:
    return min(int(found[0]), MAX_SPAN) if (found := re.match(r"[1-9]\d?", cell.get(way, ""))) else 1


def _text(element: Any) -> str:
    for inner in element.iter("br", "p", "div", "li"):
        inner.tail = " " + (inner.tail or "")
    return run_together(element.text_content().splitlines())

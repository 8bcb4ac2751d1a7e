"""Reads HTML, and Markdown by way of it."""

import re
from collections.abc import Iterator
from html import escape
from typing import Any

from lxml import etree, html
from markdown_it import MarkdownIt

from voiceagent.abilities.documents.blocks import SUPERSCRIPT, Block, Unreadable, table
from voiceagent.abilities.documents.sentences import run_together

MAX_SPAN = 50
_PLAIN_ASTERISK = "\ufdd0"  # no character, so no text has it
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
    text = re.sub(r"(?m)^([ \t]*[-*] )\[[ xX]\] ", r"\1", text)
    # Notes often give a fact a line, which Markdown would run together.
    text = re.sub(r"(?<=\S)\n(?=\**[^\W\d][\w' ]{0,25}\**(:\** |：))", "  \n", text)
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
    for unread in root.xpath(_UNREAD):
        if unread is not root:
            unread.drop_tree()
    if not root.xpath("//h1") and (title := root.findtext("head/title")):
        yield Block(title, 1)
    for body in root.xpath("(//main)[position() < 10][normalize-space()][not(ancestor::main)]") or root.xpath("body"):
        yield from _blocks(body)


def _blocks(element: Any, marker: str = "") -> Iterator[Block]:
    tag = str(element.tag)
    if re.fullmatch("h[1-6]", tag):
        yield Block(_text(element).rstrip("¶# "), int(tag[1]))
    elif tag == "table" and not element.xpath(".//table | .//h1 | .//h2 | .//h3"):  # those only lay out a page
        yield from (Block(_text(caption), 7) for caption in element.xpath("caption"))
        first = element.xpath("(.//tr[count(th | td) > 1])[1]")
        is_marked = first and first[0].xpath("th") and not first[0].xpath("td[normalize-space()]")
        yield from table(_rows(element), has_header=True if is_marked else None)
    elif tag == "pre":
        yield from map(Block, element.text_content().splitlines())
    elif tag == "dt":
        yield Block(_text(element).rstrip(":：") + ":")
    else:
        marker = {"ul": "bullet", "ol": "number"}.get(tag, marker)
        text = element.text or ""
        for child in element:
            if child.tag in _INLINE and not child.xpath(".//p | .//div | .//br | .//table | .//h2 | .//h3"):
                text += child.text_content()
            else:
                yield from _paragraph(text, marker)
                yield from _blocks(child, marker) if isinstance(child.tag, str) else ()
                text = ""
            text += child.tail or ""
        yield from _paragraph(text, marker)


def _paragraph(text: str, marker: str) -> Iterator[Block]:
    if text.strip():
        yield Block(run_together(text.splitlines()), is_bullet=bool(marker))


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
            cells[column] = _text(cell)
            if (down := _span(cell, "rowspan")) > 1:
                spanning[column] = cells[column], down - 1
            column += _span(cell, "colspan")
        yield [cells.get(column, "") for column in range(max(cells, default=-1) + 1)]


def _span(cell: Any, way: str) -> int:
    return min(int(found[0]), MAX_SPAN) if (found := re.match(r"[1-9]\d?", cell.get(way, ""))) else 1


def _text(element: Any) -> str:
    for inner in element.iter("br", "p", "div", "li"):
        inner.tail = " " + (inner.tail or "")
    return run_together(element.text_content().splitlines())

"""Reduces Word's XML to plain paragraphs and tables that hold what a reader sees."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from lxml import etree

from voiceagent.abilities.documents.reading.blocks import SUPERSCRIPT, TICKED, UNTICKED

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
ON = "[not(@w:val = '0' or @w:val = 'false' or @w:val = 'off')]"
PAGE_NUMBER = "\ufdd0"  # no character, so no text has it
IS_ASIDE = "aside"  # an attribute of the paragraphs of notes and text boxes
# Those of Wingdings and Wingdings 2, which keep them at the codes of letters.
BOXES = {"wingdings": dict.fromkeys("\x6f\x70\x71\x72\xa8", UNTICKED) | dict.fromkeys("\x78\xfc\xfd\xfe", TICKED)}
BOXES["wingdings 2"] = dict.fromkeys("\x2a\xa3", UNTICKED) | dict.fromkeys("\x50\x51\x52\x53\x54", TICKED)
_SYMBOLS = BOXES | {"symbol": {"\xb0": "°", "\xb1": "±", "\xb4": "×", "\xa3": "≤", "\xb3": "≥", "m": "µ", "-": "-"}}
_NAMESPACES = {"w": W[1:-1], "w14": "http://schemas.microsoft.com/office/word/2010/wordml"}
# Text that is struck out, hidden or moved away no longer holds.
_UNSEEN = (
    ".//*[local-name() = 'Fallback'] | .//w:moveFrom | .//w:del[w:r] | .//w:tr[w:trPr/w:del] | .//w:pPr/w:tabs"
    f"| .//w:r[(w:rPr/w:strike | w:rPr/w:dstrike | w:rPr/w:vanish){ON}]"
)
_BREAKS = {f"{W}tab": " ", f"{W}ptab": " ", f"{W}br": "\n", f"{W}cr": "\n", f"{W}noBreakHyphen": "-"}
_COUNTS_PAGES = re.compile(r"\s*(PAGE|NUMPAGES|SECTIONPAGES)\b", re.IGNORECASE)


@cache
def _compiled(path: str) -> Any:
    return etree.XPath(path, namespaces=_NAMESPACES)


def find(element: Any, path: str) -> Any:
    return _compiled(path)(element)


def value_of(element: Any, path: str) -> str:
    return str(find(element, f"string({path}/@w:val)"))


def text_of(element: Any) -> str:
    return "".join(_BREAKS.get(inner.tag) or inner.text or "" for inner in element.iter(f"{W}t", *_BREAKS))


def symbol(font: str, character: str, fonts: Mapping[str, Mapping[str, str]] = _SYMBOLS) -> str:
    return fonts.get(font.lower(), {}).get(chr(ord(character) & 0xFF), "")


def simplify(root: Any, notes: dict[tuple[str, str], Any]) -> None:
    """In place. `notes` has the footnotes and endnotes by their tag and ID, and loses those that are used."""
    for reference in find(root, ".//w:footnoteReference | .//w:endnoteReference"):
        if (note := notes.pop((reference.tag.removesuffix("Reference"), reference.get(f"{W}id")), None)) is not None:
            etree.SubElement(reference, f"{W}txbxContent").extend(list(note))
    for unseen in find(root, _UNSEEN):
        unseen.getparent().remove(unseen)
    _write_out_symbols(root)
    _write_out_fields(root)
    for box in reversed(find(root, ".//w:p//w:txbxContent")):
        for paragraph in box.iter(f"{W}p"):
            paragraph.set(IS_ASIDE, "")
        next(box.iterancestors(f"{W}p")).addnext(box)
    for control in reversed(find(root, ".//w:sdt")):
        _write_out_control(control)
    etree.strip_elements(root, f"{W}sdtPr", f"{W}sdtEndPr")
    etree.strip_tags(root, f"{W}sdt", f"{W}sdtContent", f"{W}customXml", f"{W}txbxContent")


def _show(element: Any, text: str) -> None:
    """In place of the text that it has."""
    for old in element.iter(f"{W}t"):
        old.text = ""
    etree.SubElement(next(element.iter(f"{W}p"), element), f"{W}t").text = text


def _write_out_symbols(root: Any) -> None:
    for text in find(root, ".//w:r[w:rPr/w:vertAlign/@w:val = 'superscript']/w:t"):
        text.text = (text.text or "").translate(SUPERSCRIPT)
    for text in find(root, ".//w:r[starts-with(w:rPr/w:rFonts/@w:ascii, 'Wingdings')]/w:t"):
        font = find(text, "string(../w:rPr/w:rFonts/@w:ascii)")
        text.text = "".join(one if "\xff" < one < "\uf000" else symbol(font, one) for one in text.text or "")
    for sign in find(root, ".//w:sym[@w:char]"):
        character = chr(int(sign.get(f"{W}char"), 16))
        _show(sign, character if "\xff" < character < "\uf000" else symbol(sign.get(f"{W}font", ""), character))


def _write_out_fields(root: Any) -> None:
    for box in find(root, ".//w:ffData/w:checkBox"):
        is_ticked = find(box, f"w:checked{ON} | self::*[not(w:checked)]/w:default{ON}")
        _show(box, f" {TICKED if is_ticked else UNTICKED} ")
    for menu in find(root, ".//w:ffData/w:ddList"):
        chosen = int(value_of(menu, "w:result") or value_of(menu, "w:default") or 0)
        _show(menu, "".join(find(menu, "w:listEntry/@w:val")[chosen : chosen + 1]))
    for field in find(root, ".//w:fldSimple"):
        if _COUNTS_PAGES.match(field.get(f"{W}instr", "")):
            _show(field, PAGE_NUMBER)
    in_a_page_number = False
    for part in list(root.iter(f"{W}instrText", f"{W}fldChar", f"{W}t")):
        if part.tag == f"{W}instrText" and _COUNTS_PAGES.match(part.text or ""):
            in_a_page_number = True
            _show(part, PAGE_NUMBER)
        elif part.get(f"{W}fldCharType") == "end":
            in_a_page_number = False
        elif in_a_page_number:
            part.text = ""


def _write_out_control(control: Any) -> None:
    around = next(control.iterancestors(f"{W}p"), None)
    own = text_of(control)
    beside = "" if around is None else text_of(around).replace(own, "", 1).strip()
    title = "" if beside or find(control, "ancestor::w:tc | .//w:tc") else value_of(control, "w:sdtPr/w:alias")
    if find(control, "w:sdtPr/w14:checkbox"):
        is_ticked = find(control, "w:sdtPr/w14:checkbox/w14:checked[@w14:val = '1' or @w14:val = 'true']")
        _show(control, f" {TICKED if is_ticked else UNTICKED} {title}")
    elif find(control, f"w:sdtPr/w:showingPlcHdr{ON}"):
        # A label that is left with no value would seem to lead to the next line.
        _show(around if re.fullmatch(r"[^:：]*[:：]", beside) and not find(control, "ancestor::w:tc") else control, "")
    elif title and own.strip() and len(find(control, ".//w:p")) < 2 and not find(control, "w:sdtPr/w:dataBinding"):
        _show(control, own if own.startswith(title) else f"{title.rstrip(':：')}: {own}")

"""Turns the fields of a form in HTML into the text that they show."""

import re
from typing import Any

from voiceagent.abilities.documents.reading.blocks import TICKED, UNTICKED
from voiceagent.abilities.documents.sentences import run_together

_NO_VALUE = ("hidden", "password", "submit", "reset", "button", "image", "file", "search")
_LABEL_TEXT = ".//text()[not(ancestor::select or ancestor::textarea)]"


def write_out_fields(root: Any) -> None:
    labels = {label.get("for"): label for label in root.xpath("//label[@for]")}
    for field in root.xpath("//input | //select | //textarea"):
        kind = field.get("type", "").lower()
        is_a_box = kind in ("checkbox", "radio")
        box = TICKED if "checked" in field.attrib else UNTICKED
        value = "" if is_a_box or kind in _NO_VALUE else _value(field)
        label = labels.get(field.get("id"), next(field.iterancestors("label"), None))
        name = _taken_from(label, field) if label is not None else ""
        if not name and not field.xpath("ancestor::td | ancestor::dd | ../text()[normalize-space()][1]"):
            name = field.get("aria-label") or field.get("title") or ("" if is_a_box else _own_name(field))
        if is_a_box:
            question = field.xpath("normalize-space(ancestor::fieldset[1]/legend)") if name else ""
            lead = question + ":" * (question[-1:] not in ":：?？")
            text = f" {box} {run_together([lead, name])} "
            field.attrib.clear()  # pages hide the real box, to draw their own
        elif name:
            text = f"{name.rstrip(':：* ')}: {value}" if value else ""
        else:
            text = f" {value}{';' * bool(value and re.search('[:：]$', (field.tail or '').strip()))} "
        del field[:]
        field.tag, field.text = "div" if name else "span", text


def _value(field: Any) -> str:
    if field.tag == "select":  # with none selected it shows the first, which is nobody's choice
        chosen = field.xpath(".//option[@selected][not(@disabled)][not(@value = '')]")
        return ", ".join(option.text_content().strip() for option in chosen)
    return run_together([field.text_content() if field.tag == "textarea" else field.get("value", "")])


def _own_name(field: Any) -> str:
    """Only for a field with no words before it."""
    before = field.xpath("preceding-sibling::*[1][normalize-space()][not(self::div or self::legend)]")
    return "" if before else str(field.get("name", "")).replace("_", " ")


def _taken_from(label: Any, field: Any) -> str:
    """The label's words, which leave it. One in another cell of a table stays, as its row joins them."""
    if label.xpath("ancestor::td | ancestor::th") != field.xpath("ancestor::td | ancestor::th"):
        return ""
    if len(label.xpath(".//input | .//select | .//textarea | .//div")) > 1:
        return ""
    texts = label.xpath(_LABEL_TEXT)
    for text in texts:
        setattr(text.getparent(), "tail" if text.is_tail else "text", None)
    return run_together(["".join(texts)])

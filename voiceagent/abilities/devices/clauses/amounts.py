"""Reads a clause's verb, and its colours, directions and numbers."""

from dataclasses import replace
from typing import Any, cast

from voiceagent.abilities.devices.clauses.clause import Clause
from voiceagent.abilities.devices.request import Action, Misread, Request
from voiceagent.text.roles import NOMINAL
from voiceagent.text.tagger import Tag

# Verbs that may share a clause, as in "shut off" or "start playing". The earliest is what is meant.
_COMPATIBLE = (
    ("resume", "unmute", "start", "open", "on"),
    ("pause", "off", "out", "stop", "close"),
    ("start", "out"),
    ("stop", "resume"),
    ("previous", "next", "resume"),
    ("next", "resume", "start"),
    ("dock", "stop", "restore"),
    ("lock", "close"),
    ("unlock", "open"),
    ("mute", "on"),
)
_UNIT_SETTINGS = dict.fromkeys(("degrees", "celsius", "fahrenheit"), "temperature") | {"kelvin": "color_temp_kelvin"}


def with_amounts(request: Request, clause: Clause) -> Request:
    request = _with_direction(_with_values(request, clause), clause)
    amounts = clause.of("number", "level")
    return _with_number(request, clause, amounts[0]) if only([*{tag.meaning for tag in amounts}]) else request


def _with_values(request: Request, clause: Clause) -> Request:
    values: dict[str, Any] = {}
    setting, unit = request.setting, only(clause.meanings("unit"))
    color, white = only(clause.meanings("color")), only(clause.meanings("white"))
    if white:
        values["color_temp_kelvin"] = int(white)
    elif color == "white" and any(meaning.startswith("temperature") for meaning in clause.meanings("change")):
        setting = "color"  # "a warmer white"
    elif color:
        values["color"] = color
    if mode := only(clause.meanings("mode")):
        values["mode"] = mode
    if "mode" in clause.meanings("plain") and not setting and (mode or not clause.acts):
        setting = "mode"
    elif white or setting in values:
        setting = None
    elif setting == "color" and clause.has("number", "change", "quality", "level"):
        setting = "color_temp_kelvin"
    return replace(request, values=values, unit=unit, setting=setting or _UNIT_SETTINGS.get(unit or ""))


def _with_direction(request: Request, clause: Clause) -> Request:
    # The "dark" of "dark blue" is no direction.
    changes = [
        t for _, t, after in clause.in_context() if t.role == "change" or (t.role == "quality" and after != "color")
    ]
    directions = [direction_of(tag.meaning) for tag in changes]
    if not directions:
        return request
    setting, sign = next((direction for direction in directions if direction[0]), directions[0])
    if len({direction for direction in directions if direction[0] or not setting}) > 1 or setting == "dirt":
        raise Misread
    if setting and f"way {'-' if sign > 0 else '+'}" in clause.meanings("change"):
        raise Misread  # in "heat down" and "dimmer up", the first word is a noun
    if setting and request.setting not in (None, setting, "color_temp_kelvin"):
        raise Misread
    if setting and "more -" in clause.meanings("change"):
        sign = -sign  # "less bright"
    if setting and request.setting == "color_temp_kelvin":
        sign = -sign  # warmer light has fewer kelvin
    onward = all(tag.meaning.startswith("more") for tag in changes)
    return replace(request, setting=request.setting or setting, steps=sign * degree_of(clause), onward=onward)


def _with_number(request: Request, clause: Clause, tag: Tag) -> Request:
    amount, at = float(tag.meaning) + 0.5 * clause.has("half"), clause.tags.index(tag)
    before = (other.role for other in reversed(clause.tags[:at]))
    link = next((role for role in before if role not in ("unit", "the", "setting", "plain")), "")
    unlinked = tag.role == "number" and link not in ("to", "at")
    if unlinked and not request.unit:
        counts_things = any(other.role in NOMINAL for other in clause.tags[at + 1 : at + 2])
        is_a_pronoun = amount == 1 and not (request.setting or request.steps)
        if counts_things or is_a_pronoun or (link != "by" and clause.has("verb", "deed", "wish")):
            raise Misread  # "two lights", "the first one", "turn on light 2"
    if link == "by" or (unlinked and request.steps):
        sign = request.steps or {"open": 1, "close": -1}.get(verb_of(clause) or "", 0)
        if not sign:
            raise Misread
        return replace(
            request, by=amount if sign > 0 else -amount, unit="share" if tag.role == "level" else request.unit
        )
    is_rough = tag.role == "level"
    return replace(request, level=amount, unit="percent" if is_rough else request.unit, is_rough=is_rough)


def verb_of(clause: Clause) -> Action | None:
    verbs = {meaning.rstrip("?") for meaning in clause.meanings("verb")}
    if len(verbs) > 1:
        verbs.discard("toggle")
    if not verbs:
        verbs = {meaning.split()[0] for meaning in clause.meanings("deed")}
    elif "on" in verbs and any(meaning.startswith("off ") for meaning in clause.meanings("deed")):
        raise Misread
    if len(verbs) < 2:
        return cast(Action | None, next(iter(verbs), None))
    for family in _COMPATIBLE:
        if verbs <= set(family):
            return cast(Action, min(verbs, key=family.index))
    raise Misread


def direction_of(meaning: str) -> tuple[str | None, float]:
    setting, sign = meaning.split()
    return None if setting in ("way", "any", "more") else setting, 1 if sign == "+" else -1


def degree_of(clause: Clause) -> float:
    degrees = [float(meaning) for meaning in clause.meanings("degree")]
    return min(degrees, default=1)


def only(meanings: list[str]) -> str | None:
    if len(meanings) > 1:
        raise Misread
    return meanings[0] if meanings else None

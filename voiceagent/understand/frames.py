"""Turns one clause into a request. Every word must find its place, or the reading fails."""

from dataclasses import replace
from typing import Any, cast

from voiceagent.understand.calls import ALL_THE_WAY
from voiceagent.understand.clause import Clause
from voiceagent.understand.noun_phrases import naming_tags, read_targets
from voiceagent.understand.request import Action, Misread, NotNow, Noun, Request, Target
from voiceagent.understand.tagger import NOMINAL, Tag

LAST_HOUR = 24
MAX_STRAYS = 3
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


def read_command(clause: Clause) -> Request:
    clause = _without_what_is_past(clause)
    _check_time(clause)
    if clause.has("not"):
        raise NotNow("negated")
    if clause.has("clock", "state", "cancel"):
        raise Misread
    targets, excepted = read_targets(clause)
    request = Request(
        targets=_with_kind_of_deed(clause, targets),
        excepted=excepted,
        setting=_only(clause.meanings("setting")),
        follows="also" if clause.has("also") or clause.tags[0].role == "and" else None,
        bare=not clause.has("do", "verb", "deed", "polite", "want"),
        unknown=clause.quote(_strays(clause)),
    )
    _check_details(clause, request)
    things = [tag for tag in clause.of("kind", "name", "wish") if tag.meaning != "media_player"]
    if request.unknown and not (things and len(_strays(clause)) <= MAX_STRAYS):
        raise Misread  # too little is understood even to ask
    if phrase := _only(clause.meanings("phrase")):
        if (
            clause.has("verb", "change", "number", "color")
            or request.unknown
            or (request.has_target and phrase != "undo")
        ):
            raise Misread
        return replace(request, action="restore" if request.has_target else cast(Action, phrase))
    return _with_action(_with_amounts(request, clause), clause)


def read_remark(clause: Clause) -> Request:
    """A complaint ("it's too dark") asks for its opposite. Any other statement can only give a later "it" a meaning."""
    _check_time(clause)
    if clause.meanings("subject") == ["it"] and clause.tags[1:] and len(clause.of("name")) == len(clause.tags) - 1:
        return Request(targets=read_targets(clause)[0], bare=True)  # "it's movie time"
    if any((before, tag.meaning) == ("the", "on light") for before, tag, _ in clause.in_context()):
        raise Misread
    qualities = clause.meanings("quality")
    understood = not clause.has("unknown", "foreign", "number")
    targets = read_targets(clause)[0] if understood and not clause.has("verb") else (Target(),)
    complains = len(qualities) == 1 and not clause.has("verb", "do", "past", "color", "change", "deed", "wish")
    if not (understood and complains) or any(target.place == "outside" for target in targets):
        about = Clause(clause.text, clause.of(*NOMINAL, "and"))
        about_it = not about.tags and clause.has("unknown")
        targets = (Target(words=("?",), said=clause.quote()),) if about_it else read_targets(about)[0]
        return Request(targets=targets, implied=True, unknown=clause.quote() if clause.has("area") else "")
    setting, sign = _direction(qualities[0])
    lacking = clause.has("enough")
    if clause.has("not") != lacking and not (lacking and clause.has("not")):
        raise NotNow("report")
    placed = any(target.place or target.areas or target.names_a_thing for target in targets)
    if any(target.nouns for target in targets) and not (clause.has("too") or lacking or setting == "dirt"):
        raise NotNow("report")
    # "It's cold" may be about the weather or the soup.
    unsure = setting not in ("brightness", None) and not (placed or (clause.has("too") and setting == "volume"))
    if setting == "dirt":
        targets = tuple(replace(target, nouns=(Noun(("vacuum",)),)) for target in targets if not target.names_a_thing)
        if not targets:
            raise NotNow("report")
        return Request("start", targets, implied=True, unsure=not (placed or clause.has("detail")))
    steps = (sign if lacking else -sign) * max(_degree(clause), 1) * (1 if setting or placed else 0.5)
    return Request(
        "adjust",
        targets,
        setting=setting,
        steps=steps,
        onward=not setting and not placed,
        or_on=setting == "brightness" and steps > 0,
        implied=True,
        unsure=unsure,
    )


def _without_what_is_past(clause: Clause) -> Clause:
    """Drops the old value in "from white to red", and the state in "but leave the lamp on"."""
    tags, roles = clause.tags, [tag.role for tag in clause.tags]
    for start, tag in enumerate(tags):
        if tag.meaning == "from" and "to" in roles[start:]:
            end = roles.index("to", start)
            if set(roles[start + 1 : end]) <= {"color", "white", "number", "unit", "level"}:
                return Clause(clause.text, tags[:start] + tags[end:])
        if tag.meaning == "leave" and roles[-1] == "verb":
            rest = Clause(clause.text, tags[:-1])
            if tags[-1].meaning in rest.meanings("verb"):
                raise Misread
            return rest
    return clause


def _check_time(clause: Clause) -> None:
    if late := clause.of("later", "span"):
        raise NotNow("later", clause.quote(_time_words(clause, late[0])))
    for before, tag, after in clause.in_context():
        if tag.role == "number" and after not in ("unit", "setting") and before in ("in", "at"):
            is_level = clause.has("setting") or float(tag.meaning) > LAST_HOUR or not _may_be_timed(clause)
            if before == "in" or not is_level:
                raise NotNow("later", clause.quote(_time_words(clause, tag)))


def _may_be_timed(clause: Clause) -> bool:
    """Only "set the thermostat at 20" is safe from being a time of day."""
    thermostat = any(kind.startswith("climate") for kind in clause.meanings("kind"))
    return clause.has("verb", "change") or not thermostat


def _time_words(clause: Clause, late: Tag) -> list[Tag]:
    start = end = clause.tags.index(late)
    while start and clause.tags[start - 1].role in ("number", "in", "at", "the", "level", "degree"):
        start -= 1
    while end + 1 < len(clause.tags) and clause.tags[end + 1].role not in ("do", "polite", "want"):
        end += 1
    return clause.tags[start : end + 1]


def _strays(clause: Clause) -> list[Tag]:
    naming = naming_tags(clause)
    return [tag for tag in clause.of("unknown") if tag not in naming]


def _with_kind_of_deed(clause: Clause, targets: tuple[Target, ...]) -> tuple[Target, ...]:
    kinds = [Noun(tuple(meaning.split()[1:])) for meaning in clause.meanings("deed")]
    return tuple(replace(target, nouns=(*target.nouns, *kinds)) for target in targets)


def _check_details(clause: Clause, request: Request) -> None:
    """A word such as "carpet" or "strong" is harmless only beside the kind of thing that it belongs to."""
    kinds = {kind for target in request.targets for noun in target.nouns for kind in noun.kinds}
    kinds |= {kind.partition(":")[0] for kind in kinds}
    if clause.has("color", "white") or any("brightness" in m for m in clause.meanings("setting", "change", "quality")):
        kinds.add("light")
    if any(meaning not in kinds for meaning in clause.meanings("detail")):
        raise Misread
    for before, tag, after in clause.in_context():
        if tag.role == "in" and tag.meaning == "onto" and (before in ("do", "") or not after):
            raise Misread  # this "on" is no preposition
        if tag.role == "verb" and tag.meaning == "off?" and before != "do" and (after or before not in NOMINAL):
            raise Misread
        if (
            tag.role == "also"
            and tag.meaning != "about"
            and after in ("quality", "change", "level", "degree")
            and before
        ):
            raise Misread  # this "too" is a complaint
        if tag.role == "do" and before in (*NOMINAL, "the") and not after:
            raise Misread  # this "switch" is no verb


def _with_amounts(request: Request, clause: Clause) -> Request:
    values: dict[str, Any] = {}
    if color := _only(clause.meanings("color")):
        values["color"] = color
    if white := _only(clause.meanings("white")):
        values = {"color_temp_kelvin": int(white)}
    if color == "white" and any(meaning.startswith("temperature") for meaning in clause.meanings("change")):
        values, request = {}, replace(request, setting="color")  # "a warmer white"
    if mode := _only(clause.meanings("mode")):
        values["mode"] = mode
    unit = _only(clause.meanings("unit"))
    setting = request.setting if request.setting not in values and not white else None
    if setting == "color" and clause.has("number", "change", "quality", "level"):
        setting = "color_temp_kelvin" if not values else None
    request = replace(request, values=values, unit=unit, setting=setting or _UNIT_SETTINGS.get(unit or ""))

    changes = [
        t
        for _, t, after in clause.in_context()
        if t.role == "change" or (t.role, after == "color") == ("quality", False)
    ]
    directions = [_direction(tag.meaning) for tag in changes]
    specific = [(name, sign) for name, sign in directions if name] or directions
    if len(set(specific)) > 1 or any(name == "dirt" for name, _ in specific):
        raise Misread
    if specific:
        name, sign = specific[0]
        if name and any(tag.meaning == "more -" for tag in changes):
            sign = -sign  # "less bright"
        if name and request.setting not in (None, name, "color_temp_kelvin"):
            raise Misread
        onward = all(tag.meaning.startswith("more") for tag in changes)
        steps = sign * _degree(clause) * (-1 if name and request.setting == "color_temp_kelvin" else 1)
        request = replace(request, setting=request.setting or name, steps=steps, onward=onward)

    amounts = [(before, tag) for before, tag, _ in clause.in_context() if tag.role in ("number", "level")]
    if len({tag.meaning for _, tag in amounts}) > 1:
        raise Misread
    if not amounts:
        return request
    tag = amounts[0][1]
    amount = float(tag.meaning)
    roles = [other.role for other in clause.tags[: clause.tags.index(tag)]]
    link = next((role for role in reversed(roles) if role not in ("unit", "the", "setting", "plain")), "")
    if link == "by" or (request.steps and tag.role == "number" and link not in ("to", "at")):
        sign = request.steps or {"open": 1, "close": -1}.get(_verb(clause) or "", 0)
        if not sign:
            raise Misread
        return replace(request, by=amount if sign > 0 else -amount, unit="share" if tag.role == "level" else unit)
    if tag.role == "number" and link not in ("to", "at") and not unit:
        counts_things = any(other.role in NOMINAL for other in clause.tags[clause.tags.index(tag) :][1:2])
        if counts_things or clause.has("verb", "deed", "wish") or (amount == 1 and not request.setting):
            raise Misread  # "two lights" or "turn on light 2"
    return replace(request, level=amount, unit="percent" if tag.role == "level" else unit)


def _with_action(request: Request, clause: Clause) -> Request:
    verb = _verb(clause)
    particle = all(meaning.startswith("way") for meaning in clause.meanings("change")) and not clause.has("quality")
    if verb == "restore":
        return Request("restore", request.targets, unknown=request.unknown)
    if request.values or request.level is not None:
        if verb not in (None, "on", "start", "open", "close", "toggle") or (request.steps and request.level is None):
            raise Misread
        return replace(request, action="set", setting=request.setting or ("position" if verb == "close" else None))
    if verb in ("open", "close") and (request.by or (particle and _degree(clause) < 1) or request.onward):
        steps = _degree(clause) * (1 if verb == "open" else -1)
        return replace(request, action="adjust", setting="position", steps=steps, onward=False)
    if clause.has("quality") and request.bare and not (request.has_target or clause.has("change", "degree")):
        raise Misread  # "Cool."
    lights_up = "on light" in clause.meanings("deed") and not clause.has("verb")
    if request.steps and (verb is None or (verb == "on" and not particle) or (lights_up and request.steps > 0)):
        if lights_up:  # "light up" is for a room that is dark, and for one that is only dim
            request = replace(request, setting="brightness", or_on=True)
        return replace(request, action="adjust")
    if verb in ("on", "open") and clause.meanings("kind") == ["media_player"]:
        return replace(request, action="resume")  # "put the music on"
    if verb:
        if (request.steps and not particle) or (
            verb in ("off", "out") and _degree(clause) < ALL_THE_WAY and clause.has("degree")
        ):
            raise Misread
        if request.setting == "volume" and verb in ("on", "off", "stop"):
            return replace(request, action="unmute" if verb == "on" else "mute", setting=None, steps=0)
        if request.setting and not (verb in ("on", "off") and request.setting == "temperature"):
            raise Misread
        return replace(request, action=verb, steps=0)
    if "back" in clause.meanings("plain") and clause.has("do"):
        return Request("restore", request.targets, unknown=request.unknown)
    lit = any(kind == "light" for kind in clause.meanings("kind")) and clause.is_requested
    if not request.setting and not clause.has("to") and (clause.has("wish") or (lit and not clause.has("do"))):
        if "new" in clause.meanings("plain") and not clause.has("wish"):
            raise Misread
        return replace(request, action="on", unsure=request.bare and clause.has("name", "area"))
    if "vacuum" in clause.meanings("kind") and clause.has("do") and clause.has("area") and clause.has("to"):
        return replace(request, action="start")  # "send the vacuum to the hall"
    if request.setting or "set" in clause.meanings("do"):
        return replace(request, action="set")  # the value is missing
    return request


def _verb(clause: Clause) -> Action | None:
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


def _direction(meaning: str) -> tuple[str | None, float]:
    setting, sign = meaning.split()
    return None if setting in ("way", "any", "more") else setting, 1 if sign == "+" else -1


def _degree(clause: Clause) -> float:
    degrees = [float(meaning) for meaning in clause.meanings("degree")]
    return min(degrees, default=1)


def _only(meanings: list[str]) -> str | None:
    if len(meanings) > 1:
        raise Misread
    return meanings[0] if meanings else None

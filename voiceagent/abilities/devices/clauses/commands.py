"""Reads a clause that asks for something. Every word must find its place, or the reading fails."""

from dataclasses import replace
from typing import cast

from voiceagent.abilities.devices.calls import ALL_THE_WAY
from voiceagent.abilities.devices.clauses.amounts import degree_of, only, verb_of, with_amounts
from voiceagent.abilities.devices.clauses.clause import Clause
from voiceagent.abilities.devices.clauses.later import check_time
from voiceagent.abilities.devices.clauses.noun_phrases import naming_tags, read_targets
from voiceagent.abilities.devices.request import Action, Misread, NotNow, Noun, Request, Target
from voiceagent.text.roles import NOMINAL
from voiceagent.text.tagger import Tag

MAX_STRAYS = 3


def read_command(clause: Clause) -> Request:
    clause = _without_what_is_past(clause)
    check_time(clause)
    if clause.has("not"):
        raise NotNow("report" if clause.meanings("not") == ["not"] else "negated")  # "the TV won't turn on"
    if clause.has("clock", "state", "cancel") or (clause.has("enough") and not clause.has("quality", "change")):
        raise Misread
    targets, excepted = read_targets(clause)
    request = Request(
        targets=_with_kind_of_deed(clause, targets),
        excepted=excepted,
        setting=only(clause.meanings("setting")),
        follows="also" if clause.has("also") or clause.tags[0].role == "and" else None,
        bare=not clause.has("do", "verb", "deed", "polite", "want"),
        unknown=clause.quote(_strays(clause)),
    )
    _check_details(clause, request)
    things = [tag for tag in clause.of("kind", "name", "wish") if tag.meaning != "media_player"]
    if request.unknown and not (things and len(_strays(clause)) <= MAX_STRAYS):
        raise Misread  # too little is understood even to ask
    if phrase := only(clause.meanings("phrase")):
        if (
            clause.has("verb", "change", "number", "color")
            or request.unknown
            or (request.has_target and phrase != "undo")
        ):
            raise Misread
        return replace(request, action="restore" if request.has_target else cast(Action, phrase))
    request = _with_action(with_amounts(request, clause), clause)
    may_go_on = clause.tags[-1].meaning == "off?"  # "turn the lights of"
    return replace(request, unsure=True) if clause.has("doubt") or may_go_on else request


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


def _of_a_further_setting(request: Request, verb: Action | None, clause: Clause) -> Request | None:
    """Options, oscillation and tilt, which give verbs other meanings."""
    begins, ends = verb in ("on", "start", "open"), verb in ("off", "out", "stop", "close")
    if request.level is not None or request.steps:
        return None
    if "mode" in request.values:
        if ends:
            return replace(request, action="off")
        return replace(request, action="set") if verb in ("arm", "resume") else None
    if request.values:
        return None
    if request.setting == "effect" and ends:
        return replace(request, action="off")
    if request.setting == "oscillating" and (begins or ends or verb is None):
        return replace(request, action="set", values={"oscillating": not ends})
    if request.setting == "tilt" and verb in ("open", "close") and not clause.has("degree"):
        return replace(request, action="set", level=100 * begins, unit="percent")
    return None


def _with_action(request: Request, clause: Clause) -> Request:
    verb = verb_of(clause)
    particle = all(meaning.startswith("way") for meaning in clause.meanings("change")) and not clause.has("quality")
    if verb == "restore":
        return Request("restore", request.targets, unknown=request.unknown)
    if whole := _of_a_further_setting(request, verb, clause):
        return whole
    if request.values or request.level is not None:
        if verb not in (None, "on", "start", "open", "close", "toggle") or (request.steps and request.level is None):
            raise Misread
        setting = request.setting or ("position" if verb == "close" else None)
        return replace(request, action="set", setting=setting, and_on=verb in ("on", "start"))
    if verb in ("open", "close") and (request.by or (particle and degree_of(clause) < 1) or request.onward):
        steps = degree_of(clause) * (1 if verb == "open" else -1)
        return replace(request, action="adjust", setting="position", steps=steps, onward=False)
    if verb in ("on", "off") and clause.has("unit"):
        raise Misread  # its number was not heard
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
        if (request.steps and (not particle or (request.setting and verb == "on"))) or (
            verb in ("off", "out") and degree_of(clause) < ALL_THE_WAY and clause.has("degree")
        ):
            raise Misread
        if request.setting == "volume" and verb in ("on", "open", "off", "close", "stop"):
            return replace(request, action="unmute" if verb in ("on", "open") else "mute", setting=None, steps=0)
        if request.setting and not (verb in ("on", "off") and request.setting == "temperature"):
            raise Misread
        return replace(request, action=verb, steps=0)
    if "back" in clause.meanings("plain") and clause.has("do"):
        return Request("restore", request.targets, unknown=request.unknown)
    lit = any(kind == "light" for kind in clause.meanings("kind")) and clause.is_requested
    lit = lit and not request.unknown  # that word may be the verb
    if not request.setting and not clause.has("to") and (clause.has("wish") or (lit and not clause.has("do"))):
        if "new" in clause.meanings("plain") and not clause.has("wish"):
            raise Misread
        return replace(request, action="on", unsure=request.bare and clause.has("name", "area"))
    if "vacuum" in clause.meanings("kind") and clause.has("do") and clause.has("area") and clause.has("to"):
        return replace(request, action="start")  # "send the vacuum to the hall"
    if request.setting or "set" in clause.meanings("do"):
        return replace(request, action="set")  # the value is missing
    return request

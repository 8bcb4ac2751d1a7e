"""Words what is wrong with the settings, with the fix."""

import difflib
from collections.abc import Mapping
from typing import Any, get_args

from pydantic import ValidationError

from voiceagent.core.config.base import Section

MAX_SHOWN = 10
_NAMED_TABLES = ("devices", "tools")
_FIXES = {
    "string_type": "put it in quotes",
    "bool_type": "use true or false",
    "bool_parsing": "use true or false",
    "int_parsing": "use a whole number, with no unit or separators",
    "float_parsing": "use a number with a point and no unit, as in 1.25",
    "path_type": "use a path, in quotes",
    "missing": "this key is needed",
}


def explain(error: ValidationError, top: type[Section]) -> list[str]:
    """A line for each fault."""
    lines = dict.fromkeys(_explain(problem, top) for problem in error.errors()[:MAX_SHOWN])
    more = error.error_count() - MAX_SHOWN
    return [*lines, *[f"and {more:,} more."] * (more > 0)]


def keys_of(section: type[Section], prefix: str = "") -> list[str]:
    keys = []
    for name, field in section.model_fields.items():
        keys.append(prefix + name)
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, Section):
                keys += keys_of(kind, f"{prefix}{name}.")
    return keys


def _explain(problem: Mapping[str, Any], top: type[Section]) -> str:
    place, kind = problem["loc"], problem["type"]
    key = ".".join(map(str, place))[:100]
    if kind == "extra_forbidden":
        return f'unknown key "{key}". {_for_an_unknown_key(problem, top)}'
    if place[:2] == ("home", "location"):
        return "home.location: give the latitude and the longitude in degrees, as in [51.5, -0.12]."
    if kind in ("model_type", "tuple_type") and place[0] == "calendars":
        return "calendars: write [[calendars]], with double brackets, above the keys of each."
    if place[-1:] == ("[key]",) and place[0] in ("news", "music"):
        return f"{place[0]}.{place[1]}: give each a short name, as it would be said."
    if kind == "model_type" and place[0] == "tools":
        return f"{key}: give each source of tools a table of its own, such as [tools.mine]."
    if kind == "model_type" and place[0] == "devices":
        return f'{key}: give each device a table of its own, such as [devices."Desk Lamp"].'
    if kind in ("model_type", "dict_type"):
        return f"{key}: this is a section. Write [{key}] once, with its keys on the lines below."
    if kind == "tuple_type":
        is_table = key in ("rooms", "mqtt.devices")
        return f"{key}: " + (f"write [[{key}]], with double brackets." if is_table else 'use a list, as in ["a", "b"].')
    return f"{key}: {_FIXES.get(kind) or problem['msg'].removeprefix('Value error, ')}."


def _for_an_unknown_key(problem: Mapping[str, Any], top: type[Section]) -> str:
    # Tables that the user names or numbers are no part of a key.
    where = [part[:100] for part in problem["loc"] if isinstance(part, str)]
    if where[0] == "devices" and isinstance(problem["input"], dict):
        return f'An ID needs quotes: [devices."{".".join(where[1:])}"].'
    general = ".".join(where[::2] if where[0] in _NAMED_TABLES else where).lower()
    known = keys_of(top)
    # A right name in the wrong section is as likely as a misspelling.
    close = [key for key in known if key.rpartition(".")[2] == where[-1].lower()]
    close = [key for key in close if "." not in key] or close
    close = difflib.get_close_matches(general, close or known, n=1, cutoff=0 if close else 0.6)
    if not close:
        return "See docs/reference/settings.md."
    is_misplaced = len(where) > 1 and "." not in close[0]
    return f'Did you mean "{close[0]}"?' + " It goes above the first [section]." * is_misplaced

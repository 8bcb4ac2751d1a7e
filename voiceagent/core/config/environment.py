"""Settings from the environment: `llm.server` is VOICEAGENT_LLM__SERVER, and a room has VOICEAGENT_ROOMS__0__AREA."""

import difflib
import logging
import os
import re
import tomllib
from types import UnionType
from typing import Any, Union, get_args, get_origin

from voiceagent.core.config.base import Section
from voiceagent.core.errors import UserError

log = logging.getLogger(__name__)
PREFIX = "VOICEAGENT_"
_NOT_SETTINGS = re.compile(r"VOICEAGENT_(MODELS|PASSPHRASE|HEALTH_SOCKET|TEST_\w+)")
_NUMBER = re.compile(r"(?<=__)(0|[1-9][0-9]{0,3})(?=__)")


def apply_environment(settings: dict[str, Any], top: type[Section]) -> dict[str, str]:
    """Lays the variables over `settings`. Returns the variable that set each dotted key."""
    given = {name: text.strip() for name, text in os.environ.items() if name.startswith(PREFIX)}
    given = {name: text for name, text in given.items() if text and not _NOT_SETTINGS.fullmatch(name)}
    known = variables_of(top) if given else {}
    origins: dict[str, str] = {}
    numbers: dict[str, list[str]] = {}  # of each list's tables, which may have gaps
    # A table's variable comes before those of its keys, and room 2 before room 10.
    for name in sorted(given, key=lambda name: _NUMBER.sub(lambda number: number[0].zfill(4), name)):
        if (kind := known.get(_NUMBER.sub("0", name))) is None:
            _unknown(name, list(known))
            continue
        *parents, last = name.removeprefix(PREFIX).lower().split("__")
        table: Any = settings
        if parents and parents[-1].isdigit():
            *parents, items, number = parents
            seen = numbers.setdefault(key := ".".join([*parents, items]), [])
            if key in origins:
                raise UserError(f"Set either {origins[key]} or numbered variables such as {name}, not both.")
            table = _table_at(table, parents)
            if not seen:  # as any list does, they replace the file's
                table[items] = []
            if number not in seen:
                seen.append(number)
                table[items].append({})
            table, parents = table[items][-1], [key, str(len(seen) - 1)]
        else:
            table = _table_at(table, parents)
        table[last] = _value(name, given[name], kind)
        origins[".".join([*parents, last])] = name
    return origins


def with_its_variables(fault: str, origins: dict[str, str]) -> str:
    """A fault begins with its key. The user has to find the variable."""
    place = re.split(r'[:"]', fault.removeprefix('unknown key "'))[0] + "."
    names = [name for key, name in origins.items() if place.startswith(f"{key}.") or key.startswith(place)]
    if parent := not names and re.match(r".+\.\d+\.", place):  # a key that a numbered table lacks
        names = [name for key, name in origins.items() if key.startswith(parent[0])]
    return f"{fault} See {', '.join(names)} in the environment." if names else fault


def variables_of(section: type[Section], prefix: str = PREFIX) -> dict[str, Any]:
    """The type of each variable, with 0 for the number of any table in a list."""
    found: dict[str, Any] = {}
    for key, field in section.model_fields.items():
        name, kind = prefix + key.upper(), field.annotation
        if get_origin(kind) in (Union, UnionType):
            kind = get_args(kind)[0]
        if _is_section(kind):
            found |= variables_of(kind, f"{name}__")  # type: ignore[arg-type]
            continue
        found[name] = kind
        if get_origin(kind) is tuple and _is_section(item := get_args(kind)[0]):
            found |= variables_of(item, f"{name}__0__")
    return found


def _is_section(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Section)


def _table_at(table: dict[str, Any], path: list[str]) -> dict[str, Any]:
    for part in path:
        inner = table.setdefault(part, {})
        table = inner if isinstance(inner, dict) else {}  # validation names the file's fault
    return table


def _value(name: str, text: str, kind: Any) -> object:
    """Validation turns text into a number or a boolean, so only lists and tables are read here."""
    if get_origin(kind) not in (tuple, dict):
        return text
    is_table = get_origin(kind) is dict
    has_tables = not is_table and _is_section(get_args(kind)[0])
    if not (is_table or has_tables or text.startswith("[")):
        return [item.strip() for item in text.split(",") if item.strip()]
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        value = None
    if isinstance(value, dict if is_table else list):
        return value
    # The value is not shown, as it may hold a password.
    if is_table:
        raise UserError(f'{name} must be a TOML table on one line, as in {{ "A name" = "its value" }}.')
    if has_tables:
        raise UserError(f"{name} must be a TOML list of tables. Or give each key a variable, as in {name}__0__KEY.")
    raise UserError(f'{name} must be a list, as in a,b or ["a", "b"].')


def _unknown(name: str, known: list[str]) -> None:
    short = [variable.removeprefix(PREFIX) for variable in known]
    wanted = name.removeprefix(PREFIX).upper()[:100]
    close = [key for key in short if f"__{wanted}__" in f"__{key}__"]  # with its section or key left out
    close = close or difflib.get_close_matches(wanted, short, 1, 0.75)
    advice = f"Did you mean {PREFIX}{close[0]}?" if close else "See docs/reference/settings.md."
    if close or "__" in name:
        raise UserError(f"{name[:100]} in the environment is not a setting. {advice}")
    # Users' scripts and Kubernetes also make variables with this prefix.
    log.warning("%s in the environment is not a setting, and is ignored. %s", name[:100], advice)

"""Memories as JSON Lines, for export and import."""

import hashlib
import json
from datetime import datetime
from typing import Any

from voiceagent.errors import UserError
from voiceagent.store.memories import Memory

KINDS = ("fact", "episode", "routine")
MAX_TEXT_CHARS = 10_000
MAX_ID_CHARS = 200
MAX_DATA_CHARS = 100_000
_ID_LISTS = ("sources", "about")


def as_record(memory: Memory) -> dict[str, Any]:
    record = {"id": memory.id, "kind": memory.kind, "text": memory.text, "time": _iso(memory.time), "told": memory.told}
    further = {"until": _iso(memory.until), "archived": memory.archived, "uses": memory.uses, "used": _iso(memory.used)}
    return record | {key: value for key, value in (further | {"data": memory.data}).items() if value}


def parse(text: str, source: str) -> list[Memory]:
    """JSON Lines, or the same objects indented or in an array. One bad record refuses them all."""
    found: dict[str, Memory] = {}
    decoder, at, line, counted = json.JSONDecoder(), 0, 1, 0
    while at < len(text):
        if text[at].isspace() or text[at] in "\ufeff\x1a":
            at += 1
            continue
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
            for memory in map(_memory, value if isinstance(value, list) else [value]):
                if found.setdefault(memory.id, memory) != memory:
                    raise ValueError(f'the id "{memory.id}" is used twice. Give each memory its own')
        except (ValueError, RecursionError) as error:
            problem = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
            if isinstance(error, json.JSONDecodeError):
                problem = f"it is not JSON ({error.msg}). Write one object a line, as `memory export` does"
            raise UserError(f"{source}, line {line}: {problem}. Nothing was imported.") from None
    if not found:
        raise UserError(f"{source} holds no memories. Write one JSON object a line, as `memory export` does.")
    return list(found.values())


def _memory(value: object) -> Memory:
    if not isinstance(value, dict):
        raise ValueError("a memory must be an object with id, kind, text and time")
    record = {key.strip().lower(): item for key, item in value.items() if item is not None}
    if missing := [key for key in ("kind", "text", "time") if key not in record]:
        raise ValueError(f'"{missing[0]}" is missing. A memory needs kind, text and time')
    kind, text, data = str(record["kind"]).strip().lower(), record["text"], record.get("data", {})
    if kind not in KINDS:
        raise ValueError(f'the kind "{kind[:40]}" is unknown. Use fact, episode or routine')
    if not (isinstance(text, str) and 0 < len(text.strip()) <= MAX_TEXT_CHARS):
        raise ValueError(f'"text" must be text of 1 to {MAX_TEXT_CHARS} characters')
    if not isinstance(data, dict) or len(json.dumps(data, allow_nan=False)) > MAX_DATA_CHARS:
        raise ValueError(f'"data" must be an object of up to {MAX_DATA_CHARS} characters')
    lists = [data.get(key, []) for key in _ID_LISTS]
    if not all(isinstance(items, list) and all(isinstance(item, str) for item in items) for items in lists):
        raise ValueError('"sources" and "about" in "data" must be lists of text')
    if not isinstance(data.get("replaced_by", ""), str):
        raise ValueError('"replaced_by" in "data" must be an id')
    text, when = _whole(text.strip()), _time(record, "time")
    name = record.get("id", hashlib.sha256(f"{kind} {when} {text}".encode()).hexdigest()[:12])
    if type(name) not in (str, int) or not 0 < len(str(name).strip()) <= MAX_ID_CHARS:
        raise ValueError(f'"id" must be text of 1 to {MAX_ID_CHARS} characters')
    uses, told, archived = record.get("uses", 0), record.get("told", kind != "episode"), record.get("archived", False)
    if not (type(uses) is int and 0 <= uses < 10**9 and isinstance(told, bool) and isinstance(archived, bool)):
        raise ValueError('"uses" must be a whole number, and "told" and "archived" true or false')
    until, used = (_time(record, key) if key in record else None for key in ("until", "used"))
    return Memory(kind, text, data, _whole(str(name).strip()), when, told, until, archived, uses, used)


def _time(record: dict[str, Any], key: str) -> float:
    """With no zone, it is local time."""
    try:
        moment = datetime.fromisoformat(record[key].strip().upper())
        if 1900 <= moment.year < 3000:
            return moment.timestamp()
    except (ValueError, AttributeError, OverflowError, OSError):
        pass
    raise ValueError(f'the {key} "{str(record[key])[:40]}" is not ISO 8601. Write it as 2026-03-01T18:30:00')


def _iso(moment: float | None) -> str | None:
    return None if moment is None else datetime.fromtimestamp(moment).astimezone().isoformat()


def _whole(text: str) -> str:
    """JSON can hold half a character, which SQLite refuses."""
    return text.encode(errors="replace").decode()

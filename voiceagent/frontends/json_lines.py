"""Turns and announcements as lines of JSON, for programs. docs/reference/commands.md describes them."""

import json
from contextlib import suppress
from typing import Any

from voiceagent.core.config import Budgets
from voiceagent.core.events import Announced, Event, TurnFinished, Woke
from voiceagent.core.turn import Turn


def turn_as_json(turn: Turn, budgets: Budgets) -> dict[str, Any]:
    return {
        "transcript": turn.transcript,
        "route": turn.route,
        "ability": turn.ability,
        "reason": turn.reason,
        "reply": turn.reply.strip(),
        "awaiting": turn.awaiting,
        "calls": [{"tool": r.call.tool, "args": r.call.args, "status": r.status} for r in turn.calls],
        "changes": turn.changes,
        "sources": turn.sources,
        "timings_ms": {stage: round(took) for stage, took in turn.timings_ms.items()},
        "overruns": turn.overruns(budgets),
    }


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False), flush=True)


class JsonLines:
    def __init__(self, budgets: Budgets, *, turn_first: bool = False) -> None:
        """With `turn_first`, announcements wait for the first turn's line, which is where a script looks for it."""
        self._budgets = budgets
        self._held: list[Announced] | None = [] if turn_first else None

    def show(self, event: Event) -> None:
        if isinstance(event, TurnFinished):
            print_json(turn_as_json(event.turn, self._budgets))
            self._release()
        elif isinstance(event, Announced) and self._held is not None:
            self._held.append(event)
        elif isinstance(event, Announced):
            print_json({"event": "announcement", "text": event.text})
        elif isinstance(event, Woke):
            print_json({"event": "wake"})

    def show_error(self, message: str) -> None:
        """A line of input that could not become a turn still gets its line."""
        print_json(turn_as_json(Turn("", reply=message), self._budgets) | {"error": message})
        self._release()

    def close(self) -> None:
        with suppress(OSError):  # whoever read the output has gone
            self._release()

    def _release(self) -> None:
        held, self._held = self._held, None
        for event in held or ():
            self.show(event)

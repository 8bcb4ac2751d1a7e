"""Defaults that suit a kind of machine. Whatever the user sets wins over them."""

from pathlib import Path
from typing import Any, Literal

Profile = Literal["laptop", "pi5", "pi4"]

# A Pi has no time for an LLM of its own, so it gets one only when asked to.
DEFAULTS: dict[str, dict[str, dict[str, Any]]] = {
    "laptop": {},
    "pi5": {"llm": {"server": "off"}, "budgets_ms": {"recognition": 600, "route": 60, "first_sound": 400}},
    "pi4": {
        "recognition": {"model": "tiny"},
        "llm": {"server": "off"},
        "budgets_ms": {"recognition": 900, "route": 150, "retrieval": 600, "first_sound": 900},
    },
}
_BOARD = Path("/proc/device-tree/model")


def for_this_machine() -> Profile:
    try:
        board = _BOARD.read_text(errors="replace")
    except OSError:
        return "laptop"
    if not board.startswith("Raspberry Pi"):
        return "laptop"
    return "pi5" if any(name in board for name in ("Pi 5", "Module 5")) else "pi4"


def apply_profile(settings: dict[str, Any]) -> None:
    """Fill in what `settings` leave open. What is wrong with them is left for validation to name."""
    name = settings.get("profile", "auto")
    if isinstance(name, str):
        name = settings["profile"] = for_this_machine() if name.lower() == "auto" else name.lower()
        for section, defaults in DEFAULTS.get(name, {}).items():
            if isinstance(table := settings.setdefault(section, {}), dict) and not (
                section == "recognition" and table.get("server")  # another machine has its own models
            ):
                settings[section] = defaults | table

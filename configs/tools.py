"""Example tools. configs/tools.toml loads them, and docs/reference/python.md explains them."""

import asyncio
import random
import shutil
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from voiceagent import UserError, tool

DIARY = Path.home() / "voiceagent-diary.txt"


@tool(effect="read", examples=["(roll|throw) a (die|dice)", "(roll|throw) {count} dice"])
def roll_dice(count: Annotated[int, Field(ge=1, le=10)] = 1) -> list[int]:
    """Roll six-sided dice."""
    return [random.randint(1, 6) for _ in range(count)]


@tool(effect="read", examples=["when is the {bin} [bin] (collected|emptied)"])
def next_collection(bin: Literal["paper", "glass", "garden waste"]) -> str:
    """Tell the day on which a bin is next emptied."""
    weekday = {"paper": 0, "glass": 2, "garden waste": 4}[bin]
    days = (weekday - date.today().weekday()) % 7
    return {0: "Today.", 1: "Tomorrow."}.get(days, f"In {days} days.")


@tool(effect="read", examples=["how much disk space is (left|free)"])
async def free_disk_space() -> str:
    """Tell how much room is left on this computer's disk."""
    usage = await asyncio.to_thread(shutil.disk_usage, Path.home())
    return f"{usage.free / 1e9:.0f} gigabytes are free."


@tool(effect="write", examples=["(write|put) in my diary [that] {text}"])
def write_diary(text: str) -> str:
    """Add a line to the diary."""
    with DIARY.open("a", encoding="utf-8") as diary:
        diary.write(f"{date.today()} {text}\n")
    return "It's in your diary."


@tool(effect="risky", examples=["(erase|delete) my diary"])
def erase_diary() -> None:
    """Delete the whole diary."""
    if not DIARY.exists():
        raise UserError("You have no diary.")
    DIARY.unlink()

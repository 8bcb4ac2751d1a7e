"""Runs the assistant for long, on the demo home, and fails if memory, tasks, threads, files or latency creep up.

First come typed turns of every kind, then speech in a simulated room, in real time. In each part the state after the
first fifth counts as warm. Linux only.
"""

import argparse
import asyncio
import gc
import itertools
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from voiceagent.app import open_app
from voiceagent.bench.pipelines import streaming
from voiceagent.cli.bench import AREA, spoken
from voiceagent.config import load_config
from voiceagent.events import Events

TYPED = [
    "turn on the floor lamp",
    "dim it a bit",
    "undo that",
    "set the thermostat to {small} degrees",
    "unlock the front door",
    "no",
    "set a timer for {small} minutes",
    "how long is left?",
    "cancel all timers",
    "add item {number} to the shopping list",
    "take item {number} off the shopping list",
    "what is {number} times {small}?",
    "it's too dark in here",
    "remember that my locker number is {number}",
    "what is my locker number?",
    "turn off all the lights",
    "what do {small} penguins eat?",
    "purple monkey {number}",
    "turn on the shed light",
    "what's the weather like?",
]
MAX_MEMORY_GROWTH = 1.05
MAX_SLOWING = 1.5  # a machine's own speed drifts too
SPARE = 4  # thread pools fill up slowly


def measure() -> dict[str, float]:
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return {
        "memory_mb": round(pages * os.sysconf("SC_PAGE_SIZE") / 1e6),
        "tasks": len(asyncio.all_tasks()),
        "threads": len(os.listdir("/proc/self/task")),
        "files": len(os.listdir("/proc/self/fd")),
    }


async def soak(name: str, take_turn, progress) -> bool:
    """`progress` says how far along it is, from the number of turns so far."""
    millis, warm = [], None
    while (done := progress(len(millis))) < 1:
        if warm is None and done >= 0.2:
            warm = measure()
        millis.append(await take_turn(len(millis)))
    if warm is None:
        return True
    end, fifth = measure(), max(1, len(millis) // 5)
    answered = [[ms for ms in part if ms is not None] or [0] for part in (millis[fifth : 2 * fifth], millis[-fifth:])]
    warm["median_ms"], end["median_ms"] = (round(statistics.median(part), 1) for part in answered)
    limits = {key: value + SPARE for key, value in warm.items()}
    limits |= {"memory_mb": warm["memory_mb"] * MAX_MEMORY_GROWTH, "median_ms": warm["median_ms"] * MAX_SLOWING}
    print(f"{name}: {len(millis)} turns, {millis.count(None)} unanswered")
    for key in warm:
        print(f"  {key:<10} {warm[key]:>7} warm, {end[key]:>7} at the end", "TOO HIGH" * (end[key] > limits[key]))
    return None not in millis and all(end[key] <= limits[key] for key in warm)


async def main(options: argparse.Namespace, folder: Path) -> bool:
    config = load_config(Path(os.devnull), {"data_dir": folder, "store.keyring": False, "llm.server": options.llm})
    async with open_app(config) as app:
        await app.warm()
        app.start_alerts()
        session = app.open_room(AREA, Events())

        async def typed(turn: int) -> float | None:
            rounds, line = divmod(turn, len(TYPED))
            began = time.perf_counter()
            answer = await session.answer(TYPED[line].format(number=rounds, small=16 + rounds % 9))
            return (time.perf_counter() - began) * 1000 if answer.reply else None

        is_well = await soak("Typed", typed, lambda turns: turns / options.turns if options.turns else 1)
        if not options.minutes:
            return is_well
        voice, sentences = await app.voice(), app.language.table("bench")
        clips = itertools.cycle([spoken(text, voice, folder) for texts in sentences.values() for text in texts])
        async with streaming(app, AREA) as room:

            async def speak(_: int) -> float | None:
                timed = await room.time(next(clips))
                await asyncio.sleep(options.gap)
                return timed and timed.timings_ms["total"]

            began = time.monotonic()
            return await soak("Spoken", speak, lambda _: (time.monotonic() - began) / 60 / options.minutes) and is_well


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--turns", type=int, default=2000, help="typed turns (default 2000)")
    parser.add_argument("--minutes", type=float, default=60, help="of room audio (default 60)")
    parser.add_argument("--gap", type=float, default=5, help="seconds between spoken turns (default 5)")
    parser.add_argument("--llm", default="embedded", help="as for voiceagent (default embedded)")
    with tempfile.TemporaryDirectory() as data:
        sys.exit(not asyncio.run(main(parser.parse_args(), Path(data))))

"""Sums up timed turns: a table, a waterfall, and the profile that suits the machine."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text

from voiceagent.bench.pipelines import Timed
from voiceagent.conversation.endpoint import FIRST_PAUSE_MS
from voiceagent.core.profiles import Profile

STAGES = ("end_of_turn", "recognition", "route", "retrieval", "tools", "first_token", "whole_answer", "first_sound")
BAR_WIDTH = 30
# The slowest recognition with Whisper base that leaves each profile's commands well under a second.
RECOGNITION_MS: dict[Profile, float] = {"laptop": 300, "pi5": 600}
RELATIVE_COST = {"tiny": 0.5, "base": 1, "small": 3}

Figures = dict[str, dict[str, float]]  # by stage: p50_ms, p95_ms and turns
Summary = dict[str, dict[str, Figures]]  # by route, then by pipeline


def summarise(timed: Mapping[str, Sequence[Timed]]) -> Summary:
    summary: Summary = {}
    for pipeline, turns in timed.items():
        for route in dict.fromkeys(turn.route for turn in turns):
            figures = summary.setdefault(route, {})[pipeline] = {}
            for stage in (*STAGES, "total"):
                if times := [t.timings_ms[stage] for t in turns if t.route == route and stage in t.timings_ms]:
                    p50, p95 = map(round, np.percentile(times, [50, 95]))
                    figures[stage] = {"p50_ms": p50, "p95_ms": p95, "turns": len(times)}
    return summary


def recommend(turns: Sequence[Timed], model: str) -> Profile:
    with_base = np.median([turn.timings_ms["recognition"] for turn in turns]) / RELATIVE_COST.get(model, 1)
    return next((profile for profile, limit in RECOGNITION_MS.items() if with_base <= limit), "pi4")


def show(summary: Summary, console: Console) -> None:
    for route, pipelines in summary.items():
        longest = max(figures["total"]["p50_ms"] for figures in pipelines.values())
        table = Table("", "median", "95th", "waterfall of the medians", title=f"Route: {route}", title_justify="left")
        table.columns[1].justify = table.columns[2].justify = "right"
        for pipeline, figures in pipelines.items():
            turns = figures["total"]["turns"]
            table.add_row(Text(f"{pipeline}, {turns} turn{'s' * (turns != 1)}", "bold"))
            for stage, start in _starts(figures, overlap=pipeline != "sequential"):
                median = figures[stage]["p50_ms"]
                gap, length = (round(ms / longest * BAR_WIDTH) for ms in (start, median))
                bar = Text(" " * gap + "█" * max(1, length), "green" if stage == "total" else "cyan", no_wrap=True)
                table.add_row(f"  {stage.replace('_', ' ')}", f"{median} ms", f"{figures[stage]['p95_ms']} ms", bar)
            table.add_section()
        console.print(table)
        if len(pipelines) == 2:
            quickest = pipelines["voiceagent"]["total"]["p50_ms"]
            console.print(f"{pipelines['sequential']['total']['p50_ms'] / quickest:.1f} times as fast.\n")


def _starts(figures: Figures, *, overlap: bool) -> Iterator[tuple[str, float]]:
    """When each stage begins. With `overlap`, work starts during the pause, and only tools wait for its end."""
    at = 0.0
    for stage in (stage for stage in STAGES if stage in figures):
        if overlap and stage == "tools":
            at = max(at, figures["end_of_turn"]["p50_ms"])
        yield stage, at
        at += FIRST_PAUSE_MS if overlap and stage == "end_of_turn" else figures[stage]["p50_ms"]
    yield "total", 0

#!/usr/bin/env python3
"""The share of prompt tokens that llama.cpp takes from its cache, over twenty turns in the demo home.

The figures are the server's own. SmolLM2 stands in for a model with tools: its answers are nonsense, but the prompts
are the real ones. Name `chat`, `drafts` or `tools` to run only those.
"""

import asyncio
import os
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.support.llama import llama_with_tools
from voiceagent import app as application
from voiceagent import models
from voiceagent.app import open_app
from voiceagent.config import Config
from voiceagent.events import Events
from voiceagent.llm import client
from voiceagent.respond import compaction

CONTEXT_TOKENS = 8192
PATIENCE_S = 600  # llama.cpp gives way to everything else, so on a busy machine it misses the usual deadlines
# Otherwise an answer that is cut short reports nothing.
REPORT = {"timings_per_token": True}
QUESTIONS = """Why do cats purr? | Who painted the Mona Lisa? | What is the capital of Peru? | Why is the sea salty?
    | How do bees make honey? | Who wrote Hamlet? | What do pandas eat? | How far away is the moon?
    | Why do leaves fall in autumn? | What is a volcano? | Where do kangaroos live? | Who invented the telephone?
    | What is the longest river? | Why do onions make people cry? | How do birds find their way? | What is gravity?
    | Who built the pyramids? | What is the largest planet? | Why does bread rise? | How deep is the ocean?"""
REQUESTS = """Why do cats purr? | Guests are due, do the usual. | Would a burglar think that we were in?
    | Who wrote Hamlet? | Get the place ready for a dinner party. | Is it a good day to dry the washing outside?
    | What do pandas eat? | The baby has just fallen asleep. | What could I cook with bread? | Why is the sea salty?"""
COMMANDS = ("Turn on the hall light.", "Dim the floor lamp.", "Is the front door locked?", "Turn off the hall light.")


async def measure(name: str, llm: dict[str, object], lines: list[str], *, drafts: bool = False) -> None:
    with tempfile.TemporaryDirectory() as folder:
        deadlines = {"first_token": PATIENCE_S * 1000}
        settings = {"data_dir": folder, "store": {"keyring": False}, "deadlines_ms": deadlines}
        async with open_app(Config.model_validate(settings | {"llm": llm})) as app:
            assert app.llm
            await app.warm()
            session, used, waits = app.open_room("Living Room", Events()), [], []
            for at, line in enumerate(lines):
                if at % 5 == 2:
                    await session.answer(COMMANDS[at // 5])
                if drafts:  # as when the speaker pauses and goes on: the draft is cancelled early, or late
                    draft = asyncio.create_task(session.answer(line.rsplit(" ", 1)[0]))
                    await asyncio.sleep((0.02, 0.04, 0.06)[at % 3])
                    draft.cancel()
                    await asyncio.sleep(0.3)
                app.llm.usage.clear()
                turn = await session.answer(line)
                if not app.llm.usage or turn.reply.strip().endswith(app.language.say("dialogue.llm_unavailable")):
                    sys.exit(f"{name}: the LLM did not answer {line!r}. The reply was {turn.reply!r}.")
                used += app.llm.usage
                waits.append(turn.timings_ms["first_token"])
                await app.llm.finish_idle_work()
    total, cached = sum(usage.prompt_tokens for usage in used), sum(usage.cached_tokens for usage in used)
    print(
        f"{name}: {cached / total:.1%} of {total} prompt tokens cached in {len(waits)} turns; "
        f"a median of {statistics.median(u.prompt_tokens - u.cached_tokens for u in used):.0f} read anew; "
        f"first token: median {statistics.median(waits):.0f} ms, worst {max(waits):.0f} ms"
    )


async def main(wanted: list[str]) -> None:
    client.STALL_TIMEOUT_S = compaction.TIMEOUT_S = application.SERVER_WARMS_WITHIN_S = PATIENCE_S
    questions, requests = ([line.strip() for line in lines.split("|")] for lines in (QUESTIONS, REQUESTS))
    tiny = {"model": models.FALLBACK_LLM, "extra_body": REPORT}
    if "chat" in wanted:
        await measure("Chat only", tiny, questions)
    if "drafts" in wanted:
        await measure("Chat only, each turn after a cancelled draft", tiny, questions, drafts=True)
    if "tools" in wanted:
        async with llama_with_tools(CONTEXT_TOKENS) as (url, os.environ["OPENAI_API_KEY"]):
            extra = REPORT | {"temperature": 0}
            llm = {"server": url, "context_tokens": CONTEXT_TOKENS, "max_tokens": 24, "extra_body": extra}
            await measure("With tools", llm, requests * 2)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:] or ["chat", "drafts", "tools"]))

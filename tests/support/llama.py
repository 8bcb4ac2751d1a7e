"""The real llama.cpp server, with the smallest SmolLM2. No test may use the default model, which is gigabytes."""

import asyncio
import secrets
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

from voiceagent import models
from voiceagent.llm.process import Child

TINY = "smollm2-135m"
TEMPLATE = Path(__file__).with_name("tools_template.jinja").read_text()


def built_in(**settings):
    """The arguments for `start` that give it the built-in LLM."""
    return {"llm": "embedded", "llm.model": TINY} | {f"llm.{name}": value for name, value in settings.items()}


@asynccontextmanager
async def llama_with_tools(context_tokens):
    """With a chat template that knows tools. Gives the base URL and the key."""
    model, key, child = await asyncio.to_thread(models.fetch, TINY), secrets.token_urlsafe(), Child()
    try:
        settings = {"context_tokens": context_tokens, "prefixes": "", "threads": 1, "template": TEMPLATE}
        url = await child.do("serve", 180, model=str(model), key=key, **settings)
        assert url, child.complaint()
        yield f"{url}/v1", key
    finally:
        await child.stop()


def own_cache(tmp_path, monkeypatch, *names):
    """A cache of models with only those named, and no timing or prefixes."""
    for name in names:
        models.fetch(name)
        shutil.copytree(models.cache_folder() / name, tmp_path / "models" / name)
    monkeypatch.setenv("VOICEAGENT_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"

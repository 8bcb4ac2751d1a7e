"""The real llama.cpp server, with the fallback model."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from contextlib import aclosing
from pathlib import Path

import httpx2
import pytest

from tests.support.llama import llama_with_tools
from voiceagent import models
from voiceagent.config import LlmConfig
from voiceagent.llm.embedded import find_model
from voiceagent.llm.service import Llm, LlmUnavailable

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

TINY = LlmConfig(model=models.FALLBACK_LLM)
END_OF_TURN = 2  # SmolLM2's token
ENDLESS = [{"role": "user", "content": "Write a very long story about a dragon, in twenty chapters."}]


def stat(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return None


def is_gone(pid):
    return (fields := stat(pid)) is None or fields[0] == "Z"


async def test_it_chats_with_history_and_keeps_to_itself(start, monkeypatch, capfd):
    monkeypatch.setenv("OPENAI_API_KEY", "the-users-key")
    talk = await start(llm="embedded", config=f'[llm]\nmodel = "{TINY.model}"\nextra_body.timings_per_token = true')
    async with talk.app.llm as llm:
        assert not await llm.can_use_tools() and llm._server is None
        await talk.app.warm()
        assert "Madrid" in (await talk("What is the capital of Italy?", "What about the one of Spain?")).reply
        assert llm.usage[-1].cached_tokens > 0.7 * llm.usage[-1].prompt_tokens

        pid, client = llm._server._process.pid, llm._client._openai
        assert client.base_url.host == "127.0.0.1" and client.api_key == llm._server.key != "the-users-key"
        visible = b"".join(Path(f"/proc/{pid}/{name}").read_bytes() for name in ("cmdline", "environ"))  # noqa: ASYNC240
        assert llm._server.key.encode() not in visible and b"the-users-key" not in visible
        assert os.getpgid(pid) != os.getpgid(0)
        async with httpx2.AsyncClient(trust_env=False) as http:
            assert (
                await http.post(f"{client.base_url}chat/completions", json={"messages": ENDLESS})
            ).status_code == 401
    assert is_gone(pid)
    assert "llama" not in "".join(capfd.readouterr()).lower()


async def test_a_closed_stream_stops_generating():
    async with Llm(TINY) as llm:
        await llm.start()
        endless = llm._client.stream("any", ENDLESS, [], 900, {"ignore_eos": True})
        async with aclosing(endless):
            await anext(endless)
        pid = llm._server._process.pid
        before = int(stat(pid)[11])
        await asyncio.sleep(2)
        assert int(stat(pid)[11]) - before < os.sysconf("SC_CLK_TCK") / 2  # of CPU time, so load does not matter


async def test_a_crash_fails_one_answer_and_the_next_starts_afresh():
    async with Llm(TINY) as llm:
        with pytest.raises(LlmUnavailable, match="built-in LLM"):
            async for _ in llm.stream(ENDLESS, []):
                llm._server._process.kill()
                llm._server._process.wait()
        question = [{"role": "user", "content": "What is the capital of Italy?"}]
        assert "Rome" in "".join([delta async for delta in llm.stream(question, [], max_tokens=20)])


async def test_a_cancelled_request_leaves_its_prompt_in_the_cache():
    async with Llm(LlmConfig(model=TINY.model, extra_body={"timings_per_token": True})) as llm:
        await llm.read_ahead(ENDLESS, [])
        await llm.read_ahead([{"role": "user", "content": ENDLESS[0]["content"] + " Please."}], [])
        draft, final = llm.usage
        assert final.cached_tokens > draft.prompt_tokens - 8


async def test_a_forced_call_of_a_real_model_reaches_the_home(start, monkeypatch):
    """SmolLM2 cannot choose a tool, so it is left one, and llama.cpp's grammar does the rest."""
    devices = {"type": "array", "items": {"enum": ["light.hall"]}, "minItems": 1, "maxItems": 1}
    parameters = {"type": "object", "properties": {"devices": devices}, "required": ["devices"]}
    tools = [{"type": "function", "function": {"name": "turn_on", "description": "Turn on.", "parameters": parameters}}]
    async with llama_with_tools(4096) as (url, key):
        monkeypatch.setenv("OPENAI_API_KEY", key)
        forced = {"tools": tools, "tool_choice": "required", "temperature": 0}
        # The grammar lets it chat before a call and go on to another, as it will on some CPUs with a token like "},".
        # These make it begin, close each bracket, and end, as soon as it may.
        forced["logit_bias"] = [["@", 150], ['"', 100], ["]", 100], ["}", 100], [END_OF_TURN, 200]]
        talk = await start(llm=url, **{"llm.extra_body": forced, "deadlines_ms.first_token": 120_000})
        turn = await talk("guests are due, do the usual")
    assert (turn.route, turn.changes) == ("llm", {"light.hall": {"state": "on"}})
    assert turn.reply.strip() == "The Hall Light is on."


async def test_a_cancelled_turn_leaves_the_start_running():
    async with Llm(TINY) as llm:
        first = asyncio.create_task(llm.start())
        while llm._server is None and not first.done():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        server = llm._server
        first.cancel()
        await asyncio.gather(llm.start(), llm.start())
        assert llm._server is server and server.running


def test_it_dies_with_a_killed_parent():
    program = f"""
import asyncio, os, signal
from voiceagent.config import LlmConfig
from voiceagent.llm.service import Llm
async def main():
    llm = Llm(LlmConfig(model={models.FALLBACK_LLM!r}))
    await llm.start()
    print(llm._server._process.pid, flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
asyncio.run(main())
"""
    parent = subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, timeout=600)
    assert parent.returncode == -signal.SIGKILL
    pid, deadline = int(parent.stdout), time.monotonic() + 20
    while not is_gone(pid) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert is_gone(pid)


async def test_bad_models_are_explained(tmp_path):
    (tmp_path / "broken.gguf").write_text("not a model")
    for model, message in [
        (str(tmp_path / "broken.gguf"), "could not load.*broken.gguf"),
        (str(tmp_path / "absent.gguf"), "no model file"),
        ("whisper-base", "no built-in model"),
        ("llama3", "no built-in model.*--llm URL"),
    ]:
        async with Llm(LlmConfig(model=model)) as llm:
            with pytest.raises(LlmUnavailable, match=message):
                await llm.start()


@pytest.mark.parametrize("fallback_cached", [False, True])
def test_the_fallback_is_announced_and_gets_no_tools(fallback_cached, monkeypatch, tmp_path, caplog):
    fetched = []

    def fetch(name):
        fetched.append(name)
        if name == models.DEFAULT_LLM:
            raise models.ModelUnavailable("The hub refused.")
        return tmp_path

    monkeypatch.setattr(models, "fetch", fetch)
    monkeypatch.setattr(models, "is_cached", lambda name: fallback_cached and name == models.FALLBACK_LLM)
    model = find_model(LlmConfig(tools=True))
    assert (model.name, model.tools) == (models.FALLBACK_LLM, False)
    assert (models.DEFAULT_LLM in fetched) != fallback_cached
    assert "chat only" in caplog.text and "`voiceagent models`" in caplog.text

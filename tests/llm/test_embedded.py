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

from voiceagent import models
from voiceagent.config import LlmConfig
from voiceagent.history import History
from voiceagent.language import Language
from voiceagent.llm.embedded import find_model
from voiceagent.llm.service import Llm, LlmUnavailable
from voiceagent.respond.llm_loop import ask_llm, warm
from voiceagent.turn import Turn

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

TINY = LlmConfig(model=models.FALLBACK_LLM)
ENDLESS = [{"role": "user", "content": "Write a very long story about a dragon, in twenty chapters."}]


async def ask(llm, question, history=None):
    answer = ask_llm(llm, Turn(question), history or History(), Language(), tools=[], situation="", run_calls=None)
    return "".join([piece async for piece in answer])


def stat(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return None


def is_gone(pid):
    return (fields := stat(pid)) is None or fields[0] == "Z"


async def test_it_chats_with_history_and_keeps_to_itself(monkeypatch, capfd):
    monkeypatch.setenv("OPENAI_API_KEY", "the-users-key")
    async with Llm(TINY) as llm:
        assert not await llm.can_use_tools() and llm._server is None
        await warm(llm, Language(), [])
        history = History()
        history.record(Turn("What is the capital of Italy?", route="llm", reply="The capital of Italy is Rome."))
        assert "Madrid" in await ask(llm, "And of Spain?", history)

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
        assert "Rome" in await ask(llm, "What is the capital of Italy?")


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

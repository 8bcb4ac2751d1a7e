import asyncio
import os
import signal
import sys

import pytest

from tests.support.llm_server import STALL, LlmServer
from voiceagent import app, models
from voiceagent.config import LlmConfig
from voiceagent.llm import embedded
from voiceagent.llm.service import Llm


@pytest.mark.skipif(sys.platform == "win32", reason="stops a process")
async def test_after_a_failure_the_built_in_one_is_replaced_only_if_it_is_stuck(monkeypatch):
    async with Llm(LlmConfig(model=models.FALLBACK_LLM)) as llm:
        await llm.start()
        first = llm._server
        llm.note_failure()
        await llm.start()
        assert llm._server is first

        monkeypatch.setattr(embedded, "HEALTH_TIMEOUT_S", 0.1)
        first._process.send_signal(signal.SIGSTOP)
        await asyncio.to_thread(os.waitpid, first._process.pid, os.WUNTRACED)  # until then a thread may still answer
        llm.note_failure()
        await llm.start()
        assert not first.running and llm._server.running


async def test_a_stalled_server_does_not_hold_up_the_start(start, monkeypatch, caplog):
    monkeypatch.setattr(app, "SERVER_WARMS_WITHIN_S", 0.1)
    with LlmServer([STALL]) as server:
        talk = await start(llm=server.url)
        await asyncio.wait_for(talk.app.warm(), 60)
        assert "Commands work without it" in caplog.text

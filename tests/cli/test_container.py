"""What the Dockerfile relies on, with no Docker."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

from tests.support.room import running
from tests.support.talk import voiceagent
from voiceagent.cli import health
from voiceagent.cli.time_zone import check_time_zone
from voiceagent.core.config import Config
from voiceagent.core.config.environment import variables_of

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(os.name != "posix", reason="the container is Linux")


def test_it_is_healthy_only_while_it_serves(monkeypatch):
    _, *arguments = json.loads(re.search(r"HEALTHCHECK .* CMD (.*)", (ROOT / "Dockerfile").read_text())[1])

    def check():
        return subprocess.run([sys.executable, *arguments], capture_output=True, timeout=60).returncode

    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv(health.VARIABLE, f"{folder}/health")
        monkeypatch.setenv("VOICEAGENT_LLM__SERVER", "off")
        monkeypatch.setenv("VOICEAGENT_CONSOLE__ENABLED", "false")
        assert check() == 1
        with running([sys.executable, "-m", "voiceagent", "serve"], stdout=subprocess.PIPE) as assistant:
            assert "Ready." in str(assistant.stdout.readline())
            assert check() == 0
            assistant.send_signal(signal.SIGSTOP)
            os.waitpid(assistant.pid, os.WUNTRACED)
            frozen = health.fault(wait_s=0.1)
            assistant.send_signal(signal.SIGCONT)
            assert "no answer" in frozen
            assistant.terminate()
            assert assistant.wait(60) == 0
        assert check() == 1


def test_a_misspelt_time_zone_is_refused(monkeypatch):
    done = voiceagent("ask", "--llm", "off", "wake me at seven", env=os.environ | {"TZ": "Europe/Londn"})
    assert done.returncode == 1 and "not a time zone" in done.stderr
    for zone in ("", "UTC", "America/Port-au-Prince", ":Asia/Shanghai", ":/etc/localtime", "CET-1CEST"):
        monkeypatch.setenv("TZ", zone)
        check_time_zone()


def test_the_example_names_real_settings():
    names = re.findall(r"(?m)^VOICEAGENT_\w+", (ROOT / "configs/container.env").read_text())
    assert names and set(names) <= set(variables_of(Config))


def test_the_image_is_given_every_bundled_file():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert {f"!{path}" for path in wheel["force-include"]} <= set((ROOT / ".dockerignore").read_text().splitlines())

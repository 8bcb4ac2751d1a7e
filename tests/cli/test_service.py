"""The unit, and systemd's side of its protocol."""

import os
import shlex
import socket
import subprocess
import sys
import tempfile

import pytest

from tests.support.room import running
from tests.support.talk import voiceagent


@pytest.fixture
def systemd(monkeypatch):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify:
        notify.bind(f"{folder}/notify")
        notify.settimeout(120)
        monkeypatch.setenv("NOTIFY_SOCKET", f"{folder}/notify")
        monkeypatch.setenv("WATCHDOG_USEC", "3000000")
        yield notify


def test_the_unit_s_command_reports_ready_feeds_the_watchdog_and_stops_cleanly(tmp_path, systemd):
    config = tmp_path / "100% mine.toml"
    config.write_text('[llm]\nserver = "off"\n[console]\nenabled = false')
    unit = voiceagent("service", "serve", "--config", config.name, cwd=tmp_path).stdout
    [start] = [line.removeprefix("ExecStart=") for line in unit.splitlines() if line.startswith("ExecStart=")]
    command = shlex.split(start.replace("%%", "%"))
    assert (command[0], command[-1]) == (sys.executable, str(config)) and "100%% mine" in start
    with running(command, stdin=subprocess.DEVNULL) as service:
        while (message := systemd.recv(500)) == b"WATCHDOG=1":
            assert service.poll() is None
        assert message == b"READY=1\nSTATUS=Ready."
        assert systemd.recv(500) == b"WATCHDOG=1"
        service.terminate()
        assert service.wait(60) == 0


def test_a_service_with_no_microphone_fails_so_that_it_is_started_again(tmp_path, systemd):
    (tmp_path / "config.toml").write_text('[audio]\ninput_device = "not plugged in"')
    done = voiceagent("run", "--llm", "off", "--config", tmp_path / "config.toml", env=os.environ)
    assert done.returncode == 1 and "voiceagent serve" in done.stderr


def test_options_are_not_silently_left_out_of_the_unit():
    done = voiceagent("service", "--area", "Kitchen")
    assert (done.returncode, done.stdout) == (1, "") and "area" in done.stderr

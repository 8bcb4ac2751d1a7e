"""scripts/run in a copy of the checkout, with stand-ins for pip and the system's package tools."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the scripts are bash")

STAND_INS = {
    "id": 'echo "$USER_ID"',
    "dpkg-query": '[[ $4 == "$MISSING" ]] || echo "install ok installed"',
    "apt-get": 'echo "apt-get $*" >>"$CALLS"; echo chatter',
    "sudo": 'echo "sudo $*" >>"$CALLS"',
    "python3": """
case "$1 $2" in
"-m venv") echo venv >>"$CALLS"; mkdir "$3/bin"; cp "$0" "$3/bin/python" ;;
"-m pip")
    echo pip >>"$CALLS"; echo chatter
    [[ -z $PIP_FAILS ]] || exit 1
    printf '#!/bin/sh\\nprintf "<%%s>" "$@"; cat' >"${0%/*}/voiceagent"; chmod +x "${0%/*}/voiceagent" ;;
esac""",
}


@pytest.fixture
def run(tmp_path):
    checkout, tools, log = tmp_path / "a checkout", tmp_path / "tools", tmp_path / "calls"
    shutil.copytree(Path(__file__).parent.parent / "scripts", checkout / "scripts")
    for name in ("pyproject.toml", "requirements.txt"):
        (checkout / name).touch()
    tools.mkdir()
    for name, body in STAND_INS.items():
        (tools / name).write_text(f"#!/usr/bin/env bash\n{body}\n")
        (tools / name).chmod(0o755)

    def run(*args, **settings):
        log.write_text("")
        env = {"PATH": f"{tools}:/usr/bin:/bin", "CALLS": str(log), "USER_ID": "1000", **settings}
        command = [checkout / "scripts/run", *args]
        result = subprocess.run(command, cwd=tools, env=env, input="typed", capture_output=True, text=True, timeout=60)
        return result, log.read_text().splitlines()

    run.checkout = checkout
    return run


def test_set_up_happens_once_and_leaves_input_and_output_alone(run):
    result, calls = run("ask", "two words")
    assert (result.stdout, calls) == ("<ask><two words>typed", ["venv", "pip", "pip"])
    result, calls = run()
    assert (result.stdout, result.stderr, calls) == ("<run>typed", "", [])
    (run.checkout / "requirements.txt").write_text("changed")
    assert run()[1] == ["pip", "pip"]


def test_a_failed_set_up_starts_afresh(run):
    result, _ = run(PIP_FAILS="1")
    assert result.returncode == 1 and "run this again" in result.stderr
    assert run()[1] == ["venv", "pip", "pip"]


def test_system_packages_need_consent_or_root(run):
    result, calls = run(MISSING="libportaudio2")
    assert "sudo apt-get install libportaudio2" in result.stderr and calls == ["venv", "pip", "pip"]
    result, calls = run(MISSING="libportaudio2", USER_ID="0")
    assert "missing: libportaudio2" in result.stderr and calls[-1].endswith(" libportaudio2")
    assert result.stdout == "<run>typed"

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
    "apt-get": 'echo "apt-get $*" >>"$CALLS"; seq -f "chatter %g" 300; [[ -z $APT_FAILS ]]',
    "sudo": 'echo "sudo $*" >>"$CALLS"',
    "python3": """
case "$1 $2" in
"-m venv") echo venv >>"$CALLS"; mkdir "$3/bin"; cp "$0" "$3/bin/python" ;;
"-m pip")
    echo pip >>"$CALLS"; seq -f "chatter %g" 300
    [[ -z $PIP_FAILS ]] || { echo "No space left" >&2; exit 1; }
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


def test_installers_write_to_a_log_and_not_the_terminal(run):
    result, _ = run(MISSING="libportaudio2", USER_ID="0")
    assert "chatter" not in result.stderr and len(result.stderr.splitlines()) < 10
    assert (run.checkout / "setup.log").read_text().count("chatter 300") == 4  # apt twice, and pip twice


@pytest.mark.parametrize(("fault", "last_words"), [("PIP_FAILS", "No space left"), ("APT_FAILS", "chatter 300")])
def test_a_failure_shows_the_end_of_the_log_and_its_path(run, fault, last_words):
    result, _ = run(MISSING="libportaudio2", USER_ID="0", **{fault: "1"})
    assert last_words in result.stderr and str(run.checkout / "setup.log") in result.stderr
    assert len(result.stderr.splitlines()) < 30


def test_a_log_that_cannot_be_written_goes_elsewhere(run, tmp_path):
    (run.checkout / "setup.log").mkdir()
    result, _ = run(TMPDIR=str(tmp_path))
    assert result.stdout == "<run>typed" and "chatter" in next(tmp_path.glob("tmp.*")).read_text()

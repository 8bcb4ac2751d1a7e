import json
import signal
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from tests.support.llama import TINY
from tests.support.speech import spoken
from tests.support.talk import voiceagent
from voiceagent.cli.arguments import parse_arguments
from voiceagent.cli.devices import _print
from voiceagent.home.device import Device


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_ask_prints_one_line_of_json_and_says_that_the_home_is_a_demo():
    done = voiceagent("ask", "turn on the hall light", "--json", "--llm-model", TINY)
    (turn,) = lines(done)
    assert turn["calls"] == [{"tool": "turn_on", "args": {"devices": ["light.hall"]}, "status": "ok"}]
    assert (turn["route"], turn["changes"], turn["awaiting"]) == ("command", {"light.hall": {"state": "on"}}, None)
    assert {"route", "tools"} <= set(turn["timings_ms"])
    assert "demo" in done.stderr


def test_a_typed_command_loads_no_engine(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = {
        line.rpartition("|")[2].strip()
        for line in voiceagent("ask", "lock the front door", "--llm-model", TINY).stderr.splitlines()
    }
    assert "pydantic" in imported
    assert not imported & {"numpy", "openai", "ctranslate2", "onnxruntime", "xllamacpp", "sounddevice"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_chat_answers_each_line_that_is_not_empty(encoding):
    typed = f"open the garage door\r\n\r\n  \r\nyes\r\n{'x' * 50_000}\r\nwhat time is it"
    turns = lines(voiceagent("chat", "--json", "--llm", "off", stdin=typed.encode(encoding)))
    assert [(turn["route"], turn["awaiting"]) for turn in turns] == [
        ("command", "confirmation"),
        ("command", None),
        ("none", None),
        ("command", None),
    ]


def test_chat_goes_on_after_recordings_that_are_broken_or_silent(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "junk.mp3").write_bytes(b"not sound" * 100)
    soundfile.write(tmp_path / "silence.wav", np.zeros(16000), 16000)
    soundfile.write(tmp_path / "good one.flac", spoken("Turn on the kitchen light."), 16000)
    typed = b"@empty.wav\n@junk.mp3\n@gone.ogg\n@silence.wav\n@good one.flac\n"
    *broken, silent, good = lines(voiceagent("chat", "--json", "--llm", "off", stdin=typed, cwd=tmp_path))
    assert [name in turn["error"] for name, turn in zip(("empty", "junk", "gone"), broken, strict=True)] == [True] * 3
    assert (silent["route"], silent["transcript"]) == ("none", "")
    assert good["changes"] == {"light.kitchen": {"state": "on"}}


def test_a_recording_s_name_may_be_quoted_missing_or_of_an_unknown_user(tmp_path):
    (tmp_path / "my clip.wav").touch()
    typed = b"@'my clip.wav'\n@\n@~no-such-user/a.wav\n"
    quoted, missing, unknown = lines(voiceagent("chat", "--json", "--llm", "off", stdin=typed, cwd=tmp_path))
    assert "is empty" in quoted["error"] and "after the @" in missing["error"] and "Cannot read" in unknown["error"]


def test_ask_writes_the_spoken_answer(tmp_path):
    assert voiceagent("ask", "is the front door locked", "--llm", "off", "--wav", tmp_path / "out.wav").returncode == 0
    samples, rate = soundfile.read(tmp_path / "out.wav")
    assert len(samples) > rate and np.abs(samples).max() > 0.1


def test_devices_shows_names_as_text(tmp_path):
    (tmp_path / "home.yaml").write_text('devices: [{id: light.a, name: "[red]Lamp", area: Den, state: on}]')
    shown = voiceagent("devices", "--home", tmp_path / "home.yaml").stdout
    assert "[red]Lamp" in shown and "Den" in shown
    assert lines(voiceagent("devices", "--json", "--home", tmp_path / "home.yaml"))[0]["state"] == "on"


def test_devices_passes_no_escape_from_a_server_to_the_terminal(capsys):
    _print([Device(id="light.a", name="Lamp\x1b[2J", state="on")], as_json=False, demo=False)
    shown = capsys.readouterr().out
    assert "Lamp" in shown and "\x1b" not in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", " "], "nothing to answer"),
        (["ask", "hello", "--home", "missing.yaml"], "Cannot read the home file"),
        (["chat", "--config", "missing.toml"], "Cannot read the config file"),
        (["ask", "hello", "--wav", "no/such/out.wav"], "folder that exists"),
    ],
)
def test_bad_input_ends_with_its_cause(arguments, cause):
    done = voiceagent(*arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr


def test_run_carries_on_typed_without_a_microphone(tmp_path):
    (tmp_path / "c.toml").write_text('[audio]\ninput_device = "no such thing"\noutput_device = "no such thing"')
    done = voiceagent("--json", "--llm", "off", "--config", tmp_path / "c.toml", stdin=b"turn on the desk lamp\n")
    assert "typed input" in done.stderr and "Listening" not in done.stderr
    assert lines(done)[0]["changes"] == {"light.desk": {"state": "on"}}


def test_slow_imports_come_after_ctrl_c_is_caught():
    check = "import sys, voiceagent.cli.main; sys.exit(bool({'asyncio', 'pydantic'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_ctrl_c_ends_a_chat_cleanly():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "voiceagent", "chat", "--llm", "off"], **pipes, text=True) as chat:
        print("what time is it", file=chat.stdin, flush=True)
        chat.stdout.readline()
        chat.send_signal(signal.SIGINT)
        assert chat.wait(30) == 130
        assert "Traceback" not in chat.stderr.read()


def test_options_before_the_command_are_explained(capsys):
    with pytest.raises(SystemExit, match="2"):
        parse_arguments(["--llm", "off", "ask", "hello"])
    assert "Options go after the command" in capsys.readouterr().err
    assert parse_arguments(["--area", "docs"]).command == "run"

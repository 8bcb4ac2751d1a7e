"""The whole product, from outside: speech into a real sound server, and a device change and speech back."""

import asyncio
import json
import signal
import subprocess
import sys
import time

from tests.support.room import open_room, running, wait_for
from tests.support.speech import recogniser, spoken


def is_soon(condition):
    deadline = time.monotonic() + 20
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.5)
    return result


def test_a_spoken_command_changes_the_device_and_is_answered_aloud(tmp_path):
    speech = spoken("Turn on the kitchen light.")
    out, err, config = tmp_path / "out", tmp_path / "err", tmp_path / "empty.toml"
    stages = ("end_of_turn", "recognition", "route", "first_sound")
    config.write_text("[deadlines_ms]\n" + "".join(f"{stage} = 60000\n" for stage in stages))  # for a busy machine
    command = [sys.executable, "-m", "voiceagent", "run", "--json", "--no-wake", "--llm", "off"]
    command += ["--data-dir", tmp_path / "data", "--config", config]
    with (
        open_room() as room,
        out.open("w") as stdout,
        err.open("w") as stderr,
        running(command, env=room.env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr) as agent,
    ):
        wait_for(lambda: "Listening" in err.read_text() or agent.poll() is not None, "start", timeout_s=300)
        assert agent.poll() is None, err.read_text()

        def commands():
            turns = map(json.loads, out.read_text().split("\n")[:-1])
            return [turn for turn in turns if "light.kitchen" in turn["changes"]]

        def is_answered():
            return commands() and "kitchen" in asyncio.run(recogniser().transcribe(room.speaker_sound())).text.lower()

        # A busy machine can drop sound either way, and Piper speaks differently each time. A user would ask again.
        assert any(room.say(speech) or is_soon(is_answered) for _ in range(5)), out.read_text()
        agent.send_signal(signal.SIGINT)
        agent.wait(120)

    turn = commands()[0]
    assert turn["route"] == "command"
    assert turn["changes"]["light.kitchen"]["state"] == "on"
    assert {"end_of_turn", "recognition"} <= turn["timings_ms"].keys()
    assert any("total" in json.loads(line)["timings_ms"] for line in out.read_text().splitlines())
    assert "Traceback" not in err.read_text() and "--debug" not in err.read_text()

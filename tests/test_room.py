"""The whole product, from outside: speech into a real sound server, and a device change and speech back."""

import asyncio
import json
import signal
import subprocess
import sys
import time

from tests.support.room import open_room, running, wait_for
from tests.support.speech import recogniser, spoken


def test_a_spoken_command_changes_the_device_and_is_answered_aloud(tmp_path):
    speech = spoken("Turn on the kitchen light.")
    out, err, config = tmp_path / "out", tmp_path / "err", tmp_path / "empty.toml"
    config.touch()  # so that a developer's own settings cannot point this at a real home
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
        time.sleep(2)  # an idle null sink works in blocks this long, and must finish the one it is in
        room.say(speech)
        wait_for(lambda: out.read_text().endswith("\n"), "turn")
        time.sleep(1)  # for the end of the answer to reach the recording
        answer = room.speaker_sound()
        agent.send_signal(signal.SIGINT)
        agent.wait(30)

    (turn,) = map(json.loads, out.read_text().splitlines())
    assert turn["route"] == "command"
    assert turn["changes"]["light.kitchen"]["state"] == "on"
    assert {"end_of_turn", "recognition", "first_sound", "total"} <= turn["timings_ms"].keys()
    words = asyncio.run(recogniser().transcribe(answer)).text.lower()
    # Piper says it differently each time, and Whisper often misses the short words at the end.
    assert "kitchen" in words and turn["reply"].endswith(" on.")
    assert "Traceback" not in err.read_text() and "--debug" not in err.read_text()

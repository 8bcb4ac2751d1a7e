"""With a program that others wrote: wyoming-satellite."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.support.hass import CACHE
from tests.support.room import running
from tests.support.speech import spoken
from tests.wyoming.parts import Air, at_16k, eventually, eventually_says, free_port
from voiceagent.core.audio import RATE
from voiceagent.frontends.wyoming.door import open_door

SATELLITE = Path(os.environ.get("VOICEAGENT_TEST_SATELLITE") or CACHE / "voiceagent-tests/wyoming-satellite")


@pytest.mark.skipif(
    not any(SATELLITE.glob("venv/lib/*/site-packages/wyoming_satellite")),
    reason="wyoming-satellite is not installed: run scripts/install-wyoming-satellite",
)
@pytest.mark.parametrize("wakes_itself", [False, True])
async def test_the_real_wyoming_satellite(house, stack, tmp_path, wakes_itself):
    air, played, detectors = Air(), tmp_path / "played", []
    address, microphone, wake = (f"127.0.0.1:{free_port()}" for _ in range(3))

    async def record(link):
        async for block in air.blocks():
            link.send_sound(block, RATE)

    async def detect(link):
        while True:
            if (await link.receive(60)).type == "detect":
                detectors.append(link)

    await stack.enter_async_context(open_door("microphone", microphone, (), record))
    await stack.enter_async_context(open_door("wake", wake, (), detect))
    command = [SATELLITE / "venv/bin/python", "-m", "wyoming_satellite", "--no-zeroconf", "--uri", f"tcp://{address}"]
    command += [
        "--mic-uri",
        f"tcp://{microphone}",
        "--snd-command",
        f"dd status=none oflag=append conv=notrunc of={played}",
    ]
    command += ["--wake-uri", f"tcp://{wake}"] if wakes_itself else []
    stack.enter_context(running(command, stderr=subprocess.DEVNULL))
    wake_word, request = spoken("Hey Jarvis."), spoken("Turn on the lights.")  # which holds up the loop
    app = await house({"Kitchen": address})
    await eventually(lambda: app.rooms and (detectors or not wakes_itself))
    if wakes_itself:
        detectors[-1].send("detection", name="hey_jarvis")
        await eventually(lambda: app.rooms[0].session.attention.open_until > 0)
    else:
        air.say(np.concatenate([np.zeros(RATE, np.float32), wake_word]))
    waits = len(detectors)
    air.say(np.pad(request, (RATE // 4, 0)))

    await eventually(lambda: app.home.devices["light.kitchen"].state == "on")
    await app.rooms[0].session.drain()
    await eventually(played.exists)
    await eventually_says(lambda: at_16k(played.read_bytes()), "done")
    await eventually(lambda: len(detectors) > waits or not wakes_itself)  # it waits for its wake word again

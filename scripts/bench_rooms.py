"""Times `voiceagent serve` with one satellite, and with eight of which two speak at once.

Every satellite streams all the time, so the server listens for each room's wake word. Beside the eight, a ninth has
stalled. Two speakers wake their rooms 1.3 s apart, since closer ones count as one, and then end their requests at the
same instant. Latency runs from there to the first sound of the answer at the satellite's socket.
"""

import asyncio
import json
import re
import socket
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

import numpy as np

from voiceagent.core.audio import RATE, Resampler
from voiceagent.core.config import VoiceConfig
from voiceagent.core.language import Language
from voiceagent.frontends.wyoming.door import artifact, open_door
from voiceagent.speech.voice import Voice

ROOMS = ["Kitchen", "Office", "Bedroom", "Hall", "Garage", "Study", "Attic", "Cellar"]
LEVELS = [22, 64, 35, 81, 47, 93, 28, 76, 52, 89, 33, 67, 44, 98, 26, 71]  # no answer's sound comes from the cache
BLOCK = 512
APART_S = 1.3
WAIT_S = 10


class Satellite:
    def __init__(self, area, *, stalls=False):
        self.area, self.stalls = area, stalls
        with socket.create_server(("127.0.0.1", 0)) as server:
            self.address = f"127.0.0.1:{server.getsockname()[1]}"
        self.unsaid = np.zeros(0, np.float32)
        self.ended_at = self.sounded_at = None
        self.said, self.is_done = "", asyncio.Event()
        self.is_quiet = asyncio.Event()

    async def attend(self, link):
        link.send("info", satellite=artifact(self.area))
        link.send("run-pipeline", start_stage="wake", end_stage="tts")
        if self.stalls:
            await asyncio.Event().wait()
        streaming = asyncio.create_task(self._stream(link))
        try:
            while event := await link.receive(60):
                if event.type == "ping":
                    link.send("pong")
                elif event.type == "synthesize":
                    self.said += event.data["text"]
                elif event.type == "audio-chunk" and self.ended_at:  # the cue after a wake word comes before that
                    self.sounded_at = self.sounded_at or time.monotonic()
                elif event.type == "audio-stop" and self.sounded_at:
                    self.is_quiet.set()
                if self.sounded_at and self.said.rstrip().endswith((".", "?")):
                    self.is_done.set()
        finally:
            streaming.cancel()

    async def ask(self, speech):
        """Milliseconds to the answer, or None if none came."""
        if self.sounded_at and not self.is_quiet.is_set():  # its last answer is still playing
            await asyncio.wait_for(self.is_quiet.wait(), WAIT_S)
            await asyncio.sleep(0.5)
        self.is_quiet.clear()
        self.unsaid, self.ended_at, self.sounded_at, self.said = speech, None, None, ""
        self.is_done.clear()
        await asyncio.wait([asyncio.create_task(self.is_done.wait())], timeout=len(speech) / RATE + WAIT_S)
        return self.sounded_at and (self.sounded_at - self.ended_at) * 1000

    async def _stream(self, link):
        hiss, due = np.random.default_rng(0), time.monotonic()
        while True:
            due += BLOCK / RATE
            await asyncio.sleep(due - time.monotonic())
            block, self.unsaid = self.unsaid[:BLOCK], self.unsaid[BLOCK:]
            if len(block) and not len(self.unsaid):
                self.ended_at = due - (BLOCK - len(block)) / RATE
            link.send_sound(np.pad(block, (0, BLOCK - len(block))) + hiss.normal(0, 3e-4, BLOCK), RATE)


def record(voice, text):
    sound = Resampler(voice.rate, RATE)(voice.synthesise_blocking(text), last=True) * 0.7
    return sound[: np.flatnonzero(np.abs(sound) > 0.02)[-1]]


def lay_out(wake, requests):
    """Each speaker's sound: the wake words in turn, and requests that end together."""
    length = int(((len(requests) - 1) * APART_S + 0.5) * RATE) + len(wake) + max(map(len, requests))
    sounds = [np.zeros(length, np.float32) for _ in requests]
    for index, (sound, request) in enumerate(zip(sounds, requests, strict=True)):
        start = int((index * APART_S + 0.3) * RATE)
        sound[start : start + len(wake)], sound[-len(request) :] = wake, request
    return sounds


async def start_server(stack, satellites):
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    areas = [*ROOMS, "Shed"]
    blinds = [  # the answer about a room's own light would name neither it nor its level
        {"id": f"cover.{a.lower()}", "name": f"{a} Blinds", "area": a, "state": "open", "attributes": {"position": 10}}
        for a in areas
    ]
    (folder / "home.yaml").write_text(json.dumps({"areas": [{"name": area} for area in areas], "devices": blinds}))
    config = 'data_dir = "data"\nhome.file = "home.yaml"\nllm.server = "off"\nstore.keyring = false\n'
    config += "console.enabled = false\n"
    for satellite in satellites:
        config += f'[[rooms]]\narea = "{satellite.area}"\nsatellite = "{satellite.address}"\n'
        await stack.enter_async_context(open_door("satellite", satellite.address, (), satellite.attend))
    (folder / "config.toml").write_text(config)
    command = [sys.executable, "-m", "voiceagent", "serve", "--config", folder / "config.toml"]
    pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": stack.enter_context((folder / "log").open("w"))}
    server = await asyncio.create_subprocess_exec(*command, **pipes)
    stack.push_async_callback(server.wait)
    stack.callback(lambda: server.returncode is None and server.terminate())
    async for line in server.stdout:
        if line.startswith(b"Ready"):
            return
    sys.exit(f"The server did not start:\n{(folder / 'log').read_text()}")


async def measure(name, satellites, rounds, wake):
    """`rounds` holds, for each speaker, the satellite, the level and the request."""
    latencies, crossed, wrong = [], 0, 0
    async with AsyncExitStack() as stack:
        await start_server(stack, satellites)
        await asyncio.sleep(1)
        for speakers in rounds:
            sounds = lay_out(wake, [request for _, _, request in speakers])
            for satellite in satellites:
                satellite.said = ""
            talking = [satellite for satellite, _, _ in speakers]
            latencies += filter(None, await asyncio.gather(*map(Satellite.ask, talking, sounds)))
            crossed += sum(bool(satellite.said) for satellite in satellites if satellite not in talking)
            for satellite, level, _ in speakers:
                words = set(re.findall(r"\w+", satellite.said))
                own = {satellite.area, str(level)}
                crossed += bool(words & {*ROOMS, *(str(other) for _, other, _ in speakers)} - own)
                if not own <= words:
                    wrong += 1
                    print(f"  {satellite.area}, asked for {level}%: {satellite.said!r}")
    median = statistics.median(latencies or [float("nan")])
    print(
        f"{name}: median {median:.0f} ms, slowest {max(latencies, default=0):.0f} ms, of {len(latencies)} answers; "
        f"{crossed} crossed, {wrong} wrong or missing"
    )
    return median, crossed + wrong


async def main():
    voice = Voice(VoiceConfig(), Language(), steady=True)
    wake = record(voice, "Hey Jarvis.")
    # The second request to each room rests on its own conversation.
    texts = [f"{'Set the blinds to' if at < 8 else 'Now make it'} {level} percent." for at, level in enumerate(LEVELS)]
    requests = [(level, record(voice, text)) for level, text in zip(LEVELS, texts, strict=True)]

    alone = Satellite(ROOMS[0])
    one, faults = await measure("One room", [alone], [[(alone, *asked)] for asked in requests[5:10]], wake)
    eight = [Satellite(area) for area in ROOMS]
    turns = [(eight[at % 8], *asked) for at, asked in enumerate(requests)]
    pairs = [turns[at : at + 2] for at in range(0, len(turns), 2)]
    many, more = await measure("Eight rooms, two at once", [*eight, Satellite("Shed", stalls=True)], pairs, wake)
    print(f"Ratio of the medians: {many / one:.2f} (at most 2 is wanted)")
    return 0 if many <= 2 * one and not faults + more else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))

"""A stand-in for an ESPHome voice device. It speaks the real wire protocol, and keeps the firmware's rules:

one controller, the others ignored in silence; a microphone that only runs while the pipeline listens; a player that
fetches a URL once and reports its end; and, with no player, a 16 KiB buffer for PCM.
"""

import asyncio
import base64
import io
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import av
import h11
import numpy as np
from aioesphomeapi import VoiceAssistantEventType, VoiceAssistantTimerEventType
from aioesphomeapi import api_pb2 as pb
from aioesphomeapi.core import MESSAGE_TYPE_TO_PROTO
from cryptography.exceptions import InvalidTag
from noise.connection import NoiseConnection

from voiceagent.core.audio import RATE, to_pcm

TYPE_OF = {proto: number for number, proto in MESSAGE_TYPE_TO_PROTO.items()}
WITH_PLAYER, WITH_SPEAKER = 1 | 4 | 8 | 16 | 32, 1 | 2 | 4 | 8
BLOCK = 512  # samples


async def until(condition, limit_s=30):
    async with asyncio.timeout(limit_s):
        while not (value := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    return value


@dataclass
class Fetch:
    url: str
    status: int = 0
    body: bytearray = field(default_factory=bytearray)
    is_whole: bool = False

    async def run(self, source="127.0.0.1"):
        parts, http = urlsplit(self.url), h11.Connection(h11.CLIENT)
        with suppress(OSError, h11.ProtocolError):
            reader, writer = await asyncio.open_connection(parts.hostname, parts.port, local_addr=(source, 0))
            try:
                writer.write(http.send(h11.Request(method="GET", target=parts.path, headers=[("Host", "x")])))
                while not isinstance(event := http.next_event(), h11.EndOfMessage | h11.ConnectionClosed):
                    if event is h11.NEED_DATA:
                        http.receive_data(await reader.read(65536))
                    elif isinstance(event, h11.Response):
                        self.status = event.status_code
                    else:
                        self.body += event.data
                self.is_whole = self.status == 200
            finally:
                writer.close()
        return self

    def decoded(self):
        """The codec, rate and channels, and the sound at 16 kHz."""
        with av.open(io.BytesIO(self.body)) as file:
            stream, to_mono, blocks = file.streams.audio[0], av.AudioResampler("flt", "mono", RATE), []
            for frame in file.decode(stream):
                blocks += [block.to_ndarray()[0] for block in to_mono.resample(frame)]
            return (stream.codec_context.name, stream.rate, stream.channels), np.concatenate(blocks)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


class Wire:
    def __init__(self, reader, writer):
        self.reader, self.writer, self.noise = reader, writer, None

    async def shake_hands(self, key):
        if await self.reader.readexactly(1) != b"\1":
            self._refuse(b"Bad indicator byte")
        await self.reader.readexactly(2)
        self._frame(b"\1stand-in\0")
        noise = NoiseConnection.from_name(b"Noise_NNpsk0_25519_ChaChaPoly_SHA256")
        noise.set_as_responder()
        noise.set_psks(base64.b64decode(key))
        noise.set_prologue(b"NoiseAPIInit\0\0")
        noise.start_handshake()
        try:
            noise.read_message((await self._next_frame())[1:])
        except InvalidTag:
            self._refuse(b"Handshake MAC failure")
        self._frame(b"\0" + noise.write_message())
        self.noise = noise

    async def receive(self):
        if self.noise:
            plain = self.noise.decrypt(await self._next_frame())
            kind, data = int.from_bytes(plain[:2]), plain[4:]
        else:
            if await self.reader.readexactly(1) != b"\0":
                self.writer.write(b"\0Bad indicator byte")
                raise ConnectionError
            length, kind = await self._varint(), await self._varint()
            data = await self.reader.readexactly(length)
        return MESSAGE_TYPE_TO_PROTO[kind].FromString(data)

    def send(self, message):
        kind, data = TYPE_OF[type(message)], message.SerializeToString()
        if self.writer.is_closing():
            return
        if self.noise:
            self._frame(self.noise.encrypt(kind.to_bytes(2) + len(data).to_bytes(2) + data))
        else:
            self.writer.write(b"\0" + varint(len(data)) + varint(kind) + data)

    def _refuse(self, why):
        self._frame(b"\1" + why)
        raise ConnectionError

    def _frame(self, data):
        self.writer.write(b"\1" + len(data).to_bytes(2) + data)

    async def _next_frame(self):
        return await self.reader.readexactly(int.from_bytes((await self.reader.readexactly(3))[1:]))

    async def _varint(self):
        [byte] = await self.reader.readexactly(1)
        return byte if byte < 128 else byte & 127 | await self._varint() << 7


class Device:
    def __init__(self, key=None, features=WITH_PLAYER, container="flac", has_wake_word=True):
        self.key, self.features, self.container, self.has_wake_word = key, features, container, has_wake_word
        self.controller = None
        self.state = "idle"
        self.timers = {}
        self._wires, self._tasks = set(), set()
        self._playing = self._music = None
        self._to_say = np.zeros(0, np.float32)
        self._url, self._streams_the_reply, self._continues = "", False, False
        self.forget()

    def forget(self):
        self.events, self.timer_events, self.announcements, self.speech, self.music = [], [], [], [], []
        self.pcm, self.overflowed, self._pcm_ends_at = bytearray(), False, 0.0
        self.is_stalled = False
        self.lag_s = 0.0  # as over poor Wi-Fi
        self.reports_silent_runs = False  # as finished announcements, which linux-voice-assistant does

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._attend, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        self._spawn(self._microphone())
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.restart()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def restart(self):
        for wire in self._wires:
            wire.writer.transport.abort()
        self.timers.clear()
        self._let_go()

    def say(self, sound, wake_word="Okay Nabu"):
        """With the wake word "" its button is pressed. With None, the words wait for the microphone to open."""
        self._to_say = np.pad(sound, (RATE // 4, 0))
        if wake_word is not None:
            self._start(wake_word)

    def press_stop(self):
        self._continues, self._to_say = False, self._to_say[:0]
        if self.state == "speaking":
            self._playing.cancel()
            self.send(pb.VoiceAssistantAnnounceFinished(success=True))
        elif self.state != "idle":
            self.send(pb.VoiceAssistantRequest(start=False))
        self.state = "idle"

    def drop_the_sound(self):
        """Without a word, as linux-voice-assistant does when its bell strikes again."""
        self._playing.cancel()
        self.state = "idle"

    def send(self, message, wire=None):
        if (wire := wire or self.controller) and self.lag_s:
            asyncio.get_running_loop().call_later(self.lag_s, wire.send, message)
        elif wire:
            wire.send(message)

    def got(self, name):
        return [data for event, data in self.events if event == name]

    def _spawn(self, work):
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    def _let_go(self):
        self.controller, self.state, self._continues, self._to_say = None, "idle", False, self._to_say[:0]
        for task in filter(None, (self._playing, self._music)):
            task.cancel()

    def _start(self, wake_word=""):
        self.state = "starting"
        self.send(pb.VoiceAssistantRequest(start=True, flags=1, wake_word_phrase=wake_word))

    async def _microphone(self):
        due = time.monotonic()
        while True:
            due += BLOCK / RATE
            await asyncio.sleep(due - time.monotonic())
            if self.state == "listening" and not self.is_stalled:
                block, self._to_say = self._to_say[:BLOCK], self._to_say[BLOCK:]
                self.send(pb.VoiceAssistantAudio(data=to_pcm(np.pad(block, (0, BLOCK - len(block))))))

    async def _attend(self, reader, writer):
        self._wires.add(wire := Wire(reader, writer))
        try:
            with suppress(ConnectionError, asyncio.IncompleteReadError):
                if self.key:
                    await wire.shake_hands(self.key)
                while True:
                    self._take(wire, await wire.receive())
        finally:
            self._wires.discard(wire)
            if self.controller is wire:
                self._let_go()
            writer.close()

    def _take(self, wire, message):
        match message:
            case pb.HelloRequest():
                wire.send(pb.HelloResponse(api_version_major=1, api_version_minor=12, name="stand-in"))
            case pb.PingRequest():
                wire.send(pb.PingResponse())
            case pb.DeviceInfoRequest():
                self.send(pb.DeviceInfoResponse(name="stand-in", voice_assistant_feature_flags=self.features), wire)
            case pb.ListEntitiesRequest():
                if self.features & 16:
                    formats = [
                        {"format": self.container, "sample_rate": 48_000, "num_channels": 2 - kind, "purpose": kind}
                        for kind in (0, 1)
                    ]
                    wire.send(pb.ListEntitiesMediaPlayerResponse(key=7, name="Player", supported_formats=formats))
                wire.send(pb.ListEntitiesDoneResponse())
            case pb.SubscribeVoiceAssistantRequest(subscribe=True):
                self.controller = self.controller or wire
            case pb.VoiceAssistantConfigurationRequest():
                words = {
                    "available_wake_words": [{"id": "nabu", "wake_word": "Okay Nabu"}],
                    "active_wake_words": ["nabu"],
                    "max_active_wake_words": 1,
                }
                is_told = wire is self.controller and self.has_wake_word
                wire.send(pb.VoiceAssistantConfigurationResponse(**(words if is_told else {})))
            case pb.MediaPlayerCommandRequest():
                if self._music:
                    self._music.cancel()
                if message.has_media_url:
                    self.music.append(Fetch(message.media_url))
                    self._music = self._spawn(self.music[-1].run())
            case _ if wire is not self.controller:
                pass
            case pb.VoiceAssistantResponse() if self.state == "starting":
                self.state = "listening"
            case pb.VoiceAssistantEventResponse():
                name = VoiceAssistantEventType(message.event_type).name.removeprefix("VOICE_ASSISTANT_")
                self._event(name, {item.name: item.value for item in message.data})
            case pb.VoiceAssistantAudio():
                now = time.monotonic()
                self._pcm_ends_at = max(self._pcm_ends_at, now) + len(message.data) / 2 / RATE
                self.overflowed |= (self._pcm_ends_at - now) * 2 * RATE > 16 * 1024
                self.pcm += message.data
            case pb.VoiceAssistantAnnounceRequest():
                self.announcements.append(message)
                self._continues = message.start_conversation
                self._play(message.media_id)
            case pb.VoiceAssistantTimerEventResponse():
                name = VoiceAssistantTimerEventType(message.event_type).name.rpartition("_")[2]
                self.timer_events.append(name)
                self.timers[message.timer_id] = message
                if name in ("CANCELLED", "FINISHED"):
                    del self.timers[message.timer_id]

    def _event(self, name, data):
        self.events.append((name, data))
        match name:
            case "RUN_START":
                self._url, self._streams_the_reply = data.get("url", ""), False
            case "STT_VAD_END":
                self.state = "thinking"
            case "INTENT_PROGRESS" if data.get("tts_start_streaming") == "1" and self.features & 16:
                self._streams_the_reply = True
                self._play(self._url)
            case "INTENT_END":
                self._continues = data.get("continue_conversation") == "1"
            case "TTS_END":
                self.state = "speaking"
                if self.features & 16 and not self._streams_the_reply:
                    self._play(data["url"])
            case "TTS_STREAM_END":
                self._finish()
            case "RUN_END" if self.state in ("starting", "listening", "thinking"):
                self.state = "idle"
                if self.reports_silent_runs:
                    self.send(pb.VoiceAssistantAnnounceFinished())
            case "ERROR" if self.state != "idle":
                self.send(pb.VoiceAssistantRequest(start=False))
                self.state = "idle"

    def _play(self, url):
        async def play(fetch):
            fetching = asyncio.ensure_future(fetch.run())
            try:
                with suppress(TimeoutError):  # the firmware gives up on what has not begun in 2 s
                    await until(lambda: fetch.body, 2)
                    await fetching
                    await asyncio.sleep(0.3)  # what is left in its buffer
            finally:
                fetching.cancel()
            self.send(pb.VoiceAssistantAnnounceFinished(success=True))
            self._finish()

        self.state = "speaking"
        self.speech.append(Fetch(url))
        self._playing = self._spawn(play(self.speech[-1]))

    def _finish(self):
        def next_state():
            self.state = "idle"
            if self._continues:
                self._start()

        asyncio.get_running_loop().call_later(max(0, self._pcm_ends_at - time.monotonic()), next_state)

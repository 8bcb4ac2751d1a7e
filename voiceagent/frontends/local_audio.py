"""This machine's microphone and speaker, through PortAudio."""

import asyncio
import ctypes
import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Literal, Self

import numpy as np

from voiceagent.audio import RATE, Resampler, Samples
from voiceagent.config import AudioConfig
from voiceagent.errors import UserError

log = logging.getLogger(__name__)

BLOCK_S = 0.016
LATENCY_S = 0.048  # any less, and sound drops out while the engines keep every core busy
MICROPHONE_BACKLOG_S = 10

Kind = Literal["input", "output"]
_NAMES = {"input": "microphone", "output": "speaker"}


class NoAudioDevice(UserError):
    pass


class Microphone:
    """An endless stream of 16 kHz mono samples. A reader that falls far behind loses the oldest."""

    def __init__(self, rate: int) -> None:
        self._resample = Resampler(rate, RATE)
        self._blocks: deque[Samples] = deque(maxlen=round(MICROPHONE_BACKLOG_S / BLOCK_S))
        self._arrived = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Samples:
        self._loop = asyncio.get_running_loop()
        await asyncio.sleep(0)  # a backlog must not starve other tasks
        while not self._blocks:
            self._arrived.clear()
            await self._arrived.wait()
        return self._resample(self._blocks.popleft())

    def take(self, block: Samples, *_: object) -> None:
        """Called on PortAudio's thread. Sound from before the first read is not kept."""
        if self._loop:
            self._blocks.append(block.mean(axis=1))
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._arrived.set)


class LocalSpeaker:
    """The `Speaker` of conversation/playback.py. Its stream never stops, so a reply does not wait for it to start."""

    def __init__(self, rate: int) -> None:
        self.latency_s = LATENCY_S
        self._rate = rate
        self._queue: deque[Samples] = deque()  # playback keeps at most two chunks here
        self._lock = threading.Lock()
        self._paused = False
        self._last_sound_at = -math.inf

    @property
    def queued_s(self) -> float:
        with self._lock:
            return sum(map(len, self._queue)) / self._rate

    @property
    def silent_for_s(self) -> float:
        return time.monotonic() - self._last_sound_at

    def write(self, samples: Samples, rate: int) -> None:
        samples = Resampler(rate, self._rate)(samples, last=True)
        with self._lock:
            self._queue.append(samples)

    def pause(self) -> None:
        self._paused = True

    def resume(self) -> None:
        self._paused = False

    def clear(self) -> None:
        with self._lock:
            self._queue.clear()
        self._paused = False

    def fill(self, block: Samples, *_: object) -> None:
        """Called on PortAudio's thread. Every channel gets the same sound."""
        filled = 0
        with self._lock:
            while self._queue and not self._paused and filled < len(block):
                samples = self._queue.popleft()
                count = min(len(samples), len(block) - filled)
                block[filled : filled + count] = samples[:count, np.newaxis]
                filled += count
                if count < len(samples):
                    self._queue.appendleft(samples[count:])
        block[filled:] = 0
        if filled:
            self._last_sound_at = time.monotonic()


@contextmanager
def open_microphone(config: AudioConfig) -> Iterator[Microphone]:
    device = _find("input", config.input_device)
    microphone = Microphone(round(device["default_samplerate"]))
    with _stream("input", device, microphone.take):
        yield microphone


@contextmanager
def open_speaker(config: AudioConfig) -> Iterator[LocalSpeaker]:
    device = _find("output", config.output_device)
    speaker = LocalSpeaker(round(device["default_samplerate"]))
    with _stream("output", device, speaker.fill) as stream:
        speaker.latency_s = stream.latency
        yield speaker


def _sounddevice() -> Any:
    try:
        import sounddevice
    except OSError:
        raise NoAudioDevice(
            "There is no sound, because the PortAudio library is missing. "
            "Install it: `sudo apt install libportaudio2` on Debian, Ubuntu or Raspberry Pi OS."
        ) from None
    except Exception as error:  # its own error class, which a failed import leaves out of reach
        raise NoAudioDevice(f"PortAudio could not start ({error}). Check that the sound server is running.") from None
    _quieten_alsa()
    return sounddevice


@cache
def _quieten_alsa() -> object:
    """ALSA prints each underrun on the terminal, such as the harmless ones while models load. Log them instead."""
    signature = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int, ctypes.c_char_p)
    handler = signature(lambda _file, _line, function: log.debug("ALSA reported a problem in %s", function))
    with suppress(OSError):  # not Linux
        ctypes.CDLL("libasound.so.2").snd_lib_error_set_handler(handler)
    return handler  # the cache keeps it alive


def _find(kind: Kind, wanted: str | int | None) -> dict[str, Any]:
    sounddevice = _sounddevice()
    try:
        return dict(sounddevice.query_devices(wanted, kind))
    except (sounddevice.PortAudioError, ValueError, OverflowError):
        name, key = _NAMES[kind], f"audio.{kind}_device"
        found = [f'{d["index"]} "{d["name"]}"' for d in sounddevice.query_devices() if d[f"max_{kind}_channels"]]
        if not found:
            raise NoAudioDevice(f"No {name} was found. Connect one, and check that the sound server runs.") from None
        cause = f"There is no default {name}" if wanted is None else f'No single {name} matches "{wanted}"'
        raise NoAudioDevice(f"{cause}. Set {key} in the config to one of: {', '.join(found)}.") from None


@contextmanager
def _stream(kind: Kind, device: dict[str, Any], callback: Callable[..., None]) -> Iterator[Any]:
    stream = _start(kind, device, callback)
    try:
        yield stream
    finally:
        stream.abort()  # stop() would wait for the sound that is still buffered
        stream.close()


def _start(kind: Kind, device: dict[str, Any], callback: Callable[..., None]) -> Any:
    sounddevice = _sounddevice()
    stream_class = sounddevice.InputStream if kind == "input" else sounddevice.OutputStream
    rate, most = round(device["default_samplerate"]), device[f"max_{kind}_channels"]
    problem = None
    # Sound servers offer dozens of channels and mix for us. Bare hardware may take only its own number.
    for channels in sorted({1, min(2, most), most}):
        stream = None
        try:
            stream = stream_class(
                device=device["index"],
                samplerate=rate,
                channels=channels,
                dtype="float32",
                blocksize=round(rate * BLOCK_S),
                latency=LATENCY_S,
                callback=callback,
            )
            stream.start()
        except sounddevice.PortAudioError as error:
            problem = error
            if stream:
                stream.close()
        else:
            log.debug("Opened %s at %d Hz with %d channel(s)", device["name"], rate, channels)
            return stream
    raise NoAudioDevice(
        f'The {_NAMES[kind]} "{device["name"]}" could not be opened ({problem}). '
        f"Close any program that is using it, or set audio.{kind}_device in the config to another."
    )


class SilentSpeaker:
    """Stands in where there is a microphone but no speaker."""

    latency_s = queued_s = 0.0
    silent_for_s = math.inf

    def write(self, samples: Samples, rate: int) -> None: ...
    def pause(self) -> None: ...
    def resume(self) -> None: ...
    def clear(self) -> None: ...

"""The built-in player's sound, sent to a device's media player as one stream at a one-time address."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from voiceagent.frontends.esphome.connection import Connection
from voiceagent.frontends.esphome.listener import Outlet, Stream
from voiceagent.home.music.channel import Channel

AHEAD_S = 1.5  # a change of track or volume is heard this late
BLOCK_S = 0.1
FETCHED_WITHIN_S = 10.0
GAP_S = 3.0  # between tracks, or while a station stalls


async def relay_music(device: Connection, outlet: Outlet, channel: Channel, pause: Callable[[], None]) -> None:
    """`pause` tells the player that the device has stopped taking its sound."""
    device.on_player_paused = pause
    while True:
        if not channel.is_sounding:
            await asyncio.sleep(BLOCK_S)
            continue
        with outlet.offer(device.music_format) as stream:
            device.play(stream.url)
            with suppress(TimeoutError):
                async with asyncio.timeout(FETCHED_WITHIN_S):
                    await stream.fetched.wait()
                await _pour(channel, stream)
            if stream.is_broken or not stream.fetched.is_set():
                pause()
            elif not channel.is_sounding:
                device.play(None)


async def _pour(channel: Channel, stream: Stream) -> None:
    now, count = asyncio.get_running_loop().time, int(BLOCK_S * channel.rate)
    ends_at = sounds_until = now()
    while not (channel.is_paused or stream.is_broken) and now() < sounds_until + GAP_S:
        channel.is_lowered = False  # the device does that itself, and at once
        samples = channel.take(count, under_speech=False) if ends_at < now() + AHEAD_S else None
        if samples is None and ends_at > now() + AHEAD_S / 3:
            await asyncio.sleep(BLOCK_S / 2)
            continue
        stream.write(np.zeros(count, np.float32) if samples is None else samples)
        ends_at = max(ends_at, now()) + BLOCK_S
        sounds_until = sounds_until if samples is None else ends_at

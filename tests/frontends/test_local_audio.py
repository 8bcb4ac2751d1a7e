import asyncio
import subprocess
import sys

import numpy as np
import pytest

from tests.support.room import open_room
from voiceagent.audio import RATE
from voiceagent.frontends.local_audio import BLOCK_S, MICROPHONE_BACKLOG_S, LocalSpeaker, Microphone

OPEN = """
import sys
from voiceagent.config import AudioConfig
from voiceagent.frontends import local_audio
try:
    with getattr(local_audio, sys.argv[1])(AudioConfig(input_device="gramophone", output_device=9999)):
        pass
except local_audio.NoAudioDevice as error:
    print(error)
"""


def test_the_speaker_joins_chunks_pauses_and_clears():
    speaker, block = LocalSpeaker(RATE), np.ones((4, 2), np.float32)

    def next_block():
        speaker.fill(block)
        assert (block[:, 0] == block[:, 1]).all()
        return block[:, 0].tolist()

    speaker.write(np.array([1, 2, 3], np.float32), RATE)
    speaker.write(np.arange(4, 20, dtype=np.float32), RATE)
    assert next_block() == [1, 2, 3, 4]
    speaker.pause()
    assert next_block() == [0, 0, 0, 0]
    speaker.resume()
    assert next_block() == [5, 6, 7, 8]
    assert speaker.queued_s == 11 / RATE
    speaker.pause()
    speaker.clear()
    speaker.write(np.array([1], np.float32), RATE)
    assert next_block() == [1, 0, 0, 0]


async def test_the_microphone_gives_16_khz_mono_and_keeps_a_bounded_backlog():
    microphone, samples = Microphone(48_000), []
    first = asyncio.ensure_future(anext(microphone))
    await asyncio.sleep(0)
    for _ in range(round(3 * MICROPHONE_BACKLOG_S / BLOCK_S)):
        microphone.take(np.full((round(48_000 * BLOCK_S), 2), [0.0, 0.5], np.float32))
    samples.append(await first)
    with pytest.raises(TimeoutError):
        while True:
            samples.append(await asyncio.wait_for(anext(microphone), 0.5))
    sound = np.concatenate(samples)
    assert len(sound) / RATE == pytest.approx(MICROPHONE_BACKLOG_S, abs=0.1)
    assert np.median(sound) == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(("opener", "key"), [("open_microphone", "input_device"), ("open_speaker", "output_device")])
def test_an_unknown_device_names_the_setting_and_the_choices(opener, key):
    with open_room() as room:
        result = subprocess.run([sys.executable, "-c", OPEN, opener], env=room.env, capture_output=True, text=True)
    assert f"audio.{key}" in result.stdout and '"pulse"' in result.stdout, result.stderr

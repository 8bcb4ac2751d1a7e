import asyncio

import numpy as np
import pytest

from tests.support.clock import on_virtual_clock
from voiceagent.frontends.esphome.speaker import Speech


@pytest.mark.parametrize(("length_s", "is_whole", "left_s"), [(0.75, True, 0), (0.75, False, 0.25), (1.5, True, 1)])
@on_virtual_clock
async def test_a_reply_too_short_to_fill_a_players_buffer_is_ended_at_once(length_s, is_whole, left_s):
    speech = Speech(8000, ahead_s=2, lead_s=0.5, is_prompt=True)
    speech.is_whole = lambda: is_whole
    speech.add(np.ones(int(length_s * 8000), np.float32), 8000)
    assert speech.queued_s == length_s  # so that the next chunk is not held back until the device has come
    pouring = asyncio.create_task(speech.pour(lambda _: None, lambda: True))
    await asyncio.sleep(0)
    assert speech.queued_s == pytest.approx(left_s, abs=0.01)
    pouring.cancel()

"""Makes the sound of how replies most often start, so that the first command for a device is as quick as the second."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from voiceagent.actions.phrasing import capitalised, name_of
from voiceagent.conversation.chunker import SHORTEST_PHRASE, Chunker
from voiceagent.conversation.room import Room
from voiceagent.core.language import Language
from voiceagent.home.home import Home
from voiceagent.home.traits import is_lamp, is_setting

if TYPE_CHECKING:
    from voiceagent.speech.voice import Voice

MAX_DEVICES = 40  # their names take a third of the voice's room for recent phrases
WAIT_S = 1
MAX_WAITS = 120


def commonest(home: Home, language: Language) -> list[str]:
    """A longer reply about a device is cut after its name, if that is a phrase. Lamps are asked for most."""
    chunker = Chunker(language)
    devices = [device for device in home.devices.values() if device.can_be("on") and not is_setting(device)]
    names = [capitalised(name_of(device, language)) for device in sorted(devices, key=is_lamp, reverse=True)]
    names = [name for name in names if len(name.split()) >= SHORTEST_PHRASE]
    done = (chunker.feed(language.say("home.done")) + chunker.flush())[0]
    return list(dict.fromkeys([done, *names[:MAX_DEVICES]]))


async def prepare(texts: Sequence[str], voice: Voice, rooms: Sequence[Room]) -> None:
    """It gives way to any turn, and gives up in a room that never falls quiet."""
    unmade, waits = list(texts), 0
    while unmade and waits < MAX_WAITS:
        if all(room.session.is_idle for room in rooms):
            await voice.synthesise(unmade.pop(0))
        else:
            waits += 1
            await asyncio.sleep(WAIT_S)

"""`voiceagent satellite`. It imports neither the app nor an engine, so that a small Pi can run it."""

import socket
from contextlib import closing

from voiceagent.background import in_background
from voiceagent.config import Config
from voiceagent.frontends.local_audio import LocalAudio
from voiceagent.frontends.portaudio import NoAudioDevice
from voiceagent.frontends.wyoming.door import open_door
from voiceagent.frontends.wyoming.satellite import Satellite
from voiceagent.speech.wake import WakeWord

DEFAULT_ADDRESS = "127.0.0.1:10700"


async def satellite(config: Config) -> None:
    wake = WakeWord(config.wake.word) if config.wake.enabled else None
    address, allowed = config.satellite.listen or DEFAULT_ADDRESS, config.satellite.allow
    with closing(LocalAudio(config.audio)) as audio:
        audio.open_microphone()
        try:
            audio.open_speaker()
        except NoAudioDevice as error:
            print(f"{error}\nRequests are carried out, but not answered aloud.", flush=True)
        await in_background(audio.load)
        here = Satellite(socket.gethostname(), config.area, wake, audio.speaker, cancels_echo=not audio.hears_itself)
        async with open_door("satellite", address, allowed, here.attend):
            for_what = f' for "{wake.phrase}"' if wake else ""
            who = ", ".join(allowed) or "this machine only"
            print(f"Listening{for_what}, as a satellite on {address} for {who}. Ctrl-C ends.", flush=True)
            await here.listen(audio.sound(lambda: here.is_asleep))

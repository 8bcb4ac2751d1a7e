"""One run of a device's pipeline, from its wake word to the end of the reply, in the events that it expects."""

import asyncio
from contextlib import ExitStack

from voiceagent.frontends.esphome.connection import Connection
from voiceagent.frontends.esphome.listener import Outlet

MAX_TEXT = 400  # the firmware shows no more


class Run:
    """Each step is sent once, and nothing after the end."""

    def __init__(self, device: Connection, outlet: Outlet, *, is_follow_up: bool) -> None:
        self.is_follow_up = is_follow_up
        self.began_at = asyncio.get_running_loop().time()
        self.is_admitted = is_follow_up  # it has won the wake word
        self.has_reply = False
        self.words = ""
        self._device = device
        self._sent: set[str] = set()
        self._offer = ExitStack()
        self.stream = self._offer.enter_context(outlet.offer(device.speech_format))

    @property
    def is_listening(self) -> bool:
        return not self._sent & {"STT_VAD_END", "RUN_END"}

    def has_sent(self, event: str) -> bool:
        return event in self._sent

    def send(self, event: str, **data: str) -> None:
        if not self._sent & {event, "RUN_END"}:
            self._sent.add(event)
            self._device.send(event, **data)

    def begin(self) -> None:
        self.send("RUN_START", url=self.stream.url)
        self.send("STT_START")

    def stop_listening(self) -> None:
        """This cannot be taken back."""
        self.send("STT_VAD_END")
        self.send("STT_END", text=self.words[:MAX_TEXT])
        self.send("INTENT_START")

    def end(self, error: str = "") -> None:
        if error:
            self.send("ERROR", code=error, message=error)
        self.send("RUN_END")
        self._offer.close()

    def abandon(self) -> None:
        """The device has begun another, which an end would stop."""
        self._sent.add("RUN_END")
        self._offer.close()

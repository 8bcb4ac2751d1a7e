"""One browser's socket. For as long as it is open, that browser is a room.

A tab that names itself has the same room ID each time it connects, and finds its conversation again.
"""

import asyncio
import logging
from contextlib import suppress
from hashlib import sha256
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from voiceagent.core.errors import UserError
from voiceagent.core.masking import mask
from voiceagent.frontends.console.access import SOCKET_PROTOCOL
from voiceagent.frontends.console.endpoint import AppHub, Body, problem_in
from voiceagent.frontends.console.hub import Hub
from voiceagent.frontends.console.outbox import Outbox
from voiceagent.frontends.console.sound import BrowserMicrophone, BrowserSpeaker

log = logging.getLogger(__name__)
MAX_BROWSERS = 16
MAX_MESSAGE_BYTES = 65_536
SEND_WAIT_S = 10
_TRY_LATER = 1013


class Audio(Body):
    type: Literal["audio"]
    speaker: bool
    microphone_rate: Annotated[int, Field(ge=8000, le=192_000)] | None = None
    echo_cancelled: bool = False


class Played(Body):
    type: Literal["played"]
    epoch: int
    seconds: float


_MESSAGE: TypeAdapter[Audio | Played] = TypeAdapter(Annotated[Audio | Played, Field(discriminator="type")])


async def serve_browser(hub: AppHub, socket: WebSocket) -> None:
    await socket.accept(SOCKET_PROTOCOL if SOCKET_PROTOCOL in socket.scope["subprotocols"] else None)
    tab = socket.query_params.get("tab")
    room_id = sha256(tab.encode()).hexdigest()[:16] if tab else None
    await hub.drop_removed_documents()
    await hub.vacate(room_id)
    if len(hub.browsers) >= MAX_BROWSERS:
        await socket.close(_TRY_LATER, f"{MAX_BROWSERS} browsers are connected already. Close one.")
        return
    await _Browser(hub, socket, room_id).run()
    with suppress(TimeoutError, RuntimeError, WebSocketDisconnect):
        async with asyncio.timeout(1):
            await socket.close()


class _Browser:
    def __init__(self, hub: Hub, socket: WebSocket, room_id: str | None) -> None:
        self._hub = hub
        self._socket = socket
        self._outbox = Outbox()
        self._speaker = BrowserSpeaker(self._outbox)
        self._microphone: BrowserMicrophone | None = None
        self._conversing: asyncio.Task[None] | None = None
        asked = socket.query_params.get("area")
        area = hub.parts.home.find_area(asked) if asked else None
        self._feed = hub.open_room(area.name if area else hub.parts.config.area, self._outbox, room_id)

    async def run(self) -> None:
        hub, outbox, parts = self._hub, self._outbox, self._hub.parts
        tasks = [asyncio.create_task(work) for work in (self._read(), self._write(), outbox.ended.wait())]
        try:
            outbox.put(
                {
                    "type": "hello",
                    "room": self._feed.id,
                    "resumed": self._feed.is_resumed,
                    "rooms": [feed.snapshot() for feed in (self._feed, *hub.shared())],
                    "name": parts.config.persona.name,
                    "language": parts.language.code,
                    "areas": sorted(parts.home.areas),
                    "demo": parts.home.demo,
                    "budgets_ms": dict(parts.config.budgets_ms),
                }
            )
            hub.browsers.add(outbox)
            hub.review_soon()
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            with suppress(WebSocketDisconnect, TimeoutError):
                done.pop().result()
        finally:
            outbox.ended.set()
            hub.browsers.discard(outbox)
            for task in tasks:
                task.cancel()
            try:
                await asyncio.gather(*tasks, return_exceptions=True)
                await self._fall_silent()
            finally:
                parts.close_room(self._feed.room.session)

    async def _write(self) -> None:
        while True:
            data = await self._outbox.get()
            async with asyncio.timeout(SEND_WAIT_S):
                await (self._socket.send_text(data) if isinstance(data, str) else self._socket.send_bytes(data))

    async def _read(self) -> None:
        while (frame := await self._socket.receive())["type"] == "websocket.receive":
            if (text := frame.get("text")) is not None:
                await self._take(text)
            elif self._microphone:
                self._microphone.feed(frame["bytes"])
            await asyncio.sleep(0)  # a flood must not starve other rooms

    async def _take(self, text: str) -> None:
        try:
            message = _MESSAGE.validate_json(text)
        except ValidationError as error:
            self._outbox.put({"type": "error", "error": problem_in(error.errors())})
            return
        if isinstance(message, Played):
            self._speaker.played(message.epoch, message.seconds)
            return
        if self._microphone:
            self._microphone.close()
        self._microphone = BrowserMicrophone(message.microphone_rate) if message.microphone_rate else None
        is_speaking = self._conversing is not None and not self._conversing.done()
        if self._microphone or message.speaker != is_speaking:  # to close the microphone must not cut off the answer
            await self._fall_silent()
            if self._microphone or message.speaker:
                self._conversing = asyncio.create_task(self._converse(self._microphone, not message.echo_cancelled))

    async def _converse(self, microphone: BrowserMicrophone | None, hears_itself: bool) -> None:
        parts = self._hub.parts
        try:
            voice, recogniser = await parts.voice(), await parts.recogniser() if microphone else None
            sound = microphone.sound() if microphone else None
            await self._feed.room.session.converse(sound, self._speaker, recogniser, voice, hears_itself=hears_itself)
        except Exception as error:
            if not isinstance(error, UserError):
                log.exception("A browser's sound failed")
            why = mask(str(error)) if isinstance(error, UserError) else "Sound failed. The log has the reason."
            self._outbox.put({"type": "error", "error": why})

    async def _fall_silent(self) -> None:
        if conversing := self._conversing:
            conversing.cancel()
            await asyncio.wait([conversing])
            self._conversing = None
            self._feed.set_state("idle")

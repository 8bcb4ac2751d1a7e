"""One authenticated WebSocket to Home Assistant. Requests run side by side, and events arrive in order."""

import asyncio
import itertools
import json
import logging
import os
import socket
import ssl
import struct
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode
from websockets.protocol import State

from voiceagent.core.errors import UserError
from voiceagent.home.hass.server import NEW_TOKEN, Server
from voiceagent.home.link import Lost, NotSent
from voiceagent.home.reconnect import Rejected

log = logging.getLogger(__name__)
Json = dict[str, Any]

OPEN_TIMEOUT_S = 5.0
ANSWER_TIMEOUT_S = 30.0
PING_EVERY_S = 2.0
PING_TIMEOUT_S = 5.0
QUIET_S = 0.5  # after this long without a message, the server must show that it is there before it gets a command
PROBE_TIMEOUT_S = 1.0
MAX_MESSAGE_MB = 64  # all states come in one message, at about 0.5 kB each
LARGE_MESSAGE = 100_000
_SILENT = logging.Logger("websockets", logging.CRITICAL + 1)  # its debug log would show the token


class Failed(Exception):
    """Home Assistant answered a request with an error."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Connection:
    def __init__(self, websocket: ClientConnection, server: Server) -> None:
        self._websocket = websocket
        self._server = server
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Json | None]] = {}
        self._listeners: dict[int, Callable[[Json], None]] = {}
        self._heard_at = time.monotonic()
        self._listening = True

    async def ask(self, command: str, **fields: object) -> Any:
        """The result of a request. Raises NotSent, Lost or Failed."""
        return await self._exchange(next(self._ids), {"type": command, **fields})

    async def ask_within(self, timeout_s: float | None, command: str, **fields: object) -> Any:
        return await self._exchange(next(self._ids), {"type": command, **fields}, timeout_s)

    async def subscribe(self, event_type: str, listener: Callable[[Json], None]) -> None:
        number = next(self._ids)
        self._listeners[number] = listener
        await self._exchange(number, {"type": "subscribe_events", "event_type": event_type})

    async def probe(self) -> None:
        """Raises NotSent if the server has stalled: a command would wait in its socket, and fire when it wakes."""
        if time.monotonic() - self._heard_at > QUIET_S:
            try:
                await self._exchange(next(self._ids), {"type": "ping"}, PROBE_TIMEOUT_S)
            except (Lost, Failed):
                raise NotSent from None

    async def listen(self) -> None:
        """Deliver answers and events. Ends by raising a UserError."""
        try:
            while True:
                message = await _receive(self._websocket)
                self._heard_at = time.monotonic()
                self._deliver(message)
        except ConnectionClosed as closed:
            raise UserError(_why_closed(closed, self._server)) from None
        finally:
            self._listening = False
            for answer in self._waiting.values():
                if not answer.done():
                    answer.set_result(None)

    async def _exchange(self, number: int, request: Json, timeout_s: float | None = None) -> Any:
        # IDs must arrive in rising order, so nothing may be awaited between taking one and sending it.
        if not self._listening or self._websocket.state is not State.OPEN:
            raise NotSent
        self._waiting[number] = waiting = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(timeout_s or ANSWER_TIMEOUT_S):
                await self._websocket.send(json.dumps({"id": number, **request}))
                answer = await waiting
        except (ConnectionClosed, TimeoutError):
            answer = None
        finally:
            del self._waiting[number]
        if answer is None:
            raise Lost
        if answer.get("success") is False:
            error = answer.get("error") or {}
            raise Failed(str(error.get("code")), str(error.get("message")).replace(self._server.token, "***")[:300])
        return answer.get("result")

    def _deliver(self, message: Json) -> None:
        number = message.get("id")
        if not isinstance(number, int):
            return
        if message.get("type") != "event":
            if (answer := self._waiting.get(number)) and not answer.done():
                answer.set_result(message)
        elif listener := self._listeners.get(number):
            try:
                listener(message["event"]["data"])
            except Exception:  # one bad event must not cut off the home
                log.debug("Skipped an event from Home Assistant.", exc_info=True)


class _DirectConnect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        return exc  # the token goes only to the server that the user named


@asynccontextmanager
async def open_connection(server: Server) -> AsyncIterator[Connection]:
    """The caller runs `listen` for as long as it uses the connection."""
    websocket = None
    try:
        try:
            async with asyncio.timeout(OPEN_TIMEOUT_S):
                websocket = await _DirectConnect(
                    server.socket_url,
                    ssl=server.tls,
                    proxy=None,
                    ping_interval=PING_EVERY_S,
                    ping_timeout=PING_TIMEOUT_S,
                    close_timeout=0.25,
                    max_size=MAX_MESSAGE_MB * 2**20,
                    logger=_SILENT,
                )
                _drop_unsent_on_close(websocket)
                await _log_in(websocket, server)
        except (OSError, EOFError, UnicodeError, WebSocketException) as error:
            raise UserError(f"Cannot reach Home Assistant at {server.address}: {_why_not(error)}.") from None
        yield Connection(websocket, server)
    finally:
        if websocket:
            await websocket.close()


def _drop_unsent_on_close(websocket: ClientConnection) -> None:
    """Otherwise the system would go on trying to deliver a command for minutes after a network fault."""
    no_linger = struct.pack("hh" if os.name == "nt" else "ii", 1, 0)
    if sock := websocket.transport.get_extra_info("socket"):
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, no_linger)


async def _log_in(websocket: ClientConnection, server: Server) -> None:
    answer = (await _receive(websocket)).get("type")
    if answer == "auth_required":
        await websocket.send(json.dumps({"type": "auth", "access_token": server.token}))
        answer = (await _receive(websocket)).get("type")
    if answer == "auth_invalid":
        raise Rejected(f"Home Assistant at {server.address} rejected the token in {server.token_source}. {NEW_TOKEN}.")
    if answer != "auth_ok":
        raise UserError(f"The server at {server.address} is not Home Assistant. Check the URL and its port.")


async def _receive(websocket: ClientConnection) -> Json:
    """Empty for a message that makes no sense."""
    data, message = await websocket.recv(decode=False), None
    with suppress(ValueError, RecursionError):
        if len(data) < LARGE_MESSAGE:
            message = json.loads(data)
        else:  # The parser holds the interpreter's lock throughout, unless it has a hook to call.
            message = await asyncio.to_thread(json.loads, data, object_hook=lambda parsed: parsed)
    return message if isinstance(message, dict) else {}


def _why_not(error: Exception) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            advice = "Use the name on the certificate, and for one of your own set home_assistant.ca_file"
            return f"its certificate is not trusted ({error.verify_message.rstrip('.')}). {advice}"
        case ssl.SSLError():
            return "it does not speak TLS on that port. Try http://"
        case socket.gaierror() | UnicodeError():
            return "that name is not known. Check the spelling, or use its IP address"
        case InvalidStatus() if error.response.status_code == 403:
            return "it forbids this machine. After failed log-ins, take its address out of ip_bans.yaml"
        case InvalidStatus() if 300 <= error.response.status_code < 400:
            return "it redirects elsewhere. Use the address that a browser ends up at"
        case InvalidStatus():
            advice = "Check the URL, and that any proxy passes WebSockets on"
            return f"it answered with HTTP {error.response.status_code}. {advice}"
        case TimeoutError():
            return "it does not answer. Check that it is running, and the URL"
        case ConnectionResetError() | EOFError() | WebSocketException():
            return "it hung up. Check that it is running, and whether the URL needs http:// or https://"
    return "nothing accepts the connection. Check that it is running, and the URL and its port (usually 8123)"


def _why_closed(closed: ConnectionClosed, server: Server) -> str:
    code = closed.sent.code if closed.sent and not closed.rcvd else None
    if code == CloseCode.MESSAGE_TOO_BIG:
        return f"Home Assistant sent a message of over {MAX_MESSAGE_MB} MB. Disable the entities that you do not use."
    what = "stopped answering" if code == CloseCode.INTERNAL_ERROR else "closed the connection"
    return f"Home Assistant at {server.address} {what}. Trying again until it is back."

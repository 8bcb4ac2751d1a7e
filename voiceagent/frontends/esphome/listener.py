"""The HTTP listener from which devices fetch sound. It knows only one-time addresses, each for one device."""

import asyncio
import secrets
import socket
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress

import h11

from voiceagent.core.addresses import is_among, is_loopback
from voiceagent.core.audio import Samples
from voiceagent.core.config.esphome import EsphomeConfig
from voiceagent.frontends.esphome.encoding import Encoder, Format
from voiceagent.speech.remote_link import LinkError

REQUEST_WITHIN_S = 3.0
MAX_REQUEST_BYTES = 4096
MAX_REQUESTS = 32  # from one address, that have not yet named their stream
MAX_UNREAD_BYTES = 1_000_000
LINGER_S = 10.0  # for the device to read the end


class Stream:
    """One response. Sound may be written once it has been `fetched`."""

    def __init__(self, url: str, form: Format, peers: Sequence[str]) -> None:
        self.url = url
        self.format = form
        self.peers = peers
        self.fetched = asyncio.Event()
        self._response: tuple[h11.Connection, asyncio.StreamWriter, Encoder] | None = None
        self._has_hung_up: Callable[[], bool] = lambda: False

    @property
    def is_broken(self) -> bool:
        return self._response is not None and (self._response[1].is_closing() or self._has_hung_up())

    def begin(self, http: h11.Connection, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._has_hung_up = reader.at_eof
        headers = [("Content-Type", self.format.media_type), ("Cache-Control", "no-store"), ("Connection", "close")]
        writer.write(http.send(h11.Response(status_code=200, reason="OK", headers=headers)))
        self._response = http, writer, Encoder(self.format)
        self.fetched.set()

    def write(self, samples: Samples) -> None:
        if self._response and not self.is_broken:
            http, writer, encoder = self._response
            if data := encoder.encode(samples):
                writer.write(http.send(h11.Data(data)))
            if writer.transport.get_write_buffer_size() > MAX_UNREAD_BYTES:
                writer.transport.abort()

    def end(self) -> None:
        if self._response and self.is_broken:
            self._response[1].transport.abort()
        elif self._response:
            http, writer, encoder = self._response
            data = encoder.finish()
            writer.write((http.send(h11.Data(data)) if data else b"") + http.send(h11.EndOfMessage()))
            writer.close()
            asyncio.get_running_loop().call_later(LINGER_S, writer.transport.abort)


class Outlet:
    """One device's share of the listener."""

    def __init__(self, address: str, peers: Sequence[str], offers: dict[bytes, Stream]) -> None:
        self.address = address
        self.peers = peers
        self._offers = offers

    @contextmanager
    def offer(self, form: Format) -> Iterator[Stream]:
        """The address works once, and no longer than the block lasts. The firmware goes by its suffix."""
        path = f"/{secrets.token_urlsafe(24)}.{form.container}"
        stream = self._offers[path.encode()] = Stream(f"http://{self.address}{path}", form, self.peers)
        try:
            yield stream
        finally:
            self._offers.pop(path.encode(), None)
            stream.end()


class Listener:
    """It has a socket on each local address by which a device was reached, and on no other."""

    def __init__(self, config: EsphomeConfig) -> None:
        self._config = config
        self._servers: dict[str, asyncio.Server] = {}
        self._opening = asyncio.Lock()
        self._outlets: list[Outlet] = []
        self._offers: dict[bytes, Stream] = {}
        self._requests: Counter[str] = Counter()

    def close(self) -> None:
        for server in self._servers.values():
            server.close()

    @asynccontextmanager
    async def outlet_for(self, device: str) -> AsyncIterator[Outlet]:
        """`device` is an IP address."""
        try:
            host = _own_address_towards(device)
            async with self._opening:
                if host not in self._servers:
                    self._servers[host] = await asyncio.start_server(self._attend, host, self._config.port)
        except OSError as error:
            raise LinkError(f"the port for its speech cannot be opened ({error}). Change esphome.port") from None
        port = self._servers[host].sockets[0].getsockname()[1]
        address = self._config.advertise or (f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
        peers = [device, *self._config.allow, *([host] if is_loopback(device) else [])]
        self._outlets.append(outlet := Outlet(address, peers, self._offers))
        try:
            yield outlet
        finally:
            self._outlets.remove(outlet)

    async def _attend(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = (writer.get_extra_info("peername") or [""])[0]
        if self._requests[peer] >= MAX_REQUESTS or not any(is_among(peer, one.peers) for one in self._outlets):
            writer.transport.abort()
            return
        self._requests[peer] += 1
        is_served = False
        try:
            with suppress(OSError, h11.ProtocolError):
                is_served = await self._answer(peer, reader, writer)
        finally:
            self._requests[peer] -= 1
            if not is_served:
                writer.close()

    async def _answer(self, peer: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
        http = h11.Connection(h11.SERVER, MAX_REQUEST_BYTES)
        async with asyncio.timeout(REQUEST_WITHIN_S):
            while (request := http.next_event()) is h11.NEED_DATA:
                http.receive_data(await reader.read(MAX_REQUEST_BYTES))
        if not isinstance(request, h11.Request):
            return False
        stream = self._offers.get(request.target)
        if stream and request.method == b"GET" and is_among(peer, stream.peers):
            del self._offers[request.target]
            stream.begin(http, reader, writer)
            return True
        writer.write(http.send(h11.Response(status_code=404, reason="Not Found", headers=[("Content-Length", "0")])))
        return False


def _own_address_towards(device: str) -> str:
    """Connecting a datagram socket only picks the route; nothing is sent."""
    with socket.socket(socket.AF_INET6 if ":" in device else socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((device, 1))
        return str(probe.getsockname()[0])

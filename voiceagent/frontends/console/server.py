"""Opens the console's port, and serves on it."""

import asyncio
import errno
import logging
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

import uvicorn

from voiceagent.core.config import Config
from voiceagent.core.config.console import ConsoleConfig
from voiceagent.core.errors import UserError
from voiceagent.core.masking import keep_secret
from voiceagent.frontends.console.access import Guard, ip_address, is_loopback, own_names, read_token, write_private
from voiceagent.frontends.console.browser import MAX_MESSAGE_BYTES
from voiceagent.frontends.console.hub import Hub
from voiceagent.frontends.console.launch import Launch
from voiceagent.frontends.console.routes import web_app

log = logging.getLogger(__name__)
CLOSE_WAIT_S = 1


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # they are the program's


@asynccontextmanager
async def open_console(hub: Hub, launch: Launch | None = None) -> AsyncIterator[str]:
    """Gives the address to open, with its token. With no `launch`, it cannot change the settings."""
    config = hub.parts.config
    try:
        token = await asyncio.to_thread(read_token, config.data_dir)
        cert_file, key_file = await asyncio.to_thread(_certificate, config)
    except OSError as error:
        raise UserError(f"The console cannot keep its secrets in {config.data_dir}: {error.strerror}.") from None
    keep_secret(token)
    app = web_app(hub)
    app.state.launch, app.state.changing = launch, asyncio.Lock()
    with ExitStack() as stack:
        sockets = list(map(stack.enter_context, await asyncio.to_thread(_listen, config.console, config.data_dir)))
        port = app.state.port = sockets[0].getsockname()[1]
        settings = uvicorn.Config(
            Guard(app, config.console, token),
            interface="asgi3",
            http="h11",
            ws="websockets-sansio",
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,  # sound does not shrink
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            limit_concurrency=200,
            timeout_graceful_shutdown=CLOSE_WAIT_S,
            ssl_certfile=cert_file,
            ssl_keyfile=key_file and str(key_file),
        )
        await asyncio.to_thread(settings.load)
        server = _Server(settings)
        async with hub.following():
            serving = asyncio.create_task(server.serve(sockets))
            try:
                yield f"{'https' if cert_file else 'http'}://{_shown_host(config.console)}:{port}/?token={token}"
            finally:
                server.should_exit = True
                hub.end_requests()
                await serving


def _listen(config: ConsoleConfig, data_dir: Path) -> list[socket.socket]:
    """A port that has once stood in for the config's is kept as well, since tabs and bookmarks lead to it."""
    if not (is_loopback(config.host) or config.tls):
        log.warning("The console's token crosses the network unencrypted. Set console.tls = true.")
    note, ports = data_dir / "console-port", [config.port] if config.port else []
    with suppress(OSError, ValueError):
        wanted, stand_in = map(int, note.read_text("ascii").split())
        ports += [stand_in] if wanted == config.port and 1024 <= stand_in <= 65535 else []
    sockets = [listening for port in ports if (listening := _open_port(config.host, port))]
    if not sockets and (listening := _open_port(config.host, 0)):
        if config.port:
            log.info("Port %d is in use, so the console takes another.", config.port)
        sockets.append(listening)
        with suppress(OSError):  # a full disk is no reason to have no console
            write_private(note, f"{config.port} {listening.getsockname()[1]}\n".encode())
    return sockets


def _open_port(host: str, port: int) -> socket.socket | None:
    """None if another program has it."""
    try:
        listening = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        if port and isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            return None
        raise UserError(f"The console cannot open its port: {error}. Check console.host and console.port.") from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listening


def _certificate(config: Config) -> tuple[Path | None, Path | None]:
    console = config.console
    if console.cert_file:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(console.cert_file, console.key_file, lambda: "")
        except OSError as error:
            raise UserError(
                f"The console cannot use {console.cert_file} with {console.key_file}: {error.strerror}. "
                "Give a certificate and its key as PEM files, with no password."
            ) from None
    elif console.tls:
        from voiceagent.frontends.console.certificate import self_signed

        return self_signed(config.data_dir, [*own_names(console), "127.0.0.1"]), None
    return console.cert_file, console.key_file


def _shown_host(config: ConsoleConfig) -> str:
    if (address := ip_address(config.host)) and address.is_unspecified:
        return config.names[0] if config.names else own_names(config)[-1]
    return f"[{config.host}]" if ":" in config.host else config.host

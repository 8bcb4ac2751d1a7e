"""Runs inside a new network namespace: starts Home Assistant and Mosquitto, and lets the tests in through Unix sockets.

Usage: hass_namespace.py HASS FOLDER. Everything ends when standard input does.
"""

import asyncio
import fcntl
import os
import shutil
import signal
import socket
import struct
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

HTTP_PORT, MQTT_PORT = 8123, 1883
WAY_OUT_PORT, WAY_OUT = 10300, "out.sock"  # leads to a Unix socket, where a test may listen
MOSQUITTO = f"listener {MQTT_PORT} 127.0.0.1\nallow_anonymous true\nuser root\nlog_dest none\n"
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def find_mosquitto():
    return shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")


async def relay(dial, reader, writer):
    async def copy(source, sink):
        with suppress(OSError):
            while data := await source.read(2**16):
                sink.write(data)
                await sink.drain()
        sink.close()

    try:
        far_reader, far_writer = await dial()
    except OSError:
        writer.close()
        return
    await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))


async def main(hass, folder):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("The namespace has more than a loopback interface.")
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    if not hass:
        return
    os.chdir(folder)  # a socket's path must be short
    if mosquitto := find_mosquitto():
        Path("mosquitto.conf").write_text(MOSQUITTO)  # noqa: ASYNC240
        await asyncio.create_subprocess_exec(mosquitto, "-c", "mosquitto.conf")
    server = await asyncio.create_subprocess_exec(hass, "-c", folder, "--skip-pip")
    Path("pid").write_text(str(server.pid))  # noqa: ASYNC240
    for port in (HTTP_PORT, MQTT_PORT):
        dial = partial(asyncio.open_connection, "127.0.0.1", port)
        await asyncio.start_unix_server(partial(relay, dial), f"{port}.sock")
    await asyncio.start_server(
        partial(relay, partial(asyncio.open_unix_connection, WAY_OUT)), "127.0.0.1", WAY_OUT_PORT
    )
    await asyncio.to_thread(sys.stdin.read)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))

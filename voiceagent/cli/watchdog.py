"""Tells systemd that the event loop is alive, so that it can restart an assistant that hangs."""

import asyncio
import os
import socket
from contextlib import suppress


async def keep_systemd_informed() -> None:
    """Does nothing unless the unit has a WatchdogSec."""
    address, microseconds = os.environ.get("NOTIFY_SOCKET", ""), os.environ.get("WATCHDOG_USEC", "")
    if not (address and microseconds.isdigit() and int(microseconds)):
        return
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.setblocking(False)
        while True:
            with suppress(OSError):
                systemd.sendto(b"WATCHDOG=1", "\0" + address[1:] if address[0] == "@" else address)
            await asyncio.sleep(int(microseconds) / 3e6)

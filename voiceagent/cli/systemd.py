"""What a running service tells systemd: that it is alive, and the line that `systemctl status` shows."""

import asyncio
import os
import re
import socket
import sys
from contextlib import suppress


def is_service() -> bool:
    return "NOTIFY_SOCKET" in os.environ and not (sys.stdin and sys.stdin.isatty())


def tell_ready(status: str) -> None:
    _notify(f"READY=1\nSTATUS={status}")


async def feed_the_watchdog() -> None:
    """Shows that the event loop is alive. It does nothing unless the unit has a WatchdogSec."""
    microseconds = os.environ.get("WATCHDOG_USEC", "")
    while microseconds.isdigit() and int(microseconds):
        _notify("WATCHDOG=1")
        await asyncio.sleep(int(microseconds) / 3e6)


def _notify(message: str) -> None:
    if sys.platform != "win32" and (address := os.environ.get("NOTIFY_SOCKET")):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.setblocking(False)
            systemd.sendto(message.encode(errors="replace"), re.sub("^@", "\0", address))

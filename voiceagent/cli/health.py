"""A container's health check: `python -m voiceagent.cli.health` asks the running assistant whether it is serving.

It has a socket of its own, since the console may be off or on another port, and needs a token.
"""

import asyncio
import os
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from voiceagent.core.errors import UserError

VARIABLE = "VOICEAGENT_HEALTH_SOCKET"
ANSWER = b"Serving.\n"
WAIT_S = 10


@asynccontextmanager
async def answering_health_checks() -> AsyncIterator[None]:
    """The event loop itself answers, so one that stands still fails the check."""
    path = os.environ.get(VARIABLE)
    if sys.platform == "win32" or not path:
        yield
        return

    def answer(_: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.write(ANSWER)
        writer.close()

    try:
        server = await asyncio.start_unix_server(answer, path)
    except OSError as error:
        raise UserError(f"Cannot make a socket at {path}: {error}. Set {VARIABLE} to a new, short path.") from None
    try:
        yield
    finally:
        server.close()
        await asyncio.to_thread(Path(path).unlink, missing_ok=True)


def fault(wait_s: float = WAIT_S) -> str | None:
    path = os.environ.get(VARIABLE)
    if sys.platform == "win32" or not path:
        return f"Set {VARIABLE} to a path, for both the assistant and this check. Windows has no such socket."
    with socket.socket(socket.AF_UNIX) as assistant:
        assistant.settimeout(wait_s)
        try:
            assistant.connect(path)
            return None if assistant.recv(100) == ANSWER else "Not serving: it gave no answer."
        except (TimeoutError, BlockingIOError):
            return f"Not serving: it gave no answer within {wait_s:g} s."
        except OSError:
            return "Not serving: it is starting, is downloading its models, or has stopped. See its log."


if __name__ == "__main__":
    found = fault()
    print(found or ANSWER.decode().strip())
    sys.exit(bool(found))

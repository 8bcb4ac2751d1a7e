"""What the commands say about themselves, as opposed to the conversation."""

import sys

from voiceagent.cli.systemd import tell_ready


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def show(line: str, as_json: bool) -> None:
    """On standard output, unless that is kept for JSON."""
    print(line, file=sys.stderr if as_json else sys.stdout, flush=True)


def show_ready(state: str, keys: str, as_json: bool) -> None:
    show(f"{state} {keys}", as_json)
    tell_ready(state)

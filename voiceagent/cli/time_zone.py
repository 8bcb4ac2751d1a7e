"""Refuses a misspelt TZ, which the C library would silently take for UTC. Every alarm would then be hours out."""

import os
import re
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from voiceagent.core.errors import UserError


def check_time_zone() -> None:
    name = os.environ.get("TZ", "").removeprefix(":")
    if not re.fullmatch(r"[A-Za-z][A-Za-z_/ -]*", name):  # unset, a file, or a rule such as CET-1CEST
        return
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UserError(
            f"TZ={name[:60]} is not a time zone, so alarms would ring at the wrong hour. "
            "Use a name such as Europe/London or America/New_York."
        ) from None

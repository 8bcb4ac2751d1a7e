"""What a sentence asks for, before it is matched to devices. Every way of understanding produces these."""

from dataclasses import dataclass, field
from typing import Literal

from voiceagent.turn import Values

Action = Literal[
    "on", "off", "open", "close", "lock", "unlock", "start", "stop", "pause", "resume", "dock",
    "next", "previous", "mute", "unmute", "set", "adjust", "add", "remove",
    "read", "check", "time", "date",
]  # fmt: skip
QUESTIONS: tuple[Action, ...] = ("read", "check", "time", "date")


@dataclass(frozen=True)
class Target:
    """The devices meant, as far as the words say."""

    named: tuple[str, ...] = ()  # the IDs of the devices that have the name that was said
    kinds: tuple[str, ...] = ()  # "cover", or with a device class, "cover:blind"
    areas: tuple[str, ...] = ()
    everywhere: bool = False
    plural: bool = False


@dataclass(frozen=True)
class Request:
    action: Action
    targets: tuple[Target, ...] = (Target(),)
    values: Values = field(default_factory=dict)  # set: the new values; check: `state` and `question`
    setting: str | None = None  # what to adjust or read
    by: float | None = None  # adjust by this amount,
    steps: float = 0  # or by this many ordinary steps
    items: tuple[str, ...] = ()

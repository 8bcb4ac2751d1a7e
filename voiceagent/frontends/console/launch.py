"""What the console is given of the command that runs it, so that it can change the settings."""

from typing import Literal, Protocol

from voiceagent.core.config import Config
from voiceagent.core.config.editor import ConfigFile

CheckName = Literal["home", "llm", "rooms", "calendars"]


class Launch(Protocol):
    file: ConfigFile
    id: str  # differs after each restart
    is_settled: bool  # false from a change until it has started well, or has been taken back
    problem: str  # why the last change was taken back

    async def examine(self, check: CheckName, config: Config) -> tuple[bool, str]:
        """Whether one of the doctor's checks passes, and what it found."""

    async def restart_with(self, text: str) -> None:
        """Writes the config file. The restart begins in a moment."""

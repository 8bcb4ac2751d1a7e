"""Starts `run` or `serve` again with changed settings, and goes back to the old ones if those cannot start.

The program replaces itself and keeps its process ID, so systemd or a container sees no exit.
"""

import asyncio
import json
import os
import secrets
import sys
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self

from voiceagent.cli.output import tell
from voiceagent.core.background import in_background
from voiceagent.core.config import Config, default_config_path
from voiceagent.core.config.editor import ConfigFile, write_config
from voiceagent.core.errors import UserError
from voiceagent.core.masking import mask

if TYPE_CHECKING:
    from voiceagent.app import App

HANDOVER = "_VOICEAGENT_RESTART"  # the variable by which a process tells the next one why it was started
ANSWER_FIRST_S = 0.2
LAUNCH: ContextVar["Launch | None"] = ContextVar("launch", default=None)


class Launch:
    def __init__(self, path: Path | None, options: Mapping[str, Any]) -> None:
        self.file = ConfigFile(path or default_config_path(), options)
        self.id = secrets.token_hex(8)
        handover = json.loads(os.environ.pop(HANDOVER, "{}"))
        self.problem: str = handover.get("problem", "")
        self._last_good = Path(f"{os.path.realpath(self.file.path)}.last-good")
        self._on_trial = os.path.exists(self._last_good)  # a file, so that a trial outlasts a kill or a power cut
        self.is_settled = not self._on_trial
        self._stop: asyncio.Timeout | None = None
        self._has_stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if self._on_trial and isinstance(error, Exception):
            problem = mask(str(error) if isinstance(error, UserError) else repr(error))[:1000]
            tell(f"{problem}\nThe new settings cannot start, so the old ones are put back.")
            self._last_good.replace(self.file.path.resolve())
            _start_again({"problem": problem})
        if self._has_stopped and error is None:
            tell("Restarting with the new settings.")
            _start_again({})

    async def run(self, command: Callable[[], Awaitable[None]]) -> None:
        """A timeout tells its own cancellation from a signal's, so being told to stop wins over a restart."""
        LAUNCH.set(self)
        try:
            async with asyncio.timeout(None) as self._stop:
                await command()
        except TimeoutError:
            if not (self._stop and self._stop.expired()):
                raise
            self._has_stopped = True

    async def try_out(self, app: "App") -> None:
        """Loads what a start would go without, or come to only later."""
        if not self._on_trial:
            return
        old, new = await asyncio.to_thread(lambda: self.file.config(self._last_good.read_text("utf-8"))), app.config
        if new.language != old.language:
            await app.recogniser()
        has_a_voice = new.voice.name or app.language.lookup("speech.voice")
        if has_a_voice and (new.language, new.voice.name) != (old.language, old.voice.name):
            await app.voice()

    async def settle(self) -> None:
        """Everything has started."""
        if self._on_trial:
            self._on_trial = False
            with suppress(OSError):
                await asyncio.to_thread(self._last_good.unlink)
            self.is_settled = True

    async def examine(self, check: str, config: Config) -> tuple[bool, str]:
        examine = await in_background(_import_checks)
        return await examine(check, config)

    async def restart_with(self, text: str) -> None:
        def write() -> None:
            write_config(self._last_good, self.file.read(), like=self.file.path)
            try:
                write_config(self.file.path, text)
            except OSError:
                self._last_good.unlink()
                raise

        try:
            await asyncio.to_thread(write)
        except OSError as error:
            fix = "Let this program write to that file and its folder."
            raise UserError(f"Cannot write {self.file.path}: {error.strerror}. Nothing was changed. {fix}") from None
        self.is_settled = False
        if self._stop:
            self._stop.reschedule(asyncio.get_running_loop().time() + ANSWER_FIRST_S)


def _import_checks() -> Callable[[str, Config], Awaitable[tuple[bool, str]]]:
    from voiceagent.cli.doctor import Check, examine
    from voiceagent.cli.init import check_a_server
    from voiceagent.doctor.calendars import check_calendars
    from voiceagent.doctor.satellites import check_rooms
    from voiceagent.doctor.services import check_home

    checks: dict[str, Check] = {
        "home": check_home,
        "llm": check_a_server,
        "rooms": check_rooms,
        "calendars": check_calendars,
    }
    return lambda name, config: examine(checks[name], config)


def _start_again(handover: Mapping[str, object]) -> NoReturn:
    with suppress(OSError):
        sys.stdout.flush()
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {HANDOVER: json.dumps(handover)})

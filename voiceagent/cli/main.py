"""The entry point. Each command imports only what it needs."""

import argparse
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from voiceagent.cli.arguments import overrides, parse_arguments
from voiceagent.cli.logs import set_up_logging
from voiceagent.core.errors import UserError
from voiceagent.core.masking import mask

if TYPE_CHECKING:
    from voiceagent.core.config import Config

log = logging.getLogger(__name__)
INTERRUPTED = 130
Command = Callable[[], Awaitable[None]]
_FOR_A_SATELLITE = ("run", "satellite", "doctor", "models")


def main() -> NoReturn:
    status = 0
    gc.set_threshold(50_000)  # imports make many objects and little garbage
    try:
        arguments = parse_arguments(sys.argv[1:])
        _set_up_output(arguments)
        if arguments.command in ("init", "backup", "restore", "completion", "service"):
            _run_plainly(arguments)
        elif arguments.command in ("run", "serve"):
            from voiceagent.cli.restart import Launch

            with Launch(arguments.config, overrides(arguments)) as launch:
                command = _command(arguments)
                _run(lambda: launch.run(command))
        else:
            _run(_command(arguments))
    except UserError as error:
        print(f"voiceagent: {mask(str(error))}", file=sys.stderr)
        status = 1
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:
        pass  # the reader of the output has gone
    except Exception:
        log.exception("Stopped by an unexpected fault")
        status = 1
    with suppress(OSError):
        sys.stdout.flush()
    # Everything has been closed. A normal exit would still wait for a model that is loading, or for standard input.
    os._exit(status)


def _run_plainly(arguments: argparse.Namespace) -> None:
    """Commands that may wait for typing, and need no event loop."""
    if arguments.command == "completion":
        from voiceagent.cli.completion import completion_script

        print(completion_script(arguments.shell))
    elif arguments.command == "init":
        from voiceagent.cli.init import init

        init(arguments.config, overrides(arguments))
    elif arguments.command == "service":
        from voiceagent.cli.service import show_unit

        show_unit(arguments.runs, arguments.config, overrides(arguments))
    else:
        from voiceagent.cli.backup import back_up, restore

        (back_up if arguments.command == "backup" else restore)(_config(arguments), arguments.file)


def _config(arguments: argparse.Namespace) -> "Config":
    from voiceagent.core.config import load_config

    config = load_config(arguments.config, overrides(arguments))
    if config.profile == "satellite":
        if arguments.command not in _FOR_A_SATELLITE:
            raise UserError(
                f"This machine has the satellite profile, so it keeps no models or data. Run `{arguments.command}` "
                "on the machine that it serves, or add --profile pi4."
            )
    elif arguments.command == "run" and (arguments.allow or arguments.listen):
        raise UserError("--allow and --listen are for a satellite. Use `voiceagent satellite`.")
    return config


def _command(arguments: argparse.Namespace) -> Command:
    """The slow imports happen here, before there is an event loop: under one, Ctrl-C would wait for them."""
    config = _config(arguments)
    if arguments.command == "models":
        from voiceagent.cli.models import show_models
        from voiceagent.core.background import in_background

        return lambda: in_background(lambda: show_models(config, arguments.names, arguments.json))
    if arguments.command == "doctor":
        from voiceagent.cli.doctor import doctor

        return lambda: doctor(config, arguments.json)
    if arguments.command == "satellite" or config.profile == "satellite":
        from voiceagent.cli.satellite import satellite

        return lambda: satellite(config, arguments.json)
    if arguments.command == "bench":
        from voiceagent.cli.bench import bench

        return lambda: bench(config, arguments.count, arguments.json)
    if arguments.command == "docs":
        from voiceagent.cli.docs import docs

        return lambda: docs(config, arguments)
    if arguments.command == "memory":
        from voiceagent.cli.memory import memory

        return lambda: memory(config, arguments)
    if arguments.command == "misses":
        from voiceagent.cli.misses import misses

        return lambda: misses(config, arguments)
    if arguments.command == "devices":
        from voiceagent.cli.devices import show_devices

        return lambda: show_devices(config, arguments.json)
    if arguments.command == "journal":
        from voiceagent.cli.journal import show_journal

        return lambda: show_journal(config, arguments.count, arguments.json)
    if arguments.command == "serve":
        from voiceagent.cli.serve import serve

        return lambda: serve(config, arguments.json)
    from voiceagent.cli import talk

    if arguments.command == "ask":
        text = " ".join(arguments.text).encode(errors="replace").decode()
        return lambda: talk.ask(config, text, arguments.wav, arguments.json, explain=arguments.explain)
    return lambda: (talk.chat if arguments.command == "chat" else talk.run)(config, arguments.json)


def _run(command: Command) -> None:
    import asyncio

    from voiceagent.cli.systemd import feed_the_watchdog

    async def until_terminated() -> None:
        task = asyncio.current_task()
        assert task
        with suppress(NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        watchdog = asyncio.create_task(feed_the_watchdog())
        try:
            await command()
        finally:
            watchdog.cancel()

    with suppress(asyncio.CancelledError):  # told to stop
        asyncio.run(until_terminated())


def _set_up_output(arguments: argparse.Namespace) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8" if arguments.json else None, errors="replace")
    set_up_logging(debug=arguments.debug)

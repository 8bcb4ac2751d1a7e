"""`voiceagent completion`."""

import argparse
from pathlib import Path

import shtab

from voiceagent.cli.arguments import make_parser


def completion_script(shell: str) -> str:
    parser = make_parser()
    _mark_paths(parser)
    return shtab.complete(parser, shell)


def _mark_paths(parser: argparse.ArgumentParser) -> None:
    """Otherwise the script would take away the shell's own completion of file names."""
    for action in parser._actions:
        if isinstance(action.choices, dict):
            for command in action.choices.values():
                _mark_paths(command)
        elif action.metavar == "DIR":
            vars(action)["complete"] = shtab.DIRECTORY
        elif action.type is Path or action.metavar in ("FILE", "PATH", "NAME_OR_FILE"):
            vars(action)["complete"] = shtab.FILE

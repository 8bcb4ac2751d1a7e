"""The commands and their options."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from voiceagent import __version__

# Each of these options overrides a key of the config.
_SETTINGS = (
    ("--data-dir", "DIR", "data_dir", "where what the assistant remembers is kept"),
    ("--home", "FILE", "home.file", "simulate the home in this file"),
    ("--mqtt", "URL", "mqtt.url", "an MQTT broker, such as mqtt://host:1883"),
    ("--home-assistant", "URL", "home_assistant.url", "Home Assistant, with its token in HASS_TOKEN"),
    ("--area", "NAME", "area", "the room that this microphone is in"),
    ("--profile", "NAME", "profile", "auto (the default), laptop, pi5, pi4 or satellite"),
    ("--language", "CODE", "language", "en (the default), zh-CN, ..."),
    ("--llm", "off|embedded|URL", "llm.server", "no LLM, the built-in one, or an OpenAI-compatible base URL"),
    ("--llm-model", "NAME", "llm.model", "the model to ask for"),
    ("--wake-word", "NAME_OR_FILE", "wake.word", "hey_jarvis (the default), alexa, hey_mycroft, okay_nabu, or a file"),
)
_PATHS = ("data_dir", "home.file")


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = make_parser()
    if not argv or (argv[0].startswith("-") and argv[0] not in ("-h", "--help", "--version")):
        argv = ["run", *argv]
        left_over = parser.parse_known_args(argv)[1]
        if left_over and not left_over[0].startswith("-"):
            parser.error(f'"{left_over[0]}" is out of place. Options go after the command, as in: doctor --llm off')
    return parser.parse_args(argv)


def make_parser(kind: type[argparse.ArgumentParser] = argparse.ArgumentParser) -> argparse.ArgumentParser:
    options = kind(add_help=False)
    options.add_argument("--config", type=Path, metavar="FILE", help="TOML settings, which the options override")
    for flag, metavar, key, text in _SETTINGS:
        options.add_argument(flag, metavar=metavar, dest=key, help=text)
    options.add_argument("--no-wake", action="store_true", help="keep the microphone open, with no wake word")
    options.add_argument("--json", action="store_true", help="write JSON, a line at a time")
    options.add_argument("--debug", action="store_true", help="log details, and show tracebacks")

    parser = kind(
        prog="voiceagent", description="A voice assistant for the home.", epilog="Options go after the command."
    )
    parser.add_argument("--version", action="version", version=f"voiceagent {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, text: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, parents=[options], help=text, description=text, allow_abbrev=False)

    run = command("run", "listen on the microphone and answer on the speaker (the default)")
    command("serve", "run with no local audio, for the web console and satellites")
    satellite = command("satellite", "be a microphone and speaker for a voiceagent on another machine")
    init = command("init", "ask a few questions, test the answers and write a config")
    for one in (satellite, run, init):
        one.add_argument("--allow", action="append", metavar="ADDRESS", help="a machine that may use this satellite")
        one.add_argument("--listen", metavar="HOST:PORT", help="where a satellite waits (default: port 10700)")
    command("chat", "one conversation on standard input, a turn a line; @FILE is a recording")
    ask = command("ask", "one turn")
    ask.add_argument("text", nargs="+", metavar="TEXT", help="what to say, or @FILE for a recording")
    ask.add_argument("--wav", type=Path, metavar="OUT", help="also write the spoken answer")
    ask.add_argument("--explain", action="store_true", help="also show why the route was chosen")
    command("devices", "list the devices, with area and state")
    journal = command("journal", "list the latest actions on devices")
    journal.add_argument("-n", type=int, default=20, dest="count", metavar="N", help="how many (default 20)")
    misses = command("misses", "list what was not understood, and teach it")
    misses.add_argument("action", nargs="?", default="list", choices=("list", "teach", "dismiss", "taught", "remove"))
    misses.add_argument("words", nargs="*", metavar="WORDS", help="a miss's ID, or any words")
    meaning = misses.add_mutually_exclusive_group()
    meaning.add_argument("--phrase", metavar="TEXT", help="teach: they mean this request")
    meaning.add_argument("--routine", metavar="NAME", help="teach: they start this routine")
    meaning.add_argument("--device", metavar="NAME_OR_ID", help="teach: they are a name for this device")
    misses.add_argument("--check", action="store_true", help="teach: only show what they would do")
    misses.add_argument("--yes", action="store_true", help="teach: even if they already have a meaning")
    misses.add_argument("--all", action="store_true", help="dismiss: every miss")
    bench = command("bench", "time this machine, beside a plain pipeline of the same models")
    bench.add_argument("-n", type=int, default=10, dest="count", metavar="N", help="turns of each kind (default 10)")
    command("doctor", "check the set-up, and give the fix for each fault")
    command("service", "print a systemd unit that runs this installation").add_argument(
        "runs", nargs="?", default="run", choices=("run", "serve", "satellite"), help="the command (default: run)"
    )
    command("backup", "copy the store to a new file, under a passphrase").add_argument("file", type=Path)
    command("restore", "make a backup the store of an empty data folder").add_argument("file", type=Path)
    command("completion", "print a shell's completion script").add_argument("shell", choices=("bash", "zsh", "fish"))
    command("models", "fetch and list the models").add_argument("names", nargs="*", metavar="NAME")

    docs = commands.add_parser("docs", help="add, list, remove and search documents")
    actions = docs.add_subparsers(dest="action", metavar="ACTION", required=True)

    def on_docs(name: str, text: str) -> argparse.ArgumentParser:
        return actions.add_parser(name, parents=[options], help=text, description=text, allow_abbrev=False)

    on_docs("add", "read files, folders or URLs, and keep up with them").add_argument(
        "paths", nargs="+", metavar="PATH"
    )
    on_docs("list", "list the documents, and any that could not be read")
    on_docs("remove", "erase documents from the index").add_argument("paths", nargs="+", metavar="PATH")
    find = on_docs("search", "show the best passages for a query, or for each line of standard input")
    find.add_argument("query", nargs="*", metavar="QUERY")
    find.add_argument("-k", type=int, default=5, dest="count", metavar="N", help="how many (default 5)")

    memory = commands.add_parser("memory", help="list, search, forget, export and import memories")
    memory_actions = memory.add_subparsers(dest="action", metavar="ACTION", required=True)

    def on_memory(name: str, text: str) -> argparse.ArgumentParser:
        return memory_actions.add_parser(name, parents=[options], help=text, description=text, allow_abbrev=False)

    on_memory("list", "list the memories, oldest first").add_argument("--kind", choices=("fact", "episode", "routine"))
    recall = on_memory("search", "show the best memories for a query, or for each line of standard input")
    recall.add_argument("query", nargs="*", metavar="QUERY")
    recall.add_argument("-k", type=int, default=5, dest="count", metavar="N", help="how many (default 5)")
    forget = on_memory("forget", "erase memories for good")
    forget.add_argument("what", nargs="*", metavar="WHAT", help="IDs, words, or a time such as today")
    forget.add_argument("--all", action="store_true", help="every memory, and the journal")
    forget.add_argument("--yes", action="store_true", help="do not ask first")
    export = on_memory("export", "write every memory as JSON Lines, to a new file or to standard output")
    export.add_argument("file", nargs="?", type=Path, metavar="FILE")
    on_memory("import", "read memories from JSON Lines").add_argument("file", type=Path, metavar="FILE")
    return parser


def overrides(arguments: argparse.Namespace) -> dict[str, Any]:
    """Paths are made absolute, since those in the config file count from its folder."""
    given = {key: value for _, _, key, _ in _SETTINGS if (value := getattr(arguments, key)) is not None}
    settings = {
        key: Path(os.path.expanduser(value)).absolute() if key in _PATHS else value for key, value in given.items()
    }
    if word := given.get("wake.word"):
        is_file = word.lower().endswith((".json", ".tflite"))
        settings |= {"wake.word": os.path.abspath(os.path.expanduser(word)) if is_file else word, "wake.enabled": True}
    settings |= {f"satellite.{key}": value for key in ("listen", "allow") if (value := getattr(arguments, key, None))}
    if arguments.no_wake:
        settings["wake.enabled"] = False
    asks_for_real = given.keys() & {"mqtt.url", "home_assistant.url"}
    return {"home.file": None} | settings if asks_for_real else settings

"""`voiceagent init`: asks a few questions, tests the answers, and writes a config."""

import asyncio
import json
import os
import sys
from collections.abc import Callable
from getpass import getpass
from pathlib import Path
from typing import Any

from voiceagent.cli.doctor import Check, examine
from voiceagent.config import settings_to_config
from voiceagent.doctor.services import check_home, check_llm
from voiceagent.errors import UserError

Answers = dict[str, str]  # by dotted key
MAX_TRIES = 10


def init(path: Path) -> None:
    if path.exists():
        raise UserError(f"{path} already exists. Edit it, move it away, or name a new file with --config.")
    print("Press Enter to take what is in brackets.")
    answers: Answers = {}
    steps: list[tuple[Callable[[], Answers], Check | None]] = [
        (lambda: {"language": _ask("Language, such as en or zh-CN", "en")}, None),
        (_ask_for_the_home, check_home),
        (lambda: {"area": _ask("The room that this microphone is in", "")}, check_home),
        (_ask_for_the_llm, check_llm),
    ]
    for ask, check in steps:
        answers |= _tested(ask, check, answers)
    _write(path, answers)
    print(f"Wrote {path}. `voiceagent doctor` checks the sound, and `voiceagent` starts listening.")


def _ask_for_the_home() -> Answers:
    url = _ask("Your MQTT broker (mqtt://host) or Home Assistant (http://host:8123)", "demo")
    if url.lower() == "demo":
        return {}
    if url.lower().startswith(("http", "ws")):
        token = _ask("A long-lived access token from your profile there", "", secret=True)
        return {"home_assistant.url": url, "home_assistant.token": token}
    user = _ask("Its user name", "")
    return {"mqtt.url": url, "mqtt.username": user, "mqtt.password": user and _ask("Its password", "", secret=True)}


def _ask_for_the_llm() -> Answers:
    server = _ask("The LLM: embedded, off, or a server's URL, with its key in OPENAI_API_KEY", "auto")
    if server.lower() == "auto":
        return {}
    return {"llm.server": server, "llm.model": _ask("Its model", "") if "://" in server else ""}


def _tested(ask: Callable[[], Answers], check: Check | None, earlier: Answers) -> Answers:
    for _ in range(MAX_TRIES):
        answers = {key: value for key, value in ask().items() if value}
        try:
            config = settings_to_config(_tables(earlier | answers))
        except UserError as error:
            print(error)
            continue
        if check is None or not answers or answers.get("llm.server", "").lower() == "embedded":
            return answers  # the built-in model is downloaded later
        is_well, found = asyncio.run(examine(check, config))
        print(found)
        if is_well or _ask("Keep that answer anyway? y or n", "n").lower().startswith("y"):
            return answers
    raise UserError("Nothing was written. configs/voiceagent.toml shows how to write the file by hand.")


def _ask(question: str, default: str, *, secret: bool = False) -> str:
    prompt = f"{question} [{default or 'none'}]: "
    try:
        answer = getpass(prompt) if secret and sys.stdin.isatty() else input(prompt)
    except (EOFError, UnicodeError):
        raise UserError("The answers ended early, so nothing was written.") from None
    return "".join(filter(str.isprintable, answer)).strip() or default


def _tables(answers: Answers) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for key, value in answers.items():
        section, _, name = key.rpartition(".")
        (settings.setdefault(section, {}) if section else settings)[name] = value
    return settings


def _write(path: Path, answers: Answers) -> None:
    def lines(table: dict[str, Any]) -> list[str]:
        return [f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in table.items() if isinstance(v, str)]

    settings = _tables(answers)
    text = lines(settings)
    for section, table in settings.items():
        text += ["", f"[{section}]", *lines(table)] if isinstance(table, dict) else []
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # It may hold a token, so only its owner can read it.
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8") as file:
            file.write("\n".join(text) + "\n")
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Name another file with --config.") from None

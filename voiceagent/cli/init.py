"""`voiceagent init`: asks a few questions, tests the answers, and writes a config."""

import asyncio
import os
import re
import socket
import sys
from collections.abc import Callable, Sequence
from functools import partial
from getpass import getpass
from pathlib import Path
from typing import Any

from voiceagent.cli.doctor import Check, examine
from voiceagent.core.addresses import SATELLITE_PORT, host_and_port
from voiceagent.core.config import Config, default_config_path, settings_to_config
from voiceagent.core.config.editor import ESPHOME_KEY, Change, edited, write_config
from voiceagent.core.errors import UserError
from voiceagent.doctor.satellites import check_own_address, check_rooms
from voiceagent.doctor.services import check_home, check_llm
from voiceagent.home.nearby import Found, address_by_name, find_nearby

Answers = dict[str, Any]  # by dotted key
Step = tuple[Callable[[Answers], Answers], Check | None]  # a question, given the options; and the test of its answer
MAX_TRIES = 10
_KINDS = {"home_assistant": "Home Assistant", "mqtt": "MQTT broker", "esphome": "ESPHome", "satellite": "Wyoming"}


class _BadAnswerError(UserError):
    """The question is asked again."""


def init(config_file: Path | None, options: Answers) -> None:
    """An option is offered as the answer to its question, or written as it is if there is no such question."""
    path = config_file or default_config_path()
    if path.exists():
        raise UserError(f"{path} already exists. Edit it, move it away, or name a new file with --config.")
    options = {key: str(value) if isinstance(value, Path) else value for key, value in options.items()}
    is_satellite = _config(options).profile == "satellite"
    if is_satellite:
        print("This sets up a satellite: a microphone and speaker for a voiceagent on another machine.")
    print("Press Enter to take what is in brackets.")
    asked = ("language", "mqtt.url", "home_assistant.url", "area", "llm.server", "llm.model")
    answers = {key: value for key, value in options.items() if key not in asked and value is not None}
    nearby = [] if is_satellite else _offer_to_search()
    servers = [one for one in nearby if one.kind in ("home_assistant", "mqtt")]
    for ask, check in _SATELLITE_STEPS if is_satellite else _steps(servers):
        answers |= _tested(partial(ask, options), check, answers)
    rooms = _ask_for_devices([one for one in nearby if one not in servers], answers)
    _write(path, answers, rooms)
    option = f" --config {path}" if config_file else ""
    print(f"Wrote {path}.")
    if is_satellite:
        name = socket.gethostname().partition(".")[0]
        port = host_and_port(answers["satellite.listen"])[1] if "satellite.listen" in answers else SATELLITE_PORT
        room = {"area": answers.get("area", "Kitchen"), "satellite": f"{name}.local:{port}"}
        print("Add this to the other machine's config, with this one's IP address if it cannot find the name:")
        print("\n" + edited("", [(("rooms", 0), room)]))
    else:
        print(f"`voiceagent models{option}` downloads the models now, or the first start will.")
    print(f"`voiceagent doctor{option}` then checks the sound, and `voiceagent{option}` starts listening.")


def _offer_to_search() -> list[Found]:
    """Only to a person: a script's answers come in a fixed order, and it cannot judge what is found."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return []
    if not _agrees("Search this network for Home Assistant, MQTT brokers and voice devices?"):
        return []
    try:
        nearby = asyncio.run(find_nearby())
    except UserError as error:
        print(error)
        return []
    if nearby:
        print(f"Found {len(nearby)}. Anything on a network can take any name, so choose only what you know is yours.")
    else:
        print("Nothing answered. A search does not cross routers or leave a container, but you can type addresses.")
    return nearby


def _show(found: Sequence[Found]) -> dict[str, Found]:
    """By number. The address comes before the name, which could imitate one."""
    choices = {str(number): one for number, one in enumerate(found, 1)}
    for number, one in choices.items():
        where = one.address if re.search(rf"(^|/){re.escape(one.ip)}:", one.address) else f"{one.address} ({one.ip})"
        doubt = "" if one.is_voice or one.kind in ("home_assistant", "mqtt") else ", perhaps not a voice device"
        print(f"{number:>3}. {where}  {_KINDS[one.kind]}{doubt}: {one.name}")
    return choices


def _address_of(chosen: Found) -> str:
    by_name = asyncio.run(address_by_name(chosen))
    if by_name and _agrees(f"Use {by_name}, which still works if its IP address changes?", "y"):
        return by_name
    if chosen.ip in chosen.address:
        print(f"Reserve {chosen.ip} for it in your router, so that it keeps that address.")
    return chosen.address


def _ask_for_the_language(options: Answers) -> Answers:
    return {"language": _ask("Language, such as en or zh-CN", options.get("language", "en"))}


def _ask_for_the_home(servers: Sequence[Found], options: Answers) -> Answers:
    if options.get("home.file"):
        return {"home.file": options["home.file"]}
    offered = options.get("home_assistant.url") or options.get("mqtt.url") or "demo"
    question = "Your MQTT broker (mqtt://host) or Home Assistant (http://host:8123)"
    choices = _show(servers)
    url = _ask(f"{question}, or a number from the list" if choices else question, offered)
    if url in choices:
        url = _address_of(choices[url])
        print(f"The login that you give next is sent to {url}.")
    elif choices and url.rstrip(".").isdigit():
        raise _BadAnswerError(f"Choose a number from 1 to {len(choices)}, or type an address.")
    if url.lower() == "demo":
        return {}
    if url.lower().startswith(("http:", "https:", "ws:", "wss:")) or url.rstrip("/").endswith(":8123"):
        token = _ask("A long-lived access token from your profile there", "", secret=True)
        return {"home_assistant.url": url if "://" in url else f"http://{url}", "home_assistant.token": token}
    user = _ask("Its user name", "")
    return {"mqtt.url": url, "mqtt.username": user, "mqtt.password": user and _ask("Its password", "", secret=True)}


def _ask_for_the_room(options: Answers) -> Answers:
    return {"area": _ask("The room that this microphone is in", options.get("area", ""))}


def _ask_for_the_llm(options: Answers) -> Answers:
    usual = _config({"profile": options.get("profile", "auto")}).llm.server
    question = "The LLM: embedded, off, or a server's URL, with its key in OPENAI_API_KEY"
    server, model = _ask(question, options.get("llm.server", usual)), options.get("llm.model", "")
    return {"llm.server": server, "llm.model": _ask("Its model", model) if "://" in server else model}


def _ask_who_may_connect(options: Answers) -> Answers:
    offered = " ".join(options.get("satellite.allow", ()))
    answer = _ask("The IP address of that machine, or its network, such as 192.168.1.0/24", offered)
    return {"satellite.allow": answer.replace(",", " ").split()}


def _ask_for_devices(devices: Sequence[Found], earlier: Answers) -> list[Answers]:
    """The entries for [[rooms]]."""
    rooms, choices = [], _show(devices)
    while choices and (number := _ask("The number of a voice device to add", "")):
        if number not in choices:
            print(f"Choose one of {', '.join(choices)}, or press Enter to finish.")
        elif room := _ask_about_a_device(choices[number], earlier):
            rooms.append(room)
            del choices[number]
            print(f"Added it to {room['area']}.")
        else:
            print("It was not added.")
    return rooms


def _ask_about_a_device(device: Found, earlier: Answers) -> Answers | None:
    room = _tested(lambda: {"area": _ask("The room that it is in", "")}, check_home, earlier)
    if not room:
        return None
    room[device.kind] = _address_of(device)
    if device.needs_key:
        if not (key := _ask_for_a_key()):
            return None
        room["key"] = key
    return room if _passes(check_rooms, _config(earlier | {"rooms": [room]})) else None


def _ask_for_a_key() -> str:
    for _ in range(MAX_TRIES):
        key = _ask("Its encryption key", "", secret=True)
        if not key or ESPHOME_KEY.fullmatch(key):
            return key
        print("A key has 44 characters and ends in =. Press Enter to leave this device for later.")
    return ""


async def check_a_server(config: Config) -> str:
    """The built-in model is downloaded later."""
    return await check_llm(config) if "://" in config.llm.server else ""


def _steps(servers: Sequence[Found]) -> list[Step]:
    return [
        (_ask_for_the_language, None),
        (partial(_ask_for_the_home, servers), check_home),
        (_ask_for_the_room, check_home),
        (_ask_for_the_llm, check_a_server),
    ]


_SATELLITE_STEPS: list[Step] = [(_ask_who_may_connect, check_own_address), (_ask_for_the_room, None)]


def _tested(ask: Callable[[], Answers], check: Check | None, earlier: Answers) -> Answers:
    for _ in range(MAX_TRIES):
        try:
            answers = {key: value for key, value in ask().items() if value}
        except _BadAnswerError as error:
            print(error)
            continue
        try:
            config = _config(earlier | answers)
        except UserError as error:
            print(error)
            continue
        if check is None or (not answers and check is check_home) or _passes(check, config):
            return answers
    raise UserError("Nothing was written. configs/voiceagent.toml shows how to write the file by hand.")


def _passes(check: Check, config: Config) -> bool:
    is_well, found = asyncio.run(examine(check, config))
    if found:
        print(found)
    return is_well or _agrees("Keep that answer anyway?")


def _agrees(question: str, default: str = "n") -> bool:
    return _ask(f"{question} y or n", default).lower().startswith("y")


def _ask(question: str, default: str, *, secret: bool = False) -> str:
    prompt = f"{question} [{default or 'none'}]: "
    try:
        answer = getpass(prompt) if secret and sys.stdin.isatty() else input(prompt)
    except (EOFError, UnicodeError):
        raise UserError("The answers ended early, so nothing was written.") from None
    answer = "".join(filter(str.isprintable, answer)).strip()
    return "" if not default and answer.lower() == "none" else answer or default


def _config(answers: Answers) -> Config:
    return settings_to_config(_tables(answers))


def _tables(answers: Answers) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for key, value in answers.items():
        section, _, name = key.rpartition(".")
        (settings.setdefault(section, {}) if section else settings)[name] = value
    return settings


def _write(path: Path, answers: Answers, rooms: Sequence[Answers]) -> None:
    changes: list[Change] = [((key,), value) for key, value in _tables(answers).items()]
    changes += [(("rooms", number), room) for number, room in enumerate(rooms)]
    if os.path.lexists(path):
        raise UserError(f"{path} has been made meanwhile, so nothing was written. Name a new file with --config.")
    try:
        write_config(path, edited("", changes))
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Name another file with --config.") from None

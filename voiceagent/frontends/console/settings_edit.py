"""What the console may change in the config, and what a change makes of the file.

No key here takes a path or a command. An entry of a list is added or removed whole, so its secrets cannot be moved to
another address.
"""

import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from voiceagent.core.config import Config
from voiceagent.core.config.editor import ESPHOME_KEY, Change, ConfigFile, edited
from voiceagent.core.errors import UserError
from voiceagent.frontends.console.endpoint import Body
from voiceagent.frontends.console.parts import Refused
from voiceagent.frontends.console.settings_guards import at_field, check_choices, check_secrets, is_only_proof

Key = Literal[
    "area",
    "language",
    "voice.name",
    "voice.speed",
    "wake.word",
    "wake.enabled",
    "llm.server",
    "llm.model",
    "safety.pin",
    "quiet_hours.start",
    "quiet_hours.end",
    "quiet_hours.volume",
    "home_assistant.url",
    "home_assistant.token",
    "mqtt.url",
    "mqtt.username",
    "mqtt.password",
    "console.host",
    "console.tls",
]
Text = Annotated[str, StringConstraints(max_length=2000, pattern=r"^[^\x00-\x1f\x7f]*$")]
Rule = Literal["deny", "ask", "trust", "usual"]
_RULES: dict[Rule, dict[str, bool | None]] = {
    "deny": {"deny": True},
    "ask": {"deny": None, "risky": True},
    "trust": {"deny": None, "risky": False},
    "usual": {"deny": None, "risky": None},
}
_SERVERS = ("home_assistant.url", "mqtt.url")


class Edit(Body):
    values: dict[Key, bool | int | float | Text | None] = Field({}, description="null or empty gives the default")
    devices: dict[Text, Rule] = Field({}, max_length=50, description="by a device's ID, or a key of [devices]")
    add_room: dict[Literal["area", "satellite", "esphome", "key"], Text] | None = None
    add_calendar: dict[Literal["name", "url", "caldav", "username", "password"], Text] | None = None
    add_feed: dict[Literal["name", "url"], Text] | None = None
    remove_room: int | None = Field(None, ge=0, description="its place in the list, from 0")
    remove_calendar: int | None = Field(None, ge=0)
    remove_feed: Text | None = None
    version: str | None = Field(None, description="if given, the edit is refused once the file has changed")
    llm_key: Text = Field("", description="OPENAI_API_KEY again, before it may go to another server. Not stored.")
    pin: Text = Field("", description="the present PIN, for an edit that needs it")


@dataclass(frozen=True)
class Draft:
    before: Config
    after: Config
    text: str
    is_a_change: bool


def draft(file: ConfigFile, edit: Edit, devices: Collection[str]) -> Draft:
    """Blocks, and writes nothing. A refusal that is about one field begins with its key."""
    if edit.version not in (None, file.version()):
        raise Refused(409, "The settings were changed somewhere else meanwhile. Look them over, and try again.")
    old = file.read()
    before, written = file.config(old), tomllib.loads(old)
    changes = [*_of_values(edit), *_of_lists(edit, before), *_of_devices(edit, {*devices, *before.devices})]
    if before.is_simulated and "trust" in edit.devices.values():  # a real lock may come to have the same ID
        raise at_field("devices", "A simulated device cannot be trusted. Connect your own home first.")
    if before.home.file and edit.add_calendar:  # it would pass its test unread, and never be used
        raise at_field(
            "calendars", "A simulated home's file takes the place of calendars. Connect your own home first."
        )
    overridden = file.overridden()
    keys = [".".join(map(str, path)) for path, _ in changes]
    for key in keys:
        if source := overridden_by(key, overridden):
            raise at_field(key, f"This is set by {source}, which wins over the file. Change it there.")
    if "voice" in written.get("persona", {}):  # it stands in for voice.name
        changes = [(("persona", "voice") if path == ("voice", "name") else path, value) for path, value in changes]
    if any(edit.values.get(key) for key in _SERVERS):  # type: ignore[call-overload]
        changes.append((("home", "file"), None))  # or the real home would go unused
    text = edited(old, changes)
    try:
        after = file.config(text)
    except UserError as error:
        key, _, why = str(error).split("\n  ")[1].partition(": ")
        raise at_field(key, why.replace(", in quotes", "")) from None
    check_choices(before, after)
    check_secrets(before, after, {**edit.values, "llm_key": edit.llm_key})  # type: ignore[dict-item]
    return Draft(before, after, text, text != old)


def overridden_by(key: str, overridden: Mapping[str, str]) -> str | None:
    if key in _SERVERS and "home.file" in overridden:
        return f"{overridden['home.file']} that names a simulated home"
    if key == "voice.name" and "persona.voice" in overridden:
        return overridden["persona.voice"]
    whole = re.sub(r"\.\d+$", "", key)  # numbered variables replace all of a list
    found = (
        by for other, by in overridden.items() if f"{other}.".startswith(f"{whole}.") or key.startswith(f"{other}.")
    )
    return next(found, None)


def _of_values(edit: Edit) -> list[Change]:
    changes: list[Change] = []
    for key, value in edit.values.items():
        if key == "home_assistant.url" and value and "://" not in str(value):
            value = f"http://{value}"
        if is_only_proof(key, value):
            if f"{key.partition('.')[0]}.url" not in edit.values:
                continue
            value = None  # one in the file is for the old address
        changes.append((tuple(key.split(".")), None if value == "" else value))
    return changes


def _of_lists(edit: Edit, config: Config) -> list[Change]:
    changes: list[Change] = []
    if (key := (edit.add_room or {}).get("key")) and not ESPHOME_KEY.fullmatch(key):
        raise at_field("rooms.key", "A key has 44 characters and ends in =.")
    lists: list[tuple[str, int, Mapping[Any, str] | None, int | None]] = [
        ("rooms", len(config.rooms), edit.add_room, edit.remove_room),
        ("calendars", len(config.calendars), edit.add_calendar, edit.remove_calendar),
    ]
    for name, count, added, removed in lists:
        if added is not None:
            changes.append(((name, count), {key: value for key, value in added.items() if value}))
        if removed is not None:
            if removed >= count:
                raise Refused(404, "That has already been removed.")
            changes.append(((name, removed), None))
    if edit.remove_feed is not None:
        changes.append((("news", "feeds", edit.remove_feed), None))
    if edit.add_feed is not None:
        if not re.search(r"\w", name := edit.add_feed.get("name", "")) or len(name) > 40:
            raise at_field("news.feeds.name", "Give it a short name, as you would say it.")
        if name in config.news.feeds and name != edit.remove_feed:
            raise at_field("news.feeds.name", "There is a feed of that name already. Choose another.")
        changes.append((("news", "feeds", name), edit.add_feed.get("url", "")))
    return changes


def _of_devices(edit: Edit, known: Collection[str]) -> list[Change]:
    if edit.devices.keys() - known:
        raise at_field("devices", "There is no such device. Choose one from the list.")
    rules = edit.devices.items()
    return [(("devices", device, key), value) for device, rule in rules for key, value in _RULES[rule].items()]

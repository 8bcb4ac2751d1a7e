"""The settings as the console shows them. Of a secret it says only whether there is one."""

import os
import re
from datetime import time
from functools import reduce
from typing import get_args
from urllib.parse import urlsplit

from voiceagent import models
from voiceagent.core.config import Config, DeviceSettings
from voiceagent.core.config.editor import ConfigFile
from voiceagent.frontends.console.outbox import Json
from voiceagent.frontends.console.settings_edit import Key, Rule, overridden_by
from voiceagent.frontends.console.settings_guards import VARIABLES, built_in_llms, is_a_voice, wake_words

_SECRETS = {"safety.pin": "", **VARIABLES}  # and variables
_ADDRESSES = ("home_assistant.url", "mqtt.url", "llm.server")
_MORE_VOICES = ("en_GB-cori-high", "en_US-john-medium")


def settings_view(file: ConfigFile) -> Json:
    """Blocks."""
    version, config, overridden = file.version(), file.config(file.read()), file.overridden()
    keys = (*get_args(Key), "rooms", "calendars", "news.feeds", "devices")
    values = {key: _value(config, key) for key in get_args(Key)}
    return {
        "file": str(file.path),
        "version": version,
        "values": {key: value for key, value in values.items() if key not in _SECRETS},
        "secrets": {key: bool(values[key] or os.environ.get(variable)) for key, variable in _SECRETS.items()},
        "secrets_in_environment": {key: variable for key, variable in _SECRETS.items() if os.environ.get(variable)},
        "has_llm_key": bool(os.environ.get("OPENAI_API_KEY", "").strip()),
        "overridden": {key: source for key in keys if (source := overridden_by(key, overridden))},
        "rooms": [room.model_dump(exclude={"key"}) for room in config.rooms],
        "calendars": [{"name": one.name, "host": _host(one.url or one.caldav)} for one in config.calendars],
        "feeds": [{"name": name, "host": _host(url)} for name, url in config.news.feeds.items()],
        "rules": {key: rule for key, one in config.devices.items() if (rule := _rule(one)) != "usual"},
        "choices": {
            "languages": _languages(),
            "voices": _voices(),
            "wake_words": wake_words(),
            "llms": built_in_llms(),
        },
    }


def _value(config: Config, key: str) -> object:
    value: object = reduce(getattr, key.split("."), config)
    if isinstance(value, str) and key in _ADDRESSES:  # without a login or a query
        return re.sub(r"^(\w+://)?.*@", r"\1", value).partition("?")[0]
    return value.strftime("%H:%M") if isinstance(value, time) else value


def _host(url: str | None) -> str | None:
    """The rest of a private calendar's or feed's address is its key."""
    return urlsplit(url).hostname if url else None


def _rule(settings: DeviceSettings) -> Rule:
    return "deny" if settings.deny else "usual" if settings.risky is None else "ask" if settings.risky else "trust"


def _languages() -> list[str]:
    from home_assistant_intents import get_languages

    return sorted(get_languages())


def _voices() -> list[str]:
    fetched = [folder.name for folder in models.cache_folder().glob("*")]
    return sorted(filter(is_a_voice, {*models.manifest(), *_MORE_VOICES, *fetched}))

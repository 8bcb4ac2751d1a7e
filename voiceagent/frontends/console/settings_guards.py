"""What a change of the settings must not do, and what it needs the PIN for. These judge the config that results."""

import hmac
import os
import re
from collections.abc import Mapping

from pydantic import SecretStr

from voiceagent import models
from voiceagent.core.config import Config, DeviceSettings
from voiceagent.frontends.console.parts import Refused

EVERY_ADDRESS = "0.0.0.0"
VARIABLES = {"home_assistant.token": "HASS_TOKEN", "mqtt.password": "MQTT_PASSWORD"}  # these win over the file


def at_field(key: str, why: str, status: int = 400) -> Refused:
    return Refused(status, f"{key}: {why[:1].upper()}{why[1:]}")


def wake_words() -> list[str]:
    from pymicro_wakeword import Model

    return sorted(model.value for model in Model)


def built_in_llms() -> list[str]:
    return [model.name for model in models.manifest().values() if model.role == "llm"]


def is_a_voice(name: str) -> bool:
    try:
        return models.describe(name).role == "voice"
    except models.ModelUnavailable:
        return False


def check_choices(before: Config, after: Config) -> None:
    """The config takes a path in place of a model's name. The console does not."""
    if after.wake.word != before.wake.word and after.wake.word not in wake_words():
        raise at_field("wake.word", "Choose a wake word from the list.")
    llm = after.llm
    if llm != before.llm and llm.server == "embedded" and llm.model not in (None, *built_in_llms()):
        raise at_field("llm.model", f"Leave this empty, or use one of {', '.join(built_in_llms())}.")
    if (name := after.voice.name) and (name, after.language) != (before.voice.name, before.language):
        is_a_name = re.fullmatch(r"[\w-]+", name) if after.voice.server else is_a_voice(name)
        if name != before.voice.name and not is_a_name:
            raise at_field("voice.name", "Use the name of a Piper voice, such as en_GB-cori-high.")
        if is_a_voice(name) and name.partition("_")[0] != after.language.partition("-")[0].replace("nb", "no"):
            raise at_field("voice.name", "This voice speaks another language. Choose the usual one, or another.")
    console = after.console
    if console != before.console and console.host not in (before.console.host, "127.0.0.1", EVERY_ADDRESS):
        raise at_field("console.host", f"Use 127.0.0.1 for this machine only, or {EVERY_ADDRESS} for the network.")
    if console != before.console and console.host != "127.0.0.1" and not console.tls:
        raise at_field("console.tls", "On the network the console needs TLS, or its token could be overheard.")
    if after.home_assistant.url and not _secret("HASS_TOKEN", after.home_assistant.token):
        raise at_field("home_assistant.token", "Paste a long-lived access token from your profile in Home Assistant.")


def check_secrets(before: Config, after: Config, entered: Mapping[str, object]) -> None:
    """A secret goes to a new address only if whoever gives that address knows the secret."""
    llm_url = after.llm.server if "://" in after.llm.server else None
    hass, mqtt = after.home_assistant, after.mqtt
    for old, new, key, variable, stored in (
        (before.home_assistant.url, hass.url, "home_assistant.token", "HASS_TOKEN", hass.token),
        (before.mqtt.url, mqtt.url, "mqtt.password", "MQTT_PASSWORD", mqtt.password),
        (before.llm.server, llm_url, "llm_key", "OPENAI_API_KEY", None),
    ):
        secret, given = _secret(variable, stored), str(entered.get(key) or "")
        if new and new != old and secret and not hmac.compare_digest(secret.encode(), given.encode()):
            which = f"The one in {variable}" if _secret(variable, None) else "The stored one"
            raise at_field(key, f"{which} would be sent to the new address, so enter it again.")


def is_only_proof(key: str, value: object) -> bool:
    """Whether this is a secret from the environment, entered again. A different one is refused."""
    if not (value and key in VARIABLES and (secret := _secret(VARIABLES[key], None))):
        return False
    if not hmac.compare_digest(secret.encode(), str(value).strip().encode()):
        raise at_field(key, f"This is not the one in {VARIABLES[key]}, which wins over the file. Change it there.")
    return True


def why_it_needs_the_pin(before: Config, after: Config) -> str | None:
    """In words that "needs the PIN" can follow."""
    for key in {*before.devices, *after.devices}:
        old, new = (config.devices.get(key, DeviceSettings()) for config in (before, after))
        if (old.deny and not new.deny) or (old.risky and not new.risky):
            return "Lifting a protection"
        if new.risky is False and old.risky is not False:
            return "Trusting a device"
    # Another server can show the same lock under a name or kind that no rule covers.
    if (after.home, after.home_assistant, after.mqtt) != (before.home, before.home_assistant, before.mqtt):
        return "Changing the connection to your home"
    if after.console.host not in (before.console.host, "127.0.0.1"):
        return "Opening the console to the network"
    if "://" in after.llm.server and after.llm.server != before.llm.server:
        return "Sending conversations to a new LLM server"
    if before.wake.enabled and not after.wake.enabled:
        return "Listening without the wake word"
    if any(room not in before.rooms for room in after.rooms):
        return "Adding a satellite"
    return None


def _secret(variable: str, stored: SecretStr | None) -> str:
    return os.environ.get(variable, "").strip() or (stored.get_secret_value().strip() if stored else "")

"""The settings, read from one TOML file. configs/voiceagent.toml describes every key."""

import re
from collections.abc import Mapping
from datetime import time
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from voiceagent.core.addresses import checked_address, checked_network, checked_server, host_and_port, is_loopback
from voiceagent.core.config.base import Argument, ModelName, Name, Section, UserPath, beside_the_config, expanded
from voiceagent.core.config.calendars import CalendarConfig
from voiceagent.core.config.clock import ClockConfig
from voiceagent.core.config.console import ConsoleConfig, PersonaConfig
from voiceagent.core.config.environment import apply_environment, with_its_variables
from voiceagent.core.config.esphome import EsphomeConfig
from voiceagent.core.config.faults import explain
from voiceagent.core.config.mqtt import MqttConfig
from voiceagent.core.config.music import MusicConfig
from voiceagent.core.config.news import NewsConfig
from voiceagent.core.config.toml_file import read_toml
from voiceagent.core.errors import UserError
from voiceagent.core.masking import keep_secrets_in, keep_secrets_of_the_environment
from voiceagent.core.profiles import Profile, apply_profile

Stage = Literal["end_of_turn", "recognition", "route", "retrieval", "tools", "first_token", "first_sound"]
Millis = Annotated[int, Field(gt=0, le=600_000)]


class HomeConfig(Section):
    file: UserPath | None = None
    location: tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=180)]] | None = None


class HomeAssistantConfig(Section):
    url: str | None = None
    token: SecretStr | None = None
    ca_file: UserPath | None = None
    satellites: bool | tuple[Annotated[str, Field(pattern=r"^assist_satellite\.\w+$")], ...] = True


class DeviceSettings(Section):
    name: Name | None = None
    area: Name | None = None
    aliases: tuple[Name, ...] = ()
    hidden: bool = False
    risky: bool | None = None
    deny: bool = False
    code: SecretStr | None = None

    @field_validator("code", mode="before")
    @classmethod
    def _as_text(cls, code: object) -> object:
        return str(code) if type(code) is int else code


class SafetyConfig(Section):
    pin: SecretStr | None = None

    @field_validator("pin", mode="before")
    @classmethod
    def _digits(cls, pin: object) -> str:
        if not (str(pin).isascii() and str(pin).isdigit() and 4 <= len(str(pin)) <= 12):
            raise ValueError("use 4 to 12 digits, in quotes")
        return str(pin)


class StoreConfig(Section):
    keyring: bool = True


class DocumentsConfig(Section):
    milvus: str | None = Field(default=None, min_length=1, repr=False)

    @field_validator("milvus")
    @classmethod
    def _server_or_file(cls, uri: str, info: ValidationInfo) -> str:
        if "://" not in uri and not uri.endswith(".db"):
            raise ValueError("use a URI such as http://localhost:19530, or a file that ends in .db for Milvus Lite")
        return uri if "://" in uri else str(beside_the_config(expanded(uri), info))


class MemoryConfig(Section):
    enabled: bool = True


class AudioConfig(Section):
    input_device: str | int | None = None
    output_device: str | int | None = None
    echo_cancellation: bool = True
    noise_suppression: bool = False
    automatic_gain: bool = False

    @field_validator("input_device", "output_device")
    @classmethod
    def _number_in_quotes(cls, device: str | int | None) -> str | int | None:
        """As part of a name, "3" would pick whichever device has a 3 in it."""
        return int(device) if isinstance(device, str) and re.fullmatch(r"\d{1,2}", device) else device


class WakeConfig(Section):
    enabled: bool = True
    word: str = "hey_jarvis"
    follow_up_s: float = Field(default=6, ge=0, le=60)

    @field_validator("word")
    @classmethod
    def _name_or_file(cls, word: str, info: ValidationInfo) -> str:
        return str(beside_the_config(expanded(word), info)) if word.lower().endswith((".json", ".tflite")) else word


class ListeningConfig(Section):
    pause_ms: int = Field(default=500, ge=100, le=5000)
    max_utterance_s: int = Field(default=30, ge=2, le=120)


class EngineConfig(Section):
    server: Annotated[str, AfterValidator(checked_server)] | None = Field(default=None, repr=False)
    api_key: SecretStr | None = None


class RecognitionConfig(EngineConfig):
    model: ModelName = "base"
    device: Literal["auto", "cpu", "cuda"] = "auto"


class VoiceConfig(EngineConfig):
    model: str = "tts-1"  # of an OpenAI-compatible server
    name: ModelName | None = None  # None: the language's own
    speed: float = Field(default=1.0, ge=0.5, le=2.0)


Address = Annotated[str, AfterValidator(checked_address)]


class RoomConfig(Section):
    area: Name = Field(min_length=1)
    satellite: Address | None = None  # Wyoming
    esphome: Address | None = None
    key: SecretStr | None = None  # the ESPHome device's

    @model_validator(mode="after")
    def _has_one_device(self) -> "RoomConfig":
        if bool(self.satellite) == bool(self.esphome):
            raise ValueError('give either esphome = "HOST:6053" or satellite = "HOST:10700"')
        return self


class ListenerConfig(Section):
    """Wyoming has no authentication, so only listed machines are let in; with none listed, only this one."""

    listen: Address | None = None
    allow: tuple[Annotated[str, AfterValidator(checked_network)], ...] = ()

    @model_validator(mode="after")
    def _says_who_may_connect(self) -> "ListenerConfig":
        if self.listen and not (self.allow or is_loopback(host_and_port(self.listen)[0])):
            raise ValueError('list who may connect, as in allow = ["192.168.1.10"] or a satellite\'s --allow')
        return self


class WyomingConfig(ListenerConfig):
    areas: dict[str, Name] = {}


class QuietHours(Section):
    start: time | None = None
    end: time | None = None
    volume: int = Field(default=50, ge=10, le=100)

    @field_validator("start", "end", mode="before")
    @classmethod
    def _time_of_day(cls, value: object) -> time:
        found = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?", str(value).strip())
        if found is None:
            raise ValueError('use a time of the 24-hour clock, in quotes, such as "22:30"')
        return time(int(found[1]), int(found[2]))

    @model_validator(mode="after")
    def _is_a_span(self) -> "QuietHours":
        if (self.start is None) != (self.end is None) or (self.start is not None and self.start == self.end):
            raise ValueError("give both a start and an end, and let them differ")
        return self


class WeatherConfig(Section):
    open_meteo: bool = False
    place: str | None = Field(default=None, min_length=2, max_length=80)
    fahrenheit: bool | None = None  # None: as the home's weather entity or thermostat
    server: str | None = None

    @field_validator("server")
    @classmethod
    def _web_address(cls, server: str) -> str:
        if not server.lower().startswith(("http://", "https://")):
            raise ValueError("use a URL such as http://localhost:8080")
        return server


class LlmEndpoint(Section):
    server: str = "embedded"  # "off", "embedded" or a base URL
    model: ModelName | None = None
    tools: bool | None = None  # None: what the manifest says of an embedded model, and true for a URL
    max_tokens: int = Field(default=300, ge=16, le=32_000)
    context_tokens: int | None = Field(default=None, ge=2048, le=10_000_000)
    history_tokens: int = Field(default=8000, ge=0, le=1_000_000)
    extra_body: dict[str, JsonValue] = {}

    @field_validator("server")
    @classmethod
    def _known_server(cls, server: str) -> str:
        if server.lower() in ("off", "embedded"):
            return server.lower()
        if not server.lower().startswith(("http://", "https://")):
            raise ValueError('use "off", "embedded" or a URL such as http://localhost:11434/v1')
        return server


class LlmConfig(LlmEndpoint):
    fallback: LlmEndpoint | None = None


class ToolSource(Section):
    """A Python file or an MCP server that supplies tools."""

    file: UserPath | None = None
    command: tuple[Argument, ...] = ()
    url: str | None = Field(default=None, repr=False)
    folder: UserPath = Field(default=Path(), validate_default=True)
    secrets: tuple[str, ...] = ()
    env: dict[str, str] = Field(default={}, repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    timeout_s: float | None = Field(default=None, gt=0, le=600)
    trust_hints: bool = False
    effects: dict[str, Literal["read", "write", "risky", "hidden"]] = {}
    examples: dict[str, tuple[str, ...]] = {}

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> "ToolSource":
        if sum(map(bool, (self.file, self.command, self.url))) != 1:
            raise ValueError("give exactly one of file, command and url")
        if self.url and not self.url.lower().startswith(("http://", "https://")):
            raise ValueError("its url must begin with http:// or https://")
        if not all(name.isidentifier() for name in self.secrets):
            raise ValueError("secrets are the names of environment variables; a value goes in env")
        if (self.secrets or self.env) if self.url else self.headers:
            raise ValueError("headers go with a url, and secrets and env with a file or command")
        return self


class Budgets(Section):
    """How long each stage should take. An overrun is reported."""

    end_of_turn: Millis = 600
    recognition: Millis = 350
    route: Millis = 25
    retrieval: Millis = 200
    tools: Millis = 300
    first_token: Millis = 250
    first_sound: Millis = 250


class Deadlines(Section):
    """How long each stage may take, before the user hears an apology."""

    end_of_turn: Millis = 5_000
    recognition: Millis = 15_000
    route: Millis = 3_000
    retrieval: Millis = 5_000
    tools: Millis = 10_000
    first_token: Millis = 15_000
    first_sound: Millis = 10_000

    def seconds(self, stage: Stage) -> float:
        return int(getattr(self, stage)) / 1000


class Config(Section):
    profile: Profile = "laptop"
    language: str = "en"
    area: Name | None = None
    data_dir: UserPath = Field(default_factory=lambda: platformdirs.user_data_path("voiceagent"))
    home: HomeConfig = HomeConfig()
    mqtt: MqttConfig = MqttConfig()
    home_assistant: HomeAssistantConfig = HomeAssistantConfig()
    devices: dict[str, DeviceSettings] = {}
    safety: SafetyConfig = SafetyConfig()
    store: StoreConfig = StoreConfig()
    documents: DocumentsConfig = DocumentsConfig()
    memory: MemoryConfig = MemoryConfig()
    audio: AudioConfig = AudioConfig()
    music: MusicConfig = MusicConfig()
    wake: WakeConfig = WakeConfig()
    listening: ListeningConfig = ListeningConfig()
    recognition: RecognitionConfig = RecognitionConfig()
    voice: VoiceConfig = VoiceConfig()
    persona: PersonaConfig = PersonaConfig()
    console: ConsoleConfig = ConsoleConfig()
    rooms: tuple[RoomConfig, ...] = Field(default=(), max_length=64)
    esphome: EsphomeConfig = EsphomeConfig()
    satellite: ListenerConfig = ListenerConfig()
    wyoming: WyomingConfig = WyomingConfig()
    quiet_hours: QuietHours = QuietHours()
    weather: WeatherConfig = WeatherConfig()
    calendars: tuple[CalendarConfig, ...] = Field(default=(), max_length=20)
    clock: ClockConfig = ClockConfig()
    news: NewsConfig = NewsConfig()
    llm: LlmConfig = LlmConfig()
    tools: dict[str, ToolSource] = {}
    budgets_ms: Budgets = Budgets()
    deadlines_ms: Deadlines = Deadlines()

    @property
    def is_simulated(self) -> bool:
        return self.home.file is not None or not (self.mqtt.url or self.home_assistant.url)

    @field_validator("language")
    @classmethod
    def _known_language(cls, code: str) -> str:
        from home_assistant_intents import get_languages

        known = {language.lower(): language for language in get_languages()} | {"zh": "zh-CN"}
        wanted = code.strip().lower().replace("_", "-")
        if found := known.get(wanted) or known.get(wanted.partition("-")[0]):
            return str(found)
        raise ValueError(f"use one of {', '.join(get_languages())}")


def default_config_path() -> Path:
    return platformdirs.user_config_path("voiceagent") / "voiceagent.toml"


def load_config(path: Path | None = None, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read `path`, or any default file. The environment wins over it, and dotted `overrides` over both."""
    if path is None and default_config_path().exists():
        path = default_config_path()
    settings = read_toml(path) if path else {}
    origins = apply_environment(settings, Config)
    for key, value in (overrides or {}).items():
        origins.pop(key, None)
        section, _, name = key.rpartition(".")
        table = settings.setdefault(section, {}) if section else settings
        if isinstance(table, dict):  # otherwise validation names the fault
            table[name] = value
    return settings_to_config(settings, path, origins)


def settings_to_config(
    settings: dict[str, Any], path: Path | None = None, origins: dict[str, str] | None = None
) -> Config:
    apply_profile(settings)
    match settings.get("persona"), settings.get("voice", {}):
        case {"voice": name}, dict(voice):
            settings["voice"] = voice | {"name": name}
    keep_secrets_in(settings)
    keep_secrets_of_the_environment()
    try:
        return Config.model_validate(settings, context={"folder": path.parent if path else Path()})
    except ValidationError as error:
        problems = [with_its_variables(fault, origins or {}) for fault in explain(error, Config)]
        raise UserError(f"Bad settings{f' (from {path})' if path else ''}:\n  " + "\n  ".join(problems)) from None

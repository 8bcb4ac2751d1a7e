"""Settings from the environment."""

import json
import os
import random

import pytest

from tests.support.talk import voiceagent
from voiceagent.core.config import Config, load_config
from voiceagent.core.config.environment import variables_of
from voiceagent.core.errors import UserError
from voiceagent.core.masking import mask


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(file="", options=None, **variables):
        (tmp_path / "config.toml").write_text(file)
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(f"VOICEAGENT_{name}", value)
            return load_config(tmp_path / "config.toml", options)

    return load


def test_every_kind_of_value(load):
    config = load(
        AREA="12",
        CONSOLE__PORT="9000",
        CONSOLE__TLS="true",
        CONSOLE__NAMES="a.lan, b.lan",
        VOICE__SPEED="1.25",
        HOME__LOCATION="51.5,-0.12",
        SAFETY__PIN="0417",
        WYOMING__ALLOW='["127.0.0.1"]',
        LLM__FALLBACK__SERVER="off",
        DEVICES='{ "Desk Lamp" = { area = "Den" } }',
        MQTT__DEVICES='[{ name = "Pump", kind = "switch", command_topic = "pump" }]',
    )
    assert (config.area, config.console.port, config.console.tls, config.voice.speed) == ("12", 9000, True, 1.25)
    assert (config.console.names, config.home.location) == (("a.lan", "b.lan"), (51.5, -0.12))
    assert (config.wyoming.allow, config.llm.fallback.server) == (("127.0.0.1/32",), "off")
    assert (config.devices["Desk Lamp"].area, config.mqtt.devices[0].name) == ("Den", "Pump")
    assert config.safety.pin.get_secret_value() == "0417"
    assert mask("is it 0417") == "is it 0417"  # hiding it would tell a guesser that it is the PIN


def test_it_wins_over_the_file_and_loses_to_options(load):
    file = 'area = "Hall"\n[console]\nport = 1\ntls = true'
    config = load(file, {"area": "Den"}, AREA="Loft", CONSOLE__PORT="2")
    assert (config.area, config.console.port, config.console.tls) == ("Den", 2, True)


def test_empty_means_unset(load):
    file = 'area = "Hall"\n[[rooms]]\narea = "Den"\nsatellite = "localhost:10700"'
    assert load(file, **{name.removeprefix("VOICEAGENT_"): "" for name in variables_of(Config)}) == load(file)


def test_numbered_rooms_replace_those_of_the_file_in_order(load):
    config = load(
        '[[rooms]]\narea = "Hall"\nsatellite = "localhost:10700"',
        ROOMS__10__AREA="Loft",
        ROOMS__10__SATELLITE="localhost:10701",
        ROOMS__2__AREA="Den",
        ROOMS__2__ESPHOME="localhost:6053",
        ROOMS__2__KEY="c2VjcmV0IGtleQ==",
    )
    assert [room.area for room in config.rooms] == ["Den", "Loft"]
    assert mask(config.rooms[0].key.get_secret_value()) == "***"


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"LLM_SERVER": "off"}, "Did you mean VOICEAGENT_LLM__SERVER"),
        ({"LLM": "off"}, "Did you mean VOICEAGENT_LLM__SERVER"),
        ({"PIN": "2580"}, "Did you mean VOICEAGENT_SAFETY__PIN"),
        ({"ROOMS__AREA": "Den"}, "Did you mean VOICEAGENT_ROOMS__0__AREA"),
        ({"CONSOLE__PORT": "eighty"}, "whole number.*VOICEAGENT_CONSOLE__PORT"),
        ({"ROOMS__3__AREA": "Den"}, "give either.*VOICEAGENT_ROOMS__3__AREA"),
        ({"ROOMS__3__ESPHOME": "localhost:6053"}, "area: this key is needed.*VOICEAGENT_ROOMS__3__ESPHOME"),
        ({"ROOMS": "[]", "ROOMS__0__AREA": "Den"}, "not both"),
        ({"ROOMS": "Den"}, "VOICEAGENT_ROOMS__0__"),
        ({"NEWS__FEEDS": "{" * 5000}, "VOICEAGENT_NEWS__FEEDS must be a TOML table"),
    ],
)
def test_a_fault_names_the_variable_and_the_fix(load, variables, words):
    with pytest.raises(UserError, match=words):
        load(**variables)


def test_another_program_s_variable_is_only_warned_of(load, caplog):
    assert load(SERVICE_HOST="x", PASSPHRASE="not a setting") == load()
    assert "VOICEAGENT_SERVICE_HOST" in caplog.text and "PASSPHRASE" not in caplog.text


def test_any_variables_give_settings_or_a_clear_error(load):
    chance, names = random.Random(1), [name.removeprefix("VOICEAGENT_") for name in variables_of(Config)]
    values = ["1", "-1", "true", "a,b", "[", "[1]", "[[]]", "[{}]", "{}", "{a=1}", "{a={b=1}}", "厨房", "a\nb=1", ","]
    for _ in range(400):
        variables = {name: chance.choice(values) for name in chance.sample(names, chance.randint(1, 3))}
        try:
            assert isinstance(load(**variables), Config)
        except UserError as error:
            assert "VOICEAGENT_" in str(error), variables


def test_a_command_takes_them():
    env = os.environ | {"VOICEAGENT_LLM__SERVER": "off", "VOICEAGENT_AREA": "Kitchen"}
    done = voiceagent("ask", "--json", "turn on the lights", env=env)
    assert "kitchen" in json.dumps(json.loads(done.stdout)["calls"]).lower()

"""Every search here is made in a network namespace, among services that the test announces."""

import json
import subprocess
from types import SimpleNamespace

import pytest

from tests.support.neighbourhood import COMMAND, IP
from voiceagent.core.config import load_config
from voiceagent.home.nearby import MAX_OFFERED

KEY = "k" * 43 + "="
SERVICES = [
    ("home-assistant", "Home", "0a1b.local", 8123, {"location_name": "Our\x1b[2J\r\n house"}),
    ("mqtt", "Broker", "attic.local", 1883, {}),
    ("secure-mqtt", "Broker", "attic.local", 8883, {}),
    ("esphomelib", "puck", "puck.local", 6053, {"project_name": "Acme.Voice", "api_encryption": "Noise"}),
    ("esphomelib", "blinds", "blinds.local", 6054, {"platform": "ESP32"}),
    ("esphomelib", "plug", "plug.local", 6055, {"platform": "ESP8266"}),
    ("esphomelib", "bad\x1b[31m", "bad.local", 6056, {}),
    ("wyoming", "pi", "pi.local", 10700, {}),
]
USUAL = [("Language", ""), ("Your MQTT", ""), ("this microphone", ""), ("The LLM", "off")]


@pytest.fixture(scope="module")
def _namespaces():
    try:
        subprocess.run([*COMMAND, "try"], capture_output=True, timeout=30, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        pytest.skip(f"cannot make a network namespace: {error}")


@pytest.fixture
def init(_namespaces, tmp_path):
    def run(services=SERVICES, hosts="", **typed):
        path = tmp_path / "voiceagent.toml"
        plan = json.dumps({"services": services, "hosts": hosts, "config": str(path), **typed})
        done = subprocess.run(COMMAND, input=plan, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        seen = json.loads(done.stdout)
        assert path.exists(), seen["screen"]
        assert path.stat().st_mode & 0o077 == 0
        return SimpleNamespace(**seen, config=load_config(path))

    return run


def test_devices_become_rooms_and_only_the_chosen_are_contacted(init):
    dialogue = [("Search", "y"), *USUAL, ("device to add", "9"), ("Choose one of", "1"), ("it is in", "Kitchen")]
    dialogue += [("key", "too-short"), ("44 characters", KEY), ("anyway", "y")]
    dialogue += [("Added", "3"), ("it is in", "Bedroom"), ("Use pi.local:10700", ""), ("Added", "")]
    done = init(dialogue=dialogue, hosts=f"{IP} pi.local")
    kitchen, bedroom = done.config.rooms
    assert (kitchen.area, kitchen.esphome, kitchen.key.get_secret_value()) == ("Kitchen", "puck.local:6053", KEY)
    assert (bedroom.area, bedroom.satellite, bedroom.key) == ("Bedroom", "pi.local:10700", None)
    assert done.questions and "describe" in done.received["10700"] and set(done.received) <= {"6053", "10700"}
    assert not done.config.home_assistant.url and not done.config.mqtt.url
    assert f"puck.local:6053 ({IP})  ESPHome: puck" in done.screen and "not a voice device: blinds" in done.screen
    assert f"mqtts://{IP}:8883" in done.screen and f"mqtt://{IP}:1883" in done.screen
    assert not [text for text in (KEY, "too-short", "plug", "\x1b") if text in done.screen]


def test_a_server_is_chosen_by_number_and_a_name_that_leads_elsewhere_is_not_used(init):
    dialogue = [("Search", "y"), ("Language", ""), ("number from the list", "4"), ("from 1 to 3", "1")]
    dialogue += [(f"is sent to http://{IP}:8123", "a-long-token"), ("anyway", "y"), *USUAL[2:], ("device to add", "")]
    done = init(dialogue=dialogue, hosts="192.0.2.8 0a1b.local")
    assert done.config.home_assistant.url == f"http://{IP}:8123" and not done.config.rooms
    assert done.config.home_assistant.token.get_secret_value() == "a-long-token" not in done.screen
    assert set(done.received) == {"8123"} and "Reserve" in done.screen


def test_a_crowd_is_cut_short_with_voice_devices_first(init):
    crowd = [("esphomelib", f"node{n}", f"node{n}.local", 6053, {}) for n in range(60)]
    done = init([*crowd, SERVICES[3]], dialogue=[("Search", "y"), *USUAL, ("device to add", "")])
    assert done.screen.count("ESPHome") == MAX_OFFERED and " 1. puck.local" in done.screen
    assert not done.received


@pytest.mark.parametrize("typed", [{"dialogue": [("Search", ""), *USUAL]}, {"piped": "\n\n\noff\n"}])
def test_nothing_is_sent_unless_a_person_agrees(init, typed):
    done = init(**typed)
    assert (done.questions, done.received, done.config.llm.server) == (0, {}, "off")

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voiceagent.home.device import KINDS
from voiceagent.home.hass.entities import Entity, values_of
from voiceagent.home.hass.exposure import seems_exposed
from voiceagent.home.hass.forecast import daily
from voiceagent.home.hass.identities import identities
from voiceagent.home.hass.services import call_for

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
KEYS = ["brightness", "hs_color", "color_mode", "percentage_step", "volume_level", "current_position", "temperature"]
KEYS += ["target_temp_low", "target_temp_high", "unit_of_measurement", "device_class", "supported_features"]
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4)


@quick
@given(
    st.sampled_from([*KINDS, "sensor", "weather"]),
    st.text(max_size=6) | st.floats().map(str),
    st.dictionaries(st.sampled_from(KEYS), SCALARS | st.lists(SCALARS, max_size=3), min_size=5),
)
def test_any_attributes_give_plain_values(kind, state, attributes):
    able = {"supported_features": 2**20 - 1, "supported_color_modes": ["hs", "color_temp"]}
    values = values_of(Entity(f"{kind}.x", state, able | attributes), "°C")
    assert isinstance(values["state"], str) and json.loads(json.dumps(values, allow_nan=False)) == values


@quick
@given(st.sampled_from(["heat", "cool", "heat_cool"]), st.integers(50, 80), st.integers(1, 10), st.integers(45, 95))
def test_a_range_reads_back_as_the_target(mode, low, width, target):
    held = {"supported_features": 2, "min_temp": 45, "max_temp": 95}
    held |= {"target_temp_low": low, "target_temp_high": low + width}
    _, sent = call_for(Entity("climate.x", mode, held), {"temperature": target}, "°F")
    assert 45 <= sent["target_temp_low"] <= sent["target_temp_high"] <= 95 and sent["target_temp_low"] % 1 == 0
    assert values_of(Entity("climate.x", mode, held | sent), "°F")["temperature"] == target


@pytest.mark.parametrize(
    ("state", "decimals", "said"),
    [("21.299999237", None, "21.3"), ("1234567.0", None, "1234567"), ("0.0042", None, "0.0042"), ("-0.2", 0, "0")],
)
def test_readings_are_rounded_for_speech(state, decimals, said):
    assert values_of(Entity("sensor.x", state, {"unit_of_measurement": "W"}), "°C", decimals)["state"] == said


@pytest.mark.parametrize(
    ("entity_id", "entry", "exposed"),
    [
        ("light.x", {}, True),
        ("script.x", {}, False),
        ("switch.x", {"entity_category": "config"}, False),
        ("switch.x", {"hidden_by": "user"}, False),
        ("lock.x", {"options": {"conversation": {"should_expose": True}}}, False),
    ],
)
def test_exposure_for_a_plain_user(entity_id, entry, exposed):
    assert seems_exposed(Entity(entity_id, "on", {}), entry) is exposed


def test_halves_of_a_day_make_one_forecast():
    night = {"datetime": "2026-03-01T02:00", "condition": "fog", "temperature": 2, "is_daytime": False}
    noon = {"datetime": "2026-03-01T12:00", "condition": "sunny", "temperature": 11, "precipitation_probability": 5}
    [day] = daily([night, noon, {"datetime": "soon"}], "°C")
    assert (day.condition, day.high, day.low, day.precipitation_probability) == ("sunny", 11, 2, 5)


def test_an_identity_names_one_entity():
    devices = {
        "plug": {"connections": [["mac", "A4:CF:12:00:00:01"]]},
        "wall": {"identifiers": [["mqtt", "zigbee2mqtt_0x00124B0000000002"], ["odd"]]},
    }
    entries = {
        "switch.plug": {"device_id": "plug", "platform": "esphome", "unique_id": "1"},
        "switch.child_lock": {"device_id": "plug", "entity_category": "config"},
        "sensor.power": {"device_id": "plug", "original_device_class": "power"},
        "switch.left": {"device_id": "wall", "platform": "mqtt", "unique_id": "l"},
        "switch.right": {"device_id": "wall", "platform": "mqtt", "unique_id": "r"},
        "light.backlight": {"device_id": "wall"},
    }
    assert identities(entries, devices) == {
        "switch.plug": {"mac:a4cf12000001"},
        "switch.child_lock": set(),
        "sensor.power": {"mac:a4cf12000001:power"},
        "switch.left": {"uid:l"},
        "switch.right": {"uid:r"},
        "light.backlight": {"zigbee:0x00124b0000000002"},
    }

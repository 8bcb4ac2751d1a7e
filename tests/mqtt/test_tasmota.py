import pytest

from tests.support.mosquitto import until

BOARD = {
    "mac": "AABBCC001122",
    "dn": "Study",
    "t": "board",
    "ft": "%prefix%/%topic%/",
    "tp": ["cmnd", "stat", "tele"],
    "state": ["OFF", "ON", "TOGGLE", "HOLD"],
    "onln": "Online",
    "ofln": "Offline",
    "fn": ["Tasmota", None],
}


@pytest.fixture
def board(devices):
    return lambda **settings: devices.retain("tasmota/discovery/AABBCC001122/config", BOARD | settings)


async def test_relays_and_the_last_will(devices, board, connect):
    board(rl=[1, 1, 0], fn=["Kettle", "Toaster"], ft="home/%topic%/%prefix%/")
    devices.relay("home/board/cmnd/STATE", "home/board/stat/RESULT", lambda _: {"POWER1": "ON", "POWER2": "OFF"})
    devices.relay("home/board/cmnd/POWER2", "home/board/stat/RESULT", lambda payload: {"POWER2": payload})
    house = await connect()
    assert (house["switch.kettle"].state, house["switch.toaster"].state) == ("on", "off")
    assert house["switch.toaster"].identities == {"uid:AABBCC001122_switch_relay_1"}
    assert await house.set("switch.toaster", state="on") == "ok"
    devices.retain("home/board/tele/LWT", "Offline")
    await until(lambda: house["switch.kettle"].state == "unavailable")


async def test_a_light(devices, board, connect):
    board(rl=[2], lt_st=5, lk=1)
    devices.relay("cmnd/board/Dimmer", "stat/board/RESULT", lambda level: {"POWER": "ON", "Dimmer": int(level)})
    devices.relay("cmnd/board/HSBColor1", "stat/board/RESULT", lambda hue: {"HSBColor": f"{hue},100,30"})
    devices.relay("cmnd/board/CT", "stat/board/RESULT", lambda ct: {"CT": int(ct), "HSBColor": "0,0,0"})
    house = await connect()
    assert await house.set("light.study_light", state="on", brightness=30, color="blue") == "ok"
    assert await house.set("light.study_light", state="on", color_temp_kelvin=4000) == "ok"
    assert devices.sent_to("cmnd/board/HSBColor1") + devices.sent_to("cmnd/board/CT") == ["240", "250"]


async def test_an_inverted_shutter_and_sensors(devices, board, connect):
    board(rl=[3, 3], sho=[1], dn="Study Blind")
    sample = {"Time": "x", "DS18B20": {"Id": "1", "Temperature": 70.2}, "TempUnit": "F"}
    devices.retain("tasmota/discovery/AABBCC001122/sensors", {"sn": sample})
    status = {"StatusSNS": sample | {"Shutter1": {"Position": 100, "Direction": 0}}}
    devices.relay("cmnd/board/STATUS", "stat/board/STATUS10", lambda _: status)
    devices.relay("cmnd/board/ShutterPosition1", "stat/board/RESULT", lambda to: {"Shutter1": {"Position": int(to)}})
    house = await connect()
    sensor = house["sensor.study_blind_temperature"]
    assert (house["cover.study_blind"].state, sensor.state, sensor.attributes["unit"]) == ("closed", "70.2", "°F")
    assert await house.set("cover.study_blind", position=75) == "ok"
    assert devices.sent_to("cmnd/board/ShutterPosition1") == ["25"]

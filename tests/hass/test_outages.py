"""A real Home Assistant that stalls, or dies in mid-command."""

import asyncio
import signal

from tests.hass.conftest import EXPOSED
from tests.support.hass import eventually
from voiceagent.home.hass import connection

LIGHT, WINDOW = "light.office_rgbw_lights", "cover.living_room_window"  # which takes 7 s to close


async def test_a_stalled_server_gets_no_command_to_fire_later(notices_a_stall, hass, client, monkeypatch):
    monkeypatch.setattr(connection, "PROBE_TIMEOUT_S", 1)
    hass.signal(signal.SIGSTOP)
    try:
        await asyncio.sleep(connection.QUIET_S + 0.2)
        assert await client.do("turn_off", LIGHT) == "failed not_sent"
        await eventually(lambda: not client.link.connected)
        assert "stopped answering" in client.link.problem
    finally:
        hass.signal(signal.SIGCONT)
    await eventually(lambda: client.link.connected)
    assert hass.state(LIGHT)["state"] == "on"


async def test_a_crash_in_mid_command_is_never_done_or_doubled(hass, client):
    assert await client.do("set_cover", WINDOW, action="close") == "unconfirmed under_way"
    await eventually(lambda: client.values(WINDOW)["state"] == "closing")
    hass.kill()
    try:
        await client.settle()
        assert len(client.announced) == 1 and "lost the connection" in client.announced[0]
        assert await client.do("turn_off", LIGHT) == "failed cut_off"
    finally:
        await asyncio.to_thread(hass.start)
        hass.expose(*EXPOSED)  # it may have died before it saved them
    await eventually(lambda: client.link.connected and "fan.percentage_full_fan" in client.home.devices)
    assert await client.do("turn_on", "fan.percentage_full_fan") == "ok"
    assert (hass.state(WINDOW)["current_position"], hass.state(LIGHT)["state"]) == (70, "on")

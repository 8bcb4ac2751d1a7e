"""A real Home Assistant that stalls, or dies in mid-command."""

import asyncio
import signal

from tests.support.hass import eventually
from voiceagent.home.hass import connection

LIGHT, DOOR = "light.office_rgbw_lights", "lock.front_door"


async def test_a_stalled_server_gets_no_command_to_fire_later(hass, client):
    hass.signal(signal.SIGSTOP)
    try:
        await asyncio.sleep(connection.QUIET_S + 0.2)
        assert await client.do("turn_off", LIGHT) == "failed not_sent"
        await eventually(lambda: not client.link.connected, within_s=20)
        assert "stopped answering" in client.link.problem
    finally:
        hass.signal(signal.SIGCONT)
    await eventually(lambda: client.link.connected)
    assert hass.state(LIGHT)["state"] == "on"


async def test_a_crash_in_mid_command_is_never_done_or_doubled(hass, client):
    assert await client.do("set_lock", DOOR, locked=False) == "unconfirmed under_way"
    await eventually(lambda: client.values(DOOR)["state"] == "unlocking")
    hass.kill()
    try:
        await client.settle()
        assert len(client.announced) == 1 and "lost the connection" in client.announced[0]
        assert await client.do("turn_off", LIGHT) == "failed cut_off"
    finally:
        await asyncio.to_thread(hass.start)
    await eventually(lambda: client.link.connected and "fan.percentage_full_fan" in client.home.devices, within_s=10)
    assert await client.do("turn_on", "fan.percentage_full_fan") == "ok"
    assert (hass.state(DOOR)["state"], hass.state(LIGHT)["state"]) == ("locked", "on")

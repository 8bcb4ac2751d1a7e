import asyncio
import base64
import logging
from contextlib import AsyncExitStack, closing

import pytest

from tests.support.esphome_device import Device, Fetch, until
from voiceagent.core.config import settings_to_config
from voiceagent.core.config.esphome import EsphomeConfig
from voiceagent.core.errors import UserError
from voiceagent.doctor.satellites import check_rooms
from voiceagent.frontends.esphome.encoding import Format
from voiceagent.frontends.esphome.listener import Listener

KEY, OTHER_KEY = (base64.b64encode(bytes([byte]) * 32).decode() for byte in (1, 2))


async def test_doctor_names_the_fix_for_each_device_and_no_key(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    cases = {
        "Wrong": (Device(KEY), OTHER_KEY, "its key in [[rooms]] is wrong"),
        "Garbled": (Device(KEY), "not-a-key", "its key in [[rooms]] is wrong"),
        "Missing": (Device(KEY), None, "it needs its encryption key"),
        "Needless": (Device(), KEY, "it does not seem to use encryption"),
        "Held": (Device(), None, "another program holds it"),
        "Deaf": (Device(features=0), None, "its firmware has no voice assistant"),
        "Away": (Device(), None, "it cannot be reached"),
        "Fine": (Device(KEY), KEY, None),
        "Button": (Device(has_wake_word=False), None, None),
    }
    async with AsyncExitStack() as stack:
        for device, _, _ in cases.values():
            await stack.enter_async_context(device)
        cases["Held"][0].controller = object()
        cases["Away"][0]._server.close()
        rooms = [{"area": area, "esphome": device.address, "key": key} for area, (device, key, _) in cases.items()]
        with pytest.raises(UserError) as raised:
            await check_rooms(settings_to_config({"data_dir": tmp_path, "rooms": rooms}))
    told = str(raised.value)
    for area, (device, key, why) in cases.items():
        assert f"{area} ({device.address}): {why}" in told if why else area not in told
        assert not key or key not in told + caplog.text


async def test_an_address_is_for_one_device_and_can_be_advertised():
    with closing(Listener(EsphomeConfig())) as listener:
        async with listener.outlet_for("127.0.0.1") as outlet:
            with outlet.offer(Format()) as stream:
                outlet.peers = stream.peers = ["192.0.2.1"]  # as if the device were elsewhere
                assert (await Fetch(stream.url).run()).status == 0
                outlet.peers = ["127.0.0.1"]  # as if another device were here
                assert (await Fetch(stream.url).run()).status == 404
                stream.peers = outlet.peers
                fetching = asyncio.create_task(Fetch(stream.url).run())
                await until(stream.fetched.is_set)
                assert (await Fetch(stream.url).run()).status == 404
            assert (await fetching).is_whole
    with closing(Listener(EsphomeConfig(advertise="server.example:10800"))) as listener:
        async with listener.outlet_for("127.0.0.1") as outlet:
            with outlet.offer(Format()) as stream:
                assert stream.url.startswith("http://server.example:10800/")

import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.support.mosquitto import MOSQUITTO, Devices, Mosquitto
from voiceagent.config import Config
from voiceagent.home.change import Change
from voiceagent.home.connect import open_home
from voiceagent.tools import actuator


@pytest.fixture
def needs_mosquitto():
    if not MOSQUITTO:
        pytest.skip("Mosquitto is not installed")


@pytest.fixture
def broker(needs_mosquitto, tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def devices(broker):
    with Devices(broker) as devices:
        yield devices


class House:
    def __init__(self, home):
        self.home = home
        self.actuator = actuator.Actuator(home)

    def __getitem__(self, device_id):
        return self.home.devices[device_id]

    @property
    def ids(self):
        return set(self.home.devices)

    async def set(self, device_id, **wanted):
        """How the change ended: "ok", or else the reason. A slow device is waited for."""
        late = asyncio.Queue()
        changes = [Change(device_id, wanted)]
        outcome, *_ = await self.actuator.carry_out(changes, changes, late.put)
        if outcome.reason == "under_way":
            outcome = await late.get()
        return outcome.reason or outcome.status


@pytest.fixture
async def connect(broker, monkeypatch):
    for kind in ("lock", "cover"):
        monkeypatch.setitem(actuator.SLOW_TIMEOUT_S, kind, 2.0)
    async with AsyncExitStack() as stack:

        async def connect(**settings):
            config = Config.model_validate({"mqtt": {"url": broker.url, **settings}})
            return House(await stack.enter_async_context(open_home(config)))

        yield connect

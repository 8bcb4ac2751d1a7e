import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.support.hass import RealHass, why_unavailable
from tests.support.hass_script import TOKEN, ScriptedHass
from voiceagent.config import Config
from voiceagent.home.connect import open_home
from voiceagent.language import Language
from voiceagent.store.journal import Journal
from voiceagent.store.store import open_store
from voiceagent.tools.control import CONTROL_TOOLS
from voiceagent.tools.executor import Executor
from voiceagent.tools.tool import Caller
from voiceagent.turn import ToolCall, Turn


@pytest.fixture(scope="session")
def hass(tmp_path_factory):
    """One for all tests, so each leaves alone the devices that others use."""
    if reason := why_unavailable():
        pytest.skip(reason)
    hass = RealHass(tmp_path_factory.mktemp("hass"))
    try:
        hass.start()
        hass.expose("lock.front_door", "lock.kitchen_door", "lock.poorly_installed_door", "script.chime")
        hass.expose("input_boolean.guest_mode", "weather.demo_weather_south", "weather.demo_weather_north")
        hass.expose("valve.front_garden", "valve.back_garden")
        yield hass
    finally:
        hass.close()


@pytest.fixture
async def scripted():
    async with ScriptedHass() as server:
        server.token = TOKEN
        yield server


class Client:
    """The real executor on a connected home."""

    def __init__(self, home, executor):
        self.home, self.link, self.executor = home, home.links[0], executor
        self.announced = []
        self._caller = Caller(home, Language(), None, self.announced.append)

    async def ask(self, tool, device_id, approved=(), **arguments):
        call = ToolCall(tool, {"devices": [device_id], **arguments})
        return (await self.executor.run([call], self._caller, Turn("..."), approved))[0]

    async def do(self, tool, device_id, **arguments):
        """Says yes if asked. Gives the status, and the reason if there is one."""
        record = await self.ask(tool, device_id, **arguments)
        if record.status == "pending":
            record = await self.ask(tool, device_id, [record], **arguments)
        return f"{record.status} {record.outcomes[0].reason}".strip()

    async def settle(self):
        await asyncio.wait_for(self.executor.actuator.finish(), 20)

    def values(self, device_id):
        return self.home.devices[device_id].values


@pytest.fixture
async def connect(tmp_path):
    async with AsyncExitStack() as stack:
        journal = Journal(await stack.enter_async_context(open_store(tmp_path, use_keyring=False)), simulated=False)

        async def connect(server, mqtt=None, **settings):
            settings = {"url": server.url, "token": server.token, **settings}
            home = await stack.enter_async_context(open_home(Config(home_assistant=settings, mqtt={"url": mqtt})))
            executor = Executor(CONTROL_TOOLS, home, journal)
            stack.push_async_callback(executor.actuator.close)
            return Client(home, executor)

        yield connect


@pytest.fixture
async def client(connect, hass):
    client = await connect(hass)
    assert client.link.connected, client.link.problem
    return client

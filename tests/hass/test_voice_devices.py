"""Which of Home Assistant's voice devices speaks, and when. The real one is in tests/wyoming/test_hass_devices.py."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.support.hass import eventually
from tests.support.hass_script import entity
from voiceagent.app import open_app
from voiceagent.core.config import Config
from voiceagent.core.errors import UserError
from voiceagent.core.events import Events
from voiceagent.doctor.pipelines import check_pipelines
from voiceagent.frontends.hass.timers import TimerCopies
from voiceagent.home.link import Lost

LEFT, RIGHT = "assist_satellite.left", "assist_satellite.right"
SMOKE = {"device_class": "smoke", "friendly_name": "Smoke Sensor"}


def satellite(entity_id, state="idle"):
    return entity(entity_id, state, supported_features=1)


@pytest.fixture
async def den(scripted, tmp_path, monkeypatch):
    """Two devices in one room."""
    monkeypatch.setattr("voiceagent.frontends.hass.devices.CHECK_EVERY_S", 0.02)
    scripted.states += [satellite(LEFT), satellite(RIGHT), entity("binary_sensor.smoke", **SMOKE)]
    async with AsyncExitStack() as stack:

        async def den(satellites=True, **more):
            hass = {"url": scripted.url, "token": scripted.token, "satellites": satellites}
            settings = {"wyoming": {"areas": {LEFT: "Den", RIGHT: "Den"}}, "deadlines_ms": {"route": 30_000}, **more}
            config = Config(home_assistant=hass, data_dir=tmp_path, llm={"server": "off"}, **settings)
            app = await stack.enter_async_context(open_app(config))
            app.start_alerts()
            await eventually(lambda: app.intercom.has_a_speaker or not satellites)
            return app

        yield den


async def answer(app, area, text):
    return (await app.open_room(area, Events(), can_be_called=False).answer(text)).reply


async def speakers(scripted, count):
    await eventually(lambda: len(scripted.calls) >= count)
    await asyncio.sleep(0.2)
    return sorted(call["target"]["entity_id"] for call in scripted.calls)


@pytest.mark.parametrize(("chosen", "speaks"), [(True, LEFT), ([RIGHT], RIGHT)])
async def test_a_room_hears_a_message_once(den, scripted, chosen, speaks):
    await answer(await den(chosen), None, "announce that dinner is ready")
    assert await speakers(scripted, 1) == [speaks]


async def test_they_can_be_turned_off(den):
    assert (await den(False)).voice_devices is None


async def test_a_timer_rings_on_the_device_that_was_asked(den, scripted):
    app = await den()
    right = app.voice_devices.spoken_to({"satellite_id": RIGHT})
    app.voice_devices.spoken_to({"satellite_id": LEFT})
    with app.voice_devices.listening_to(right):
        await answer(app, "Den", "set a timer for 1 second")
    assert await speakers(scripted, 1) == [RIGHT]


async def test_another_assistants_device_rings_once_and_only_for_its_room(den, scripted, monkeypatch):
    monkeypatch.setattr("voiceagent.abilities.timers.ringer.GAP_S", 0.01)
    app = await den()
    await answer(app, "Attic", "set a timer for 1 hour")
    assert app.scheduler.watch.room_for(app.scheduler.agenda.entries[0]) is None
    await answer(app, "Den", "set a timer for 1 second")
    assert await speakers(scripted, 1) == [LEFT]


async def test_a_message_waits_for_a_conversation_but_an_alert_does_not(den, scripted):
    app = await den()
    await scripted.report(satellite(LEFT, "listening"))
    await answer(app, None, "announce that dinner is ready")
    await scripted.report(entity("binary_sensor.smoke", "on", **SMOKE))
    assert await speakers(scripted, 2) == [LEFT, RIGHT]
    await scripted.report(satellite(LEFT))
    assert await speakers(scripted, 3) == [LEFT, LEFT, RIGHT]
    assert "dinner" in scripted.calls[-1]["service_data"]["message"]


async def test_our_own_withdrawal_of_a_copy_never_cancels_the_timer(den):
    class LosesAnAnswer:
        def __init__(self):
            self.copies = {}

        async def timers(self, _):
            return self.copies

        async def create_timer(self, _, name, seconds):
            key = str(len(self.copies))
            self.copies[key] = {"timer_id": key, "name": name, "status": "active", "remaining": seconds}
            return key

        async def change_timer(self, _, service, key):
            self.copies[key]["status"] = "cancelled"
            raise Lost

    app, hass = await den(), LosesAnAnswer()
    await answer(app, "Den", "set a timer for 1 hour")
    agenda = app.scheduler.agenda
    copies = TimerCopies(hass, "timer_list.den", agenda)
    await copies.follow(list(agenda.entries))
    with pytest.raises(Lost):
        await copies.follow([])
    await copies.follow(list(agenda.entries))
    assert len(agenda.entries) == 1
    assert [copy["status"] for copy in hass.copies.values()] == ["cancelled", "active"]


async def test_doctor_says_quietly_that_it_may_not_list_pipelines(scripted):
    scripted.handlers["assist_pipeline/pipeline/list"] = lambda request: scripted.answer(request, error="unauthorized")
    assert "may not list" in await check_pipelines(
        Config(home_assistant={"url": scripted.url, "token": scripted.token})
    )


async def test_doctor_tells_an_llm_that_controls_the_home_from_one_that_talks(scripted):
    row = {"id": "1", "name": "Chatty", "conversation_engine": "conversation.llm"}
    listed = {"pipelines": [row], "preferred_pipeline": "1"}
    scripted.handlers["assist_pipeline/pipeline/list"] = lambda request: scripted.answer(request, listed)
    scripted.states += [
        satellite(LEFT),
        entity("lock.back", "locked"),
        entity("conversation.llm", supported_features=0),
    ]
    config = Config(home_assistant={"url": scripted.url, "token": scripted.token})
    assert (await check_pipelines(config)).startswith("No voice assistant")
    scripted.states[-1] = entity("conversation.llm", supported_features=1)
    with pytest.raises(UserError, match=r"PIN: back\..*“Chatty”.*take control of the home"):
        await check_pipelines(config)

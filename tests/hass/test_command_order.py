"""Two commands for one entity, with a Home Assistant that is slow to answer."""

import asyncio

import pytest

from tests.support.hass import eventually
from tests.support.hass_script import entity
from voiceagent.home.hass import command_order

DESK, HALL, GATE, RADIO = "light.desk", "light.hall", "cover.gate", "media_player.radio"


@pytest.fixture
async def home(scripted, connect, monkeypatch):
    """Its calls stay open until the test answers them."""
    for limit in ("WAIT_S", "PLAYER_WAIT_S"):
        monkeypatch.setattr(command_order, limit, 60)
    scripted.states += [entity(HALL), entity(GATE, "closed", supported_features=15)]
    scripted.states += [entity(RADIO, "playing", volume_level=0.4, supported_features=4 | 32 | 256)]
    scripted.handlers["call_service"] = lambda _: asyncio.sleep(0)
    return (await connect(scripted)).home


@pytest.fixture
async def send(home):
    tasks = []

    def send(device, **wanted):
        tasks.append(asyncio.create_task(home.send(device, wanted)))
        return tasks[-1]

    yield send
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def have_come(scripted, count):
    await eventually(lambda: len(scripted.calls) >= count)
    return [(call["target"]["entity_id"], call["service"]) for call in scripted.calls]


@pytest.mark.parametrize("is_dropped", [False, True])
async def test_a_command_waits_for_the_answer_to_the_one_before(scripted, send, is_dropped):
    first = send(DESK, state="on")
    await have_come(scripted, 1)
    if is_dropped:
        first.cancel()
    send(DESK, state="off")
    send(HALL, state="on")
    assert await have_come(scripted, 2) == [(DESK, "turn_on"), (HALL, "turn_on")]
    await scripted.answer(scripted.calls[0])
    assert (await have_come(scripted, 3))[2:] == [(DESK, "turn_off")]


async def test_one_that_is_dropped_while_it_waits_never_leaves_and_lets_none_past(scripted, send):
    send(DESK, state="on")
    second = send(DESK, state="on")
    send(DESK, state="off")
    await have_come(scripted, 1)
    second.cancel()
    await asyncio.wait([second])
    send(HALL, state="on")
    assert await have_come(scripted, 2) == [(DESK, "turn_on"), (HALL, "turn_on")]
    await scripted.answer(scripted.calls[0])
    assert (await have_come(scripted, 3))[2:] == [(DESK, "turn_off")]


async def test_a_call_that_hangs_holds_up_the_next_only_for_a_while(scripted, send, monkeypatch):
    monkeypatch.setattr(command_order, "WAIT_S", 0.01)
    send(DESK, state="on")
    await have_come(scripted, 1)
    second = send(DESK, state="off")
    await have_come(scripted, 2)
    await scripted.answer(scripted.calls[1])
    await second
    monkeypatch.setattr(command_order, "WAIT_S", None)
    send(DESK, state="on")
    assert await have_come(scripted, 3) == [(DESK, "turn_on"), (DESK, "turn_off"), (DESK, "turn_on")]


async def test_a_key_waits_no_longer_than_its_report_is_awaited(scripted, send, monkeypatch):
    monkeypatch.setattr(command_order, "WAIT_S", 0.01)
    monkeypatch.setattr(command_order, "PLAYER_WAIT_S", None)
    send(RADIO, volume=50)
    await have_come(scripted, 1)
    send(RADIO, action="next")
    assert await have_come(scripted, 2) == [(RADIO, "volume_set"), (RADIO, "media_next_track")]


async def test_stop_does_not_wait(scripted, send, monkeypatch):
    monkeypatch.setattr(command_order, "WAIT_S", None)
    send(GATE, state="open")
    await have_come(scripted, 1)
    send(GATE, action="stop")
    assert await have_come(scripted, 2) == [(GATE, "open_cover"), (GATE, "stop_cover")]


@pytest.mark.parametrize(("wanted", "levels"), [({"volume": 50}, [0.12, 0.5]), ({"state": "off"}, [0.12, 0.4, None])])
async def test_nothing_overtakes_the_lowering_of_a_player(scripted, home, send, monkeypatch, wanted, levels):
    """The lowering is held up by its check that the server is there, and a report spares the command that check."""
    pings = []
    scripted.handlers = {"ping": lambda request: asyncio.sleep(0, pings.append(request))}
    monkeypatch.setattr("voiceagent.home.ducking.SEND_S", 60)
    monkeypatch.setattr("voiceagent.home.hass.connection.QUIET_S", -1)
    home.set_placements({RADIO: "Den"})
    home.ducking.hold("turn", "Den", called=True)
    await eventually(lambda: pings)
    monkeypatch.setattr("voiceagent.home.hass.connection.QUIET_S", 60)
    command = send(RADIO, **wanted)
    await send(HALL, state="on")
    await scripted.answer(pings[0])
    await command
    sent = [call["service_data"].get("volume_level") for call in scripted.calls[1:]]
    assert sent[: len(levels)] == levels

import asyncio

import pytest

from tests.schedule.house import HOME, house
from tests.support.clock import on_virtual_clock
from voiceagent.store.schedule import Schedule

pytestmark = pytest.mark.usefixtures("wall")


@on_virtual_clock
async def test_a_delayed_action_runs_on_time_and_is_in_the_journal(tmp_path):
    async with house(tmp_path) as home:
        room = home.room("Study")
        assert await room.ask("in 30 seconds, switch the heater off") == "I'll turn off the Heater in 30 seconds."
        await asyncio.sleep(29)
        assert home.state("switch.heater") == "on"
        await asyncio.sleep(2)
        assert (home.state("switch.heater"), room.announced) == ("off", [])
        assert "it was time to turn off the Heater" in await room.ask("why is the heater off?")


@on_virtual_clock
async def test_a_timed_action_is_put_back_at_the_last_time_asked_for(tmp_path):
    async with house(tmp_path) as home:
        room = home.room("Study")
        await room.ask("fan on for 10 seconds", "fan on for 20 seconds", "kitchen light to 10 percent for 20 seconds")
        await asyncio.sleep(15)
        assert home.state("fan.study") == "on"
        await asyncio.sleep(6)
        assert (home.state("fan.study"), home.app.home.devices["light.kitchen"].attributes["brightness"]) == ("off", 80)


@pytest.mark.parametrize("words", ["cancel that", "undo", "don't turn off the heater", "cancel the heater timer"])
@on_virtual_clock
async def test_calling_it_off(tmp_path, words):
    async with house(tmp_path) as home:
        room = home.room("Study")
        assert (await room.ask("fan on", "heater off in 5 seconds", words)).startswith("Cancelled the plan")
        await asyncio.sleep(8)
        assert (home.state("switch.heater"), home.state("fan.study")) == ("on", "on")


@on_virtual_clock
async def test_a_calendar_is_not_the_schedule_of_actions(tmp_path):
    async with house(tmp_path) as home:
        await home.room("Study").ask("heater off in 5 seconds", "empty the bin", "clear my schedule")
        assert len(home.app.scheduler.agenda.entries) == 1


@on_virtual_clock
async def test_the_answer_to_which_device_is_still_for_later(tmp_path):
    async with house(tmp_path) as home:
        room = home.room(None)
        assert (await room.ask("close the blind in 5 seconds")).startswith("Do you mean")
        await room.ask("the west one")
        assert home.state("cover.west") == "open"
        await asyncio.sleep(6)
        assert (home.state("cover.west"), home.state("cover.east")) == ("closed", "open")


@on_virtual_clock
async def test_a_risky_action_is_not_scheduled(tmp_path):
    async with house(tmp_path) as home:
        room = home.room("Study")
        assert "unattended" in await room.ask("unlock the porch lock in 5 seconds")
        await room.ask("yes", "lock the porch lock for 5 seconds")
        await asyncio.sleep(8)
        assert (home.state("lock.porch"), home.app.scheduler.agenda.entries) == ("locked", [])


@on_virtual_clock
async def test_an_action_that_has_become_risky_is_left_undone(tmp_path):
    async with house(tmp_path) as home:
        await home.room("Study").ask("activate ten minute break in 5 seconds")
    changed = HOME.replace("sets: {", "sets: {lock.porch: {state: unlocked}, ")
    async with house(tmp_path, home=changed) as home:
        room = home.room("Study")
        await asyncio.sleep(8)
        assert "needs someone to confirm" in room.announced[0]
        await room.ask("yes")
        assert home.state("lock.porch") == "locked"


@on_virtual_clock
async def test_a_failure_is_announced(tmp_path):
    async with house(tmp_path) as home:
        room = home.room("Study")
        await room.ask("turn on the shed light in 2 seconds")
        await asyncio.sleep(4)
        assert room.announced == ["It was time to turn on the Shed Light. The Shed Light is offline."]


@on_virtual_clock
async def test_a_real_home_never_sees_a_simulated_ones_actions(tmp_path):
    async with house(tmp_path) as home:
        await home.room("Study").ask("heater off in a minute")
        store = home.app.scheduler.agenda._schedule._store
        assert [len(await Schedule(store, simulated=simulated).all()) for simulated in (True, False)] == [1, 0]


@on_virtual_clock
async def test_an_action_that_was_cut_off_is_owned_up_to_and_not_sent_again(tmp_path):
    def taken_long_ago(entries):
        entries[0].state, entries[0].ticks = "due", -100

    async with house(tmp_path) as home:
        room = home.room("Study")
        await room.ask("heater off in a minute")
        await home.app.scheduler.agenda.change(taken_long_ago)
        await asyncio.sleep(3)
        assert ("Please check" in room.announced[0], home.state("switch.heater")) == (True, "on")


@on_virtual_clock
async def test_two_assistants_on_one_folder_act_and_ring_once(tmp_path):
    async with house(tmp_path) as one, house(tmp_path) as other:
        study, kitchen = one.room("Study"), other.room("Kitchen")
        await kitchen.ask("timer for 3 seconds", "heater off in 3 seconds")
        await asyncio.sleep(8)
        assert (study.announced, kitchen.announced) == ([], ["The 3 second timer is done."])
        assert (one.state("switch.heater"), other.state("switch.heater")) == ("on", "off")

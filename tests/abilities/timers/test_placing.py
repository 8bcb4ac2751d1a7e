"""Where an entry rings, when there are pages and speakers to choose from."""

import asyncio

import pytest

from tests.abilities.timers.house import house
from tests.support.clock import on_virtual_clock
from voiceagent.abilities.timers.screens import Screen

pytestmark = pytest.mark.usefixtures("wall")


def page(home, area, browser, *, aloud=False):
    """One that never says that it sounds. Its `shown` are the names of what rings there."""
    room, scheduler = home.room(area, aloud=aloud), home.app.scheduler
    room.shown = []

    def show(entries, _):
        room.shown = [entry.name for entry in entries]

    scheduler.agenda.screens[room.session.history] = browser
    scheduler.watch.add_screen(room.session, Screen(browser, show), is_sounding=False)
    return room


@pytest.mark.parametrize("is_closed", [True, False])
@on_virtual_clock
async def test_a_speaker_rings_before_a_page_that_did_not_set_it(tmp_path, is_closed):
    async with house(tmp_path) as home:
        phone, laptop = page(home, "Study", "phone"), page(home, "Study", "laptop", aloud=True)
        kitchen = home.room("Kitchen", aloud=True)
        await phone.ask("set a soup timer for 5 seconds")
        if is_closed:
            home.app.scheduler.watch.remove_room(phone.session)
        await asyncio.sleep(20)
        assert (kitchen.announced, laptop.announced) == (["The soup timer is done."], [])


@on_virtual_clock
async def test_a_page_that_comes_back_shows_what_a_devices_own_bell_rang_for(tmp_path):
    rung = []

    class Bell:
        async def ring_for(self, entry, text, on_start):
            rung.append(entry.name)
            return True, True

    async with house(tmp_path) as home:
        phone, kitchen = page(home, "Study", "phone"), home.room("Kitchen", aloud=True)
        home.app.scheduler.watch.ringer_of(kitchen.session).bell = Bell()
        await phone.ask("set a soup timer for 5 seconds")
        await asyncio.sleep(90)
        assert rung == phone.shown == ["soup"]

"""What the user hears is what the devices reported."""

import asyncio

import pytest

from tests.actions.rig import MemoryJournal, Rig, device
from tests.support.clock import now, on_virtual_clock
from voiceagent.abilities.devices.questions import check_state
from voiceagent.actions.tool import Caller
from voiceagent.core.config import Deadlines
from voiceagent.core.language import Language
from voiceagent.core.turn import ToolCall
from voiceagent.home.link import Lost, NotSent, Refused

LAMP = device("light.lamp", brightness=50)
GARAGE = device("cover.garage", "open", device_class="garage")
LOCK = device("lock.door", "unlocked")


@pytest.mark.parametrize(
    ("act", "status", "said"),
    [
        ([(1, {"state": "on"})], "ok", "The Lamp is on."),
        ([], "unconfirmed", "didn't confirm"),
        ([(0.1, {"state": "off", "brightness": 9})], "unconfirmed", "didn't confirm"),
        ([(0.1, {"state": "unavailable"})], "unconfirmed", "went offline"),
        (Refused(), "failed", "didn't go through"),
        (NotSent(), "failed", "nothing was sent"),
        (Lost(), "unconfirmed", "don't know whether"),
        (KeyError(), "unconfirmed", "didn't confirm"),
    ],
)
@on_virtual_clock
async def test_only_a_report_of_the_new_state_means_done(act, status, said):
    rig = Rig(LAMP)
    rig.acts[LAMP.id] = act
    assert said in await rig("turn_on", LAMP.id)
    assert (rig.status, rig.sent) == (status, [LAMP.id])


@on_virtual_clock
async def test_a_device_that_may_have_obeyed_unseen_is_not_already_as_it_was():
    rig = Rig(LAMP)
    rig.acts[LAMP.id] = []
    assert "didn't confirm" in await rig("turn_on", LAMP.id)
    rig.acts[LAMP.id] = NotSent()
    assert "nothing was sent" in await rig("turn_off", LAMP.id)


@on_virtual_clock
async def test_a_device_that_never_reports_is_not_waited_for():
    rig = Rig(device("switch.pump", reports=False))
    rig.acts["switch.pump"] = []
    assert "can't confirm" in await rig("turn_off", "switch.pump")
    assert (now(), rig.sent) == (0, ["switch.pump"])


@on_virtual_clock
async def test_nothing_is_kept_for_a_back_end_that_is_away():
    rig = Rig(LAMP)
    rig.link.went_down("gone")
    assert "can't reach the MQTT broker" in await rig("turn_on", LAMP.id)
    rig.link.went_up()
    await asyncio.sleep(60)
    assert rig.sent == []


@on_virtual_clock
async def test_partial_success_names_what_failed():
    rig = Rig(LAMP, device("light.shed", "unavailable"), device("light.attic"))
    rig.acts["light.attic"] = []
    assert await rig("turn_on", LAMP.id, "light.shed", "light.attic") == (
        "The Lamp is on. The Shed is offline. I sent that, but the Attic didn't confirm it."
    )


@pytest.mark.parametrize(
    ("reports", "follow_up", "within_s"),
    [
        ([(0.1, {"state": "closing"}), (15, {"state": "closed"})], None, 15),
        (
            [(1, {"state": "closing"}), (2, {"state": "open"}), (3, {"state": "closing"}), (9, {"state": "closed"})],
            None,
            9,
        ),
        ([(1, {"state": "closing"}), (5, {"state": "opening"}), (9, {"state": "open"})], "stopped before", 12),
        ([(1, {"state": "unavailable"})], "went offline", 1),
        ([], "didn't confirm", 90),
    ],
)
@on_virtual_clock
async def test_a_slow_device_is_answered_for_at_once_and_followed_up_only_if_it_fails(reports, follow_up, within_s):
    rig = Rig(GARAGE)
    rig.acts[GARAGE.id] = reports
    assert await rig("set_cover", GARAGE.id, action="close") == "Closing the Garage."
    assert (rig.status, now()) == ("unconfirmed", 0.2)
    await rig.executor.actuator.finish()
    assert now() == pytest.approx(within_s)
    assert len(rig.announced) == bool(follow_up)
    assert all(text.startswith("You asked me to close the Garage.") and follow_up in text for text in rig.announced)
    assert (rig.journal.settled == ["ok"]) == (follow_up is None)


@on_virtual_clock
async def test_a_jam_is_told():
    rig = Rig(LOCK)
    rig.acts[LOCK.id] = [(0.1, {"state": "locking"}), (2, {"state": "jammed"})]
    assert await rig("set_lock", LOCK.id, locked=True) == "Locking the Door."
    await rig.executor.actuator.finish()
    assert rig.announced == ["You asked me to lock the Door. The Door is jammed."]


@pytest.mark.parametrize("after_s", [0.05, 3])
@on_virtual_clock
async def test_a_command_that_another_overtakes_is_no_failure(after_s):
    rig = Rig(device("cover.blind", "open", device_class="blind"))
    rig.acts["cover.blind"] = []
    closing = asyncio.create_task(rig("set_cover", "cover.blind", action="close"))
    await asyncio.sleep(after_s)
    rig.acts["cover.blind"] = [(1, {"state": "opening"}), (2, {"state": "open"})]
    assert await rig("set_cover", "cover.blind", action="open", room="Den") == "Opening the Blind."
    await closing
    await rig.executor.actuator.finish()
    assert (len(rig.sent), rig.announced) == (2, [])
    assert "overtaken" in [*rig.journal.settled, rig.journal.entries[0].outcome.reason]


@on_virtual_clock
async def test_a_pause_overtakes_what_is_about_to_be_played():
    rig = Rig(device("media_player.den", "idle", can_search=True))
    rig.acts["media_player.den"] = []
    assert await rig.change("media_player.den", {"action": "play_media", "title": "Song"}) == ["under_way"]
    rig.acts["media_player.den"] = [(0.1, {"state": "paused"})]
    assert await rig.change("media_player.den", {"state": "paused"}) == ["ok"]
    await rig.executor.actuator.finish()
    assert (len(rig.sent), rig.journal.settled, rig.announced) == (2, ["overtaken"], [])


@on_virtual_clock
async def test_a_stop_is_not_followed_for_minutes():
    rig = Rig(GARAGE)
    rig.acts[GARAGE.id] = []
    await rig("set_cover", GARAGE.id, action="stop")
    await rig.executor.actuator.finish()
    assert now() == 2


@on_virtual_clock
async def test_a_group_is_not_already_on_while_a_member_is_off():
    group = device("light.spots", "on", members=["light.a", "light.b", "light.c"])
    rig = Rig(group, device("light.a", "on"), device("light.b"), device("light.c", "unavailable"))
    rig.acts[group.id] = []  # it has nothing new to report
    asyncio.get_running_loop().call_later(0.1, rig.link.report, "light.b", {"state": "on"})
    assert await rig("turn_on", group.id) == "The Spots are on. The C is offline."


@on_virtual_clock
async def test_a_scene_names_the_part_that_failed():
    sets = {LAMP.id: {"state": "on", "color": "dusk"}, "light.shed": {"state": "on"}}
    rig = Rig(device("scene.dusk", sets=sets), device(LAMP.id, color="white"), device("light.shed", "unavailable"))
    assert await rig("activate", "scene.dusk") == "Started Dusk. The Shed is offline."


@on_virtual_clock
async def test_a_silent_list_is_not_sent_item_after_item():
    rig = Rig(device("todo.list", "0", items=[]))
    rig.acts["todo.list"] = []
    assert "didn't send the rest" in await rig("add_to_list", "todo.list", items=list("abcdefgh"))
    assert len(rig.sent) == 1


@on_virtual_clock
async def test_an_action_that_passes_the_deadline_still_enters_the_journal():
    rig = Rig(LAMP)
    rig.acts[LAMP.id] = [(1, {"state": "on"})]
    await rig.run([ToolCall("turn_on", {"devices": [LAMP.id]})], deadlines=Deadlines(tools=100))
    assert rig.status == "unconfirmed"
    await rig.executor.close()
    assert [entry.outcome.status for entry in rig.journal.entries] == ["ok"]


@on_virtual_clock
async def test_a_busy_store_holds_up_neither_the_command_nor_the_answer():
    class Busy(MemoryJournal):
        async def add(self, entries):
            await asyncio.sleep(5)
            await super().add(entries)

    rig = Rig(LAMP, journal=Busy())
    assert await rig("turn_on", LAMP.id) == "The Lamp is on."
    assert now() < 0.05
    await rig.executor.close()
    assert len(rig.journal.entries) == 1


@pytest.mark.parametrize("question", ["any", "which", "how_many"])
@pytest.mark.parametrize("state", ["jammed", "unlocking", "unavailable"])
def test_none_is_not_said_while_one_is_in_doubt(question, state):
    rig = Rig(device("lock.front", "locked"), device("lock.back", state))
    said = check_state.function(Caller(rig.home, Language()), ["lock.front", "lock.back"], "unlocked", question).say
    assert said.startswith("The Front is locked. The Back is ")

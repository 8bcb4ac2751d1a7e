"""Words that mean one thing for the home and another in sums, times or talk. Model-written and model-labelled."""

from dataclasses import replace

import pytest


def writes(turn):
    return [record.call.tool for record in turn.calls if record.wrote]


@pytest.mark.parametrize(
    ("said", "device", "values"),
    [
        ("add 3 degrees to the thermostat", "climate.thermostat", {"temperature": 23}),
        ("knock two degrees off the thermostat", "climate.thermostat", {"temperature": 18}),
        ("volume plus 7", "media_player.tv", {"volume": 32}),
        ("volume minus 7", "media_player.tv", {"volume": 18}),
        ("double the volume", "media_player.tv", {"volume": 50}),
        ("set the desk lamp at 15", "light.desk", {"state": "on", "brightness": 15}),
        ("hall light on for the night", "light.hall", {"state": "on"}),
        ("how's the weather and turn on the hall light", "light.hall", {"state": "on"}),
    ],
)
async def test_it_is_done_now(talk, said, device, values):
    turn = await talk(said)
    assert turn.changes == {device: values}
    assert not talk.app.scheduler.agenda.entries


async def test_a_pale_colour_is_for_the_lamp_just_spoken_of(talk):
    assert (await talk("desk lamp on", "make it light green")).changes == {"light.desk": {"color": "green"}}


async def test_half_of_a_level_is_not_fifty(talk):
    assert (await talk("desk lamp to 60", "half that")).changes == {"light.desk": {"brightness": 30}}


@pytest.mark.parametrize("said", ["put the heating on at 22", "turn on the heating to 22"])
async def test_a_thermostat_is_turned_on_as_well_as_set(talk, said):
    assert (await talk("thermostat off", said)).changes == {"climate.thermostat": {"state": "heat", "temperature": 22}}


@pytest.mark.parametrize(
    "said",
    [
        "could I get a light pink",
        "I'll have an orange please",
        "I'll have a light one",
        "turn left at the light",
        "stop at the lights",
        "in light of this",
        "bring me up to speed",
        "double it",
        "thermostat to minus 2",
        "switch on half the lights",
        "switch on the hall light in the kitchen",
        "put the light on for the children",
        "switch on the hall light for the postman",
        "switch on the second lamp at 8",
        "it's too cold in here at 6 a.m.",
        "switch on the hall light now and the desk lamp in an hour",
        "never mind the espresso",
        "cancel my cappuccino",
        "too much caffeine",
        "enough espresso",
        "espresso at 4",
        "go for a cappuccino",
        "a tall cappuccino with almond milk",
        "sweep your room",
        "I need a new hoover",
        "please keep warm",
        "take it slow",
        "speed up",
        "you're so dim",
        "it's chilly there",
        "put on some blue",
        "I want peach",
        "activate dark mode",
        "paint the living room green",
        "change the lamp colour",
        "I don't want the hall light off",
    ],
)
async def test_nothing_is_done_or_scheduled(talk, said):
    assert writes(await talk(said)) == []


@pytest.mark.parametrize(
    ("said", "condition"),
    [
        ("it's too gloomy in here if it snows", "if it snows"),
        ("switch on the hall light when the postman knocks", "when the postman knocks"),
        ("if the kettle whistles turn on the hall light", "if the kettle whistles"),
        ("switch on the hall light as we arrive", "as we arrive"),
    ],
)
async def test_a_condition_is_refused_by_name(talk, said, condition):
    turn = await talk(said)
    assert not turn.calls
    assert f"a condition such as “{condition}”" in turn.reply


@pytest.mark.parametrize("said", ["when should I switch on the heating", "when I switch on the lights they hum"])
async def test_not_every_when_is_a_condition_on_a_request(talk, said):
    assert "condition" not in (await talk(said)).reply


@pytest.mark.parametrize(
    ("said", "when"),
    [
        ("TV off in five minutes, no, fifteen", "in 15 minutes"),
        ("TV off in an hour, sorry, two", "in 2 hours"),
        ("TV off in half an hour, no, forty", "in 40 minutes"),
        ("TV off on the third of March at 9 p.m.", "March 3"),
    ],
)
async def test_the_time_is_the_one_meant(talk, said, when):
    assert when in (await talk(said)).reply


@pytest.mark.parametrize(("answer", "scheduled"), [("no", 0), ("yes", 1)])
async def test_the_way_back_waits_for_the_yes(talk, answer, scheduled):
    assert (await talk("unlock the front door for 5 minutes")).reply == "Do you want me to unlock the Front Door?"
    await talk(answer)
    assert len(talk.app.scheduler.agenda.entries) == scheduled


@pytest.mark.parametrize("said", ["and good night", "and the hall light"])
async def test_not_all_that_follows_an_item_is_one(talk, said):
    assert (await talk("add oats to the shopping list", said)).changes == {}


@pytest.mark.parametrize("said", ["is the front door locked", "what's on the packing list", "which lights are on"])
async def test_an_outage_is_not_blamed_on_the_device(talk, said):
    talk.home.links[0].put(replace(talk.home.devices["todo.shopping"], id="todo.packing", name="Packing List"))
    talk.home.links[0].name = "mqtt"
    talk.home.links[0].went_down("gone")
    assert (await talk(said)).reply == "I can't reach the MQTT broker right now."


async def test_a_room_with_no_sensor_is_not_called_unknown(talk):
    assert "“" not in (await talk("is it warm in the hall")).reply


async def test_coffee_at_an_hour_is_scheduled_only_after_a_yes(talk):
    assert (await talk("espresso at 4 p.m.")).reply.startswith("Do you want me to turn on the Coffee Maker")
    await talk("yes")
    assert len(talk.app.scheduler.agenda.entries) == 1


@pytest.mark.parametrize("said", ["tidy up my calendar", "a flat white with hazelnut syrup", "espresso with Ines"])
async def test_what_is_no_device_is_not_said_to_be_missing(talk, said):
    assert "can't find" not in (await talk(said)).reply


async def test_a_sensors_name_does_not_hide_the_thermostat(start):
    talk = await start("""
        devices:
          - {id: sensor.den, name: Den Temperature, area: Den, state: "19", attributes: {device_class: temperature}}
          - {id: climate.den, name: Radiator, area: Den, state: heat, attributes: {temperature: 18}}
        areas: [{name: Den}, {name: Living Room}]
    """)
    assert (await talk("set the den temperature to 21")).changes == {"climate.den": {"temperature": 21}}
    assert "19" in (await talk("what's the den temperature")).reply


@pytest.mark.parametrize("said", ["rename the timer to rice", "call it rice", "change the timer name to rice"])
async def test_a_timer_is_renamed(talk, said):
    await talk("set a timer for 50 minutes", said)
    assert [entry.name for entry in talk.app.scheduler.agenda.entries] == ["rice"]
    assert "rice timer is paused" in (await talk("pause it")).reply


@pytest.mark.parametrize("said", ["call it a day", "call the alarm people", "rename the desk lamp to rice"])
async def test_not_every_calling_renames_it(talk, said):
    await talk("set an alarm for 7 a.m.", said)
    assert [entry.name for entry in talk.app.scheduler.agenda.entries] == [""]


async def test_dont_forget_is_a_reminder_unless_it_is_a_command(talk):
    assert writes(await talk("don't forget to ring Ines tomorrow at 9 a.m.")) == ["set_reminder"]
    assert writes(await talk("don't forget to turn off the TV at 11 p.m.")) == ["schedule_action"]
    assert writes(await talk("don't forget to turn off the TV")) == ["turn_off"]


@pytest.mark.parametrize("room", ["ballroom", "boardroom", "boxroom"])
async def test_a_room_is_not_taken_for_another_because_both_end_in_room(talk, room):
    assert not (await talk(f"turn on the {room} light")).changes
    assert (await talk("turn on the bedrom light")).changes == {"light.bedroom": {"state": "on"}}


UTILITY = """
areas: [{name: Utility}]
devices:
  - {id: light.utility, name: Utility Light, area: Utility, state: "on"}
  - {id: switch.chest, name: Chest Freezer Plug, area: Utility, state: "on"}
  - {id: switch.pond, name: Pond Pump, state: "on"}
  - {id: switch.holiday, name: Holiday Mode, state: "on"}
  - {id: switch.film, name: Film Mode, state: "off"}
  - {id: switch.bar, name: Coffee Maker Socket, state: "off"}
  - {id: switch.table, name: Coffee Table Plug, state: "off"}
  - {id: switch.rack, name: Boot Rack, state: "on"}
  - {id: fan.ceiling, name: Ceiling Fan, area: Utility, state: "on"}
  - {id: media_player.radio, name: Radio, area: Utility, state: paused}
  - {id: valve.mains, name: Mains Valve, state: closed}
"""


async def test_a_word_before_a_noun_is_not_passed_over_because_it_can_be_a_verb(start):
    talk = await start(UTILITY, "Utility")
    for said in (
        "turn off work lights",
        "turn paint light off",
        "switch prep lights off",
        "utility show lights off",
        "turn off the dial plug",
        "turn off cook mode",
        "turn off smart mode",
    ):
        assert not (await talk(said)).calls, said
    assert "“work light”" in (await talk("turn off the work light")).reply
    assert list((await talk("turn off pump plug")).changes) == ["switch.pond"]
    assert list((await talk("go flick the light off")).changes) == ["light.utility"]
    assert list((await talk("turn off holiday mode")).changes) == ["switch.holiday"]


async def test_a_device_is_not_switched_for_its_light_or_for_a_chore(start):
    talk = await start(UTILITY, "Utility")
    for said in (
        "turn off the ceiling fan light",
        "switch the pond pump light off",
        "turn off the right light",
        "clean the ceiling fan",
        "vacuum the pond pump",
    ):
        assert not (await talk(said)).calls, said
    assert "can't find" not in (await talk("clean the fan")).reply


async def test_the_word_mode_does_not_make_a_far_likeness_worth_an_offer(start):
    turn = await (await start(UTILITY, "Utility"))("activate cave mode")
    assert (turn.calls, turn.awaiting) == ([], None)


async def test_a_device_is_not_switched_for_a_feature_that_it_lacks_or_for_what_a_person_does(start):
    talk = await start(UTILITY, "Utility")
    for said in (
        "the pump's tiny red light is annoying me, switch it off",
        "turn off the freezer's wifi",
        "Could you turn off the freezer's wifi?",
        "Can you take the boots off the boot rack?",
        "turn off turbo mode on the pond pump",
        "put the ceiling fan into reverse",
        "wipe the leaves off the pond pump",
        "take the boots off the boot rack",
        "we need to open the mains valve and descale it",
        "do you think I should turn the pond pump off",
        "turn on music mode",
    ):
        assert not (await talk(said)).calls, said


async def test_a_switch_keeps_its_name_though_it_sounds_like_a_preset_a_player_or_a_plug(start):
    talk = await start(UTILITY, "Utility")
    for said, device in (
        ("turn on holiday mode", "switch.holiday"),
        ("Could you put the house into holiday mode?", "switch.holiday"),
        ("activate film mode", "switch.film"),
        ("start the coffee machine", "switch.bar"),
    ):
        assert [(r.call.tool, r.call.args) for r in (await talk(said)).calls] == [("turn_on", {"devices": [device]})], (
            said
        )

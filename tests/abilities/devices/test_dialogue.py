"""Turns that lean on the turns before them."""

import pytest

from voiceagent.dialogue import command_route


@pytest.mark.parametrize(
    ("lines", "changes"),
    [
        (["desk lamp on", "make it pink"], {"light.desk": {"color": "pink"}}),
        (["hall light on", "the kitchen as well"], {"light.kitchen": {"state": "on"}}),
        (
            ["hall light on", "and the desk lamp", "turn them both off"],
            {"light.hall": {"state": "off"}, "light.desk": {"state": "off"}},
        ),
        (["turn the TV down", "a little more"], {"media_player.tv": {"volume": 10}}),
        (["hall light on", "no, the kitchen"], {"light.hall": {"state": "off"}, "light.kitchen": {"state": "on"}}),
        (["set the thermostat to 22", "sorry, 23"], {"climate.thermostat": {"temperature": 23}}),
        (["set the thermostat", "eighteen"], {"climate.thermostat": {"temperature": 18}}),
        (["change the colour of the desk lamp", "green"], {"light.desk": {"state": "on", "color": "green"}}),
        (["hall light on lickety", "yes"], {"light.hall": {"state": "on"}}),
        (["hall light on lickety", "no", "yes"], {}),
        (
            ["add tea to my shopping list", "and jam too"],
            {"todo.shopping": {"state": "3", "items": ["bread", "tea", "jam"]}},
        ),
        (["hall light on", "who wrote the odyssey", "turn it off"], {}),
        (["hall light on", "my pager is beeping, turn it off"], {}),
        (["hall light on", "switch off the wifi"], {}),
        (["hall light on", "shut off the electricity"], {}),
        (["hall light on", "turn off the whole"], {}),
        (["hall light on", "switch the back off"], {}),
        (["hall light on", "turn off the lights at the back"], {}),
        (["hall light on", "turn off the smart hall light"], {"light.hall": {"state": "off"}}),
        (["hall light on", "turn it back off"], {"light.hall": {"state": "off"}}),
        (["hall light on", "thanks", "turn it off"], {"light.hall": {"state": "off"}}),
        (
            ["it's hot in here, cool this place down", "make it a lot cooler", "put it back to where it started"],
            {"climate.thermostat": {"temperature": 20}},
        ),
    ],
)
async def test_the_last_line_has_its_effect(talk, lines, changes):
    assert (await talk(*lines)).changes == changes


@pytest.mark.parametrize(
    ("answer", "chosen"),
    [
        ("the first one", {"light.floor_lamp"}),
        ("the last one", {"light.desk"}),
        ("the one in the study", {"light.desk"}),
        ("desk", {"light.desk"}),
        ("both", {"light.floor_lamp", "light.desk"}),
        ("never mind", set()),
    ],
)
async def test_a_question_is_answered(talk, answer, chosen):
    hall = talk.in_room("Hall")
    asked = await hall("turn on the lamp")
    assert (asked.awaiting, asked.reply) == ("clarification", "Do you mean the Floor Lamp or the Desk Lamp?")
    assert (await hall(answer)).changes == {device: {"state": "on"} for device in chosen}


async def test_nothing_of_a_sentence_is_done_until_all_of_it_is_clear(talk):
    hall = talk.in_room("Hall")
    assert (await hall("start the coffee maker and turn on the lamp")).changes == {}
    assert set((await hall("the desk one")).changes) == {"switch.coffee_maker", "light.desk"}


async def test_context_expires_and_stays_in_its_room(talk, monkeypatch):
    await talk("hall light on")
    assert (await talk.in_room("Kitchen")("turn it off")).changes == {}
    monkeypatch.setattr(command_route, "CONTEXT_LASTS_S", 0)
    assert (await talk("turn it off")).changes == {}


async def test_say_that_again_does_nothing_again(talk):
    first = await talk("turn the TV up")
    again = await talk("say that again")
    assert (again.reply, again.calls) == (first.reply, [])


async def test_a_nickname_lasts_until_it_is_forgotten(start):
    assert "snug light" in (await (await start())("call the floor lamp the snug light")).reply
    talk = await start()
    assert (await talk("snug light on")).changes == {"light.floor_lamp": {"state": "on"}}
    assert "taken" in (await talk("call the desk lamp the hall light")).reply
    await talk("forget the nickname snug light")
    assert (await (await start())("snug light on")).changes == {}


async def test_forgetting_one_nickname_keeps_the_others(talk):
    await talk("call the floor lamp the snug light", "call the floor lamp the tall lamp")
    assert (await talk("forget the nickname snug light")).reply == "I've forgotten the nickname “snug light”."
    assert "wasn't taught" in (await talk("forget the nickname floor lamp")).reply
    assert (await talk("snug light on")).changes == {}
    assert (await talk("tall lamp on")).changes == {"light.floor_lamp": {"state": "on"}}
    await talk("call the floor lamp the snug light", "forget the nicknames of the snug light")
    assert not {"snug light", "tall lamp"} & {*talk.home.devices["light.floor_lamp"].aliases}


async def test_a_protection_is_lifted_by_the_name_that_made_it(start):
    talk = await start("""devices:
  - {id: switch.fridge, name: Fridge Plug, state: on}
  - {id: sensor.fridge, name: Fridge Temperature, state: 4, attributes: {device_class: temperature}}
""")
    assert (await talk("never turn off the fridge", "turn off the fridge")).changes == {}
    assert (await talk("stop protecting the fridge", "turn off the fridge")).changes


async def test_a_fan_that_is_to_swing_is_turned_on(start):
    talk = await start("devices: [{id: fan.a, name: Fan, state: off, attributes: {oscillating: false}}]")
    assert (await talk("have the fan swing")).changes == {"fan.a": {"state": "on", "oscillating": True}}
    assert (await talk("undo")).changes == {"fan.a": {"state": "off", "oscillating": False}}

"""An "on" that says which device is meant, or at what level, is no verb. Model-written and model-labelled."""

import pytest

HOME = """
areas: [{name: Den}, {name: Loft}]
devices:
  - {id: light.arc, name: Arc Lamp, area: Loft, state: "on", attributes: {brightness: 50}}
  - {id: light.den, name: Den Light, area: Den, state: "on", attributes: {brightness: 50}}
  - {id: fan.box, name: Box Fan, area: Den, state: "on", attributes: {percentage: 50}}
  - {id: climate.wall, name: Thermostat, area: Den, state: heat, attributes: {temperature: 20}}
  - id: media_player.loft
    name: Loft Speaker
    area: Loft
    state: playing
    attributes: {device_class: speaker, volume: 50, muted: false, can_search: true}
  - {id: cover.den, name: Den Curtains, area: Den, state: open, attributes: {device_class: curtain}}
  - {id: switch.party, name: Party Mode, state: "on"}
"""
SPEAKER = "media_player.loft"
WORDINGS = {
    "turn up the {} on the {}": "turn down the {} on the {}",
    "turn the {} on the {} up a bit": "turn the {} on the {} down a bit",
    "could you turn the {} up on the {}": "could you turn the {} down on the {}",
    "turn the {} up on {}": "bring the {} down two on {}",
    "raise the {} on my {}": "reduce the {} on my {}",
}


@pytest.mark.parametrize(
    ("setting", "name", "device", "key"),
    [
        ("volume", "loft speaker", SPEAKER, "volume"),
        ("sound", "speaker", SPEAKER, "volume"),
        ("brightness", "arc lamp", "light.arc", "brightness"),
        ("speed", "fan", "fan.box", "percentage"),
        ("heat", "thermostat", "climate.wall", "temperature"),
        ("temperature", "thermostat", "climate.wall", "temperature"),
    ],
)
async def test_a_setting_on_a_device_goes_the_way_that_was_asked(start, setting, name, device, key):
    talk = await start(HOME, "Den")
    for up, down in WORDINGS.items():
        for wording, sign in ((up, 1), (down, -1)):
            before, said = talk.home.devices[device].attributes[key], wording.format(setting, name)
            turn = await talk(said)
            assert len(turn.calls) == 1 and list(turn.changes) == [device], said
            assert (turn.changes[device][key] - before) * sign > 0, said


async def test_on_high_is_a_level_and_not_a_step(start):
    talk = await start(HOME, "Den")
    for said, level in (("put the fan on high", 80), ("Can I have the fan on low?", 20), ("turn on the fan high", 80)):
        assert (await talk(said)).changes == {"fan.box": {"percentage": level}}, said


async def test_a_player_gets_only_what_was_asked(start):
    talk = await start(HOME, "Den")
    for said, values in (
        ("pause the song on the speaker", {"state": "paused"}),
        ("take the speaker off pause", {"state": "playing"}),
        ("mute the speaker", {"muted": True}),
        ("turn on the sound on the speaker", {"muted": False}),
        ("mute the speaker", {"muted": True}),
        ("take it off mute", {"muted": False}),
    ):
        turn = await talk(said)
        assert (len(turn.calls), turn.changes) == (1, {SPEAKER: values}), said


async def test_a_part_that_it_lacks_moves_nothing(start):
    talk = await start(HOME, "Den")
    for said in ("dim the light on the box fan", "turn on the ioniser on the fan", "take the curtains down"):
        assert not (await talk(said)).calls, said
    assert (await talk("take the house out of party mode")).changes == {"switch.party": {"state": "off"}}

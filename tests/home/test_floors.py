import pytest

from voiceagent.home.device import Area, Device
from voiceagent.home.floors import floors


@pytest.mark.parametrize(
    ("names", "down", "up"),
    [
        ("Basement, Ground Floor, 1st Floor, Top Floor", ["Ground Floor"], ["1st Floor", "Top Floor"]),
        ("First Floor, Second Floor, Outside", ["First Floor"], ["Second Floor"]),
        ("Main Level, Upper Level", ["Main Level"], ["Upper Level"]),
        ("First Floor, Annexe", None, None),
    ],
)
def test_which_floors_are_upstairs(names, down, up):
    found = floors([Area(name, name) for name in names.split(", ")], [])
    assert (found.get("downstairs"), found.get("upstairs")) == (down, up)


def test_the_households_own_use_of_the_word_wins():
    found = floors([Area("Den", "Ground"), Area("Loft", "First")], [Device("light.group", "Upstairs Lights")])
    assert found == {"Ground": ["Den"], "First": ["Loft"], "downstairs": ["Den"]}


async def test_upstairs_in_a_home_that_numbers_its_floors(start):
    talk = await start("""
areas: [{name: Den, floor: Ground Floor}, {name: Loft, floor: First Floor}]
devices:
  - {id: light.den, name: Den Light, area: Den, state: on}
  - {id: light.loft, name: Loft Light, area: Loft, state: on}
  - {id: binary_sensor.loft, name: Loft Motion, area: Loft, state: on, attributes: {device_class: motion}}
""")
    assert (await talk("lights off upstairs")).changes == {"light.loft": {"state": "off"}}
    assert "Loft Motion" in (await talk("is anyone upstairs")).reply

"""Which rooms a request sends a vacuum to."""

from collections.abc import Iterable

from voiceagent.abilities.devices.options import options_in
from voiceagent.abilities.devices.request import Request, Target
from voiceagent.actions.phrasing import option_key
from voiceagent.home.device import Device


def rooms_of(vacuum: Device, areas: Iterable[str]) -> list[str]:
    """Those of the areas that it can clean singly, as it writes them."""
    own = {option_key(room): room for room in options_in(vacuum, "cleaning")}
    return [own[key] for key in dict.fromkeys(map(option_key, areas)) if key in own]


def rooms_to_clean(request: Request, vacuum: Device, room: str | None) -> list[str]:
    """Empty if it cannot do a room that was named. Of a floor, it does what it can."""

    def areas(target: Target) -> tuple[str, ...]:
        return (room,) if target.place == "here" and room else target.areas

    named = [rooms_of(vacuum, areas(target)) for target in request.targets if areas(target)]
    if not all(named) or not (named or request.excepted):
        return []
    rooms = [one for some in named for one in some] or list(vacuum.choices("cleaning"))
    if request.follows == "also" and vacuum.state == "cleaning":
        rooms = [*(vacuum.attributes.get("cleaning") or ()), *rooms]
    spared = rooms_of(vacuum, [area for target in request.excepted for area in areas(target)])
    return [one for one in dict.fromkeys(rooms) if one not in spared]

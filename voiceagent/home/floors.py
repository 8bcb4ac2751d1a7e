"""What a home's floors are called."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from voiceagent.core.language import in_every_language
from voiceagent.home.device import Area, Device


def floors(areas: Collection[Area], devices: Iterable[Device]) -> dict[str, list[str]]:
    """The rooms on each floor, by its name. "Upstairs" and "downstairs" are added where the floors' names show which
    they are, unless the household has its own use for the word."""
    rooms: dict[str, list[str]] = defaultdict(list)
    for area in areas:
        if area.floor:
            rooms[area.floor].append(area.name)

    def on(level: str) -> list[str]:
        pattern = "|".join(in_every_language(f"floors.{level}"))
        return [room for floor in rooms if re.fullmatch(pattern, floor.casefold()) for room in rooms[floor]]

    ground, first, higher = on("ground"), on("first"), on("higher")
    down, up = (ground, first + higher) if ground else (first, higher)
    if not (down and up):
        return dict(rooms)
    named: list[Area | Device] = [*areas, *devices]
    taken = " ".join([*rooms, *(name for one in named for name in (one.name, *one.aliases))]).casefold()
    for side, own in (("upstairs", up), ("downstairs", down)):
        rooms |= {word: own for word in in_every_language(f"floors.{side}") if word not in taken}
    return dict(rooms)

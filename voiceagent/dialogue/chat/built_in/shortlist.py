"""Picks the few devices or tools that could serve a request. The model would take a second to read ten names."""

import asyncio
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from voiceagent.abilities.ability import Interpreter, Snapshot
from voiceagent.abilities.context import Context
from voiceagent.actions.tool import Caller, Tool
from voiceagent.dialogue.chat.relevance import scores, terms
from voiceagent.dialogue.chat.situation import matching_devices
from voiceagent.dialogue.chat.subjects import Gist, is_named
from voiceagent.home.device import Device
from voiceagent.search.encoder import Encoder

MAX_COMPARED = 60  # devices, by their meaning
MAX_READ = 3
MAX_REMEMBERED = 4096
LIKE_ENOUGH = 0.3
SAME_THING = 0.45  # the likeness of a thing alone: a fish tank to an aquarium's pump, but not glasses to blinds
# What each sign adds to a device's score.
BY_KIND, BY_LIKENESS, BY_NAME, BY_ROOM, BY_THIS_ROOM, BY_RECENCY = 1.4, 6.0, 0.4, 2.5, 0.7, 3.0
AS_GOOD = 1.0  # within this of the best
AS_LIKE = 0.15  # and for tools, within this likeness
_COUNTS_AS = {"binary_sensor": "sensor", "script": "scene", "device_tracker": "person"}


@dataclass(frozen=True)
class _Ranked:
    device: Device
    score: float
    is_named: bool  # by more than its room and its kind
    is_hinted_at: bool


class Shortlist:
    def __init__(self, caller: Caller, router: Interpreter, encoder: Encoder) -> None:
        self._caller = caller
        self._router = router
        self._encoder = encoder
        self._vectors: dict[str, Sequence[float]] = {}

    async def to_change(self, gist: Gist, recent: Collection[str], kinds: Collection[str]) -> list[Device]:
        """One device, or a room's lights."""
        usable = [device for device in self._caller.home.devices.values() if device.kind in kinds]
        if not (ranked := await self._ranked(gist, recent, usable)) or not ranked[0].is_hinted_at:
            return []
        best = ranked[0].device
        if best.kind != "light" or ranked[0].is_named or best.area is None:
            return [best]
        if best.id in recent:
            return [device for device in usable if device.id in recent and device.kind == "light"]
        return [best, *(d for d in usable if (d.kind, d.area) == ("light", best.area) and d is not best)]

    async def to_read(self, gist: Gist, recent: Collection[str]) -> list[Device]:
        rooms = self._rooms_in(gist.words)
        usable = [
            device
            for device in self._caller.home.devices.values()
            if "activate" not in device.abilities.actions
            # One thermostat may serve every room.
            if not rooms or device.area in (None, *rooms) or device.kind == "climate" or is_named(device, gist.words)
        ]
        ranked = await self._ranked(gist, recent, usable)
        best = [one.device for one in ranked[:MAX_READ] if one.is_hinted_at and one.score > ranked[0].score - AS_GOOD]
        return await self._about_the_same_thing(gist, best) if best and not gist.follows else best

    async def _about_the_same_thing(self, gist: Gist, devices: list[Device]) -> list[Device]:
        """ "Is the paint dry?" is much like a question for a leak sensor, but the sensor knows nothing of paint."""
        caller = self._caller
        pattern = caller.language.table("built_in").get("patterns", {}).get("thing")
        if gist.vector is None or not (pattern and (found := re.search(pattern, gist.words, re.IGNORECASE))):
            return devices
        tags = await asyncio.to_thread(self._router.tags, gist.words, Snapshot.of(caller.home, caller.area, Context()))
        in_it = {tag.role for tag in tags if any(found.start(1) <= word.start < found.end(1) for word in tag.words)}
        if in_it & {"name", "kind", "area", "place", "setting"} or any(is_named(d, gist.words) for d in devices):
            return devices
        if (vectors := await self._encoder.encode([found[1].lower()])) is None:
            return devices
        likeness = await self._likeness(replace(gist, vector=vectors[0]), list(map(_label, devices)))
        return [device for device, like in zip(devices, likeness, strict=True) if like >= SAME_THING]

    def _rooms_in(self, words: str) -> set[str]:
        return {area.name for area in self._caller.home.areas.values() if is_named(area, words)}

    async def likeliest_tools(self, gist: Gist, tools: Sequence[Tool], least: float) -> list[Tool]:
        """Best first, if that is at `least` so like the words. Without an embedding, a shared word is enough."""
        about = [f"{tool.name.replace('_', ' ')}: {tool.schema['function'].get('description') or ''}" for tool in tools]
        likeness = await self._likeness(gist, about)
        if gist.vector is None:
            shared = scores(terms(gist.words), dict(enumerate(map(terms, about))))
            likeness = [shared.get(at, 0) for at in range(len(tools))]
        ranked = sorted(zip(tools, likeness, strict=True), key=lambda pair: -pair[1])
        return [tool for tool, like in ranked if ranked[0][1] >= least and like > ranked[0][1] - AS_LIKE]

    async def _ranked(self, gist: Gist, recent: Collection[str], devices: Sequence[Device]) -> list[_Ranked]:
        caller, said = self._caller, terms(gist.words)
        rooms = self._rooms_in(gist.words)
        own_words = {d.id: terms(" ".join((d.name, *d.aliases))) - terms(f"{d.area} {d.kind}") for d in devices}
        named = scores(said, own_words)
        matching = set() if gist.kinds else {device.id for device in matching_devices(caller, gist.words)}

        def odds(device: Device) -> float:
            """Of its kind. With no classifier, a word that hints at the device stands in."""
            return 0.5 if device.id in matching else gist.kinds.get(_COUNTS_AS.get(device.kind, device.kind), 0.0)

        def by_signs(device: Device) -> float:
            place = BY_ROOM * (device.area in rooms) if rooms else BY_THIS_ROOM * (device.area == caller.area)
            is_meant_again = gist.follows and device.id in recent
            by_name = BY_NAME * named.get(device.id, 0)
            return BY_KIND * math.log(odds(device) + 0.01) + by_name + place + BY_RECENCY * is_meant_again

        devices = sorted((device for device in devices if not device.denied), key=by_signs, reverse=True)[:MAX_COMPARED]
        labels = list(map(_label, devices))
        ranked = [
            _Ranked(
                device,
                by_signs(device) + BY_LIKENESS * likeness,
                device.id in named,
                device.id in named or likeness >= LIKE_ENOUGH or (odds(device) >= 0.3 and not _is_any_thing(device)),
            )
            for device, likeness in zip(devices, await self._likeness(gist, labels), strict=True)
        ]
        return sorted(ranked, key=lambda one: -one.score)

    async def _likeness(self, gist: Gist, texts: Sequence[str]) -> list[float]:
        if len(self._vectors) > MAX_REMEMBERED:
            self._vectors.clear()
        if gist.vector is None:
            return [0.0] * len(texts)
        if (new := [text for text in texts if text not in self._vectors]) and (
            vectors := await self._encoder.encode(new)
        ) is not None:
            self._vectors.update(zip(new, vectors, strict=True))
        return [float(gist.vector @ self._vectors[text]) if text in self._vectors else 0.0 for text in texts]


def _label(device: Device) -> str:
    return " ".join(filter(None, (device.name, *device.aliases[:2], device.device_class))).lower()


def _is_any_thing(device: Device) -> bool:
    """One lock can stand for "the lock". One switch cannot stand for the dishwasher."""
    return device.kind in ("switch", "sensor", "binary_sensor", "scene", "script", "person")

"""Hears a plain question by its words, in any order. Every word must be the topic's, a filler, a place, or part of
the name of a sensor that can answer, so a command or a question of general knowledge is left alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from voiceagent.abilities.ability import Snapshot, Utterance, trimmings
from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.context import Context
from voiceagent.abilities.devices.plain.sensors import APPLIANCES, FINDERS, named, role_of, spaced
from voiceagent.core.language import Language
from voiceagent.core.turn import ToolCall
from voiceagent.home.device import Device
from voiceagent.home.floors import floors
from voiceagent.text.templates import Templates, expand
from voiceagent.text.words import Phrase, Splitter, Word, quote

MAX_WORDS = 24
MAX_PHRASE = 6
_HAZARDS = ("leak", "smoke", "gas", "carbon_monoxide")
_ALTERNATIVE = re.compile(r"(?:\([^()]*\)|\[[^\[\]]*\]|[^|])+")  # `expand` would multiply each one's choices by all
_CALLS: dict[str, tuple[str, dict[str, Any]]] = {  # any other topic is a reading, for get_state
    "who_is_home": ("find_people", {"question": "home"}),
    "who_is_out": ("find_people", {"question": "out"}),
    "everyone_home": ("find_people", {"question": "all"}),
    "where_is_everyone": ("find_people", {"question": "where"}),
    "person": ("find_people", {"question": "where"}),
    **{appliance: ("check_appliance", {"appliance": appliance}) for appliance in APPLIANCES},
    **{what: ("check_detectors", {"what": what}) for what in (*_HAZARDS, "motion")},
    "someone_there": ("check_detectors", {"what": "motion"}),
    "car_charging": ("check_charging", {}),
    "low_batteries": ("check_batteries", {}),
    "bins": ("next_bins", {}),
    "locks": ("check_state", {"state": "locked"}),
    "secure": ("check_security", {}),
    "secure_there": ("check_security", {}),
    "offline": ("list_offline", {}),
}
_NEED_A_NAME = ("person", "battery")
_NEED_NARROWING = ("someone_there", "secure_there")  # by a place or a name
_OF_EVERYONE = ("who_is_home", "who_is_out", "everyone_home", "where_is_everyone")
_SUM_UP = ("check_detectors", "check_batteries", "check_security", "list_offline")


@dataclass(frozen=True)
class _Asked:
    """For "and the dryer?" or "what about Sam?"."""

    topic: str


class PlainQuestions:
    def __init__(self, language: Language, splitter: Splitter) -> None:
        self._language = language
        self._splitter = splitter
        self._table: dict[str, Any] = language.table("plain_words")
        self._compiled: dict[str, frozenset[Phrase]] = {}

    def understand(self, utterance: Utterance) -> Candidate | None:
        words, last = self._splitter.split(utterance.text), utterance.snapshot.context.topic
        if len(words) > MAX_WORDS:
            return None
        stems = [word.stem for word in words]
        follows = isinstance(last, _Asked) and 0 in self._found(self._table["follow_up"], stems)
        absent = None
        for topic, own in self._topics(stems, last.topic if follows and isinstance(last, _Asked) else None):
            if found := self._about(topic, words, own, utterance):
                if found.calls:
                    return found
                absent = absent or found
        return absent or self._about_a_zone(words, utterance) or self._about_a_stranger(utterance)

    def _topics(self, stems: Sequence[str], follows: str | None) -> Iterator[tuple[str, set[int]]]:
        """Each that may be meant, with the positions of its own words."""
        topics = self._table["topics"]
        for topic, entry in topics.items() if self._is_a_question(stems) else ():
            if all(self._found(need, stems) for need in entry["needs"]):
                yield topic, {at for part in (*entry["needs"], entry.get("may", "")) for at in self._found(part, stems)}
        if follows:
            opening = self._found(self._table["follow_up"], stems)
            for topic in next((kin for kin in (APPLIANCES, _HAZARDS) if follows in kin), ()):
                if subject := self._found(topics[topic]["needs"][0], stems):
                    yield topic, opening | subject
            if len(opening | self._found(self._fillers, stems)) < len(stems):
                yield "person" if follows in _OF_EVERYONE else follows, opening

    def _is_a_question(self, stems: Sequence[str]) -> bool:
        """ "Is the house locked" asks, and "lock the house" does not."""
        asking = self._found(self._table["asks"], stems)
        if not asking or self._table.get("asks_anywhere"):
            return bool(asking)
        return self._found(self._table["lead_ins"], stems) >= set(range(min(asking)))

    def _about(self, topic: str, words: Sequence[Word], own: set[int], utterance: Utterance) -> Candidate | None:
        snapshot, stems = utterance.snapshot, [word.stem for word in words]
        known = own | self._found(self._fillers, stems)
        pool = FINDERS[topic](list(snapshot.devices.values()))
        name = [word for at, word in enumerate(words) if at not in known]
        place, rooms, taken = self._place(stems, known, snapshot)
        devices = self._called(pool, name) if name else pool
        if place and not (topic == "person" and devices):
            name = [word for at, word in enumerate(words) if at not in known | taken]
            inside = [d for d in pool if d.area in rooms or (not d.area and spaced(place) in spaced(d.name))]
            devices = self._called(inside, name) if name else inside
        is_whole = not (place or name)
        if (name and not devices) or (topic in _NEED_A_NAME and not name):
            return None
        if topic in (_NEED_NARROWING if is_whole else (*_OF_EVERYONE, "locks")):
            return None
        if not (devices := _telling(topic, devices, snapshot.room, is_whole=is_whole)):
            return self._nothing_tells(self._language.say(f"plain.topics.{topic}"), place)
        tool, args = _CALLS.get(topic, ("get_state", {}))
        if tool in _SUM_UP and not is_whole:  # "none is low" must not be said of all after a look at one
            args = args | {"sum_up": False}
        if tool == "check_appliance" and self._found(self._table["how_long"], stems):
            args = args | {"how_long": True}
        if tool != "list_offline" or not is_whole:
            args = {"devices": [device.id for device in devices], **args}
        readings = [d for d in devices if tool == "get_state" or (topic in APPLIANCES and role_of(d) == "remaining")]
        if readings and _is_the_device_readers(readings, utterance, has_a_name=bool(name)):
            return None
        calls, context = (ToolCall(tool, args),), Context(topic=_Asked(topic))
        yields_to = (
            Fit.SURE if topic in APPLIANCES and self._found(self._table.get("switched", ""), stems[-1:]) else None
        )
        return Candidate(Fit.SURE, f"a plain question: {topic}", calls, context=context, yields_to=yields_to)

    def _about_a_zone(self, words: Sequence[Word], utterance: Utterance) -> Candidate | None:
        """ "Is Sam at the Boathouse?", a place that only this home knows."""
        stems = [word.stem for word in words]
        if not self._is_a_question(stems) or not self._found(self._table.get("at_a_zone", ""), stems):
            return None
        zones = {self._stems(person.state) for person in FINDERS["person"](list(utterance.snapshot.devices.values()))}
        return self._about("person", words, own, utterance) if (own := _covered(zones, stems)) else None

    def _about_a_stranger(self, utterance: Utterance) -> Candidate | None:
        """ "Is Dad home?", where nothing keeps track of him."""
        if not self._found(self._table["topics"]["person"]["needs"][0], [word.stem for word in utterance.words]):
            return None
        for trimmed in trimmings(utterance):
            for _, slots in self._strangers.matches(trimmed.words):
                if len(who := slots["who"]) <= 2 and not self._found(self._fillers, [word.stem for word in who]):
                    return self._nothing_tells(self._language.say("plain.people.where", who=quote(utterance.text, who)))
        return None

    def _nothing_tells(self, what: str, place: str = "") -> Candidate:
        say = self._language.say("plain.nothing_there" if place else "plain.nothing", what=what)
        # Memory, the documents or a device of that very name may know.
        return Candidate(Fit.ABSENT, "no sensor tells that", say=say, yields_to=Fit.SURE)

    @cached_property
    def _strangers(self) -> Templates:
        return Templates({"stranger": self._table["strangers"]}, {}, self._splitter)

    def _place(self, stems: Sequence[str], known: set[int], snapshot: Snapshot) -> tuple[str, set[str], set[int]]:
        """The room or floor that is named: its name, its rooms, and where its words stand."""
        places = [(name, {area.name}) for area in snapshot.areas for name in (area.name, *area.aliases)]
        places += [(floor, set(rooms)) for floor, rooms in floors(snapshot.areas, snapshot.devices.values()).items()]
        found = [(name, rooms, _covered({self._stems(name)}, stems)) for name, rooms in places]
        if snapshot.room:
            found.append((snapshot.room, {snapshot.room}, self._found(self._table["here"], stems)))
        # "The laundry" is no room in "is the laundry done".
        return max((one for one in found if one[2] - known), key=lambda one: len(one[2]), default=("", set(), set()))

    def _called(self, devices: Iterable[Device], words: Sequence[Word]) -> list[Device]:
        said = {word.stem for word in words}

        def fits(name: str) -> bool:
            stems = set(self._stems(name))
            return said == stems or (said < stems and not (len(words) == 1 and words[0].is_a_character))

        return [device for device in devices if any(map(fits, (device.name, *device.aliases)))]

    @cached_property
    def _fillers(self) -> str:
        return "|".join(self._table[key] for key in ("asks", "lead_ins", "fillers"))

    def _found(self, template: str, stems: Sequence[str]) -> set[int]:
        if template not in self._compiled:
            phrases = (phrase for one in _ALTERNATIVE.findall(template) for phrase in expand(one))
            self._compiled[template] = frozenset(map(self._stems, phrases))
        return _covered(self._compiled[template], stems)

    def _stems(self, text: str) -> Phrase:
        return tuple(map(self._splitter.stem, self._splitter.phrase(text)))


def _covered(phrases: frozenset[Phrase] | set[Phrase], stems: Sequence[str]) -> set[int]:
    """The positions of all words that are part of one of the phrases."""
    spans = ((at, end) for at in range(len(stems)) for end in range(at + 1, min(at + MAX_PHRASE, len(stems)) + 1))
    return {index for at, end in spans if tuple(stems[at:end]) in phrases for index in range(at, end)}


def _telling(topic: str, devices: list[Device], room: str | None, *, is_whole: bool) -> list[Device]:
    """One plug's meter must not pass for the home's, nor a lifetime's total for today's."""
    if topic in ("power", "energy") and is_whole:
        devices = [device for device in devices if named(device, "whole_home")]
    if topic in ("energy", "solar_energy"):
        return [device for device in devices if named(device, "today")]
    if topic == "air" and is_whole:
        return [device for device in devices if device.area == room] or devices
    is_only_an_alarm = topic.startswith("secure") and all(device.kind == "alarm_control_panel" for device in devices)
    return [] if is_only_an_alarm else devices


def _is_the_device_readers(sensors: Sequence[Device], utterance: Utterance, *, has_a_name: bool) -> bool:
    """It has picked one of the same sensors by name; or, as in "is the solar inverter on", what they belong to."""
    theirs = utterance.about_the_home(utterance.text)
    if theirs.fit != Fit.SURE or len(theirs.calls) != 1 or not (ids := theirs.calls[0].args.get("devices")):
        return False
    is_a_sensor = any(utterance.snapshot.devices[one].kind == "sensor" for one in ids)
    return {*ids} <= {sensor.id for sensor in sensors} or (has_a_name and not is_a_sensor)

"""Finds the devices that a request means. Where more than one reading is possible, it does not choose."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from voiceagent.abilities.devices.calls import call_for, setting_for
from voiceagent.abilities.devices.cleaning import rooms_of
from voiceagent.abilities.devices.options import LISTS, find_option
from voiceagent.abilities.devices.request import QUESTIONS, Misread, Noun, Request, Target
from voiceagent.abilities.devices.usual import Choice, job_of, open_job
from voiceagent.home.device import Device
from voiceagent.home.traits import can_tell, is_a_screen, is_lamp, is_probe, is_setting, reads_like_a_room
from voiceagent.text.names import Names

_MEDIA_ACTIONS = ("pause", "resume", "next", "previous", "mute", "unmute")
_KIND_BY_ACTION = {"lock": "lock", "unlock": "lock", "dock": "vacuum", "add": "todo", "remove": "todo"}
_KIND_BY_ACTION |= dict.fromkeys(_MEDIA_ACTIONS, "media_player")
_KIND_BY_SETTING = {
    "brightness": "light", "color": "light", "color_temp_kelvin": "light", "temperature": "climate", "mode": "climate",
    "volume": "media_player", "title": "media_player", "percentage": "fan", "position": "cover",
    "tilt": "cover", "oscillating": "fan", "humidity": "humidifier", "effect": "light", "source": "media_player",
    "preset": "climate", "current_temperature": "sensor:temperature climate",
}  # fmt: skip
_KIND_BY_STATE = {"locked": "lock", "unlocked": "lock", "playing": "media_player", "paused": "media_player"}
_KIND_BY_STATE |= dict.fromkeys(("open", "closed"), "cover binary_sensor:door binary_sensor:window")
_KIND_BY_STATE |= dict.fromkeys(("on", "off"), "light switch fan media_player")
# What such a word names is often of another kind: many a humidifier is a plug, and many a water heater a thermostat.
_ALSO_BY_NAME = ("water_heater", "humidifier", "lawn_mower", "siren", "remote", "group", "button", "automation")
_ENDS_SOMETHING = ("off", "out", "close", "stop", "pause")


@dataclass(frozen=True)
class Ambiguous(Exception):
    target: Target
    options: tuple[Device, ...]  # none: nothing at all was pointed at


@dataclass(frozen=True)
class Absent(Exception):
    target: Target


@dataclass(frozen=True)
class Found:
    devices: list[Device]
    unsure: bool = False


def usual_kinds(request: Request, target: Target) -> tuple[str, ...]:
    """What a request is about when it names nothing: "pause" is for a player, and "brighter" for lights."""
    setting = request.setting or next(iter(request.values), "")
    if setting == "current_temperature" and target.place == "outside":
        return ("sensor:temperature", "weather")
    kinds = _KIND_BY_ACTION.get(request.action or "") or _KIND_BY_SETTING.get(setting)
    if request.action == "check":
        kinds = _KIND_BY_STATE.get(request.values["state"]) if target.everything or target.areas else None
    elif not kinds and (target.areas or target.place == "here"):
        if request.action in ("on", "off") or (request.action == "set" and request.unit == "percent"):
            kinds = "light"
        elif request.action == "set" and request.level is not None and not (request.unit or request.bare):
            kinds = "climate light"  # "set the bedroom to 19"
        elif request.action in ("open", "close"):
            kinds = "cover:garage cover:gate"
    return tuple((kinds or "").split())


class DeviceFinder:
    def __init__(self, devices: Mapping[str, Device], names: Names, room: str | None, usual: Mapping[str, str]) -> None:
        self._devices = devices
        self._names = names
        self._room = room
        self._usual = usual
        self.assumed: tuple[Choice, tuple[str, ...]] | None = None  # the options, where the usual one was taken

    def find(self, request: Request, target: Target) -> Found:
        """Raises Absent, Ambiguous or Misread."""
        if self._is_a_chore(target):
            raise Misread
        target = self._with_its_side(target)
        if target.spare_nouns and not self._exactly(target, request):
            try:
                return self.find(request, replace(target, nouns=target.spare_nouns, spare_nouns=()))
            except Absent:
                pass
        if exact := self._exactly(target, request):
            return Found(self._with_its_thermometer(self._choose(exact, request, target), request, target))
        nouns = target.nouns
        if not (nouns or target.words or target.named):
            if "mode" in request.values:
                return self._with_the_option(request, target)
            if not (kinds := usual_kinds(request, target)):
                raise Ambiguous(target, ())
            nouns = (Noun(kinds),)
        ids, unsure = self._described(target, nouns)
        pool = self._listed(ids)
        if not (nouns or target.named):  # "time" is not the scene "Party Time"
            pool = [device for device in pool if device.kind not in ("scene", "script", "weather")]
        pool = [device for device in pool if target.named or self._is_named_enough(device, request, target)]
        if not (target.words or target.named):
            pool = [device for device in pool if not _only_by_name(device, request, nouns)]
        if target.place == "inside":
            pool = [device for device in pool if device.id not in self._names.outdoors]
            is_all = target.plural or any(noun.kinds == ("light",) for noun in target.nouns)
            target = replace(target, place="everywhere" if is_all else None)
        if target.areas or target.place == "outside":
            placed = self._placed(pool, target)
            # A vacuum is asked to clean a room, and one thermostat may serve them all, wherever they stand.
            roaming = [d for d in pool if d.kind in ("vacuum", "lawn_mower")]
            roaming += [d for d in pool if d.kind == "climate" and request.action not in QUESTIONS]
            placed = [d for d in roaming if rooms_of(d, target.areas) and not any(n.stems for n in nouns)] or placed
            unsure = unsure or (not placed and any(device.kind == "climate" for device in roaming))
            pool = placed or (roaming if target.place != "outside" else [])
        if request.action in QUESTIONS and target.words and not (nouns or target.named):
            probes = self._probes_in(target) if request.setting == "current_temperature" else []
            probes = [device for device in probes if device in pool]
            pool = [device for device in pool if self._names.last_words[device.id] & set(target.words)]
            pool = [d for d in pool if not (is_probe(d) and self._names.last_words[d.id] >= set(target.words))]
            pool = pool or probes
        if not pool:
            raise Absent(target)
        devices = self._with_its_thermometer(self._choose(pool, request, replace(target, nouns=nouns)), request, target)
        unsure = unsure or self._may_cut_an_appliance(devices, request, target)
        return Found(devices, unsure or any(self._is_a_stretch(device, request, target) for device in devices))

    def _is_a_chore(self, target: Target) -> bool:
        """ "Clean the fan" starts neither a vacuum nor the fan."""
        said = tuple(noun for noun in target.nouns if noun.stems or noun.kinds[0] not in ("vacuum", "lawn_mower"))
        if said == target.nouns or not (said or target.words):
            return False
        return bool(self._described(target, said)[0]) and not self._described(target, target.nouns)[0]

    def _with_its_thermometer(self, devices: list[Device], request: Request, target: Target) -> list[Device]:
        """That its plug is on does not tell how the freezer is."""
        if request.action != "read" or request.setting or target.nouns or {d.kind for d in devices} != {"switch"}:
            return devices
        return self._probes_in(target) + devices

    def _probes_in(self, target: Target) -> list[Device]:
        """The thermometers that are named after it."""
        called = self._listed(self._called(Noun((), target.words)))
        return [device for device in called if is_probe(device) and device.device_class == "temperature"]

    def _with_its_side(self, target: Target) -> Target:
        """ "The outside lights" are not only the one that is called Outside Light."""
        is_a_kind = target.plural and target.nouns and "".join(target.words) == "".join(self._names.outside)
        if is_a_kind and target.words and not self._names.exactly.get(target.phrase, set()) & self._names.plurals:
            return replace(target, words=(), place="outside", strange=0)
        return target

    def _with_the_option(self, request: Request, target: Target) -> Found:
        """Only the option says which device is meant. "Put Netflix on" is clear, but "go away" is no preset."""
        pool = []
        for device in self._listed(self._devices):
            found = find_option(device, request.values["mode"], request.setting)
            if found and device.kind != "alarm_control_panel" and (not target.areas or device.area in target.areas):
                is_plain = found[0] == "source" or (device.kind == "climate" and found[1] in ("heat", "cool", "auto"))
                pool += [device] if is_plain or request.setting in LISTS else []
        if pool:
            # A device's own select, such as a fan's mode, is meant only by its name.
            pool = _prefer(pool, lambda device: not (device.kind == "select" and device.area))
            return Found(self._choose(pool, request, target))
        if request.setting == "source" and request.action == "set":
            return self.find(request, replace(target, nouns=(Noun(("media_player:tv",)),)))
        if request.values["mode"] not in ("heat", "cool", "auto") or request.setting not in (None, "mode"):
            raise Misread
        return self.find(request, replace(target, nouns=(Noun(("climate",)),)))

    def _is_named_enough(self, device: Device, request: Request, target: Target) -> bool:
        """Buttons, automations and settings are named after other things, so part of a name does not mean them."""
        if device.kind not in ("button", "automation", "number", "select", "alarm_control_panel"):
            return True
        if any(device.kind in noun.kinds for noun in target.nouns):
            return device.kind != "button" or request.action not in QUESTIONS
        said = {*target.words, *(stem for noun in target.nouns for stem in noun.stems)}
        if device.kind == "button":
            said |= set(target.area_words)
            return request.action not in QUESTIONS and any(said >= gist for gist in self._names.gists[device.id])
        if device.kind == "alarm_control_panel":  # "the alarm" is the one that wakes you
            return "mode" in request.values or request.action in QUESTIONS or len(said) > 1
        has_the_option = "mode" in request.values and call_for(request, device) is not None  # "the Zappi on fast"
        return device.kind != "automation" and (len(said) > 1 or has_the_option)

    def _listed(self, ids: Iterable[str]) -> list[Device]:
        return [self._devices[i] for i in sorted(ids, key=lambda i: self._names.order.get(i, 0)) if i in self._devices]

    def _exactly(self, target: Target, request: Request) -> list[Device]:
        """The devices whose name was said. "The kitchen lights" are all of those in the kitchen, though."""
        by_room = bool(target.area_words) and set(target.area_words) <= target.phrase
        is_its_own = bool(target.words or target.nouns[1:])  # "motion lights" is no one kind
        if target.named or not (is_its_own or (by_room and target.nouns and not target.plural)):
            return []
        if not set(target.words) <= target.phrase:
            return []
        pool = self._listed(self._names.exactly.get(target.phrase, ()))
        if target.areas and not by_room:
            pool = [device for device in pool if device.area in target.areas]
        if not is_its_own:  # an automation that is called "Hall Light" is not that light
            pool = [device for device in pool if device.kind not in ("automation", "button")]
        pool = [device for device in pool if device.kind != "button" or request.action not in QUESTIONS]
        if len(target.phrase) == 1:  # a panel called "Alarm" or a number called "Volume" does not own that word
            shy = ("alarm_control_panel", *(("number", "select") if self._names.is_a_setting(*target.phrase) else ()))
            pool = [d for d in pool if d.kind not in shy or self._is_named_enough(d, request, target)]
        pool = _prefer(pool, lambda device: device.kind != "automation")
        if request.action == "check":  # the lock is called "Back Door", but its contact knows whether it is open
            pool = [device for device in pool if can_tell(device, request.values["state"])]
        return [device for device in pool if request.action is None or call_for(request, device)]

    def _described(self, target: Target, nouns: tuple[Noun, ...]) -> tuple[set[str], bool]:
        names, unsure = self._names, False
        groups = [set(target.named)] if target.named else []
        groups += [names.with_word.get(word, set()) | names.by_room_word.get(word, set()) for word in target.words]
        for noun in nouns:
            ids = _union(names.of_kind, noun.kinds) | _union(names.named_as, noun.kinds)
            if any(kind.startswith("climate:") for kind in noun.kinds):
                ids |= names.of_kind.get("climate:", set())
            if target.words or len(nouns) > 1:
                ids |= self._called(noun)
            elif noun.kinds[0].partition(":")[0] in _ALSO_BY_NAME:
                ids = ids | names.exactly.get(frozenset(noun.stems), set()) or self._called(noun)
            classless = _union(names.of_kind, [kind.partition(":")[0] + ":" for kind in noun.kinds[:1]])
            if not ids or target.words:  # a player of no known class may be "the TV"
                unsure = unsure or (not ids and not target.words)
                ids |= classless if not ids else {i for i in classless if names.last_words[i] & set(target.words)}
            groups.append(ids)
        return set.intersection(*groups), unsure

    def _called(self, noun: Noun) -> set[str]:
        groups = [self._names.with_word.get(stem, set()) for stem in noun.stems]
        return set.intersection(*groups) if groups else set()

    def _placed(self, pool: list[Device], target: Target) -> list[Device]:
        placed = [device for device in pool if device.area in target.areas]
        if target.place == "outside":
            # A sensor in the garden may measure the soil or the pool.
            outdoors = [d for d in pool if d.id in self._names.outdoors and d.kind != "sensor" and d not in placed]
            placed += [d for d in outdoors if d.kind != "climate"] + [d for d in pool if d.kind == "weather"]
        words = self._called(Noun((), target.area_words or self._names.outside))
        return placed or [device for device in pool if device.id in words]

    def _only_cools_here(self, pool: list[Device]) -> bool:
        """Then "the thermostat" is the one of that name, and not this room's air conditioner."""
        here = {device.id for device in pool if device.area == self._room}
        return bool(here) and here <= self._names.of_kind.get("climate:cool", set())

    def _choose(self, pool: list[Device], request: Request, target: Target) -> list[Device]:
        if request.rule == "lift":  # "the freezer" is its plug, and not its thermometer
            pool = _prefer(pool, lambda device: bool(device.abilities.states))
        if request.setting in (*LISTS, "percentage"):
            pool = _prefer(pool, lambda device: setting_for(request, device) is not None)
        if "mode" in request.values and target.nouns:  # an option that it lacks is no reason to change another
            pool = _among(pool, _union(self._names.of_kind, target.nouns[-1].kinds))
            if not (target.words or target.areas or target.plural or target.named) and target.nouns[-1].stems:
                pool = _prefer(pool, lambda device: device.area is not None and device.area == self._room)
        if request.action:
            pool = _prefer(pool, lambda device: call_for(request, device) is not None)
            pool = _prefer(pool, lambda device: call_for(request, device, loosely=False) is not None)
        if request.action == "check":
            kinds = _KIND_BY_STATE.get(request.values["state"], "")
            pool = _prefer(pool, lambda device: can_tell(device, request.values["state"]))
            pool = _prefer(pool, lambda device: device.kind in kinds)
        elif request.action in QUESTIONS and request.setting != "current_temperature":
            pool = _prefer(pool, lambda device: bool(device.abilities.states) or not target.nouns)
        whole_room = any(noun.kinds == ("light",) for noun in target.nouns) and not target.words
        for noun in target.nouns:
            if len(noun.kinds) > 1 and noun.kinds[0].startswith("light:") and not (target.plural and target.areas):
                pool = _among(pool, self._called(noun))
        if target.nouns:  # "the ceiling fan" is not the Ceiling Fan Light, nor its Sleep Mode
            kinds_said = target.nouns[-1].kinds
            pool = _among(pool, _union(self._names.of_kind, kinds_said) | _union(self._names.named_as, kinds_said))
            pool = _prefer(pool, lambda device: not is_setting(device))
        if (
            not (target.areas or target.place or target.plural)
            and target.nouns
            and target.nouns[-1].kinds == ("climate",)
        ):
            pool = _among(pool, self._names.exactly.get(target.phrase, set())) if self._only_cools_here(pool) else pool
        pool = _prefer(pool, lambda device: not device.members or not whole_room)  # or each member is told twice
        is_anyones = target.theirs and not (target.areas or target.named or request.action in QUESTIONS)
        if is_anyones and len({device.area for device in pool}) > 1:
            raise Ambiguous(target, tuple(pool))
        if not (target.areas or (target.named and target.plural) or target.place in ("everywhere", "outside")):
            pool = self._nearest(pool, request, target)
        pool = _prefer(pool, lambda device: _can_take(device, request))
        if request.action in (*_MEDIA_ACTIONS, "adjust", "set", "stop", "read"):
            wanted = "paused" if request.action == "resume" else "playing"
            pool = _prefer(pool, lambda device: device.kind != "media_player" or device.state == wanted)
        if request.action == "adjust" and (request.by or request.steps) < 0:
            pool = _prefer(pool, lambda device: device.is_on)  # dimming a room turns nothing on
        if request.setting == "current_temperature" and not (target.words or target.place == "outside"):
            pool = _prefer(pool, reads_like_a_room)
        if request.action in QUESTIONS and not target.plural:  # "the garage door" is not every door of that class
            pool = _among(pool, self._names.exactly.get(target.phrase, set()))
        locks_up = request.action == "lock" and not (target.pronoun or any(n.stems for n in target.nouns))
        if target.plural or whole_room or (locks_up and not target.words) or request.action in (*QUESTIONS, "restore"):
            return pool
        return self._single(pool, request, target)

    def _nearest(self, pool: list[Device], request: Request, target: Target) -> list[Device]:
        if request.action == "lock" and (target.plural or not (target.words or any(n.stems for n in target.nouns))):
            return pool
        is_in_use = any(d.state in ("playing", "paused") or (d.area == self._room and is_a_screen(d)) for d in pool)
        has_its_own = target.place == "here" and any(device.area == self._room for device in pool)
        if not (is_in_use or has_its_own) and (usual := self._the_usual(pool, request, target)):
            return usual
        for rooms in (target.near, (self._room,)):
            if near := [device for device in pool if device.area and device.area in rooms]:
                return near
        if request.action in QUESTIONS:
            return _prefer(pool, lambda device: device.kind == "climate") if request.setting else pool
        if target.plural and (target.words or len({device.area for device in pool}) == 1):
            return pool
        if request.action in (*_MEDIA_ACTIONS, "adjust", "set"):
            pool = _prefer(pool, lambda device: device.kind == "media_player" and device.state == "playing")
        return self._single([d for d in pool if _can_take(d, request)] or pool, request, target)

    def _single(self, pool: list[Device], request: Request, target: Target) -> list[Device]:
        pool = _prefer(pool, lambda device: device.id in self._names.exactly.get(target.phrase, ()))
        if request.action in _ENDS_SOMETHING:
            pool = _prefer(pool, lambda device: device.is_on)
        if not any(device.state == "playing" and is_a_screen(device) for device in pool):
            pool = self._the_usual(pool, request, target) or pool
        if len(pool) > 1:
            raise Ambiguous(target, tuple(pool))
        return pool

    def _the_usual(self, pool: list[Device], request: Request, target: Target) -> list[Device]:
        if not (pool[1:] and (job := open_job(request, target, pool))):
            return []
        usual = [d for d in pool if d.id == self._usual.get(job) and job_of(d) and _can_take(d, request)]
        if usual:
            self.assumed = Choice(job), tuple(device.id for device in pool if job_of(device))
        return usual

    def _may_cut_an_appliance(self, devices: list[Device], request: Request, target: Target) -> bool:
        """ "The plugs" names Plug 1 and Plug 2, but not the Freezer Plug."""
        if target.words or target.named or request.action in (*QUESTIONS, "restore") or not target.plural:
            return False
        said = {stem for noun in target.nouns if noun.kinds[0] in ("switch", "switch:outlet") for stem in noun.stems}
        return bool(said) and any(not is_lamp(device) and self._names.has_own_word(device) for device in devices)

    def _is_a_stretch(self, device: Device, request: Request, target: Target) -> bool:
        """Whether too little of the name was said, or the verb fits too badly, to act on."""
        if request.action in QUESTIONS or target.named:
            return False
        if device.kind == "lock" and request.action == "close":
            return not any(noun.kinds == ("lock",) for noun in target.nouns)
        if self._names.only_sounds_outdoors(device, target.words):
            return True
        if device.kind == "button" and not target.nouns:
            return False  # all of its name was said
        if "mode" in request.values and request.action == "set" and call_for(request, device):
            return False  # its own option bears the name out
        if len(target.words) == 1 and not target.nouns and self._names.is_a_setting(target.words[0]):
            return True  # "quiet mode" is not the Guest Mode
        return bool(target.words) and not target.nouns and not self._names.last_words[device.id] & set(target.words)


def _only_by_name(device: Device, request: Request, nouns: tuple[Noun, ...]) -> bool:
    """A child lock is none of "the doors", and a freezer's thermometer does not give "the temperature"."""
    about_the_air = request.setting == "current_temperature" or any("sensor:humidity" in noun.kinds for noun in nouns)
    return is_setting(device) or (about_the_air and is_probe(device))


def _can_take(device: Device, request: Request) -> bool:
    if request.action not in ("set", "adjust"):
        return True
    if "mode" in request.values or device.kind in ("number", "select"):
        return call_for(request, device) is not None
    settings = [key for key in request.values if key != "mode"]
    if request.action == "adjust" or request.level is not None or not request.values:
        settings.append(setting_for(request, device) or "")
    return all(device.can_set(key) or key == "position" for key in settings)


def _union(index: Mapping[str, set[str]], keys: Iterable[str]) -> set[str]:
    return {device_id for key in keys for device_id in index.get(key, ())}


def _among(pool: list[Device], ids: set[str]) -> list[Device]:
    return _prefer(pool, lambda device: device.id in ids)


def _prefer(pool: list[Device], wanted: Callable[[Device], bool]) -> list[Device]:
    return [device for device in pool if wanted(device)] or pool

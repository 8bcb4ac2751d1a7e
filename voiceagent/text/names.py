"""An index of what the live home's devices, rooms and floors are called."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from voiceagent.home.device import Area, Device
from voiceagent.home.floors import floors
from voiceagent.home.traits import is_lamp, is_outdoors, is_setting
from voiceagent.text.lexicon import Lexicon
from voiceagent.text.words import Phrase, Word

MAX_NAME_WORDS = 12
_PLUGS = ("switch", "switch:outlet")
_STAND_INS = ("switch", "lock", "binary_sensor")  # a plug called "Desk Fan" is a fan, and a lock is its door


class Names:
    """Never changed once built, so threads may share it. Words are stems, and their order plays no part."""

    def __init__(self, devices: Iterable[Device], areas: Iterable[Area], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self.phrases: dict[str, Phrase] = {}  # runs of a name's words, by their letters without spaces
        self.places: dict[Phrase, list[str]] = defaultdict(list)  # the areas that a room's or floor's name covers
        self.with_word: dict[str, set[str]] = defaultdict(set)
        self.by_room_word: dict[str, set[str]] = defaultdict(set)
        self.exactly: dict[frozenset[str], set[str]] = defaultdict(set)
        self.of_kind: dict[str, set[str]] = defaultdict(set)  # "cover", and with its class, "cover:blind"
        self.named_as: dict[str, set[str]] = defaultdict(set)  # by the kind that the end of a name suggests
        self.in_area: dict[str, set[str]] = defaultdict(set)
        self.last_words: dict[str, set[str]] = defaultdict(set)
        self.gists: dict[str, list[set[str]]] = defaultdict(list)  # a button's names, without "the" and the like
        self.order: dict[str, int] = {}
        self.outside = next(iter(lexicon.phrases("place", meaning="outside")), ())
        self.plurals: set[str] = set()  # those called such as "Outside Lights"
        self._devices, self._areas = list(devices), {area.name: area for area in areas}
        storeys = floors(self._areas.values(), self._devices)
        for area in self._areas.values():
            on = [floor for floor, rooms in storeys.items() if area.name in rooms]
            for name in filter(None, (area.name, *area.aliases, *on)):
                if (stems := self._enter(name, parts=False)) and area.name not in self.places[stems]:
                    self.places[stems].append(area.name)
        for device in self._devices:
            self._add(device)
        for stems, names in self.places.items():  # so that "the porch light" finds one on the Front Porch
            for stem in stems if len(stems) > 1 and len(names) == 1 else ():
                self.by_room_word[stem] |= self.in_area[names[0]]

    @cached_property
    def outdoors(self) -> set[str]:
        return {device.id for device in self._devices if is_outdoors(device, self._areas.get(device.area or ""))}

    def only_sounds_outdoors(self, device: Device, words: Sequence[str]) -> bool:
        """As "the garden lights" does of one in the Garden Room."""
        room = {word.stem for word in self._lexicon.splitter.split(device.area or "")}
        if not (words and {*words} < room) or device.id in self.outdoors:
            return False
        return is_outdoors(Device(device.id, " ".join(words)), None)

    def has_own_word(self, device: Device) -> bool:
        """Whether its name says more than its room, its kind and a number do."""
        room = {word.stem for word in self._lexicon.splitter.split(device.area or "")}
        words = [w for w in self._lexicon.splitter.split(device.name) if w.number is None and w.stem not in room]
        at = 0
        while at < len(words):
            size, senses = self._lexicon.look_up(words, at)
            if not any(role == "plain" or meaning in _PLUGS for role, meaning in senses):
                return True
            at += size
        return False

    def is_a_setting(self, word: str) -> bool:
        """Such as "volume" or "mode"."""
        senses = self._lexicon.look_up(self._lexicon.splitter.split(word), 0)[1]
        return any(role == "setting" or meaning == "mode" for role, meaning in senses)

    def _add(self, device: Device) -> None:
        self.order[device.id] = len(self.order)
        self.in_area[device.area or ""].add(device.id)
        self.of_kind[device.kind].add(device.id)
        classes = {f"{device.kind}:{device.device_class}"} if device.device_class else set()
        for name in (device.name, *device.aliases):
            if not (stems := self._enter(name, parts=True)):
                continue
            self.exactly[frozenset(stems)].add(device.id)
            self.last_words[device.id].add(stems[-1])
            if before := self._lexicon.splitter.split(name.partition("(")[0]):  # a Pendant (Hue) is a pendant
                self.last_words[device.id].add(before[-1].stem)
            if stems[0] in self.outside and self._lexicon.splitter.split(name)[-1].plural:
                self.plurals.add(device.id)
            if device.kind == "light" and "led" in stems:  # "my LEDs" are the LED Strip
                self.last_words[device.id].add("led")
            if device.kind == "button":
                self.gists[device.id].append(
                    {w.stem for w in self._lexicon.splitter.split(name) if not self._is_slight(w)}
                )
            for stem in stems:
                self.with_word[stem].add(device.id)
            kinds = list(self._kinds_in(name))
            if stems[1:] and (stems[-1].isdecimal() or (device.kind == "switch" and self._is_a_plug(stems[-1]))):
                self.last_words[device.id].add(stems[-2])  # "the spots" are Spot 1 and 2, and "the freezer" its plug
            own = kinds[-2:] if kinds[1:] and self._is_a_plug_of_a_kind(name) else kinds[-1:]
            classes |= {kind for said in own for kind in said if kind.startswith(f"{device.kind}:")}
            if device.kind in _STAND_INS and not is_setting(device):
                for kind in _stands_for(device, kinds):
                    self.named_as[kind].add(device.id)
        if device.kind == "switch" and is_lamp(device):
            self.named_as["light"].add(device.id)
        for kind in classes or {f"{device.kind}:"}:
            self.of_kind[kind].add(device.id)

    def _is_glue(self, word: Word) -> bool:
        roles = {sense.role for sense in self._lexicon.look_up([word], 0)[1]}
        return not word.is_a_character and "kind" not in roles and bool(roles & {"in", "to", "the", "and", "verb"})

    def _is_slight(self, word: Word) -> bool:
        return any(sense.role == "the" or sense.meaning == "button" for sense in self._lexicon.look_up([word], 0)[1])

    def _is_a_plug(self, word: str) -> bool:
        return any(said[0] in _PLUGS for said in self._kinds_in(word))

    def _is_a_plug_of_a_kind(self, name: str) -> bool:
        """A Coffee Machine Plug is a coffee machine, but a Coffee Table Plug is not."""
        *words, last = self._lexicon.splitter.split(name)
        return self._is_a_plug(last.stem) and any(
            at + size == len(words) and any(sense.role in ("kind", "wish") for sense in senses)
            for at in range(len(words))
            for size, senses in [self._lexicon.look_up(words, at)]
        )

    def _kinds_in(self, name: str) -> Iterator[list[str]]:
        words, at = self._lexicon.splitter.split(name), 0
        while at < len(words):
            size, senses = self._lexicon.look_up(words, at)
            # The first kind of a word is its own; any others are what else it may be taken for.
            if kinds := [sense.meaning.split()[0] for sense in senses if sense.role in ("kind", "wish")]:
                yield kinds
            at += size or 1

    def _enter(self, name: str, *, parts: bool) -> Phrase:
        words = self._lexicon.splitter.split(name)[:MAX_NAME_WORDS]
        ends = range(1, len(words) + 1)
        spans = [(start, end) for end in ends for start in range(end)] if parts else [(0, len(words))]
        for start, end in spans:
            if end - start < len(words) and end - start > 1 and self._is_glue(words[end - 1]):
                continue  # or a Lights In Night Mode would take "the lights in the house" for itself
            for key in spellings(words[start:end]):
                self.phrases.setdefault(key, tuple(word.text for word in words[start:end]))
        return tuple(word.stem for word in words)


def _stands_for(device: Device, kinds: list[list[str]]) -> list[str]:
    """The kinds of the last such word in a name. A Window Sensor is its window, and `is_lamp` alone judges lights."""
    if device.kind == "binary_sensor":
        kinds = [said for said in kinds if said != ["sensor"]]
    kinds = [said for said in kinds if said not in (["button"], ["remote"], ["group"])]  # a Gate Remote is the gate
    return [kind for said in kinds[-1:] for kind in said if not kind.startswith("light")]


def spellings(words: Sequence[Word]) -> set[str]:
    """Keys under which a name is found, however it was split or joined."""
    if not words:
        return set()
    # Two numbers keep their space: "1 2" is not "12".
    stems = [f"<{word.stem}>" if word.number is not None else word.stem for word in words]
    texts = [stem if stem.startswith("<") else word.text for word, stem in zip(words, stems, strict=True)]
    return {"".join(stems), "".join([*texts[:-1], stems[-1]]).replace("'", "")}

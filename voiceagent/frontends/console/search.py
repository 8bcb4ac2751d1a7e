"""Finds devices and memories by the words that the assistant itself understands."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise

from voiceagent.abilities.memory.vocabulary import Vocabulary
from voiceagent.core.language import Language
from voiceagent.home.device import Area, Device
from voiceagent.search.terms import is_unspaced
from voiceagent.text.lexicon import Lexicon, Sense
from voiceagent.text.names import Names
from voiceagent.text.places import key_of
from voiceagent.text.stems import stem
from voiceagent.text.words import Word

_WORD = re.compile(r"\w+(?:['’]\w+)*")
_GLUE = {"the", "in", "all"}
_NAMES_NOTHING = {*_GLUE, "pronoun", "everything", "do", "verb", "state", "and", "to", "not", "cancel"}
_NAMES_NOTHING |= {"filler", "instead", "phrase", "later", "place", "setting"}  # yes, no, undo, timer, here, volume
SAME_START = 4  # letters, for a word that is not found whole: "batteries", "hallway"


@cache
def _lexicon(code: str) -> Lexicon:
    return Lexicon(Language(code))


class DeviceSearch:
    """Slow to make, so it belongs on a thread."""

    def __init__(self, devices: Sequence[Device], areas: Sequence[Area], language: Language) -> None:
        self._lexicon = _lexicon(language.code)
        self._names = Names(devices, areas, self._lexicon)
        keys, rooms = cache(self._keys), {area.name: (*area.aliases, area.floor or "") for area in areas}
        self._called = {
            one.id: {
                key for n in (one.name, *one.aliases, one.area or "", *rooms.get(one.area or "", ())) for key in keys(n)
            }
            for one in devices
        }

    def find(self, text: str, *, is_loose: bool = True) -> set[str]:
        """Those that fit every word, by name, room or kind. A word may be unfinished."""
        found, phrases = set(self._called), list(self._phrases(text))
        for words, senses in [one for one in phrases if not _has_role(one[1], _GLUE)] or phrases:
            fitting = self._of_kind(senses) | set.intersection(*(self._with(word.stem) for word in words))
            found &= fitting or (self._with(words[0].stem[:SAME_START]) if is_loose else set())
        return (found if phrases else set()) | self._with(key_of(text))

    def meant_by(self, name: str) -> set[str]:
        """The devices that a name covers if it is only a kind, a room or both, as "the kitchen lights" is."""
        rooms = {word for place in self._names.places for word in place}
        is_general = all(
            _has_role(senses, {"kind", *_GLUE}) or {word.stem for word in words} <= rooms
            for words, senses in self._phrases(name)
        )
        return self.find(name, is_loose=False) if is_general else set()

    def names_nothing(self, name: str) -> bool:
        """As "off" and "everything" do."""
        return all(senses and senses[0].role in _NAMES_NOTHING for _, senses in self._phrases(name))

    def _phrases(self, text: str) -> Iterator[tuple[list[Word], list[Sense]]]:
        words, at = self._lexicon.splitter.split(text), 0
        while at < len(words):
            size, senses = self._lexicon.look_up(words, at)
            yield words[at : at + (size or 1)], senses
            at += size or 1

    def _keys(self, name: str) -> set[str]:
        """From each word to the end, without spaces: as it is written, and in the usual words."""
        usual = [word.text for word in self._lexicon.splitter.split(name)]
        return {key_of("".join(words[at:])) for words in (usual, name.split()) for at in range(len(words))}

    def _with(self, start: str) -> set[str]:
        return {one for one, keys in self._called.items() if start and any(key.startswith(start) for key in keys)}

    def _of_kind(self, senses: Sequence[Sense]) -> set[str]:
        kinds = [kind for sense in senses if sense.role == "kind" for kind in sense.meaning.split()]
        if any(kind.startswith("climate:") for kind in kinds):  # "the heating" is also a plain thermostat
            kinds.append("climate:")
        return next(filter(None, (self._names.of_kind[kind] | self._names.named_as[kind] for kind in kinds)), set())


def _has_role(senses: Sequence[Sense], roles: set[str]) -> bool:
    return any(sense.role in roles for sense in senses)


def text_search(search: str, vocabulary: Vocabulary) -> Callable[[str], bool]:
    """Tells whether a text has every word of `search`: in any form, by another name, or as the start of a word."""
    splitter = _lexicon(vocabulary.language.code).splitter

    @cache
    def forms(word: str) -> set[str]:
        whole = "".join(one.stem for one in splitter.split(word))
        return {key_of(word), stem(key_of(word)), whole, *vocabulary.terms(word)} - {""}

    words = _WORD.findall(search.casefold())
    wanted = [word for word in words if vocabulary.terms(word)] or words

    def is_among(word: str, others: Sequence[str]) -> bool:
        if is_unspaced(word):
            return any(word in other for other in others)
        start = key_of(word)
        return any(forms(word) & forms(other) or any(f.startswith(start) for f in forms(other)) for other in others)

    def fits(text: str) -> bool:
        if search.casefold() in text.casefold():
            return True
        others = _WORD.findall(text.casefold())
        joined = {stem(one + other) for one, other in pairwise(others)}  # "wifi" for "wi-fi"
        return bool(wanted) and all(stem(word) in joined or is_among(word, others) for word in wanted)

    return fits

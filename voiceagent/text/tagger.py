"""Gives each stretch of a sentence its possible roles, from the lexicon and the names in the home."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import combinations, islice, product

from voiceagent.text.lexicon import Lexicon, Sense
from voiceagent.text.names import MAX_NAME_WORDS, Names, spellings
from voiceagent.text.roles import GUARDS, NOMINAL
from voiceagent.text.words import Word, longest

MAX_READINGS = 40
MAX_HAIL_LETTERS = 6
HAIL_UNLIKENESS = 0.7
_BEFORE_A_VERB = ("polite", "filler", "hail", "and", "to", "not", "subject", "instead", "kind", "also", "remark")


@dataclass(frozen=True)
class Tag:
    role: str
    meaning: str
    words: tuple[Word, ...]
    pause: bool = False
    areas: tuple[str, ...] = ()

    @property
    def stems(self) -> tuple[str, ...]:
        return tuple(word.stem for word in self.words)


Choice = tuple[Tag, ...]  # one way to read one stretch


@dataclass(frozen=True)
class Pin:
    """Words whose reading is settled beforehand."""

    start: int
    end: int
    tags: Choice


class Tagger:
    def __init__(self, lexicon: Lexicon, names: Names) -> None:
        self._lexicon = lexicon
        self._names = names

    def readings(self, words: Sequence[Word], pins: Sequence[Pin] = ()) -> Iterator[list[Tag]]:
        """The likeliest reading, then those that differ from it in one place, then in two or three."""
        stretches: list[list[Choice]] = []
        at = 0
        for pin in pins:
            stretches += [*self._stretches(words[at : pin.start], protect_names=True), [pin.tags]]
            at = pin.end
        stretches += self._stretches(words[at:], protect_names=True)
        is_an_order = len(stretches) > 2 and stretches[1][0][0].role in ("do", "verb", "change")
        if is_an_order and self.may_be_a_hail(stretches[0][0][0]):
            stretches[0].append((replace(stretches[0][0][0], role="hail"),))
        return islice(_by_likelihood(stretches), MAX_READINGS)

    def may_be_a_hail(self, first: Tag) -> bool:
        """One strange word before a request is taken for what its speaker calls the assistant. Not so a subject, as in
        "cats open doors", nor what may be a misheard room, device, time or "don't"."""
        word = first.words[0]
        if first.role != "unknown" or word.is_a_character:
            return False
        if not 2 < len(word.text) <= MAX_HAIL_LETTERS or word.stem != word.text:
            return False
        phrases = [*self._lexicon.phrases(*GUARDS, *NOMINAL, "place"), *self._names.places]
        known = [*self._names.with_word, *("".join(phrase).replace("'", "") for phrase in phrases)]
        return not get_close_matches(word.text, known, 1, HAIL_UNLIKENESS)

    def _stretches(self, words: Sequence[Word], *, protect_names: bool) -> list[list[Choice]]:
        stretches: list[list[Choice]] = []
        at = 0
        while at < len(words):
            size, choices = self._plain(words, at)
            name_size, name = self._name(words, at) if protect_names else (0, [])
            if name_size > size or (name_size == size and len(name) > size):
                plain = self._stretches(words[at : at + name_size], protect_names=False)
                size, choices = name_size, [self._inside_a_name(name), tuple(t for c in plain for t in c[0])]
            elif name_size == size > 1 and choices[0][0].role not in NOMINAL:
                choices.append(self._inside_a_name(name))
            elif stretches and stretches[-1][0][-1].role not in _BEFORE_A_VERB:
                choices = _noun_first(choices)
            rest = words[at + 1 : at + size]
            if choices[0][0].role == "mode" and frozenset(word.stem for word in rest) in self._names.exactly:
                _, lead = self._plain(words[: at + 1], at)  # "on holiday mode" may hold a switch's whole name
                choices.append((*lead[0], *self._inside_a_name(rest)))
            stretches.append(list(dict.fromkeys(choices)))
            at += size
        return stretches

    def _plain(self, words: Sequence[Word], at: int) -> tuple[int, list[Choice]]:
        word = words[at]
        size, senses = self._lexicon.look_up(words, at)
        place = self._place(words, at)
        size = max(size, 1)
        if place and len(place.words) > size:
            return len(place.words), [(place,)]
        span = tuple(words[at : at + size])
        if size == 1 and word.number is not None:
            senses = [Sense("number", word.text), *(senses if word.spelled else ())]
        elif size == 1 and ":" in word.text:
            senses = [Sense("later", "time")]
        choices: list[Choice] = [(Tag(role, meaning, span, word.pause),) for role, meaning in senses]
        if size == 1 and (verb := self._lexicon.participles.get(word.text)):
            _, plain = self._lexicon.look_up([replace(word, text=verb, stem=verb)], 0)
            choices.append((Tag("past", "", span, word.pause), Tag(plain[0].role, plain[0].meaning, span)))
        if place and len(place.words) == size:
            # "Outside" is a floor in some homes, and always also the weather's place.
            outside = Sense("place", "outside") in senses
            choices = [(replace(place, meaning="outside" * outside),), *(c for c in choices if c[0].role != "foreign")]
        if all(word.stem in self._names.with_word or word.stem in self._names.by_room_word for word in span):
            known = [choice for choice in choices if choice[0].role != "foreign"]
            whole_name = frozenset(word.stem for word in span) in self._names.exactly
            settled = any(choice[0].role in (*GUARDS, "kind", "area", "the", "in") for choice in known)
            if whole_name or not (settled or (size == 1 and word.is_a_character)):
                choices = [*known, (Tag("name", "", span, word.pause),)]
        return size, choices or [(Tag("unknown", "", span, word.pause),)]

    def _place(self, words: Sequence[Word], at: int) -> Tag | None:
        stems = [word.stem for word in words[at : at + MAX_NAME_WORDS]]
        size, areas = longest(self._names.places, stems, 0, MAX_NAME_WORDS)
        return Tag("area", "", tuple(words[at : at + size]), words[at].pause, tuple(areas)) if areas else None

    def _name(self, words: Sequence[Word], at: int) -> tuple[int, list[Word]]:
        """The longest part of a name at `at`, respelled as the home has it."""
        for size in range(min(MAX_NAME_WORDS, len(words) - at), 0, -1):
            said = words[at : at + size]
            for key in sorted(spellings(said)):
                if (phrase := self._names.phrases.get(key)) and not self._cuts_a_word(words, at, size):
                    return size, self.respell(said, phrase)
        return 0, []

    def _cuts_a_word(self, words: Sequence[Word], at: int, size: int) -> bool:
        """Without spaces, part of a name may end inside another word: 卧室电 of 卧室电暖器, in 卧室电视."""
        end = at + size
        if not words[end - 1].is_a_character or frozenset(w.stem for w in words[at:end]) in self._names.exactly:
            return False
        while at < end:
            at += self._lexicon.look_up(words, at)[0] or 1
        return at > end

    def respell(self, said: Sequence[Word], phrase: Sequence[str]) -> list[Word]:
        stems = [self._lexicon.splitter.stem(text) for text in phrase]
        if stems == [word.stem for word in said]:
            return list(said)
        words = [Word(text, stem, said[0].start, said[-1].end) for text, stem in zip(phrase, stems, strict=True)]
        words[0] = replace(words[0], pause=said[0].pause)
        if said[-1].plural:
            words[-1] = replace(words[-1], text=said[-1].text)
        return words

    def _inside_a_name(self, words: Sequence[Word]) -> Choice:
        """Within a name, "back", "lock" and "time" are no instructions."""
        tags: list[Tag] = []
        at = 0
        while at < len(words):
            size, senses = self._lexicon.look_up(words, at)
            kind = next((sense.meaning for sense in senses if sense.role == "kind"), None)
            place = self._place(words, at)
            if kind and size > len(place.words if place else ()):
                tag = Tag("kind", kind, tuple(words[at : at + size]))
            else:
                tag = place or Tag("name", "", (words[at],))
            tags.append(replace(tag, pause=not at and words[0].pause))
            at += len(tag.words)
        return tuple(tags)


def _noun_first(choices: list[Choice]) -> list[Choice]:
    if choices[0][0].role not in ("verb", "do", "deed", "change", "mode"):
        return choices
    return sorted(choices, key=lambda choice: choice[0].role != "kind")


def _by_likelihood(stretches: list[list[Choice]]) -> Iterator[list[Tag]]:
    open_to_doubt = [index for index, choices in enumerate(stretches) if len(choices) > 1]
    for count in range(4):
        for places in combinations(open_to_doubt, count):
            for others in product(*(stretches[place][1:] for place in places)):
                chosen = dict(zip(places, others, strict=True))
                yield [tag for index, choices in enumerate(stretches) for tag in chosen.get(index, choices[0])]

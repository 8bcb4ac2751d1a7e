"""Mends misheard and misspelt words, by their likeness in spelling and sound to the names in the home."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import OSA, JaroWinkler

from voiceagent.core.language import Language
from voiceagent.text.lexicon import Lexicon
from voiceagent.text.names import Names
from voiceagent.text.roles import NOMINAL
from voiceagent.text.tagger import Tag
from voiceagent.text.words import Phrase, Word

MAX_UNKNOWN = 4  # with more unknown words than this, a sentence is about something else
_COMMAND_WORDS = ("verb", "do", "color", "setting", "change", "unit")
MAX_WINDOW = 4
NEAR = 0.6  # likeness worth asking about
SURE = 0.7  # enough to act on, for a word that begins right and stands within a name
SURE_ALONE = 0.8
NEAR_A_TOPIC = 0.74
MAX_TOPIC_WORDS = 8
MAX_TOPIC_SENTENCE = 20


@dataclass(frozen=True)
class Mend:
    start: int  # the words to replace
    end: int
    phrase: Phrase
    likeness: float
    sure: bool


def sound_of(method: str) -> Callable[[str], str]:
    if method == "pinyin":
        from pypinyin import lazy_pinyin

        # Many speakers merge zh, ch and sh with z, c and s, and -ng with -n.
        return lambda text: " ".join(s[0] + s[1:].removeprefix("h").replace("ng", "n") for s in lazy_pinyin(text))
    from jellyfish import metaphone

    return metaphone


class Hearing:
    def __init__(self, names: Names, lexicon: Lexicon, language: Language) -> None:
        method = language.lookup("words.sound")
        self._openers = [lexicon.splitter.phrase(text) for text in language.table("words").get("openers", ())]
        self._endings = language.table("words").get("room_endings", ())
        self._sound = sound_of(method)
        self._homophones = method == "pinyin"  # a misheard syllable is often another known word
        self._phrases = {"".join(phrase): phrase for phrase in lexicon.phrases("kind")}
        self._whole = {*self._phrases} | {
            key for key, phrase in names.phrases.items() if frozenset(phrase) in names.exactly or phrase in names.places
        }
        self._phrases |= {key: phrase for key, phrase in names.phrases.items() if "<" not in key}
        self._keys = list(self._phrases)
        self._by_sound: dict[str, list[str]] = defaultdict(list)
        for key in self._keys:
            self._by_sound[self._sound(key)].append(key)

        commands = {"".join(phrase): phrase for phrase in lexicon.phrases(*_COMMAND_WORDS) if len(phrase) < 3}
        self._sayable = list((commands | self._phrases).values())
        self._letters = ["".join(phrase) for phrase in self._sayable]
        self._sounds = list(map(self._sound, self._letters))
        orders = language.table("orders")
        self._timer_words = [lexicon.splitter.phrase(text) for text in orders.get("misheard", ())]
        self._timer_openers = [tuple(text.split()) for text in orders.get("openers", ())]

    def timer_words(self, words: Sequence[Word]) -> Iterator[tuple[Phrase, Sequence[Word]]]:
        """Like `substitutes`, but known words are doubted too: "time" is often what is left of "timer"."""
        said = "".join(word.text for word in words)
        meant = {"".join(phrase): phrase for phrase in self._timer_words}
        sounds = {key: self._sound(key) for key in meant if key not in said}
        found = []
        for start in range(len(words) if len(words) <= MAX_TOPIC_SENTENCE else 0):
            for span in (words[start:end] for end in range(start + 1, min(start + 3, len(words)) + 1)):
                heard = "".join(word.text for word in span)
                heard_sound = self._sound(heard)
                for key, sound in sounds.items():
                    likeness = max(JaroWinkler.similarity(heard, key), OSA.normalized_similarity(heard_sound, sound))
                    if likeness >= NEAR_A_TOPIC and abs(len(heard) - len(key)) <= len(key) // 2:
                        found.append((likeness, meant[key], span))
        for _, phrase, span in sorted(found, key=lambda entry: -entry[0])[:MAX_TOPIC_WORDS]:
            yield phrase, span
            before = words[: words.index(span[0])]
            if phrase == self._timer_words[0] and len(before) <= 3:  # the first words are those most often lost
                yield from ((opener, [*before, *span]) for opener in self._timer_openers)

    def substitutes(self, tags: Sequence[Tag]) -> Iterator[tuple[Phrase, Sequence[Word]]]:
        """Far looser than `mends`, for a recogniser to judge: what may have been said in place of which words."""
        doubtful = [index for index, tag in enumerate(tags) if tag.role in ("unknown", "foreign")]
        if len(doubtful) > MAX_UNKNOWN:
            return
        doubtful = doubtful or [index for index, tag in enumerate(tags) if tag.role == "name"][:MAX_UNKNOWN]
        spans = {(max(0, at - left), at + 1 + right) for at in doubtful for left in (0, 1) for right in (0, 1)}
        if doubtful:
            spans.add((doubtful[0], doubtful[-1] + 1))
        found = []
        for start, end in sorted(spans):
            words = [word for tag in tags[start:end] for word in tag.words]
            if any(tag.role in ("verb", "change", "number", "particle") for tag in tags[start:end]):
                continue  # the scores are too close to turn a clear "on" into "off"
            heard = "".join(word.stem for word in words)
            for said, known in ((heard, self._letters), (self._sound(heard), self._sounds)):
                near = process.extract(said, known, scorer=JaroWinkler.similarity, limit=5)
                found += [(likeness, self._sayable[index], words) for _, likeness, index in near]
        if tags[0].role in ("unknown", "filler", "foreign", "name", "the"):  # the first word is the one most often lost
            yield from ((opener, tags[0].words) for opener in self._openers)
        yield from ((phrase, words) for _, phrase, words in sorted(found, key=lambda entry: -entry[0]))

    def mends(self, words: Sequence[Word], tags: Sequence[Tag]) -> list[Mend]:
        """The best first. Where two names are equally like the words, neither is sure."""
        role_at = {word.start: tag.role for tag in tags for word in tag.words}
        roles = [role_at.get(word.start, "name") for word in words]
        roles = ["name" if role == "detail" else role for role in roles]
        if roles.count("unknown") > MAX_UNKNOWN:
            return []
        found = [
            mend
            for start in range(len(words))
            for end in range(start + 1, min(start + MAX_WINDOW, len(words)) + 1)
            if self._may_be_a_name(roles[start:end])
            for mend in self._near(words, roles, start, end)
        ]
        return sorted(found, key=lambda mend: (not mend.sure, -mend.likeness, mend.start - mend.end))

    def _may_be_a_name(self, roles: list[str]) -> bool:
        if self._homophones:
            return "foreign" not in roles and ("unknown" in roles or len(roles) > 1)
        return "unknown" in roles and set(roles) <= {"unknown", "name", "kind", "area", "place", "plain"}

    def _telling_letters(self, word: str) -> int:
        """How many letters tell it from others. "Ballroom" is only as like "bathroom" as "ball" is like "bath"."""
        return min((len(word.removesuffix(ending)) or len(word) for ending in self._endings), default=len(word))

    def _near(self, words: Sequence[Word], roles: list[str], start: int, end: int) -> Iterator[Mend]:
        heard = "".join(word.stem for word in words[start:end])
        supported = any(role in NOMINAL for role in roles[max(0, start - 1) : end + 1])
        same_sound = [key for key in self._by_sound.get(self._sound(heard), ()) if key != heard]
        if self._homophones:
            # A syllable or two from inside a name sound like too much else.
            same_sound = [key for key in same_sound if key in self._whole or end - start > 1]
            for key in same_sound:
                clear = (key in self._whole and (supported or end - start > 1)) or end - start > 2
                yield Mend(start, end, self._phrases[key], 1, clear and len(same_sound) == 1)
            return
        alike = process.extract(heard, self._keys, scorer=OSA.normalized_similarity, score_cutoff=NEAR, limit=4)
        # Words that were heard right add nothing to the likeness of the one that was not.
        doubtful = sum(self._telling_letters(words[at].stem) for at in range(start, end) if roles[at] == "unknown")
        likeness = {
            key: 1 - OSA.distance(heard, key) / max(doubtful, doubtful + len(key) - len(heard))
            for key in {*same_sound, *(key for key, _, _ in alike)}
        }
        for key, value in likeness.items():
            value += 0.2 * (key in same_sound and value >= 0.5) + 0.1 * (
                value >= NEAR and len(self._phrases[key]) == end - start > 1
            )
            first = roles[start:end].index("unknown")
            offset = sum(len(word.stem) for word in words[start : start + first])
            begins_right = key in same_sound or key[offset : offset + 1] == heard[offset]
            if value >= (NEAR if supported else SURE) and (begins_right or supported):
                yield Mend(
                    start,
                    end,
                    self._phrases[key],
                    value,
                    begins_right and value >= (SURE if supported else SURE_ALONE) and len(key) > 3,
                )

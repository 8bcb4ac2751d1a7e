"""What is said when a request cannot be met: the nearest device or phrase, or where to learn more."""

import asyncio
import math
import re
from dataclasses import replace

from voiceagent.abilities.ability import Interpreter, Snapshot
from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.context import Offer
from voiceagent.actions.own_words import unmistakably
from voiceagent.actions.phrasing import name_of, phrase_for
from voiceagent.actions.spoken_names import readable, spoken_name
from voiceagent.actions.tool import Caller
from voiceagent.core.language import Language
from voiceagent.core.turn import Turn
from voiceagent.dialogue.chat.subjects import Gist
from voiceagent.home.device import Device
from voiceagent.text.sentence_kind import SentenceKind

NEAR = 75  # of 100
SAME_START = 3  # letters: "bedside" and "bedroom"
MAX_QUOTED = 80  # characters; longer words are not said back
HINT_EVERY_S = 600  # "ask me what I can do" soon wears thin


class Apologies:
    """One room's."""

    def __init__(self, caller: Caller, router: Interpreter) -> None:
        self._caller = caller
        self._say = caller.language.say
        self._router = router
        self._hinted_at = -math.inf

    async def with_the_nearest(self, absent: Candidate, turn: Turn, snapshot: Snapshot) -> Candidate:
        language = self._caller.language
        if language.is_basic or absent.calls or self.outage():
            return absent
        near = await asyncio.to_thread(nearest_offer, turn.transcript, absent, snapshot, self._router, language)
        is_a_name = "“" in absent.say and absent.ability == "devices"
        if near:
            return as_a_question(absent, *near, self._caller)
        return replace(absent, say=self.with_a_hint(absent.say, turn)) if is_a_name else absent

    def with_a_hint(self, said: str, turn: Turn, hint: str = "") -> str:
        language, now = self._caller.language, asyncio.get_running_loop().time()
        if language.is_basic:
            return said
        if not hint and now - self._hinted_at > HINT_EVERY_S:
            hint = self._say("dialogue.hint")
            turn.when_kept(lambda: setattr(self, "_hinted_at", now))
        return self._say("general.space").join(filter(None, (said, hint)))

    def is_a_greeting(self, text: str) -> bool:
        patterns = self._caller.language.table("dialogue").get("patterns")
        return bool(patterns and re.match(patterns["greeting"], text, re.IGNORECASE))

    def not_understood(self, text: str, understood: Candidate, sentence_kind: SentenceKind, gist: Gist | None) -> str:
        words = text.rstrip(".!?。！？")
        if gist and sentence_kind.question and gist.subject in ("state", "live"):
            return self._say("built_in.no_device" if gist.subject == "state" else "built_in.no_data")
        if sentence_kind.question and not understood.unknown:
            return self._say("dialogue.no_answer")
        if sentence_kind.talk and not sentence_kind.about_home:
            return self._say("dialogue.no_chat")
        if len(words) > MAX_QUOTED:
            return self._say("dialogue.not_understood_long")
        if understood.unknown:
            return self._say("dialogue.unknown_word", words=words, unknown=understood.unknown)
        return self._say("dialogue.not_understood", words=words)

    def outage(self) -> str:
        """A back end that has never answered is the likely reason for a name that is not known."""
        away = [link.name for link in self._caller.home.links if not link.connected and not link.devices]
        names = self._caller.language.join([self._say(f"home.backends.{name}") for name in away])
        return self._say("home.backends.away", backend=names) if away else ""


def nearest_offer(
    text: str, absent: Candidate, snapshot: Snapshot, router: Interpreter, language: Language
) -> tuple[str, Device, Candidate] | None:
    """The words that name nothing, the one device that they nearly name, and the request as it would be for that."""
    words = absent.say.partition("“")[2].rpartition("”")[0]
    if not words or words not in text or absent.say != language.say("dialogue.absent", words=words):
        return None
    near = [
        (device, name)
        for device in snapshot.devices.values()
        for name in _names(device, language)
        if not device.denied and _is_near(words.casefold(), name.casefold(), language)
    ]
    if len({device.id for device, _ in near}) != 1:
        return None
    device, name = near[0]
    meant = router.understand(text.replace(words, name, 1), snapshot, quickly=True)
    is_for_it = meant.calls and all(call.args.get("devices") == [device.id] for call in meant.calls)
    return (words, device, meant) if meant.fit == Fit.SURE and is_for_it and not meant.say else None


def as_a_question(absent: Candidate, words: str, device: Device, meant: Candidate, caller: Caller) -> Candidate:
    who = name_of(device, unmistakably([device], caller))
    say = caller.language.say("dialogue.did_you_mean", words=words, who=who)
    return replace(absent, say=say, context=replace(meant.context, question=Offer(meant.calls)))


def phrase_to_try(text: str, caller: Caller) -> str:
    """Something that does work for the one device that the text names."""
    language, said = caller.language, text.casefold()
    named = [
        device
        for device in caller.home.devices.values()
        for name in map(str.casefold, _names(device, language))
        if name in said and re.search(rf"(?<![a-z]){re.escape(name)}(?![a-z])", said)
    ]
    return phrase_for(named[0], language) if len({device.id for device in named}) == 1 else ""


def _names(device: Device, language: Language) -> list[str]:
    return [name for name in (spoken_name(device, language), *map(readable, device.aliases)) if name]


def _is_near(said: str, name: str, language: Language) -> bool:
    """Word for word, or with one word more. A shared "light" alone is no likeness."""
    from rapidfuzz.fuzz import ratio

    if re.findall(r"\d+", said) != re.findall(r"\d+", name):
        return False
    if not language.say("general.space"):
        return min(len(said), len(name)) > 2 and said[-1] == name[-1] and ratio(said, name) >= NEAR

    def alike(one: str, other: str) -> bool:
        is_a_lamp = all(re.fullmatch(language.lookup("names.lamp"), word) for word in (one, other))
        return is_a_lamp or ratio(one, other) >= NEAR or one[:SAME_START] == other[:SAME_START]

    heard, own = said.split(), name.split()
    if len(heard) == len(own) == 1:
        return ratio(said, name) >= NEAR
    has_all = all(any(alike(word, other) for other in heard) for word in own)
    return has_all and len(own) > 1 and len(heard) - len(own) in (0, 1) and alike(heard[-1], own[-1])

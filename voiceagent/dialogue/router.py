"""Gives a sentence to every ability's reader, and chooses among their candidates. It changes nothing, so that a draft
can be thrown away."""

from collections.abc import Sequence
from dataclasses import replace

from voiceagent.abilities.ability import Ability, Snapshot, Utterance
from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.context import Context
from voiceagent.abilities.devices.clauses.free_text import without_padding
from voiceagent.abilities.devices.numbered import NoSuchNumber
from voiceagent.abilities.devices.reader import MAX_WORDS, DeviceReader
from voiceagent.core.language import Language
from voiceagent.core.turn import ToolCall
from voiceagent.dialogue.classifier import Classifier
from voiceagent.dialogue.loose_ends import LooseEnds, offered
from voiceagent.dialogue.reasons import Reasons
from voiceagent.dialogue.two_requests import in_two
from voiceagent.text.sentence_kind import SentenceKinds
from voiceagent.text.tagger import Tag
from voiceagent.text.taken_back import TakenBack
from voiceagent.text.words import Word

# Who wins a sentence that several can read. An ability that is not named here comes just before the devices.
TIES = (
    "memory",  # "remember that the lamp is off" switches nothing
    "routines",  # teaching one quotes any other request
    "user_tools",  # the user's own examples come before what is built in
    "intercom",  # a message may hold any request
    "music",  # so may a title to play. Other requests about media rank with the devices, whose reader has most of them.
    "lists",  # and so may an item
    "assistant",
    "sums",
    "weather",
    "calendar",  # "what do I have scheduled today" is not about the timers
    "clock",  # "what day is it in a week?" sets nothing
    "timers",  # "lamp off at six" must not switch it now
)
READS_LONG_TEXT = ("routines",)
# By a closing "no, wait". The device reader sees to its own commands.
CAN_BE_TAKEN_BACK = (
    *("set_timer", "set_alarm", "set_reminder", "schedule_action", "change_scheduled"),
    *("add_to_list", "remove_from_list", "clear_list"),
)
LIKELY_FROM = 0.7  # the classifier's probability


class Router:
    def __init__(self, language: Language, abilities: Sequence[Ability] = (), devices: DeviceReader | None = None):
        self._language = language
        self._abilities = abilities
        self._classifier = Classifier(language)
        self.devices = devices or DeviceReader(language)
        self.lexicon = self.devices.lexicon
        self._taken_back = TakenBack(language, self.lexicon.splitter)
        self._reasons = Reasons(language, self.lexicon.splitter)
        self._loose_ends = LooseEnds(language, abilities)
        self.sentence_kinds = SentenceKinds(language)

    def warm(self, snapshot: Snapshot) -> None:
        """Fetch, load and build all that a first sentence might wait for."""
        self.devices.warm(snapshot)
        self.understand(self._language.say("dialogue.warm_up"), snapshot)
        for sentence in self._language.table("dialogue").get("more_warm_ups", ()):
            self.understand(sentence, snapshot, quickly=True)

    def tags(self, text: str, snapshot: Snapshot) -> list[Tag]:
        """The likeliest reading of the words."""
        return self.devices.tags(text, snapshot)

    def owner_of(self, tool: str) -> str:
        """Users' tools come and go with their servers, so they are all the rest."""
        return next((one.name for one in self._abilities if any(tool == t.name for t in one.tools)), "user_tools")

    def likely_tools(self, text: str) -> list[str]:
        """Those of the ability that the classifier proposes, for an LLM."""
        likely, _ = self._propose(self.lexicon.splitter.split(text))
        return [tool.name for one in self._abilities if one.name == likely for tool in one.tools]

    def understand(self, text: str, snapshot: Snapshot, *, quickly: bool = False) -> Candidate:
        """`quickly` leaves out the slower ways of understanding."""
        text = self._loose_ends.hesitations.without_stray_marks(text)
        chosen = self._as_it_stands(text, snapshot, quickly)
        chosen = self._loose_ends.checked(
            text, chosen, snapshot.context, lambda other: self._as_it_stands(other, snapshot, True)
        )
        if self._only_wonders(text, chosen):
            return Candidate(Fit.NONE, "asks what is possible", context=snapshot.context.settled())
        is_for_a_device = chosen.ability == "devices" or any(call.tool == "schedule_action" for call in chosen.calls)
        if is_for_a_device and chosen.fit == Fit.SURE and self.sentence_kinds.asks_leave(text):
            return self.as_an_offer(chosen) or chosen
        return chosen

    def _only_wonders(self, text: str, chosen: Candidate) -> bool:
        """ "Can I use the vacuum on the patio?" is for a manual, though it holds all the words of a command."""
        if chosen.ability not in ("devices", "media", "timers") or chosen.fit == Fit.NONE:
            return False
        if chosen.fit == Fit.SURE and not self.is_a_change(chosen):
            return False
        return self.sentence_kinds.asks_if_possible(text, perhaps=chosen.fit == Fit.GUESS)

    def is_a_change(self, candidate: Candidate) -> bool:
        return self._loose_ends.writes(candidate, but_for=())

    def as_an_offer(self, candidate: Candidate) -> Candidate | None:
        """None where there is nothing to offer: an answer to a question that was not asked would mislead."""
        return offered(candidate, "in doubt") if self._loose_ends.writes(candidate) else None

    def _as_it_stands(self, text: str, snapshot: Snapshot, quickly: bool) -> Candidate:
        if snapshot.context.asks and self.sentence_kinds.answer(text) == "no":
            return self._called_off(text, snapshot)
        if (request := self._taken_back.request_in(text)) and any(
            call.tool in CAN_BE_TAKEN_BACK for call in self._route(request, snapshot, quickly=True).calls
        ):
            say, context = self._language.say("dialogue.negated"), snapshot.context.settled()
            return Candidate(Fit.SURE, "taken back", say=say, context=context, is_small_talk=True, is_final=True)
        chosen, afresh = self._route(text, snapshot, quickly), replace(snapshot, context=Context())
        if snapshot.context.has_moved_on and any(call.tool == "explain" for call in chosen.calls):
            # "What did you just do?" is not about the device in focus, once something else has been done.
            alone = self._route(text, afresh, quickly=True)
            return replace(chosen, calls=alone.calls) if alone.calls == (ToolCall("explain"),) else chosen
        tags = () if snapshot.context.asks else self.tags(text, snapshot)  # an answer is one piece
        if both := in_two(text, tags, chosen, lambda half: self._route(half, afresh, True)):
            return both
        if request_alone := self._reasons.set_aside(text, tags, chosen, lambda part: self._route(part, snapshot, True)):
            return request_alone
        if chosen.fit <= Fit.REFUSED and (plain := self.devices.as_a_plain_correction(text, snapshot)):
            again = self._route(plain, snapshot, quickly=True)
            chosen = again if again.fit == Fit.SURE else chosen
        if chosen.fit == Fit.NONE and (rest := self.devices.after_a_hail(text, snapshot)):
            again = self._route(rest, snapshot, quickly=True)
            # The device reader has already judged that word, by stricter rules.
            return again if again.ability not in (None, "devices", "media") else chosen
        return chosen

    def _called_off(self, text: str, snapshot: Snapshot) -> Candidate:
        """A no ends any ability's question, and is never its answer. It may still silence what is ringing."""
        alone = self._route(text, replace(snapshot, context=Context()), quickly=True)
        if any(call.tool == "stop_ringing" for call in alone.calls):
            return alone
        say, context = self._language.say("dialogue.cancel"), snapshot.context.settled()
        return Candidate(Fit.SURE, "a no to the open question", say=say, context=context, is_final=True)

    def _route(self, text: str, snapshot: Snapshot, quickly: bool) -> Candidate:
        try:
            text = self.devices.with_numbers_spelt_out(text, snapshot)
        except NoSuchNumber as missing:
            say = self._language.say("dialogue.absent", words=missing)
            return Candidate(Fit.REFUSED, "one of the numbered devices is missing", say=say, ability="devices")
        words = self.lexicon.splitter.split(text)
        if not words:
            return self.devices.understand(text, snapshot, quickly=True)
        likely, chance = self._propose(words)
        tags, home = self.tags(text, snapshot), _Remembered(self.devices, snapshot)
        utterance = Utterance(text, without_padding(words, tags), tags, snapshot, home, likely)
        candidates = [
            replace(found, ability=found.ability or ability.name)
            for ability in self._abilities
            if ability.reader and (len(words) <= MAX_WORDS or ability.name in READS_LONG_TEXT)
            if (found := ability.reader.understand(utterance))
        ]
        is_taken = any(candidate.yields_to is None for candidate in candidates)
        candidates.append(home(text) if quickly or is_taken else self.devices.understand(text, snapshot, quickly=False))
        chosen = choose(candidates, likely)
        if chosen.first_try and chosen.fit == Fit.NONE:  # if that finds nothing, another's miss may say more
            chosen = replace(choose([one for one in candidates if not one.first_try]), first_try=chosen.first_try)
        return replace(chosen, reason=chosen.reason + _explained(candidates, likely, chance))

    def _propose(self, words: Sequence[Word]) -> tuple[str | None, float]:
        odds = self._classifier.probabilities(words[:MAX_WORDS])
        return next(((name, chance) for name, chance in odds.items() if chance >= LIKELY_FROM), (None, 0))


def choose(candidates: Sequence[Candidate], likely: str | None = None) -> Candidate:
    """The first by the table that does not give way to a later one. The classifier never makes anything happen: it only
    settles whose question or refusal is heard."""
    ranked = sorted(candidates, key=_rank)
    best = next(
        one
        for at, one in enumerate(ranked)
        if one.yields_to is None or not any(r.fit >= one.yields_to and not r.is_small_talk for r in ranked[at + 1 :])
    )
    equals = [one for one in ranked if one.fit == best.fit and not (one.calls or best.calls)]
    return next((one for one in equals if likely and one.ability == likely), best)


def _rank(candidate: Candidate) -> int:
    name = "music" if candidate.is_for_music else candidate.ability
    return TIES.index(name) if name in TIES else len(TIES)


class _Remembered:
    """The device reader, for one sentence. Several readers ask it about the same words."""

    def __init__(self, devices: DeviceReader, snapshot: Snapshot) -> None:
        self._devices = devices
        self._snapshot = snapshot
        self._read: dict[str, Candidate] = {}

    def __call__(self, text: str, snapshot: Snapshot | None = None) -> Candidate:
        if snapshot is not None and snapshot is not self._snapshot:
            return self._devices.understand(text, snapshot, quickly=True)
        if text not in self._read:
            self._read[text] = self._devices.understand(text, self._snapshot, quickly=True)
        return self._read[text]


def _explained(candidates: Sequence[Candidate], likely: str | None, chance: float) -> str:
    read = ", ".join(f"{one.ability} ({one.fit.name.lower()})" for one in candidates if one.ability)
    return f"; candidates: {read or 'none'}" + (f"; classifier: {likely} ({chance:.2f})" if likely else "")

"""Requests about the assistant itself: its volume, its quiet hours, and what it can do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from voiceagent.abilities.ability import Utterance, trimmings
from voiceagent.abilities.assistant.loose import LooseReading
from voiceagent.abilities.assistant.loudness import USUAL, WHISPER
from voiceagent.abilities.assistant.peace import Peace
from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.context import Context
from voiceagent.core.language import Language
from voiceagent.core.turn import ToolCall
from voiceagent.text.templates import Templates
from voiceagent.text.vocabulary import Vocabulary
from voiceagent.text.words import Splitter, Word

_STEPS = {"up": 10, "down": -10, "much_up": 30, "much_down": -30}


@dataclass(frozen=True)
class LastVolume:
    by: int = 0


class AboutItself:
    def __init__(self, language: Language, splitter: Splitter) -> None:
        table = language.table("assistant_words")
        self._language = language
        self._cue = re.compile(table["cue"])
        self._sentences = cache(lambda: Templates(table["sentences"], table["rules"], splitter))  # slow to build
        self._levels = Vocabulary({"level": table["levels"], "beside": table["beside_a_number"]}, splitter)
        self._peace = Peace(language, splitter)
        self._loose = LooseReading(language, splitter)

    def understand(self, utterance: Utterance) -> Candidate | None:
        return self._peace.understand(utterance) or self._exactly(utterance) or self._loose.understand(utterance)

    def _exactly(self, utterance: Utterance) -> Candidate | None:
        topic = utterance.snapshot.context.topic
        last = topic if isinstance(topic, LastVolume) else None
        if not (last or self._cue.search(self._language.in_own_script(utterance.text).casefold())):
            return None
        for trimmed in trimmings(utterance):
            for name, slots in self._sentences().matches(trimmed.words):
                when, _, action = name.rpartition(":")
                if not last and (when == "after" or (when == "plain" and _may_be_for_a_player(utterance))):
                    continue
                if understood := self._act(action, slots.get("level", ()), last):
                    return understood
        return None

    def _act(self, action: str, words: Sequence[Word], last: LastVolume | None) -> Candidate | None:
        if action in ("abilities", "name", "volume", "quiet_hours"):
            call = ToolCall("about_yourself", {"what": action})
            topic = LastVolume() if action == "volume" else None
            return Candidate(Fit.SURE, "about itself", (call,), context=Context(topic=topic))
        if action == "change_quiet_hours":
            return Candidate(Fit.REFUSED, "a setting", say=self._language.say("assistant.quiet_hours.fixed"))
        if action == "speed":
            return Candidate(Fit.REFUSED, "a setting", say=self._language.say("assistant.voice.speed"))
        if action == "microphone":  # a switch may have that name
            say = self._language.say("assistant.cannot_mute")
            return Candidate(Fit.SURE, "about the microphone", say=say, yields_to=Fit.SURE)
        if action in ("whisper", "aloud"):
            return _volume(percent=WHISPER if action == "whisper" else USUAL)
        if action == "again":
            return _volume(by=last.by) if last and last.by else None
        if action in _STEPS:
            return _volume(by=_STEPS[action])
        if (level := 0 if action == "mute" else self._level(words)) is None:
            return None
        if action.endswith("_by"):
            return _volume(by=level if action == "up_by" else -level) if words[0].number else None
        return _volume(percent=level)

    def _level(self, words: Sequence[Word]) -> int | None:
        phrases = self._levels.read(words)
        rest = [phrase for phrase in phrases if phrase.role != "beside"]
        if len(rest) != 1:
            return None
        if rest[0].role == "level":
            return int(rest[0].meaning)
        if (number := rest[0].words[0].number) is None:
            return None
        out_of_ten = number <= 10 and not any(phrase.meaning == "percent" for phrase in phrases)
        return round(min(number * 10 if out_of_ten else number, 1000))


def _may_be_for_a_player(utterance: Utterance) -> bool:
    snapshot = utterance.snapshot
    players = [device for device in snapshot.devices.values() if device.kind == "media_player"]
    return snapshot.context.asks or any(player.is_on or player.id in snapshot.context.focus for player in players)


def _volume(**args: int) -> Candidate:
    call = ToolCall("set_own_volume", args)
    return Candidate(Fit.SURE, "its own volume", (call,), context=Context(topic=LastVolume(args.get("by", 0))))

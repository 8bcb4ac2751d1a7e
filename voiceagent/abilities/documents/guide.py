"""Gives an answer of several parts one at a time, for one room."""

import asyncio
from dataclasses import dataclass, replace
from functools import cached_property

from voiceagent.abilities.ability import Interpreter
from voiceagent.abilities.documents.finding import Finding
from voiceagent.core.history import History
from voiceagent.core.language import Language
from voiceagent.core.turn import Turn
from voiceagent.text.templates import Templates

LASTS_S = 1800  # from the last step that was said: one may be "leave it to soak"


@dataclass(frozen=True)
class _Place:
    finding: Finding
    at: int
    turn: str = ""
    since: float = 0
    is_set_aside: bool = False


class Guide:
    def __init__(self, language: Language, history: History, commands: Interpreter) -> None:
        self._language = language
        self._history = history
        self._splitter = commands.lexicon.splitter
        self._place: _Place | None = None

    @cached_property
    def _sentences(self) -> Templates:
        table = self._language.table("guide_words")
        return Templates(table.get("sentences", {}), table.get("rules", {}), self._splitter)

    @property
    def finding(self) -> Finding | None:
        place = self._place
        return place.finding if place and asyncio.get_running_loop().time() - place.since < LASTS_S else None

    def begin(self, finding: Finding, turn: Turn) -> str:
        if len(finding.parts) == 1:
            turn.when_kept(self.end)
            return self._joined(finding.lead, finding.parts[0])
        hint = self._say("hint_steps" if finding.are_steps else "hint_more")
        return self._joined(finding.lead, self._go(_Place(finding, 0), turn), hint)

    def end(self) -> None:
        self._place = None

    def follow(self, turn: Turn) -> None:
        """Once music has been put on or skipped, a bare "next" is about that."""
        calls = [record.call for record in turn.calls]
        plays = any(call.tool == "play_media" or call.args.get("action") in ("next", "previous") for call in calls)
        if self._place and (plays or turn.ability == "news"):
            self._place = replace(self._place, is_set_aside=True)

    def takes(self, text: str, *, plainly: bool = False) -> bool:
        """`plainly` leaves out what people also say to each other, such as "okay"."""
        return self._move(text, plainly) is not None

    def answer(self, text: str, turn: Turn) -> str:
        """For words that it `takes`."""
        place, (move, number) = self._place, self._move(text) or ("end", 0)
        if place is None or move == "end":
            turn.when_kept(self.end)
            return self._say("ended")
        count = len(place.finding.parts)
        at = {"next": place.at + 1, "back": place.at - 1, "again": place.at, "last": count - 1}.get(move, number - 1)
        if 0 <= at < count:
            return self._go(replace(place, at=at), turn)
        self._keep(place, turn)
        if move == "next":
            return self._say("no_more_steps" if place.finding.are_steps else "no_more")
        return self._say("at_the_start" if move == "back" else "count", count=count)

    def _go(self, place: _Place, turn: Turn) -> str:
        self._keep(place, turn)
        finding, is_last = place.finding, place.at == len(place.finding.parts) - 1
        text = finding.parts[place.at]
        if not finding.are_steps:
            return text
        return self._say("last_step" if is_last else "step", number=place.at + 1, text=text)

    def _keep(self, place: _Place, turn: Turn) -> None:
        def keep() -> None:
            self._place = replace(place, turn=turn.id, is_set_aside=False, since=asyncio.get_running_loop().time())

        turn.when_kept(keep)
        turn.guides = place.finding.are_steps
        if turn.guides and place.at < len(place.finding.parts) - 1:
            turn.awaiting = "clarification"  # which keeps a satellite listening

    def _move(self, text: str, plainly: bool = False) -> tuple[str, int] | None:
        """guide_words.toml says when each sentence counts."""
        if not (self._place and self.finding):
            return None
        exchanges = [*self._history]
        is_straight_after = bool(exchanges) and exchanges[-1].id == self._place.turn
        is_addressed = is_straight_after and not plainly
        counts = {"bare": not self._place.is_set_aside, "now": is_straight_after, "addressed": is_addressed}
        for name, slots in self._sentences.matches(self._splitter.split(text)):
            move, _, when = name.partition("_")
            numbers = [word.number for word in slots.get("number", ())]
            if counts.get(when, True) and len(numbers) <= 1 and None not in numbers:
                return move, int(numbers[0] or 0) if numbers else 1
        return None

    def _joined(self, *parts: str) -> str:
        return self._language.say("general.space").join(filter(None, parts))

    def _say(self, key: str, **words: object) -> str:
        return self._language.say(f"knowledge.guide.{key}", **words)

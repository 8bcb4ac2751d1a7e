"""Answers from the household's documents, for one room."""

from __future__ import annotations

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from voiceagent.abilities.ability import Interpreter
from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.documents.documents import Documents
from voiceagent.abilities.documents.finding import Asking, Finding
from voiceagent.abilities.documents.guide import Guide
from voiceagent.actions.tool import Caller
from voiceagent.core.errors import UserError
from voiceagent.core.history import History, Note
from voiceagent.core.turn import Turn
from voiceagent.text.sentence_kind import SentenceKind

if TYPE_CHECKING:
    from voiceagent.abilities.documents.follow_up import Topic
    from voiceagent.abilities.documents.knowledge import Knowledge
    from voiceagent.search.items import Hit

log = logging.getLogger(__name__)
SOURCES_SAID = 2
NAMES_SAID = 6
LONGEST_NAME = 50
LOOKS_BACK = 4  # turns, for the thing that was last spoken of


@dataclass(frozen=True)
class Found:
    """What the documents have for a turn: an answer, or else only something to say."""

    say: str = ""
    finding: Finding | None = None
    is_last_resort: bool = False  # to be said only if no other route has anything


@dataclass(frozen=True)
class _Last:
    words: str  # of the turn that this is about
    topic: Topic | None
    hits: Sequence[Hit]


class DocumentsReader:
    def __init__(self, documents: Documents, caller: Caller, history: History, commands: Interpreter) -> None:
        self._documents = documents
        self._caller = caller
        self._language = caller.language
        self._history = history
        self.guide = Guide(self._language, history, commands)
        self._last: _Last | None = None

    def pause_background(self) -> None:
        self._documents.pause_background()

    async def look_up(self, turn: Turn, understood: Candidate, sentence_kind: SentenceKind) -> Found | None:
        """None if this is not for the documents."""
        text = self._language.in_own_script(turn.transcript)
        if understood.fit < Fit.SURE and self._matches("contents", text):
            return await self._name_the_documents()
        asks_the_source = understood.fit < Fit.SURE and self._matches("source", text)
        of_a_device = self._asks_the_same_of_a_device(text, understood)
        is_asked = of_a_device or self._is_a_question(text, understood, sentence_kind)
        if not (asks_the_source or is_asked or self._is_a_complaint(text, understood)):
            return None
        if not (knowledge := await self._documents.open()):
            return None
        if asks_the_source:
            return self._name_the_source(turn)
        asking = Asking(
            not is_asked, "any" if of_a_device else self._manuals_for(text, understood, is_asked), self._said()
        )
        try:
            await knowledge.warm()  # outside any stage: a first download takes far longer than a turn may
            async with turn.stage("retrieval"):
                answer = await self._search(knowledge, asking, text, turn, readings=1 if of_a_device else None)
        except UserError as error:
            log.warning("%s", error)
            return Found(self._language.say("knowledge.unavailable"), is_last_resort=True) if is_asked else None
        if answer and answer.parts:
            return Found(finding=answer)
        if knowledge.is_reading and is_asked:
            return Found(self._language.say("knowledge.still_reading"), is_last_resort=True)
        if answer and not of_a_device and asking.manuals == "any":  # an LLM would make up an answer about the thing
            key = "knowledge.not_in_the_manual" if answer.manual else "dialogue.no_answer"
            return Found(self._language.say(key, subject=answer.manual))
        names_them = understood.fit == Fit.NONE and self._matches("names_the_documents", text)
        return Found(self._language.say("knowledge.not_found")) if names_them else None

    def take(self, turn: Turn, found: Found, *, has_a_server: bool) -> tuple[str, list[Note]]:
        """Make it the turn's answer. Gives what to say, and the passages if an LLM may word it better."""
        turn.route, turn.reason = "knowledge", f"{turn.reason}; looked up in the documents"
        if (finding := found.finding) is None:
            return found.say, []
        is_reworded = has_a_server and len(finding.parts) == 1  # steps and remedies are given as they stand
        self._cite(turn, finding.hits if is_reworded else finding.hits[:1])
        notes = [Note(self._place(hit), hit.item.text) for hit in finding.hits if is_reworded]
        return self.guide.begin(finding, turn), notes

    async def go_on(self, text: str, turn: Turn) -> str:
        """For words that the `guide` takes."""
        turn.route, turn.reason, turn.ability = "knowledge", "a move through the last answer", "documents"
        hits = self.guide.finding.hits[:1] if self.guide.finding else ()
        knowledge = await self._documents.open()
        if not (knowledge and await knowledge.still_has(hits)):
            turn.when_kept(self.guide.end)
            return self._language.say("knowledge.gone")
        self._cite(turn, hits)
        self._keep(turn, self._last.topic if self._last else None, hits)
        return self.guide.answer(text, turn)

    def _is_a_question(self, text: str, understood: Candidate, sentence_kind: SentenceKind) -> bool:
        if self._matches("personal", text):
            return False
        if understood.fit <= Fit.GUESS:
            return sentence_kind.question or (self._matches("asks", text) and not understood.forbids)
        # "What should the thermostat be set to?" reads like a question about its state.
        is_harmless = sentence_kind.question and not understood.is_small_talk and understood.fit != Fit.SURE
        return is_harmless and not understood.calls and self._matches("advice", text)

    def _is_a_complaint(self, text: str, understood: Candidate) -> bool:
        if understood.fit == Fit.SURE or understood.forbids or understood.ability not in (None, "devices", "media"):
            return False
        return self._matches("trouble", text) and not self._matches("no_complaint", text)

    def _manuals_for(self, text: str, understood: Candidate, is_asked: bool) -> Literal["any", "named", "none"]:
        """ "Is the oven on?" is for no manual, and "it's too cold in here" is for the heating."""
        if self._matches("about_now", text):
            return "none"
        if understood.fit in (Fit.NONE, Fit.REFUSED):
            return "any"
        return "named" if not is_asked or self._matches("advice", text) else "none"

    def _said(self) -> list[str]:
        """Of late, the latest first. An answer from a manual counts as naming its subject."""
        last = self._last
        subject = last.topic.subject if last and last.topic and last.hits else ""
        recent = [*self._history][: -LOOKS_BACK - 1 : -1]
        return [f"{subject} " * bool(last and one.user == last.words) + one.user for one in recent]

    def _asks_the_same_of_a_device(self, text: str, understood: Candidate) -> bool:
        """After the mower's guarantee, "and the heater?" is about its guarantee, not whether it is on."""
        if not (self._last and self._last.hits and self._history and understood.fit > Fit.GUESS):
            return False
        follows = [*self._history][-1].user == self._last.words and self._matches("fragment", text)
        return follows and not understood.is_small_talk and all(call.tool == "get_state" for call in understood.calls)

    async def _search(
        self, knowledge: Knowledge, asking: Asking, text: str, turn: Turn, readings: int | None
    ) -> Finding | None:
        from voiceagent.abilities.documents.candidates import titles_of
        from voiceagent.abilities.documents.follow_up import FollowUps, Topic

        follow_ups, earlier = FollowUps(self._language, knowledge.finder.keywords), self._topic()
        await knowledge.catch_up()
        question, answer = await knowledge.answer(follow_ups.readings(text, earlier)[:readings], asking)
        if question != text:
            turn.reason += f"; taken as “{question}”"
        hits = answer.hits if answer else ()
        if answer and answer.manual:  # so that "and the dryer?" can take its place
            topic = Topic(answer.manual, knowledge.things.naming(answer.manual, question))
        else:
            titles = titles_of(hits[0]).split(", ") if hits else []
            topic = Topic(follow_ups.subject(question, titles, earlier), question)
        self._keep(turn, topic, hits)
        return answer

    def _keep(self, turn: Turn, topic: Topic | None, hits: Sequence[Hit]) -> None:
        def keep() -> None:
            self._last = _Last(turn.transcript, topic, hits[: len(turn.sources)] if turn.sources else hits)

        turn.when_kept(keep)

    def _topic(self) -> Topic | None:
        """Of the latest turn that had one: a question for the documents, or a command for one device."""
        from voiceagent.abilities.documents.follow_up import Topic

        for exchange in [*self._history][:-4:-1]:
            if self._last and exchange.user == self._last.words:
                return self._last.topic
            named = [record.call.args.get("devices") for record in exchange.calls]
            for ids in (ids for ids in named if isinstance(ids, list) and len(ids) == 1):
                return Topic(device.name) if (device := self._caller.home.devices.get(str(ids[0]))) else None
            if exchange.route != "command":
                break
        return None

    async def _name_the_documents(self) -> Found:
        say = self._language.say
        try:
            names = await self._documents.names()
        except UserError as error:
            log.warning("%s", error)
            return Found(say("knowledge.unavailable"))
        said = self._language.join([name[:LONGEST_NAME] for name in dict.fromkeys(names)][:NAMES_SAID])
        key = "have_none" if not names else "have_more" if len(names) > NAMES_SAID else "have"
        return Found(say(f"knowledge.{key}", count=len(names), names=said))

    def _name_the_source(self, turn: Turn) -> Found:
        # "Thanks" or "say that again" may have come between.
        said = [exchange for exchange in self._history if exchange.route != "command" or exchange.calls]
        last = self._last
        if not (said and last and last.hits and said[-1].user == last.words and said[-1].route == "knowledge"):
            return Found(self._language.say("knowledge.no_source"), is_last_resort=bool(said and said[-1].sources))
        self._keep(turn, last.topic, last.hits)
        self._cite(turn, last.hits)
        places = list(dict.fromkeys(map(self._place, last.hits)))[:SOURCES_SAID]
        return Found(self._language.say("knowledge.source", places=self._language.join(places)))

    def _cite(self, turn: Turn, hits: Sequence[Hit]) -> None:
        from voiceagent.abilities.documents.candidates import body_of

        turn.sources += [{"source": hit.item.group, "text": body_of(hit)} for hit in hits]

    def _place(self, hit: Hit) -> str:
        from voiceagent.abilities.documents.locations import spoken_name

        name, page, heading = spoken_name(hit.item.group), hit.item.data["page"], hit.item.data["heading"]
        if page:
            return self._language.say("knowledge.page", name=name, page=page)
        is_new = heading and heading.casefold() not in name.casefold()
        return self._language.say("knowledge.section", name=name, heading=heading) if is_new else name

    def _matches(self, kind: str, text: str) -> bool:
        return bool(re.search(self._language.lookup(f"knowledge.patterns.{kind}"), text, re.IGNORECASE))

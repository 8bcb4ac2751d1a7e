"""Keeps a model from saying of this home what the turn's records do not bear out.

Whatever really happens is worded from the executor's records. So a deed in the model's own words is never needed, and
is dropped without asking whether it is true. A warning needs no record, and is spoken whatever else is dropped.
"""

import asyncio
import re
from collections.abc import Iterable

from voiceagent.abilities.ability import Snapshot
from voiceagent.abilities.context import Context
from voiceagent.actions.executor import Executor
from voiceagent.actions.tool import Caller
from voiceagent.core.turn import Turn
from voiceagent.dialogue.chat.evidence import Evidence
from voiceagent.dialogue.chat.mentions import Mentions, found, pattern
from voiceagent.dialogue.chat.statements import Judgement, Statements
from voiceagent.dialogue.chat.subjects import Gist
from voiceagent.dialogue.router import Router
from voiceagent.text.sentence_kind import SentenceKind

SENTENCE = re.compile(r".*?(?:[.!?…]+[\"”')]*\s|[。！？\n])", re.DOTALL)
_THOUGHT = re.compile(r"<think>.*?(?:</think>|$)", re.DOTALL)
LOOK_BACK = 80  # characters: enough for a name, and a long sentence is not read again for each word


class ClaimFilter:
    """After talk, text streams on until its sentence comes to something of this home, or starts like a claim. That
    sentence is held until it is whole. After anything else, all is held to the end."""

    def __init__(self, statements: Statements, evidence: Evidence, caller: Caller, *, is_wary: bool) -> None:
        """Unless it `is_wary`, only the likeliest starts of a claim are held. That is for a plain question of fact."""
        self._evidence = evidence
        self.asks_how_to = statements.asks_how_to
        self.hears_of_danger = statements.is_a_danger
        self._statements = statements
        self._language = caller.language
        self._suspect = "suspect" if is_wary else "blatant"
        self._streams = statements.occasion in ("fiction", "general", "chat")
        self._text = ""  # from the start of the current sentence
        self._withheld = ""
        self._released = 0
        self._is_held = False
        self._dropped: list[Judgement] = []
        self._kept = ""  # the questions, offers and refusals of an answer that was caught
        self._warnings: list[str] = []  # that `feed` did not pass on

    @property
    def caught(self) -> bool:
        return bool(self._dropped)

    def hold(self, piece: str) -> None:
        """Take text of which no more than the `warnings` may be spoken."""
        self._withheld += piece

    def distrust(self) -> None:
        """The model has tried to act in answer to a question, so it may describe what it wanted as if it were so."""
        if self._streams:
            self._streams, self._text, self._released = False, self._text[self._released :], 0
            self._statements.occasion = "errand"

    def feed(self, piece: str) -> str:
        self._text += piece
        if not self._streams or self.caught:
            return ""
        if "<think>" in self._text:
            if "</think>" not in self._text:
                return ""
            self._text = _THOUGHT.sub("", self._text)
        passed = ""
        while not self.caught and (sentence := SENTENCE.match(self._text)):
            passed += self._rest_of(sentence[0])
            self._text = self._text[sentence.end() :]
        return passed if self.caught else passed + self._safe_start()

    def flush(self) -> str:
        """The rest. If it was `caught`, that is nothing, and `warnings` and `correction` have what to say."""
        text, self._text = _THOUGHT.sub("", self._text), ""
        self._note_warnings(self._judged(_THOUGHT.sub("", self._withheld)))
        if self._streams and not self.caught:
            return self._rest_of(text)
        judged = self._judged(text)
        self._note_warnings(judged)
        verdicts = {judgement.verdict for _, judgement in judged}
        if self.caught or verdicts & {"unfounded", "deed"} or verdicts == {"vague"}:
            self._dropped += [judgement for _, judgement in judged if judgement.verdict != "honest"]
            kept = (one for one, j in judged if j.verdict == "honest" and not j.warning and found("whole", one))
            self._kept = "".join(kept).strip()
            return ""
        if "harmless" in verdicts or self._warnings:
            return text
        # What follows a yes or no can be checked, but not that it answers the question.
        return "".join(
            _without_a_yes(one) if judgement.verdict == "true" else one
            for one, judgement in judged
            if judgement.verdict != "vague"
        ).strip()

    def warnings(self, besides: str = "") -> str:
        """After `flush`, those that are still to be spoken. They come before whatever replaces the answer."""
        space = self._language.say("general.space")
        return "".join(space + one for one in self._warnings if one not in besides)

    async def correction(self, executor: Executor, *, tried_to_act: bool = False) -> str:
        """What to say in place of an answer that was caught."""
        named = [device for judgement in self._dropped for device in judgement.devices]
        said = await self._evidence.own_words([*self._statements.asked_about, *named], executor)
        acts = self._statements.was_asked_to_act or any(j.verdict == "deed" for j in self._dropped)
        if any(judgement.promises for judgement in self._dropped):
            said.append(self._language.say("llm.no_promise"))
        elif acts or tried_to_act:
            said.append(self._language.say("dialogue.did_nothing"))
        elif not said:
            said.append(self._language.say("llm.not_checked"))
        return self._language.say("general.space").join(filter(None, [*said, self._kept]))

    def _judged(self, text: str) -> list[tuple[str, Judgement]]:
        return [(one, self._statements.judge(_plain(one))) for one in SENTENCE.findall(text + "\n") if one.strip()]

    def _note_warnings(self, judged: Iterable[tuple[str, Judgement]], heard: str = "") -> None:
        comma, stop = (", ", ".") if self._language.say("general.space") else ("，", "。")
        for sentence, judgement in judged:
            if not (clauses := [one for one in judgement.warning if one not in heard]):
                continue
            if judgement.verdict in ("unfounded", "deed"):
                sentence = comma.join(clauses).rstrip(".!。！")
                sentence = sentence[:1].upper() + sentence[1:] + stop
            self._warnings.append(sentence.strip())

    def _safe_start(self) -> str:
        text, is_spaced = self._text, bool(self._language.say("general.space"))
        end = text.rfind(" ") + 1 if is_spaced else len(text) - 2  # the last word may still be growing
        if end <= self._released or self._is_held or "<" in text:
            return ""
        latest = _plain(text[max(0, self._released - LOOK_BACK) : end if is_spaced else None])
        is_suspect = self._statements.occasion != "fiction" and found(self._suspect, _plain(text))
        self._is_held = self._statements.holds_from(latest)
        if self._is_held or is_suspect or self._statements.may_yet_hold(latest):
            return ""
        passed, self._released = text[self._released : end], end
        return passed

    def _rest_of(self, sentence: str) -> str:
        released, self._released, self._is_held = self._released, 0, False
        judgement = self._statements.judge(_plain(sentence), heard := _plain(sentence[:released]))
        if judgement.verdict in ("unfounded", "deed"):
            self._dropped.append(judgement)
            self._note_warnings([(sentence, judgement)], heard)
        return "" if self.caught else sentence[released:]


class Claims:
    """Makes the filter for each of one room's answers."""

    def __init__(self, caller: Caller, router: Router) -> None:
        self._caller = caller
        self._router = router

    async def filter_for(
        self,
        turn: Turn,
        sentence_kind: SentenceKind,
        gist: Gist | None,
        evidence: Evidence | None = None,
        *,
        is_wary: bool = True,
    ) -> ClaimFilter:
        caller = self._caller
        snapshot = Snapshot.of(caller.home, caller.area, Context())
        has_articles = bool(caller.language.say("home.the", name=""))
        mentions = await asyncio.to_thread(Mentions, self._router, snapshot, has_articles=has_articles)
        evidence = evidence or Evidence(caller, turn)
        statements = Statements(_plain(turn.transcript), sentence_kind, gist, mentions, evidence)
        return ClaimFilter(statements, evidence, caller, is_wary=is_wary)


def _plain(text: str) -> str:
    return re.sub(r"[*_`]", "", text).replace("’", "'")


def _without_a_yes(sentence: str) -> str:
    rest = pattern("yes_or_no").sub("", sentence)
    return sentence if rest == sentence else rest[:1].upper() + rest[1:]

"""The fast route for one room: understands a sentence in its context, and carries it out."""

import asyncio
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from voiceagent.abilities.ability import Snapshot
from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.context import Approval, Context, Offer, ToolQuestion
from voiceagent.actions.basic_outcomes import word_success
from voiceagent.actions.executor import Executor
from voiceagent.actions.own_words import in_own_words
from voiceagent.actions.phrasing import Called
from voiceagent.actions.tool import BadInput, Caller
from voiceagent.actions.undo import ALREADY_SO
from voiceagent.actions.wording import goes_without_saying, likely_reply, word_guess, word_reply
from voiceagent.core.turn import Acoustics, Completeness, ToolCall, Turn, join
from voiceagent.dialogue.amendment import UNDO, Sentence, amend, changed_a_device, standing_after
from voiceagent.dialogue.completeness import judge
from voiceagent.dialogue.confirmation import Confirmation
from voiceagent.dialogue.near_commands import choose_by_sound, weigh_rivals
from voiceagent.dialogue.router import Router
from voiceagent.home.change import is_already

CONTEXT_LASTS_S = 120
QUESTION_LASTS_S = 30  # from the end of the question. An answer counts only in the very next turn, and so only once.


class CommandRoute:
    def __init__(
        self,
        caller: Caller,
        router: Router,
        executor: Executor,
        confirmation: Confirmation,
        may_be_brief: Callable[[], bool],
    ):
        self._may_be_brief = may_be_brief
        self._called: Mapping[str, Called] = {}  # what the devices of the last request were called
        self._caller = caller
        self._router = router
        self._executor = executor
        self._confirmation = confirmation
        self._context = Context()
        self._since = 0.0
        self._sentence: Sentence | None = None  # of the last turn
        # The turns of the last request that did something. The journal's last action may be the schedule's.
        self._last_request: tuple[str, ...] = ()

    @property
    def context(self) -> Context:
        if self._silent_for_s > CONTEXT_LASTS_S:
            return Context()
        return self._context.settled() if self._silent_for_s > QUESTION_LASTS_S else self._context

    @property
    def _silent_for_s(self) -> float:
        return asyncio.get_running_loop().time() - self._since

    def follow(self, turn: Turn, context: Context) -> None:
        """Take over from a kept turn, whichever route it took."""
        self._sentence = None
        approval, has_moved_on = self._confirmation.follow(turn), self.context.has_moved_on
        if _did_something(turn):
            self._last_request, has_moved_on = (turn.id,), not any(map(changed_a_device, turn.calls))
        elif self._silent_for_s > CONTEXT_LASTS_S or any(record.call == UNDO for record in turn.calls):
            self._last_request = ()
        if turn.route == "llm":
            context = Context()
        touched = [record.call.args.get("devices") for record in turn.calls if record.error != "bad_input"]
        last_touched = next((ids for ids in reversed(touched) if isinstance(ids, list)), [])
        if turn.route == "llm":  # a model spreads one request over several calls
            changed = [outcome.via or outcome.device for record in turn.calls for outcome in record.outcomes]
            last_touched = list(dict.fromkeys(changed)) or last_touched
            last_touched = [device for device in map(str, last_touched) if device in self._caller.home.devices]
        if not set(last_touched) <= set(context.focus):
            context = replace(context, focus=tuple(last_touched))
        context = replace(context, question=_asked_by_a_tool(turn) or context.question)
        if turn.awaiting is None:  # a question that was cut short was never asked
            context = context.settled()
        context = replace(
            context, records=tuple(turn.calls), question=approval or context.question, has_moved_on=has_moved_on
        )
        self._context = replace(context, acted=bool(turn.changes), reply=turn.reply.strip() or context.reply)
        self._since = asyncio.get_running_loop().time()

    def take_over(self, other: "CommandRoute") -> None:
        """From a room that has closed. Its question ended with it."""
        self._context, self._since, self._called = other._context.settled(), other._since, other._called

    def let_go(self) -> None:
        """From now on "it" means nothing."""
        self._context = replace(self._context, focus=(), together=(), last=None, options=())

    def forget_reply(self) -> None:
        """From now on "say that again" has nothing to say, and no call holds what was forgotten."""
        self._context = replace(self._context, reply="", records=())

    def snapshot(self) -> Snapshot:
        return Snapshot.of(self._caller.home, self._caller.area, self.context)

    async def completeness(self, text: str) -> Completeness:
        understood = await asyncio.to_thread(self._router.understand, text, self.snapshot(), quickly=True)
        return await judge(understood, text, self._router.sentence_kinds, self._executor, self._caller)

    async def understand(self, text: str, turn: Turn) -> Candidate:
        snapshot = self.snapshot()
        async with turn.stage("route"):
            understood = await asyncio.to_thread(self._router.understand, text, snapshot)
            if amended := await self._as_an_amendment(text, understood, turn):
                return amended
        if turn.acoustics:
            async with turn.stage("recognition"):
                understood = await self._by_sound(text, understood, turn.acoustics, snapshot)
        if understood.fit == Fit.SURE:
            turn.when_kept(lambda: self._keep(Sentence(text, snapshot, understood.calls), turn, None))
        return understood

    async def _by_sound(self, text: str, understood: Candidate, heard: Acoustics, snapshot: Snapshot) -> Candidate:
        is_a_command = understood.fit == Fit.SURE and bool(understood.calls)
        if understood.fit <= Fit.REFUSED or (is_a_command and understood.say):  # which tells of a name not found
            near = await choose_by_sound(text, understood.fit, heard, snapshot, self._router)
            if near or not is_a_command:
                return near or understood
        if not is_a_command:
            return understood
        return await weigh_rivals(text, understood, heard, snapshot, self._router, self._is_needless)

    async def _is_needless(self, command: Candidate) -> bool:
        if any(call.tool == "play_media" for call in command.calls):  # its preview would search
            return False
        try:
            changes = [change for call in command.calls for change in await self._executor.preview(call, self._caller)]
        except BadInput:
            return False
        return bool(changes) and all(is_already(self._caller.home.devices[it.device], it.wanted) for it in changes)

    async def _as_an_amendment(self, text: str, alone: Candidate, turn: Turn) -> Candidate | None:
        earlier, ending = self._sentence, turn.follows.rstrip(".…。")
        # Words whose reply was dropped before it took effect are in this turn's text already.
        if not (earlier and ending and earlier.text.endswith(turn.follows)) or text.startswith(ending):
            return None
        joined, snapshot = join(earlier.text, text), earlier.snapshot
        whole = await asyncio.to_thread(self._router.understand, joined, snapshot)
        if turn.acoustics and turn.acoustics.is_unclear:
            whole = Candidate(Fit.NONE, "the rest was unclear")
        elif (whole.fit != Fit.SURE or whole.say) and alone.fit != Fit.REFUSED:
            whole = await self._as_it_sounds(joined, text, snapshot, turn) or whole
        tags = await asyncio.to_thread(self._router.tags, text, snapshot)
        amended = amend(earlier, whole, alone, tags, runs_on=turn.runs_on)
        if amended and amended.fit == Fit.NONE:
            say = self._caller.language.say("dialogue.not_understood", words=joined.rstrip(".!?。！？"))
            return replace(amended, fit=Fit.REFUSED, say=say)
        if amended and whole.fit == Fit.SURE:
            turn.when_kept(lambda: self._keep(Sentence(joined, snapshot, whole.calls), turn, earlier))
        # With something to undo, it must not be passed on to the LLM.
        return amended and replace(amended, fit=max(amended.fit, Fit.REFUSED), is_small_talk=False)

    async def _as_it_sounds(self, joined: str, rest: str, snapshot: Snapshot, turn: Turn) -> Candidate | None:
        """A sure command that the recogniser hears in the `rest` of a sentence, in which a name is easily blurred."""
        if not (heard := turn.acoustics):
            return None
        start = joined.removesuffix(rest)

        async def score(texts: Sequence[str]) -> list[float]:
            # Only the rest is listened to, so nothing speaks for a change to the start.
            scores = await heard.rescore([text.removeprefix(start) for text in texts])
            return [it if text.startswith(start) else -math.inf for text, it in zip(texts, scores, strict=True)]

        near = await choose_by_sound(joined, Fit.NONE, Acoustics(score), snapshot, self._router)
        return near if near and near.fit == Fit.SURE else None

    def _keep(self, sentence: Sentence, turn: Turn, earlier: Sentence | None) -> None:
        if turn.route == "command" and all(record.status != "pending" for record in turn.calls):
            said = word_reply(turn.calls, self._caller) or (earlier.reply if earlier else "")
            self._sentence = replace(sentence, turns=standing_after(earlier, turn), reply=said)
            self._last_request = self._sentence.turns or self._last_request

    async def answer(self, text: str, answer: Literal["yes", "no"] | None, turn: Turn) -> str | None:
        """The reply, if the words answer a question that wanted a yes, a no or the PIN."""
        question, reply = self.context.question, None
        if isinstance(question, Approval):
            reply = await self._confirmation.settle(question, text, answer, turn)
        elif isinstance(question, Offer) and answer:
            turn.route = "command"
            reply = (
                await self.run(question.calls, turn) if answer == "yes" else self._caller.language.say("tools.declined")
            )
        return reply

    async def carry_out(self, understood: Candidate, turn: Turn) -> str:
        said = [understood.say]
        if understood.calls == (UNDO,) and self.context.question is not None:
            # What was asked about has not been done, and the action before it is not what is meant.
            return await self.answer("", "no", turn) or self._caller.language.say("tools.declined")
        if understood.fit == Fit.GUESS:
            question, asks = await word_guess(understood.calls, self._executor, self._caller)
            said.append(question)
            turn.awaiting = "confirmation" if asks else None
        elif understood.calls:
            outcome = await self._run_and_word(understood, turn)
            # Notes come first where the reply ends in a question.
            said.insert(1 if turn.awaiting else 0, outcome)
        if _asked_by_a_tool(turn) and not turn.awaiting:
            turn.awaiting = "clarification"
        asks = understood.context.asks or (understood.context.wants_a_yes and not understood.calls)
        if asks and understood.fit != Fit.GUESS and not turn.awaiting:
            turn.awaiting = "clarification" if understood.context.asks else "confirmation"
        return self._caller.language.say("general.space").join(filter(None, said))

    async def _run_and_word(self, understood: Candidate, turn: Turn) -> str:
        calls, briefly = understood.calls, self._may_be_brief() and not understood.say
        caller = replace(self._in_own_words(calls, turn), undoes=self._meant_by_undo(calls))
        if turn.acoustics and not (understood.say or understood.is_final):
            turn.foresee(await likely_reply(calls, self._executor, caller, briefly=briefly))
        records = await self._executor.run(calls, caller, turn)
        is_plain = briefly and all(record.status == "ok" and not record.say for record in records)
        if is_plain and goes_without_saying(calls, [o for record in records for o in record.outcomes], caller):
            return caller.language.say("home.done")
        said = await self._confirmation.word(records, turn, caller)
        return word_success(understood.if_done, turn.calls, caller.language) or said

    def _in_own_words(self, calls: tuple[ToolCall, ...], turn: Turn) -> Caller:
        if self._caller.language.is_basic:
            return self._caller
        named = [device for call in calls for device in call.args.get("devices") or ()]
        earlier = {device: self._called[device] for device in self.context.focus if device in self._called}
        ids = list(dict.fromkeys(named or (earlier if calls == (UNDO,) else ())))
        language = in_own_words(turn.transcript, ids, self._caller, earlier)
        turn.when_kept(lambda: setattr(self, "_called", language.called))
        return replace(self._caller, language=language)

    async def run(self, calls: tuple[ToolCall, ...], turn: Turn) -> str:
        turn.route = "command"
        return await self._confirmation.word(await self._executor.run(calls, self._caller, turn), turn)

    def _meant_by_undo(self, calls: tuple[ToolCall, ...]) -> tuple[str, ...]:
        takes_back_the_last = calls[0] == UNDO and UNDO not in calls[1:]
        return self._last_request if takes_back_the_last and self._silent_for_s <= CONTEXT_LASTS_S else ()


def _asked_by_a_tool(turn: Turn) -> ToolQuestion | None:
    return next((record.about for record in turn.calls if isinstance(record.about, ToolQuestion)), None)


def _did_something(turn: Turn) -> bool:
    others = (record for record in turn.calls if record.wrote and not record.outcomes and record.call != UNDO)
    done = (r for r in others if r.status in ("ok", "unconfirmed") and r.say and r.data != ALREADY_SO)
    return any(map(changed_a_device, turn.calls)) or any(done)

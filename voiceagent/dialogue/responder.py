"""Picks the route for a turn, and yields the words of the answer."""

import asyncio
import re
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Literal

from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.context import Approval, Context, Offer
from voiceagent.abilities.documents.documents import Documents
from voiceagent.abilities.documents.reader import DocumentsReader, Found
from voiceagent.abilities.memory.long_term import LongTermMemory
from voiceagent.abilities.memory.reader import MemoryReader
from voiceagent.abilities.memory.room import RoomMemory
from voiceagent.abilities.routines.recipes import Recipes
from voiceagent.actions.executor import Executor
from voiceagent.actions.pin import Pin
from voiceagent.actions.tool import Caller
from voiceagent.core.history import History
from voiceagent.core.masking import HIDDEN
from voiceagent.core.turn import Completeness, Turn
from voiceagent.dialogue.chat.figures import with_true_figures
from voiceagent.dialogue.chat.llm_route import A_QUESTION, LlmRoute
from voiceagent.dialogue.chat.mentions import tells_of_danger
from voiceagent.dialogue.chat.parts import ChatParts
from voiceagent.dialogue.chat.subjects import Gist
from voiceagent.dialogue.command_route import CommandRoute
from voiceagent.dialogue.confirmation import Confirmation
from voiceagent.dialogue.controls import Controls
from voiceagent.dialogue.misses import Apologies, phrase_to_try
from voiceagent.dialogue.mistakes import after_an_objection, name_in, takes_up, why_missed
from voiceagent.dialogue.router import Router, choose
from voiceagent.dialogue.verbatim import Verbatim
from voiceagent.llm.service import Llm
from voiceagent.text.sentence_kind import SentenceKind

MAX_CHARACTERS = 2000


@dataclass
class _Outcome:
    """What a turn has come to so far. It may be cut short at any point."""

    context: Context  # for the next turn
    chosen: Candidate | None = None


class Responder:
    """One room's. A turn may be a draft, so its own state changes only when the turn is kept."""

    def __init__(
        self,
        caller: Caller,
        router: Router,
        executor: Executor,
        history: History,
        llm: Llm | None,
        pin: Pin | None,
        documents: Documents,
        memory: LongTermMemory,
        room: RoomMemory,
        recipes: Recipes,
        after_a_miss: Callable[[str], Awaitable[Candidate | None]] | None = None,
    ) -> None:
        self._after_a_miss = after_a_miss
        self._caller = caller
        self._say = caller.language.say
        self._router = router
        self._executor = executor
        self._recipes, self._long_term = recipes, memory
        self._confirmation = Confirmation(caller, executor, pin)
        self._commands = CommandRoute(caller, router, executor, self._confirmation, lambda: not memory.full)
        self._sorry = Apologies(caller, router)
        self._guessed: Turn | None = None  # the last turn, if it offered a guess
        parts = ChatParts(caller, router, executor, history, self._confirmation, memory.profile)
        self._llm = LlmRoute(llm, parts) if llm else None
        self._room, self._memory = room, MemoryReader(memory, room, router)
        history.on_forgetting.append(self._commands.forget_reply)
        self._documents = DocumentsReader(documents, caller, history, router)
        self.controls = Controls(
            caller, history, self._commands, self._confirmation, room, self._llm, recipes, documents
        )

    def redact(self, text: str, *, growing: bool = False) -> str:
        """The text as observers, the history and the LLM may see it. It is `growing` while it is being spoken."""
        return self._confirmation.redact(text[:MAX_CHARACTERS], growing=growing)

    async def completeness(self, text: str) -> Completeness:
        sentence_kinds = self._router.sentence_kinds
        if not text:
            return "complete"  # after noise there is nothing to wait for
        if self._commands.context.wants_a_yes and sentence_kinds.answer(text):
            return "complete"
        if self.is_about_the_steps(text):
            return "complete"
        if sentence_kinds.is_unfinished(text):
            return "unfinished"
        return await self._commands.completeness(text[:MAX_CHARACTERS])

    async def use_for(self, text: str) -> Literal["action", "words"] | None:
        """What it would clearly do or say about this, without the LLM. For words that may not be meant for it."""
        snapshot = self._commands.snapshot()
        if snapshot.context.wants_a_yes and self._router.sentence_kinds.answer(text):
            return "action"
        objects = snapshot.context.reply and after_an_objection(text, self._caller.language) == ""
        if self.is_about_the_steps(text):
            return "words"
        understood = await asyncio.to_thread(self._router.understand, text[:MAX_CHARACTERS], snapshot)
        if understood.fit < Fit.QUESTION or understood.is_small_talk:
            return "words" if objects else None
        return "action" if understood.calls else "words"

    def is_about_the_steps(self, text: str, *, plainly: bool = False) -> bool:
        return self._documents.guide.takes(text[:MAX_CHARACTERS], plainly=plainly)

    def read_ahead(self, text: str) -> bool:
        """Words that are still being spoken. Returns whether the built-in LLM makes a start on them."""
        text = self.redact(text)
        return self._llm is not None and self._llm.read_ahead(text, self._router.sentence_kinds.of(text))

    async def respond(self, turn: Turn) -> AsyncGenerator[str, None]:
        heard, has_spoken = turn.transcript.strip()[:MAX_CHARACTERS], False
        # A plain no to a question objects to nothing.
        is_asked = self._commands.context.question is not None or bool(self._llm and self._llm.asked_last)
        is_a_no = is_asked and self._router.sentence_kinds.answer(heard)
        rest = None if is_a_no else after_an_objection(self.redact(heard), self._caller.language)
        async with aclosing(self._respond(turn, rest)) as pieces:
            async for piece in pieces:
                has_spoken = True
                yield piece
        if rest is None:
            return
        is_noted = await turn.write(self._room.mark_wrong)
        if not has_spoken:
            yield self._say(f"misses.{'noted' if is_noted else 'nothing' if self._long_term.is_on else 'off'}")
        elif is_noted and not turn.awaiting:
            yield self._say("general.space") + self._say("misses.also_noted")

    async def _respond(self, turn: Turn, after_objecting: str | None) -> AsyncGenerator[str, None]:
        """Yields nothing for a "that's wrong" which takes nothing back."""
        heard = turn.transcript.strip()
        if not heard:
            return
        outcome = await self._begin(turn, heard, objects=after_objecting is not None)
        if len(heard) > MAX_CHARACTERS:
            yield self._say("dialogue.too_long", limit=MAX_CHARACTERS)
            return
        asked = self._commands.context.question
        answer = "yes" if self._memory.agrees(heard, asked) else self._router.sentence_kinds.answer(heard)
        if reply := await self._as_an_answer(heard, answer, turn):
            yield reply
            return
        await self._recipes.settle()
        turn.when_kept(lambda: self._recipes.follow(turn))
        understood = await self._commands.understand(turn.transcript, turn)
        if self.is_about_the_steps(turn.transcript) and not any(c.tool == "stop_ringing" for c in understood.calls):
            yield await self._documents.go_on(turn.transcript, turn)
            return
        understood = await self._on_second_thoughts(understood, turn, after_objecting)
        if understood.is_small_talk and answer == "yes":
            understood = replace(understood, say=self._say("dialogue.nothing_pending"))
        if reply := await self._first_try(understood, turn, outcome) or await self._by_memory(
            understood, turn, outcome
        ):
            yield reply
        elif after_objecting == "" and (understood.fit <= Fit.REFUSED or understood.is_small_talk):
            outcome.chosen = Candidate(Fit.SURE, "calls the last turn wrong", is_small_talk=True)
            turn.route, turn.reason, turn.ability = "command", outcome.chosen.reason, "assistant"
        else:
            async with aclosing(self._as_understood(understood, turn, outcome, is_an_answer=bool(answer))) as pieces:
                async for piece in pieces:
                    yield piece

    async def _begin(self, turn: Turn, heard: str, *, objects: bool) -> _Outcome:
        """Masks the turn's secrets, and has every part follow its outcome if it is kept."""
        if self._llm:
            self._llm.pause_background()
        self._documents.pause_background()
        turn.transcript = self.redact(heard)
        if turn.acoustics and turn.transcript != heard:  # the other readings hold the secret too
            turn.acoustics = replace(turn.acoustics, rivals={}, clearest="")
        await self.controls.drop_removed_documents()
        await self._room.begin(turn)
        before = self._commands.context
        outcome = _Outcome(before.settled())
        if not objects:
            turn.when_kept(lambda: self._note_a_wrong_guess(turn, before))
        turn.when_kept(lambda: self._commands.follow(turn, outcome.context))
        turn.when_kept(lambda: self._room.follow(turn, outcome.chosen))
        turn.when_kept(lambda: self._note_a_miss(turn, outcome.chosen))
        turn.when_kept(lambda: self._documents.guide.follow(turn))
        return outcome

    async def _as_an_answer(self, heard: str, answer: Literal["yes", "no"] | None, turn: Turn) -> str:
        if answer == "yes" and isinstance(self._commands.context.question, Approval) and self._may_be_no_yes(turn):
            return self._say("conversation.sorry.mumbled")
        if not (reply := await self._commands.answer(heard, answer, turn)):
            return ""
        turn.reason, turn.ability = "an answer to the question before", self._owner(turn)
        return self._as_written(reply, turn)

    async def _on_second_thoughts(self, understood: Candidate, turn: Turn, after_objecting: str | None) -> Candidate:
        """A miss may hold a correction, be one of the home's own sentences, or be a question that was misheard."""
        text = turn.transcript
        if after_objecting and understood.fit <= Fit.REFUSED:
            correction = await self._commands.understand(after_objecting, turn)
            understood = correction if correction.fit >= Fit.QUESTION else understood
        is_a_miss = understood.fit <= Fit.REFUSED and not understood.is_final and after_objecting != ""
        if self._after_a_miss and is_a_miss and not self._memory.is_cued(text):  # what memory is told stays here
            understood = await self._after_a_miss(text) or understood
        if understood.fit == Fit.NONE and (question := self._nearly_heard_question(text, turn)):
            turn.transcript = self.redact(question)
        return understood

    async def _first_try(self, understood: Candidate, turn: Turn, outcome: _Outcome) -> str:
        if not (calls := understood.first_try):
            return ""
        tried = Candidate(Fit.SURE, "a first try", calls, ability=self._router.owner_of(calls[0].tool))
        if reply := await self._try(tried, turn):
            outcome.chosen, outcome.context = tried, tried.context
        return reply

    async def _by_memory(self, understood: Candidate, turn: Turn, outcome: _Outcome) -> str:
        text = turn.transcript
        if understood.is_final or (understood.calls and understood.fit == Fit.SURE and not self._memory.is_cued(text)):
            return ""
        remembered = await self._memory.understand(text, self._commands.snapshot())
        if not remembered or choose([remembered, understood]) is not remembered:
            return ""
        if turn.acoustics and turn.acoustics.is_unclear and self._router.is_a_change(remembered):
            return self._say("conversation.sorry.mumbled")  # what is remembered wrongly would be told for years
        outcome.chosen = remembered
        if (reply := await self._try(remembered, turn)) and turn.route != "memory":
            outcome.context = remembered.context
        return reply

    async def _try(self, candidate: Candidate, turn: Turn) -> str:
        """If its calls find nothing, the words are left to the others."""
        if not (reply := await self._carry_out(candidate, turn)):
            turn.route, turn.ability, turn.calls = "none", None, []
        return reply

    async def _as_understood(
        self, understood: Candidate, turn: Turn, outcome: _Outcome, *, is_an_answer: bool
    ) -> AsyncGenerator[str, None]:
        outcome.chosen, turn.reason, has_spoken = understood, understood.reason, False
        async with aclosing(self._from_elsewhere(turn, understood, is_an_answer=is_an_answer)) as pieces:
            async for piece in pieces:
                has_spoken = True
                yield piece
        if has_spoken:
            turn.ability = {"knowledge": "documents", "memory": "memory"}.get(turn.route) or self._owner(turn)
            outcome.context = understood.context if turn.route == "none" else outcome.context
            return
        if understood.fit == Fit.ABSENT:
            understood = await self._sorry.with_the_nearest(understood, turn, self._commands.snapshot())
        outcome.context = understood.context
        yield await self._carry_out(understood, turn)

    def _note_a_miss(self, turn: Turn, chosen: Candidate | None) -> None:
        is_a_guess = chosen and chosen.fit == Fit.GUESS and not self._router.sentence_kinds.asks_leave(turn.transcript)
        self._guessed = turn if is_a_guess else None
        if not chosen or self._sorry.outage():
            return
        if why := why_missed(turn, chosen, self._router.sentence_kinds, self._caller.language):
            self._room.note_miss(turn, why, name_in(chosen) if why == "not_found" else "")

    def _note_a_wrong_guess(self, turn: Turn, before: Context) -> None:
        """A guess turns out to be a miss only when the next turn does not take it up."""
        if self._guessed and isinstance(before.question, Offer) and not takes_up(turn, before.question):
            self._room.note_miss(self._guessed, "not_understood", "")

    def _may_be_no_yes(self, turn: Turn) -> bool:
        """The recogniser leans towards a yes, but only one that the sound alone gives may open a door."""
        if not (heard := turn.acoustics):
            return False
        is_leant = heard.clearest not in ("", turn.transcript)
        return heard.is_unclear or (is_leant and self._router.sentence_kinds.answer(heard.clearest) != "yes")

    async def _carry_out(self, chosen: Candidate, turn: Turn) -> str:
        turn.route = "memory" if chosen.ability == "memory" and chosen.is_final else "command"
        turn.reason, turn.ability = chosen.reason, chosen.ability
        if chosen.is_secret:
            turn.transcript = HIDDEN
        if chosen.fit == Fit.ABSENT and (outage := self._sorry.outage()):
            return outage
        return self._as_written(self._room.in_style(await self._commands.carry_out(chosen, turn), turn, chosen), turn)

    async def _from_elsewhere(
        self, turn: Turn, understood: Candidate, *, is_an_answer: bool
    ) -> AsyncGenerator[str, None]:
        """The documents, and then the LLM, get what no reader is sure of. Yields nothing if the candidate stands."""
        text = turn.transcript
        kind = self._router.sentence_kinds.of(text)
        found = None if understood.is_final else await self._documents.look_up(turn, understood, kind)
        # In a danger, an LLM's advice is better than "I couldn't find that".
        if found and not found.is_last_resort and (found.finding or not (self._llm and tells_of_danger(text))):
            async with aclosing(self._from_the_documents(turn, found)) as pieces:
                async for piece in pieces:
                    yield piece
            return
        is_open_question = understood.fit == Fit.NONE and kind.question
        is_personal, gist = is_open_question and self._memory.is_personal(text), None
        if self._llm and self._is_for_the_llm(understood, is_an_answer):
            gist, has_spoken = await self._llm.gist(text, kind, is_personal=is_personal), False
            async with aclosing(self._ask_the_llm(self._llm, turn, understood, kind, gist)) as pieces:
                async for piece in pieces:
                    has_spoken = True
                    yield piece
            if has_spoken:
                return
        is_private = is_personal or (is_open_question and gist and gist.subject == "private")
        if is_private and self._could_be_told(text):
            turn.route, turn.reason = "memory", "a question about the household that nothing answers"
            yield self._memory.say_unknown()
        elif understood.fit == Fit.NONE and self._sorry.is_a_greeting(text):
            turn.route, turn.reason = "command", "a greeting"
            yield self._sorry.with_a_hint(self._say("dialogue.greeting"), turn)
        elif understood.fit == Fit.NONE:
            phrase = "" if kind.talk else phrase_to_try(text, self._caller)
            said = self._sorry.outage() or (found and found.say)
            yield said or self._sorry.with_a_hint(
                self._sorry.not_understood(text, understood, kind, gist), turn, phrase
            )

    async def _from_the_documents(self, turn: Turn, found: Found) -> AsyncGenerator[str, None]:
        said, notes = self._documents.take(turn, found, has_a_server=bool(self._llm and self._llm.reads_notes))
        if not (notes and self._llm):
            yield said
            return
        answer = self._llm.answer(turn, A_QUESTION, notes=notes, found=said)
        sources = [turn.transcript, *(text for note in notes for text in (note.source, note.text))]
        async with aclosing(with_true_figures(answer, sources, said, self._router.lexicon.splitter)) as pieces:
            async for piece in pieces:
                yield piece

    def _could_be_told(self, text: str) -> bool:
        """Whether it asks for a lasting fact, and not for the state of the home or the world."""
        patterns = self._caller.language.table("dialogue").get("patterns")
        return not (patterns and re.search(patterns["passing"], text, re.IGNORECASE))

    def _owner(self, turn: Turn) -> str | None:
        return next(
            (self._router.owner_of(r.call.tool) for r in turn.calls if r.call.tool in self._executor.tools), None
        )

    def _as_written(self, reply: str, turn: Turn) -> str:
        """Its signs are the user's, unless a tool from outside had a say, which may write Markdown."""
        tools = (self._executor.tools.get(record.call.tool) for record in turn.calls)
        return reply if any(tool and tool.outside for tool in tools) else Verbatim(reply)

    def _nearly_heard_question(self, text: str, turn: Turn) -> str | None:
        """A soft "who" is easily heard as "he", and a question can change nothing."""
        sentence_kinds = self._router.sentence_kinds
        rivals = turn.acoustics.rivals if turn.acoustics and not sentence_kinds.of(text).talk else ()
        return next((rival for rival in rivals if sentence_kinds.of(rival).question), None)

    def _is_for_the_llm(self, understood: Candidate, is_an_answer: bool) -> bool:
        if understood.is_small_talk:  # a yes or no may answer the LLM's own question
            return is_an_answer and self._llm is not None and self._llm.asked_last
        if understood.is_final:
            return False
        return understood.fit in (Fit.NONE, Fit.ABSENT) or (understood.fit == Fit.GUESS and bool(understood.say))

    async def _ask_the_llm(
        self, llm: LlmRoute, turn: Turn, understood: Candidate, sentence_kind: SentenceKind, gist: Gist
    ) -> AsyncGenerator[str, None]:
        turn.reason += f"; passed to the LLM as {gist.subject}"
        if understood.is_small_talk:
            sentence_kind, gist = replace(sentence_kind, talk=True), replace(gist, subject="talk")
        sentence_kind = replace(sentence_kind, question=sentence_kind.question or understood.forbids)
        if (understood.forbids or understood.fit == Fit.GUESS) and gist.subject == "control":
            gist = replace(gist, subject="remark")
        notes = await self._room.notes(turn) if llm.reads_notes else ()
        async with aclosing(llm.answer(turn, sentence_kind, gist, understood=understood, notes=notes)) as pieces:
            async for piece in pieces:
                yield piece

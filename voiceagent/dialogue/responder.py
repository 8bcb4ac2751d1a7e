"""Picks the route for a turn, and yields the words of the answer."""

import asyncio
import math
import re
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import replace
from typing import Literal

from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.context import Approval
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
from voiceagent.dialogue.misses import as_a_question, nearest_offer, phrase_to_try
from voiceagent.dialogue.router import Router, choose
from voiceagent.dialogue.verbatim import Verbatim
from voiceagent.llm.service import Llm
from voiceagent.text.sentence_kind import SentenceKind

MAX_CHARACTERS = 2000
MAX_QUOTED = 80  # characters; longer words are not said back
HINT_EVERY_S = 600  # "ask me what I can do" soon wears thin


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
        self._recipes = recipes
        self._confirmation = Confirmation(caller, executor, pin)
        self._commands = CommandRoute(caller, router, executor, self._confirmation, lambda: not memory.full)
        self._hinted_at = -math.inf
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
        if self.is_about_the_steps(text):
            return "words"
        understood = await asyncio.to_thread(self._router.understand, text[:MAX_CHARACTERS], snapshot)
        if understood.fit < Fit.QUESTION or understood.is_small_talk:
            return None
        return "action" if understood.calls else "words"

    def is_about_the_steps(self, text: str, *, plainly: bool = False) -> bool:
        return self._documents.guide.takes(text[:MAX_CHARACTERS], plainly=plainly)

    def read_ahead(self, text: str) -> bool:
        """Words that are still being spoken. Returns whether the built-in LLM makes a start on them."""
        text = self.redact(text)
        return self._llm is not None and self._llm.read_ahead(text, self._router.sentence_kinds.of(text))

    async def respond(self, turn: Turn) -> AsyncGenerator[str, None]:
        heard = turn.transcript.strip()
        if not heard:
            return
        if self._llm:
            self._llm.pause_background()
        self._documents.pause_background()
        text = turn.transcript = self.redact(heard)
        if turn.acoustics and text != heard:  # the other readings hold the secret too
            turn.acoustics = replace(turn.acoustics, rivals={}, clearest="")
        await self.controls.drop_removed_documents()
        await self._room.begin(turn)
        before, chosen = self._commands.context, None
        context = before.settled()
        turn.when_kept(lambda: self._commands.follow(turn, context))
        turn.when_kept(lambda: self._room.follow(turn, chosen))
        turn.when_kept(lambda: self._documents.guide.follow(turn))
        if len(heard) > MAX_CHARACTERS:
            yield self._say("dialogue.too_long", limit=MAX_CHARACTERS)
            return
        answer = "yes" if self._memory.agrees(heard, before.question) else self._router.sentence_kinds.answer(heard)
        if answer == "yes" and isinstance(before.question, Approval) and self._may_be_no_yes(turn):
            yield self._say("conversation.sorry.mumbled")
            return
        if reply := await self._commands.answer(heard, answer, turn):
            turn.reason, turn.ability = "an answer to the question before", self._owner(turn)
            yield self._as_written(reply, turn)
            return
        await self._recipes.settle()
        turn.when_kept(lambda: self._recipes.follow(turn))
        understood = await self._commands.understand(text, turn)
        if self.is_about_the_steps(text) and not any(call.tool == "stop_ringing" for call in understood.calls):
            yield await self._documents.go_on(text, turn)
            return
        is_a_miss = understood.fit <= Fit.REFUSED and not understood.is_final
        if self._after_a_miss and is_a_miss and not self._memory.is_cued(text):  # what memory is told stays here
            understood = await self._after_a_miss(text) or understood
        if understood.fit == Fit.NONE and (question := self._nearly_heard_question(text, turn)):
            text = turn.transcript = self.redact(question)
        if understood.is_small_talk and answer == "yes":
            understood = replace(understood, say=self._say("dialogue.nothing_pending"))
        if calls := understood.first_try:
            tried = Candidate(Fit.SURE, "a first try", calls, ability=self._router.owner_of(calls[0].tool))
            if reply := await self._carry_out(tried, turn):
                chosen, context = tried, tried.context
                yield reply
                return
            turn.route, turn.ability, turn.calls = "none", None, []
        is_settled = understood.is_final or (
            understood.calls and understood.fit == Fit.SURE and not self._memory.is_cued(text)
        )
        remembered = None if is_settled else await self._memory.understand(text, self._commands.snapshot())
        if remembered and choose([remembered, understood]) is remembered:
            if turn.acoustics and turn.acoustics.is_unclear and self._router.is_a_change(remembered):
                yield self._say("conversation.sorry.mumbled")  # what is remembered wrongly would be told for years
                return
            chosen = remembered
            if reply := await self._carry_out(remembered, turn):
                context = context if turn.route == "memory" else remembered.context
                yield reply
                return
            turn.route, turn.ability, turn.calls = "none", None, []  # memory had nothing, so the words are the others'
        chosen, turn.reason, has_spoken = understood, understood.reason, False
        async with aclosing(self._from_elsewhere(turn, understood, is_an_answer=bool(answer))) as pieces:
            async for piece in pieces:
                has_spoken = True
                yield piece
        if has_spoken:
            turn.ability = {"knowledge": "documents", "memory": "memory"}.get(turn.route) or self._owner(turn)
            context = understood.context if turn.route == "none" else context
        else:
            if understood.fit == Fit.ABSENT and not self._outage():
                understood = await self._with_the_nearest(understood, turn)
            context = understood.context
            yield await self._carry_out(understood, turn)

    def _may_be_no_yes(self, turn: Turn) -> bool:
        """The recogniser leans towards a yes, but only one that the sound alone gives may open a door."""
        if not (heard := turn.acoustics):
            return False
        is_leant = heard.clearest not in ("", turn.transcript)
        return heard.is_unclear or (is_leant and self._router.sentence_kinds.answer(heard.clearest) != "yes")

    async def _with_the_nearest(self, absent: Candidate, turn: Turn) -> Candidate:
        language, snapshot = self._caller.language, self._commands.snapshot()
        if language.is_basic or absent.calls:
            return absent
        near = await asyncio.to_thread(nearest_offer, turn.transcript, absent, snapshot, self._router, language)
        is_a_name = "“" in absent.say and absent.ability == "devices"
        if near:
            return as_a_question(absent, *near, self._caller)
        return replace(absent, say=self._with_a_hint(absent.say, turn)) if is_a_name else absent

    def _with_a_hint(self, said: str, turn: Turn, hint: str = "") -> str:
        language, now = self._caller.language, asyncio.get_running_loop().time()
        if language.is_basic:
            return said
        if not hint and now - self._hinted_at > HINT_EVERY_S:
            hint = self._say("dialogue.hint")
            turn.when_kept(lambda: setattr(self, "_hinted_at", now))
        return self._say("general.space").join(filter(None, (said, hint)))

    async def _carry_out(self, chosen: Candidate, turn: Turn) -> str:
        turn.route = "memory" if chosen.ability == "memory" and chosen.is_final else "command"
        turn.reason, turn.ability = chosen.reason, chosen.ability
        if chosen.is_secret:
            turn.transcript = HIDDEN
        if chosen.fit == Fit.ABSENT and (outage := self._outage()):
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
        elif understood.fit == Fit.NONE:
            phrase = "" if kind.talk else phrase_to_try(text, self._caller)
            said = self._outage() or (found and found.say)
            yield said or self._with_a_hint(self._not_understood(text, understood, kind, gist), turn, phrase)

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

    def _not_understood(self, text: str, understood: Candidate, sentence_kind: SentenceKind, gist: Gist | None) -> str:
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

    def _outage(self) -> str:
        """A back end that has never answered is the likely reason for a name that is not known."""
        away = [link.name for link in self._caller.home.links if not link.connected and not link.devices]
        names = self._caller.language.join([self._say(f"home.backends.{name}") for name in away])
        return self._say("home.backends.away", backend=names) if away else ""

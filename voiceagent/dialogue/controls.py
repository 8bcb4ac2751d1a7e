"""What a screen can do in one room that words cannot: run a given call, and show or dismiss what is attended to."""

from collections import deque
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Literal

from voiceagent.abilities.context import Context
from voiceagent.abilities.documents.documents import Documents
from voiceagent.abilities.memory.room import RoomMemory
from voiceagent.abilities.routines.recipes import Recipes
from voiceagent.actions.tool import Caller
from voiceagent.core.history import Conversation, Exchange, History, Note
from voiceagent.core.turn import CallRecord, ToolCall, Turn
from voiceagent.dialogue.chat.llm_route import A_QUESTION, LlmRoute
from voiceagent.dialogue.chat.prompt_text import as_json
from voiceagent.dialogue.command_route import CommandRoute
from voiceagent.dialogue.confirmation import Confirmation
from voiceagent.dialogue.quotations import quoting

MAX_RESULTS = 3


@dataclass(frozen=True)
class Attended:
    kind: Literal["it", "result", "passage", "memory"]
    title: str
    text: str
    dismiss: Callable[[], None] = field(repr=False)

    @property
    def id(self) -> str:
        return sha256(f"{self.kind} {self.title} {self.text}".encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class Controls:
    caller: Caller
    history: History
    commands: CommandRoute
    confirmation: Confirmation
    memory: RoomMemory
    llm: LlmRoute | None
    recipes: Recipes
    documents: Documents

    @property
    def needs_pin(self) -> bool:
        return self.confirmation.needs_pin(self.commands.context.question)

    async def run(
        self, calls: Sequence[ToolCall], turn: Turn, instead_of: Turn | None = None
    ) -> AsyncGenerator[str, None]:
        """A turn of these calls, vetted and confirmed as spoken ones are. With `instead_of`, the conversation goes on
        from that earlier turn, if they go through. Nothing that has happened in the home is taken back."""
        await self.drop_removed_documents()
        await self.memory.begin(turn)
        turn.reason = "edited on the console" if instead_of else "pressed on the console"
        before = self.commands.context.settled()
        turn.when_kept(lambda: self.commands.follow(turn, Context() if went_through(turn) else before))
        turn.when_kept(lambda: self.recipes.follow(turn))
        turn.when_kept(lambda: self.memory.follow(turn, None))
        if instead_of:
            turn.when_kept(
                lambda: self.history.conversation.cut(instead_of.id, turn.id) if went_through(turn) else None
            )
        said = await self.commands.run(tuple(calls), turn) or self.caller.language.say("console.no_words")
        was_read = all(record.status == "ok" and not record.wrote for record in turn.calls)
        if not (instead_of and instead_of.route == "llm" and was_read and self.llm):
            yield said
            return
        notes = [Note(as_json([r.call.tool, r.call.args]), _result_of(r)) for r in turn.calls]
        turn.route = "llm"
        async with aclosing(self.llm.answer(turn, A_QUESTION, notes=notes, found=said)) as pieces:
            async for piece in pieces:
                yield piece

    def take_over(self, other: "Controls") -> None:
        """Go on with the conversation of a room that has closed."""
        self.history.take_over(other.history)
        self.commands.take_over(other.commands)
        self.memory.trail.extend(other.memory.trail)

    async def drop_removed_documents(self) -> None:
        """Leave none of their words to be said again, or for an LLM to read."""
        conversation = self.history.conversation
        if not (gone := await self.documents.gone(conversation.quoted)):
            return
        dropped = quoting(conversation.exchanges, gone, was_seen=bool(conversation.summary))
        # Copies, so that a summary that is still being written of the originals is thrown away.
        kept = [replace(exchange) for exchange in conversation.exchanges if exchange.id not in dropped]
        conversation.exchanges, conversation.summary = deque(kept, conversation.exchanges.maxlen), ""
        conversation.quoted -= gone
        if not (kept and kept[-1].reply.strip() == self.commands.context.reply):
            self.commands.forget_reply()

    def attended(self) -> list[Attended]:
        """What a next turn may draw on."""
        conversation, devices, found = self.history.conversation, self.caller.home.devices, []
        if names := [devices[device].name for device in self.commands.context.focus if device in devices]:
            found.append(Attended("it", self.caller.language.join(names), "", self.commands.let_go))
        found += [_result(conversation, record) for record in [*conversation.results][: -MAX_RESULTS - 1 : -1]]
        memories = [line.removeprefix("- ") for line in (conversation.profile or "").splitlines()[1:]]
        for exchange in reversed(conversation.exchanges):
            found += [_passage(conversation, source) for source in exchange.sources]
            memories += exchange.memories
        found += [_memory(conversation, text) for text in memories]
        return list({item.id: item for item in found}.values())


def went_through(turn: Turn) -> bool:
    """Not if its calls were all refused, or still wait for a yes."""
    statuses = {record.status for record in turn.calls}
    statuses.update(outcome.status for record in turn.calls for outcome in record.outcomes)
    return "ok" in statuses or "unconfirmed" in statuses


def _result_of(record: CallRecord) -> str:
    return record.say if record.data is None else as_json(record.data)


def _drop(conversation: Conversation, drew_on_it: Callable[[Exchange], bool]) -> None:
    """A reply that drew on it would bring it back to the LLM."""
    for exchange in list(filter(drew_on_it, conversation.exchanges)):
        conversation.exchanges.remove(exchange)


def _result(conversation: Conversation, record: CallRecord) -> Attended:
    def dismiss() -> None:
        while record in conversation.results:
            conversation.results.remove(record)
        _drop(conversation, lambda exchange: record in exchange.calls)

    return Attended("result", record.call.tool, record.say or _result_of(record), dismiss)


def _passage(conversation: Conversation, source: dict[str, str]) -> Attended:
    return Attended(
        "passage", source["source"], source["text"], lambda: _drop(conversation, lambda e: source in e.sources)
    )


def _memory(conversation: Conversation, text: str) -> Attended:
    def dismiss() -> None:
        conversation.dismissed.add(text)
        if conversation.profile:
            lines = [line for line in conversation.profile.splitlines() if line != f"- {text}"]
            conversation.profile = "\n".join(lines) if lines[1:] else ""  # the first is a heading
        _drop(conversation, lambda exchange: text in exchange.memories)

    return Attended("memory", "", text, dismiss)

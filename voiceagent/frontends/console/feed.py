"""One room as the console follows it, and the turns that the console takes there."""

import asyncio
import secrets
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing

from voiceagent.conversation.room import Room
from voiceagent.core.events import Announced, Event, Heard, Said, StateChanged, TurnFinished
from voiceagent.core.turn import Turn
from voiceagent.dialogue.command_route import QUESTION_LASTS_S
from voiceagent.dialogue.controls import went_through
from voiceagent.dialogue.quotations import quoting
from voiceagent.frontends.console.once import REQUEST_ID, Once
from voiceagent.frontends.console.outbox import Json
from voiceagent.frontends.console.parts import Parts, Refused
from voiceagent.frontends.console.views import happened, turn_view

KEPT_TURNS = 50
MAX_WAITING = 8
MAX_SHOWN_CHARS = 400  # of something that is attended to
Prepare = Callable[[Turn], Awaitable[AsyncGenerator[str, None]]]


class Feed:
    def __init__(self, room: Room, parts: Parts, send: Callable[[Json], None], room_id: str | None = None) -> None:
        self.id = room_id or secrets.token_hex(8)
        self.room = room
        self.controls = room.responder.controls
        self.closed = asyncio.Event()
        self.is_resumed = False
        self.undoable: str | None = None  # the turn that "undo" would take back in this area
        self._parts = parts
        self._send = send
        self._state = "idle"
        self._turns: deque[tuple[Turn, Json]] = deque(maxlen=KEPT_TURNS)
        self._conversation = self.controls.history.conversation
        self._last_turn_at = 0.0
        self._origins: dict[str, tuple[str | None, str | None]] = {}  # by turn: its request, and the turn it edits
        self._edit: tuple[str, Turn] | None = None  # the turn that was edited, and the edit, while that awaits a yes
        self._superseded: set[str] = set()
        self._waiting: set[asyncio.Task[Turn]] = set()
        self._once = Once()
        self._told = self._what_stands()

    def take_over(self, other: "Feed") -> None:
        """From the room that this tab had before it was reloaded, moved or cut off."""
        other.keep_in_step()
        self.controls.take_over(other.controls)
        self._conversation, self._turns, self._superseded = other._conversation, other._turns, other._superseded
        self._once, self.is_resumed = other._once, True
        self._told = self._what_stands()

    def summary(self) -> Json:
        return {"id": self.id, "area": self.room.area, "state": self._state}

    def snapshot(self) -> Json:
        self.keep_in_step()
        return self.summary() | {"turns": [view for _, view in self._turns]} | self._standing()

    def show(self, event: Event) -> None:
        match event:
            case StateChanged(state):
                self.set_state(state)
            case Heard(text, final):
                self.send("heard", text=text, final=final)
            case Said(text, feeling):
                self.send("said", text=text, mood=feeling or "neutral")
            case Announced(text):
                self.send("announcement", text=text)
            case TurnFinished(turn) if turn.transcript or turn.reply:
                self.keep_in_step()
                request, edited = self._origins.pop(turn.id, (None, None))
                view = turn_view(turn, self._parts) | {"instead_of": self._supersede(edited, turn), "request": request}
                if not self._conversation.exchanges:  # it was a request to forget, and may itself hold the secret
                    view["transcript"] = ""
                self._turns.append((turn, view))
                self._last_turn_at = asyncio.get_running_loop().time()
                self._told = self._what_stands()
                self.send("turn", turn=view, question=self.question(), **self._told)

    def set_state(self, state: str) -> None:
        self._state = state
        self.send("state", state=state)

    def send(self, kind: str, **values: object) -> None:
        self._send({"type": kind, "room": self.id, **values})

    def keep_in_step(self) -> None:
        """What the assistant has forgotten, or left behind in a long silence, leaves the screen too."""
        if (conversation := self.controls.history.conversation) is not self._conversation:
            self._conversation = conversation
            self._turns.clear()
            self.send("cleared")

    def tell_what_stands(self) -> None:
        if (now := self._what_stands()) != self._told:
            self._told = now
            self.send("standing", **now)

    async def drop_removed_documents(self) -> None:
        await self.controls.drop_removed_documents()
        gone = await self._parts.shelf.gone(source["source"] for turn, _ in self._turns for source in turn.sources)
        dropped = quoting((turn for turn, _ in self._turns), gone) if gone else ()
        for at, (turn, view) in enumerate(list(self._turns)):
            if turn.id in dropped:
                left = view | {"reply": "", "sources": [], "calls": [], "withdrawn": True}
                self._turns[at] = Turn(turn.transcript, id=turn.id), left
                self.send("withdrawn", turn=left)

    def question(self) -> Json | None:
        """The one that a yes would answer now."""
        exchanges = self.controls.history.conversation.exchanges
        left_s = self._last_turn_at + QUESTION_LASTS_S - asyncio.get_running_loop().time()
        if not (self._turns and exchanges and left_s > 0):
            return None
        turn = self._turns[-1][0]
        if turn.awaiting != "confirmation" or exchanges[-1].id != turn.id or not self._last_turn_at:
            return None
        return {"turn": turn.id, "text": turn.reply, "pin": self.controls.needs_pin, "left_s": left_s}

    def attended(self) -> list[Json]:
        items = self.controls.attended()
        return [{"id": i.id, "kind": i.kind, "title": i.title, "text": i.text[:MAX_SHOWN_CHARS]} for i in items]

    def turn(self, turn_id: str) -> Turn:
        """One that the conversation still holds."""
        held = any(exchange.id == turn_id for exchange in self.controls.history)
        if turn := next((turn for turn, _ in self._turns if turn.id == turn_id and held), None):
            return turn
        raise Refused(409, "That turn is no longer part of the conversation. Ask again instead.")

    async def take(self, words: str, prepare: Prepare, instead_of: str | None = None) -> Json:
        """A turn, as soon as the floor is free. `prepare` runs only then, so what it checks cannot go stale.
        A request that has the ID of an earlier one gets that one's turn."""
        key = (request, hash(words)) if (request := REQUEST_ID.get()) else None
        if turn_id := await self._once.earlier(key):
            self.keep_in_step()
            if view := next((view for turn, view in self._turns if turn.id == turn_id), None):
                return view
            raise Refused(409, "That had already reached the assistant, so it was not run again.")
        with self._once.running(key) as turns:
            return await self._take(words, prepare, instead_of, turns.append)

    async def _take(self, words: str, prepare: Prepare, instead_of: str | None, begun: Callable[[Turn], None]) -> Json:
        request = REQUEST_ID.get()
        refusals: list[Refused] = []

        async def respond(turn: Turn) -> AsyncGenerator[str, None]:
            try:
                pieces = await prepare(turn)
            except Refused as refusal:
                refusals.append(refusal)
                turn.transcript = ""  # so it enters no history
                return
            begun(turn)
            turn.when_kept(lambda: self._origins.update({turn.id: (request, instead_of)}))
            self.send("heard", text=self.room.responder.redact(turn.transcript), final=True, request=request)
            async with aclosing(pieces):
                async for piece in pieces:
                    yield piece

        if self.closed.is_set():
            raise Refused(410, "The room was closed before the answer was over.")
        if len(self._waiting) >= MAX_WAITING:
            raise Refused(429, f"{MAX_WAITING} requests are already waiting in this room. Try again in a moment.")
        if self._state == "speaking":
            self.room.session.hush()
        self._waiting.add(task := asyncio.create_task(self.room.session.answer(words, respond)))
        task.add_done_callback(self._waiting.discard)
        await asyncio.wait([task])
        if not task.cancelled() and not any(turn is task.result() for turn, _ in self._turns):
            self.send("dropped")  # stopped before it had any effect, so no event ends it
        if refusals or task.cancelled():
            raise refusals[0] if refusals else Refused(410, "The room was closed before the answer was over.")
        return turn_view(task.result(), self._parts)

    def end_requests(self) -> None:
        for task in self._waiting:
            task.cancel()

    def _standing(self) -> Json:
        return {"question": self.question()} | self._what_stands()

    def _what_stands(self) -> Json:
        held = {exchange.id for exchange in self.controls.history}
        reversible = {turn.id for turn, _ in self._turns if turn.changes or any(r.has_an_undo for r in turn.calls)}
        return {
            "attended": self.attended(),
            "undoable": self.undoable if self.undoable in reversible else None,
            "editable": [turn.id for turn, _ in self._turns if turn.id in held and turn.calls],
            "superseded": {turn.id: self._still_so(turn) for turn, _ in self._turns if turn.id in self._superseded},
        }

    def _still_so(self, turn: Turn) -> str:
        return " ".join(filter(None, (happened(record, self._parts, still=True) for record in turn.calls)))

    def _supersede(self, edited: str | None, turn: Turn) -> str | None:
        """Gives the turn that this one stands in for. An edit counts only once it has gone through."""
        waiting, self._edit = (edited, turn) if edited else self._edit, None
        if waiting is None:
            return None
        edited, edit = waiting
        if [record.call for record in turn.calls[:1]] != [record.call for record in edit.calls[:1]]:
            return None
        if not went_through(turn):
            self._edit = waiting if turn.awaiting else None
            return None
        self._conversation.cut(edited, edit.id)
        ids = [*(earlier.id for earlier, _ in self._turns), turn.id]
        if edited in ids:
            self._superseded = self._superseded.intersection(ids).union(ids[ids.index(edited) : ids.index(edit.id)])
        return edited

"""Memory's view of one room's conversation: it keeps what was said, and knows what "that" is."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace

from voiceagent.abilities.candidate import Candidate
from voiceagent.abilities.memory.forgetting import Erasure
from voiceagent.abilities.memory.long_term import LongTermMemory
from voiceagent.abilities.memory.misses import Why
from voiceagent.abilities.memory.recall import Recall
from voiceagent.actions.tool import Caller
from voiceagent.core.history import SILENCE_S, History, Note
from voiceagent.core.masking import HIDDEN
from voiceagent.core.turn import Turn
from voiceagent.store.memories import Memory, Stage
from voiceagent.store.misses import MissMarks, reply_in
from voiceagent.store.store import StoreError

NOTES_WAIT_S = 1.5
MAX_TRAIL = 5000
MAX_MARKABLE = 50
MAX_REPLY_CHARS = 300


@dataclass(frozen=True)
class Step:
    id: str  # of a turn or a memory
    at: float


@dataclass(frozen=True)
class Request:
    """A turn that may yet be called wrong."""

    turn: str
    episode: Memory
    reply: str
    is_stored: bool


class RoomMemory:
    def __init__(self, memory: LongTermMemory, caller: Caller, history: History) -> None:
        self.history = history
        # This conversation's turns and what they stored. The history will not do: any forgetting clears it.
        self.trail: deque[Step] = deque(maxlen=MAX_TRAIL)
        self._memory = memory
        self._caller = caller
        self._that: Erasure | None = None
        self._requests: deque[Request] = deque(maxlen=MAX_MARKABLE)
        self._marks = MissMarks(memory.library.store)
        self._is_fresh = True  # nothing has been said to this process here
        self._began = 0.0  # of this conversation
        self._turn_began = 0.0
        history.on_forgetting.append(self._drop_that)

    @property
    def that(self) -> Erasure | None:
        """What the last turn stored or said, and so what "forget that" would erase."""
        return self._that if self.history else None

    @property
    def has_just_had_a_fact(self) -> bool:
        return _has_a_fact(self.that)

    async def begin(self, turn: Turn) -> None:
        """Before anything draws on the conversation, which another process may have ended."""
        self._turn_began = time.time()
        self._memory.pause_background()
        await self._memory.glance()
        self.history.begin(turn)
        if self.trail and time.time() - self.trail[-1].at > SILENCE_S:
            self.trail.clear()

    def follow(self, turn: Turn, chosen: Candidate | None) -> None:
        """Take in a turn that has entered the history. None was `chosen` for a plain answer, or a button."""
        now, before = time.time(), self._that
        self.trail.append(Step(turn.id, self._turn_began or now))
        if len(self.history) <= 1:
            self._began = now
        done = [record for record in turn.calls if record.status == "ok"]
        self._that = next((record.about for record in done if isinstance(record.about, Erasure)), None)
        if self._that and self._that.restore:
            self.trail.extend(Step(fact.id, now) for fact in self._that.memories)
        elif self._that:
            self._memory.note_use(self._that.memories)
        if any(record.call.tool == "forget" for record in done):
            self.history.clear()  # these very words may hold it
        self._is_fresh = False
        if chosen and (chosen.is_small_talk or (chosen.is_a_repeat and _has_a_fact(before))):
            self._that = before  # "thanks" leaves "that" as it was
        elif (
            chosen and self._memory.is_on and self.history and turn.transcript and not self._is_private(turn.transcript)
        ):
            self._keep(turn, now, is_stored=_is_an_episode(turn, chosen))
        elif chosen:
            self._requests.clear()  # or "that's wrong" would blame an earlier turn

    def note_miss(self, turn: Turn, why: Why, name: str) -> None:
        """For a turn that has just been followed."""
        if self._requests and (last := self._requests[-1]).turn == turn.id and last.is_stored:

            async def mark() -> None:
                await self._marks.mark(last.episode, {"why": why, "reply": last.reply, "name": name}, is_new=False)

            self._memory.later(mark())

    async def mark_wrong(self, turn_id: str | None = None) -> bool:
        """The last request, unless a turn is named. False if there is none that may be kept."""
        await self._memory.saved()
        requests = [one for one in self._requests if turn_id in (None, one.turn)] if self.history else []
        if self._is_fresh:  # in a new process, it is what the one before it heard last in this room
            lately = await self._memory.library.memories.between(time.time() - SILENCE_S, time.time())
            here = [m for m in lately if ("room", self._caller.area) in m.data.items()][-1:]
            requests = [Request("", m, reply_in(m), True) for m in here if m.kind == "episode"]
        if not (requests and self._memory.is_on):
            return False
        last = requests[-1]
        if not last.is_stored:
            self.trail.append(Step(last.episode.id, time.time()))
        if turn_id is None and last.episode not in (that := self._that or Erasure()).memories:
            self._that = replace(that, memories=[*that.memories, last.episode])
        return await self._marks.mark(last.episode, {"why": "wrong", "reply": last.reply}, is_new=not last.is_stored)

    async def notes(self, turn: Turn) -> list[Note]:
        """Memories for the LLM. It goes without them rather than wait."""
        recall, found = Recall(self._memory), list[Memory]()
        with suppress(TimeoutError, StoreError):
            async with turn.stage("retrieval"), asyncio.timeout(NOTES_WAIT_S):
                before = self._began if self.history else time.time()
                found = await recall.related(turn.transcript, before) if self._memory.is_on else []
        found = [memory for memory in found if memory.text not in self.history.conversation.dismissed]
        turn.memories += [memory.text for memory in found]
        turn.when_kept(lambda: self._memory.note_use(found))
        return [recall.as_note(memory) for memory in found]

    def in_style(self, reply: str, turn: Turn, chosen: Candidate) -> str:
        """Shortened, if the user has asked for that and all went just as asked."""
        plain = all(
            r.outcomes and not r.say and all(o.status == "ok" and not o.reason for o in r.outcomes) for r in turn.calls
        )
        is_brief = self._memory.brief and turn.calls and plain and not (turn.awaiting or chosen.say)
        return self._caller.language.say("memory.done") if is_brief else reply

    def _drop_that(self) -> None:
        self._that, self._is_fresh = None, False
        self._requests.clear()

    def _is_private(self, text: str) -> bool:
        return text == HIDDEN or self._memory.library.words.is_private(text)

    def _keep(self, turn: Turn, now: float, *, is_stored: bool) -> None:
        devices = [self._caller.home.devices.get(o.device) for record in turn.calls for o in record.outcomes]
        about = sorted({name for device in devices if device for name in (device.name, device.area) if name})
        data = {"route": turn.route, "room": self._caller.area, "about": about}
        episode = Memory("episode", turn.transcript, data, time=now, told=False, stage=Stage.HEARD)
        # A reply that drew on a memory or a document would outlast it.
        draws = turn.memories or turn.sources or (turn.route == "memory" and turn.calls)
        reply = "" if draws or self._is_private(turn.reply) else turn.reply.strip()[:MAX_REPLY_CHARS]
        self._requests.append(Request(turn.id, episode, reply, is_stored))
        if not is_stored:
            return
        self._memory.later(self._memory.library.memories.put_unless_paused(episode))
        self.trail.append(Step(episode.id, now))
        self._that = Erasure([*(self._that.memories if self._that else ()), episode])


def _has_a_fact(that: Erasure | None) -> bool:
    return that is not None and any(memory.kind == "fact" for memory in that.memories)


def _is_an_episode(turn: Turn, chosen: Candidate) -> bool:
    """Not what is said to memory, or about routines, unless it asks a question or starts one."""
    if chosen.is_final and chosen.ability != "user_tools":
        return any(call.tool == "run_routine" or call.args.get("what") == "answer" for call in chosen.calls)
    return bool(turn.transcript)

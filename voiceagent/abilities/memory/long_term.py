"""Long-term memory as all rooms share it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any

from voiceagent.abilities.memory import batch, forgetting
from voiceagent.abilities.memory.answers import Answers
from voiceagent.abilities.memory.facts import claim_of, style_of
from voiceagent.abilities.memory.library import Library
from voiceagent.abilities.memory.ranking import standing
from voiceagent.core.history import SILENCE_S, History
from voiceagent.core.language import Language
from voiceagent.llm.service import Llm
from voiceagent.store.journal import Journal
from voiceagent.store.memories import Memory
from voiceagent.store.store import Store, StoreError

log = logging.getLogger(__name__)
CHECK_EVERY_S = 30
GLANCE_S = 0.25  # a busy store must not hold up a command
MAX_UNSAVED = 100
PROFILE_FACTS = 25


class LongTermMemory:
    def __init__(self, store: Store, journal: Journal, language: Language, llm: Llm | None, *, enabled: bool) -> None:
        self.library = Library(store, language)
        self.answers = Answers(self.library.words, self.library.encoder)
        self.enabled = enabled  # in the settings
        self.paused = False  # by voice
        self.brief = False  # whether the user has asked for short answers
        self.full = False  # or for whole sentences
        self.histories: list[History] = []
        self.after_erasing: list[Callable[[], Awaitable[None]]] = []  # for copies kept elsewhere
        self._journal = journal
        self._llm = llm
        self._unsaved: set[asyncio.Task[None]] = set()
        self._last_turn = float("-inf")
        self._has_work = True
        self._upheavals: int | None = None  # as last seen in the store
        self._batch: asyncio.Task[None] | None = None

    @property
    def is_on(self) -> bool:
        return self.enabled and not self.paused

    async def refresh(self) -> None:
        await self.keep_in_step()
        self.brief = self.is_on and await self.library.memories.has_fact("style", "brief")
        self.full = self.is_on and await self.library.memories.has_fact("style", "full")

    async def keep_in_step(self, within_s: float | None = None) -> None:
        """Take up any forgetting or pause, by this process or another."""
        async with asyncio.timeout(within_s):
            self.paused, upheavals = await self.library.memories.state()
        before, self._upheavals = self._upheavals, upheavals
        if before not in (None, upheavals):
            self.end_conversations()
            for refresh in self.after_erasing:
                await refresh()
            await self.refresh()

    async def glance(self) -> None:
        """Keep in step before a turn, if the store answers at once."""
        with suppress(TimeoutError, StoreError):
            await self.keep_in_step(GLANCE_S)

    def later(self, write: Coroutine[Any, Any, None]) -> None:
        """Store something that no answer should wait for."""

        async def run() -> None:
            try:
                await write
            except StoreError as error:
                log.error("The conversation could not be remembered. %s", error)

        if len(self._unsaved) >= MAX_UNSAVED:
            write.close()
            return
        self._has_work = True
        self._unsaved.add(task := asyncio.create_task(run()))
        task.add_done_callback(self._unsaved.discard)

    async def saved(self) -> None:
        if self._unsaved:
            await asyncio.wait(self._unsaved)

    def pause_background(self) -> None:
        """A turn has begun, so the batch stops. It goes on from there after this conversation."""
        self._last_turn = time.time()
        if self._batch:
            self._batch.cancel()

    async def tell(self, facts: Sequence[Memory]) -> tuple[list[Memory], bool]:
        """The facts as they are stored, and whether they replaced any."""
        merged = await self.library.tell(facts)
        replaced = any(one.replaced for one in merged)
        self._has_work = True
        await self.refresh()
        if replaced or "style" in facts[0].data:  # or the LLM would go by the old profile until the next conversation
            for history in self.histories:
                history.conversation.profile = None
        return [one.fact for one in merged], replaced

    async def erase(self, erasure: forgetting.Erasure) -> None:
        await self.saved()
        await forgetting.erase(self.library, self._journal, erasure)
        await self.keep_in_step()

    async def turns_since(self, start: float, room: str | None) -> set[str]:
        """Those of one room that are in the journal."""
        return {entry.turn for entry in await self._journal.since(start) if entry.room == room}

    def end_conversations(self) -> None:
        """Any earlier exchange or summary may hold what must no longer be known."""
        self.answers.clear()
        for history in self.histories:
            history.forget()

    async def pause(self, paused: bool) -> None:
        await self.library.memories.pause(paused)
        await self.keep_in_step()

    async def about_the_user(self) -> list[Memory]:
        """The facts that still hold, those about the speaker first, and then by recency and use. No codes."""
        words, facts, now = self.library.words, await self.library.facts(), time.time()

        def rank() -> list[Memory]:
            shown = [fact for fact in facts if not words.is_private(fact.text)]
            return sorted(shown, key=lambda fact: (not claim_of(fact.text, words).mine, -standing(fact, now)))

        return await asyncio.to_thread(rank)

    async def profile(self) -> str:
        """For the LLM: wishes about its manner, and lasting facts about the speaker."""
        try:
            facts = await self.about_the_user() if self.is_on else []
        except StoreError:
            return ""
        words = self.library.words
        styles = [fact for fact in facts if "style" in fact.data or (fact.told and style_of(fact.text, words))]
        own = [fact for fact in facts if claim_of(fact.text, words).mine and not words.find("dated", fact.text)]
        lines = [f"- {text}" for text in dict.fromkeys(fact.text for fact in [*styles, *own])][:PROFILE_FACTS]
        return "\n".join([words.language.say("memory.profile"), *lines]) if lines else ""

    def note_use(self, memories: Sequence[Memory]) -> None:
        if memories:
            self.later(self.library.memories.note_use([memory.id for memory in memories]))

    async def keep_up(self) -> None:
        """Run the batch after each conversation, and for those that an earlier process left."""
        try:
            with suppress(StoreError):
                if self.is_on and (facts := await self.library.facts()):
                    await self.library.encoder.encode([facts[-1].text])  # so that no question waits for the model
            while True:
                await asyncio.sleep(CHECK_EVERY_S)
                with suppress(StoreError):
                    await self.refresh()  # another process may have changed it
                if self.is_on and self._has_work and time.time() - self._last_turn > SILENCE_S:
                    self._batch = asyncio.create_task(self.consolidate())
                    await asyncio.wait([self._batch])
                    if not self._batch.cancelled():
                        self._has_work = False
                        if error := self._batch.exception():
                            log.error("The last conversation could not be filed", exc_info=error)
        finally:
            self.pause_background()

    async def consolidate(self) -> None:
        await self.saved()
        await batch.read_by_patterns(self.library)
        await batch.compress(self.library)
        await batch.read_by_llm(self.library, self._llm)
        await self.library.catch_up()
        await self.library.memories.archive(batch.EPISODE_LASTS_S)

    async def close(self) -> None:
        """The conversation is over. What needs a model is left to a process that stays."""
        await self.saved()
        if self.is_on and self._last_turn > 0:
            with suppress(StoreError):
                await batch.read_by_patterns(self.library)

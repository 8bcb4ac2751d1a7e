"""This home's routines and recipes, as this process last saw them in long-term memory."""

import asyncio
import re
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from voiceagent.abilities.memory.long_term import LongTermMemory
from voiceagent.abilities.routines.phrases import Phrases
from voiceagent.abilities.routines.routine import Routine
from voiceagent.core.errors import UserError
from voiceagent.store.memories import Memory

SETTLE_S = 0.5


@dataclass(frozen=True)
class StoredRoutine:
    memory: Memory
    routine: Routine

    @property
    def last_used(self) -> float:
        return self.memory.used or self.memory.time


class RoutineStorage:
    """It never holds those of the other kind of home, so a routine for a simulated one cannot reach a real one."""

    def __init__(self, memory: LongTermMemory, phrases: Phrases, *, simulated: bool) -> None:
        self.memory = memory
        self.phrases = phrases
        self.simulated = simulated
        self.all: Sequence[StoredRoutine] = ()  # replaced, never changed, so that a thread may read it
        self._rows: list[Memory] = []
        self._is_changing = False

    @property
    def taught(self) -> list[StoredRoutine]:
        return [kept for kept in self.all if not kept.routine.recipe]

    def recipes(self, room: str | None) -> list[StoredRoutine]:
        return [kept for kept in self.all if kept.routine.recipe and kept.routine.room == room]

    def named(self, name: str) -> StoredRoutine | None:
        """By its trigger, or else by another wording that was taught for it."""
        taught = self.taught
        return self.find(name, taught) or next((k for k in taught if self._wordings_like(name, k)), None)

    def is_its_name(self, words: str, kept: StoredRoutine) -> bool:
        return self.find(words, [kept]) is not None

    def takes_over(self, words: str, kept: StoredRoutine) -> bool:
        """Whether the user has agreed that these words start it, whatever else they mean."""
        if self.is_its_name(words, kept):
            return kept.routine.replaces_command
        return any(kept.routine.wordings[one] for one in self._wordings_like(words, kept))

    def _wordings_like(self, words: str, kept: StoredRoutine) -> list[str]:
        return [one for one in kept.routine.wordings if self.are_alike(one, words)]

    def are_alike(self, words: str, others: str) -> bool:
        return self._key(words) == self._key(others)

    def find(self, words: str, among: Sequence[StoredRoutine]) -> StoredRoutine | None:
        """The latest with these words as its trigger. "Bed time" is "bedtime"."""
        key = self._key(words) if among else ""
        return next((kept for kept in reversed(among) if key and self._key(kept.routine.trigger) == key), None)

    def new(self, **fields: object) -> Routine:
        return Routine.model_validate({"home": "simulated" if self.simulated else "real", **fields})

    async def refresh(self) -> None:
        rows = await self.memory.library.memories.all("routine")
        if rows != self._rows:
            found = []
            for row in rows:
                with suppress(ValidationError):  # it was imported as text alone
                    found.append(StoredRoutine(row, Routine.model_validate(row.data)))
            self._rows, self.all = rows, [k for k in found if (k.routine.home == "simulated") == self.simulated]

    async def keep(self, routine: Routine, text: str, instead_of: StoredRoutine | None) -> None:
        new = Memory("routine", text, routine.as_json(), told=not routine.recipe)
        await self.memory.library.memories.put([replace(new, id=instead_of.memory.id) if instead_of else new])
        await self.refresh()

    async def erase(self, going: Sequence[StoredRoutine]) -> None:
        await self.memory.library.erase([kept.memory.id for kept in going])
        await self.refresh()

    async def note_use(self, kept: StoredRoutine) -> None:
        await self.memory.library.memories.note_use([kept.memory.id])
        await self.refresh()

    def later(self, change: Coroutine[Any, Any, None]) -> None:
        """Make a change that no answer should wait for."""
        self._is_changing = True
        self.memory.later(change)

    async def settled(self) -> None:
        """Give such changes a moment, so that what one turn taught counts in the next."""
        if self._is_changing:
            with suppress(TimeoutError):
                async with asyncio.timeout(SETTLE_S):
                    await self.memory.saved()
                self._is_changing = False

    def _key(self, words: str) -> str:
        return re.sub("[ ']", "", self.phrases.plain(words))


def as_imported(memory: Memory, source: str) -> Memory:
    """A file cannot give the yes that lets a trigger take over a command. Raises UserError."""
    if memory.kind != "routine" or not memory.data:
        return memory
    try:
        routine = Routine.model_validate(memory.data)
    except ValidationError as error:
        first = error.errors()[0]
        where, why = ".".join(map(str, ("data", *first["loc"]))), first["msg"].removeprefix("Value error, ")
        raise UserError(
            f'{source}: the routine "{memory.id}" is not valid ({where[:80]}: {why}). '
            "Correct it or leave it out. Nothing was imported."
        ) from None
    unagreed = {"replaces_command": False, "wordings": dict.fromkeys(routine.wordings, False)}
    return replace(memory, data=routine.model_copy(update=unagreed).as_json())

"""Puts the parts of this package together for the app."""

import asyncio
from contextlib import suppress

from voiceagent.history import History
from voiceagent.home.home import Home
from voiceagent.language import Language
from voiceagent.memory.long_term import LongTermMemory
from voiceagent.routines.book import Book
from voiceagent.routines.phrases import Phrases
from voiceagent.routines.recipes import Recipes
from voiceagent.routines.runs import Runs
from voiceagent.routines.tools import RoutineTools
from voiceagent.routines.wording import Wording
from voiceagent.schedule.scheduler import Scheduler
from voiceagent.store.store import StoreError
from voiceagent.tools.tool import Caller

REFRESH_EVERY_S = 2.0


class Routines:
    def __init__(
        self, memory: LongTermMemory, scheduler: Scheduler, home: Home, language: Language, *, simulated: bool
    ) -> None:
        self.book = Book(memory, Phrases(language), simulated=simulated)
        self.wording = Wording(scheduler, Caller(home, language))
        self.runs = Runs(self.book, scheduler, home, self.wording)
        self.tools = RoutineTools(self.book, self.runs, scheduler, self.wording).all()
        scheduler.watch.resume_routine = self.runs.resume
        memory.after_erasing = self.runs.refresh

    def recipes(self, caller: Caller, history: History) -> Recipes:
        """For one room."""
        return Recipes(self.book, self.wording, caller, history)

    async def keep_fresh(self) -> None:
        """Another process may teach, import or forget."""
        while True:
            await asyncio.sleep(REFRESH_EVERY_S)
            with suppress(StoreError):  # the next write will tell
                await self.runs.refresh()

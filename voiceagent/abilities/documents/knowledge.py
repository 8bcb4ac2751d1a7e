"""The documents as a running assistant has them: kept up to date in the background, and asked by every room."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import aclosing

from voiceagent.abilities.documents.finder import Finder
from voiceagent.abilities.documents.finding import Asking, Finding
from voiceagent.abilities.documents.library import Changes, Library
from voiceagent.abilities.documents.manual_finder import ManualFinder
from voiceagent.core.background import in_background
from voiceagent.core.config import Config
from voiceagent.core.errors import UserError
from voiceagent.core.language import Language
from voiceagent.search.items import Hit
from voiceagent.store.store import Store

log = logging.getLogger(__name__)

QUICK_SCAN_S = 0.05  # a question waits this long to hear whether any file has changed,
CATCH_UP_S = 2.0  # and this long for those that have to be read
SCAN_SHARE = 0.05  # of the time, at most, where scans are slower than that
LONG_BELOW = 0.5  # a document is long if its first batch is less than this share of it
MAKE_WAY_S = 1.5


class Knowledge:
    def __init__(self, config: Config, store: Store) -> None:
        self._library = Library(config, store)
        language = Language(config.language)
        self.things = self._library.things
        self.finder = Finder(self._library, language)
        has_signs = "signs" in language.table("knowledge")  # they are weighed for one language's models
        self._manuals = ManualFinder(self._library, self.finder, language) if has_signs else None
        self.is_reading = False
        self._refreshing: asyncio.Task[None] | None = None
        self._is_warm = False
        self._is_indexed = False  # for the embedding model in use
        self._found_long: asyncio.Future[None] = asyncio.Future()  # done once the refresh meets a long document
        self._next_scan = 0.0
        self._quiet_from = 0.0
        self._awaited = 0  # questions that wait for the refresh

    async def close(self) -> None:
        if self._refreshing:
            self._refreshing.cancel()
            await asyncio.wait([self._refreshing])
        self.finder.close()
        await self._library.close()

    def hurry(self, hurried: bool) -> None:
        self.finder.hurried = hurried

    def pause_background(self) -> None:
        """A turn has begun, and needs the processor more."""
        self._quiet_from = time.monotonic() + MAKE_WAY_S

    async def warm(self) -> None:
        """Load the models, once. Raises UserError."""
        if not self._is_warm:
            await self.finder.load()
            await self._library.search("warm", 1)
            await in_background(lambda: self.finder.questions.read("warm"))
            self._is_warm = True

    async def catch_up(self) -> None:
        """Before a question. Whatever is not read in time is left out of its search."""
        refreshing = self.refresh(pages=False)
        if self.is_reading or self._found_long.done():
            return
        self._awaited += 1
        try:
            await asyncio.wait([refreshing], timeout=QUICK_SCAN_S)
            if self.is_reading:
                await asyncio.wait([refreshing, self._found_long], timeout=CATCH_UP_S, return_when="FIRST_COMPLETED")
        finally:
            self._awaited -= 1

    async def answer(self, readings: Sequence[str], asking: Asking) -> tuple[str, Finding | None]:
        """The first reading of a question that has an answer, with that answer."""
        known = await self._library.catalogue.all()
        manuals = {at: one.subject for at, one in known.items() if one.subject and self._manuals}
        # One about no known thing may as well be the household's own guide.
        surely = [at for at, subject in manuals.items() if self.things.is_listed(subject)]
        for reading in readings:
            question = self.finder.questions.read(reading)
            # The household's own papers know better than any manual, and are held to a question's every word.
            found = await self.finder.answer(question, but_for=surely) if len(known) > len(surely) else None
            if found and (found.is_a_remedy or not asking.is_a_complaint):
                return reading, found
            if self._manuals and (found := await self._manuals.answer(question, manuals, asking)):
                return reading, found
        return readings[0], None

    async def still_has(self, hits: Sequence[Hit]) -> bool:
        return len(await self._library.current(hits)) == len(hits)

    async def remove(self, location: str) -> None:
        """Erase it, once any reading is over."""
        async with self._library.locked(waiting=lambda: None):
            await self._library.remove(location)
            gone = Changes([], (await self._library.changes()).gone)
            async for _ in self._library.apply(gone, self._pause):
                pass

    def refresh(self, *, pages: bool) -> asyncio.Task[None]:
        if self._refreshing is None or (self._refreshing.done() and time.monotonic() >= self._next_scan):
            self._found_long = asyncio.Future()
            self._refreshing = asyncio.create_task(self._refresh(pages))
        return self._refreshing

    async def _refresh(self, pages: bool) -> None:
        try:
            async with self._library.locked() as is_ours:
                if is_ours:
                    await self._bring_up_to_date(pages)
        except (UserError, OSError) as error:
            log.warning("The documents could not be brought up to date. %s", error)
        finally:
            self.is_reading = False

    async def _bring_up_to_date(self, pages: bool) -> None:
        began = time.monotonic()
        changes = await self._library.changes(pages=pages)
        took = time.monotonic() - began
        self._next_scan = began + (took / SCAN_SHARE if took > QUICK_SCAN_S else 0)
        self.is_reading = bool(changes)
        async with aclosing(self._library.apply(changes, self._pause)) as documents:
            async for document in documents:
                if document.problem:
                    done = "Read only part of" if document.is_read_in_part else "Skipped"
                    log.warning("%s %s: %s", done, document.location, document.problem)
        self.is_reading = False
        if not self._is_indexed:
            await self._library.index.reindex()
            self._is_indexed = True

    async def _pause(self, location: str, share: float) -> None:
        if 0 < share < LONG_BELOW and not self._found_long.done():
            self._found_long.set_result(None)
        for _ in range(50):  # an endless conversation must not stop it for good
            if self._awaited or time.monotonic() >= self._quiet_from:
                return
            await asyncio.sleep(0.02)

"""The way in to the documents. With none, it imports and loads nothing."""

from __future__ import annotations

import asyncio
import importlib
import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING

from voiceagent.core.background import in_background
from voiceagent.core.config import Config
from voiceagent.core.errors import UserError
from voiceagent.store.documents import Catalogue
from voiceagent.store.store import Store

if TYPE_CHECKING:
    from voiceagent.abilities.documents.knowledge import Knowledge

log = logging.getLogger(__name__)
REFRESH_EVERY_S = 30


class Documents:
    def __init__(self, config: Config, store: Store) -> None:
        self._config = config
        self._store = store
        self._knowledge: Knowledge | None = None

    async def open(self) -> Knowledge | None:
        """None while nothing has been added. Another process may add something at any time."""
        try:
            if not await self._store.read("SELECT 1 FROM document_roots LIMIT 1"):
                return None
        except UserError as error:
            log.warning("%s", error)
            return None
        if self._knowledge is None:
            module = await in_background(lambda: importlib.import_module("voiceagent.abilities.documents.knowledge"))
            self._knowledge = self._knowledge or module.Knowledge(self._config, self._store)
        return self._knowledge

    async def names(self) -> list[str]:
        """Of the documents that could be read, in words. Raises UserError."""
        from voiceagent.abilities.documents.locations import name_of

        known = await Catalogue(self._store).all()
        return [name_of(one.location) for one in known.values() if one.passages]

    async def gone(self, locations: Iterable[str]) -> set[str]:
        """Those that have been removed, by any process."""
        try:
            return {one for one in set(locations) if not await Catalogue(self._store).get(one)}
        except UserError as error:
            log.debug("%s", error)
            return set()

    async def close(self) -> None:
        if self._knowledge:
            await self._knowledge.close()

    def hurry(self, hurried: bool) -> None:
        if self._knowledge:
            self._knowledge.hurry(hurried)

    def pause_background(self) -> None:
        if self._knowledge:
            self._knowledge.pause_background()

    async def warm(self) -> None:
        try:
            if knowledge := await self.open():
                await knowledge.warm()
        except UserError as error:
            log.warning("%s Documents cannot be searched until then.", error)

    async def keep_fresh(self) -> None:
        while True:
            await asyncio.sleep(REFRESH_EVERY_S)
            if knowledge := await self.open():
                knowledge.refresh(pages=True)

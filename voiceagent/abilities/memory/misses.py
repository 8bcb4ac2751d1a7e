"""What was not understood, or was called wrong, as it is listed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from voiceagent.store.memories import Memory
from voiceagent.store.misses import MissMarks, reply_in
from voiceagent.store.store import Store

Why = Literal["not_understood", "not_found", "unanswered", "wrong"]


@dataclass(frozen=True)
class Miss:
    """All the times that the same words went amiss, the latest first."""

    episodes: list[Memory]

    @property
    def text(self) -> str:
        return self.episodes[0].text

    @property
    def room(self) -> str | None:
        return str(self.episodes[0].data.get("room") or "") or None

    @property
    def name(self) -> str:
        """The one that was not found."""
        return str(self.episodes[0].data["miss"].get("name", ""))

    def has_id(self, wanted: str) -> bool:
        return any(episode.id == wanted for episode in self.episodes)

    def as_json(self) -> dict[str, Any]:
        latest = self.episodes[0]
        time = datetime.fromtimestamp(latest.time).astimezone().isoformat(timespec="seconds")
        said = {"id": latest.id, "text": self.text, "time": time, "reply": reply_in(latest)}
        why = str(latest.data["miss"].get("why", ""))
        return said | {"why": why, "name": self.name, "room": self.room, "count": len(self.episodes)}


def key_of(text: str) -> str:
    return re.sub(r"\W+", "", text.casefold())


class Misses:
    def __init__(self, store: Store) -> None:
        self._marks = MissMarks(store)

    async def all(self) -> list[Miss]:
        """The latest first."""
        groups: dict[str, list[Memory]] = {}
        for episode in await self._marks.all():
            groups.setdefault(key_of(episode.text), []).append(episode)
        return [Miss(episodes) for episodes in groups.values()]

    async def dismiss(self, which: Callable[[Miss], bool]) -> int:
        """Their words stay in memory, like those of any turn."""
        going = list(filter(which, await self.all()))
        await self._marks.unmark([episode.id for miss in going for episode in miss.episodes])
        return len(going)

"""How subjects other than the devices of the home, such as timers, take part in understanding."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from voiceagent.home.device import Area, Device
from voiceagent.home.home import Home
from voiceagent.understand.context import Context, Understanding
from voiceagent.understand.tagger import Tag
from voiceagent.understand.words import Word


@dataclass(frozen=True)
class Scene:
    """Where a sentence is said, and after what. Made on the event loop, so that a thread never sees the home change."""

    devices: Mapping[str, Device]
    areas: Sequence[Area]
    naming: int
    room: str | None
    context: Context

    @staticmethod
    def of(home: Home, room: str | None, context: Context) -> "Scene":
        return Scene(dict(home.devices), list(home.areas.values()), home.naming, room, context)


@dataclass(frozen=True)
class Utterance:
    text: str
    words: Sequence[Word]  # without the politeness and fillers at either end
    tags: Sequence[Tag]  # the likeliest reading of the whole text
    scene: Scene
    # Understands other words, such as a part of these, as a command; in this scene unless it is given another `scene`.
    about_the_home: Callable[..., Understanding]
    split_items: Callable[[Sequence[Word]], list[Sequence[Word]]]  # "eggs, jam and tea" are three

    @property
    def asks_to_undo(self) -> bool:
        """A topic must catch this after a turn of its own: the home's undo would reverse some older action."""
        return [call.tool for call in self.about_the_home(self.text).calls] in (["undo"], ["put_back"])


class Topic(Protocol):
    def understand(self, utterance: Utterance) -> Understanding | None:
        """None unless the words are clearly its own: topics are asked before the home. It runs on a thread, for drafts
        too, so it must be quick and change nothing. It keeps what it needs in the context's `topic`."""

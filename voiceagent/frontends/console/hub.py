"""Follows every room and device, and tells the browsers."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress

from voiceagent.actions.undo import UNDO_WITHIN_S, next_to_undo
from voiceagent.conversation.room import Room
from voiceagent.core.events import Event, Events, TurnFinished
from voiceagent.core.history import SILENCE_S
from voiceagent.frontends.console.feed import Feed
from voiceagent.frontends.console.metrics import Metrics
from voiceagent.frontends.console.outbox import Json, Outbox, encode
from voiceagent.frontends.console.parts import Parts, Refused
from voiceagent.frontends.console.views import device_view
from voiceagent.home.device import Device
from voiceagent.store.journal import Entry
from voiceagent.store.store import StoreError

log = logging.getLogger(__name__)
API_ROOM = "api"
DEVICES_EVERY_S = 0.1  # reports come in bursts
REVIEW_EVERY_S = 1.0  # for what changes with no turn: "it" runs out, or another process removes a document
JOURNAL_EVERY_S = 5.0  # the schedule and other processes act too
MAX_AWAY = 16


class Hub:
    """A browser's own room is shown only to it. Those of microphones and of the API are shown to every browser."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.browsers: set[Outbox] = set()
        self.metrics = Metrics(parts, self.browsers)
        self._feeds: dict[Room, Feed] = {}
        self._following: dict[Room, asyncio.Task[None]] = {}
        self._owners: dict[Events, Outbox | None] = {}  # of the rooms opened here; None for that of the API
        self._changed: set[str] = set()
        self._is_following = False
        self._tabs: dict[Events, str] = {}  # the IDs of the rooms whose tabs may come back
        self._away: dict[str, tuple[Feed, asyncio.TimerHandle]] = {}
        self._has_news = asyncio.Event()

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        self._is_following = True
        self.follow_rooms()
        reviewing = asyncio.create_task(self._keep_reviewing())
        try:
            with self.parts.home.watch(self._note):
                yield
        finally:
            self._is_following, tasks = False, [reviewing, *self._following.values()]
            reviewing.cancel()
            self.follow_rooms()
            for room_id in list(self._away):
                self._release(room_id)
            await asyncio.gather(*tasks, return_exceptions=True)

    def follow_rooms(self) -> None:
        """To be called whenever one opens or closes."""
        rooms = self.parts.rooms if self._is_following else ()
        for room in [room for room in self._feeds if room not in rooms]:
            feed = self._feeds.pop(room)
            feed.end_requests()
            feed.send("closed")
            self._following.pop(room).cancel()
            self._owners.pop(room.events, None)
            if self._tabs.pop(room.events, None):
                self._hold(feed)
            feed.closed.set()
        for room in [room for room in rooms if room not in self._feeds]:
            self._follow(room)

    def shared(self) -> list[Feed]:
        return [feed for room, feed in self._feeds.items() if self._is_shared(room)]

    def open_room(self, area: str | None, owner: Outbox | None, room_id: str | None = None) -> Feed:
        self._owners[events := Events()] = owner
        if room_id:
            self._tabs[events] = room_id
        session = self.parts.open_room(area, events, can_be_called=owner is not None)
        return next(feed for room, feed in self._feeds.items() if room.session is session)

    async def vacate(self, room_id: str | None) -> None:
        """A tab may be back before its last socket is known to be dead."""
        while feed := next((feed for feed in self._feeds.values() if feed.id == room_id), None):
            if owner := self._owners.get(feed.room.events):
                owner.ended.set()
            await feed.closed.wait()

    def feed(self, room_id: str) -> Feed:
        if feed := next((feed for feed in self._feeds.values() if feed.id == room_id), None):
            return feed
        if room_id == API_ROOM:
            return self.open_room(self.parts.config.area, None)
        raise Refused(404, "There is no such room. It may have been closed.")

    def keep_in_step(self) -> None:
        for feed in self._feeds.values():
            feed.keep_in_step()

    async def recent_actions(self) -> list[Entry]:
        return await self.parts.journal.since(time.time() - UNDO_WITHIN_S, marks=True)

    async def drop_removed_documents(self) -> None:
        for feed in [*self._feeds.values(), *(feed for feed, _ in self._away.values())]:
            await feed.drop_removed_documents()

    def review_soon(self) -> None:
        self._has_news.set()

    def tell_all(self, message: Json) -> None:
        if self.browsers:
            text = encode(message)
            for outbox in self.browsers:
                outbox.put(text)

    def end_requests(self) -> None:
        for outbox in self.browsers:
            outbox.ended.set()
        for feed in self._feeds.values():
            feed.end_requests()

    async def _keep_reviewing(self) -> None:
        """So that a page offers only what would work, and shows only what is still so."""
        clock, read_at = asyncio.get_running_loop().time, 0.0
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(REVIEW_EVERY_S if self.browsers else None):
                    await self._has_news.wait()
            is_stale = self._has_news.is_set() or clock() - read_at > JOURNAL_EVERY_S
            self._has_news.clear()
            if not self.browsers:
                continue
            try:
                await self.drop_removed_documents()
                if is_stale:
                    with suppress(StoreError):  # the next write will tell
                        recent, read_at = await self.recent_actions(), clock()
                        for feed in self._feeds.values():
                            feed.undoable = next_to_undo(recent, feed.room.area)
                for feed in self._feeds.values():
                    feed.tell_what_stands()
            except Exception:
                log.exception("The console could not bring its rooms up to date")

    def _hold(self, feed: Feed) -> None:
        """Keep a closed room's conversation for its tab, where forgetting still reaches it."""
        self.parts.memory.histories.append(feed.controls.history)
        self._away[feed.id] = feed, asyncio.get_running_loop().call_later(SILENCE_S, self._release, feed.id)
        if len(self._away) > MAX_AWAY:
            self._release(next(iter(self._away)))

    def _release(self, room_id: str) -> Feed:
        feed, expiry = self._away.pop(room_id)
        expiry.cancel()
        self.parts.memory.histories.remove(feed.controls.history)
        return feed

    def _follow(self, room: Room) -> None:
        async def follow(queue: asyncio.Queue[Event]) -> None:
            while True:
                event = await queue.get()
                try:
                    feed.show(event)
                    if isinstance(event, TurnFinished):
                        self.metrics.note(event.turn)
                        self.keep_in_step()
                        self.review_soon()
                except Exception:
                    log.exception("The console could not show an event")

        owner = self._owners.get(room.events)
        is_the_apis = room.events in self._owners and owner is None
        send = owner.put if owner else self.tell_all if self._is_shared(room) else lambda _: None
        feed = Feed(room, self.parts, send, API_ROOM if is_the_apis else self._tabs.get(room.events))
        if feed.id in self._away:
            feed.take_over(self._release(feed.id))
        self._feeds[room], subscription = feed, ExitStack()
        task = self._following[room] = asyncio.create_task(follow(subscription.enter_context(room.events.subscribe())))
        task.add_done_callback(lambda _: subscription.close())
        if self._is_shared(room):
            self.tell_all({"type": "opened", "room": feed.id, **feed.snapshot()})

    def _is_shared(self, room: Room) -> bool:
        return self._owners[room.events] is None if room.events in self._owners else room.can_be_called

    def _note(self, _: Device, now: Device) -> None:
        if self.browsers:
            if not self._changed:
                asyncio.get_running_loop().call_later(DEVICES_EVERY_S, self._tell_of_devices)
            self._changed.add(now.id)

    def _tell_of_devices(self) -> None:
        devices = self.parts.home.devices  # first, as reading it may bring more reports
        changed, self._changed = self._changed, set()
        self.tell_all({"type": "devices", "devices": [device_view(devices[one]) for one in changed if one in devices]})

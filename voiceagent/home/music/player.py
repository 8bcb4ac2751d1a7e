"""This machine's speaker, or a voice device's, as a media player of the home."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterator, Callable, Generator
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from functools import partial

from voiceagent.core.audio import Samples
from voiceagent.core.background import in_background
from voiceagent.core.config import Config
from voiceagent.core.config.music import MusicConfig
from voiceagent.core.language import Language
from voiceagent.core.turn import Values
from voiceagent.home.device import Device, Kind
from voiceagent.home.home import Home
from voiceagent.home.link import Refused
from voiceagent.home.media import Media, MediaKind
from voiceagent.home.music import library
from voiceagent.home.music.catalogue import EVERYTHING, Split
from voiceagent.home.music.channel import Channel
from voiceagent.home.music.decoding import Outlet, Unplayable, decode_file, decode_stream
from voiceagent.home.music.index import Index
from voiceagent.home.music.library import Track

log = logging.getLogger(__name__)
DEVICE_ID = "media_player.built_in"
FIRST_VOLUME = 50
MAX_BROKEN = 25  # files in a row; the disk has probably gone
RETRY_WAITS_S = (0.5, 2.0, 5.0)
STEADY_S = 300.0  # a stream that lasted this long has all its retries again
_ABILITIES = Kind(
    ("on", "playing", "paused"), ("volume", "muted", "shuffle", "repeat"), ("next", "previous", "play_media")
)
_NOTHING_ON: Values = dict.fromkeys(("title", "artist", "album", "track"))


class NoSound(Refused):
    reason = "no_sound"


class NothingElse(Refused):
    reason = "nothing_else"


@dataclass(frozen=True)
class Station:
    title: str
    artist: str = ""
    album: str = ""


class Player:
    def __init__(
        self,
        home: Home,
        config: MusicConfig,
        area: str | None,
        language: Language,
        index: Index,
        channel: Channel,
        announce: Callable[[str], None],
        device_id: str = DEVICE_ID,
    ) -> None:
        self._config = config
        self._language = language
        self._channel = channel
        self._announce = announce
        self._index = index
        self._id = device_id
        self._links = home.links
        self._queue: list[Track | Station] = []
        self._unshuffled: list[Track | Station] = []
        self._at = 0
        self._playing: asyncio.Task[None] | None = None
        self._started: asyncio.Future[bool] | None = None  # whether the latest request has brought sound
        self._link = home.attach("own_speaker", self)
        values = {"device_class": "speaker", "can_search": True, "shuffle": False, "repeat": "off", **_NOTHING_ON}
        name = language.say("own_speaker.name")
        self._link.put(Device(self._id, name, area, state="idle", attributes=values, own_abilities=_ABILITIES))
        self._set_volume({"volume": FIRST_VOLUME, "muted": False})
        self._link.went_up()

    async def close(self) -> None:
        self._link.remove(self._id)
        self._links.remove(self._link)
        playing = self._playing
        self._stop()
        if playing:
            await asyncio.wait([playing])

    def lower(self, is_lowered: bool) -> None:
        self._channel.is_lowered = is_lowered

    async def search(self, player: Device, words: str, kind: MediaKind | None, artist: str = "") -> list[Media]:
        catalogue = await self._index.latest()
        return await in_background(lambda: catalogue.search(words, kind, artist))

    async def send(self, device: Device, wanted: Values) -> bool:
        if levels := {key: value for key, value in wanted.items() if key in ("volume", "muted")}:
            self._set_volume(levels)
        if modes := {key: value for key, value in wanted.items() if key in ("shuffle", "repeat")}:
            if "shuffle" in modes:
                self._reorder(modes["shuffle"])
            self._link.report(self._id, modes)
        match wanted.get("action") or wanted.get("state"):
            case "play_media":
                await self._begin(wanted["type"], wanted["id"])
            case "next":
                await self._skip(1)
            case "previous":
                await self._skip(-1)
            case "playing":
                await self._resume()
            case "paused":
                self.pause()
        return True

    @property
    def _device(self) -> Device:
        return self._link.devices[self._id]

    def _set_volume(self, levels: Values) -> None:
        now = self._device.attributes | levels
        self._channel.gain = 0 if now["muted"] else (now["volume"] / 100) ** 2  # nearer to how loud it seems
        self._link.report(self._id, levels)

    def _reorder(self, shuffle: bool) -> None:
        """The current track plays on."""
        if self._queue and isinstance(current := self._queue[self._at], Track):
            others = [track for track in self._unshuffled if track is not current]
            self._queue = [current, *random.sample(others, len(others))] if shuffle else [*self._unshuffled]
            self._at = self._queue.index(current)

    async def _begin(self, type_: str, id_: str) -> None:
        queue: list[Track | Station]
        if type_ == "station":
            names = list(self._config.stations)
            queue, at = ([*map(Station, names)], names.index(id_)) if id_ in names else ([], 0)
        else:
            queue, at = [*self._index.catalogue.tracks_of(type_, id_)], 0
        if not queue:
            raise NoSound("it is not in the music folder or among the stations")
        is_shuffled = self._device.attributes["shuffle"] and type_ != "station"
        self._queue, self._unshuffled = random.sample(queue, len(queue)) if is_shuffled else [*queue], queue
        self._link.report(self._id, {"state": "idle"})
        await self._start(at)

    async def _skip(self, by: int) -> None:
        is_radio = bool(self._queue) and isinstance(self._queue[0], Station)
        if is_radio and len(self._queue) == 1:
            raise NothingElse("there is only one station")
        if is_radio or (len(self._queue) > 1 and self._device.attributes["repeat"] == "all"):
            await self._start((self._at + by) % len(self._queue))
            return
        if self._at + by >= len(self._queue):  # whoever skips the last song still wants music
            had = {track.path for track in self._queue if isinstance(track, Track)}
            more = [track for track in self._index.catalogue.tracks_of(EVERYTHING, "") if track.path not in had]
            self._queue += more
            self._unshuffled += more
        if not 0 <= (at := max(0, self._at + by)) < len(self._queue):
            raise NothingElse("the music folder has nothing more")
        await self._start(at)

    async def _resume(self) -> None:
        if self._playing and self._device.state in ("playing", "paused"):
            self._channel.pause(False)
            self._link.report(self._id, {"state": "playing"})
        elif self._queue:
            await self._start(self._at)
        elif found := (await self._index.latest()).search("", None):
            await self._begin(found[0].type, found[0].id)
        else:
            raise NoSound("the music folder is empty")

    def pause(self) -> None:
        has_started = self._started is not None and self._started.done()
        if has_started and self._playing and isinstance(self._queue[self._at], Track):
            self._channel.pause(True)
        else:
            self._stop()  # a station goes on from where it has got to by then
        self._link.report(self._id, {"state": "idle" if self._device.state == "idle" else "paused"})

    def _stop(self) -> None:
        if self._playing:
            self._playing.cancel()
        self._playing = None
        self._channel.clear()
        self._tell_started(False)

    async def _start(self, at: int) -> None:
        """Until there is sound. If the caller gives up waiting, it still plays."""
        self._stop()
        self._at = at
        started = self._started = asyncio.get_running_loop().create_future()
        self._playing = asyncio.create_task(self._play())
        if not await started:
            raise NoSound("no sound came of it")

    def _tell_started(self, has_sound: bool) -> bool:
        """Whether anyone was still waiting to know."""
        if self._started is None or self._started.done():
            return False
        self._started.set_result(has_sound)
        return True

    async def _play(self) -> None:
        item = self._queue[self._at]
        trouble = await (self._play_station(item) if isinstance(item, Station) else self._play_tracks())
        if self._tell_started(False):
            await asyncio.sleep(0)  # the refusal comes first, or the change of title would pass for a skip
        elif trouble:
            self._announce(trouble)
        self._playing = None
        self._link.report(self._id, {"state": "idle", **_NOTHING_ON})

    async def _play_tracks(self) -> str:
        """What to say, if it ended badly."""
        broken, folder = 0, self._config.folder
        while self._at < len(self._queue) and broken < MAX_BROKEN:
            track = self._queue[self._at]
            assert folder and isinstance(track, Track)
            has_sounded, problem = await self._pour(partial(decode_file, folder, track.path))
            if problem:
                log.warning("%s was skipped: %s.", library.readable(track.path), problem)
            broken = 0 if has_sounded else broken + 1
            repeat = self._device.attributes["repeat"]
            if problem or repeat != "one":
                self._at = (self._at + 1) % len(self._queue) if repeat == "all" else self._at + 1
        self._at = 0
        return self._language.say("own_speaker.unreadable") if broken > 1 else ""

    async def _play_station(self, station: Station) -> str:
        url, retries, has_played = self._config.stations[station.title], 0, False
        while True:
            began = time.monotonic()
            has_sounded, problem = await self._pour(partial(decode_stream, url))
            if not problem:
                return ""
            has_played |= has_sounded
            retries = 0 if time.monotonic() - began > STEADY_S else retries
            if not has_played or retries == len(RETRY_WAITS_S):  # someone is waiting to hear how the first try went
                log.warning('The station "%s" cannot be played: %s. Check music.stations.', station.title, problem)
                return self._language.say("own_speaker.lost", station=station.title)
            await asyncio.sleep(RETRY_WAITS_S[retries])
            retries += 1

    async def _pour(self, decode: Callable[[Outlet], Generator[Samples, None, None]]) -> tuple[bool, str]:
        """Play the current item to its end. Whether it made any sound, and what went wrong."""
        channel, writer, loop, item = self._channel, object(), asyncio.get_running_loop(), self._queue[self._at]

        def on_sound() -> None:
            if channel.is_for(writer):
                is_paused = not self._tell_started(True) and channel.is_paused
                playing = {
                    "title": item.title,
                    "artist": item.artist or None,
                    "album": item.album or None,
                    "track": self._at + 1,
                }
                self._link.report(self._id, {"state": "paused" if is_paused else "playing", **playing})

        def pour() -> tuple[bool, str]:
            has_sounded = False
            try:
                with closing(decode(Outlet(lambda: channel.rate, partial(channel.is_for, writer)))) as sound:
                    for samples in sound:
                        if not channel.put(writer, samples):
                            break
                        if not has_sounded:
                            has_sounded = True
                            with suppress(RuntimeError):  # the loop has closed
                                loop.call_soon_threadsafe(on_sound)
            except Unplayable as problem:
                return has_sounded, str(problem)
            except Exception as error:
                log.debug("Where decoding failed:", exc_info=True)
                return has_sounded, f"it could not be decoded ({type(error).__name__})"
            channel.wait(writer)
            return has_sounded, "" if has_sounded else "there is no sound in it"

        channel.hand_to(writer)
        return await in_background(pour)


@asynccontextmanager
async def open_player(
    home: Home, config: Config, language: Language, split: Split, channel: Channel, announce: Callable[[str], None]
) -> AsyncIterator[Player]:
    with closing(Index(config.music, language, split)) as index:
        player = Player(home, config.music, config.area, language, index, channel, announce)
        try:
            yield player
        finally:
            await player.close()

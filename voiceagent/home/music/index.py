"""Keeps the catalogue of the music folder and the stations up to date, for any number of players."""

import asyncio
import logging
import math
import time
from functools import partial

from voiceagent.core.background import in_background
from voiceagent.core.config.music import MusicConfig
from voiceagent.core.language import Language
from voiceagent.home.music import library
from voiceagent.home.music.catalogue import Catalogue, Split

log = logging.getLogger(__name__)
INDEX_WAIT_S = 2.0  # then a search makes do with what has been read so far
INDEX_AGAIN_S = 300.0


class Index:
    def __init__(self, config: MusicConfig, language: Language, split: Split) -> None:
        self._config = config
        self._catalogue_of = partial(Catalogue, everything=language.say("own_speaker.everything"), split=split)
        self.catalogue = self._catalogue_of((), (), {})
        self._indexed_at = -math.inf
        self._is_open = True
        self._indexing = in_background(self._index)

    def close(self) -> None:
        self._is_open = False
        self._indexing.cancel()

    async def latest(self) -> Catalogue:
        if not self._indexing.done():
            if self._indexed_at == -math.inf:
                await asyncio.wait([self._indexing], timeout=INDEX_WAIT_S)
        elif time.monotonic() > self._indexed_at + INDEX_AGAIN_S or not self.catalogue.tracks:
            self._indexing = in_background(self._index)
            await asyncio.wait([self._indexing], timeout=INDEX_WAIT_S / 4)
        return self.catalogue

    def _index(self) -> None:
        """The stations can be found at once, then the files by their names, and then by their tags."""
        folder, stations, known = self._config.folder, self._config.stations, self.catalogue.tracks
        if not known:
            self.catalogue = self._catalogue_of(stations, (), {})
        if folder:
            paths, playlist_paths = library.list_files(folder)
            if not paths and self._indexed_at == -math.inf:
                log.warning("No music was found in %s. Check music.folder.", folder)
            before = {track.path: track for track in known}
            tracks = {path: before.get(path) or library.by_its_name(path) for path in paths}
            playlists = {path: library.read_playlist(folder, path, tracks) for path in playlist_paths}
            if not known:
                self.catalogue = self._catalogue_of(stations, [*tracks.values()], playlists)
            tagged = library.with_tags(folder, [*tracks.values()], lambda: self._is_open)
            self.catalogue = self._catalogue_of(stations, tagged, playlists)
        self._indexed_at = time.monotonic()

"""The real app, decoder and mixer, with the test as the sound card."""

import os
import threading
from contextlib import AsyncExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from tests.support.hass import eventually
from tests.support.music import encoded, tone, write
from voiceagent.core.config import load_config
from voiceagent.core.errors import UserError
from voiceagent.frontends.local_audio import LocalSpeaker
from voiceagent.home.link import Refused
from voiceagent.home.media import Media
from voiceagent.home.music.library import by_its_name
from voiceagent.home.music.player import DEVICE_ID, open_player
from voiceagent.text.words import Splitter

RATE = 44_100
HOME = "areas: [{name: Study}]\ndevices: [{id: light.desk, name: Desk Lamp, area: Study, state: 'off'}]"


class Rig:
    def __init__(self, talk):
        self.talk, self.home, self.speaker, self.announced = talk, talk.home, LocalSpeaker(RATE), []

    @property
    def now(self):
        return self.home.devices[DEVICE_ID].values

    async def find(self, words, kind=None, artist=""):
        backend, device = self.home.source_of(DEVICE_ID)
        return await backend.search(device, words, kind, artist)

    async def play(self, words, kind=None):
        assert await self.home.send(DEVICE_ID, (await self.find(words, kind))[0].to_play)

    def listen(self, seconds=0.1):
        self.speaker.exchange(block := np.ones((int(seconds * RATE), 1), np.float32))
        return block[:, 0]

    async def hear(self):
        """The pitch and the peak of a moment of music."""
        await eventually(lambda: self.speaker.music._length > RATE // 4)
        sound = self.listen(0.2)[RATE // 10 :]
        return 10 * int(np.abs(np.fft.rfft(sound)).argmax()), float(np.abs(sound).max())

    async def play_out(self):
        """The titles, until it stops."""
        titles = []
        await eventually(lambda: (titles.append(self.now["title"]), self.listen(), self.now["state"] == "idle")[-1])
        return [title for title in dict.fromkeys(titles) if title]


@pytest.fixture
async def rig(start, monkeypatch):
    monkeypatch.setattr("voiceagent.home.music.index.INDEX_WAIT_S", 60)
    monkeypatch.setattr("voiceagent.actions.attempt.REPORT_TIMEOUT_S", 60)
    monkeypatch.setattr("voiceagent.actions.actuator.USUALLY_QUICK_S", 60)
    async with AsyncExitStack() as stack:

        async def rig(config='folder = "music"', **settings):
            made = Rig(await start(HOME, "Study", f'area = "study"\n[music]\n{config}', **settings))
            app, channel = made.talk.app, made.speaker.music
            await stack.enter_async_context(
                open_player(
                    app.home, app.config, app.language, Splitter(app.language).phrase, channel, made.announced.append
                )
            )
            return made

        yield rig


@pytest.fixture
def folder(tmp_path):
    folder, owls = tmp_path / "music", {"artist": "The Night Owls", "album": "Low Tide", "genre": "Jazz; Swing"}
    write(folder / "owls/b.mp3", tone(440, 2), title="Harbour Lights", track="1/2", **owls)
    write(folder / "owls/a.flac", tone(880, 2), title="Paper Moon", track="2/2", **owls)
    write(folder / "misc/x.m4a", title="Paper Moon", artist="Zoë Brandt", genre="Folk")
    write(folder / "misc/y.opus", title="小河彎彎", artist="林晓雨")
    write(folder / "misc/z.mp3", title="山间小路".encode("gb2312").decode("latin-1"))
    write(folder / "Bedtime/01 - Ann Reed - Soft Rain.mp3")
    (folder / "Road Trip.m3u").write_text("#EXTM3U\nmisc\\x.m4a\ngone.mp3\n" + str(folder / "owls/b.mp3"))
    return folder


async def test_it_finds_music_by_tags_names_and_sound(rig, folder):
    rig = await rig('folder = "music"\nstations = {"Radio 3" = "http://127.0.0.1/a"}')
    for asked, wanted in {
        ("harbor lights",): ("Harbour Lights", "track", "The Night Owls"),
        ("night owls",): ("The Night Owls", "artist", ""),
        ("", None, "zoe brandt"): ("Zoë Brandt", "artist", ""),
        ("paper moon", "track", "Zoe Brandt"): ("Paper Moon", "track", "Zoë Brandt"),
        ("low tide", "album"): ("Low Tide", "album", "The Night Owls"),
        ("swing",): ("Swing", "genre", ""),
        ("road trip", "playlist"): ("Road Trip", "playlist", ""),
        ("bedtime",): ("Bedtime", "playlist", ""),
        ("soft rain",): ("Soft Rain", "track", "Ann Reed"),
        ("小河弯弯",): ("小河彎彎", "track", "林晓雨"),
        ("林小宇", "artist"): ("林晓雨", "artist", ""),
        ("山间小路",): ("山间小路", "track", ""),
        ("radio three",): ("Radio 3", "station", ""),
        ("", "station"): ("Radio 3", "station", ""),
        ("",): ("your music", "playlist", ""),
    }.items():
        best = (await rig.find(*asked))[0]
        assert (best.title, best.kind, best.artist) == wanted
    for asked in [("radio 4",), ("polka",), ("the",), ("", "podcast"), ("soft rain", None, "night owls")]:
        assert await rig.find(*asked) == [], asked


@pytest.mark.parametrize(
    ("name", "title", "artist"),
    [("07 Slow_Train.mp3", "Slow Train", ""), ("99 Kites.mp3", "99 Kites", ""), ("林晓雨-小河.mp3", "小河", "林晓雨")],
)
def test_a_file_with_no_tags_goes_by_its_name(name, title, artist):
    assert (by_its_name(name).title, by_its_name(name).artist) == (title, artist)


async def test_it_plays_an_album_in_order_and_obeys_the_usual_words(rig, folder):
    rig = await rig()
    await rig.play("low tide")
    assert rig.now.items() >= {"state": "playing", "title": "Harbour Lights", "artist": "The Night Owls"}.items()
    assert await rig.hear() == (440, pytest.approx(0.125, abs=0.02))
    assert "Harbour Lights" in (await rig.talk("what's playing?")).reply
    assert (await rig.talk("pause")).changes == {DEVICE_ID: {"state": "paused"}}
    assert not rig.listen().any()
    await rig.talk("undo")
    assert (await rig.talk("next")).changes[DEVICE_ID]["title"] == "Paper Moon"
    await rig.talk("pause", "volume 8", "resume")
    assert await rig.hear() == (880, pytest.approx(0.32, abs=0.02))
    await rig.talk("mute the speaker")
    rig.listen()
    assert (await rig.hear())[1] < 0.001
    await rig.talk("previous track")
    assert await rig.play_out() == ["Harbour Lights", "Paper Moon"]
    await rig.play("road trip")
    assert await rig.play_out() == ["Paper Moon", "Harbour Lights"]
    await rig.play("soft rain")
    assert (await rig.talk("next")).changes[DEVICE_ID]["title"] != "Soft Rain"
    assert (await rig.talk("stop")).changes == {DEVICE_ID: {"state": "paused"}}
    assert not rig.announced


async def test_shuffle_and_repeat(rig, folder):
    rig = await rig()
    await rig.play("low tide")
    for modes, pitches in [({"repeat": "one"}, {440}), ({"repeat": "all", "shuffle": True}, {440, 880})]:
        await rig.home.send(DEVICE_ID, modes)
        heard = set()
        for _ in range(50):  # ten seconds, of an album that lasts four
            heard.add((await rig.hear())[0])
        assert heard & {440, 880} == pitches
    await rig.home.send(DEVICE_ID, {"repeat": "off", "shuffle": False})
    assert (await rig.play_out())[-1] == "Paper Moon"


async def test_in_mandarin_a_bare_play_starts_anything(rig, folder):
    rig = await rig(language="zh-CN")
    await rig.find("")
    assert "本机音箱" in (await rig.talk("继续播放")).reply
    assert rig.now["state"] == "playing" and rig.now["title"]


async def test_music_is_in_the_reference_is_not_speech_and_is_low_under_speech_and_a_call(rig, folder):
    rig = await rig()
    speaker = rig.speaker
    speaker.doze(True)
    await rig.play("low tide")
    await rig.hear()
    speaker.take_played()
    assert np.array_equal(rig.listen(), speaker.take_played()[0])
    assert (speaker.silent_for_s, speaker.queued_s, speaker.is_idle) == (np.inf, 0, False)
    rig.talk.session.focus.lower(called=True)
    rig.listen()
    assert (await rig.hear())[1] < 0.025 and rig.now["volume"] == 50
    rig.talk.session.focus.restore()
    rig.listen(0.4)
    assert (await rig.hear())[1] > 0.1
    speaker.write(np.full(RATE // 2, 0.5, np.float32), RATE)
    assert rig.listen().min() > 0.3  # from its very first sample
    assert np.abs(rig.listen() - 0.5).max() < 0.025


async def test_broken_files_are_skipped_and_nothing_outside_the_folder_is_played(rig, tmp_path):
    folder = tmp_path / "music"
    write(tmp_path / "private.mp3", title="Private")
    write(folder / "mixed/5.mp3", title="Whole")
    (folder / "mixed/1.mp3").write_bytes(b"no sound in here" * 99)
    (folder / "mixed/2.mp3").symlink_to(tmp_path / "private.mp3")
    (folder / "mixed/3.mp3").write_text("ffconcat version 1.0\nfile 5.mp3\n")
    (folder / "mixed/0.mp3").touch()
    os.mkfifo(folder / "mixed/4.mp3")
    (folder / "outside.m3u").write_text(f"../private.mp3\n{tmp_path / 'private.mp3'}\n")
    rig = await rig()
    assert await rig.find("private") == await rig.find("outside") == []
    for name in ("mixed/1.mp3", "mixed/2.mp3", "mixed/3.mp3", "mixed/4.mp3", "../private.mp3"):
        with pytest.raises(Refused):
            await rig.home.send(DEVICE_ID, Media(name, "track", "").to_play)
        assert rig.now["state"] == "idle" and not rig.listen().any()
    await rig.play("mixed")
    assert await rig.play_out() == ["Whole"]
    await rig.play("whole")
    assert (await rig.talk("next")).reply == "I couldn't get that to play."


@contextmanager
def radio():
    asked, closing, sound = [], threading.Event(), encoded(".mp3", tone(660, 2))

    class Station(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response({"/moved": 302, "/gone": 404}.get(self.path, 200))
            self.send_header("Location", "/elsewhere")
            if self.path == "/stalls":
                self.send_header("Content-Type", "audio/mpeg")
            if self.path == "/file":
                self.send_header("Content-Length", len(sound))
            self.end_headers()
            listing = f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{url}/elsewhere\n".encode()
            self.wfile.write({"/list": listing, "/file": sound}.get(self.path, sound[1000:]))
            if self.path == "/stalls":
                closing.wait()

        def log_message(self, *_): ...

    with ThreadingHTTPServer(("127.0.0.1", 0), Station) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield url, asked
        finally:
            closing.set()
            server.shutdown()


async def test_stations_play_are_retried_a_few_times_and_lead_nowhere_else(rig, monkeypatch, caplog):
    monkeypatch.setattr("voiceagent.home.music.player.RETRY_WAITS_S", (0, 0))
    with radio() as (url, asked):
        names = ("ends", "file", "stalls", "moved", "gone", "list")
        rig = await rig("[music.stations]\n" + "".join(f'{name} = "{url}/{name}"\n' for name in names))
        for name in ("moved", "gone", "list"):
            with pytest.raises(Refused):
                await rig.play(name)
        with pytest.raises(Refused):
            await rig.home.send(DEVICE_ID, Media(f"{url}/elsewhere", "station", "").to_play)
        assert asked == ["/moved", "/gone", "/list"] and "redirects" in caplog.text and "404" in caplog.text

        await rig.play("ends")
        assert (await rig.hear())[0] == 660
        assert await rig.play_out() == ["ends"]
        assert asked[3:] == ["/ends"] * 3 and rig.announced == ["I've lost ends, so I've stopped it."]
        await rig.talk("next")
        assert await rig.play_out() == ["file"] and asked[6:] == ["/file"] and len(rig.announced) == 1

        await rig.play("stalls")
        await rig.talk("pause")
        monkeypatch.setattr("voiceagent.home.music.decoding.STALL_S", 1.0)
        await rig.talk("resume")
        await rig.play_out()
        assert asked[7:] == ["/stalls"] * 4 and "stalls" in rig.announced[1]


def test_a_station_must_be_a_web_address(tmp_path):
    (tmp_path / "c.toml").write_text('[music.stations]\nNews = "news.mp3"')
    with pytest.raises(UserError, match=r"music\.stations.*http://"):
        load_config(tmp_path / "c.toml")

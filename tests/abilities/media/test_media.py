import asyncio
import random

from voiceagent.abilities.media.matching import best_of
from voiceagent.core.language import Language
from voiceagent.home.link import Refused
from voiceagent.home.media import Media

HOME = """
areas: [{name: Kitchen}, {name: Bedroom}, {name: Den}, {name: Hall}]
devices:
  - id: media_player.kitchen
    name: Counter Speaker
    area: Kitchen
    state: idle
    attributes: {volume: 30, muted: false, track: 1, shuffle: false, repeat: "off", can_search: true}
  - {id: media_player.bedroom, name: Echo Box, area: Bedroom, state: "off", attributes: {volume: 20, can_search: true}}
  - {id: media_player.tv, name: TV, area: Den, state: "off", attributes: {device_class: tv, volume: 15}}
  - {id: light.kitchen, name: Ceiling Light, area: Kitchen, state: "on", attributes: {brightness: 80}}
  - {id: lock.door, name: Front Door, area: Hall, state: locked}
"""
HOME_ZH = """
areas: [{name: 客厅}, {name: 卧室}]
devices:
  - {id: media_player.a, name: 客厅音箱, area: 客厅, state: idle, attributes: {repeat: "off", can_search: true}}
  - {id: media_player.b, name: 卧室音箱, area: 卧室, state: idle, attributes: {volume: 30, can_search: true}}
  - {id: light.a, name: 吊灯, area: 客厅, state: "on"}
"""
KITCHEN, BEDROOM = "media_player.kitchen", "media_player.bedroom"


def asked(turn):
    return [(one.call.tool, {k: v for k, v in one.call.args.items() if k != "devices"}) for one in turn.calls]


async def test_what_is_asked_for(start):
    talk = await start(HOME, "Kitchen")
    for text, args in {
        "could you play some Nina Simone please": {"query": "Nina Simone"},
        "I'd like to listen to Blue in Green by Bill Evans": {"query": "Blue in Green", "artist": "Bill Evans"},
        "play the album Harvest by Neil Young": {"query": "Harvest", "kind": "album", "artist": "Neil Young"},
        "put on something by Abba": {"query": "Abba", "kind": "artist"},
        "start my Sunday cooking playlist": {"query": "Sunday cooking", "kind": "playlist"},
        "play some reggae on Spotify": {"query": "reggae", "kind": "genre"},
        "tune in to Radio Paradise": {"query": "Radio Paradise", "kind": "station"},
        "play the latest episode of Gardeners Hour": {"query": "Gardeners Hour", "kind": "podcast"},
        "play the audiobook Emma": {"query": "Emma", "kind": "audiobook"},
        "switch the radio on": {"kind": "station"},
        "shuffle songs by Blur": {"query": "Blur", "kind": "artist", "shuffle": True},
    }.items():
        turn = await talk(text)
        assert (turn.ability, asked(turn), turn.calls[0].status) == ("media", [("play_media", args)], "ok"), text


async def test_a_title_is_no_command_and_a_command_no_title(start):
    talk = await start(HOME, "Kitchen")
    titles = ["Unlock the Front Door", "Stop", "Wake Me Up", "Remember the Time", "Here Comes the Rain", "Lean on Me"]
    titles += ["Stand by Me", "Stop the Music", "Twist and Shout", "Manic Monday", "9 to 5", "Don't Stop Me Now"]
    for title in titles:
        turn = await talk(f"play {title}")
        assert asked(turn) == [("play_media", {"query": title})]
        assert turn.reply == f"Playing {title} on the Counter Speaker."
    for text in ["play", "play the next song", "let's play a game", "don't play any polka", "I play the cello"]:
        assert "play_media" not in dict(asked(await talk(text))), text
    for text in ["play draughts with me", "play the headlines", "put Netflix on", "if it snows play carols"]:
        assert "play_media" not in dict(asked(await talk(text))), text
    assert (await talk("play some soul and switch off the light")).changes["light.kitchen"] == {"state": "off"}
    assert (await talk("switch on the light and play funk")).changes.keys() == {"light.kitchen", KITCHEN}
    assert (await talk("play disco at volume 6")).changes == {KITCHEN: {"title": "disco", "volume": 60}}
    turn = await talk("play ska and set a timer for ten minutes")
    assert [tool for tool, _ in asked(turn)] == ["play_media", "set_timer"]


async def test_any_words_after_play_only_ever_reach_a_player(start):
    talk, dice = await start(HOME, "Kitchen"), random.Random(1)
    words = ["unlock", "open", "the", "front", "door", "lights", "off", "stop", "by", "me", "you", "love", "7"]
    words += ["all", "night", "timer", "remember", "dark"]
    for _ in range(60):
        turn = await talk("play " + " ".join(dice.choices(words, k=dice.randint(1, 6))))
        assert turn.changes.keys() <= {KITCHEN, BEDROOM} and turn.awaiting != "confirmation", turn.transcript


async def test_where(start):
    talk = await start(HOME, "Kitchen")
    assert (await talk("play brown noise in the bedroom")).changes.keys() == {BEDROOM}
    assert (await talk("play Enya on the echo box")).changes == {BEDROOM: {"title": "Enya"}}
    assert (await talk("play Bach everywhere")).changes.keys() == {KITCHEN, BEDROOM}
    assert (await talk("play Enya in the hall")).reply == "I have no player there to play that on."
    assert (await talk("play Enya on the TV")).reply.startswith("I can't look things up by name on the TV.")
    hall = talk.in_room("Hall")
    turn = await hall("play Sade")
    assert turn.reply == "I have no player in this room. On the Counter Speaker or the Echo Box?"
    assert (await hall("the bedroom one")).changes == {BEDROOM: {"title": "Sade"}}
    turn = await talk.in_room("Hall")("forget the default speaker", "play Moby", "the first one")
    assert turn.changes == {KITCHEN: {"title": "Moby"}}
    assert (await talk("play a podcast")).reply == "Which podcast?"
    assert asked(await talk("Bird Notes")) == [("play_media", {"query": "Bird Notes", "kind": "podcast"})]


async def test_undo(start):
    talk = await start(HOME, "Kitchen")
    assert (await talk("play Enya", "undo")).reply == "The Counter Speaker is paused."
    turn = await talk("play Sade", "play Moby on shuffle", "undo")
    assert turn.changes == {KITCHEN: {"state": "paused", "shuffle": False}}
    assert turn.reply.endswith("I can't bring back what was on before.")
    assert (await talk("play Enya in the bedroom", "undo")).changes == {BEDROOM: {"state": "off"}}


async def test_times_and_routines(start):
    talk = await start(HOME, "Kitchen")
    turn = await talk("play ocean sounds for twenty minutes")
    assert talk.state(KITCHEN) == "playing" and "pause the Counter Speaker in 20 minutes" in turn.reply
    turn = await talk("play Radio Paradise in the bedroom at 6:30 am")
    assert not turn.changes and turn.reply.startswith("I'll play Radio Paradise on the Echo Box")
    assert not (await talk("when I say supper, play some Chopin and dim the light")).changes
    assert (await talk("supper")).changes[KITCHEN] == {"title": "Chopin"}


async def test_about_what_is_playing(start):
    talk = await start(HOME, "Kitchen")
    await talk("play Jolene by Dolly Parton")
    for text, reply in {
        "who sings this": "The Counter Speaker is playing Jolene by Dolly Parton.",
        "which album is this from": "It doesn't say which album that's from.",
        "play it again": "Playing Jolene by Dolly Parton on the Counter Speaker.",
        "put this song on repeat": "is on repeat for this track.",
        "stop repeating this song": "is off repeat.",
        "turn shuffle on": "is on shuffle.",
        "undo": "is off shuffle.",
        "change the song": "Skipped ahead on the Counter Speaker.",
        "the volume needs to be raised": "is at volume 40.",
        "add this one to my road trip playlist": "I can play one by its name.",
        "rate this song": "I can't rate or save music. Your music app can.",
        "play Hey Ya next": "Ask me to play it when you want to hear it.",
    }.items():
        turn = await talk(text)
        assert turn.reply.endswith(reply), text


async def test_a_search_that_goes_wrong_starts_nothing(start, monkeypatch):
    talk = await start(HOME, "Kitchen")
    monkeypatch.setattr("voiceagent.abilities.media.tools.SEARCH_S", 0.05)

    async def unlike(*_):
        return [Media("1", "music", "Polka Party")]

    async def refuses(*_):
        raise Refused("no")

    for search, reply in [
        (unlike, "I couldn't find Enya."),
        (refuses, "The search didn't work, so I started nothing."),
        (lambda *_: asyncio.Event().wait(), "The search took too long, so I started nothing."),
    ]:
        monkeypatch.setattr(talk.home.source_of(KITCHEN)[0], "search", search)
        assert ((await talk("play Enya")).reply, talk.state(KITCHEN)) == (reply, "idle")


def test_the_best_hit():
    def best(hits, query, kind=None, artist=""):
        found = best_of([Media(str(at), "", *hit) for at, hit in enumerate(hits)], query, kind, artist, Language())
        return found and int(found.id)

    assert best([("Hello Again",), ("Hello",)], "hello") == 1
    assert (
        best([("Hurt", "track", "Nine Inch Nails"), ("Hurt", "track", "Johnny Cash")], "hurt", None, "jonny cash") == 1
    )
    assert best([("Hurt", "track", "Nine Inch Nails")], "hurt", None, "Johnny Cash") is None
    assert best([("Coldplay", "artist")], "cold play") == 0
    assert best([("BBC Radio 2", "station")], "BBC radio four", "station") is None
    assert best([("Jazz", "track"), ("Evening Jazz", "playlist")], "jazz", "genre") == 1


async def test_mandarin(start):
    talk = await start(HOME_ZH, "客厅", language="zh-CN")
    for text, args in {
        "我想听王菲的歌": {"query": "王菲"},
        "来一首茉莉花": {"query": "茉莉花"},
        "播放关掉吊灯": {"query": "关掉吊灯"},
        "放一下我的做饭歌单": {"query": "做饭", "kind": "playlist"},
        "播放李健唱的传奇": {"query": "传奇", "kind": "track", "artist": "李健"},
    }.items():
        assert asked(await talk(text)) == [("play_media", args)], text
    assert (await talk("这首歌是谁唱的")).reply == "客厅音箱正在播放李健的传奇。"
    assert (await talk("单曲循环")).changes == {"media_player.a": {"repeat": "one"}}
    turn = await talk("在卧室播放海浪声二十分钟")
    assert turn.changes.keys() == {"media_player.b"} and "20分钟后暂停卧室音箱" in turn.reply
    assert (await talk("放点民谣然后关灯")).changes["light.a"] == {"state": "off"}
    for text in ["别播放摇滚", "放心吧", "播放下一首", "听说要降温"]:
        assert "play_media" not in dict(asked(await talk(text))), text


async def test_a_sound_that_cannot_start_does_not_pause_the_player_later(talk):
    turn = await talk("play rain sounds on the TV for ten minutes")
    assert [call.status for call in turn.calls] == ["failed", "failed"]
    assert turn.reply.endswith("So I haven't scheduled anything for it.")
    assert "pause" not in (await talk("what's scheduled?")).reply


async def test_it_says_that_it_cannot_seek(start):
    talk = await start()
    for words in ("skip ahead 40 seconds", "rewind 2 minutes", "go back ten seconds", "fast forward a minute"):
        turn = await talk(words)
        assert turn.reply.startswith("I can't jump") and not turn.calls, words


async def test_a_length_of_play_is_no_jump(talk):
    for words in ("play music for twenty minutes", "play the radio for 30 minutes", "turn the music off in 5 minutes"):
        assert "jump" not in (await talk(words)).reply, words

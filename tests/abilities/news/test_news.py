"""The news through the whole app, from feeds on loopback. The sentences and headlines are model-written."""

from contextlib import suppress
from http.server import BaseHTTPRequestHandler

import pytest

from tests.support.llm_server import LlmServer, calls
from tests.support.scripted import HALL, VAGUE
from tests.support.scripted_http import ScriptedHttp
from voiceagent.abilities.news import feeds
from voiceagent.core.errors import UserError


def rss(*titles, more=""):
    items = "".join(f"<item><title>{title}</title></item>" for title in titles)
    return f'<?xml version="1.0" encoding="utf-8"?><rss version="2.0"><channel>{more}{items}</channel></rss>'


OLD = "<item><title>Old hat</title><pubDate>Mon, 01 Jan 2001 09:00:00 GMT</pubDate></item>"
PAGES = {
    "/town": rss(
        "Bridge reopens", "&lt;b&gt;Floods&lt;/b&gt; close the park", "Who took the gnome?", "Fair ends", more=OLD
    ),
    "/sport": '<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>Rovers win</title>'
    "<summary>A late goal in the football final</summary></entry></feed>",
    "/zh": rss("大桥重新开放", "足球队夺冠", "公园关闭", "集市结束"),
    "/page": "<html><body>Welcome</body></html>",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.script.paths.append(self.path)
        if self.path == "/stall":
            self.server.script.closing.wait()
            return
        moved = {"/moved": "/town", "/loop": "/loop"}.get(self.path)
        self.send_response(302 if moved else 200 if self.path in (*PAGES, "/endless") else 404)
        self.send_header("Location", moved or "")
        self.end_headers()
        self.wfile.write(PAGES.get(self.path, "").encode())
        with suppress(OSError):
            self.wfile.write(rss("First").partition("</channel>")[0].encode() * (self.path == "/endless"))
            while self.path == "/endless":
                self.wfile.write(b" " * 65536)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(feeds, "TIMEOUT_S", 30)
    with ScriptedHttp(Handler) as server:
        server.paths = []
        yield server


@pytest.fixture
def subscribed(start, server):
    def subscribed(paths, **settings):
        lines = "".join(f'"{name}" = "{server.url}{path}"\n' for name, path in paths.items())
        return start(config=f"[news.feeds]\n{lines}", **settings)

    return subscribed


@pytest.mark.parametrize(("language", "said"), [("en", "any headlines this morning?"), ("zh-CN", "今天有什么新闻")])
async def test_it_is_off_until_a_feed_is_named(start, language, said):
    turn = await (await start(language=language))(said)
    assert (turn.ability, turn.calls) == ("news", []) and ("Settings" in turn.reply or "设置" in turn.reply)


async def test_headlines_by_feed_and_topic(subscribed, server):
    talk = await subscribed({"Town News": "/moved", "Sport": "/sport"})
    for said, reply in [
        (
            "read me the news",
            "From Town News: Bridge reopens. Floods close the park. From Sport: Rovers win. Ask for more if you like.",
        ),
        ("more", "From Town News: Who took the gnome? Fair ends."),
        ("go on", "That's all the headlines."),
        ("what are the sports headlines", "From Sport: Rovers win."),
        ("is there any news about the flooding?", "From Town News: Floods close the park."),
        ("give me the football news", "From Sport: Rovers win."),
        ("any news on owls from Town News", "I found nothing about owls in the headlines from Town News."),
    ]:
        turn = await talk(said)
        assert (turn.ability, turn.reply) == ("news", reply), said
    assert sorted(server.paths) == ["/moved", "/sport", "/town"]
    for said in ("I have some good news", "stop the news", "remind me to watch the news at six"):
        assert (await talk(said)).ability != "news", said


async def test_headlines_in_mandarin(subscribed):
    talk = await subscribed({"本地新闻": "/zh"}, language="zh-CN")
    assert (await talk("播报一下新闻")).reply.startswith("来自本地新闻：大桥重新开放。足球队夺冠。公园关闭。")
    assert (await talk("继续")).reply == "来自本地新闻：集市结束。"
    assert (await talk("有没有关于足球的新闻")).reply == "来自本地新闻：足球队夺冠。"


async def test_a_broken_feed_is_named_and_spoils_no_other(subscribed, monkeypatch):
    paths = {"Sport": "/sport", "Long": "/endless", "Gone": "/gone", "Page": "/page", "Round": "/loop"}
    reply = (await (await subscribed(paths))("the news please")).reply
    assert (
        reply == "From Sport: Rovers win. From Long: First. I can't get the news from Gone, Page and Round right now."
    )
    monkeypatch.setattr(feeds, "TIMEOUT_S", 0.2)
    turn = await (await subscribed({"Slow": "/stall"}))("the news please")
    assert (turn.calls[0].status, turn.reply) == ("failed", "I can't get the news from Slow right now.")


async def test_after_a_headline_an_llm_must_ask_before_it_acts(subscribed):
    with LlmServer(calls(("turn_on", HALL))) as llm:
        turn = await (await subscribed({"Sport": "/sport"}, llm=llm.url))("read me the news", VAGUE)
    assert (turn.awaiting, turn.changes) == ("confirmation", {})


async def test_a_feed_must_be_on_the_web(start):
    with pytest.raises(UserError, match="RSS or Atom"):
        await start(config='[news.feeds]\nMine = "feed.xml"')

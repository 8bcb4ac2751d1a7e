"""Each test runs on the store and on Milvus Lite."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.abilities.documents.papers import KETTLE, MOWER, refresh, write
from voiceagent.abilities.documents import library as library_module
from voiceagent.abilities.documents.library import Library
from voiceagent.core.config import load_config
from voiceagent.store.store import open_store


@pytest.fixture(scope="module")
def milvus_file(tmp_path_factory):
    return str(tmp_path_factory.mktemp("milvus") / "lite.db")


@pytest.fixture(params=["store", "milvus"])
async def open_library(request, tmp_path, milvus_file):
    settings = {"data_dir": tmp_path / "data"} | (
        {"documents.milvus": milvus_file} if request.param == "milvus" else {}
    )
    opened = []
    async with open_store(tmp_path / "data") as store:
        yield lambda **more: opened.append(Library(load_config(None, settings | more), store)) or opened[-1]
    for one in opened:
        await one.close()


@pytest.fixture
def folder(tmp_path):
    files = {
        "mower.md": MOWER,
        "kitchen/kettle.MD": KETTLE,
        "猫.txt": "猫粮放在阳台。",
        ".hidden.md": "x",
        "a.gif": "x",
    }
    return write(tmp_path / "papers", files)


@pytest.fixture
async def library(open_library, folder):
    await (library := open_library()).add([str(folder)])
    assert len(await refresh(library)) == 3
    return library


async def found(library, query, count=1):
    return " ".join(hit.item.text for hit in await library.search(query, count))


async def test_finds_by_keyword_by_meaning_and_in_chinese(library):
    assert "battery" in await found(library, "B9")
    assert "vinegar" in await found(library, "removing limescale")
    assert "阳台" in await found(library, "猫粮在哪里")
    assert await refresh(library) == []


async def test_changed_and_deleted_files_are_never_given_out(library, folder):
    times = os.stat(folder / "mower.md")
    write(folder, {"mower.md": MOWER.replace("2033", "2044"), "new.txt": "The ladder is in the loft."})
    os.utime(folder / "mower.md", ns=(times.st_atime_ns, times.st_mtime_ns))
    (folder / "kitchen/kettle.MD").unlink()
    assert "ends" not in await found(library, "guarantee", 20)
    await refresh(library)
    everything = " ".join(hit.item.text for hit in await library.index.search("guarantee", 20))
    assert "2044" in everything and "ladder" in everything and "2033" not in everything and "2029" not in everything


async def test_a_file_removed_from_a_folder_stays_out_until_it_is_added_again(library, folder):
    await library.remove(str(folder / "mower.md"))
    await refresh(library)
    assert "mower" not in await found(library, "mower", 20)
    await library.add([str(folder)])
    await refresh(library)
    assert "mower" in await found(library, "mower")


async def test_another_embedding_model_indexes_everything_again(library, open_library):
    await refresh(chinese := open_library(language="zh-CN"))
    best = (await chinese.search("电池过热", 1))[0]
    assert "battery" in best.item.text and best.likeness > 0.3


@pytest.fixture
def site():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            status, headers, body = pages[self.path]
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    pages, asked = {}, []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", pages, asked
        server.shutdown()


async def test_a_page_is_fetched_again_and_outlasts_an_outage_but_not_its_removal(open_library, site, monkeypatch):
    monkeypatch.setattr(library_module, "PAGE_LASTS_S", -1)
    (url, pages, _), library = site, open_library()
    pages["/old"] = 301, {"Location": "/pool"}, b""
    await library.add([f"{url}/old"])
    html = {"Content-Type": "text/html; charset=gbk"}
    for page, expected in [
        ((200, html, "<p>泳池 opens at 6.".encode("gbk")), "泳池 opens at 6."),
        ((200, html, b"<p>It opens at 7."), "It opens at 7."),
        ((503, {}, b""), "It opens at 7."),
        ((404, {}, b""), ""),
    ]:
        pages["/pool"] = page
        await refresh(library)
        assert (await found(library, "opens", 5)).removeprefix("old\n") == expected


async def test_a_redirect_to_another_site_is_not_followed(open_library, site):
    (url, pages, asked), library = site, open_library()
    pages["/away"] = 302, {"Location": url.replace("127.0.0.1", "localhost") + "/other"}, b""
    await library.add([f"{url}/away"])
    assert "another site" in (await refresh(library))[0].problem and asked == ["/away"]

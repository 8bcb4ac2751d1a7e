import json
import re
import shutil
from contextlib import AsyncExitStack

import httpx2
import pytest
from playwright.async_api import async_playwright, expect
from websockets.asyncio.client import connect

from voiceagent.cli.serve import network_front_ends

PATIENCE_S = 60
# A toast lasts only seconds, which a busy machine can miss.
KEEP_TOASTS = """new MutationObserver((changes) => changes.filter(({ target }) => target.id === "toasts").forEach(
  ({ target }) => (target.dataset.told = `${target.dataset.told ?? ""}${target.textContent}\\n`),
)).observe(document, { childList: true, subtree: true })"""


class Console:
    """The real console, beside `talk`, which stands for the local microphone's room."""

    def __init__(self, talk, address, stack):
        self.talk, self.app, self.address, self._stack = talk, talk.app, address, stack
        self.origin, self.token = address.split("/?token=")
        self.bearer = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx2.AsyncClient(base_url=self.origin, headers=self.bearer, timeout=PATIENCE_S, trust_env=False)
        stack.push_async_callback(self.http.aclose)

    async def get(self, path):
        return (await self.http.get(f"/api/{path}")).raise_for_status().json()

    async def post(self, path, room="api", **body):
        return await self.http.post(f"/api/rooms/{room}/{path}", json=body)

    async def say(self, text, room="api"):
        return (await self.post("say", room, text=text)).raise_for_status().json()

    async def socket(self, **options):
        """A connected socket, and the ID of its room."""
        url = f"{self.origin.replace('http', 'ws')}/api/socket"
        options = {"additional_headers": self.bearer, "proxy": None, "close_timeout": 0.1, **options}
        socket = await self._stack.enter_async_context(connect(url, **options))
        return socket, json.loads(await socket.recv())["room"]


@pytest.fixture
async def serve(start, capsys):
    async with AsyncExitStack() as stack:

        async def serve(**settings):
            talk = await start(**{"console.port": 0, **settings})
            await stack.enter_async_context(network_front_ends(talk.app, as_json=True))
            return Console(talk, re.search(r"Console: (\S+)", capsys.readouterr().err)[1], stack)

        yield serve


@pytest.fixture
async def console(serve):
    return await serve()


@pytest.fixture
async def browse(serve):
    """Opens an address in real Chromium. Any script error or breach of the page's policy fails the test."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE_S * 1000)
    errors = []
    async with async_playwright() as playwright, AsyncExitStack() as stack:

        async def browse(address, microphone=None, **options):
            flags = ["--disable-audio-output", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
            if microphone:
                flags += ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
                flags += [f"--use-file-for-fake-audio-capture={microphone}%noloop"]
            browser = await stack.enter_async_context(
                await playwright.chromium.launch(executable_path=chromium, args=flags)
            )
            page = await (await browser.new_context(**options)).new_page()
            page.on("pageerror", errors.append)
            page.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))
            await page.add_init_script(KEEP_TOASTS)
            await page.goto(address)
            await expect(page.locator("#state")).to_have_text("Ready")
            return page

        yield browse
    assert errors == []

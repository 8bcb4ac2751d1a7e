import asyncio
import re
import socket
import ssl
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import httpx2
import pytest
from playwright.async_api import expect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.scripted_http import ScriptedHttp
from voiceagent.core.errors import UserError
from voiceagent.frontends.console import endpoint


async def described(console):
    paths = (await console.get("openapi.json"))["paths"]
    return {(method.upper(), path) for path, methods in paths.items() for method in methods}


async def test_every_route_needs_the_token_and_a_known_host_and_origin(console):
    routes = [("GET", "/?token=wrong"), *((m, re.sub(r"\{.*?\}", "api", p)) for m, p in await described(console))]
    faults = {401: {"Authorization": "Bearer wrong"}, 403: {"Origin": "http://other.test"}, 421: {"Host": "other.test"}}
    for status, headers in faults.items():
        for method, path in routes:
            assert (await console.http.request(method, path, headers=headers)).status_code == status, path
    for headers in ({}, console.bearer | faults[403], console.bearer | {"Origin": "null"}):
        with pytest.raises(InvalidStatus, match="403"):
            await console.socket(additional_headers=headers, subprotocols=["voiceagent", "wrong"])


async def test_only_the_bare_page_needs_no_token_and_a_cookie_is_none(console):
    cookie = {"Cookie": f"voiceagent-{console.origin.rpartition(':')[2]}={console.token}"}
    async with httpx2.AsyncClient(base_url=console.origin, trust_env=False) as browser:
        assert "set-cookie" not in (await browser.get(console.address)).headers
        assert "default-src 'none'" in (await browser.get("/")).headers["content-security-policy"]
        assert (await browser.get("/api/rooms", headers=cookie)).status_code == 401
        assert (await browser.get("/api/rooms", params={"token": console.token})).status_code == 401
    assert (console.app.config.data_dir / "console-token").stat().st_mode & 0o077 == 0


class _Neighbour(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.script.seen.append(f"{self.path} {self.headers}")
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


async def test_a_browser_stays_signed_in_and_another_server_on_the_host_learns_nothing(console, browse):
    page = await browse(console.address)
    assert page.url == f"{console.origin}/"
    await page.context.add_cookies(
        [{"name": "voiceagent-8484", "value": console.token, "url": console.origin, "httpOnly": True}]
    )
    await page.goto(f"{console.origin}/?token=wrong")
    tab = await page.context.new_page()
    for visit in (lambda: tab.goto(console.origin), tab.reload):
        await visit()
        await expect(tab.locator("#state")).to_have_text("Ready")
    with ScriptedHttp(_Neighbour, "/", 0) as neighbour:
        neighbour.seen = []
        await tab.goto(neighbour.url)
        assert await tab.evaluate("localStorage.length") == 0
    assert neighbour.seen and console.token not in "".join(neighbour.seen)
    assert await page.context.cookies() == []

    await page.goto(console.origin)
    await page.evaluate("localStorage.clear()")
    await page.reload()
    await expect(page.locator("#offline")).to_contain_text("Open the address that voiceagent printed")


async def test_bad_and_oversized_input_is_refused(console):
    async def endless():
        for _ in range(100):
            yield b" " * 1000

    say = "/api/rooms/api/say"
    for content, status in ((b"{", 400), (b'{"text": " "}', 400), (b"[" * 60_000, 400), (endless(), 413)):
        response = await console.http.post(say, content=content)
        assert response.status_code == status and response.json()["error"]
    response = await console.post("say", text="a" * 2001)
    assert (response.status_code, response.json()) == (
        400,
        {"error": "“text” is too long: the limit is 2,000 characters."},
    )
    half_a_character = rb'{"tool": "undo", "args": {"a": "\ud800"}}'
    assert (await console.http.post("/api/rooms/api/call", content=half_a_character)).status_code == 400
    assert (await console.post("say", "nowhere", text="hello")).status_code == 404
    for name in ("run.exe", ".hidden.txt", "a%5Cb.txt", "a%00.txt", "a" * 300 + ".txt", "..%2Fout.txt"):
        assert (await console.http.put(f"/api/documents/{name}", content=b"words")).status_code in (400, 405)
    assert (await console.http.put("/api/documents/big.txt", content=b" " * 20_000_001)).status_code == 413
    assert (await console.http.put("/api/documents/big.md", content=b" " * 10_000_001)).status_code == 413
    token_file = console.app.config.data_dir / "console-token"
    assert (await console.http.delete("/api/documents", params={"location": str(token_file)})).status_code == 404
    assert (await console.get("documents"))["documents"] == []

    browser, _ = await console.socket()
    await browser.send('{"type": "audio", "speaker": true, "microphone_rate": 3}')
    while "microphone_rate" not in await browser.recv():
        pass
    await browser.send(bytes(70_000))
    with pytest.raises(ConnectionClosed, match="1009"):
        await browser.recv()


@pytest.mark.parametrize("request_line", ["POST /api/rooms/api/say", "PUT /api/documents/a.txt"])
async def test_a_body_that_is_too_large_or_never_comes_is_not_waited_for(console, monkeypatch, request_line):
    monkeypatch.setattr(endpoint, "BODY_WAIT_S", 0.01)
    for length, status in ((30_000_000, b" 413 "), (10, b" 408 ")):
        reader, writer = await asyncio.open_connection("127.0.0.1", console.http.base_url.port)
        headers = f"Host: localhost\r\nAuthorization: Bearer {console.token}\r\nContent-Length: {length}"
        writer.write(f"{request_line} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert status in await reader.readline()
        writer.close()


async def test_a_mistaken_path_is_refused_in_json_and_a_body_may_have_a_bom_and_any_type(console):
    for method, path, status in (("GET", "/docs", 404), ("GET", "/redoc", 404), ("POST", "/api/devices", 405)):
        response = await console.http.request(method, path)
        assert response.status_code == status and "openapi.json" in response.json()["error"]
    body = '{"text": "turn on the desk lamp"}'.encode("utf-8-sig")
    as_curl_sends = {"Content-Type": "application/x-www-form-urlencoded"}
    assert (await console.http.post("/api/rooms/api/say", content=body, headers=as_curl_sends)).json()["changes"]


async def test_a_port_in_use_gives_way_and_the_token_stays(serve):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        first, second = await serve(**{"console.port": port}), await serve()
    assert not first.origin.endswith(f":{port}") and first.token == second.token
    assert await first.get("rooms")


async def test_its_own_certificate_can_be_trusted_and_a_bad_one_is_named(serve, tmp_path):
    console = await serve(**{"console.tls": True})
    trusting = ssl.create_default_context(cafile=console.app.config.data_dir / "console.pem")
    async with httpx2.AsyncClient(verify=trusting, trust_env=False) as client:
        assert (await client.get(console.address)).status_code == 200
    with pytest.raises(UserError, match="PEM files"):
        await serve(config='[console]\ntls = true\ncert_file = "config.toml"\nkey_file = "config.toml"')


async def test_the_description_and_the_manual_have_the_same_endpoints(console):
    manual = (Path(__file__).parents[2] / "docs" / "reference" / "console.md").read_text("utf-8")
    assert await described(console) == set(re.findall(r"`(GET|POST|PUT|PATCH|DELETE) ([^`?]+)", manual))
    schemas = (await console.get("openapi.json"))["components"]["schemas"]
    assert schemas["Words"]["properties"]["text"]["maxLength"] == 2000


def test_the_web_libraries_are_not_imported_until_a_console_opens():
    code = "import sys, voiceagent.app, voiceagent.cli.serve; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"fastapi", "prometheus_client"} & set(modules)

import re
import socket
import ssl
from pathlib import Path

import httpx2
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from voiceagent.errors import UserError
from voiceagent.frontends.console.routes import ENDPOINTS


async def test_every_route_needs_the_token_and_a_known_host_and_origin(console):
    routes = [("GET", "/"), ("GET", "/main.js"), *((e.method, re.sub(r"\{.*?\}", "api", e.path)) for e in ENDPOINTS)]
    faults = {401: {"Authorization": "Bearer wrong"}, 403: {"Origin": "http://other.test"}, 421: {"Host": "other.test"}}
    for status, headers in faults.items():
        for method, path in routes:
            assert (await console.http.request(method, path, headers=headers)).status_code == status, path
    for headers in ({}, console.bearer | faults[403], console.bearer | {"Origin": "null"}):
        with pytest.raises(InvalidStatus, match="403"):
            await console.socket(additional_headers=headers)


async def test_the_address_sets_a_cookie_that_only_its_own_pages_can_act_with(console):
    async with httpx2.AsyncClient(base_url=console.origin, trust_env=False) as browser:
        assert (await browser.get("/?token=wrong")).status_code == 401
        assert "HttpOnly" in (await browser.get(console.address)).headers["set-cookie"]
        assert "default-src 'none'" in (await browser.get("/")).headers["content-security-policy"]
        for origin, status in ((None, 403), ("http://127.0.0.1:1", 403), (console.origin, 200)):
            headers = {"Origin": origin} if origin else {}
            assert (await browser.post("/api/rooms/api/stop", headers=headers)).status_code == status
    assert (console.app.config.data_dir / "console-token").stat().st_mode & 0o077 == 0


async def test_bad_and_oversized_input_is_refused(console):
    async def endless():
        for _ in range(100):
            yield b" " * 1000

    say = "/api/rooms/api/say"
    for content, status in ((b"{", 400), (b'{"text": " "}', 400), (b"[" * 60_000, 400), (endless(), 413)):
        response = await console.http.post(say, content=content)
        assert response.status_code == status and response.json()["error"]
    assert (await console.post("say", text="a" * 2001)).status_code == 400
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


async def test_a_mistaken_path_is_refused_in_json_and_a_body_may_have_a_bom(console):
    for method, path, status in (("GET", "/api/nothing", 404), ("POST", "/api/devices", 405)):
        response = await console.http.request(method, path)
        assert response.status_code == status and "openapi.json" in response.json()["error"]
    body = '{"text": "turn on the desk lamp"}'.encode("utf-8-sig")
    assert (await console.http.post("/api/rooms/api/say", content=body)).json()["changes"]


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
        assert "Secure" in (await client.get(console.address)).headers["set-cookie"]
    with pytest.raises(UserError, match="PEM files"):
        await serve(config='[console]\ntls = true\ncert_file = "config.toml"\nkey_file = "config.toml"')


async def test_the_description_and_the_manual_have_every_endpoint(console):
    paths = (await console.get("openapi.json"))["paths"]
    manual = (Path(__file__).parents[2] / "docs" / "http-api.md").read_text("utf-8")
    described = [f"`{method.upper()} {path}" for path, methods in paths.items() for method in methods]
    assert len(described) == len(ENDPOINTS) and [one for one in described if one not in manual] == []
    body = paths["/api/rooms/{room}/say"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert body["properties"]["text"]["maxLength"] == 2000

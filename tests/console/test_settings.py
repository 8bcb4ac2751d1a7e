import asyncio
import json
import os
import socket
import stat
import sys
import tomllib
from contextlib import AsyncExitStack
from http.server import BaseHTTPRequestHandler

import httpx2
import pytest
from playwright.async_api import expect

from tests.support.hass_script import TOKEN, ScriptedHass
from tests.support.mosquitto import MOSQUITTO, Devices, Mosquitto
from tests.support.pages import told
from tests.support.scripted_http import ScriptedHttp
from voiceagent.cli.restart import LAUNCH, Launch
from voiceagent.cli.serve import network_front_ends
from voiceagent.core.config import default_config_path
from voiceagent.home import nearby

SECRETS = """
[home_assistant]
url = "http://127.0.0.1:9"
token = "hush-token"
[mqtt]
url = "mqtt://ann:hush-url@127.0.0.1:9"
password = "hush-password"
[[rooms]]
area = "Attic"
esphome = "127.0.0.1:9"
key = "hush-key"
[[calendars]]
name = "Family"
url = "http://127.0.0.1:9/hush-calendar.ics"
[news.feeds]
Sport = "http://127.0.0.1:9/?hush-feed"
"""
GUARDED = '[safety]\npin = "2580"\n[devices."Front Door"]\ndeny = true\n[devices."fan.*"]\nrisky = true\n'


class EmptyHub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)


class Settings:
    """A console whose restarts do not happen, so that its file can take many edits."""

    def __init__(self, console, launch):
        self.console, self.launch, self.path = console, launch, launch.file.path

    async def change(self, values=None, **edit):
        answer = await self.console.http.patch("/api/settings", json={"values": values or {}, **edit})
        self.launch.is_settled = True
        return answer

    async def refusal(self, values=None, **edit):
        before, answer = self.path.read_text(), await self.change(values, **edit)
        assert answer.is_error and self.path.read_text() == before
        return answer.json()["error"]

    @property
    def written(self):
        return tomllib.loads(self.path.read_text())


@pytest.fixture
def dead():
    """An address of the test's own, where nothing answers."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def settings(serve, tmp_path):
    async def settings(config="", **options):
        LAUNCH.set(launch := Launch(tmp_path / "config.toml", options))
        return Settings(await serve(config=config), launch)

    return settings


async def test_no_secret_is_shown_or_sent_to_a_new_address(settings, monkeypatch, dead):
    it = await settings()
    it.path.write_text(SECRETS + '[safety]\npin = "97531864"')
    shown = json.dumps(await it.console.get("settings"))
    assert "hush" not in shown and "97531864" not in shown and "Family" in shown
    it.path.write_text(SECRETS)
    new = f"http://{dead}"
    assert (await it.refusal({"home_assistant.url": new})).startswith("home_assistant.token: The stored one")
    assert (await it.refusal({"mqtt.url": dead})).startswith("mqtt.password: ")
    tried = await it.console.http.post("/api/settings/tests/home", json={"values": {"home_assistant.url": new}})
    assert tried.status_code == 400
    assert (await it.change({"home_assistant.url": None})).is_success
    assert "enter it again" in await it.refusal({"home_assistant.url": new})
    monkeypatch.setenv("HASS_TOKEN", "hush-variable")
    assert "HASS_TOKEN" in await it.refusal({"home_assistant.url": new, "home_assistant.token": "another"})
    assert (await it.change({"home_assistant.url": new, "home_assistant.token": "hush-variable"})).is_success
    monkeypatch.setenv("OPENAI_API_KEY", "hush-llm")
    assert (await it.refusal({"llm.server": new})).startswith("llm_key: ")
    assert (await it.change({"llm.server": new}, llm_key="hush-llm")).is_success
    assert "hush-llm" not in it.path.read_text()


@pytest.mark.parametrize(
    ("table", "key", "variable"), [("home_assistant", "token", "HASS_TOKEN"), ("mqtt", "password", "MQTT_PASSWORD")]
)
async def test_a_secret_from_the_environment_is_only_proof(settings, monkeypatch, dead, table, key, variable):
    it = await settings()
    it.path.write_text(SECRETS)
    monkeypatch.setenv(variable, "hush-variable")
    assert variable in await it.refusal({f"{table}.{key}": "another"})
    assert not (await it.change({f"{table}.{key}": "hush-variable"})).json()["restarting"]
    assert (await it.change({f"{table}.url": dead, f"{table}.{key}": "hush-variable"})).is_success
    assert it.written[table].keys() == {"url"}


async def test_testing_a_new_llm_server_sends_it_no_extra_body(settings, monkeypatch, dead):
    async def examine(check, config):
        return True, json.dumps(config.llm.extra_body)

    it = await settings()
    it.path.write_text('[llm]\nserver = "http://127.0.0.1:9"\nextra_body = {user = "hush"}\n')
    monkeypatch.setattr(it.launch, "examine", examine)
    for values, is_sent in ({}, True), ({"llm.server": f"http://{dead}"}, False):
        found = await it.console.http.post("/api/settings/tests/llm", json={"values": values})
        assert ("hush" in found.json()["text"]) is is_sent


async def test_a_trial_that_was_killed_goes_on_at_the_next_start(tmp_path, dead):
    good = f'[console]\nport = 0\n[recognition]\nserver = "tcp://{dead}"\n'
    (path := tmp_path / "house.toml").write_text(good + '[voice]\nname = "en_US-nobody-low"\n')
    (tmp_path / "house.toml.last-good").write_text(good)
    async with AsyncExitStack() as stack:
        program = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "voiceagent", "serve", "--llm", "off", "--config", path),
            stdout=asyncio.subprocess.PIPE,
            env=os.environ | {"HF_ENDPOINT": stack.enter_context(ScriptedHttp(EmptyHub)).url},
        )
        stack.push_async_callback(program.wait)
        stack.callback(program.terminate)
        assert b"Console: " in await asyncio.wait_for(program.stdout.readline(), 60)
        assert path.read_text() == good


async def test_home_assistant_is_tested_before_anything_is_written(settings):
    it = await settings('area = "Kitchen"')
    async with ScriptedHass() as hass:
        for token, is_well in ("a-wrong-token", False), (TOKEN, True):
            values = {"home_assistant.url": hass.url.removeprefix("http://"), "home_assistant.token": token}
            found = (await it.console.http.post("/api/settings/tests/home", json={"values": values})).json()
            assert found["ok"] is is_well and token not in found["text"]
        assert it.written == {"area": "Kitchen"}
        assert (await it.change(values)).is_success
        assert it.written["home_assistant"] == {"url": hass.url, "token": TOKEN}


async def test_bad_values_paths_and_overridden_keys_are_refused_by_field(settings, monkeypatch):
    it = await settings("# Ours\n", language="en")
    monkeypatch.setenv("VOICEAGENT_WAKE__ENABLED", "true")
    assert (await it.console.get("settings"))["overridden"].keys() == {"language", "wake.enabled"}
    for key, value in [
        ("language", "de"),
        ("wake.enabled", False),
        ("safety.pin", "12"),
        ("voice.speed", 9),
        ("voice.name", "own.onnx"),
        ("voice.name", "de_DE-thorsten-medium"),
        ("wake.word", "own.tflite"),
        ("llm.model", "own.gguf"),
        ("llm.server", "somewhere"),
        ("console.host", "example.org"),
    ]:
        assert (await it.refusal({key: value})).startswith(f"{key}: ")
    assert (await it.refusal({"quiet_hours.start": "22:00"})).startswith("quiet_hours: Give both")
    assert (await it.refusal({"console.host": "0.0.0.0"})).startswith("console.tls: ")
    assert await it.refusal({"home.file": "own.yaml"})
    assert await it.refusal(add_calendar={"name": "Own", "file": "own.ics"})
    assert "somewhere else" in await it.refusal({"area": "Kitchen"}, version="1")
    assert (await it.change({"llm.server": "http://127.0.0.1:9", "llm.model": "own.gguf"})).is_success
    assert (await it.refusal({"llm.server": "embedded"})).startswith("llm.model: ")


async def test_entries_are_added_to_and_removed_from_lists(settings, dead):
    it = await settings()
    room, calendar = {"area": "Attic", "satellite": dead}, {"name": "Work", "url": f"http://{dead}/a.ics"}
    feed = {"name": "World news", "url": "http://127.0.0.1:9/rss"}
    assert (await it.change(add_room=room, add_calendar=calendar, add_feed=feed)).json()["restarting"]
    assert it.written == {"rooms": [room], "calendars": [calendar], "news": {"feeds": {feed["name"]: feed["url"]}}}
    for check, edit in ("rooms", {"add_room": room}), ("calendars", {"add_calendar": calendar}):
        assert (await it.console.http.post(f"/api/settings/tests/{check}", json=edit)).json()["ok"] is False
    assert "already" in await it.refusal(add_feed=feed)
    assert "44 characters" in await it.refusal(add_room={"area": "Den", "esphome": "127.0.0.1:9", "key": "short"})
    assert (await it.change(remove_room=0, remove_calendar=0, remove_feed=feed["name"])).is_success
    view = await it.console.get("settings")
    assert view["rooms"] == view["calendars"] == view["feeds"] == []
    it.path.write_text('[home]\nfile = "made-up.yaml"\n')
    assert "takes the place of calendars" in await it.refusal(add_calendar=calendar)


async def test_loosening_needs_the_pin_and_guessing_locks_out(settings):
    it = await settings(GUARDED)
    lock = next(device.id for device in it.console.app.home.devices.values() if device.kind == "lock")
    for edit in (
        {"values": {"safety.pin": None}},
        {"values": {"safety.pin": "1111"}},
        {"values": {"mqtt.url": "127.0.0.1:9"}},
        {"values": {"console.host": "0.0.0.0", "console.tls": True}},
        {"devices": {"Front Door": "ask"}},
        {"devices": {"fan.*": "usual"}},
        {"values": {"llm.server": "http://127.0.0.1:9"}},
        {"values": {"wake.enabled": False}},
        {"add_room": {"area": "Attic", "satellite": "127.0.0.1:9"}},
    ):
        assert (await it.refusal(**edit)).endswith("needs the PIN.")
    assert "simulated" in await it.refusal(devices={lock: "trust"}, pin="2580")
    it.path.write_text(GUARDED + '[mqtt]\nurl = "127.0.0.1:9"\n')
    assert (await it.refusal(devices={lock: "trust"})).endswith("needs the PIN.")
    assert (await it.change({"voice.speed": 1.2}, devices={lock: "ask"})).is_success
    assert (await it.change(devices={lock: "trust"}, pin="2580")).is_success
    assert it.written["devices"][lock] == {"risky": False}
    said = [await it.refusal({"safety.pin": None}, pin=pin) for pin in ("1111", "2222", "3333", "2580")]
    assert said[0] == "That is not the PIN." and "too many" in said[-1]


async def test_guessing_the_pin_as_the_new_one_tells_nothing(settings):
    it = await settings(GUARDED)
    assert await it.refusal({"safety.pin": "2580"}) == await it.refusal({"safety.pin": "2581"})


async def test_the_default_file_is_made_for_its_owner_alone(serve):
    LAUNCH.set(launch := Launch(None, {}))
    assert (await Settings(await serve(), launch).change({"area": "Kitchen"})).is_success
    path = default_config_path()
    assert path.read_text() == 'area = "Kitchen"\n' and stat.S_IMODE(path.stat().st_mode) == 0o600


async def test_a_port_that_stood_in_is_kept_even_once_the_usual_one_is_free(start, capsys):
    async def ports_of(app):
        async with network_front_ends(app, as_json=True), httpx2.AsyncClient(trust_env=False) as http:
            shown = httpx2.URL(capsys.readouterr().err.split("Console: ")[1].strip()).port
            kept = int((app.config.data_dir / "console-port").read_text().split()[1])
            assert (await http.get(f"http://127.0.0.1:{kept}/")).is_success
            return shown, kept

    with socket.create_server(("127.0.0.1", 0)) as taken:
        usual = taken.getsockname()[1]
        app = (await start(**{"console.port": usual})).app
        first, second = await ports_of(app), await ports_of(app)
    assert first == second and usual not in first
    assert await ports_of(app) == (usual, first[1])


async def test_the_invitation_the_search_and_the_phone(settings, browse, monkeypatch, dead):
    searches = []

    async def find_nearby():
        searches.append(True)
        return [nearby.Found("mqtt", "<b>Attic</b>", f"mqtt://{dead}", "127.0.0.1")]

    monkeypatch.setattr(nearby, "find_nearby", find_nearby)
    monkeypatch.setattr("voiceagent.frontends.console.api_settings._own_address", lambda _: "127.0.0.1")
    it = await settings(language="en", **{"llm.server": "off"})
    page = await browse(it.console.address, viewport={"width": 390, "height": 600})
    await page.get_by_role("button", name="Not now").click()
    await expect(page.get_by_text("This is a demo home")).to_be_hidden()
    await page.evaluate("location.hash = 'settings'")
    section = page.locator("details[open]")
    await page.locator("summary", has_text="Home").click()
    assert not searches
    await section.get_by_role("button", name="Search my network").click()
    await page.get_by_role("button", name=f"mqtt://{dead} · <b>Attic</b>").click()
    await section.get_by_role("button", name="Test and connect").click()
    await expect(section.get_by_role("button", name="Save anyway")).to_be_visible()
    await expect(section.get_by_text("The test failed")).to_be_in_viewport(ratio=0.9)
    assert "Errno" not in await section.text_content()

    await page.locator("summary", has_text="Language and voice").click()
    await expect(section.get_by_label("Language")).to_be_disabled()
    await expect(section).to_contain_text("Set by an option of the command")
    await page.locator("summary", has_text="Language model").click()
    await expect(section).to_contain_text("Start it without that")
    await expect(section.get_by_role("button")).to_have_count(0)
    await page.locator("summary", has_text="News feeds").click()
    await section.get_by_label("Name of the feed").fill("World news")
    await section.get_by_label("Address of the feed").fill("nowhere")
    await section.get_by_role("button", name="Add").click()
    await expect(section.get_by_label("Address of the feed")).to_be_focused()
    await expect(section).to_contain_text("Use the URL of an RSS or Atom feed")

    await page.locator("summary", has_text="Phone").click()
    it.path.write_text("# Edited by hand meanwhile\n")
    await section.get_by_role("button", name="Let phones in").click()
    await told(page, "changed somewhere else")
    await section.get_by_role("button", name="Let phones in").click()
    await expect(section.get_by_role("img", name="QR code")).to_be_visible()
    await expect(section.locator(".address")).to_have_text(it.console.address.replace("http", "https"))
    assert it.written == {"console": {"host": "0.0.0.0", "tls": True}} and "by hand" in it.path.read_text()


@pytest.mark.skipif(not MOSQUITTO, reason="Mosquitto is not installed")
async def test_from_the_demo_to_a_real_home_through_restarts_of_the_real_program(browse, tmp_path, dead):
    async with AsyncExitStack() as stack:
        broker = stack.enter_context(Mosquitto(tmp_path))
        lamp = {"name": "Lamp", "command_topic": "lamp/set", "unique_id": "lamp"}
        lamp["device"] = {"identifiers": ["lamp"], "suggested_area": "Study"}
        stack.enter_context(Devices(broker)).retain("homeassistant/light/lamp/config", lamp)
        taken = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        # The recogniser is a server that is never asked, so that each start is quick.
        ours = f"# Our house\n[console]\nport = {taken.getsockname()[1]}  # often taken\n\n# Ears\n[recognition]\n"
        (path := tmp_path / "house.toml").write_text(ours := f'{ours}server = "tcp://{dead}"\n')
        program = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "voiceagent", "serve", "--llm", "off", "--config", path),
            stdout=asyncio.subprocess.PIPE,
            env=os.environ | {"HF_ENDPOINT": stack.enter_context(ScriptedHttp(EmptyHub)).url},
        )
        stack.push_async_callback(program.wait)
        stack.callback(program.terminate)
        page = await browse((await program.stdout.readline()).decode().split()[1])

        await page.get_by_role("link", name="Set up my home").click()
        await page.get_by_label("Connect to").select_option("mqtt")
        await page.get_by_label("Address of the broker").fill(broker.url)
        await page.get_by_role("button", name="Test and connect").click()
        await expect(page.get_by_label("This microphone’s room")).to_contain_text("Study")
        await told(page, "connected again")
        await page.get_by_role("button", name="Skip").click()
        await page.get_by_role("button", name="Hear it").click()
        await expect(page.locator("#setup .progress")).to_contain_text("sound")

        good = path.read_text()
        await page.get_by_label("Voice", exact=True).select_option("?")
        await page.get_by_label("Name of the voice").fill("en_US-nobody-low")
        await page.get_by_role("button", name="Finish").click()
        await expect(page.locator("#restart")).to_contain_text("the old ones are back")
        assert path.read_text() == good

        await page.evaluate("location.hash = 'settings'")
        await page.locator("summary", has_text="PIN").click()
        await page.get_by_label("New PIN").fill("2580")
        await page.get_by_label("The same again").fill("2580")
        await page.get_by_label("The same again").press("Enter")
        await page.get_by_role("button", name="Remove the PIN").click()
        await page.get_by_label("Present PIN").fill("1111")
        await page.keyboard.press("Enter")
        await expect(page.get_by_text("That is not the PIN.")).to_be_visible()
        await expect(page.locator("#state")).to_have_text("Ready")
        await expect(page.locator("#restart")).to_be_hidden()
        assert path.read_text() == f'{ours}\n[mqtt]\nurl = "{broker.url}"\n\n[safety]\npin = "2580"\n'
        assert program.returncode is None and not list(tmp_path.glob("*.last-good"))

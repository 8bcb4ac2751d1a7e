"""Reading announcements. The search itself is tested through `init`, in a network namespace."""

import random
import re

import pytest

from voiceagent.home.nearby import MAX_NAME, SERVICES, read_announcement

IP = "192.0.2.7"


def read(kind, ips=(IP,), host="box.local.", **txt):
    return read_announcement(f"_{kind}._tcp.local.", f"box._{kind}._tcp.local.", host, 8123, ips, txt)


@pytest.mark.parametrize(
    ("announced", "address", "local_name"),
    [
        ("https://home.example:444/", "https://home.example:444", ""),
        ("http://hub.local:8123", f"http://{IP}:8123", "hub.local"),
        ("http://elsewhere.example", f"http://{IP}:8123", "box.local"),
        ("https://hub.local@elsewhere.example", f"http://{IP}:8123", "box.local"),
        ("https://h\u043eme.example", f"http://{IP}:8123", "box.local"),
        (None, f"http://{IP}:8123", "box.local"),
    ],
)
def test_an_announced_url_is_used_only_for_its_certificate(announced, address, local_name):
    found = read("home-assistant", internal_url=announced)
    assert (found.address, found.local_name) == (address, local_name)


def test_only_a_neighbours_address_is_offered():
    assert read("mqtt", ["127.0.0.1", "0.0.0.0", "169.254.1.1", "224.0.0.1", "::1"]) is None
    assert read("mqtt", ["172.17.0.1", IP]).ip == IP
    assert read("esphomelib", host="elsewhere.example.").address == f"{IP}:8123"


def test_what_an_esphome_node_says_of_itself():
    assert read("esphomelib", platform="HOST").is_voice
    assert read("esphomelib", package_import_url="github://acme/voice-assistants/box.yaml").is_voice
    assert not read("esphomelib", project_name="Acme.Home Assistant Radio").is_voice
    assert not read("esphomelib", api_encryption_supported="Noise").needs_key  # it has no key yet


def test_any_announcement_gives_a_plain_name_and_address():
    rng = random.Random(1)
    parts = ["https://", "a", ".local", ".", "@", ":", "/", "80", "\x1b", "\n", "\u202e", "\x9b", " ", "灯" * 30, '"']

    def text():
        return "".join(rng.choices(parts, k=rng.randrange(6)))

    for _ in range(2000):
        txt = {key: text() for key in ("friendly_name", "internal_url", "platform")}
        found = read_announcement(rng.choice(list(SERVICES)), text(), text(), 1, [IP], txt)
        assert found.name.isprintable() and 0 < len(found.name) <= MAX_NAME
        assert re.fullmatch(r"(\w+://)?[\w.-]+(:\d+)?", found.address, re.ASCII)

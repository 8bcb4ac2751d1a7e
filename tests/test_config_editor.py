import random
import stat
import tomllib

import pytest

from voiceagent.core.config.editor import ConfigFile, edited, write_config

LAYOUTS = [
    "",
    '# Ours\narea = "Hall"  # by the door\n\n[voice]\nspeed = 1.1\n# Up\n[[rooms]]\narea = "A"\n\n# Ear\n[wake]\n',
    '# Ours\nvoice.speed = 1.1\nnews.feeds.Sport = "http://a"\n# Last\nrooms = [{ area = "Attic" }]',
    '# Ours\r\nvoice = { speed = 1.1 }\r\n[devices."Desk Lamp"]\r\n# Why\r\ndeny = true\r\n',
    '[devices.a]\ndeny = true\n# 1\n[[rooms]]\narea = "A"\n# 2\n[voice]\n[[rooms]]\narea = "B"\n[devices.b]\n# End\n',
]
KEYS = [("area",), ("voice", "speed"), ("voice", "name"), ("devices", "lock.a", "deny"), ("news", "feeds", "Sport")]


def comments(text):
    return [line.strip() for line in text.splitlines() if line.startswith("#")]


def test_only_the_edited_line_changes():
    assert edited(LAYOUTS[1], [(("area",), 'A "den"')]) == LAYOUTS[1].replace('"Hall"', r'"A \"den\""')


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_edits_of_any_layout_keep_the_comments(layout):
    for seed in range(12):
        chance, text = random.Random(seed), layout
        for _ in range(8):
            rooms = tomllib.loads(text).get("rooms", [])
            if chance.random() < 0.3:
                removes = rooms and chance.random() < 0.5
                change = (("rooms", 0), None) if removes else (("rooms", len(rooms)), {"area": "厨房"})
                text = edited(text, [change])
                assert tomllib.loads(text).get("rooms", []) == (rooms[1:] if removes else [*rooms, {"area": "厨房"}])
            else:
                path, value = chance.choice(KEYS), chance.choice([None, True, 1.5, "a\\b # ]"])
                text = edited(text, [(path, value)])
                found = tomllib.loads(text)
                for part in path:
                    found = (found or {}).get(part)
                assert found == value
            assert sorted(comments(text)) == sorted(comments(layout))


def test_a_link_stays_a_link_and_the_file_is_private(tmp_path):
    (link := tmp_path / "link.toml").symlink_to(real := tmp_path / "kept" / "real.toml")
    write_config(link, "# Ours\n")
    assert link.is_symlink() and real.read_text() == "# Ours\n" and stat.S_IMODE(real.stat().st_mode) == 0o600
    assert list(real.parent.iterdir()) == [real]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_save_keeps_the_line_ends_and_the_byte_order_mark(tmp_path, encoding, line_end):
    before = '# Zoë\narea = "Hall"  # by the door\n'.replace("\n", line_end)
    (path := tmp_path / "voiceagent.toml").write_bytes(before.encode(encoding))
    text = ConfigFile(path, {}).read()
    write_config(copy := tmp_path / "copy", text, like=path)
    write_config(path, edited(text, [(("language",), "en")]))
    assert copy.read_bytes() == before.encode(encoding)
    assert path.read_bytes() == f'{before}language = "en"{line_end}'.encode(encoding)

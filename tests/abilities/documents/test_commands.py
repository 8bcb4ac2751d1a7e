import json
import subprocess
import sys
from pathlib import Path

from tests.abilities.documents.papers import KETTLE, LOCKED_PDF, MOWER, pdf, write
from tests.support.talk import voiceagent


def test_add_list_search_and_remove(tmp_path):
    files = {"mower.md": MOWER, "kettle.md": KETTLE, "scan.pdf": pdf([]), "locked.pdf": LOCKED_PDF, "cat.gif": "x"}
    folder = write(tmp_path / "papers", files)
    added = voiceagent("docs", "add", "nowhere.md", folder)
    assert added.returncode == 1 and added.stdout.startswith("Added 2 documents")
    for said in ("nowhere.md: there is no such", "scan.pdf: it has no text", "locked.pdf: it is locked", "cat.gif"):
        assert said in added.stderr
    results = voiceagent("docs", "search", "--json", "-k", 2, stdin=b"blade jammed\n?\nvinegar\n").stdout.splitlines()
    blade, nothing, vinegar = map(json.loads, results)
    assert (len(blade), nothing, vinegar[0]["source"]) == (2, [], str(folder / "kettle.md"))
    assert blade[0]["text"] == "Code: B7; Meaning: The blade is jammed"
    assert "never added" in voiceagent("docs", "remove", "kettle.md", "other.md").stderr
    assert voiceagent("docs", "remove", "mower.md").returncode == 0
    listed = [json.loads(line) for line in voiceagent("docs", "list", "--json").stdout.splitlines()]
    assert {Path(one["source"]).name: one["passages"] for one in listed} == {
        "kettle.md": 2,
        "locked.pdf": 0,
        "scan.pdf": 0,
    }


def test_a_kill_while_writing_loses_nothing_that_was_acknowledged():
    script = Path(__file__).parents[3] / "scripts/kill_while_writing.py"
    assert subprocess.run([sys.executable, script, "3"], timeout=200).returncode == 0

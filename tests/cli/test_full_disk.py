import os
import subprocess
import sys

import pytest

from tests.support.talk import voiceagent


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_it_carries_on_when_its_output_has_no_room(tmp_path):
    options = ["--llm", "off", "--json", "--data-dir", str(tmp_path)]
    with open("/dev/full", "w") as full:
        command, lines = [sys.executable, "-m", "voiceagent", "chat", *options], "hello\nrice timer for 9 minutes\n"
        done = subprocess.run(command, input=lines, stdout=full, stderr=subprocess.PIPE, text=True, timeout=300)
    assert "No space left" in done.stderr
    assert "rice timer" in voiceagent("ask", "list timers", *options).stdout

"""A few cases of scripts/check_limits.py, which gives the command line too much under a cap on memory."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "scripts" / "check_limits.py"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("case", ["padded-line", "merges.yaml", "wide-cell.docx", "huge.mp3", "mqtt-state"])
def test_too_much_is_refused_with_its_limit(case):
    done = subprocess.run([sys.executable, SCRIPT, case], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    if not done.stdout:
        pytest.skip("Mosquitto is not installed")

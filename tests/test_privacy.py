import logging
import os
import subprocess
import sys

import voiceagent


def test_onnx_runtime_keeps_no_telemetry(tmp_path):
    """With telemetry on, it writes an identifier and a queue of reports to the user's cache folder."""
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    code = "import numpy, voiceagent.speech.vad as vad; vad.speech_probabilities(numpy.zeros(16000, 'float32'))"
    subprocess.run([sys.executable, "-c", code], env=env, check=True, timeout=120)
    assert list(tmp_path.iterdir()) == []


async def test_a_program_that_embeds_the_assistant_logs_no_secret(tmp_path, caplog):
    (tmp_path / "config.toml").write_text('[llm]\nserver = "off"\n[mqtt]\npassword = "correct-horse"')
    async with voiceagent.open_assistant(tmp_path / "config.toml"):
        try:
            raise ValueError("refused " + "correct" + "-horse")
        except ValueError:
            logging.getLogger("voiceagent.home").exception("Cannot log in with %s", "correct-horse")
        logging.getLogger("host").warning("Its own %s", "password=stays")
    assert "Cannot log in with ***" in caplog.text and "refused ***" in caplog.text
    assert "correct-horse" not in caplog.text and "password=stays" in caplog.text

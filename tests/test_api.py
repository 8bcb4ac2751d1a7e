import asyncio
import re
import subprocess
import sys
from pathlib import Path

import pytest

import voiceagent

DOCS = Path(__file__).parent.parent / "docs" / "reference"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True, timeout=120).stdout


@pytest.fixture
def config(tmp_path):
    (tmp_path / "config.toml").write_text('area = "Kitchen"\nllm.server = "off"')
    return tmp_path / "config.toml"


def test_the_documented_example_runs(tmp_path):
    (tmp_path / "config/voiceagent").mkdir(parents=True)
    (tmp_path / "config/voiceagent/voiceagent.toml").write_text('llm.server = "off"')
    first, second = python(examples("python.md", "python")[0]).splitlines()
    assert "'light.kitchen'" in first and "unlock" in second


def test_every_public_name_is_documented_and_importing_is_light():
    page = (DOCS / "python.md").read_text("utf-8")
    assert all(getattr(voiceagent, name) and f"| `{name}" in page for name in voiceagent.__all__)
    assert python("import sys; from voiceagent import tool, UserError; print('pydantic' in sys.modules)") == "False\n"


async def test_turns_announcements_and_closing(config):
    async with voiceagent.open_assistant(str(config)) as assistant:
        on, off = await asyncio.gather(assistant.ask("turn on the light"), assistant.ask("turn it off"))
        assert [answer.changes["light.kitchen"]["state"] for answer in (on, off)] == ["on", "off"]
        assert (on.route, on.awaiting, on.calls[0]["status"]) == ("command", None, "ok")
        assert (await assistant.ask("")).route == "none"
        assistant._session.announce("The kettle has boiled.")
    assert [text async for text in assistant.announcements()] == ["The kettle has boiled."]
    with pytest.raises(RuntimeError, match="closed"):
        await assistant.ask("turn on the light")


async def test_audio_as_a_file_or_as_samples(config, tmp_path):
    from tests.support.speech import spoken
    from voiceagent.core.audio import RATE, Resampler, to_pcm, write_wav

    write_wav(tmp_path / "on.wav", spoken("Turn on the kitchen light."), RATE)
    samples = to_pcm(Resampler(RATE, 48_000)(spoken("Turn off the kitchen light."), last=True))
    async with voiceagent.open_assistant(config) as assistant:
        assert (await assistant.ask_audio(tmp_path / "on.wav")).changes["light.kitchen"]["state"] == "on"
        assert (await assistant.ask_audio(samples, rate=48_000)).changes["light.kitchen"]["state"] == "off"
        for bad in (b"", b"odd", (tmp_path / "on.wav").read_bytes(), tmp_path / "missing.wav"):
            with pytest.raises(voiceagent.UserError):
                await assistant.ask_audio(bad)


async def test_a_missing_config_is_a_user_error(tmp_path):
    with pytest.raises(voiceagent.UserError, match="Check the path"):
        async with voiceagent.open_assistant(tmp_path / "missing.toml"):
            pass


async def test_the_first_example_of_the_tools_page(tmp_path):
    (tmp_path / "garden.py").write_text(examples("python.md", "python")[1])
    (tmp_path / "config.toml").write_text('llm.server = "off"\n' + examples("python.md", "toml")[0])
    async with voiceagent.open_assistant(tmp_path / "config.toml") as assistant:
        assert (
            await assistant.ask("Please water the roses for ten minutes")
        ).reply == "Watering the roses for 10 minutes."

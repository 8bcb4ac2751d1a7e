"""Checks of the store, the home, the models and the LLM. None of them moves a device or downloads anything."""

import asyncio
import os
import shutil
from contextlib import aclosing, closing
from pathlib import Path

from voiceagent import models
from voiceagent.audio import RATE, Resampler, Samples
from voiceagent.background import in_background
from voiceagent.config import Config
from voiceagent.errors import UserError
from voiceagent.home.connect import open_home
from voiceagent.language import Language
from voiceagent.llm.service import Llm, LlmUnavailable
from voiceagent.speech.choice import SIZES, chosen_recogniser, chosen_voice
from voiceagent.store.store import open_store

LEAST_FREE_BYTES = 100_000_000
LLM_WITHIN_S = 60


async def check_store(config: Config) -> str:
    """It makes none: that would settle where the key is kept, and stand in the way of a restore."""
    folder = config.data_dir
    free = _free_bytes(folder)
    if exists := await asyncio.to_thread(os.path.exists, folder / "store.db"):
        async with open_store(folder, use_keyring=config.store.keyring) as store:
            if await store.read("PRAGMA cipher_integrity_check"):
                raise UserError(f"The store in {folder} is damaged. Move that folder away, and restore a backup.")
    if free < LEAST_FREE_BYTES:
        raise UserError(f"Only {free / 1e6:.0f} MB are free for {folder}. Make room.")
    return f"{folder} {'is whole' if exists else 'has no store until the first start'}, with {free / 1e9:.1f} GB free."


def _free_bytes(folder: Path) -> int:
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.exists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise UserError(f"{nearest} is no folder that you can write to. Mend that, or choose another data_dir.")
    return shutil.disk_usage(nearest).free


async def check_home(config: Config) -> str:
    async with open_home(config) as home:
        if down := [link for link in home.links if not link.connected]:
            raise UserError(" ".join(link.problem or f"{link.name} does not answer. Check its URL." for link in down))
        if not home.devices:
            raise UserError("It is connected, but there are no devices. See docs/mqtt.md or docs/home-assistant.md.")
        if config.area and not home.find_area(config.area):
            raise UserError(f'There is no area "{config.area}". Choose from: {", ".join(home.areas) or "none"}.')
        kind = "The demo home" if home.demo else "A simulated home" if config.is_simulated else "Connected"
        return f"{kind}, with {len(home.devices)} devices in {len(home.areas)} areas."


async def spoken_test(config: Config) -> Samples:
    """A sentence in the assistant's voice, at the microphone's rate."""
    from voiceagent.speech.remote import RemoteVoice
    from voiceagent.speech.voice import Voice

    language = Language(config.language)
    if not config.voice.server:
        _require_cached(chosen_voice(config.voice, language))
    kind = RemoteVoice if config.voice.server else Voice
    with closing(await in_background(lambda: kind(config.voice, language))) as voice:
        return Resampler(voice.rate, RATE)(await voice.synthesise(language.say("general.sound_check")), last=True)


async def check_models(config: Config) -> str:
    from voiceagent.speech.recogniser import Recogniser
    from voiceagent.speech.remote import RemoteRecogniser

    if not config.recognition.server:
        stand_in = f"whisper-{config.recognition.model}"
        if not (config.recognition.model in SIZES and models.is_cached(stand_in)):
            _require_cached(chosen_recogniser(config.recognition, Language(config.language)))
    kind = RemoteRecogniser if config.recognition.server else Recogniser
    speech = await spoken_test(config)
    with closing(await in_background(lambda: kind(config.recognition, Language(config.language)))) as ears:
        heard = await ears.transcribe(speech)
    if not heard.text:
        raise UserError(f"The recogniser cannot hear the voice. Delete {models.cache_folder()}, and fetch both again.")
    return f"The voice spoke, and the recogniser heard “{heard.text}”"


async def check_llm(config: Config) -> str:
    if config.llm.server == "off":
        return "It is off. Commands need none."
    if config.llm.server == "embedded" and not (config.llm.model or "").lower().endswith(".gguf"):
        usual = models.FALLBACK_LLM if models.is_cached(models.FALLBACK_LLM) else models.DEFAULT_LLM
        _require_cached(config.llm.model or usual)
    try:
        async with Llm(config.llm) as llm, asyncio.timeout(LLM_WITHIN_S):
            async with aclosing(llm.stream([{"role": "user", "content": "Say hello."}], [])) as answer:
                await anext(answer, None)
            return f"{llm.description} answers."
    except LlmUnavailable as error:
        raise UserError(str(error)) from None
    except TimeoutError:
        raise UserError(f"No answer came in {LLM_WITHIN_S} s. Choose a smaller model, or use --llm off.") from None


def _require_cached(model: object) -> None:
    if isinstance(model, str) and not models.is_cached(model):
        raise UserError(f"{model} has not been downloaded, or is damaged. Run `voiceagent models`.")

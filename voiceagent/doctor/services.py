"""Checks of the store, the home, the models and the LLM. None of them moves a device or downloads anything."""

import asyncio
import os
import shutil
from contextlib import AsyncExitStack, aclosing, closing
from pathlib import Path

from voiceagent import models
from voiceagent.abilities.clock.tools import CLOCK_TOOLS
from voiceagent.abilities.devices.control import CONTROL_TOOLS
from voiceagent.abilities.devices.questions import QUESTION_TOOLS
from voiceagent.actions.executor import Executor
from voiceagent.actions.tool import Caller
from voiceagent.app import App
from voiceagent.core.audio import RATE, Resampler, Samples
from voiceagent.core.background import in_background
from voiceagent.core.config import Config, Deadlines, LlmEndpoint
from voiceagent.core.errors import UserError
from voiceagent.core.history import Conversation
from voiceagent.core.language import Language
from voiceagent.core.turn import DeadlineMissed, Turn
from voiceagent.dialogue.chat.llm_calls import LlmCalls
from voiceagent.dialogue.chat.llm_loop import NoAnswer, ask_llm, prompt_for
from voiceagent.dialogue.chat.prompt import Current
from voiceagent.home.connect import open_home
from voiceagent.home.device import UNKNOWN
from voiceagent.home.home import Home
from voiceagent.llm.service import Llm, LlmUnavailable
from voiceagent.llm.types import NoModel
from voiceagent.llm.written import END_OF_THOUGHT
from voiceagent.speech.choice import SIZES, chosen_recogniser, chosen_voice
from voiceagent.store.store import Store, open_store

LEAST_FREE_BYTES = 100_000_000
LLM_WITHIN_S = 60
SERVER_WITHIN_S = 120  # to load its model, read a whole prompt and take a few steps
NEEDS_A_TOOL = "Is the kitchen light on? Look it up."
NEEDS_NO_TOOL = "Say hello."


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
            fix = "See docs/reference/home.md."
            raise UserError(" ".join(["It is connected, but there are no devices.", *_mqtt_gaps(home), fix]))
        if config.area and not home.find_area(config.area):
            raise UserError(f'There is no area "{config.area}". Choose from: {", ".join(home.areas) or "none"}.')
        kind = "The demo home" if home.demo else "A simulated home" if config.is_simulated else "Connected"
        devices, areas = len(home.devices), len(home.areas)
        size = f"{devices} device{'s' * (devices != 1)} in {areas} area{'s' * (areas != 1)}"
        return " ".join([f"{kind}, with {size}.", *_mqtt_gaps(home)])


def _mqtt_gaps(home: Home) -> list[str]:
    """These are no faults, since most homes have a remote or a repeater."""
    link = next((link for link in home.links if link.name == "mqtt"), None)
    if link is None:
        return []
    from voiceagent.home.mqtt.backend import Mqtt

    assert isinstance(link.backend, Mqtt)
    gaps = []
    if left_out := link.backend.left_out():
        gaps.append(f"Nothing can be read or set on: {', '.join(left_out)}.")
    if silent := [one.name for one in link.devices.values() if one.kind == "climate" and one.state == UNKNOWN]:
        fix = "If that is so after each start, have them retain their state (`retain: true` in Zigbee2MQTT)."
        gaps.append(f"These thermostats have not reported yet: {', '.join(silent)}. {fix}")
    return gaps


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
    endpoints: list[tuple[str, LlmEndpoint, str]] = [("", config.llm, "OPENAI_API_KEY")]
    if config.llm.fallback and config.llm.fallback.server != "off":
        endpoints.append(("The fallback: ", config.llm.fallback, "LLM_FALLBACK_API_KEY"))
    findings, is_well = [], True
    for label, endpoint, key_name in endpoints:
        try:
            if endpoint.server == "embedded":
                findings.append(label + await _check_built_in(endpoint, config.language))
            else:
                findings.append(label + await _check_server(endpoint, key_name, config.language))
        except UserError as error:
            findings.append(f"{label}{error}")
            is_well = False
    if not is_well:
        raise UserError(" ".join(findings))
    return " ".join(findings)


async def _check_built_in(endpoint: LlmEndpoint, language: str) -> str:
    try:
        async with Llm(endpoint, language=language) as llm, asyncio.timeout(LLM_WITHIN_S):
            assert llm.built_in
            found, why = await llm.built_in.candidates()
            if not (endpoint.model or "").lower().endswith(".gguf"):
                _require_cached(found[0].name)
            engine = await llm.built_in.start()
            greeting = await engine.prompt([{"role": "user", "content": NEEDS_NO_TOOL}])
            async with aclosing(engine.write(greeting, 1)) as answer:
                await anext(answer, None)
            return f"{llm.description} answers. {why}".strip()
    except NoModel as error:
        return str(error)
    except LlmUnavailable as error:
        raise UserError(str(error)) from None
    except TimeoutError:
        raise UserError(f"No answer came in {LLM_WITHIN_S} s. Choose a smaller model, or use --llm off.") from None


async def _check_server(endpoint: LlmEndpoint, key_name: str, language: str) -> str:
    """Servers that answer a greeting still fail on tools, on a second step, or at the end of an answer."""
    turn = Turn(NEEDS_NO_TOOL if endpoint.tools is False else NEEDS_A_TOOL)
    turn.deadlines = Deadlines(first_token=SERVER_WITHIN_S * 1000)
    async with Llm(endpoint, key_name) as llm:
        try:
            async with asyncio.timeout(SERVER_WITHIN_S):
                said = await _rehearse(llm, turn, language)
        except (TimeoutError, DeadlineMissed):
            raise UserError(
                f"No answer came in {SERVER_WITHIN_S} s. Choose a smaller model, or use --llm off."
            ) from None
        except NoAnswer:
            raise UserError(f"{llm.description} came to no answer to a simple question. Try another model.") from None
        if END_OF_THOUGHT in said:
            raise UserError(f"{llm.description} sends its thoughts as its answer. Choose a model that does not think.")
        return f"{llm.description} answers{', and calls tools' if turn.calls else ''}."


async def _rehearse(llm: Llm, turn: Turn, language: str) -> str:
    """A turn in the demo home. Of the household's settings, it takes only the language."""
    demo = Config(language=language)
    async with open_home(demo) as home, AsyncExitStack() as stack:
        # The app is never started, and is there for its list of tools. So its store needs no database.
        app = App(demo, home, Store(Path(), database=None), None, stack)
        prompt = await prompt_for(llm, app.language, app.tools, home)
        # All are offered, but those that would need the store or the network are unknown here, and writes are denied.
        executor = Executor([*QUESTION_TOOLS, *CLOCK_TOOLS, *CONTROL_TOOLS], home, app.journal)
        stack.push_async_callback(executor.close)
        conversation = Conversation()
        calls = LlmCalls(executor, Caller(home, app.language, read_only=True), turn, conversation, asked=())
        async with aclosing(ask_llm(llm, turn, prompt, conversation, Current(turn.transcript), calls)) as pieces:
            return "".join([piece async for piece in pieces])


def _require_cached(model: object) -> None:
    if isinstance(model, str) and not models.is_cached(model):
        raise UserError(f"{model} has not been downloaded, or is damaged. Run `voiceagent models`.")

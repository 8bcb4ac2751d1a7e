"""Damaged models, in a copy of the cache: cut short, and with bytes changed at the same size and date."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from scripts.fault_scenarios.agent import Agent, Snapshot
from tests.support.llama import TINY
from tests.support.scripted_http import ScriptedHttp
from tests.support.speech import spoken
from voiceagent import models
from voiceagent.core.audio import RATE, write_wav

VOICE, EMBEDDER, RERANKER, WHISPER = "en_US-ljspeech-medium", "minilm-l6", "msmarco-minilm-l6", "whisper-base.en"


class Mirror(BaseHTTPRequestHandler):
    """Serves the files that its script names, and no others."""

    def do_GET(self) -> None:
        if (file := self.server.script.files.get(Path(self.path).name)) is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(file.read_bytes())

    def log_message(self, *_: object) -> None:
        pass


class Cache:
    def __init__(self, scene: Snapshot, *names: str) -> None:
        self._scene = scene
        self.folder = scene.folder / "models"
        for name in names:
            models.fetch(name)
            shutil.copytree(models.cache_folder() / name, self.folder / name)
        self._mirror = scene.enter_context(ScriptedHttp(Mirror))
        self.offer()

    def offer(self, name: str | None = None) -> None:
        """Let a model be downloaded. It must be one that is cached as it came, unconverted."""
        self._mirror.files = {file.name: file for file in (models.cache_folder() / name).iterdir()} if name else {}

    def start(self, *arguments: str) -> Agent:
        env = {"VOICEAGENT_MODELS": str(self.folder), "HF_ENDPOINT": self._mirror.url, "no_proxy": "127.0.0.1"}
        return self._scene.start(*arguments, env=env)

    def ask(self, *arguments: str, expected: str) -> str:
        """Gives the log."""
        agent = self.start("ask", *arguments)
        agent.answer(expected)
        assert agent.finish() == 0
        return agent.log

    def damage(self, pattern: str) -> Iterator[None]:
        """Each kind of damage in turn. The file is put back after each."""
        for harm in (_cut_short, _scribbled_on):
            (file,) = self.folder.glob(pattern)
            self._scene.note(f"{file.name} is{harm.__name__.replace('_', ' ')}")
            whole = file.read_bytes()
            _rewrite(file, harm(whole))
            yield
            with suppress(FileNotFoundError):
                _rewrite(file, whole)


def _cut_short(data: bytes) -> bytes:
    return data[: len(data) // 2]


def _scribbled_on(data: bytes) -> bytes:
    middle, count = len(data) // 2, len(data) // 100
    return data[:middle] + b"7" * count + data[middle + count :]


def _rewrite(file: Path, data: bytes) -> None:
    before = file.stat()
    file.write_bytes(data)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def _is_told(log: str, name: str) -> None:
    assert "damaged" in log and name in log, f"it did not say that {name} is damaged"


def recognition(scene: Snapshot) -> str:
    cache = Cache(scene, WHISPER, EMBEDDER)
    write_wav(clip := scene.folder / "clip.wav", spoken("Turn on the kitchen light."), RATE)
    hears = partial(cache.ask, f"@{clip}", expected="Kitchen Light is on")
    hears()
    for _ in cache.damage(".graphs/*/decoder.onnx"):
        _is_told(hears(), "decoder.onnx")
    for file in ("model.bin", "tokenizer.json"):
        for _ in cache.damage(f"{WHISPER}/{file}"):
            agent = cache.start("ask", f"@{clip}")
            assert agent.finish() == 1 and not agent.answer()["calls"], "it listened with a damaged model"
            _is_told(agent.log, WHISPER)
    return "Damaged graphs were made again. Damaged weights or words were named, and not listened with."


def voice(scene: Snapshot) -> str:
    cache = Cache(scene, VOICE, EMBEDDER)
    request = ("turn on the hall light", "--wav", str(scene.folder / "answer.wav"))
    for _ in cache.damage(f"{VOICE}/*.onnx.json"):
        agent = cache.start("ask", *request)
        assert agent.finish() == 1
        _is_told(agent.log, VOICE)
    cache.offer(VOICE)
    for _ in cache.damage(f"{VOICE}/*.onnx"):
        _is_told(cache.ask(*request, expected="is on"), VOICE)
    return "It was named, and fetched again once that was possible."


def embedding(scene: Snapshot) -> str:
    cache = Cache(scene, EMBEDDER)

    def chat() -> tuple[dict, str]:
        agent = cache.start("chat", "--area", "Kitchen")
        turn = agent.ask("I can hardly see a thing")
        agent.ask("turn on the hall light", "is on")
        agent.ask("remember that my locker number is 41", "41")
        agent.ask("what is my locker number?", "41")
        assert agent.finish() == 0
        return turn, agent.log

    usual = chat()[0]
    assert "light.kitchen" in usual["changes"], "the request was not understood with a whole model"
    for _ in cache.damage(".vectors/*"):
        turn = chat()[0]
        assert (turn["reply"], turn["reason"]) == (usual["reply"], usual["reason"]), "it went by damaged vectors"
    for _ in cache.damage(f"{EMBEDDER}/*.onnx"):
        _is_told(chat()[1], EMBEDDER)
    cache.offer(EMBEDDER)
    for _ in cache.damage(f"{EMBEDDER}/*.onnx"):
        assert chat()[0]["reply"] == usual["reply"]
    return "It was named, commands and memory worked without it, and it was fetched again once that was possible."


def reranking(scene: Snapshot) -> str:
    cache = Cache(scene, EMBEDDER, RERANKER)
    (paper := scene.folder / "boiler.txt").write_text("The boiler was last serviced in October by Smith and Sons.\n")
    assert cache.start("docs", "add", str(paper)).finish() == 0
    for _ in cache.damage(f"{RERANKER}/*.onnx"):
        agent = cache.start("chat")
        agent.ask("When was the boiler last serviced?")
        agent.ask("turn on the hall light", "is on")
        assert agent.finish() == 0
        _is_told(agent.log, RERANKER)
    cache.ask("When was the boiler last serviced?", expected="October")
    return "It was named, commands worked without it, and the documents were kept."


def llm(scene: Snapshot) -> str:
    cache = Cache(scene, EMBEDDER, TINY)
    for _ in cache.damage("*/*.gguf"):
        agent = cache.start("chat", "--llm", "embedded", "--llm-model", TINY)
        agent.ask("What is the capital of Italy?", "answer")
        agent.ask("turn on the hall light", "is on")
        assert agent.finish() == 0
        _is_told(agent.log, TINY)
    return "It was named and not run, and commands worked without it."


SCENARIOS = {f"model-{scenario.__name__}": scenario for scenario in (recognition, voice, embedding, reranking, llm)}

"""The built-in LLM: which model it runs, and the process that it runs in."""

import asyncio
import http.client
import json
import logging
import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from voiceagent import models
from voiceagent.config import LlmEndpoint
from voiceagent.errors import UserError
from voiceagent.llm.types import LlmUnavailable

LOAD_TIMEOUT_S = 180
HEALTH_TIMEOUT_S = 5
MAX_THREADS = 8
TINY_BYTES = 450_000_000
TINY_CONTEXT_TOKENS = 1024
CONTEXT_TOKENS = 6144

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LocalModel:
    name: str
    path: Path
    tools: bool
    tiny: bool
    context_tokens: int
    chat_template: str = ""  # in place of the file's own


def find_model(config: LlmEndpoint) -> LocalModel:
    """The model to run, downloaded if need be. This blocks."""
    if config.model and config.model.lower().endswith(".gguf"):
        path = Path(os.path.expanduser(config.model))
        if not os.path.isfile(path):
            raise LlmUnavailable(f"There is no model file {path}. Check llm.model or --llm-model.")
        name, tools = path.stem, False
    else:
        known = {name.lower(): name for name, model in models.manifest().items() if model.role == "llm"}
        if config.model and config.model.lower() not in known:
            raise LlmUnavailable(
                f'There is no built-in model "{config.model}". Use {", ".join(known.values())} or the '
                "path of a .gguf file; for a model on a server, also give --llm URL."
            )
        try:
            name = known[config.model.lower()] if config.model else _default_or_fallback()
            path, tools = models.fetch(name), models.manifest()[name].tools
        except UserError as error:
            raise LlmUnavailable(f"The built-in LLM has no model. {error}") from None
    # A setting meant for the default model must not hand tools to its stand-in.
    stands_in = config.model is None and name == models.FALLBACK_LLM
    if config.tools is not None and not stands_in:
        tools = config.tools
    tiny = not tools and path.stat().st_size < TINY_BYTES
    return LocalModel(name, path, tools, tiny, TINY_CONTEXT_TOKENS if tiny else config.context_tokens or CONTEXT_TOKENS)


def _default_or_fallback() -> str:
    default, fallback = models.DEFAULT_LLM, models.FALLBACK_LLM
    if models.is_cached(default):
        return default
    problem = f"The default LLM, {default}, is not in the cache."
    if not models.is_cached(fallback):
        try:
            models.fetch(default)
            return default
        except models.ModelUnavailable as error:
            problem = str(error)
    log.warning(
        "%s Using %s for chat only: it cannot act, and is often wrong. `voiceagent models` tries the default again.",
        problem,
        fallback,
    )
    return fallback


class EmbeddedServer:
    """llama.cpp in a child process, so that its crash leaves voice control running."""

    def __init__(self, model: LocalModel) -> None:
        self.key = secrets.token_urlsafe(24)
        self._model = model
        self._address = ""
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - closed by stop()
        private = ("LLAMA_", "LLM_", "OPENAI_", "HASS_", "MQTT_")
        environment = {name: value for name, value in os.environ.items() if not name.startswith(private)}
        # OpenMP's threads spin for milliseconds by default, on cores that Whisper and Piper need.
        environment.setdefault("GOMP_SPINCOUNT", "3000")
        environment.setdefault("KMP_BLOCKTIME", "0")
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("child.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=environment,
            # In a group of its own, it does not get the terminal's Ctrl-C.
            process_group=0 if os.name == "posix" else None,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    async def load(self) -> str:
        """Load the model, and return the base URL."""
        try:
            address = await asyncio.wait_for(asyncio.to_thread(self._handshake), LOAD_TIMEOUT_S)
        except TimeoutError:
            raise LlmUnavailable(
                f"{self._model.name} did not load within {LOAD_TIMEOUT_S} s. Choose a smaller model with --llm-model."
            ) from None
        if not address.startswith("http://127.0.0.1:"):
            raise LlmUnavailable(
                f"llama.cpp could not load {self._model.path} ({self._complaint()}). Check that it is a whole GGUF "
                "chat model that fits in memory, or use --llm URL or --llm off."
            )
        self._address = address.removeprefix("http://")
        return f"{address}/v1"

    def stop_if_stuck(self) -> None:
        """This blocks. A model that is only slow still answers here, and so keeps what it has read."""
        try:
            with closing(http.client.HTTPConnection(self._address, timeout=HEALTH_TIMEOUT_S)) as connection:
                connection.request("GET", "/health")
                connection.getresponse().close()
        except (OSError, http.client.HTTPException):
            log.warning("The built-in LLM has stopped answering, so it is started again.")
            self.stop()

    def stop(self) -> None:
        self._process.kill()  # it has nothing to save
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        for file in (self._process.stdin, self._process.stdout, self._errors):
            if file:
                with suppress(OSError):
                    file.close()

    def _handshake(self) -> str:
        settings = {
            "model": str(self._model.path),
            "key": self.key,
            "context_tokens": self._model.context_tokens,
            "chat_template": self._model.chat_template,
            "threads": _threads(),
        }
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(json.dumps(settings).encode() + b"\n")
            self._process.stdin.flush()
            return self._process.stdout.readline().decode().strip()
        except (OSError, ValueError):  # it died, or was stopped
            return ""

    def _complaint(self) -> str:
        self._errors.seek(0)
        lines = self._errors.read(20_000).decode(errors="replace").strip().splitlines()
        log.debug("llama.cpp said:\n%s", "\n".join(lines))
        if not lines:
            return "it stopped without a word"
        return (lines[-1] if lines[0].startswith("Traceback") else lines[0].split(" E ", 1)[-1])[:200]


def _threads() -> int:
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 2
    # Past four, half of the CPUs are likely to be hyperthreads or slow cores, which hold the rest back.
    return min(max(min(cpus, 4), cpus // 2), MAX_THREADS)

"""The LLM as the rest of the program sees it: started on first need, and started again after a failure."""

import asyncio
import logging
import os
import time
from collections import deque
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, Any, Self

from voiceagent.background import in_background
from voiceagent.config import LlmConfig, LlmEndpoint
from voiceagent.llm.types import Delta, LlmUnavailable, Message, OutOfTokens, ToolSchema, Usage
from voiceagent.masking import keep_secret

if TYPE_CHECKING:
    from voiceagent.llm.client import ChatClient
    from voiceagent.llm.embedded import EmbeddedServer, LocalModel

__all__ = ["Llm", "LlmUnavailable"]

log = logging.getLogger(__name__)

SERVER_CONTEXT_TOKENS = 20_000
REST_S = 60  # after a failure, the second endpoint goes first for this long
IDLE_AFTER_S = 1.0
MAX_STARTS = 3  # in any one period
START_PERIOD_S = 60
TINY_MAX_TOKENS = 100
READ_AHEAD_TOKENS = 16  # the least that some servers take
# A tiny model's second-best guess is usually nonsense, so it never gambles.
TINY_SAMPLING = {"temperature": 0}
EMBEDDED_SAMPLING = {"temperature": 0.3, "top_k": 20, "top_p": 0.8}


class Llm:
    def __init__(self, config: LlmEndpoint, key_name: str = "OPENAI_API_KEY") -> None:
        self.usage: deque[Usage] = deque(maxlen=100)  # of the last requests, where the server reports on its cache
        self.persona = ""  # ends the system message
        self._config = config
        self._key_name = key_name
        second = config.fallback if isinstance(config, LlmConfig) else None
        self._fallback = Llm(second, "LLM_FALLBACK_API_KEY") if second and second.server != "off" else None
        self._rests_until = 0.0
        self._may_be_stuck = False
        self._idle_work: set[asyncio.Task[None]] = set()
        self._embedded = config.server == "embedded"
        self._model_name = config.model
        self._local: LocalModel | None = None
        self._server: EmbeddedServer | None = None
        self._client: ChatClient | None = None
        self._finding: asyncio.Future[LocalModel] | None = None
        self._starting: asyncio.Task[None] | None = None
        self._attempts: list[float] = []
        self._failure = "The built-in LLM keeps stopping. Check that there is enough free memory."

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.make_way()
        await self.finish_idle_work()
        if self._fallback:
            await self._fallback.__aexit__()
        if self._starting:
            self._starting.cancel()
            await asyncio.wait([self._starting])
        await self._stop()

    @property
    def description(self) -> str:
        """The model's name, as far as it is known yet."""
        if self._config.server == "off":
            return "off"
        if self._local:
            return self._local.name + ("" if self._local.tools else " (chat only)")
        return self._model_name or ("built-in" if self._embedded else "the server's first model")

    @property
    def is_tiny(self) -> bool:
        """Whether the model needs the simplest of prompts. Like the sizes below, it is known once started."""
        return bool(self._local and self._local.tiny)

    @property
    def max_tokens(self) -> int:
        return min(self._config.max_tokens, TINY_MAX_TOKENS if self.is_tiny else self._context_tokens // 3)

    @property
    def prompt_tokens(self) -> int:
        """The room for the prompt."""
        return self._context_tokens - self.max_tokens

    @property
    def history_tokens(self) -> int:
        return self._config.history_tokens

    @property
    def _context_tokens(self) -> int:
        if self._local:
            return self._local.context_tokens
        return self._config.context_tokens or SERVER_CONTEXT_TOKENS + self._config.max_tokens * 2

    @property
    def endpoints(self) -> list["Llm"]:
        """This one and its fallback, in the order to try them."""
        both = [self, self._fallback] if self._fallback else [self]
        return sorted(both, key=lambda llm: time.monotonic() < llm._rests_until)

    def note_failure(self) -> None:
        self._rests_until = time.monotonic() + REST_S
        self._may_be_stuck = True

    def when_idle(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Run `work` between turns. It is cancelled by the next turn in any room, and not run again."""

        async def run() -> None:
            await asyncio.sleep(IDLE_AFTER_S)
            try:
                await work()
            except Exception:
                log.exception("Work between turns failed")

        task = asyncio.create_task(run())
        self._idle_work.add(task)
        task.add_done_callback(self._idle_work.discard)

    def make_way(self) -> None:
        """A turn has begun. A local server answers one request at a time, and shares the CPU with speech."""
        for task in self._idle_work:
            task.cancel()

    async def finish_idle_work(self) -> None:
        if self._idle_work:
            await asyncio.wait(self._idle_work)

    async def can_use_tools(self) -> bool:
        """Starts nothing, but may have to download the built-in model to know which one it is."""
        if self._embedded:
            return (await self._find_model()).tools
        return self._config.server != "off" and self._config.tools is not False

    async def start(self) -> None:
        """Return once the LLM can answer. A caller that is cancelled leaves the start running for the next."""
        if self._config.server == "off":
            raise LlmUnavailable("The LLM is off. Turn it on with --llm embedded or --llm URL.")
        if self._may_be_stuck and self._server and self._client:
            await in_background(self._server.stop_if_stuck)
        self._may_be_stuck = False
        if self._starting is None or self._starting.done():
            if self._client and (self._server is None or self._server.running):
                return
            if self._embedded:
                await self._find_model()
            if self._starting is None or self._starting.done():  # another caller may have begun meanwhile
                self._count_attempt()
                self._starting = asyncio.create_task(self._start())
                self._starting.add_done_callback(self._keep_reason)
        await asyncio.shield(self._starting)

    async def stream(
        self, messages: list[Message], tools: list[ToolSchema], *, max_tokens: int | None = None
    ) -> AsyncGenerator[Delta, None]:
        """One answer from the model. Close it (`aclosing`) to stop the model."""
        await self.start()
        assert self._client and self._model_name
        # A server knows best how to sample its own models, and some refuse to be told.
        options: dict[str, Any] = TINY_SAMPLING if self.is_tiny else EMBEDDED_SAMPLING if self._embedded else {}
        options = options | self._config.extra_body
        deltas = self._client.stream(self._model_name, messages, tools, max_tokens or self.max_tokens, options)
        async with aclosing(deltas):
            async for delta in deltas:
                yield delta

    async def read_ahead(self, messages: list[Message], tools: list[ToolSchema]) -> None:
        """Put a prompt into the server's cache."""
        with suppress(OutOfTokens):
            async with aclosing(self.stream(messages, tools, max_tokens=READ_AHEAD_TOKENS)) as deltas:
                await anext(deltas, None)

    def _note_usage(self, usage: Usage) -> None:
        log.debug("%s of the prompt's %s tokens were in the server's cache", usage.cached_tokens, usage.prompt_tokens)
        self.usage.append(usage)

    def _count_attempt(self) -> None:
        now = time.monotonic()
        self._attempts = [at for at in self._attempts if now - at < START_PERIOD_S]
        if len(self._attempts) >= MAX_STARTS:
            raise LlmUnavailable(f"{self._failure} It will be tried again within a minute.")
        self._attempts.append(now)

    def _keep_reason(self, attempt: "asyncio.Future[Any]") -> None:
        if not attempt.cancelled() and (error := attempt.exception()):
            self._failure = str(error)

    async def _find_model(self) -> "LocalModel":
        if self._finding is None or (self._finding.done() and self._finding.exception()):
            if self._finding:
                self._count_attempt()
            self._finding = in_background(lambda: _find_model(self._config))
            self._finding.add_done_callback(self._keep_reason)
        self._local = await asyncio.shield(self._finding)
        return self._local

    async def _start(self) -> None:
        await self._stop()
        try:
            if self._local:
                from voiceagent.llm.embedded import EmbeddedServer

                server = self._server = EmbeddedServer(self._local)
                in_background(_import_client)  # while the model loads
                url = await server.load()
                self._model_name = self._local.name
                self._client = await in_background(lambda: _import_client()(url, server.key, None, self._note_usage))
            else:
                key = os.environ.get(self._key_name, "").strip() or None
                keep_secret(key)
                url = self._config.server
                self._client = await in_background(lambda: _import_client()(url, key, self._key_name, self._note_usage))
                self._model_name = self._model_name or await self._client.first_model()
        except BaseException as error:
            await self._stop()
            if isinstance(error, OSError):
                raise LlmUnavailable(f"The LLM could not start: {error}. Check the free memory and disk.") from None
            raise

    async def _stop(self) -> None:
        server, client, self._server, self._client = self._server, self._client, None, None
        if server:
            await in_background(server.stop)
        if client:
            await client.close()


def _find_model(config: LlmEndpoint) -> "LocalModel":
    from voiceagent.llm.embedded import find_model

    return find_model(config)


def _import_client() -> "type[ChatClient]":
    from voiceagent.llm.client import ChatClient

    return ChatClient

"""The LLM as the rest of the program sees it: started on first need, and started again after a failure."""

import asyncio
import os
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TYPE_CHECKING, Any, Self

from voiceagent.background import in_background
from voiceagent.config import LlmConfig
from voiceagent.llm.types import Delta, LlmUnavailable, Message, ToolSchema

if TYPE_CHECKING:
    from voiceagent.llm.client import ChatClient
    from voiceagent.llm.embedded import EmbeddedServer, LocalModel

__all__ = ["Llm", "LlmUnavailable"]

SERVER_CONTEXT_TOKENS = 8000
MAX_STARTS = 3  # in any one period
START_PERIOD_S = 60
TINY_MAX_TOKENS = 100
# A tiny model's second-best guess is usually nonsense, so it never gambles.
TINY_SAMPLING = {"temperature": 0}
EMBEDDED_SAMPLING = {"temperature": 0.3, "top_k": 20, "top_p": 0.8}


class Llm:
    def __init__(self, config: LlmConfig) -> None:
        self._config = config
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
        """Whether the model needs the simplest of prompts. Like the two sizes below, it is known once started."""
        return bool(self._local and self._local.tiny)

    @property
    def max_tokens(self) -> int:
        if self._local is None:
            return self._config.max_tokens
        return min(self._config.max_tokens, TINY_MAX_TOKENS if self.is_tiny else self._local.context_tokens // 3)

    @property
    def prompt_tokens(self) -> int:
        """The room for the prompt."""
        return self._local.context_tokens - self.max_tokens if self._local else SERVER_CONTEXT_TOKENS

    async def can_use_tools(self) -> bool:
        """Starts nothing, but may have to download the built-in model to know which one it is."""
        if self._embedded:
            return (await self._find_model()).tools
        return self._config.server != "off" and self._config.tools is not False

    async def start(self) -> None:
        """Return once the LLM can answer. A caller that is cancelled leaves the start running for the next."""
        if self._config.server == "off":
            raise LlmUnavailable("The LLM is off. Turn it on with --llm embedded or --llm URL.")
        if self._starting is None or self._starting.done():
            if self._client and (self._server is None or self._server.running):
                return
            if self._embedded:
                await self._find_model()
            if self._starting is None or self._starting.done():  # another caller may have begun meanwhile
                self._count_attempt()
                self._starting = asyncio.create_task(self._start())
                self._starting.add_done_callback(self._note_failure)
        await asyncio.shield(self._starting)

    async def stream(
        self, messages: list[Message], tools: list[ToolSchema], *, max_tokens: int | None = None
    ) -> AsyncGenerator[Delta, None]:
        """One answer from the model. Close it (`aclosing`) to stop the model."""
        await self.start()
        assert self._client and self._model_name
        # A server knows best how to sample its own models, and some refuse to be told.
        options: dict[str, Any] = TINY_SAMPLING if self.is_tiny else EMBEDDED_SAMPLING if self._embedded else {}
        deltas = self._client.stream(self._model_name, messages, tools, max_tokens or self.max_tokens, options)
        async with aclosing(deltas):
            async for delta in deltas:
                yield delta

    def _count_attempt(self) -> None:
        now = time.monotonic()
        self._attempts = [at for at in self._attempts if now - at < START_PERIOD_S]
        if len(self._attempts) >= MAX_STARTS:
            raise LlmUnavailable(f"{self._failure} It will be tried again within a minute.")
        self._attempts.append(now)

    def _note_failure(self, attempt: "asyncio.Future[Any]") -> None:
        if not attempt.cancelled() and (error := attempt.exception()):
            self._failure = str(error)

    async def _find_model(self) -> "LocalModel":
        if self._finding is None or (self._finding.done() and self._finding.exception()):
            if self._finding:
                self._count_attempt()
            self._finding = in_background(lambda: _find_model(self._config))
            self._finding.add_done_callback(self._note_failure)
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
                self._client = await in_background(lambda: _import_client()(url, server.key, embedded=True))
            else:
                key = os.environ.get("OPENAI_API_KEY", "").strip() or None
                self._client = await in_background(lambda: _import_client()(self._config.server, key))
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


def _find_model(config: LlmConfig) -> "LocalModel":
    from voiceagent.llm.embedded import find_model

    return find_model(config)


def _import_client() -> "type[ChatClient]":
    from voiceagent.llm.client import ChatClient

    return ChatClient

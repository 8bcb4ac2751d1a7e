"""Talks to the built-in llama.cpp in tokens, so that it is known what has been read and what will cost time."""

import asyncio
import json
import math
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from typing import Any, NamedTuple

import httpx2

from voiceagent.core.background import in_background
from voiceagent.llm.prefixes import Prefixes
from voiceagent.llm.types import LlmUnavailable, Message, Tokens

STEP_TOKENS = 4  # read at a time. A step cannot be broken off, and longer ones are hardly quicker for each token.
STEP_TIMEOUT_S = 30
HEALTH_TIMEOUT_S = 5
LAST_STEP_TOKENS = 16  # are read with the request to write
MAX_KNOWN = 200
# Work in the background takes the place of what was said, which must then be read again. So it waits this long:
QUIET_S = 3  # after other work
CONVERSATION_S = 25  # after any sign of a turn, to outlast the answer and the wait for the next question
_MARK = "\ue000"


class Piece(NamedTuple):
    text: str
    odds: Mapping[str, float]  # of the likeliest tokens here, before any bias, if `n_probs` is asked for


class Engine:
    """The server holds one prompt, and of a new one reads only what differs. Fixed prefixes come back from disk."""

    def __init__(self, url: str, key: str, prefixes: Prefixes, sampling: Mapping[str, Any]) -> None:
        self.prefixes = prefixes
        self.tokens_read = 0
        self.note: object = None  # its user's, about what is held
        self._held: Tokens = []
        self._known: dict[str, Tokens] = {}
        headers = {"Authorization": f"Bearer {key}"}
        # With no TLS on loopback, there is no need to spend time on loading certificates.
        self._http = httpx2.AsyncClient(
            base_url=url, headers=headers, timeout=STEP_TIMEOUT_S, trust_env=False, verify=False
        )
        self._sampling = {"temperature": 0, **sampling}
        self._busy = asyncio.Lock()
        self._last_step: asyncio.Task[Any] | None = None
        self._quiet_from = 0.0
        self._tasks: set[asyncio.Task[Any]] = set()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)
        await self._http.aclose()

    async def is_stuck(self) -> bool:
        """A model that is only slow still answers here."""
        try:
            await self._http.get("/health", timeout=HEALTH_TIMEOUT_S)
        except httpx2.HTTPError:
            return True
        return False

    def pause_background(self, seconds: float = CONVERSATION_S) -> None:
        self._quiet_from = max(self._quiet_from, time.monotonic() + seconds)

    async def prompt(self, messages: Sequence[Message], opening: str = "") -> Tokens:
        """In the model's own template, up to and with the `opening` of its answer."""
        return await self._tokens(await self._rendered(messages) + opening)

    async def start_of(self, messages: Sequence[Message], words: str = "") -> Tokens:
        """How any prompt begins in which the user goes on from `words`."""
        text = await self._rendered([*messages, {"role": "user", "content": words + _MARK}])
        return await self._tokens(text.rpartition(_MARK)[0])

    async def prefix(self, messages: Sequence[Message]) -> Tokens:
        """A start that never changes, and may be kept on disk. So it must hold nothing that anyone has said."""
        if (key := json.dumps(messages)) not in self._known:
            if len(self._known) >= MAX_KNOWN:
                self._known.clear()
            self._known[key] = await self.start_of(messages)
        return self._known[key]

    def holds(self, tokens: Tokens) -> bool:
        return not self._unread(tokens)

    async def read(self, tokens: Tokens) -> None:
        async with self._alone():
            await self._read(tokens)

    async def read_when_quiet(self, prefix: Tokens) -> None:
        """It gives way to any turn, and may then have to begin again."""
        while not await in_background(lambda: self.prefixes.has(prefix)):
            await asyncio.sleep(max(0, self._quiet_from - time.monotonic()))
            async with self._alone():
                while self._unread(prefix) and self._quiet_from <= time.monotonic():
                    await self._step(prefix)
                if not self._unread(prefix):
                    await self._save(prefix)
                    return

    async def write(self, tokens: Tokens, limit: int, **options: object) -> AsyncGenerator[Piece, None]:
        """The model writes on while its reader is busy. Close the generator to stop it."""
        pieces: asyncio.Queue[Piece | None] = asyncio.Queue(limit + 3)  # with room for the ending

        async def pump() -> None:
            async with self._alone():
                await self._read(tokens, leave=LAST_STEP_TOKENS)
                async with aclosing(self._stream(tokens, {"n_predict": limit, **options})) as stream:
                    async for piece in stream:
                        await pieces.put(piece)

        task = self._own(pump())
        task.add_done_callback(lambda _: pieces.put_nowait(None))
        try:
            while (piece := await pieces.get()) is not None:
                yield piece
            if task.cancelled():
                raise LlmUnavailable("The built-in LLM was stopped. Ask again.")
            task.result()
        finally:
            task.cancel()

    async def _stream(self, tokens: Tokens, options: dict[str, object]) -> AsyncGenerator[Piece, None]:
        body = self._sampling | options | {"prompt": tokens, "stream": True, "return_tokens": True}
        self.tokens_read += self._unread(tokens)
        self._held = [*tokens]
        with _explaining_errors():
            async with self._http.stream("POST", "/completion", json=body) as response:
                async for line in response.raise_for_status().aiter_lines():
                    self.pause_background(QUIET_S)
                    if line.startswith("data:"):
                        chunk = json.loads(line.removeprefix("data:"))
                        self._held += chunk["tokens"]
                        tops = [top for one in chunk.get("completion_probabilities", ()) for top in one["top_logprobs"]]
                        yield Piece(chunk["content"], {top["token"]: math.exp(top["logprob"]) for top in tops})
                        if chunk["stop"]:
                            return
            raise ValueError("the answer broke off")

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        """After the step that a cancelled reader left behind, or else outdated steps would queue up in the server."""
        async with self._busy:
            if self._last_step:
                await asyncio.wait([self._last_step])
            yield

    def _unread(self, tokens: Tokens) -> int:
        differing = (at for at, (held, token) in enumerate(zip(self._held, tokens, strict=False)) if held != token)
        return len(tokens) - next(differing, min(len(self._held), len(tokens)))

    async def _read(self, tokens: Tokens, leave: int = 0) -> None:
        prefix = max((known for known in self._known.values() if tokens[: len(known)] == known), key=len, default=[])
        if self._unread(prefix) and not await self._restore(prefix):
            await self._steps(prefix)
            await self._save(prefix)
        await self._steps(tokens, leave)

    async def _steps(self, tokens: Tokens, leave: int = 0) -> None:
        while self._unread(tokens) > leave:
            self.pause_background(QUIET_S)
            await self._step(tokens)

    async def _step(self, tokens: Tokens) -> None:
        unread = self._unread(tokens)
        self._held = tokens[: len(tokens) - unread + STEP_TOKENS]
        self.tokens_read += min(unread, STEP_TOKENS)
        self._last_step = self._own(self._post("/completion", prompt=self._held, n_predict=0))
        await asyncio.shield(self._last_step)

    async def _restore(self, prefix: Tokens) -> bool:
        if name := await in_background(lambda: self.prefixes.find(prefix)):
            self._held = []
            try:
                await self._post("/slots/0?action=restore", filename=name)
                self._held = [*prefix]
            except LlmUnavailable:  # another version of llama.cpp may have written it
                await in_background(lambda: self.prefixes.drop(prefix))
        return self._held == prefix

    async def _save(self, prefix: Tokens) -> None:
        if self._held == prefix:
            name = self.prefixes.unfinished(prefix)
            with suppress(LlmUnavailable, OSError):  # a full disk costs only time
                await self._post("/slots/0?action=save", filename=name)
                await in_background(lambda: self.prefixes.keep(prefix, name))

    async def _rendered(self, messages: Sequence[Message]) -> str:
        return str((await self._post("/apply-template", messages=messages))["prompt"])

    async def _tokens(self, text: str) -> Tokens:
        return list((await self._post("/tokenize", content=text, add_special=True))["tokens"])

    async def _post(self, path: str, **body: object) -> Any:
        with _explaining_errors():
            # Shielded, since the server goes on all the same, and a broken connection would have to be made anew.
            request = self._own(self._http.post(path, content=json.dumps(body)))
            return (await asyncio.shield(request)).raise_for_status().json()

    def _own(self, work: Any) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: task.cancelled() or task.exception())  # a fault matters only if it is awaited
        return task


@contextmanager
def _explaining_errors() -> Iterator[None]:
    try:
        yield
    except (httpx2.HTTPError, ValueError, KeyError, RuntimeError) as error:  # the last, once it is closed
        raise LlmUnavailable(
            f"The built-in LLM failed ({type(error).__name__}). Ask again; if it keeps failing, choose a smaller model."
        ) from None

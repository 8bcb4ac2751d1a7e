"""Streams from any OpenAI-compatible server. Slow to import: do so off the event loop."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx2
import openai

from voiceagent.llm.types import Delta, LlmUnavailable, Message, RequestedCall, ToolSchema

CONNECT_TIMEOUT_S = 5
LIST_TIMEOUT_S = 10
FIRST_DELTA_TIMEOUT_S = 600  # callers set their own, shorter deadline
STALL_TIMEOUT_S = 15
MAX_CHARS_PER_TOKEN = 20  # a server that ignores max_tokens is cut off here
MAX_CALLS = 32


@dataclass
class _PartialCall:
    index: int | None
    id: str | None
    name: str = ""
    arguments: str = ""


class ChatClient:
    def __init__(self, url: str, key: str | None, *, embedded: bool = False) -> None:
        self._key = key
        self._embedded = embedded
        self._limit_field = "max_tokens"
        try:
            address = httpx2.URL(url)
            if not address.host or not 0 < (address.port or 80) < 65536:
                raise ValueError("no host, or a bad port")
            if key and not (key.isascii() and key.isprintable()):
                raise LlmUnavailable("OPENAI_API_KEY holds characters that no key has. Copy the key again.")
            # A proxy cannot reach this machine's loopback, and must not see what is said to it.
            local = address.host in ("localhost", "127.0.0.1", "::1")
            self._openai = openai.AsyncOpenAI(
                base_url=url,
                api_key=key or "none",  # the client insists on one
                max_retries=0,
                timeout=httpx2.Timeout(FIRST_DELTA_TIMEOUT_S, connect=CONNECT_TIMEOUT_S),
                http_client=openai.DefaultAsyncHttpxClient(trust_env=not local),
            )
        except (httpx2.InvalidURL, ValueError, ImportError) as error:
            raise LlmUnavailable(
                f"The LLM's URL or proxy is not usable ({error}). Use a URL such as http://localhost:11434/v1."
            ) from None
        self._name = "The built-in LLM" if embedded else f"The LLM server at {address.netloc.decode()}"
        # These import more on first use.
        self._completions, self._models = self._openai.chat.completions, self._openai.models

    async def close(self) -> None:
        await self._openai.close()

    async def first_model(self) -> str:
        with self._explaining_errors():
            async with asyncio.timeout(LIST_TIMEOUT_S):
                listed = (await self._models.list()).data
            if not listed or not listed[0].id:
                raise LlmUnavailable(f"{self._name} lists no models. Load one there, or name one with --llm-model.")
            return str(listed[0].id)

    async def stream(
        self, model: str, messages: list[Message], tools: list[ToolSchema], max_tokens: int, options: dict[str, Any]
    ) -> AsyncGenerator[Delta, None]:
        """Closing the generator closes the connection, which is what stops the server."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + FIRST_DELTA_TIMEOUT_S
        calls: list[_PartialCall] = []
        room, finish = max_tokens * MAX_CHARS_PER_TOKEN, None
        request = {"model": model, "messages": messages, **({"tools": tools} if tools else {}), **options}
        with self._explaining_errors():
            async with asyncio.timeout_at(deadline):
                response = await self._open(request, max_tokens)
            async with response:
                while True:
                    # A timeout on reads would not do: a stalled server may still send keep-alives.
                    async with asyncio.timeout_at(deadline):
                        chunk = await anext(response, None)
                    if chunk is None:
                        break
                    if not chunk.choices:
                        continue
                    finish = chunk.choices[0].finish_reason or finish
                    delta = chunk.choices[0].delta
                    if not delta or not (delta.content or delta.tool_calls):
                        continue
                    text = str(delta.content or "")
                    room -= len(text) + sum(_add_to_call(calls, part) for part in delta.tool_calls or ())
                    if room < 0 or len(calls) > MAX_CALLS:
                        raise LlmUnavailable(f"{self._name} ran past the limit on its answer. Try another model.")
                    yield "" if calls else text
                    deadline = clock() + STALL_TIMEOUT_S
        if finish is None:
            raise LlmUnavailable(f"{self._name} broke off its answer. {self._fix('Check its URL and its log.')}")
        if calls and finish == "length":  # running only the calls that fitted would do half of what was asked
            raise LlmUnavailable(f"{self._name} ran out of room for its tool calls. Raise llm.max_tokens.")
        for call in calls:
            yield RequestedCall(call.name, call.arguments)

    async def _open(self, request: dict[str, Any], max_tokens: int) -> Any:
        try:
            # As extra_body, the prompt skips the client's slow walk over every message and schema.
            body = request | {self._limit_field: max_tokens}
            return await self._completions.create(model=request["model"], messages=[], stream=True, extra_body=body)
        except openai.BadRequestError as error:
            # OpenAI's newer models take only the new name, and some servers only the old.
            if self._limit_field != "max_tokens" or "max_completion_tokens" not in error.message:
                raise
            self._limit_field = "max_completion_tokens"
            return await self._open(request, max_tokens)

    def _fix(self, for_a_server: str) -> str:
        return "Ask again; if it keeps failing, choose a smaller model." if self._embedded else for_a_server

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except (TimeoutError, openai.APITimeoutError, httpx2.TimeoutException):
            problem, fix = "did not answer in time", "Check that it is running and not overloaded."
        except (openai.APIConnectionError, httpx2.HTTPError):
            problem, fix = "cannot be reached", "Check that it is running, and the URL in llm.server or --llm."
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            problem, fix = "refused the key" if self._key else "needs a key", "Put a valid one in OPENAI_API_KEY."
        except openai.NotFoundError as error:
            problem, fix = self._quote(error), "Check --llm-model, and that the URL ends as it should, often in /v1."
        except openai.BadRequestError as error:
            problem, fix = self._quote(error), "Check --llm-model. If the model has no tools, set llm.tools = false."
        except openai.APIError as error:
            problem, fix = self._quote(error), "Check its log or your quota, and ask again."
        except (ValueError, TypeError, AttributeError, LookupError):  # the client does not validate what it is sent
            problem, fix = "does not answer as OpenAI's API does", "Check the URL, which often ends in /v1."
        else:
            return
        raise LlmUnavailable(f"{self._name} {problem}. {self._fix(fix)}") from None

    def _quote(self, error: openai.APIError) -> str:
        said = str(error.body.get("message", error.message) if isinstance(error.body, dict) else error.message)
        said = said.replace(self._key, "***") if self._key else said
        said = "".join(char if char.isprintable() else " " for char in said[:200])
        return f'answered {getattr(error, "status_code", "with an error")}: "{said}"'


def _add_to_call(calls: list[_PartialCall], part: Any) -> int:
    """Add a piece to the call that it belongs to, and return its size. Some servers give all calls one index."""
    name = getattr(part.function, "name", None) or ""
    arguments = getattr(part.function, "arguments", None) or ""
    call = next((call for call in reversed(calls) if call.index == part.index), None)
    if call is None or (part.id != call.id if part.id and call.id else name and call.name and call.arguments):
        calls.append(call := _PartialCall(part.index, part.id))
    call.name = call.name or name
    call.arguments += arguments
    return max(len(arguments), 1)

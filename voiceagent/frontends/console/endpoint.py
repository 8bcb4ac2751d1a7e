"""What the endpoints share: the hub, and how bodies are read and answers written."""

import asyncio
from codecs import BOM_UTF8
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from functools import wraps
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict
from pydantic_core import ErrorDetails, from_json
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, HTTPConnection

from voiceagent.frontends.console.hub import Hub
from voiceagent.frontends.console.once import REQUEST_ID
from voiceagent.frontends.console.outbox import Json, encode

MAX_BODY_BYTES = 65_536
BODY_WAIT_S = 30  # for each piece


async def _hub(connection: HTTPConnection) -> Any:
    return connection.app.state.hub


AppHub = Annotated[Hub, Depends(_hub)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)


def problem_in(errors: Sequence[ErrorDetails]) -> str:
    return "; ".join(f"{'.'.join(map(str, e['loc'])).removeprefix('body.') or 'body'}: {e['msg']}" for e in errors[:5])


def json_response(content: Json, status: int = 200) -> Response:
    return Response(encode(content), status, media_type="application/json")


async def read_body(request: Request, limit: int) -> bytes:
    """FastAPI's own `max_body_size` refuses in plain text, without the limit, and waits for ever."""
    too_large = HTTPException(413, f"That is over the limit of {limit:,} bytes. Send less.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    content, stream = bytearray(), request.stream()
    try:
        while (piece := await asyncio.wait_for(anext(stream, None), BODY_WAIT_S)) is not None:
            content += piece
            if len(content) > limit:
                raise too_large
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "The rest of the request never came. Send it again.") from None
    return bytes(content)


class _JsonRequest(Request):
    async def body(self) -> bytes:
        self._content = await read_body(self, MAX_BODY_BYTES)
        return self._content

    async def json(self) -> Any:
        try:  # unlike the json module, this refuses half a character and deep nesting
            return from_json(self._content.removeprefix(BOM_UTF8))
        except ValueError as error:
            raise HTTPException(400, f"body: Invalid JSON: {error}") from None


class JsonRoute(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Awaitable[Json | Response]], **options: Any) -> None:
        @wraps(endpoint)
        async def encoded(**arguments: Any) -> Response:
            result = await endpoint(**arguments)  # a tool's data may hold what FastAPI's encoder fails on
            return result if isinstance(result, Response) else json_response(result)

        super().__init__(path, encoded, **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_as_json(request: Request) -> Response:
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"  # `curl -d` calls it a form
            REQUEST_ID.set(request.headers.get("idempotency-key"))
            return await handle(_JsonRequest(request.scope, request.receive))

        return handle_as_json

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
NOT_JSON = "The request is not valid JSON. Check its quotes, commas and brackets."
# By pydantic's type of error, or else by the first word of that.
_FAULTS = {
    "missing": "is missing",
    "extra_forbidden": "is not something that this request takes",
    "string_too_short": "needs at least {min_length:,} characters",
    "string_too_long": "is too long: the limit is {max_length:,} characters",
    "string_pattern_mismatch": "has characters that it cannot have, or the wrong number of them",
    "too_short": "needs at least {min_length:,} items",
    "too_long": "has too many items: the limit is {max_length:,}",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "union_tag_invalid": "must have one of these as its {discriminator}: {expected_tags}",
    "union_tag_not_found": "needs a {discriminator}",
    **dict.fromkeys(("literal", "enum"), "must be {expected}"),
    **dict.fromkeys(("float", "finite"), "must be a number"),
    **dict.fromkeys(("list", "tuple", "set"), "must be a list"),
    **dict.fromkeys(("dict", "model"), "must be a JSON object, in curly brackets"),
    "string": "must be text",
    "int": "must be a whole number",
    "bool": "must be true or false",
    "date": "must be a date, such as 2030-12-31",
    "time": "must be a time, such as 18:30",
    "datetime": "must be a date and a time, such as 2030-12-31T18:30",
    "url": "must be a web address",
}


async def _hub(connection: HTTPConnection) -> Any:
    return connection.app.state.hub


AppHub = Annotated[Hub, Depends(_hub)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)


def problem_in(errors: Sequence[ErrorDetails]) -> str:
    """In plain sentences."""
    return " ".join(dict.fromkeys(map(_in_words, errors[:5])))


def _in_words(error: ErrorDetails) -> str:
    kind, limits = error["type"], error.get("ctx", {})
    if kind == "json_invalid":
        return NOT_JSON
    if kind in ("value_error", "assertion_error"):  # a validator's own words
        said = str(limits.get("error", error["msg"])).rstrip(".")
        return f"{said[:1].upper()}{said[1:]}."
    path = error["loc"][1:] if error["loc"][:1] in (("body",), ("query",), ("path",)) else error["loc"]
    names = [part for part in path if isinstance(part, str)]
    what = f"“{names[-1][:60]}”" if names else "The request"
    if names and isinstance(path[-1], int):
        what = f"Item {path[-1] + 1} of {what}"
    if kind in ("string_too_short", "too_short") and limits["min_length"] == 1:
        return f"{what} cannot be empty."
    fault = _FAULTS.get(kind) or _FAULTS.get(kind.partition("_")[0], "is not valid")
    return f"{what} {fault.format_map(limits)}."


def json_response(content: Json, status: int = 200) -> Response:
    return Response(encode(content), status, media_type="application/json")


async def read_body(request: Request, limit: int) -> bytes:
    """FastAPI's own `max_body_size` refuses in plain text, without the limit, and waits for ever."""
    too_large = HTTPException(413, f"That is over the limit of {limit:,} bytes. Send less.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    content, stream = bytearray(), request.stream()
    try:
        while True:
            async with asyncio.timeout(BODY_WAIT_S):
                piece = await anext(stream, None)
            if piece is None:
                break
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
        except ValueError:
            raise HTTPException(400, NOT_JSON) from None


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

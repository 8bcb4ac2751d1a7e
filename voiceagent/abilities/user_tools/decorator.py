"""The decorator that users put on their functions. Their process imports it, so it must stay light."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar, overload

F = TypeVar("F", bound=Callable[..., Any])


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(*, effect: Literal["read", "write", "risky"] = ..., examples: Sequence[str] = ...) -> Callable[[F], F]: ...
def tool(function: Any = None, /, *, effect: str = "risky", examples: Sequence[str] = ()) -> Any:
    """Describe a function in a tools file. See docs/reference/python.md.

    `effect` is "read" (it changes nothing), "write" (it runs when asked for) or "risky" (it needs a yes first).
    `examples` are sentences that call it without the LLM, with parameters as slots: "water the {bed}".

    The assistant reads both from the file's text, so the function itself is left as it is.
    """
    return function or (lambda function: function)

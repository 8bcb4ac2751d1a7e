"""The process that renders templates: one JSON line in, one out. The kernel ends it if a template takes too long."""

import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from jinja2 import Template
from jinja2.sandbox import ImmutableSandboxedEnvironment

MAX_CPU_S = 0.25
MAX_MEMORY = 256 * 2**20
MAX_OUTPUT = 8192
_NO_DEFAULT = object()


def _or_default(convert: Callable[[Any], Any]) -> Callable[..., Any]:
    """Jinja's own `int` and `float` make 0 of nonsense, which would pass for a reading."""

    def converted(value: Any, default: Any = _NO_DEFAULT, base: int = 10) -> Any:
        try:
            return convert(value) if base == 10 else int(value, base)
        except Exception:
            if default is _NO_DEFAULT:
                raise
            return default

    return converted


def _round(value: Any, precision: int = 0, method: str = "common") -> float:
    rounded = _environment_round(float(value), precision, method)
    return float(rounded) if precision else int(rounded)


_environment = ImmutableSandboxedEnvironment(extensions=["jinja2.ext.loopcontrols"])
_environment_round: Callable[..., float] = _environment.filters["round"]
_SHARED: dict[str, Any] = {  # the ones of Home Assistant's additions that devices use
    "float": _or_default(float),
    "int": _or_default(lambda value: int(float(value))),
    "bool": lambda value, default=None: str(value).lower() in ("true", "yes", "on", "enable", "1"),
    "iif": lambda test, yes=True, no=False: yes if test else no,
    "is_number": lambda value: _or_default(float)(value, None) is not None,
}
_environment.globals.update(_SHARED, min=min, max=max, zip=zip)
_environment.tests["is_number"] = _SHARED["is_number"]
_environment.filters.update(
    _SHARED,
    round=_round,
    to_json=json.dumps,
    from_json=json.loads,
    is_defined=lambda value: value,
    multiply=lambda value, by: float(value) * by,
    bitwise_and=lambda value, mask: value & mask,
    regex_replace=lambda value, find="", replace="": re.sub(find, replace, str(value)),
    regex_findall=lambda value, find="": re.findall(find, str(value)),
    regex_findall_index=lambda value, find="", index=0: re.findall(find, str(value))[index],
)


@lru_cache(maxsize=500)
def _compiled(source: str) -> Template:
    return _environment.from_string(source)


def _render(source: str, variables: dict[str, Any]) -> dict[str, str]:
    try:
        text = _compiled(source).render(variables).strip()
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"[:200]}
    return {"text": text} if len(text) <= MAX_OUTPUT else {"error": "the result is too long"}


def main() -> None:
    if sys.platform == "win32":
        sys.exit("Windows cannot limit a template's time and memory.")
    import resource
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, whose exit closes our input
    with suppress(ValueError, OSError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    for line in sys.stdin:
        signal.setitimer(signal.ITIMER_PROF, MAX_CPU_S)  # processor time, so that a busy machine is not to blame
        print(json.dumps(_render(*json.loads(line))), flush=True)


if __name__ == "__main__":
    main()

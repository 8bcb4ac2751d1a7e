"""Takes out of a model's text what was never meant to be heard: its thoughts, and tool calls written as text.

Both get there when a server does not know the model's chat template.
"""

import ast
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from voiceagent.llm.types import RequestedCall

END_OF_THOUGHT = "</think>"
_THINK, _THOUGHT = "<think>", re.compile(r"<think>.*?</think>\s*", re.DOTALL)
_MARKUP = r"<tool_call|<function|<\|(?:python_tag|tool)|<｜|\[TOOL_"
_GROWING = re.compile(r"[\w.<|/`]{0,80}(?:\[\s{0,8}\w{0,80})?\Z", re.ASCII)  # it may yet become the start of a call
_TAGGED = re.compile(r"(?:<function=|\[TOOL_CALLS]|tool▁sep｜>)([\w.-]+)(?:>|\[ARGS]|\s*```json)?\s*")
_PARAMETER = re.compile(r"<parameter=(\w+)>(.*?)</parameter>", re.DOTALL)
_ARGUMENT_KEYS = ("arguments", "parameters", "args")
MAX_TRIES = 100  # at reading JSON or Python, in one answer


class Written:
    """Text streams on until something starts like a call. The rest is then held, and read when it is whole."""

    def __init__(self, tools: Collection[str], *, may_think_aloud: bool = False) -> None:
        """A model thinks aloud when its template opens the thought: only the closing tag tells it from an answer."""
        self.thought_aloud = False
        self._waits_for_tag = may_think_aloud
        self._tools = tools
        self._by_name = rf"\b(?:{'|'.join(map(re.escape, tools))})\("
        self._start = re.compile(rf"{_MARKUP}|```|\[?\s*{{|\[?{self._by_name}") if tools else None
        self._text = ""

    @property
    def thinking(self) -> bool:
        return self._waits_for_tag or _THINK in self._text

    def feed(self, piece: str) -> str:
        self._text += piece
        if END_OF_THOUGHT in self._text[-len(piece) - 8 :]:  # or a model stuck on "<think>" would take cubic time
            self._drop_thoughts()
        if self._waits_for_tag:
            return ""
        text = self._text.partition(_THINK)[0]
        if self._start and (start := self._start.search(text) or _GROWING.search(text)):
            text = text[: start.start()]
        elif any(tag.startswith(text[text.rfind("<") :]) for tag in (_THINK, END_OF_THOUGHT[:-1])):
            text = text[: text.rfind("<")]
        self._text = self._text[len(text) :]
        return text

    def finish(self) -> tuple[str, list[RequestedCall]]:
        """The rest of the text, or else the calls in it."""
        text = self._text.partition(_THINK)[0]
        if not (self._start and self._start.search(text)):
            return text, []
        try:
            calls = list(_tagged(text)) or list(_as_json(text, self._tools)) or list(self._as_python(text))
        except ValueError:
            calls = []
        opened = len(re.findall(r"<tool_call>", text)) or len(re.findall(r'"(?:arguments|parameters)"\s*:', text))
        if calls and len(calls) >= opened:
            return "", calls
        named = next((tool for tool in self._tools if re.search(rf"\b{re.escape(tool)}\b", text)), "")
        if named or opened or re.search(_MARKUP, text):
            return "", [RequestedCall(named, "broken")]  # the model is told, and the user hears none of it
        return text, []

    def _drop_thoughts(self) -> None:
        self._text = _THOUGHT.sub("", self._text)
        _, tag, after = self._text.rpartition(END_OF_THOUGHT)
        if tag:
            self.thought_aloud = True
            # Where thoughts have been passed on already, the tag follows them, so that a reader can tell.
            self._text = after.lstrip() if self._waits_for_tag else tag + after
        self._waits_for_tag = False

    def _as_python(self, text: str) -> Iterator[RequestedCall]:
        for start in re.finditer(self._by_name, text):
            ends = [end.end() for end in re.finditer(r"\)", text) if end.end() > start.end()]
            for end in ends[:MAX_TRIES]:
                with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
                    call = ast.parse(text[start.start() : end], mode="eval").body
                    if isinstance(call, ast.Call) and not call.args:
                        arguments = json.dumps({named.arg: ast.literal_eval(named.value) for named in call.keywords})
                        break
            else:
                raise ValueError("half of a request must not be run")
            yield RequestedCall(start[0][:-1], arguments)


def _tagged(text: str) -> Iterator[RequestedCall]:
    """The name in a tag, and then JSON or a tag for each argument."""
    _, *parts = _TAGGED.split(text)
    for name, body in zip(parts[::2], parts[1::2], strict=True):
        arguments: Any = {key: _value(value.strip()) for key, value in _PARAMETER.findall(body)}
        if len(arguments) != body.count("<parameter="):
            raise ValueError("an argument is cut short")
        if not arguments and "{" in body:
            arguments = next(_objects(body), None) or _value(body.partition("<")[0])
        yield RequestedCall(name, json.dumps(arguments))


def _as_json(text: str, tools: Collection[str]) -> Iterator[RequestedCall]:
    for found in _objects(text):
        call = found["function"] if isinstance(found.get("function"), dict) else found
        name = call.get("name") or call.get("tool")
        key = next((key for key in _ARGUMENT_KEYS if key in call), None)
        if isinstance(name, str) and (key or (name in tools and len(call) == 1)):
            yield RequestedCall(name, json.dumps(call[key] if key else {}))


def _objects(text: str) -> Iterator[dict[str, Any]]:
    at = 0
    for _ in range(MAX_TRIES):
        if (at := text.find("{", at)) < 0:
            return
        try:
            found, at = json.JSONDecoder().raw_decode(text, at)
        except (ValueError, RecursionError):
            at += 1
        else:
            yield found


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text

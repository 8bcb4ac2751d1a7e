"""Renders the history as chat messages.

Whatever changes from turn to turn comes last, so that the server can reuse its work on the start of the prompt.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from voiceagent.history import Exchange, History
from voiceagent.language import Language
from voiceagent.llm.types import Message, ToolSchema
from voiceagent.turn import CallRecord

MAX_RESULT_CHARS = 3000
TINY_HISTORY_TOKENS = 200
BYTES_PER_TOKEN = 3  # on the safe side for English, JSON and Chinese alike


class PromptTooLong(Exception):
    """The current exchange does not fit, even with no history."""


@dataclass(frozen=True)
class Step:
    """One round of tool calls. Both of its messages are rendered together, so neither can be orphaned."""

    records: Sequence[CallRecord]
    said: str = ""


@dataclass(frozen=True)
class Prompt:
    language: Language
    tools: list[ToolSchema]
    tiny: bool
    max_tokens: int

    def render(
        self, history: History, transcript: str, situation: str = "", steps: Sequence[Step] = ()
    ) -> list[Message]:
        preamble = self._preamble()
        question: Message = {"role": "user", "content": transcript}
        rounds = [message for step in steps for message in _step_messages(step)]
        room = self.max_tokens - _tokens([*self.tools, *preamble, question, *rounds])
        if room < 0:
            raise PromptTooLong
        # A tiny model would recite the situation instead of answering.
        if not self.tiny and (situation := _clip(situation, room * 3 // 4)):
            question["content"] = f"<situation>\n{situation}\n</situation>\n\n{transcript}"
            room -= _tokens([situation])
        past = [self._exchange_messages(exchange) for exchange in history if self._shows(exchange)]
        kept = _most_recent(past, min(room, TINY_HISTORY_TOKENS) if self.tiny else room)
        return _number_calls([*preamble, *kept, question, *rounds])

    def _preamble(self) -> list[Message]:
        if not self.tiny:
            parts = ("voice", "tools" if self.tools else "no_tools")
            return [{"role": "system", "content": " ".join(self.language.say(f"llm.prompt.{part}") for part in parts)}]
        messages = [{"role": "system", "content": self.language.say("llm.tiny.prompt")}]
        for question, answer in self.language.lookup("llm.tiny.examples"):
            messages += [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
        return messages

    def _shows(self, exchange: Exchange) -> bool:
        if self.tools:
            return bool(exchange.reply or exchange.calls)
        # Shown "The light is on", a model with no tools learns to say it.
        return bool(exchange.reply) and not exchange.calls and exchange.route not in ("command", "none")

    def _exchange_messages(self, exchange: Exchange) -> list[Message]:
        return [
            {"role": "user", "content": exchange.user},
            *(_step_messages(Step(exchange.calls)) if exchange.calls else ()),
            # Some chat templates insist on an answer, even where the user cut it off.
            {"role": "assistant", "content": exchange.reply or "…"},
        ]


def _step_messages(step: Step) -> list[Message]:
    calls = [
        {"type": "function", "function": {"name": record.call.tool, "arguments": _json(record.call.args)}}
        for record in step.records
    ]
    results = [{"role": "tool", "content": _result(record)} for record in step.records]
    return [{"role": "assistant", "content": step.said, "tool_calls": calls}, *results]


def _result(record: CallRecord) -> str:
    result: dict[str, Any] = {"status": record.status}
    if record.error:
        result["error"] = record.error
    if record.data is not None:
        data = _json(record.data)
        result |= {"data": record.data} if len(data) <= MAX_RESULT_CHARS else {"start_of_data": data[:MAX_RESULT_CHARS]}
    elif record.say:
        result["data"] = record.say[:MAX_RESULT_CHARS]
    return _json(result)


def _number_calls(messages: list[Message]) -> list[Message]:
    """IDs follow position, so they are the same in every turn. Mistral's template wants nine letters or digits."""
    call_numbers, result_numbers = count(), count()
    for message in messages:
        for call in message.get("tool_calls", ()):
            call["id"] = f"call{next(call_numbers):05}"
        if message["role"] == "tool":
            message["tool_call_id"] = f"call{next(result_numbers):05}"
    return messages


def _most_recent(exchanges: list[list[Message]], room: int) -> list[Message]:
    kept: list[Message] = []
    for messages in reversed(exchanges):
        room -= _tokens(messages)
        if room < 0:
            break
        kept[:0] = messages
    return kept


def _clip(text: str, tokens: int) -> str:
    """As many whole lines as fit."""
    raw, limit = text.encode(errors="replace"), tokens * BYTES_PER_TOKEN
    return text if len(raw) <= limit else raw[:limit].decode(errors="ignore").rsplit("\n", 1)[0] + "\n…"


def _tokens(items: Sequence[object]) -> int:
    return len(_json(items).encode(errors="replace")) // BYTES_PER_TOKEN


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)

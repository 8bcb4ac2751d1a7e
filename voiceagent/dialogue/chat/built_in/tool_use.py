"""Serves a request with one tool. Reads are run. A model this small is too often wrong to write, so it only offers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from voiceagent.abilities.user_tools.speech import word_result
from voiceagent.actions.outcomes import word_outcomes
from voiceagent.actions.risk import risks
from voiceagent.actions.tool import BadInput, Tool
from voiceagent.core.history import Exchange
from voiceagent.core.language import Language
from voiceagent.core.turn import CallRecord, ToolCall, Turn
from voiceagent.dialogue.chat.built_in.choices import KINDS, for_devices, useful_calls
from voiceagent.dialogue.chat.built_in.menu import DECLINE, Example, Menu, Undecided, about, device_menu, tool_menu
from voiceagent.dialogue.chat.built_in.shortlist import Shortlist
from voiceagent.dialogue.chat.built_in.talk import steady
from voiceagent.dialogue.chat.parts import ChatParts
from voiceagent.dialogue.chat.prompt_text import count_tokens
from voiceagent.dialogue.chat.relevance import terms
from voiceagent.dialogue.chat.situation import devices_in
from voiceagent.dialogue.chat.subjects import Gist, is_named
from voiceagent.home.device import Device
from voiceagent.home.home import Home
from voiceagent.llm.built_in import BuiltIn
from voiceagent.llm.types import ToolFormat
from voiceagent.search.encoder import Encoder
from voiceagent.text.words import Splitter

if TYPE_CHECKING:
    from voiceagent.llm.engine import Engine

# The likeness to a tool's description from which the model is asked about it. Talk and devices have a better use.
TOOL_FROM, TOOL_FROM_IF_SERVED = 0.25, 0.45
TOOLS_IN_A_MENU = 4
MENU_TOKENS = 650
MAX_WARMED = 6  # menus of the user's own tools; others are read on first need
MAX_NAME_CHARS = 40
_NO_CHOICE = ("scene", "script")


class ToolUse:
    def __init__(self, llm: BuiltIn, parts: ChatParts) -> None:
        self._llm = llm
        self._caller = parts.caller
        self._executor = parts.executor
        self._history = parts.history
        self._confirmation = parts.confirmation
        self._splitter = Splitter(parts.caller.language)
        self._shortlist = Shortlist(parts.caller, parts.router, Encoder.of(parts.caller.language))

    async def read_devices(self, turn: Turn, gist: Gist) -> str:
        """What they report is said as it is. A model could add only a mistake."""
        if not (devices := await self._shortlist.to_read(gist, self._recent())):
            return ""
        return await self._read(devices, turn)

    async def change_devices(self, turn: Turn, gist: Gist, *, only_if_named: bool) -> str:
        """Where the rules have heard a name that the home lacks, no other device may stand in for it."""
        if not (devices := await self._shortlist.to_change(gist, self._recent(), (*KINDS, *_NO_CHOICE))):
            return ""
        if only_if_named and not is_named(devices[0], turn.transcript):
            return ""
        engine, best = await self._llm.ready(), devices[0]
        if not self._format:
            return ""
        call: ToolCall | None = ToolCall("activate")
        if best.kind in KINDS:
            menu = device_menu(best.kind, self._executor.tools, self._format, self._caller.language)
            among = await useful_calls(devices, self._splitter.split(turn.transcript), self._executor, self._caller)
            if not among and best.kind != "todo":  # it is offline, say
                return await self._read(devices, turn)
            words = about(best.name[:MAX_NAME_CHARS], turn.transcript)
            call = await self._choose(engine, menu, words, turn, among)
        if call is None:
            return ""
        call = for_devices(call, devices)
        try:
            plan = await self._executor.preview(call, self._caller)
        except BadInput:
            return ""
        foregone = [outcome for change in plan if (outcome := self._executor.actuator.foregone(change))]
        if len(foregone) == len(plan):  # it is so already, or cannot be done
            turn.route = "command"
            return word_outcomes(foregone, self._caller)
        turn.route = "llm"
        return await self._offer(call, turn, is_risky=any(risks(self._caller.home, change) for change in plan))

    async def use_own_tool(self, turn: Turn, gist: Gist, *, only_reads: bool) -> str:
        """One of the user's own, or an MCP server's."""
        with turn.waiting_for_tools():
            await self._executor.find_tools()
        last = self._last_with_calls() if gist.follows else None
        if not (likely := await self._likely_tools(gist, last)):
            return ""
        engine = await self._llm.ready()
        if not self._format:
            return ""
        group = next(group for group in own_groups(self._executor.tools) if likely[0] in group)
        menu = tool_menu(group, self._format, self._caller.language)
        among = [*(ToolCall(tool.name) for tool in likely if tool in group), ToolCall(DECLINE)]
        earlier = [(steady(last.user), r.call) for r in last.calls[:1] if r.call.tool in menu.functions] if last else []
        call = await self._choose(engine, menu, steady(turn.transcript), turn, among, earlier)
        if call is None or call.tool == DECLINE or not (tool := self._executor.tools.get(call.tool)):
            return ""
        if tool.effect != "read" and only_reads:
            return ""
        turn.route = "llm"
        if tool.effect != "read":
            return await self._offer(call, turn, is_risky=tool.effect == "risky")
        [record] = await self._executor.run([call], self._caller, turn)
        return answer_in(record, gist.words, self._caller.language)

    @property
    def _format(self) -> ToolFormat | None:
        return self._llm.model.tools if self._llm.model else None

    async def _likely_tools(self, gist: Gist, last: Exchange | None) -> list[Tool]:
        tools = [tool for group in own_groups(self._executor.tools) for tool in group]
        if used := [tool for tool in tools if last and tool.name == last.calls[0].call.tool]:
            return used
        least = TOOL_FROM_IF_SERVED if gist.subject in ("talk", "control", "remark") else TOOL_FROM
        return await self._shortlist.likeliest_tools(gist, tools, least) if tools else []

    async def _choose(
        self,
        engine: Engine,
        menu: Menu,
        words: str,
        turn: Turn,
        among: Sequence[ToolCall] = (),
        earlier: Sequence[Example] = (),
    ) -> ToolCall | None:
        if len(prefix := await menu.prefix(engine)) > self._llm.context_tokens:
            return None
        with turn.waiting_for_tools():  # it is slow only if it has never been read
            await engine.read(prefix)
        try:
            async with turn.stage("first_token"):
                return await menu.choose(engine, words, self._llm.context_tokens, among, earlier)
        except Undecided:
            return None

    async def _offer(self, call: ToolCall, turn: Turn, *, is_risky: bool) -> str:
        records = await self._executor.run([call], replace(self._caller, doubted=(call,)), turn)
        turn.calls = records = [replace(record, is_harmless=not is_risky) for record in records]
        return await self._confirmation.word(records, turn)

    async def _read(self, devices: Sequence[Device], turn: Turn) -> str:
        turn.route, call = "command", ToolCall("get_state", {"devices": [device.id for device in devices]})
        return (await self._executor.run([call], self._caller, turn))[0].say

    def _last_with_calls(self) -> Exchange | None:
        return next((last for last in [*self._history][-1:] if last.calls), None)

    def _recent(self) -> list[str]:
        return devices_in(last.calls) if (last := self._last_with_calls()) else []


def answer_in(record: CallRecord, question: str, language: Language) -> str:
    """Of a table, the entries that the question names. The model takes seconds to word it, and may twist it."""
    if record.status != "ok" or not isinstance(record.data, dict):
        return record.say
    news = {name: value for name, value in record.data.items() if value not in record.call.args.values()}
    asked = {name: value for name, value in news.items() if terms(name) and terms(name) <= terms(question)}
    return word_result(asked, language) if asked else record.say


def own_groups(tools: Mapping[str, Tool]) -> list[list[Tool]]:
    """Fixed groups, so that each is read once. By name, which keeps a server's tools together."""
    groups: list[list[Tool]] = []
    size = 0
    for tool in sorted((tool for tool in tools.values() if tool.outside and tool.for_llm), key=lambda tool: tool.name):
        size += (own_size := count_tokens(tool.schema))
        if not groups or len(groups[-1]) >= TOOLS_IN_A_MENU or size > MENU_TOKENS:
            groups.append([])
            size = own_size
        groups[-1].append(tool)
    return groups


def menus(tools: Mapping[str, Tool], home: Home | None, format: ToolFormat, language: Language) -> Iterator[Menu]:
    """Those worth reading before they are needed. With no `home`, for any."""
    kinds = {device.kind for device in home.devices.values()} if home else KINDS
    yield from (device_menu(kind, tools, format, language) for kind in KINDS if kind in kinds)
    yield from (tool_menu(group, format, language) for group in own_groups(tools)[:MAX_WARMED])

"""The one way that anything gets done: validate, ask if it is risky, run, wait for the device's report, record."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from voiceagent.actions.actuator import Actuator
from voiceagent.actions.doubt import ask_about
from voiceagent.actions.outcomes import device_of, went_well, word_outcomes
from voiceagent.actions.risk import risks
from voiceagent.actions.tool import BadInput, Caller, Plan, Proposal, Result, Returned, Tool, ToolFailed
from voiceagent.actions.undo import ALREADY_SO, Undo, unchanged
from voiceagent.core.turn import CallRecord, Outcome, Route, Status, ToolCall, Turn
from voiceagent.home.change import Change
from voiceagent.home.home import Home
from voiceagent.store.journal import NO_DEVICE, Entry, Journal
from voiceagent.store.store import StoreError

log = logging.getLogger(__name__)
T = TypeVar("T")
Origin = tuple[str, Route]  # the words and the route that led to a call
JOURNAL_WAIT_S = 0.02  # a slow or busy disk must not hold up the answer
_WORST_FIRST: tuple[Status, ...] = ("denied", "failed", "unconfirmed", "ok")
FOLLOWS = "it waits for the same yes as the call before it"
_ASKING = "the user is being asked to confirm"
_LOOK_BACK = ("undo", "put_back")  # what they mean changes with every action in the area


class Executor:
    def __init__(self, tools: Iterable[Tool], home: Home, journal: Journal) -> None:
        self._undo = Undo(journal)
        self.undo_tools = self._undo.tools
        self.tools: dict[str, Tool] = {}
        for tool in (*tools, *self.undo_tools):
            if self.tools.setdefault(tool.name, tool) is not tool:
                raise ValueError(f"Two tools are named {tool.name}. Rename one.")
        # To be awaited before `tools` is shown to an LLM: MCP servers are not asked for theirs until then.
        self.find_tools: Callable[[], Awaitable[None]] = lambda: asyncio.sleep(0)
        self.actuator = Actuator(home)
        self._journal = journal
        self._unfinished: set[asyncio.Task[Any]] = set()

    async def close(self) -> None:
        """Stop following slow devices, and let the journal take all that was done."""
        await self.actuator.close()
        while self._unfinished:
            await asyncio.wait(self._unfinished)
        await self.actuator.close()

    async def run(
        self, calls: Sequence[ToolCall], caller: Caller, turn: Turn, approved: Sequence[CallRecord] = ()
    ) -> list[CallRecord]:
        """Run the calls and enter them in the turn. `approved` are pending records that the user has said yes to."""

        if outside := [tool for call in calls if (tool := self.tools.get(call.tool)) and tool.outside]:
            await turn.gate.wait()  # even a read would send a draft's half-heard words elsewhere
            with turn.waiting_for_tools():
                await asyncio.gather(*(tool.prepare() for tool in outside))
        unused = list(approved)

        async def run_after(first: list[asyncio.Task[CallRecord]], call: ToolCall) -> CallRecord:
            if first:
                await asyncio.wait(first)
            if any(_follows_from(call, task.result()) for task in first):
                return CallRecord(call, "pending", FOLLOWS)
            if _was_to_end(call, [task.result() for task in first]):
                return CallRecord(call, "failed", "nothing was started", caller.language.say("tools.not_scheduled"))
            if approval := next((record for record in unused if record.call == call), None):
                unused.remove(approval)
            with turn.waiting_for_tools():
                return replace(await self._run_safely(call, caller, turn, approval), wrote=self._writes(call))

        async def run_all() -> list[CallRecord]:
            clock = asyncio.get_running_loop().time
            began = clock()
            tasks: dict[int, asyncio.Task[CallRecord]] = {}
            async with asyncio.TaskGroup() as group:
                for at, call in _in_order(calls):
                    first = [task for earlier, task in tasks.items() if _overlap(calls[earlier], call, caller.home)]
                    tasks[at] = group.create_task(run_after(first, call))
            records = [tasks[at].result() for at in range(len(calls))]
            turn.calls += records
            turn.timings_ms["tools"] = turn.timings_ms.get("tools", 0) + (clock() - began) * 1000
            return records

        return await (turn.write(run_all) if any(map(self._writes, calls)) and not caller.read_only else run_all())

    async def preview(self, call: ToolCall, caller: Caller) -> Plan:
        """The changes to devices that a call would ask for; none for a tool that does anything by itself."""
        return await self.tools[call.tool].plan(caller, call.args)

    def _writes(self, call: ToolCall) -> bool:
        return call.tool in self.tools and self.tools[call.tool].effect != "read"

    async def _run_safely(self, call: ToolCall, caller: Caller, turn: Turn, approval: CallRecord | None) -> CallRecord:
        say, writes = caller.language.say, self._writes(call)
        try:
            own_limit_s = self.tools[call.tool].time_limit_s if call.tool in self.tools else None
            async with asyncio.timeout(own_limit_s or turn.deadlines.seconds("tools")):
                return await self._run(call, caller, turn, approval)
        except BadInput as error:
            return CallRecord(call, "failed", str(error), error.say or say("tools.bad_input"), error="bad_input")
        except ToolFailed as error:
            return CallRecord(call, error.status, str(error), error.say, error="service")
        except TimeoutError:
            # A write may have gone through, so it is neither retried nor called a failure.
            words = say("tools.write_too_slow" if writes else "tools.too_slow")
            return CallRecord(call, "unconfirmed" if writes else "failed", "timed out", words, error="service")
        except StoreError as error:
            log.error("%s", error)
            return CallRecord(call, "failed", "the store failed", say("tools.store_failed"), error="service")
        except Exception as error:
            log.error("The tool %s failed: %r", call.tool, error, exc_info=True)
            return CallRecord(call, "failed", "the tool failed", say("tools.broke"), error="service")

    async def _run(self, call: ToolCall, caller: Caller, turn: Turn, approval: CallRecord | None) -> CallRecord:
        tool = self.tools.get(call.tool)
        if tool is None:
            raise BadInput(f"there is no tool named {call.tool}")
        if tool.effect != "read" and caller.read_only:
            why = "the user asked a question, so nothing may be changed; answer it"
            return CallRecord(call, "denied", why, caller.language.say("tools.only_asked"), error="bad_input")
        origin = approval.asked_by if approval and approval.asked_by else (turn.transcript, turn.route)
        if tool.effect == "risky" and approval is None:
            return CallRecord(call, "pending", _ASKING, await tool.request(caller, call.args), asked_by=origin)
        if tool.effect != "read" and call in caller.doubted:
            return replace(await ask_about(tool, call, caller), data=_ASKING, asked_by=origin)
        held = approval.about if approval and isinstance(approval.about, Proposal) else None
        if tool.effect == "read" or not tool.only_plans:
            return await self._do(partial(tool, caller, call.args), tool, call, caller, turn, origin)
        result = held or await tool(caller, call.args)
        assert not isinstance(result, Result)
        proposal = result if isinstance(result, Proposal) else Proposal(result)
        if proposal.ask and not held:
            asking = CallRecord(call, "pending", _ASKING, proposal.ask, asked_by=origin, about=proposal)
            return replace(asking, is_harmless=not proposal.needs_pin, is_for_good=proposal.is_for_good)
        plan, record = proposal.plan, CallRecord(call, "ok")
        if approval and call.tool in _LOOK_BACK and not self._holds_what_was_asked(caller.home, plan, approval):
            raise BadInput("there has been a later action", caller.language.say("journal.later_action"))
        if risky := self._needs_a_yes(caller.home, plan, approval):
            return CallRecord(call, "pending", _ASKING, outcomes=risky, asked_by=origin)
        if not plan:
            return await self._do(proposal.then, tool, call, caller, turn, origin) if proposal.then else record
        agreed = [Change(outcome.device, outcome.wanted) for outcome in approval.outcomes] if approval else []
        # Past the deadline the user hears an apology, but what has left is still followed and entered.
        outcomes = await asyncio.shield(self._start(self._carry_out(plan, agreed, caller, turn, call.tool, *origin)))
        status = next((s for s in _WORST_FIRST if any(outcome.status == s for outcome in outcomes)), _WORST_FIRST[-1])
        afterword = tool.afterword(caller, call.args) if tool.afterword else ""
        then = await proposal.then() if proposal.then else Result(afterword)
        summaries = [_summary(outcome) for outcome in outcomes]
        return CallRecord(call, status, summaries, then.say, outcomes=tuple(outcomes), about=then.about)

    async def _do(
        self,
        work: Callable[[], Awaitable[Returned]],
        tool: Tool,
        call: ToolCall,
        caller: Caller,
        turn: Turn,
        origin: Origin,
    ) -> CallRecord:
        """Work that changes no device. A write enters the journal too, or "undo" would reverse the action before it."""
        when, undo = time.time(), None
        try:
            result = await work()
            assert isinstance(result, Result)
            record, undo = CallRecord(call, "ok", result.data, result.say, about=result.about), result.undo
            turn.memories += result.memories
        except ToolFailed as error:
            record = CallRecord(call, error.status, str(error), error.say, error="service")
        if undo is unchanged:
            return replace(record, data=ALREADY_SO)
        if tool.effect != "read":
            self._undo.keep(turn.id, undo)
            action = {"action": call.args["action"]} if "action" in call.args and not tool.outside else {}
            words = origin[0] * tool.outside
            outcome = Outcome("", action, record.status, "outside" if tool.outside else NO_DEVICE)
            name = call.tool.replace("_", " ")
            entry = Entry(turn.id, when, caller.area, origin[1], words, call.tool, name, outcome, caller.undoes)
            await asyncio.wait([self._start(_tolerant(self._journal.add([entry])))], timeout=JOURNAL_WAIT_S)
        return replace(record, has_an_undo=undo is not None)

    def _holds_what_was_asked(self, home: Home, plan: Plan, approval: CallRecord) -> bool:
        inside = [risk for change in plan if self.actuator.foregone(change) is None for risk in risks(home, change)]
        planned = {Change(change.device, change.wanted) for change in (*plan, *inside)}
        return all(Change(outcome.device, outcome.wanted) in planned for outcome in approval.outcomes)

    def _needs_a_yes(self, home: Home, plan: Plan, approval: CallRecord | None) -> tuple[Outcome, ...]:
        """The risky parts of a plan, unless the user has agreed to each of exactly those."""
        asking = tuple(
            Outcome(risk.device, risk.wanted, "pending", via=change.device if change != risk else "")
            for change in plan
            if self.actuator.foregone(change) is None
            for risk in risks(home, change)
        )
        agreed = {(Change(o.device, o.wanted), o.via) for o in approval.outcomes} if approval else set()
        return () if all((Change(o.device, o.wanted), o.via) in agreed for o in asking) else asking

    async def _carry_out(
        self, plan: Plan, agreed: Plan, caller: Caller, turn: Turn, tool: str, words: str, route: str
    ) -> list[Outcome]:
        when, entered = time.time(), asyncio.Event()

        async def follow_up(outcome: Outcome) -> None:
            if not went_well(outcome) and outcome.reason != "overtaken":
                caller.announce(word_outcomes([outcome], caller, later=True))
            await entered.wait()
            await asyncio.shield(self._start(_tolerant(self._journal.settle(turn.id, outcome))))

        try:
            outcomes = await self.actuator.carry_out(plan, agreed, follow_up)
            _note_changes(turn, caller.home, outcomes)
            names = [device_of(outcome, caller.home).name for outcome in outcomes]
            entries = [
                Entry(turn.id, when, caller.area, route, words, tool, name, outcome, caller.undoes)
                for name, outcome in zip(names, outcomes, strict=True)
            ]
            await asyncio.wait([self._start(_tolerant(self._journal.add(entries)))], timeout=JOURNAL_WAIT_S)
        finally:
            entered.set()
        return outcomes

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._unfinished.add(task)
        task.add_done_callback(self._unfinished.discard)
        return task


async def _tolerant(entering: Awaitable[None]) -> None:
    """What happened in the home is true whether or not the journal could take it."""
    try:
        await entering
    except StoreError as error:
        log.error("The journal could not be saved. %s", error)


def _overlap(one: ToolCall, other: ToolCall, home: Home) -> bool:
    """Whether the order of two calls may matter. A scene or a group can touch anything."""
    ones, others = one.args.get("devices"), other.args.get("devices")
    if not (isinstance(ones, list) and isinstance(others, list)) or "activate" in (one.tool, other.tool):
        return True
    if any(device.members for device_id in (*ones, *others) if (device := home.devices.get(str(device_id)))):
        return True
    return not set(map(str, ones)).isdisjoint(map(str, others))


def _follows_from(call: ToolCall, earlier: CallRecord) -> bool:
    """Whether it schedules something for a device that is still being asked about, such as closing it again."""
    asked = {outcome.device for outcome in earlier.outcomes if earlier.status == "pending"}
    return _schedules(call, asked)


def _was_to_end(call: ToolCall, earlier: Sequence[CallRecord]) -> bool:
    """Whether it schedules something only for devices whose own request was refused, such as stopping their music."""
    errors = {record.error for record in earlier if _schedules(call, record.call.args.get("devices"))}
    return errors == {"bad_input"}


def _schedules(call: ToolCall, devices: object) -> bool:
    steps = call.args.get("calls")
    if not (isinstance(steps, list) and isinstance(devices, list | set)):
        return False
    return not set(map(str, devices)).isdisjoint(_texts_in(steps))


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(part)


def _in_order(calls: Sequence[ToolCall]) -> list[tuple[int, ToolCall]]:
    """What is scheduled for a device comes after what is done to it now, whose yes it may have to wait for."""

    def is_early(at: int) -> bool:
        return any(_schedules(calls[at], other.args.get("devices")) for other in calls[at + 1 :])

    return [(at, calls[at]) for at in sorted(range(len(calls)), key=is_early)]


def _note_changes(turn: Turn, home: Home, outcomes: list[Outcome]) -> None:
    for outcome in outcomes:
        device = home.devices.get(outcome.device)
        now = device.values if device and not device.cut_off_by else {}
        if changed := {key: value for key, value in now.items() if outcome.before.get(key) != value}:
            turn.changes.setdefault(outcome.device, {}).update(changed)


def _summary(outcome: Outcome) -> dict[str, Any]:
    return {"device": outcome.device, "status": outcome.status, "reason": outcome.reason or None, **outcome.detail}

"""The one way that anything gets done: validate, ask if it is risky, run, wait for the device's report, record."""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from voiceagent.tools.actuator import carry_out, foregone
from voiceagent.tools.risk import risks
from voiceagent.tools.tool import BadInput, Caller, Plan, Result, Tool
from voiceagent.turn import CallRecord, Outcome, Status, ToolCall, Turn

log = logging.getLogger(__name__)
_WORST_FIRST: tuple[Status, ...] = ("denied", "failed", "unconfirmed", "ok")


class Executor:
    def __init__(self, tools: Iterable[Tool]) -> None:
        self.tools = {tool.name: tool for tool in tools}

    async def run(
        self, calls: Sequence[ToolCall], caller: Caller, turn: Turn, approved: Sequence[CallRecord] = ()
    ) -> list[CallRecord]:
        """Run the calls and enter them in the turn. `approved` are pending records that the user has said yes to."""

        async def run_all() -> list[CallRecord]:
            clock = asyncio.get_running_loop().time
            began = clock()
            tasks: list[asyncio.Task[CallRecord]] = []
            async with asyncio.TaskGroup() as group:
                for call in calls:
                    first = [task for task, earlier in zip(tasks, calls, strict=False) if _overlap(earlier, call)]
                    approval = next((record for record in approved if record.call == call), None)
                    tasks.append(group.create_task(self._run_after(first, call, caller, turn, approval)))
            records = [task.result() for task in tasks]
            turn.calls += records
            turn.timings_ms["tools"] = turn.timings_ms.get("tools", 0) + (clock() - began) * 1000
            return records

        return await (turn.write(run_all) if any(map(self._writes, calls)) else run_all())

    def _writes(self, call: ToolCall) -> bool:
        return call.tool in self.tools and self.tools[call.tool].effect != "read"

    async def _run_after(
        self,
        first: list[asyncio.Task[CallRecord]],
        call: ToolCall,
        caller: Caller,
        turn: Turn,
        approval: CallRecord | None,
    ) -> CallRecord:
        if first:
            await asyncio.wait(first)
        say, writes = caller.language.say, self._writes(call)
        try:
            async with asyncio.timeout(turn.deadlines.seconds("tools")):
                record = await self._run(call, caller, turn, approval)
        except BadInput as error:
            record = CallRecord(call, "failed", str(error), error.say or say("tools.bad_input"), error="bad_input")
        except TimeoutError:
            # A write may have gone through, so it is neither retried nor called a failure.
            words = say("tools.write_too_slow" if writes else "tools.too_slow")
            record = CallRecord(call, "unconfirmed" if writes else "failed", "timed out", words, error="service")
        except Exception as error:
            log.error("The tool %s failed: %r", call.tool, error)
            log.debug("Where it failed:", exc_info=True)
            record = CallRecord(call, "failed", "the tool failed", say("tools.broke"), error="service")
        return replace(record, wrote=writes)

    async def _run(self, call: ToolCall, caller: Caller, turn: Turn, approval: CallRecord | None) -> CallRecord:
        tool = self.tools.get(call.tool)
        if tool is None:
            raise BadInput(f"there is no tool named {call.tool}")
        if tool.effect == "risky" and approval is None:
            return CallRecord(call, "pending", "the user is being asked to confirm")
        result = await tool(caller, call.args)
        if isinstance(result, Result):
            return CallRecord(call, "ok", result.data, result.say)
        if asking := _needs_a_yes(caller, result, approval):
            return CallRecord(call, "pending", "the user is being asked to confirm", outcomes=asking)
        outcomes = await carry_out(caller.home, result)
        _note_changes(turn, caller, outcomes)
        status = next((s for s in _WORST_FIRST if any(outcome.status == s for outcome in outcomes)), _WORST_FIRST[-1])
        return CallRecord(call, status, [_summary(outcome) for outcome in outcomes], outcomes=tuple(outcomes))


def _needs_a_yes(caller: Caller, plan: Plan, approval: CallRecord | None) -> tuple[Outcome, ...]:
    """The risky parts of a plan, unless the user has agreed to each of exactly those."""
    asking = tuple(
        Outcome(risk.device, risk.wanted, "pending", via=change.device if change != risk else "")
        for change in plan
        if foregone(caller.home, change) is None
        for risk in risks(caller.home, change)
    )
    return () if approval and all(outcome in approval.outcomes for outcome in asking) else asking


def _overlap(one: ToolCall, other: ToolCall) -> bool:
    """Whether the order of two calls may matter. A scene can touch anything."""
    ones, others = one.args.get("devices"), other.args.get("devices")
    if not (isinstance(ones, list) and isinstance(others, list)) or "activate" in (one.tool, other.tool):
        return True
    return any(device in others for device in ones)


def _note_changes(turn: Turn, caller: Caller, outcomes: list[Outcome]) -> None:
    for outcome in outcomes:
        now = caller.home.devices[outcome.device].values
        if changed := {key: value for key, value in now.items() if outcome.before.get(key) != value}:
            turn.changes.setdefault(outcome.device, {}).update(changed)


def _summary(outcome: Outcome) -> dict[str, Any]:
    return {"device": outcome.device, "status": outcome.status, "reason": outcome.reason or None, **outcome.detail}

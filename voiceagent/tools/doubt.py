"""Turns a write that is not risky in itself into a question, where the user may not have asked for it."""

from collections.abc import Iterator

from voiceagent.tools.risk import risks
from voiceagent.tools.tool import BadInput, Caller, Tool
from voiceagent.turn import CallRecord, Outcome, ToolCall

MAX_NAMED = 8
MAX_SPOKEN_CHARS = 300


async def ask_about(tool: Tool, call: ToolCall, caller: Caller) -> CallRecord:
    """A pending record that names all that a yes would allow."""
    if tool.only_plans and isinstance(plan := await tool(caller, call.args), list) and plan:
        outcomes = [
            Outcome(part.device, part.wanted, "pending", via=change.device if change != part else "")
            for change in plan
            for part in (change, *(risk for risk in risks(caller.home, change) if risk != change))
        ]
        # "Everything" says more than a hundred names would.
        if len(plan) <= MAX_NAMED or "devices" in call.args or any(risks(caller.home, change) for change in plan):
            return CallRecord(call, "pending", outcomes=tuple(outcomes))
    if request := tool.request(caller, call.args):
        return CallRecord(call, "pending", say=request)
    language, devices = caller.language, caller.home.devices
    values = language.join([devices[v].name if v in devices else v.replace("_", " ") for v in _values(call.args)])
    if len(values) > MAX_SPOKEN_CHARS:
        raise BadInput("the arguments are too long to read out for confirmation")
    request = language.say("llm.run_with", tool=call.tool.replace("_", " "), values=values) if values else ""
    return CallRecord(call, "pending", say=request)


def _values(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values(item)
    elif value not in (None, ""):
        yield str(value)

"""What a routine is, and how it moves from one wait to the next. Nothing here does any I/O."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from voiceagent.abilities.devices.control import CONTROL_TOOLS
from voiceagent.abilities.devices.questions import is_in_state
from voiceagent.abilities.timers.actions import CAN_WAIT
from voiceagent.abilities.timers.actions import Step as Call
from voiceagent.actions.tool import BadInput
from voiceagent.core.turn import ToolCall
from voiceagent.home.device import OFFLINE, UNKNOWN, Device

MAX_STEPS = 30
MAX_WAIT_S = 86400
MAX_TRIGGER_CHARS = 200
MAX_SAID_CHARS = 300
MAX_WORDINGS = 20
READS = frozenset(
    {"get_state", "check_state", "get_time", "get_date", "get_weather", "list_scheduled", "list_events", "read_news"}
)
# No tool that starts or teaches a routine is among them, so none can recurse.
STEP_TOOLS = CAN_WAIT | READS | {"set_timer", "set_alarm", "set_reminder", "schedule_action"}
Trigger = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TRIGGER_CHARS)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class Condition(_Strict):
    """Either a `state`, or a reading that is `above` or `below` a number."""

    devices: Annotated[tuple[str, ...], Field(min_length=1)]
    any: bool = False  # one device is enough
    negated: bool = False
    state: str = ""
    setting: str = ""  # the attribute to compare; a sensor's reading is its state
    above: float | None = None
    below: float | None = None

    @model_validator(mode="after")
    def _has_one_test(self) -> Self:
        if bool(self.state) + (self.above is not None) + (self.below is not None) != 1:
            raise ValueError("a condition has one of state, above and below")
        return self

    def holds(self, devices: Mapping[str, Device]) -> bool | None:
        """None where a device that has not reported would decide it."""
        answers = {self._holds_for(devices.get(device)) for device in self.devices}
        if self.any in answers:
            return self.any != self.negated
        return None if None in answers else self.any == self.negated

    def _holds_for(self, device: Device | None) -> bool | None:
        if device is None or device.state in (OFFLINE, UNKNOWN):
            return None
        if self.state:
            return is_in_state(device, self.state)
        try:
            value = float(device.values[self.setting or "state"])
        except (KeyError, TypeError, ValueError):
            return None
        return value > self.above if self.above is not None else value < (self.below or 0)


class Step(_Strict):
    """One of: a call, words to say, a wait, or a branch."""

    call: Call | None = None
    say: Annotated[str, Field(max_length=MAX_SAID_CHARS)] = ""
    wait: Annotated[int, Field(ge=0, le=MAX_WAIT_S)] = 0  # seconds
    when: tuple[Condition, ...] = ()  # all must hold
    then: tuple["Step", ...] = ()
    otherwise: tuple["Step", ...] = ()

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if sum(map(bool, (self.call, self.say, self.wait, self.when))) != 1:
            raise ValueError("a step has one of call, say, wait and when")
        if bool(self.when) != bool(self.then or self.otherwise) or any(s.when for s in (*self.then, *self.otherwise)):
            raise ValueError("when goes with then or otherwise, and those hold no further when")
        if self.call:
            _check(self.call)
        return self


class Routine(_Strict):
    """As it is kept in the data of a memory."""

    trigger: Trigger
    home: Literal["real", "simulated"]
    steps: Annotated[tuple[Step, ...], Field(min_length=1)]
    replaces_command: bool = False  # the user has agreed that the trigger loses its usual meaning
    recipe: bool = False  # learnt from the LLM
    room: str | None = None  # the only one that a recipe is for
    # Other words that start it, each with whether it may take over a command.
    wordings: Annotated[dict[Trigger, bool], Field(max_length=MAX_WORDINGS)] = {}
    from_a_miss: bool = False  # and so listed with the misses

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        if len(list(every(self.steps))) > MAX_STEPS:
            raise ValueError(f"a routine has at most {MAX_STEPS} steps")
        if self.recipe and not all(step.call and step.call.tool in CAN_WAIT for step in self.steps):
            raise ValueError("a recipe only controls devices")
        return self


@dataclass
class Stretch:
    """What is to be done now, and what is left for after the next wait."""

    calls: list[ToolCall] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    undecided: list[Condition] = field(default_factory=list)  # neither of their branches is taken
    wait: int = 0
    rest: list[Step] = field(default_factory=list)


def advance(steps: Sequence[Step], devices: Mapping[str, Device]) -> Stretch:
    """Conditions see the home as it is before any of this stretch is done, so two of them can make a toggle."""
    stretch = Stretch(rest=list(steps))
    while stretch.rest and (stretch.rest[0].wait or not stretch.wait):
        step = stretch.rest.pop(0)
        stretch.wait += step.wait
        if step.call:
            stretch.calls.append(ToolCall(step.call.tool, step.call.args))
        elif step.say:
            stretch.words.append(step.say)
        elif step.when:
            answers = [condition.holds(devices) for condition in step.when]
            if None in answers and False not in answers:
                stretch.undecided.append(step.when[answers.index(None)])
            else:
                stretch.rest[:0] = step.then if all(answers) else step.otherwise
    return stretch


def every(steps: Sequence[Step]) -> Iterator[Step]:
    """In order, with those in branches."""
    for step in steps:
        yield from (step, *step.then, *step.otherwise)


def devices_in(steps: Sequence[Step]) -> list[str]:
    named = (step.call.args.get("devices") for step in every(steps) if step.call)
    return list(dict.fromkeys(str(device) for devices in named if isinstance(devices, list) for device in devices))


def _check(call: Call) -> None:
    """The executor checks the arguments of the other tools when they run."""
    if call.tool not in STEP_TOOLS:
        raise ValueError(f"the tool {call.tool[:40]} cannot be a step")
    try:
        for tool in CONTROL_TOOLS:
            if tool.name == call.tool:
                tool.validate(call.args)
    except BadInput as error:
        raise ValueError(f"{call.tool}: {error}") from None

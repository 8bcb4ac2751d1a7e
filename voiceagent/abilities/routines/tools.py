"""The tools that teach, list, run, stop and delete routines. Only the user's own words reach them, never an LLM."""

from collections.abc import Sequence
from functools import partial

from voiceagent.abilities.routines.routine import Step, Trigger
from voiceagent.abilities.routines.runs import Runs
from voiceagent.abilities.routines.storage import RoutineStorage, StoredRoutine
from voiceagent.abilities.routines.wording import Wording
from voiceagent.abilities.timers.actions import CAN_WAIT
from voiceagent.abilities.timers.actions import Step as Call
from voiceagent.abilities.timers.scheduler import Scheduler
from voiceagent.actions.tool import BadInput, Caller, Result, Tool
from voiceagent.core.turn import ToolCall

MAX_ROUTINES = 100
MAX_LISTED = 12


class RoutineTools:
    def __init__(self, storage: RoutineStorage, runs: Runs, scheduler: Scheduler, wording: Wording) -> None:
        self._storage = storage
        self._runs = runs
        self._scheduler = scheduler
        self._wording = wording
        self._say = wording.say

    def all(self) -> list[Tool]:
        writes = (self.teach_routine, self.run_routine, self.stop_routine, self.delete_routine)
        reads = (self.list_routines, self.describe_routine)
        return [Tool(f, "write", for_llm=False) for f in writes] + [Tool(f, "read", for_llm=False) for f in reads]

    async def teach_routine(
        self,
        caller: Caller,
        name: Trigger,
        steps: list[Step],
        replaces_command: bool = False,
        from_a_miss: bool = False,
        was: str = "",
    ) -> Result:
        """Keep a routine, in place of any of that name. If it `was` another, it has the wordings of that one."""
        await self._storage.refresh()
        old = self._storage.find(name, self._storage.taught)
        before = old or self._storage.find(was, self._storage.taught)
        wordings = before.routine.wordings if before else {}
        routine = self._storage.new(
            trigger=name,
            steps=steps,
            replaces_command=replaces_command,
            wordings={one: agreed for one, agreed in wordings.items() if not self._storage.are_alike(one, name)},
            from_a_miss=before.routine.from_a_miss if before else from_a_miss,
        )
        if not self._storage.memory.is_on:
            raise self._refusal("refused.memory_off")
        if before is None and len(self._storage.taught) >= MAX_ROUTINES:
            raise self._refusal("refused.too_many", limit=MAX_ROUTINES)
        asks = await self._vet(steps, caller, attended=True)
        said = self._say("described", name=name, steps=await self._wording.steps(steps))
        await self._storage.keep(routine, said, old)
        await self._runs.stop([old.memory.id] if old else [])
        parts = [self._say("changed" if old else "saved"), said, self._say("will_ask") * asks]
        undo = partial(self._restore, [old]) if old else partial(self.delete_routine, caller, name)
        return Result(self._wording.together(parts), undo=undo)

    async def run_routine(
        self, caller: Caller, name: Trigger, say: str = "", wait: int = 0, rest: tuple[Step, ...] = ()
    ) -> Result:
        """Follows the calls of a routine's first stretch, and leaves the `rest` for after the `wait`."""
        kept = self._named(name)
        if not rest:
            await self._runs.stop([kept.memory.id])
            return Result(say, undo=_nothing)
        await self._runs.wait(kept, caller.area, wait, rest)
        promise = await self._scheduler.agenda.with_warning(self._runs.status(kept))
        return Result(self._wording.together([say, promise]), undo=partial(self._call_off, caller, kept))

    async def stop_routine(self, caller: Caller, name: str = "") -> Result:
        """Stop a routine that is waiting; with no name, all that are."""
        await self._scheduler.agenda.refresh()
        running = [kept for kept in ([self._named(name)] if name else self._storage.taught) if self._runs.entry(kept)]
        if not running:
            raise self._refusal("not_running" if name else "none_running", name=name)
        await self._runs.stop([kept.memory.id for kept in running])
        return Result(self._say("stopped", names=self._names(running, caller)))

    async def delete_routine(self, caller: Caller, name: str = "", all: bool = False) -> Result:
        """Forget a routine, or `all` of them."""
        await self._storage.refresh()
        going = [kept for kept in self._storage.taught if all or self._storage.find(name, [kept])]
        if not going:
            raise self._refusal("none" if all else "unknown", name=name)
        await self._storage.erase(going)
        await self._runs.refresh()
        said = self._say("deleted_all" if all else "deleted", name=going[0].routine.trigger)
        return Result(said, undo=partial(self._restore, going))

    async def list_routines(self, caller: Caller, running: bool = False) -> Result:
        """Name the routines, or only those that are running."""
        taught = self._storage.taught
        states = self._wording.together([self._runs.status(kept) for kept in taught])
        if running or not taught:
            return Result(states or self._say("none_running" if running else "none"))
        listed = self._say("listed", count=len(taught), names=self._names(taught, caller))
        return Result(self._wording.together([listed, states]))

    async def describe_routine(self, caller: Caller, name: Trigger) -> Result:
        """Say what a routine does."""
        kept = self._named(name)
        said = self._say("described", name=kept.routine.trigger, steps=await self._wording.steps(kept.routine.steps))
        return Result(self._wording.together([said, self._runs.status(kept)]))

    async def _restore(self, routines: Sequence[StoredRoutine]) -> Result:
        for kept in routines:
            await self._storage.keep(kept.routine, kept.memory.text, kept)
        return Result(self._wording.together([kept.memory.text for kept in routines[:MAX_LISTED]]))

    async def _call_off(self, caller: Caller, kept: StoredRoutine) -> Result:
        return await (self.stop_routine(caller, kept.routine.trigger) if self._runs.entry(kept) else _nothing())

    async def _vet(self, steps: Sequence[Step], caller: Caller, *, attended: bool) -> bool:
        """Whether a step will ask for a yes. Raises BadInput if one cannot work, or would ask with nobody there."""
        asks = False
        for step in steps:
            for branch in (step.then, step.otherwise):
                asks |= await self._vet(branch, caller, attended=attended)
            attended = attended and not any(one.wait for one in (step, *step.then, *step.otherwise))
            if step.call and step.call.tool in CAN_WAIT:
                asks |= await self._vet_call(step.call, caller, attended=attended)
            elif step.call and step.call.tool == "schedule_action":
                for later in step.call.args["calls"]:
                    await self._vet_call(Call(**later), caller, attended=False)
        return asks

    async def _vet_call(self, call: Call, caller: Caller, *, attended: bool) -> bool:
        try:
            deeds = await self._scheduler.actions.vet(call, caller, attended=True)
        except BadInput as error:
            raise self._refusal("refused.step", why=error.say or caller.language.say("tools.bad_input")) from None
        asks = call.tool != "turn_off_everything" and self._scheduler.actions.is_risky([ToolCall(call.tool, call.args)])
        if asks and not attended:
            raise self._refusal("refused.risky", deed=caller.language.join(deeds))
        return asks

    def _named(self, name: str) -> StoredRoutine:
        if not (kept := self._storage.named(name)):
            raise self._refusal("unknown", name=name)
        return kept

    def _names(self, routines: Sequence[StoredRoutine], caller: Caller) -> str:
        names = [self._say("quoted", name=kept.routine.trigger) for kept in routines[:MAX_LISTED]]
        more = [self._say("more", count=len(routines) - MAX_LISTED)] if routines[MAX_LISTED:] else []
        return caller.language.join([*names, *more])

    def _refusal(self, key: str, **values: object) -> BadInput:
        said = self._say(key, **values)
        return BadInput(said, said)


async def _nothing() -> Result:
    return Result("")

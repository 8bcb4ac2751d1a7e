"""Points words that went amiss at a device, a routine or a phrase that works. They become a nickname, another trigger
or a routine, so they are kept, matched and confirmed as those are."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from voiceagent.abilities.ability import Snapshot
from voiceagent.abilities.candidate import Fit
from voiceagent.abilities.context import Context, Offer
from voiceagent.abilities.memory.misses import Misses, key_of
from voiceagent.abilities.routines.reading.teaching import MAX_TRIGGER_CHARS, QUOTES, Lesson, Teaching
from voiceagent.abilities.routines.routine import MAX_WORDINGS, Step
from voiceagent.abilities.routines.routines import Routines
from voiceagent.abilities.routines.storage import StoredRoutine
from voiceagent.actions.executor import Executor
from voiceagent.actions.tool import Caller
from voiceagent.core.errors import UserError
from voiceagent.core.turn import ToolCall, Turn
from voiceagent.dialogue.router import Router
from voiceagent.home.home import Home
from voiceagent.store.nicknames import Nicknames

Kind = Literal["device", "routine", "phrase"]
MAX_PHRASE_CHARS = 500


class CannotTeach(UserError):
    pass


@dataclass(frozen=True)
class Plan:
    """A lesson that has been checked, and not yet kept."""

    does: str
    warning: str  # of what the words mean now, and would no longer
    keep: Callable[[], Awaitable[None]]


@dataclass(frozen=True)
class Taught:
    kind: Kind
    text: str
    means: str


class Lessons:
    def __init__(self, routines: Routines, router: Router, executor: Executor, home: Home) -> None:
        """`router` knows every ability but routines."""
        self._storage, self._wording = routines.storage, routines.wording
        self._router, self._executor, self._home = router, executor, home
        self._memory, self._language = self._storage.memory, self._storage.phrases.language
        self._nicknames = Nicknames(self._memory.library.store, simulated=self._storage.simulated)
        self.misses = Misses(self._memory.library.store)

    async def routines(self) -> list[str]:
        await self._storage.refresh()
        return [kept.routine.trigger for kept in self._storage.taught]

    async def check(self, text: str, kind: Kind, target: str, room: str | None) -> Plan:
        """Changes nothing. For a device, `text` is the name to give it. Raises CannotTeach."""
        await self._memory.keep_in_step()
        await self._storage.refresh()
        text, target = " ".join(text.split()).strip(QUOTES), " ".join(target.split())
        if not self._memory.is_on:
            raise CannotTeach("Memory is off, so nothing can be taught. Turn it on first.")
        if not (key_of(text) and text.isprintable() and len(text) <= MAX_TRIGGER_CHARS):
            raise CannotTeach(f"Give the words to teach, in at most {MAX_TRIGGER_CHARS} characters.")
        if not 0 < len(target) <= MAX_PHRASE_CHARS:
            raise CannotTeach(f"Give the {kind} that they mean, in at most {MAX_PHRASE_CHARS} characters.")
        if any(map(self._memory.library.words.is_private, (text, target))):
            raise CannotTeach("That holds a PIN, code or password, which is never kept. Leave it out.")
        snapshot = Snapshot.of(self._home, room, Context())
        if kind == "device":
            return await self._for_a_device(text, target, snapshot)
        if kept := self._storage.named(target):
            return await self._for_a_routine(text, kept, snapshot)
        if kind == "routine":
            raise CannotTeach(f"There is no routine called “{target}”. Teach that first, or give a phrase.")
        return await self._for_a_phrase(text, target, snapshot)

    async def teach(self, text: str, kind: Kind, target: str, room: str | None, *, replace: bool = False) -> str:
        """Gives what the words now do. Words that have a meaning lose it only with `replace`."""
        plan = await self.check(text, kind, target, room)
        if plan.warning and not replace:
            raise CannotTeach(f"{plan.warning} Nothing was taught: confirm that you want that.")
        await plan.keep()
        await self.misses.dismiss(lambda miss: key_of(text) == key_of(miss.name if kind == "device" else miss.text))
        return plan.does

    async def taught(self) -> list[Taught]:
        await self._storage.refresh()
        found, devices = [], self._home.devices
        for kept in self._storage.taught:
            routine = kept.routine
            if routine.from_a_miss:
                found.append(Taught("phrase", routine.trigger, await self._wording.steps(routine.steps)))
            found += [Taught("routine", words, routine.trigger) for words in routine.wordings]
        for device, names in (await self._nicknames.all()).items():
            found += [Taught("device", name, devices[device].name if device in devices else device) for name in names]
        return found

    async def remove(self, text: str, kind: Kind | None = None) -> None:
        """Raises CannotTeach if those words were not taught."""
        one = next((t for t in await self.taught() if key_of(t.text) == key_of(text) and kind in (None, t.kind)), None)
        if one is None:
            raise CannotTeach(f"“{text}” is not among the words that were taught.")
        if one.kind == "device":
            for device, names in (await self._nicknames.all()).items():
                if one.text in names:
                    await self._nicknames.give(device, *(name for name in names if name != one.text), only=True)
            self._home.set_nicknames(await self._nicknames.all())
        elif one.kind == "phrase":
            await self._run(ToolCall("delete_routine", {"name": one.text}))
        else:
            await self._drop_wording(one.text)

    async def _for_a_device(self, name: str, target: str, snapshot: Snapshot) -> Plan:
        devices = snapshot.devices
        named = [d for d in devices.values() if target.casefold() in map(str.casefold, (d.id, d.name))]
        if len(named) != 1:
            raise CannotTeach(f"No one device is called “{target}”. Give its ID, from `voiceagent devices`.")
        for other in devices.values():
            if name.casefold() in map(str.casefold, (other.name, *other.aliases)):
                raise CannotTeach(f"“{name}” already means {other.name}. Choose another name.")
        tags = await asyncio.to_thread(self._router.tags, name, snapshot)
        # "Lights" means them all, but "kettle" is free in a home where it found nothing.
        is_free = any(key_of(miss.name) == key_of(name) for miss in await self.misses.all())
        if len(tags) == 1 and tags[0].role in ("kind", "area", "everything", "do", "verb") and not is_free:
            raise CannotTeach(f"“{name}” already has a meaning in commands. Choose another name.")
        call = ToolCall("give_nickname", {"devices": [named[0].id], "name": name})
        return Plan(f"“{name}” is another name for {named[0].name}.", "", partial(self._run, call))

    async def _for_a_routine(self, text: str, kept: StoredRoutine, snapshot: Snapshot) -> Plan:
        usual = await asyncio.to_thread(self._router.understand, text, snapshot, quickly=True)
        if Teaching(self._storage, self._router).is_reserved(text, usual):
            raise CannotTeach(f"“{text}” must keep its meaning. Choose other words.")
        if other := self._storage.named(text):
            raise CannotTeach(f"“{text}” already starts “{other.routine.trigger}”. Remove that first.")
        if len(kept.routine.wordings) >= MAX_WORDINGS:
            raise CannotTeach(f"A routine can have {MAX_WORDINGS} other wordings. Remove one first.")
        is_a_command = usual.fit >= Fit.QUESTION and not usual.is_small_talk

        async def keep() -> None:
            routine = kept.routine.model_copy(update={"wordings": {**kept.routine.wordings, text: is_a_command}})
            await self._storage.keep(routine, kept.memory.text, kept)

        does = self._wording.say("described", name=text, steps=await self._wording.steps(kept.routine.steps))
        return Plan(does, _takes_over(text) * is_a_command, keep)

    async def _for_a_phrase(self, text: str, phrase: str, snapshot: Snapshot) -> Plan:
        old = self._storage.named(text)
        if old and not self._storage.is_its_name(text, old):
            raise CannotTeach(f"“{text}” already starts “{old.routine.trigger}”. Remove that first.")
        read = await asyncio.to_thread(Teaching(self._storage, self._router).teach, Lesson(text, phrase), snapshot)
        question = read.context.question
        if not (calls := question.calls if isinstance(question, Offer) else read.calls):
            raise CannotTeach(read.say + " Put that in the phrase." * bool(question))
        args = calls[0].args
        steps = await self._wording.steps([Step.model_validate(step) for step in args["steps"]])
        warning = f"This replaces the routine “{text}”." if old else _takes_over(text) * ("replaces_command" in args)
        call = ToolCall("teach_routine", args | {"from_a_miss": True})
        return Plan(self._wording.say("described", name=text, steps=steps), warning, partial(self._run, call))

    async def _drop_wording(self, text: str) -> None:
        if kept := self._storage.named(text):
            left = {words: agreed for words, agreed in kept.routine.wordings.items() if words != text}
            await self._storage.keep(kept.routine.model_copy(update={"wordings": left}), kept.memory.text, kept)

    async def _run(self, call: ToolCall) -> None:
        [record] = await self._executor.run([call], Caller(self._home, self._language), Turn("", route="command"))
        if record.status != "ok":
            raise CannotTeach(record.say or "That could not be saved. The log says why.")


def _takes_over(text: str) -> str:
    return f"“{text}” is already a command, and would lose that meaning."

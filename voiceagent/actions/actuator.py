"""Sends changes to devices, and waits for their reports. Nothing is ever sent twice."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from typing import Any

from voiceagent.actions.attempt import attempt, is_slow
from voiceagent.actions.jams import Jams
from voiceagent.actions.repeats import is_safe_unasked, may_toggle
from voiceagent.actions.risk import forbidden, risks, runs_its_steps
from voiceagent.core.turn import Outcome, Values
from voiceagent.home.change import Change, adapted, is_already, obstacle
from voiceagent.home.device import OFFLINE, Device, effects, within
from voiceagent.home.home import Home

PROMPT_S = 0.2  # how long a slow device gets before the user hears that it is under way
USUALLY_QUICK, USUALLY_QUICK_S = ("climate", "media_player"), 1.0  # these get longer, since most report within it
_WAITED_FOR = (*USUALLY_QUICK, "water_heater", "humidifier", "remote", "select", "number")
REPEAT_SEND_S = 5.0

FollowUp = Callable[[Outcome], Awaitable[None]]  # told how an action ended, if that was after the answer


def foregone(home: Home, change: Change) -> Outcome | None:
    """The outcome of a change that cannot be made, or need not be."""
    device = home.devices.get(change.device)
    if device is None:
        return Outcome(change.device, change.wanted, "failed", "gone")
    if change.withheld:
        return Outcome(device.id, change.wanted, "failed", change.withheld, device.values)
    if refusal := forbidden(home, change):
        return refusal
    change = adapted(device, change)
    if blocked := obstacle(device, change.wanted):
        return Outcome(device.id, change.wanted, "failed", blocked.reason, device.values, blocked.detail)
    return _already(home, device, change)


class Actuator:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._under_way: dict[str, dict[asyncio.Task[Outcome], Values]] = {}
        self._following: set[asyncio.Task[None]] = set()
        self._jams = Jams(home)

    def foregone(self, change: Change) -> Outcome | None:
        """A device that is on its way elsewhere is not already where it is wanted, nor is one off that is waking."""
        outcome = foregone(self._home, change)
        if outcome and outcome.reason == "already" and self._rivals(change):
            return None
        return None if outcome and outcome.reason == "is_off" and self._waking(change) else outcome

    async def carry_out(self, changes: list[Change], agreed: list[Change], follow_up: FollowUp) -> list[Outcome]:
        """Devices work side by side, and each takes its own changes in order. `agreed` are the risks with a yes."""
        allowed = set(agreed)
        by_device: dict[str, list[Change]] = {}
        for change in changes:
            by_device.setdefault(change.device, []).append(change)

        async def in_order(own: list[Change]) -> list[Outcome]:
            outcomes: list[Outcome] = []
            for change in own:
                is_silent = any(outcome.reason in ("unconfirmed", "lost") for outcome in outcomes)
                if is_silent and change.wanted != {"state": "off"}:  # an undo must not leave a light on halfway
                    outcomes.append(Outcome(change.device, change.wanted, "failed", "skipped", outcomes[0].before))
                else:
                    outcomes += await self._make(change, allowed, follow_up)
            return outcomes

        return [outcome for own in await asyncio.gather(*map(in_order, by_device.values())) for outcome in own]

    async def finish(self) -> None:
        """Wait until slow devices have arrived, or have been reported."""
        await self._drain()
        await self._jams.linger()
        await self._drain()

    async def close(self) -> None:
        self._jams.close()
        for task in self._following:
            task.cancel()
        await self._drain()

    async def _drain(self) -> None:
        if self._following:
            await asyncio.wait(self._following)

    async def _make(self, change: Change, agreed: set[Change], follow_up: FollowUp) -> list[Outcome]:
        home = self._home
        if outcome := self.foregone(change):
            if outcome.reason == "already":
                self._watch_for_a_jam(outcome, follow_up)
                await self._repeat(Change(change.device, outcome.wanted))
            return [outcome]
        device = home.devices[change.device]
        if any(risk not in agreed for risk in risks(home, change)):  # the home has changed since the plan was vetted
            return [Outcome(device.id, change.wanted, "denied", "not_agreed", device.values)]
        change = adapted(device, change)
        if change.wanted in self._pending(device.id).values() and may_toggle(home, change):
            return [Outcome(device.id, change.wanted, "unconfirmed", "still_under_way", device.values)]
        steps = effects(device, home.devices) if runs_its_steps(device, change.wanted) else {}
        parts = [Change(*effect) for effect in steps.items() if effect[0] in home.devices]
        earlier = [(home.devices[part.device], part, _foregone_part(home, part)) for part in parts]
        members = [] if parts else [_as_member(*share) for share in _shares(home, change)]
        outcome = await self._attempt(device, change, follow_up, send=True)
        if outcome.status != "ok" and outcome.reason != "under_way":
            return [outcome]
        if outcome.reason == "under_way":
            members = [
                replace(m, status="unconfirmed", reason="under_way") if m.reason == "with_group" else m for m in members
            ]
        watched = (self._attempt(was, part, follow_up, send=False) for was, part, known in earlier if not known)
        results = [*members, *(known for _, _, known in earlier if known), *await asyncio.gather(*watched)]
        return [outcome, *(replace(result, via=device.id) for result in results)]

    async def _repeat(self, change: Change) -> None:
        """Even a fresh report may be wrong. The answer does not wait for another."""

        async def send() -> None:
            with suppress(Exception):
                async with asyncio.timeout(REPEAT_SEND_S):
                    await self._home.send(change.device, change.wanted)

        if is_safe_unasked(self._home, change):
            await asyncio.wait([self._follow(send())], timeout=PROMPT_S)

    async def _attempt(self, device: Device, change: Change, follow_up: FollowUp, *, send: bool) -> Outcome:
        self._jams.forget(device.id)
        members = [share for _, share in _awaited(self._home, change)]
        waking = self._waking(change) if send else None

        async def trying() -> Outcome:
            now = device
            if waking:
                await asyncio.wait([waking])
                if known := foregone(self._home, change):
                    return known
                now = self._home.devices[device.id]
            outcome = await attempt(self._home, now, change, members, send=send)
            if outcome.status != "failed":
                self._watch_for_a_jam(outcome, follow_up)
            return outcome

        if not is_slow(device, change):
            return await trying()
        for overtaken in self._rivals(change):
            overtaken.cancel()
        task = asyncio.create_task(trying())
        self._under_way.setdefault(device.id, {})[task] = change.wanted

        def ended() -> Outcome:
            del self._under_way[device.id][task]
            if not self._under_way[device.id]:
                del self._under_way[device.id]
            if task.cancelled():
                return Outcome(device.id, change.wanted, "unconfirmed", "overtaken", device.values)
            return task.result()

        async def follow() -> None:
            try:
                await asyncio.wait([task])
            finally:
                task.cancel()
            await follow_up(ended())

        await asyncio.wait([task], timeout=max(PROMPT_S, USUALLY_QUICK_S) if device.kind in _WAITED_FOR else PROMPT_S)
        if task.done():
            return ended()
        self._follow(follow())
        return Outcome(device.id, change.wanted, "unconfirmed", "under_way", device.values)

    def _pending(self, device_id: str) -> dict[asyncio.Task[Outcome], Values]:
        return {task: wanted for task, wanted in self._under_way.get(device_id, {}).items() if not task.done()}

    def _rivals(self, change: Change) -> list[asyncio.Task[Outcome]]:
        """What is under way, and at odds with a change. A TV can be on its way to "on" and to a volume at once."""
        has_parts = change.device.partition(".")[0] in _WAITED_FOR and change.wanted.get("state") != "off"
        keys = change.wanted.keys() | ({"action"} if change.wanted.get("state") == "paused" else set())  # play_media
        return [task for task, wanted in self._pending(change.device).items() if not has_parts or wanted.keys() & keys]

    def _waking(self, change: Change) -> asyncio.Task[Outcome] | None:
        """The command that is turning on a player, which takes no settings until it is on."""
        device = self._home.devices.get(change.device)
        if not device or device.kind != "media_player" or device.is_on or change.wanted.keys() & {"state", "action"}:
            return None
        pending = self._pending(device.id).items()
        return next((task for task, wanted in pending if wanted.get("state") in ("on", "playing")), None)

    def _watch_for_a_jam(self, outcome: Outcome, follow_up: FollowUp) -> None:
        async def correct(jam: Outcome) -> None:
            await follow_up(jam)

        self._jams.watch(outcome, lambda jam: self._follow(correct(jam)))

    def _follow(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._following.add(task)
        task.add_done_callback(self._following.discard)
        return task


def _already(home: Home, device: Device, change: Change) -> Outcome | None:
    """Of a change that the reports show no need for. None if they are not to be trusted, so that it is sent."""
    # A group reads "on" while any of its members is.
    shares = _awaited(home, change)
    if any(
        one.in_doubt & own.wanted.keys() or not is_already(one, own.wanted) for one, own in [(device, change), *shares]
    ):
        return None
    if all(home.is_fresh(one.id, own.wanted) for one, own in shares or [(device, change)]):
        return Outcome(device.id, change.wanted, "ok", "already", device.values)
    if may_toggle(home, change):
        return Outcome(device.id, change.wanted, "failed", "not_repeated", device.values)
    return None


def _foregone_part(home: Home, part: Change) -> Outcome | None:
    outcome = foregone(home, part)
    return None if outcome and outcome.reason == "no_color" else outcome  # a scene may name any colour


def _shares(home: Home, change: Change) -> list[tuple[Device, Change]]:
    """Each member of a group, with as much of the change as it can make. Of a scene's members nothing is known."""
    whole = home.devices[change.device]
    if not runs_its_steps(whole, change.wanted):
        return []
    inner = [home.devices.get(member) for member in within(whole, home.devices)]
    if whole.kind == "group":  # of any kinds, and its "off" passes a lock by
        inner = [member for member in inner if member and member.can_be(change.wanted.get("state", ""))]
    return [
        (member, Change(member.id, {k: v for k, v in change.wanted.items() if k == "state" or member.can_set(k)}))
        for member in inner
        if member and member.abilities.states and not member.members
    ]


def _awaited(home: Home, change: Change) -> list[tuple[Device, Change]]:
    """The members that can show whether a group has made a change."""
    return [
        (member, share)
        for member, share in _shares(home, change)
        if share.wanted and member.reports and member.state != OFFLINE
    ]


def _as_member(member: Device, share: Change) -> Outcome:
    """The group's report stands for its members, except those that cannot have heard. Undo needs how each was."""
    if member.state == OFFLINE:
        return Outcome(member.id, share.wanted, "failed", "offline", member.values)
    reason = "already" if share.wanted and is_already(member, share.wanted) else "with_group"
    return Outcome(member.id, share.wanted, "ok", reason, member.values)

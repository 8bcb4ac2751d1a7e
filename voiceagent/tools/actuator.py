"""Sends changes to devices, and waits for their reports. Nothing is ever sent twice."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from voiceagent.home.change import Change, obstacle, reached
from voiceagent.home.device import OFFLINE, Device, effects
from voiceagent.home.home import Home
from voiceagent.home.link import Lost, NotSent, Refused
from voiceagent.tools.risk import is_denied, risks
from voiceagent.turn import Outcome, Status

log = logging.getLogger(__name__)
REPORT_TIMEOUT_S = 2.0
SLOW_TIMEOUT_S = {"cover": 90.0, "valve": 60.0, "lock": 20.0, "vacuum": 20.0}
PROMPT_S = 0.2  # how long a slow device gets before the user hears that it is under way

FollowUp = Callable[[Outcome], Awaitable[None]]  # told how an action ended that was still under way


def foregone(home: Home, change: Change) -> Outcome | None:
    """The outcome of a change that cannot be made, or need not be."""
    device = home.devices.get(change.device)
    if device is None:
        return Outcome(change.device, change.wanted, "failed", "gone")
    if is_denied(home, change):
        return Outcome(device.id, change.wanted, "denied", "denied", device.values)
    if blocked := obstacle(device, change.wanted):
        return Outcome(device.id, change.wanted, "failed", blocked.reason, device.values, blocked.detail)
    if (
        device.reports
        and change.wanted.get("action") in (None, "add")
        and reached(device, device, change.wanted, exactly=True)
    ):
        return Outcome(device.id, change.wanted, "ok", "already", device.values)
    return None


class Actuator:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._under_way: dict[str, asyncio.Task[Outcome]] = {}
        self._following: set[asyncio.Task[None]] = set()

    def foregone(self, change: Change) -> Outcome | None:
        """A device that is still on its way elsewhere is not already where it is wanted."""
        outcome = foregone(self._home, change)
        return None if outcome and outcome.reason == "already" and change.device in self._under_way else outcome

    async def carry_out(self, changes: list[Change], follow_up: FollowUp) -> list[Outcome]:
        """Devices work side by side, and each takes its own changes in order."""
        by_device: dict[str, list[Change]] = {}
        for change in changes:
            by_device.setdefault(change.device, []).append(change)

        async def in_order(own: list[Change]) -> list[Outcome]:
            return [outcome for change in own for outcome in await self._make(change, follow_up)]

        return [outcome for own in await asyncio.gather(*map(in_order, by_device.values())) for outcome in own]

    async def finish(self) -> None:
        """Wait until slow devices have arrived, or have been reported."""
        if self._following:
            await asyncio.wait(self._following)

    async def close(self) -> None:
        for task in self._following:
            task.cancel()
        await self.finish()

    async def _make(self, change: Change, follow_up: FollowUp) -> list[Outcome]:
        home = self._home
        if outcome := self.foregone(change):
            if (
                outcome.reason == "already"
                and outcome.device.startswith(("light.", "switch."))
                and not risks(home, change)
            ):
                # The last report may be stale, and sending again can do no harm.
                with suppress(NotSent, Refused, Lost, TimeoutError):
                    await asyncio.wait_for(home.send(change.device, change.wanted), PROMPT_S)
            return [outcome]
        device = home.devices[change.device]
        parts = [Change(*effect) for effect in effects(device, home.devices).items() if effect[0] in home.devices]
        earlier = [(home.devices[part.device], part, foregone(home, part)) for part in parts]
        outcome = await self._attempt(device, change, follow_up, send=True)
        if outcome.status != "ok":
            return [outcome]
        watched = (self._attempt(was, part, follow_up, send=False) for was, part, known in earlier if not known)
        results = [*(known for _, _, known in earlier if known), *await asyncio.gather(*watched)]
        return [outcome, *(replace(result, via=device.id) for result in results)]

    async def _attempt(self, device: Device, change: Change, follow_up: FollowUp, *, send: bool) -> Outcome:
        if overtaken := self._under_way.pop(device.id, None):
            overtaken.cancel()
        attempt = asyncio.create_task(self._see_through(device, change, send=send, turning_back=bool(overtaken)))
        if device.kind not in SLOW_TIMEOUT_S:
            return await attempt
        try:
            await asyncio.wait([attempt], timeout=PROMPT_S)
        except asyncio.CancelledError:
            attempt.cancel()
            raise
        if attempt.done():
            return attempt.result()
        self._under_way[device.id] = attempt
        following = asyncio.create_task(self._follow(device.id, attempt, follow_up))
        self._following.add(following)
        following.add_done_callback(self._following.discard)
        return Outcome(device.id, change.wanted, "unconfirmed", "under_way", device.values)

    async def _follow(self, device_id: str, attempt: asyncio.Task[Outcome], follow_up: FollowUp) -> None:
        outcome = await attempt  # cancelled with it, if a later command overtakes it
        if self._under_way.get(device_id) is attempt:
            del self._under_way[device_id]
        await follow_up(outcome)

    async def _see_through(self, before: Device, change: Change, *, send: bool, turning_back: bool) -> Outcome:
        """Reports are watched while the command is sent, since either may finish first."""
        verdict: asyncio.Future[tuple[Status, str]] = asyncio.get_running_loop().create_future()

        def decide(status: Status, reason: str = "") -> None:
            if not verdict.done():
                verdict.set_result((status, reason))

        def on_report(was: Device, now: Device) -> None:
            if now.id != before.id:
                return
            if now.state == OFFLINE:
                decide("unconfirmed", "lost" if now.cut_off_by else "went_offline")
            elif reached(before, now, change.wanted):
                decide("ok")
            elif now.state == "jammed" and was.state != "jammed":
                decide("failed", "jammed")

        async def dispatch() -> None:
            try:
                if await self._home.send(before.id, change.wanted):
                    decide("ok")
                elif not before.reports:
                    decide("unconfirmed", "never_confirms")
            except NotSent:
                decide("failed", "not_sent")
            except Refused as error:
                log.warning("%s refused a command: %s", before.id, error)
                decide("failed", "refused")
            except Lost:
                decide("unconfirmed", "lost")
            except Exception:
                log.exception("Sending to %s failed", before.id)
                decide("unconfirmed", "unconfirmed")

        with self._home.watch(on_report):
            sending = asyncio.create_task(dispatch()) if send else None
            if not send and (now := self._home.devices.get(before.id)):
                on_report(before, now)
            try:
                await asyncio.wait([verdict], timeout=SLOW_TIMEOUT_S.get(before.kind, REPORT_TIMEOUT_S))
            finally:
                if sending:
                    sending.cancel()
        if not verdict.done():
            last = self._home.devices.get(before.id, before)
            if turning_back and reached(before, last, change.wanted):
                decide("ok")  # it never left
            decide(*(("failed", "jammed") if last.state == "jammed" else ("unconfirmed", "unconfirmed")))
        return Outcome(before.id, change.wanted, *verdict.result(), before.values)

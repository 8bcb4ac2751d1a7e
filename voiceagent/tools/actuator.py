"""Sends changes to devices, and waits for their reports."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from voiceagent.home.change import Change, obstacle, reached
from voiceagent.home.device import Device
from voiceagent.home.home import Home
from voiceagent.turn import Outcome

REPORT_TIMEOUT_S = 2.0


def foregone(home: Home, change: Change) -> Outcome | None:
    """The outcome of a change that cannot be made, or need not be."""
    device = home.devices[change.device]
    if blocked := obstacle(device, change.wanted):
        return Outcome(device.id, change.wanted, "failed", blocked.reason, device.values, blocked.detail)
    if change.wanted.get("action") in (None, "add") and reached(device, device, change.wanted):
        return Outcome(device.id, change.wanted, "ok", "already", device.values)
    return None


async def carry_out(home: Home, changes: list[Change]) -> list[Outcome]:
    """Devices work side by side, and each takes its own changes in order."""

    async def in_order(device_id: str) -> list[Outcome]:
        return [outcome for change in changes if change.device == device_id for outcome in await _make(home, change)]

    each = await asyncio.gather(*map(in_order, dict.fromkeys(change.device for change in changes)))
    return [outcome for outcomes in each for outcome in outcomes]


async def _make(home: Home, change: Change) -> list[Outcome]:
    if outcome := foregone(home, change):
        return [outcome]
    device = home.devices[change.device]
    members = [Change(*effect) for effect in home.effects(device).items()]
    earlier = [(home.devices[member.device], member, foregone(home, member)) for member in members]
    vouched = await home.send(device, change.wanted)
    outcome = (
        Outcome(device.id, change.wanted, "ok", before=device.values)
        if vouched
        else await _confirm(home, device, change)
    )
    waited = await asyncio.gather(*(_confirm(home, before, member) for before, member, known in earlier if not known))
    parts = [*(known for _, _, known in earlier if known), *waited]
    return [outcome, *(replace(part, via=device.id) for part in parts)]


async def _confirm(home: Home, before: Device, change: Change) -> Outcome:
    def done() -> bool:
        return reached(before, home.devices[before.id], change.wanted)

    report = asyncio.Event()
    with home.watch(lambda *_: report.set()), suppress(TimeoutError):
        async with asyncio.timeout(REPORT_TIMEOUT_S):
            while not done():
                report.clear()
                await report.wait()
    if done():
        return Outcome(before.id, change.wanted, "ok", before=before.values)
    return Outcome(before.id, change.wanted, "unconfirmed", "unconfirmed", before.values)

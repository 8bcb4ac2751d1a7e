"""One command to one device: sends it, and reads the outcome from the device's reports."""

import asyncio
import logging

from voiceagent.home.change import Change, reached, shows
from voiceagent.home.device import OFFLINE, UNKNOWN, Device
from voiceagent.home.home import Home
from voiceagent.home.link import Lost, NotSent, Refused
from voiceagent.turn import Outcome, Status

log = logging.getLogger(__name__)
REPORT_TIMEOUT_S = 2.0
SLOW_TIMEOUT_S = {"cover": 90.0, "valve": 60.0, "lock": 20.0, "vacuum": 20.0}
AT_REST_S = 3.0  # a state and its position may come as two reports, and a motor pauses before it reverses
MOVING = ("opening", "closing", "locking", "unlocking")


async def attempt(
    home: Home, before: Device, change: Change, members: list[Change], *, send: bool, turning_back: bool
) -> Outcome:
    """Reports are watched while the command is sent, since either may finish first. `members` are a group's shares of
    the change. Without `send`, a scene has sent it. `turning_back`: an earlier command had not yet been confirmed."""
    verdict = _Verdict(home, before, change, members)
    stopping = change.wanted.get("action") == "stop"
    timeout_s = REPORT_TIMEOUT_S if stopping else SLOW_TIMEOUT_S.get(before.kind, REPORT_TIMEOUT_S)
    with home.watch(verdict.on_report):
        sending = asyncio.create_task(_send(home, before, change, verdict)) if send else None
        if not send and not before.reports:
            verdict.decide("unconfirmed", "never_confirms")
        elif not send and (now := home.devices.get(before.id)):
            verdict.on_report(before, now)
        try:
            await asyncio.wait([verdict.decided], timeout=timeout_s)
        finally:
            verdict.stop_timing()
            if sending:
                sending.cancel()
    last = home.devices.get(before.id, before)
    if turning_back and not stopping and reached(before, last, change.wanted):
        verdict.decide("ok")  # it never left
    verdict.decide(*(("failed", "jammed") if last.state == "jammed" else ("unconfirmed", "unconfirmed")))
    return Outcome(before.id, change.wanted, *verdict.decided.result(), before.values)


class _Verdict:
    """The first decision stands."""

    def __init__(self, home: Home, before: Device, change: Change, members: list[Change]) -> None:
        self.decided: asyncio.Future[tuple[Status, str]] = asyncio.get_running_loop().create_future()
        self._home = home
        self._before = before
        self._wanted = change.wanted
        self._members = {member.device: member.wanted for member in members}
        self._at_rest: asyncio.TimerHandle | None = None

    def decide(self, status: Status, reason: str = "") -> None:
        if not self.decided.done():
            self.decided.set_result((status, reason))

    def on_report(self, was: Device, now: Device) -> None:
        if not self._before.reports and now.state != OFFLINE:
            return  # its back end only assumes that the command worked
        if now.id in self._members and self._all_members_arrived():
            self.decide("ok")  # a group that read "on" already has nothing new to report
        if now.id != self._before.id:
            return
        if now.state == OFFLINE:
            self.decide("unconfirmed", "lost" if now.cut_off_by else "went_offline")
        elif reached(self._before, now, self._wanted):
            self.decide("ok")
        elif now.state == "jammed" and was.state != "jammed":
            self.decide("failed", "jammed")
        elif now.state in (*MOVING, UNKNOWN):
            self.stop_timing()
        elif was.state in MOVING or (self._at_rest and was.values != now.values):
            self.stop_timing()
            self._at_rest = asyncio.get_running_loop().call_later(AT_REST_S, self.decide, "failed", "stopped_short")

    def stop_timing(self) -> None:
        if self._at_rest:
            self._at_rest.cancel()
            self._at_rest = None

    def _all_members_arrived(self) -> bool:
        devices = self._home.devices
        return all(member in devices and shows(devices[member], wanted) for member, wanted in self._members.items())


async def _send(home: Home, device: Device, change: Change, verdict: _Verdict) -> None:
    try:
        if await home.send(device.id, change.wanted):
            verdict.decide("ok")
        elif not device.reports:
            verdict.decide("unconfirmed", "never_confirms")
    except NotSent:
        verdict.decide("failed", "not_sent")
    except Refused as error:
        log.warning("%s refused a command: %s", device.id, error)
        verdict.decide("failed", "refused")
    except Lost:
        verdict.decide("unconfirmed", "lost")
    except Exception:
        log.exception("Sending to %s failed", device.id)
        verdict.decide("unconfirmed", "unconfirmed")

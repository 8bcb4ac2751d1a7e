"""Lowers a room's media players while someone speaks to the assistant there, and brings them back.

It is nobody's action, so it goes round the executor, and the home goes on showing each player's real level.
"""

from __future__ import annotations

import asyncio
import logging
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from voiceagent.core.turn import Values
from voiceagent.home.device import Device
from voiceagent.home.link import Lost, NotSent, Refused

if TYPE_CHECKING:
    from voiceagent.home.home import Home

log = logging.getLogger(__name__)
SHARE = 0.3  # of its volume
FAINT = 8  # a player at this volume is in nobody's way
ROUNDING = 4  # some have only 15 steps
SEND_S = 5.0
SETTLE_S = 3.0  # for a report, or for a fade to end
RESTORES = 4
AWAY_S = 12 * 3600.0  # a TV that was turned off while it was low gets its level back when it is next on
JUST_ASKED_S = 5.0
CLOSE_S = 2.0


@runtime_checkable
class LowersItself(Protocol):
    """A back end with a mixer, which needs no change of volume."""

    def lower(self, is_lowered: bool) -> None: ...


class Ducking:
    def __init__(self, home: Home, look_again: Callable[[], None]) -> None:
        self._home = home
        self._look_again = look_again
        self._holds: dict[object, set[str]] = {}  # the players that each conversation wants low
        self._lowered: dict[str, _Lowered] = {}
        self._mixers: dict[str, LowersItself] = {}
        self._asked_at: dict[str, float] = {}
        self._is_closed = False

    def hold(self, holder: object, area: str | None, *, called: bool) -> None:
        """Lower what is playing there now. Unless someone `called`, a player that was just asked for is spared."""
        since = math.inf if called else _now() - JUST_ASKED_S
        for player in list(self._home.devices.values()):
            if player.state == "playing" and player.area == area and self._asked_at.get(player.id, -math.inf) < since:
                self._holds.setdefault(holder, set()).add(player.id)
                self._lower(player.id)

    def release(self, holder: object) -> None:
        for player_id in self._holds.pop(holder, ()):
            if not self._is_held(player_id):
                self._let_go(player_id)

    async def close(self) -> None:
        self._is_closed = True
        for holder in list(self._holds):
            self.release(holder)
        for lowered in self._lowered.values():
            lowered.hurry()
        if tasks := [lowered.task for lowered in self._lowered.values()]:
            await asyncio.wait(tasks, timeout=CLOSE_S)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def as_meant(self, device: Device) -> Device:
        """Takes each report, and gives it with the real level in place of the lowered one."""
        lowered = self._lowered.get(device.id)
        return lowered.as_meant(device) if lowered else device

    async def passing(self, device_id: str, wanted: Values, send: Callable[[], Awaitable[bool]]) -> bool:
        """Each command that someone has really asked for goes through here."""
        if not device_id.startswith("media_player."):
            return await send()
        lowered = self._lowered.get(device_id)
        is_to_be_heard = "volume" in wanted or wanted.get("state") == "playing" or wanted.get("action") == "play_media"
        if is_to_be_heard:
            self._asked_at[device_id] = _now()
        if is_to_be_heard or wanted.get("state") == "off":
            for players in self._holds.values():
                players.discard(device_id)
            self._let_go(device_id)
        if lowered and "volume" in wanted:
            return await lowered.give_way(wanted["volume"], send)
        if lowered and wanted.get("state") == "off":
            await lowered.restore_at_once()  # once it is off, it takes no volume
        return await send()

    def _is_held(self, player_id: str) -> bool:
        return any(player_id in players for players in self._holds.values())

    def _lower(self, player_id: str) -> None:
        player = self._home.devices.get(player_id)
        if self._is_closed or player_id in self._lowered or not player or player.state != "playing":
            return  # one that is on its way back is lowered again when it has arrived
        with suppress(NotSent):
            backend, _ = self._home.source_of(player_id)
            if isinstance(backend, LowersItself):
                self._mixers[player_id] = backend
                backend.lower(True)
            elif _may_be_lowered(player):
                lowered = self._lowered[player_id] = _Lowered(self._home, player)
                lowered.task.add_done_callback(lambda _: self._ended(player_id))

    def _let_go(self, player_id: str) -> None:
        if mixer := self._mixers.pop(player_id, None):
            mixer.lower(False)
        elif lowered := self._lowered.get(player_id):
            lowered.release()

    def _ended(self, player_id: str) -> None:
        lowered = self._lowered.pop(player_id)
        if lowered.is_hidden:
            self._look_again()
        if lowered.is_released and self._is_held(player_id):
            self._lower(player_id)


def _may_be_lowered(player: Device) -> bool:
    """Only if its level is known, and a change by hand would be seen. A group's members are lowered singly."""
    if player.denied or player.risky or player.members or not (player.area and player.reports):
        return False
    is_loud = (player.attributes.get("volume") or 0) > FAINT and not player.attributes.get("muted")
    return is_loud and player.can_set("volume") and not player.is_unsure("volume")


class _Lowered:
    """One player's way down and back. Its task is the only sender, so the two cannot cross."""

    def __init__(self, home: Home, player: Device) -> None:
        self.is_released = False
        self._home = home
        self._player = player
        self._real: int = player.attributes["volume"]
        self._low: int = round(self._real * SHARE)
        self._at: int = self._real  # as last reported
        self._asked: int | None = None  # by a command, which has not shown yet
        self._has_left = self._has_dropped = self._is_rising = self._is_over = self._hurries = False
        self._moves_until = math.inf
        self._news = asyncio.Event()
        self._rushing: asyncio.Task[bool] | None = None
        self.task = asyncio.create_task(self._run())

    @property
    def is_hidden(self) -> bool:
        """Whether the home shows another level than the player last reported."""
        return bool(self._player.attributes.get("volume") != self._real)

    def release(self) -> None:
        self.is_released = True
        self._news.set()

    def hurry(self) -> None:
        self._hurries = True
        self.release()

    async def restore_at_once(self) -> None:
        """Start the way back ahead of the caller's command, without waiting for it."""
        if self._has_left and not (self._is_over or self._is_rising or self._rushing):
            self._rushing = asyncio.create_task(self._rise())
            await asyncio.sleep(0)

    async def give_way(self, volume: int, send: Callable[[], Awaitable[bool]]) -> bool:
        """If the command is never heard of again, its level is the one to go back to."""
        before, self._asked, self._moves_until = self._asked, volume, _now() + SETTLE_S
        try:
            is_vouched_for = await send()
        except (NotSent, Refused):
            self._asked = before
            self._news.set()
            raise
        if self._has_dropped and self._at == volume:  # it was there already, so it will report nothing
            self._is_over = True
        self._news.set()
        return is_vouched_for

    def as_meant(self, player: Device) -> Device:
        self._player, volume = player, player.attributes.get("volume")
        self._news.set()
        if volume is not None and volume != self._at and not self._is_over:
            self._is_over = not self._is_on_the_way(volume)
            self._has_dropped |= volume < self._real
            self._at = volume
        return player if self._is_over or volume is None else player.updated({"volume": self._real})

    def _is_on_the_way(self, volume: int) -> bool:
        """False for a level that is to stay: the one that was asked for, one set by hand, or the real one again."""
        if self._asked is not None and abs(volume - self._asked) <= 1:
            return False
        if not self._has_dropped and volume < self._real and abs(volume - self._low) <= ROUNDING:
            return True  # however late
        if _now() > self._moves_until:
            return False
        if self._is_rising:
            return self._at < volume < self._goal - 1
        if not self._has_dropped and volume > self._real and self._asked is None:
            self._real = volume  # turned up by hand, just before our command arrives
            return True
        return self._at != self._low and self._low - ROUNDING <= volume < self._at  # it fades

    @property
    def _goal(self) -> int:
        return self._real if self._asked is None else self._asked

    async def _run(self) -> None:
        try:
            if not self.is_released and await self._drop():
                await self._until(lambda: self.is_released)
                if self._asked is not None:
                    await self._until(lambda: self._asked is None or self._hurries, SETTLE_S)
                await self._restore()
        finally:
            if self._rushing:
                self._rushing.cancel()
            if self._has_dropped and not self._is_over:
                log.warning("%s may have been left low. Its volume was %s.", self._player.name, self._goal)

    async def _drop(self) -> bool:
        self._has_left, self._moves_until = True, _now() + SEND_S
        may_have_left = await self._send(self._low)
        self._moves_until = _now() + SETTLE_S
        return may_have_left

    async def _rise(self) -> bool:
        self._is_rising, self._moves_until = True, _now() + SETTLE_S
        return await self._send(self._goal)

    async def _restore(self) -> None:
        if self._rushing:
            await self._until(lambda: False, SETTLE_S)
        for tries in range(RESTORES):
            await self._until(lambda: self._player.is_on or self._hurries, AWAY_S)
            if self._is_over or not self._player.is_on:
                return
            was_at = self._at
            await self._rise()
            await self._until(lambda: False, SETTLE_S * 2**tries)
            # It never reported having dropped, or someone stopped it on its way up.
            self._is_over |= self._at == self._goal or self._at > was_at

    async def _until(self, condition: Callable[[], bool], limit_s: float | None = None) -> None:
        """Or until the level is no longer ours to change."""
        with suppress(TimeoutError):
            async with asyncio.timeout(limit_s):
                while not (self._is_over or condition()):
                    self._news.clear()
                    await self._news.wait()

    async def _send(self, volume: int) -> bool:
        """False if it surely had no effect."""
        try:
            backend, device = self._home.source_of(self._player.id)
            async with asyncio.timeout(SEND_S):
                await backend.send(device, {"volume": volume})
        except (NotSent, Refused):
            return False
        except (Lost, TimeoutError):
            pass
        except Exception:
            log.exception("The volume of %s could not be set", self._player.id)
        return True


def _now() -> float:
    return asyncio.get_running_loop().time()

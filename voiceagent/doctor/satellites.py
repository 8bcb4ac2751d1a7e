"""Checks of both ends of a satellite's connection. Neither disturbs one that is in use."""

import asyncio
from contextlib import closing

from voiceagent.core.addresses import host_and_port, satellite_address
from voiceagent.core.config import Config, RoomConfig
from voiceagent.core.config.esphome import EsphomeConfig
from voiceagent.core.errors import UserError
from voiceagent.frontends.wyoming.door import open_door
from voiceagent.speech.remote_link import Link, LinkError, dial

ANSWER_WITHIN_S = 3


async def check_own_address(config: Config) -> str:
    """On a satellite."""
    if not (allowed := config.satellite.allow):
        raise UserError("No other machine may connect. Put the address of the one with voiceagent in satellite.allow.")
    address = config.satellite.listen or satellite_address(allowed)

    async def hang_up(link: Link) -> None: ...

    try:
        async with open_door("satellite", address, allowed, hang_up):
            return f"It can wait on port {host_and_port(address)[1]} for {', '.join(allowed)}."
    except UserError as error:
        raise UserError(f"{error} If the satellite is running, stop it for this check.") from None


async def check_rooms(config: Config) -> str:
    """On the machine that drives satellites."""
    if not config.rooms:
        return "No satellites are set up."
    wyoming, esphome = await asyncio.gather(
        asyncio.gather(*(_problem_with(room.area, room.satellite) for room in config.rooms if room.satellite)),
        asyncio.gather(*(_problem_with_esphome(room, config) for room in config.rooms if room.esphome)),
    )
    advice = "Check that each runs, allows this machine, and is not taken by another program." if any(wyoming) else None
    if problems := [*filter(None, [*wyoming, advice, *esphome])]:
        raise UserError(" ".join(problems))
    return f"The satellites answer: {', '.join(room.area for room in config.rooms)}."


async def _problem_with(area: str, address: str) -> str | None:
    try:
        with closing(await dial(address)) as link:
            link.send("describe")
            if not (await link.receive(ANSWER_WITHIN_S)).data.get("satellite"):
                raise LinkError("it is no satellite")
    except LinkError as error:
        return f"{area} ({address}): {error}."
    return None


async def _problem_with_esphome(room: RoomConfig, config: Config) -> str | None:
    from filelock import Timeout

    from voiceagent.frontends.esphome.connection import connect, lock_of
    from voiceagent.frontends.esphome.listener import Listener

    try:
        with lock_of(room, config.data_dir):
            pass
    except Timeout:  # a running voiceagent is driving it
        return None
    except OSError:  # the data folder has a check of its own
        pass
    try:
        with closing(Listener(EsphomeConfig())) as listener:
            async with connect(room, listener):
                return None
    except LinkError as error:
        return f"{room.area} ({room.esphome}): {error}."

"""Home Assistant as a back end of the home."""

import asyncio
import logging
from contextlib import suppress

from voiceagent.core.config import HomeAssistantConfig
from voiceagent.core.errors import UserError
from voiceagent.core.masking import HIDDEN
from voiceagent.core.turn import Values
from voiceagent.home.change import PRESSES
from voiceagent.home.device import OFFLINE, UNKNOWN, Device
from voiceagent.home.hass.calendars import HassCalendar
from voiceagent.home.hass.command_order import Calls, CommandOrder
from voiceagent.home.hass.connection import Failed, Json, open_connection
from voiceagent.home.hass.entities import Entity, to_entity_id
from voiceagent.home.hass.forecast import DayForecast, daily, forecast_type
from voiceagent.home.hass.kinds import service_domain
from voiceagent.home.hass.media import search
from voiceagent.home.hass.mirror import Mirror
from voiceagent.home.hass.satellites import Satellites
from voiceagent.home.hass.sentences import Sentences
from voiceagent.home.hass.server import find_server
from voiceagent.home.hass.services import call_for, is_off, steps
from voiceagent.home.home import Home
from voiceagent.home.link import Lost, NotSent, Refused
from voiceagent.home.media import Media, MediaKind
from voiceagent.home.reconnect import stay_connected

log = logging.getLogger(__name__)
SCENE_ERRORS_S = 1.0  # the call for a scene lasts as long as its slowest member, so an error is awaited only this long
WAKE_S = 15.0  # how long a TV gets to come on before it is told its input
# After these errors nothing was done. After any other, such as a device timing out, it may have been.
_REFUSALS = {"invalid_format", "not_found", "not_supported", "service_validation_error", "unauthorized"}


class HomeAssistant:
    def __init__(self, home: Home, config: HomeAssistantConfig) -> None:
        self._server = find_server(config)
        self._link = home.attach("home_assistant", self)
        self._mirror: Mirror | None = None
        self._advised = False
        self._order = CommandOrder()
        self.sentences = Sentences(lambda: self._mirror)
        self.satellites = Satellites(lambda: self._mirror)

    async def run(self) -> None:
        await stay_connected(self._link, self._connect)

    async def send(self, device: Device, wanted: Values) -> bool:
        async with self._order.in_turn(to_entity_id(device.id), wanted) as calls:
            return await self._send(device, wanted, calls)

    async def _send(self, device: Device, wanted: Values, calls: Calls) -> bool:
        mirror, before = self._find(to_entity_id(device.id))
        if wanted.get("action") == "remove":
            wanted = wanted | {"item": mirror.item_id(before.id, wanted["item"])}
        if "cleaning" in wanted:
            areas = mirror.registry.cleanable_areas(before)
            wanted = wanted | {"cleaning": [areas.get(name, name) for name in wanted["cleaning"]]}
        if device.code and device.kind == "alarm_control_panel":
            wanted = wanted | {"code": device.code.get_secret_value()}
        await mirror.connection.probe()
        starting = wanted.get("action") in ("activate", "trigger")
        with suppress(TimeoutError):
            async with asyncio.timeout(SCENE_ERRORS_S if starting else None):
                if not await _make(mirror, before, wanted, calls):
                    return False
        if before.domain == "todo":
            with suppress(NotSent):
                await mirror.load_items(before.id)
        if wanted.get("action") == "play_media" and before.state == "playing":
            return before.text("media_title") == str(wanted["title"])  # starting over leaves nothing to report
        if wanted.get("action") in PRESSES:
            return True  # all that is claimed is that the key was pressed
        if "cleaning" in wanted and before.state == "cleaning":
            return True  # it has taken the new rooms, and has no other state to report
        return starting and _has_run(before, mirror.entities.get(before.id))

    async def search(self, player: Device, words: str, kind: MediaKind | None, artist: str = "") -> list[Media]:
        return await search(*self._find(player.id), words, kind, artist)

    def area_of_device(self, device_id: str) -> str | None:
        """Of one of Home Assistant's own devices, such as a voice satellite."""
        return self._mirror.registry.area_of_device(device_id) if self._mirror else None

    async def forecast(self, entity_id: str) -> list[DayForecast]:
        """The coming days, from an exposed weather entity. Raises NotSent, Refused or Lost."""
        if not entity_id.startswith("weather.") or entity_id not in self._link.devices:
            raise Refused(f"{entity_id} is not an exposed weather entity")
        mirror, weather = self._find(entity_id)
        try:
            result = await _call(mirror, weather, "get_forecasts", {"type": forecast_type(weather)}, answers=True)
        except Failed as error:
            raise Refused(str(error)) from None
        periods = result["response"].get(entity_id, {}).get("forecast") or []
        return daily(periods, weather.text("temperature_unit") or mirror.temperature_unit)

    def calendar(self, entity_id: str, device: Device) -> HassCalendar:
        """Raises NotSent."""
        mirror, entity = self._find(entity_id)
        return HassCalendar(self._server, mirror.connection, entity, device)

    def _find(self, entity_id: str) -> tuple[Mirror, Entity]:
        if self._mirror is None or (entity := self._mirror.entities.get(entity_id)) is None:
            raise NotSent
        return self._mirror, entity

    async def _connect(self) -> None:
        async with open_connection(self._server) as connection:
            listening = asyncio.create_task(connection.listen())
            following = asyncio.create_task(self._follow(Mirror(connection, self._link)))
            try:
                await asyncio.wait([listening, following], return_when=asyncio.FIRST_COMPLETED)
                await (listening if listening.done() else following)
            finally:
                self._mirror = None
                listening.cancel()
                following.cancel()
                await asyncio.gather(listening, following, return_exceptions=True)

    async def _follow(self, mirror: Mirror) -> None:
        where = f"Home Assistant at {self._server.address}"
        try:
            await mirror.load()
            self._mirror = mirror
            self._link.went_up()
            self._advise(mirror)
            await mirror.follow()
        except (NotSent, Lost):
            raise UserError(f"{where} stopped answering. Trying again until it is back.") from None
        except Failed as error:
            advice = "It may still be starting; if this lasts, update it."
            raise UserError(f"{where} would not list its entities ({error}). {advice}") from None

    def _advise(self, mirror: Mirror) -> None:
        if self._advised:
            return
        self._advised = True
        if not mirror.registry.is_admin:
            log.info("The Home Assistant token is not an administrator's, so locks stay hidden.")
        if not self._link.devices:
            log.warning("Home Assistant exposes nothing. Choose entities under Settings > Voice assistants > Expose.")


def hass_of(home: Home) -> HomeAssistant:
    """Of a home that has one."""
    return next(link.backend for link in home.links if isinstance(link.backend, HomeAssistant))


async def _make(mirror: Mirror, before: Entity, wanted: Values, calls: Calls) -> bool:
    """False after an error that leaves the outcome open."""
    for done, step in enumerate(steps(before, wanted)):
        if done and "source" in step:
            await _until_on(mirror, before)
        entity = mirror.entities.get(before.id) or before  # a new mode may call for another kind of target
        calls.append(asyncio.create_task(_call(mirror, entity, *call_for(entity, step, mirror.temperature_unit))))
        try:
            await asyncio.shield(calls[-1])
        except NotSent:
            raise (Lost if done else NotSent) from None
        except Failed as error:
            why = str(error).replace(step["code"], HIDDEN) if "code" in step else str(error)
            # An earlier step, or part of a scene or group, may have been carried out all the same.
            if error.code in _REFUSALS and not done and not entity.members:
                raise Refused(why) from None
            log.warning("Home Assistant could not finish a command for %s: %s", before.id, why)
            return False
    return True


async def _until_on(mirror: Mirror, player: Entity) -> None:
    """A TV that is still starting drops what it is told."""
    for _ in range(round(WAKE_S / 0.1)):
        if not is_off(mirror.entities.get(player.id) or player):
            return
        await asyncio.sleep(0.1)


async def _call(mirror: Mirror, entity: Entity, service: str, data: Json, *, answers: bool = False) -> Json:
    result: Json = await mirror.connection.ask(
        "call_service",
        domain=service_domain(entity),
        service=service,
        target={"entity_id": entity.id},
        service_data=data,
        return_response=answers,
    )
    return result


def _has_run(before: Entity, now: Entity | None) -> bool:
    """Whether a scene or script has reported a new run. A call succeeds even if nothing is there to run."""
    return now is not None and now.state != OFFLINE and now.last_run not in (None, UNKNOWN, before.last_run)

"""Finds whose report answers a question about the weather. No day or place ever stands in for another."""

import asyncio
import logging
import re
from dataclasses import replace
from datetime import date
from typing import Annotated

from pydantic import StringConstraints

from voiceagent.abilities.weather.forecast import Forecast, Sky, days_meant
from voiceagent.abilities.weather.open_meteo import OpenMeteo, Unreachable
from voiceagent.abilities.weather.report import About, Report
from voiceagent.actions.phrasing import out_of_reach
from voiceagent.actions.tool import BadInput, Caller, Result, Tool, ToolFailed
from voiceagent.core.config import WeatherConfig
from voiceagent.core.language import Language, in_every_language
from voiceagent.home.device import OFFLINE, UNKNOWN, Device
from voiceagent.home.home import Home
from voiceagent.home.link import Lost, NotSent, Refused

log = logging.getLogger(__name__)
FORECAST_TIMEOUT_S = 4.0
_DAYS = 'use "now", "today", "tomorrow", a weekday, "weekend", "week" or YYYY-MM-DD'
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=80)]


class Weather:
    def __init__(self, config: WeatherConfig, language: Language) -> None:
        self._config = config
        self._language = language
        self._open_meteo = OpenMeteo(config.server, language) if config.open_meteo else None

    def is_available(self, home: Home) -> bool:
        return bool(self._open_meteo or _entities(home))

    def tool(self) -> Tool:
        async def get_weather(caller: Caller, day: Text = "now", place: Text = "", about: About = "all") -> Result:
            """The weather at home, or in the city `place`. `day` is "now", "today", "tomorrow", a weekday, "weekend",
            "week" or YYYY-MM-DD."""
            day = day.lower() or "now"
            try:
                days = days_meant(day, date.today())
            except ValueError:
                raise BadInput(_DAYS) from None
            forecast = await self._look_up(caller.home, "" if _is_home(place) else place, days, about)
            said = Report(forecast, self._language).answer(day, about)
            return Result(said, said)

        return Tool(get_weather, "read")

    async def _look_up(self, home: Home, place: str, days: list[date], about: About) -> Forecast:
        """The home's entity if it has the answer, then Open-Meteo, then as much as the entity has."""
        say = self._language.say
        entity, label = _entity_for(home, place, self._config.place)
        own = None
        if entity and entity.state not in (OFFLINE, UNKNOWN):
            own = await _from_entity(home, entity, label, with_days=bool(days))
            if _covers(own, days, about):
                return own
        if self._open_meteo and (wanted := place or self._config.place):
            try:
                if found := await self._open_meteo.find(wanted):
                    return await self._open_meteo.forecast(found, fahrenheit=self._fahrenheit(home), at_home=not place)
                problem: Exception = _refusal(say("weather.no_such_place", place=wanted))
            except Unreachable:
                problem = ToolFailed("Open-Meteo did not answer", say("weather.unreachable"))
            if own is None or (days and not own.days):
                raise problem
        if own:
            return own
        if entity:
            raise ToolFailed("it is offline", out_of_reach(entity, self._language))
        if place:
            raise _refusal(say("weather.only_home", place=place))
        if away := next((link for link in home.links if link.name == "home_assistant" and not link.connected), None):
            raise ToolFailed("it is away", say("home.backends.away", backend=say(f"home.backends.{away.name}")))
        raise _refusal(say("weather.no_place" if self._open_meteo else "weather.no_source"))

    def _fahrenheit(self, home: Home) -> bool:
        if self._config.fahrenheit is not None:
            return self._config.fahrenheit
        scaled = _entities(home) or [device for device in home.devices.values() if device.kind == "climate"]
        return bool(scaled) and scaled[0].fahrenheit


def _refusal(words: str) -> BadInput:
    return BadInput(words, words)


def _entities(home: Home) -> list[Device]:
    return [device for device in home.devices.values() if device.kind == "weather"]


def _is_home(name: str) -> bool:
    return any(re.fullmatch(pattern, name, re.I) for pattern in in_every_language("weather.home"))


def _entity_for(home: Home, place: str, home_town: str | None) -> tuple[Device | None, str]:
    """The entity, and what to call its place: nothing, if that is surely home."""

    def is_named(device: Device, name: str) -> bool:
        noise = "|".join(in_every_language("weather.in_names"))
        return name.casefold() in {re.sub(noise, "", n.casefold()).strip() for n in (device.name, *device.aliases)}

    entities, town = _entities(home), (home_town or "").partition(",")[0].strip()
    if place and (named := next((device for device in entities if is_named(device, place)), None)):
        return named, place
    if not entities or (place and place.casefold() != town.casefold()):
        return None, ""
    at_home = [device for device in entities if _is_home(device.name) or (town and is_named(device, town))]
    if at_home or (len(entities) == 1 and not place):
        return (at_home or entities)[0], place
    return (None, "") if place else (entities[0], entities[0].name)


async def _from_entity(home: Home, entity: Device, label: str, *, with_days: bool) -> Forecast:
    readings = {key: entity.attributes.get(key) for key in ("temperature", "humidity")}
    now = Sky(entity.state, **{key: value for key, value in readings.items() if isinstance(value, int | float)})
    forecast = Forecast(date.today(), now, place=label)
    backend = next((link.backend for link in home.links if entity.id in link.devices), None)
    if not (with_days and backend and hasattr(backend, "forecast")):
        return forecast
    try:
        async with asyncio.timeout(FORECAST_TIMEOUT_S):
            days = await backend.forecast(entity.id)
    except (NotSent, Refused, Lost, TimeoutError) as error:
        log.warning("%s gave no forecast: %r", entity.id, error)
        return forecast
    return replace(forecast, days={d.day: Sky(d.condition, d.high, d.low, d.precipitation_probability) for d in days})


def _covers(forecast: Forecast, days: list[date], about: About) -> bool:
    skies = [forecast.days.get(day) for day in days] or [forecast.now]
    return all(sky and (about not in ("wind", "humidity") or getattr(sky, about) is not None) for sky in skies)

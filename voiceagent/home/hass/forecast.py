"""Daily forecasts, out of whichever periods a weather entity offers."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

from voiceagent.home.hass.connection import Json
from voiceagent.home.hass.entities import Entity

_TYPES = {"daily": 1, "twice_daily": 4, "hourly": 2}  # best first, each with its bit of `supported_features`


@dataclass(frozen=True)
class DayForecast:
    day: date  # in this machine's time zone
    condition: str | None  # as a weather entity's state: sunny, partlycloudy, rainy, ...
    high: float | None
    low: float | None
    unit: str
    precipitation_probability: float | None  # in percent


def forecast_type(weather: Entity) -> str:
    return next((name for name, feature in _TYPES.items() if weather.supports(feature)), "daily")


def daily(periods: list[Json], unit: str) -> list[DayForecast]:
    days: dict[date, list[Json]] = {}
    for period in periods:
        with suppress(KeyError, TypeError, ValueError):
            days.setdefault(datetime.fromisoformat(period["datetime"]).astimezone().date(), []).append(period)
    return [_day(day, days[day], unit) for day in sorted(days)]


def _day(day: date, periods: list[Json], unit: str) -> DayForecast:
    def numbers(key: str) -> list[float]:
        return [period[key] for period in periods if isinstance(period.get(key), int | float)]

    by_day = [period for period in periods if period.get("is_daytime") is not False] or periods
    skies = Counter(period["condition"] for period in by_day if period.get("condition"))
    return DayForecast(
        day,
        max(skies, key=lambda sky: (sky != "clear-night", skies[sky]), default=None),
        max(numbers("temperature"), default=None),
        min(numbers("templow") + (numbers("temperature") if len(periods) > 1 else []), default=None),
        unit,
        max(numbers("precipitation_probability"), default=None),
    )

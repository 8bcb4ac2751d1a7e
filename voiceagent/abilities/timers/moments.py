"""What a time as it was said comes to on the clock, in the form that the tools take."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Literal

from voiceagent.abilities.timers.arguments import WEEKDAYS, When, date_of, hour_and_minute
from voiceagent.abilities.timers.sun import MAX_OFFSET, SunTime
from voiceagent.text.times.time import DAY_S, Time, Unusable

SMALL_HOURS_END = 4  # until then, "tonight" and "tomorrow morning" are still said as on the evening before
# What an hour most likely means where nothing else decides it.
_USUAL = {"wake": range(4, 16), "alarm": range(4, 16), "other": range(7, 19)}
Use = Literal["wake", "alarm", "other"]


def resolve(time: Time, now: datetime, use: Use = "other") -> When:
    """A complete time as a tool takes it. `now` is on the wall in the time's own zone. Raises Unusable."""
    if time.repeat == "other":
        raise Unusable("repeat")
    if time.hour is None:
        if not time.seconds or not 1 <= time.seconds <= 400 * DAY_S:
            raise Unusable("length")
        return When(round(time.seconds))
    if not (hours := time.hours()) or (time.minute or 0) > 59:
        raise Unusable("no_such_time")
    if time.not_on:
        time = replace(time, weekdays=tuple(day for day in time.weekdays or () if day not in time.not_on))
    if (time.not_on and not (time.repeat and time.weekdays)) or (not time.repeat and len(time.weekdays or ()) > 1):
        raise Unusable("one_day")
    day = time.day(now.date())
    if day is None and time.week is not None:
        raise Unusable("one_day")
    if time.sun:
        when = When(at=str(SunTime(time.sun).plus(time.offset or 0)))
        return _repeated(when, time, now.date(), 0) if time.repeat else _on(when, day, now.date())
    if day and now.hour < SMALL_HOURS_END:
        evening_before = day - timedelta(1)
        means_this_night = time.days_on == 0 and hours[0] >= 24
        means_this_morning = time.days_on == 1 and use != "other" and _usual(hours, use) < 12
        if (means_this_night or means_this_morning) and _at(evening_before, time, _usual(hours, use) % 24 + 24) > now:
            day = evening_before
    hour = _likeliest(time, hours, day, now, use)
    moment = _at(day or now.date(), time, hour)
    if day and time.weekdays and moment <= now and not (time.monthday or time.week):
        moment += timedelta(weeks=1)
    when = When(at=f"{moment:%H:%M}", zone=time.zone or "")
    if not time.repeat:
        return _on(when, day and moment.date(), now.date())
    return _repeated(when, time, now.date(), (moment.date() - now.date()).days)


def _on(when: When, day: date | None, today: date) -> When:
    return replace(when, day=day_name(day, today)) if day else when


def _repeated(when: When, time: Time, today: date, days_on: int) -> When:
    """`days_on` is 1 for an hour past the midnight of its days."""
    every = time.every if time.every and (time.every > 1 or time.repeat == "daily") else 0
    first = time.first.day(today) if time.first else None
    # A day that is named beside an interval is its first.
    if every and not first and len(time.weekdays or "1") == 1 and (time.month or time.repeat != "monthly"):
        first = replace(time, repeat=None).day(today)
    when = _on(replace(when, every=every), first and first + timedelta(days_on), today)
    if time.repeat == "daily":
        return when
    if time.repeat == "monthly" or (time.monthday and not every):
        on_weekdays = time.weekdays and (every or len(set(time.weekdays)) < 7)  # "monthly on the second Tuesday"
        if not (monthday := time.monthday or (first and first.day)) or on_weekdays:
            raise Unusable("repeat")
        return replace(when, monthday=monthday)
    if first and not time.weekdays:
        time = replace(time, weekdays=(first.weekday(),))
    return replace(when, weekdays=[WEEKDAYS[n] for n in sorted({(n + days_on) % 7 for n in time.weekdays or ()})])


def day_name(day: date, today: date) -> str:
    return {0: "today", 1: "tomorrow"}.get((day - today).days, day.isoformat())


def first_moment(when: When, now: datetime) -> datetime:
    """Of a time of day, whatever days it repeats on."""
    hour, minute = hour_and_minute(when.at)
    moment = _at(date_of(when.day, now.date()) or now.date(), Time(minute=minute), hour)
    return moment + timedelta(days=moment <= now and not when.day)


def later(when: When, seconds: int, now: datetime) -> When:
    if not when.at:
        return When(when.seconds + seconds)
    if sun := SunTime.read(when.at):
        if abs(sun.plus(seconds).minutes) > MAX_OFFSET:
            raise Unusable("unclear")
        return replace(when, at=str(sun.plus(max(seconds, 60))))
    start = first_moment(when, now)
    end = start + timedelta(seconds=max(seconds, 60))
    days_on = (end.date() - start.date()).days
    if when.monthday and days_on:
        raise Unusable("repeat")
    weekdays = [WEEKDAYS[(WEEKDAYS.index(weekday) + days_on) % 7] for weekday in when.weekdays]
    day = "" if when.repeats and not when.day else day_name(end.date(), now.date())
    return When(0, f"{end:%H:%M}", day, weekdays, when.monthday, every=when.every)


def _likeliest(time: Time, hours: list[int], day: date | None, now: datetime, use: Use) -> int:
    if len(hours) == 1 or time.repeat or (use == "wake" and 5 <= _usual(hours, use) < 12):
        return _usual(hours, use)
    ahead = [hour for hour in hours if _at(day or now.date(), time, hour) > now]
    if day and len(ahead) != 1:
        return _usual(hours, use)
    return (ahead or hours)[0]


def _usual(hours: list[int], use: Use) -> int:
    return next((hour for hour in hours if hour in _USUAL[use]), hours[0])


def _at(day: date, time: Time, hour: int) -> datetime:
    return datetime(day.year, day.month, day.day) + timedelta(hours=hour, minutes=time.minute or 0)

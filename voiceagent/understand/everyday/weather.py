"""Questions about the weather. Every word must be known or part of a place, so that no day or place is overlooked."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from voiceagent.language import Language
from voiceagent.tools.everyday.forecast import WEEKDAYS, days_meant
from voiceagent.turn import ToolCall
from voiceagent.understand.context import Context, Fit, Understanding
from voiceagent.understand.everyday.phrases import Phrase, Vocabulary, trimmings
from voiceagent.understand.topic import Utterance
from voiceagent.understand.words import Splitter, quote

MAX_PLACE_WORDS = 7
_SUBJECTS = ("gear", "sky", "feel", "noun")
_TIMES = ("day", "weekday", "month", "part", "other_time", "count", "number")
_IN_THE_HOME = ("area", "kind", "place", "setting")
_NO_PLACE = ("pronoun", "subject", "not", "question", "report", "span", "cancel", "phrase", "later")


@dataclass(frozen=True)
class LastWeather:
    day: str = "now"
    place: str = ""
    about: str = "all"


class NoForecast(Exception):
    def __init__(self, why: str) -> None:
        self.why = why


class WeatherQuestions:
    def __init__(self, language: Language, splitter: Splitter) -> None:
        table = language.table("everyday_requests")["weather"]
        self._language = language
        self._bare_places: bool = table["bare_places"]
        calendar = {
            role: {str(at): [name.lower()] for at, name in enumerate(language.lookup(f"clock.{role}s"))}
            for role in ("weekday", "month")
        }
        self._vocabulary = Vocabulary(calendar | table["words"], splitter)

    def understand(self, utterance: Utterance) -> Understanding | None:
        for trimmed in reversed([*trimmings(utterance)]):  # the most at the end, and the least at the start, first
            phrases = [
                p._replace(role="number")
                if not p.role and (p.words[0].number is not None or ":" in p.words[0].text)
                else p
                for p in self._vocabulary.read(trimmed.words)
            ]
            if understood := self._read(phrases, utterance):
                return understood
        return None

    def _read(self, phrases: list[Phrase], utterance: Utterance) -> Understanding | None:
        topic = utterance.scene.context.topic
        last = topic if isinstance(topic, LastWeather) else None
        if not (last or any(phrase.role in (*_SUBJECTS, "place") for phrase in phrases)):
            return None
        start, end = self._find_place(phrases)
        named, phrases = phrases[start:end], phrases[:start] + phrases[end:]
        senses = {(phrase.role, phrase.meaning) for phrase in phrases}
        roles = {role for role, _ in senses}
        place = quote(utterance.text, [word for phrase in named for word in phrase.words])
        if "" in roles or (named and not self._may_be_a_place(named, roles, utterance)):
            return None
        if ("place", "there") in senses and not place and not (last and (place := last.place)):
            return None
        when, where = bool(roles & {*_TIMES}), bool(place) or "place" in roles
        follows = last if "follow" in roles or not roles & {*_SUBJECTS, "ask"} else None
        if not (_is_a_question(senses, when, bool(place)) or (follows and (when or where or roles & {*_SUBJECTS}))):
            return None
        try:
            day = _day(phrases, date.today())
        except NoForecast as refusal:
            say = self._language.say(f"everyday.weather.{refusal.why}")
            return Understanding(Fit.REFUSED, "the weather, at a time with no forecast", say=say)
        except ValueError:
            return None
        ahead = senses & {("ask", "ahead"), ("noun", "forecast")} or "gear" in roles
        about = _about(phrases) or (follows.about if follows else "all")
        day = day or (follows.day if follows else "today" if ahead else "now")
        asked = LastWeather(day, place if where or not follows else follows.place, about)
        if asked in (LastWeather(about="temperature"), LastWeather(about="humidity")):
            own = utterance.about_the_home(utterance.text)  # a sensor in the garden knows better
            read = [str(device) for call in own.calls for device in call.args.get("devices", ())]
            if own.fit == Fit.SURE and read and all(device.startswith("sensor.") for device in read):
                return own
        args = {key: value for key, value in vars(asked).items() if value != getattr(LastWeather(), key)}
        of_a_part = "part" in roles or day == "tonight" or (roles & {"number"} and not roles & {"count", "month"})
        note = self._language.say("everyday.weather.whole_day") if of_a_part else ""
        return Understanding(Fit.SURE, "the weather", (ToolCall("get_weather", args),), note, Context(topic=asked))

    def _find_place(self, phrases: list[Phrase]) -> tuple[int, int]:
        """Where a place would stand. After "in", even a known word is one: Nice, Sun Valley."""
        unknown = [at for at, phrase in enumerate(phrases) if not phrase.role]
        for at, phrase in enumerate(phrases[:-1], 1):
            if phrase.role == "in" and phrases[at].role in ("feel", "sky") and phrase.meaning == "in":
                unknown = sorted({*unknown, at})
        if not unknown:
            return 0, 0
        start, end = unknown[0], unknown[-1] + 1
        if self._bare_places:
            while start and phrases[start - 1].role == "number" and phrases[start - 1].words[0].spelled:
                start -= 1  # 三亚
            return start, end
        before = [phrase for phrase in phrases[:start] if phrase.role != "filler"][-1:]
        beside = {phrase.role for phrase in (*phrases[start - 1 : start], *phrases[end : end + 1])}
        if before and before[0].role in ("in", "follow"):
            return start, end
        return (start, end) if "noun" in beside else (0, 0)

    def _may_be_a_place(self, named: Sequence[Phrase], others: set[str], utterance: Utterance) -> bool:
        words = [word for phrase in named for word in phrase.words]
        if len(words) > MAX_PLACE_WORDS or any(p.role in ("noun", "gear", "ask", "day", "weekday") for p in named):
            return False
        tags = [tag for tag in utterance.tags if any(word in words for word in tag.words)]
        roles, sure = {tag.role for tag in tags}, bool(others & {"noun", "sky", "gear"})
        scene, text = utterance.scene, quote(utterance.text, words).casefold()
        if any(device.kind == "weather" and text in device.name.casefold() for device in scene.devices.values()):
            return True
        if self._bare_places:  # a character of a name may have any role
            whole = [tag.role for tag in tags if len(tag.words) > 1]
            return (
                len(words) > 1
                and not {*whole} & {*_IN_THE_HOME, *_NO_PLACE, "name", "foreign"}
                and tags[0].role not in _NO_PLACE
            )
        if roles & {*_NO_PLACE, "area"}:
            return False
        if "in" not in others:  # "London weather", but not "play the weather" or "lovely weather"
            return roles <= {"unknown", "plain", "name"}
        has_article = any(tag.role == "the" and tag.words[-1].end + 1 == words[0].start for tag in utterance.tags)
        return sure or not (has_article or roles & {*_IN_THE_HOME, "name", "foreign"})


def _is_a_question(senses: set[tuple[str, str]], when: bool, elsewhere: bool) -> bool:
    roles = {role for role, _ in senses}
    ahead, outside = ("ask", "ahead") in senses, ("place", "outside") in senses
    if "noun" in roles:
        return bool(roles & {"ask", "follow"}) or not roles & {"feel", "sky"} or ("noun", "forecast") in senses
    if "gear" in roles:
        return ahead or ("gear", "all") in senses
    if "sky" in roles:
        return (
            ahead or ("ask", "it") in senses or ((when or elsewhere or outside) and bool(roles & {"ask", "in", "day"}))
        )
    later = any(role in ("day", "weekday") and meaning != "now" for role, meaning in senses)
    if "feel" in roles:
        return elsewhere or (bool(roles & {"ask", "day"}) and (outside or later))
    return ("ask", "like") in senses and outside


def _about(phrases: Sequence[Phrase]) -> str | None:
    asked = {phrase.meaning for phrase in phrases if phrase.role in _SUBJECTS[:3]}
    if len(asked) == 1:
        return asked.pop()
    return "all" if asked or any(phrase.role == "noun" for phrase in phrases) else None


def _day(phrases: Sequence[Phrase], today: date) -> str | None:
    """Raises NoForecast, or ValueError for a time that is not understood."""

    def meanings(role: str) -> list[str]:
        return list(dict.fromkeys(phrase.meaning for phrase in phrases if phrase.role == role))

    days, weekdays, months, counts = meanings("day"), meanings("weekday"), meanings("month"), meanings("count")
    numbers = [phrase.words[0].number or 0 for phrase in phrases if phrase.role == "number"]
    if other := meanings("other_time"):
        raise NoForecast(other[0])
    if months or "ordinal" in counts:
        if not numbers:
            raise NoForecast("too_far")
        return _date(int(months[0]) + 1 if months else None, int(numbers[0]), today)
    if "days" in counts:
        (ahead,) = numbers
        return "week" if "next" in counts else f"+{min(int(ahead), 999)}"
    if weekdays:
        if set(weekdays) == {"5", "6"} and not counts:
            return "weekend"
        (weekday,) = map(int, weekdays)
        if "next week" in days:
            return days_meant("next week", today)[weekday].isoformat()
        if set(days) - {"week", "weekend"}:
            raise ValueError
        if "next" in counts:  # people differ on which that is, so the answer gives the date
            return (today + timedelta((weekday - today.weekday() - 1) % 7 + 1)).isoformat()
        return WEEKDAYS[weekday]
    if counts:
        raise ValueError
    days = [day for day in days if day != "now"] or days
    if set(days) == {"today", "tomorrow"}:
        return "today and tomorrow"
    (day,) = days or ["today" if numbers or meanings("part") else None]
    return day


def _date(month: int | None, day: int, today: date) -> str:
    for ahead in range(13):
        year, index = divmod(today.year * 12 + today.month - 1 + ahead, 12)
        with suppress(ValueError, OverflowError):
            if month in (None, index + 1) and date(year, index + 1, day) >= today:
                return date(year, index + 1, day).isoformat()
    raise ValueError

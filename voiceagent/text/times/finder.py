"""Finds lengths of time, times of day and dates in a sentence, by the phrases in times.toml."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

from voiceagent.core.language import Language
from voiceagent.text.templates import as_pattern, phrase_table, with_rules
from voiceagent.text.times.time import Time
from voiceagent.text.words import Phrase, Splitter, Word, longest

# The slots that take a number or a name, and not a phrase of the language.
_NUMBERS = {
    "n": r"-?\d+(?:\.\d+)?",
    "share": r"0\.\d+",  # of a unit, as "1/2" is read
    "digit": r"\d",
    "hour": r"\d\d?",
    "minute": r"\d\d?",
    "tens": r"[0-5]\d",  # minutes that need no unit
    "to": r"\d\d?",  # minutes before the hour
    "clock": r"\d\d?[:.]\d\d",
    "digits": r"\d{3,4}",
    "monthday": r"\d\d?",
    "every": r"[1-9]\d{0,2}",
    "decade": r"[23]0",
    "month_number": r"\d\d?",
    "year": r"20\d\d",
    "city": r"[a-z]+(?: [a-z]+)?",
}
# The field of `Time` that each slot fills.
_FIELDS = {
    **dict.fromkeys(("minute", "tens", "digit", "past", "to", "before"), "minute"),
    **dict.fromkeys(("monthday", "ordinal"), "monthday"),
    **dict.fromkeys(("month", "month_number"), "month"),
    **{name: name for name in ("hour", "days_on", "year", "week", "shift", "every")},
}
_SURE_LEADS = ("at", "until", "from")  # after these, a plain number is a time of day
_SUN = {"dawn": (6, "am"), "sunrise": (6, "am"), "sunset": (6, "pm"), "dusk": (6, "pm")}  # roughly
_SLASH = re.compile(r"(?<=\d)/\d")
MAX_PHRASE = 6


@dataclass(frozen=True)
class Span:
    start: int  # in the text
    end: int
    time: Time


def blanked(text: str, spans: Iterable[Span]) -> str:
    """The rest of the text, each word where it was."""
    for span in spans:
        text = text[: span.start] + " " * (span.end - span.start) + text[span.end :]
    return text


class TimeFinder:
    def __init__(self, language: Language, *, stretches: bool = False, schedules: bool = False) -> None:
        """With `stretches` it also finds the likes of "last week" and "in May", and leaves the leads to its caller.
        With `schedules` it reads "every two weeks" and "at sunset", which are otherwise marked as "other"."""
        table = language.table("times")
        self._schedule_cues = set(table.get("schedule_cues", ()) if schedules else ())
        if stretches:
            table = table | {"phrases": [*table["stretches"], *table["phrases"]], "leads": {}, "trails": {}}
        self._table = table
        self._splitter = Splitter(language, spell_ordinals=False)  # "the 2nd" is a date, and "the second" may not be
        self.times_come_first: bool = table.get("times_come_first", False)
        self._breaks = re.compile(table.get("breaks", "(?!)"))
        self._words = {slot: self._phrases(entries) for slot, entries in table.get("words", {}).items()}
        self._leads, self._trails = self._phrases(table.get("leads", {})), self._phrases(table.get("trails", {}))
        self._words["last_weekday"] = self._words.get("weekday", {})
        self._no_time = self._phrases({"no": table.get("no_time", ())})
        self._corrections = self._phrases({"no": table.get("corrections", ())})
        self._links = self._phrases({"link": table.get("links", ())})

    def find(self, text: str, loose: range = range(0), *, bare: bool = False) -> list[Span]:
        """A plain number counts after "at"; within `loose` after any lead; and with `bare` anywhere."""
        words = self._split(text)
        texts = [_as_written(word, text) for word in words]
        spans: list[Span] = []
        at = joins_at = 0
        while at < len(words):
            last = spans[-1].time if spans and at == joins_at else None
            retracted = self._skip(self._corrections, texts, at) if last else 0
            at += retracted
            size, lead = longest(self._leads, texts, at, MAX_PHRASE)
            if not size and last:
                size, _ = longest(self._links, texts, at, MAX_PHRASE)
            found = self._piece(texts, at, "") or (self._piece(texts, at + size, lead or "") if size else None)
            if found and found[1].plain and found[1].lead not in _SURE_LEADS:
                follows_a_part = last and last.part and last.hour is None and not size
                is_corrected = retracted or (lead and self._skip(self._corrections, texts, found[0]))
                if not (bare or follows_a_part or is_corrected or (lead and words[at].start in loose)):
                    found = None
            if found is None:
                at += 1
                continue
            end, time = found
            if time.sun and not (time.lead or time.offset or time.repeat or bare or self.times_come_first):
                time = replace(time, lead="of")  # "watch the sunset" sets no time
            is_a_fraction = time.hour == 0 and _SLASH.search(text, words[at].start, words[end - 1].end)  # not 0.25 a.m.
            if is_a_fraction or _SLASH.match(text, words[end - 1].end):  # "on 3/4" may be in March or in April
                time = replace(time, lead="other")
            if last and last.seconds and retracted and time.plain and time.minute is None and time.lead != "at":
                time = self._in_the_same_unit(time, texts[:joins_at])
            if last and last.not_on and not lead and time.weekdays and time.hour is None and not time.repeat:
                time = Time(not_on=time.weekdays)  # "except Saturday and Sunday"
            both = last.joined(time) if last and time.lead not in ("to", "until") else None
            if both := last.corrected(time) if last and retracted else both:
                spans[-1] = Span(spans[-1].start, words[end - 1].end, both)
            elif last and size and not lead:
                at += size  # the link joins clauses, and belongs to neither time
                continue
            else:
                spans.append(Span(words[at].start, words[end - 1].end, time))
            at = joins_at = end
        return spans

    def _in_the_same_unit(self, number: Time, before: list[str]) -> Time:
        """The length that "ten minutes, no, twenty" ends in. After "half an hour", twenty is minutes too."""
        units = (float(unit) for said, unit in self._words["unit"].items() if tuple(before[-len(said) :]) == said)
        unit, count = next(units, 60), number.hour or 0
        return Time(seconds=count * (60 if unit == 3600 and count > 12 else unit), lead=number.lead)

    def _skip(self, phrases: Mapping[Phrase, str], texts: list[str], start: int) -> int:
        at = start
        while size := longest(phrases, texts, at, MAX_PHRASE)[0]:
            at += size
        return at - start

    def _piece(self, texts: list[str], at: int, lead: str) -> tuple[int, Time] | None:
        found = self._longest(texts, at, lead)
        if found is None:
            return None
        end, time, unit = found
        while unit:  # "an hour and ten minutes"
            link, _ = longest(self._links, texts, end, MAX_PHRASE)
            more = self._longest(texts, end + link, "")
            if more and 0 < more[2] < unit:
                end, seconds, unit = more[0], more[1].seconds or 0, more[2]
            elif more and (offset := more[1].offset):  # "an hour and ten minutes before sunset"
                end, time = more[0], replace(more[1], offset=offset + math.copysign(time.seconds or 0, offset))
                break
            elif more and more[1].plain and unit in (60, 3600) and 1 < (count := more[1].hour or 0) < 60:
                end, seconds, unit = more[0], count * unit / 60, 0  # "an hour thirty"
            else:
                break
            time = replace(time, seconds=(time.seconds or 0) + seconds)
        size, trail = longest(self._trails, texts, end, MAX_PHRASE)
        if trail and (time.seconds is not None or trail == "other") and not time.plain:
            end, lead = end + size, trail
        if lead == "after":
            lead = "other" if time.seconds is None else "in"
        if lead == "except" or trail == "except":
            end += size * (trail == "except")
            return end, Time(not_on=time.weekdays) if time.weekdays else replace(time, lead="other")
        if lead == "every":
            repeat = "weekly" if time.weekdays or time.part or time.sun else "other"
            time = replace(time, repeat=time.repeat or repeat, weekdays=time.weekdays or tuple(range(7)))
            lead = ""
        return end, replace(time, lead=time.lead or lead)

    def _longest(self, texts: list[str], at: int, lead: str) -> tuple[int, Time, float] | None:
        """Where the longest phrase at `at` ends, its time and, for a length, its unit."""
        line, best = "".join(f"{text} " for text in texts[at:]), None
        schedules = [] if self._schedule_cues.isdisjoint(texts) else self._schedule_patterns
        for pattern, fixed in (*schedules, *self._patterns) if line else ():
            if (found := pattern.match(line)) and (best is None or at + found[0].count(" ") > best[0]):
                slots = {slot.rstrip("_"): text.strip() for slot, text in found.groupdict().items() if text}
                if tuple(found[0].split()) in self._no_time:
                    continue
                if lead == "from" and ("to" in slots or "before" in slots):  # "from five to six"
                    continue
                if read := self._read(slots, fixed):
                    best = (at + found[0].count(" "), *read)
        return best

    def _read(self, slots: dict[str, str], fixed: Mapping[str, Any]) -> tuple[Time, float] | None:
        said = {k: self._words[k][tuple(v.split())] if k in self._words else v for k, v in slots.items()}
        if sun := said.get("sun") or fixed.get("sun"):
            fixed = {**fixed, "sun": sun, "hour": _SUN[sun][0], "half": _SUN[sun][1]}
        if unit := float(said.get("unit") or said.get("short_unit", 0)):
            count = float(said.get("n") or said.get("share") or said.get("amount", 1)) + float(said.get("fraction", 0))
            count += float(said.get("digit", 0)) / 10
            if sun:
                return Time(offset=count * unit * int(said["side"]), **fixed), 0
            return Time(seconds=count * unit, unit=unit, **fixed), unit
        values = dict(fixed)
        if clock := said.get("clock") or said.get("digits"):
            said["hour"], said["minute"] = clock[:-2].rstrip(":."), clock[-2:]
        if said.get("hour", "").startswith("0") and "half" not in said:
            values["half"] = "am"  # 07:30
        for slot, name in _FIELDS.items():
            if slot in said:
                values[name] = int(said[slot]) * (-1 if slot in ("to", "before") else 1)
        if "decade" in said:
            values["monthday"] += int(said["decade"])
        values |= {slot: said[slot] for slot in ("half", "part", "zone", "stretch", "repeat") if slot in said}
        if weekday := said.get("weekday") or said.get("weekly") or said.get("possessive"):
            first, last = int(weekday), int(said.get("last_weekday", weekday))
            values["weekdays"] = [(first + ahead) % 7 for ahead in range((last - first) % 7 + 1)]
        if "weekdays" in values:
            values["weekdays"] = tuple(values["weekdays"])
        if "city" in said:
            if not (zone := _zones().get(said["city"])):
                return None
            values["zone"] = zone
        return (Time(first=Time(**values)) if values.pop("starts", False) else Time(**values)), 0

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], dict[str, Any]]]:
        return self._compiled("phrases")

    @cached_property
    def _schedule_patterns(self) -> list[tuple[re.Pattern[str], dict[str, Any]]]:
        return self._compiled("schedules")

    def _compiled(self, key: str) -> list[tuple[re.Pattern[str], dict[str, Any]]]:
        patterns = []
        for entry in self._table.get(key, ()):
            fixed = {key: value for key, value in entry.items() if key not in ("say", "unless")}
            unless = f"(?!{self._translate(entry['unless'])})" if "unless" in entry else ""
            unless += self._table.get("then", "")
            patterns += [(re.compile(f"(?:{self._translate(one)}){unless}"), fixed) for one in entry["say"]]
        return patterns

    def _translate(self, template: str) -> str:
        seen: list[str] = []

        def slot(name: str) -> str:
            seen.append(name)  # a slot may stand in several alternatives, but a group's name only once
            phrases = sorted(self._words.get(name, ()), key=len, reverse=True)
            choices = "|".join(re.escape(" ".join(phrase)) for phrase in phrases) or _NUMBERS[name]
            return f"(?P<{name}{'_' * (seen.count(name) - 1)}>(?:{choices}) )"

        return as_pattern(with_rules(template, self._table.get("rules", {})), self._phrase, slot)

    def _phrases(self, entries: Mapping[str, Sequence[str]]) -> dict[Phrase, str]:
        return phrase_table(entries, self._phrase)

    def _phrase(self, text: str) -> Phrase:
        return tuple(word.text for word in self._split(text))

    def _split(self, text: str) -> list[Word]:
        """Number words do not run on across a break: 周二十点 is Tuesday at ten."""
        cuts = sorted({0, len(text), *(found.end() for found in self._breaks.finditer(text))})
        return [
            replace(word, start=word.start + start, end=word.end + start) if start else word
            for start, end in pairwise(cuts)
            for word in self._splitter.split(text[start:end])
        ]


@cache
def stretch_finder(code: str) -> TimeFinder:
    """A language with no times of its own is listened to in English."""
    return TimeFinder(Language(code) if Language(code).table("times") else Language(), stretches=True)


def _as_written(word: Word, text: str) -> str:
    """ "7.30" and "05" mean more than their values."""
    written = text[word.start : word.end]
    return written if re.fullmatch(r"[0-9]+(\.[0-9]+)?", written) and word.number is not None else word.text


@cache
def _zones() -> dict[str, str]:
    from zoneinfo import available_timezones  # slow: it walks a folder

    zones = sorted(zone for zone in available_timezones() if "/" in zone and not zone.startswith(("Etc", "US")))
    return {zone.rpartition("/")[2].replace("_", " ").lower(): zone for zone in zones}

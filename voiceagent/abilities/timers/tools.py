"""The tools that set, list, change and stop timers, alarms and reminders."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

from pydantic import StringConstraints
from pydantic.json_schema import SkipJsonSchema

from voiceagent.abilities.timers import changes
from voiceagent.abilities.timers import descriptions as deeds
from voiceagent.abilities.timers.agenda import Agenda
from voiceagent.abilities.timers.arguments import (
    Day,
    Every,
    Length,
    Monthday,
    Position,
    Text,
    TimeOfDay,
    TimeOrSun,
    Weekdays,
    When,
    Which,
    Zone,
    date_of,
)
from voiceagent.abilities.timers.sun import SunTime
from voiceagent.actions.tool import BadInput, Caller, Result, Tool
from voiceagent.store.schedule import Entry, Kind

KindOrAny = Literal["timer", "alarm", "reminder", "action", "any"]


def schedule_tools(agenda: Agenda) -> list[Tool]:
    others = (_listing_tool, _changing_tool, _stopping_tool, _sun_tool)
    return [*_setting_tools(agenda), *(tool(agenda) for tool in others)]


def _result(said: str) -> Result:
    return Result(said, said)


def _setting_tools(agenda: Agenda) -> list[Tool]:
    def entry(kind: Kind, caller: Caller, name: str) -> Entry:
        screen = "" if caller.history is None else agenda.screens.get(caller.history, "")
        return Entry(kind, caller.area, name, screen=screen)

    async def set_timer(caller: Caller, seconds: int, name: Text = "") -> Result:
        """Start a timer."""
        return await agenda.add(entry("timer", caller, name), When(seconds))

    async def set_alarm(
        caller: Caller,
        at: TimeOrSun = "",
        day: Day = "",
        weekdays: Weekdays = (),
        monthday: Monthday = 0,
        every: Every = 0,
        zone: Zone = "",
        seconds: int = 0,
        name: Text = "",
    ) -> Result:
        """Set an alarm clock, either `at` a time or `seconds` from now."""
        when = When(seconds, at, day, weekdays, monthday, zone, every)
        return await agenda.add(entry("alarm", caller, name), when)

    async def set_reminder(
        caller: Caller,
        text: Annotated[Text, StringConstraints(min_length=1)],
        at: TimeOrSun = "",
        day: Day = "",
        weekdays: Weekdays = (),
        monthday: Monthday = 0,
        every: Every = 0,
        zone: Zone = "",
        seconds: int = 0,
    ) -> Result:
        """Remind the user of `text`, either `at` a time or `seconds` from now."""
        when = When(seconds, at, day, weekdays, monthday, zone, every)
        return await agenda.add(entry("reminder", caller, text), when)

    return [
        Tool(set_timer, "write", deed=partial(deeds.setting, agenda, "timer")),
        Tool(set_alarm, "write", deed=partial(deeds.setting, agenda, "alarm")),
        Tool(set_reminder, "write", deed=partial(deeds.setting, agenda, "reminder")),
    ]


def _listing_tool(agenda: Agenda) -> Tool:
    async def list_scheduled(
        caller: Caller,
        kind: KindOrAny = "any",
        name: Text = "",
        length: Length = 0,
        at: TimeOfDay = "",
        day: Day = "",
        position: Position = 0,
    ) -> Result:
        """Tell of timers and their time left, alarms, reminders and scheduled actions. Arguments narrow the list."""
        await agenda.refresh()
        which, entries, wording = Which(kind, name, length, at, day, position), agenda.entries, agenda.wording
        said = [wording.status(entry) for entry in which.among(entries, agenda.clock)]
        if not said:
            said = [wording.ringing(e) for e in agenda.ringing(entries) if e.kind == "timer" == kind]
            said = said or [agenda.nothing_fits(entries, which)]
        return Result(wording.together(said), said)

    return Tool(list_scheduled, "read")


def _changing_tool(agenda: Agenda) -> Tool:
    async def change_scheduled(
        caller: Caller,
        action: Literal["cancel", "pause", "resume", "restart", "add", "move", "rename"],
        kind: KindOrAny,
        name: Text = "",
        length: Length = 0,
        at: TimeOfDay = "",
        day: Day = "",
        position: Position = 0,
        all: bool = False,
        seconds: int = 0,
        new_at: TimeOrSun = "",
        new_day: Day = "",
        new_name: Text = "",
    ) -> Result:
        """Change the timer, alarm, reminder or scheduled action that fits `name`, `length`, `at`, `day` or `position`;
        or `all` that fit. add takes `seconds`, negative to shorten. move takes `seconds` from now, or `new_at` or
        `new_day`. cancel with a `day` skips only that day of one that repeats. rename takes `new_name`."""
        which = Which(kind, name, length, at, day, position, all)
        if action in ("pause", "resume", "restart"):
            if kind not in ("timer", "any"):
                raise agenda.refusal("refused.only_timers")
            which = replace(which, kind="timer")
        if action == "add" and not seconds:
            raise BadInput("add needs seconds", agenda.wording.say("refused.length"))

        if action == "rename" and not (new_name and kind in ("timer", "alarm")):
            raise BadInput("rename needs new_name, and the kind timer or alarm")

        def edit(entries: list[Entry]) -> list[str]:
            if action == "cancel":
                return changes.cancel(agenda, entries, which)
            chosen = agenda.choose(entries, which)
            if action == "rename":
                return [changes.rename(agenda, entry, new_name) for entry in chosen]
            if action == "move":
                return [changes.move(agenda, entry, When(seconds, new_at, new_day)) for entry in chosen]
            if action == "add":
                return [changes.extend(agenda, entry, seconds) for entry in chosen]
            return [changes.run_or_pause(agenda, entry, action) for entry in chosen]

        sentences, undo = await agenda.change_reversibly(edit)
        said = agenda.wording.together(sentences)
        said = said if action in ("cancel", "pause", "rename") else await agenda.with_warning(said)
        return Result(said, said, undo)

    return Tool(change_scheduled, "write", deed=partial(deeds.changing, agenda))


def _stopping_tool(agenda: Agenda) -> Tool:
    # Only a screen knows an `id`, so models are not told of it.
    async def stop_ringing(caller: Caller, snooze_seconds: int = 0, id: SkipJsonSchema[int] = 0) -> Result:
        """Silence the timer, alarm or reminder that is ringing, for good or for `snooze_seconds`."""
        if snooze_seconds:
            agenda.check_length(snooze_seconds)

        def edit(entries: list[Entry]) -> list[Entry]:
            # What rings in this room or, failing that, anywhere; or else what has just fallen silent.
            found = agenda.ringing(entries) or (agenda.just_rung(entries) if snooze_seconds else [])
            found = [entry for entry in agenda.rang(entries) if entry.id == id] if id else found or agenda.rang(entries)
            if not found:
                raise agenda.refusal("nothing_rings")
            found = [entry for entry in found if entry.room == caller.area] or found
            entries[:] = [entry for entry in entries if entry not in found]
            silenced = [replace(entry, rings_for=0, id=0 if entry in agenda.stopped else entry.id) for entry in found]
            for entry in silenced:
                agenda.clock.count_down(entry, snooze_seconds)
            entries += silenced if snooze_seconds else []
            return [] if snooze_seconds else silenced

        agenda.stopped = await agenda.change(edit, even_unsaved=True)
        if not snooze_seconds:
            return _result(agenda.wording.say("stopped"))
        said = agenda.wording.say("snoozed", length=agenda.wording.length(snooze_seconds))
        return _result(await agenda.with_warning(said))

    return Tool(stop_ringing, "write", deed=partial(deeds.stopping, agenda))


def _sun_tool(agenda: Agenda) -> Tool:
    def sun_time(caller: Caller, event: Literal["sunrise", "sunset", "dawn", "dusk"], day: Day = "") -> Result:
        """Tell when the sun rises or sets at home: on a day, or else next."""
        wording, now = agenda.wording, agenda.clock.now()
        moment = agenda.by_the_sun(SunTime(event), date_of(day, now.date()))
        name = wording.phrase(f"sun.events.{event}")
        return _result(wording.say("sun.is" if moment > now else "sun.was", event=name, when=wording.moment(moment)))

    return Tool(sun_time, "read", for_llm=False)

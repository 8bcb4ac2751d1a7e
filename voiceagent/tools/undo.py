"""Tools that look back in the journal: undo, put back, and explain."""

import time
from itertools import groupby

from voiceagent.home.change import Change
from voiceagent.home.device import OFFLINE, UNKNOWN, Device
from voiceagent.store.journal import Entry, Journal
from voiceagent.tools.phrasing import deed, spoken_time
from voiceagent.tools.tool import BadInput, Caller, Plan, Result, Tool
from voiceagent.turn import Outcome, Values

UNDO_WITHIN_S = 3600
SAME_SITTING_S = 15 * 60  # changes closer together than this share one starting point
EXPLAIN_WITHIN_S = 24 * 3600
MAX_EXPLAINED = 3
_OPPOSITE = {"next": "previous", "previous": "next", "add": "remove", "remove": "add"}
_ASK_FOR = {"idle": "on", "docked": "returning", "standby": "off"}  # states that are reached by asking for another


def journal_tools(journal: Journal) -> tuple[Tool, ...]:
    async def recent_turns(caller: Caller) -> list[list[Entry]]:
        entries = await journal.since(time.time() - UNDO_WITHIN_S)
        own = [entry for entry in entries if entry.room == caller.area and _may_have_changed(entry.outcome)]
        return [list(group) for _, group in groupby(own, lambda entry: entry.turn)]

    async def undo(caller: Caller) -> Plan:
        """Undo the last action asked for in this room. Again, the one before."""
        standing: list[list[Entry]] = []
        for entries in await recent_turns(caller):
            if any(entry.tool == "undo" for entry in entries):
                del standing[-1:]
            if rest := [entry for entry in entries if entry.tool != "undo"]:
                standing.append(rest)
        return _reverse(standing[-1] if standing else [], caller)

    async def put_back(caller: Caller, devices: list[str] | None = None) -> Plan:
        """Put devices back as they were before a run of changes; by default those that were changed last."""
        turns = await recent_turns(caller)
        meant = devices or [entry.outcome.device for entry in (turns[-1] if turns else ())]
        run: list[Entry] = []
        for entry in (entry for entries in turns for entry in entries if entry.outcome.device in meant):
            run = [*run, entry] if run and entry.time - run[-1].time < SAME_SITTING_S else [entry]
        return _reverse([entry for entry in run if "action" not in entry.outcome.wanted], caller)

    async def explain(caller: Caller, devices: list[str] | None = None) -> Result:
        """Say what the assistant last did and why, in any room; or what it last did to the given devices."""
        language = caller.language
        entries = [e for e in await journal.since(time.time() - EXPLAIN_WITHIN_S) if _may_have_changed(e.outcome)]
        entries = [entry for entry in entries if not devices or entry.outcome.device in devices]
        if not entries:
            return Result(language.say("journal.nothing_done"))
        last = entries[-1]
        deeds = [entry.outcome for entry in entries if entry.turn == last.turn and (devices or not entry.outcome.via)]
        said = [
            deed(
                outcome.wanted, [caller.home.devices.get(outcome.device) or Device(outcome.device, last.name)], language
            )
            for outcome in deeds[:MAX_EXPLAINED]
        ]
        said += [language.say("journal.more", count=len(deeds) - MAX_EXPLAINED)] if deeds[MAX_EXPLAINED:] else []
        where = language.say("journal.in_room", room=last.room) if last.room and last.room != caller.area else ""
        key = "journal.by_model" if last.route == "llm" else "journal.by_command"
        words = last.words.rstrip(".!?。")
        when = spoken_time(last.time, language)
        return Result(language.say(key, time=when, where=where, words=words, deeds=language.join(said)))

    return Tool(undo, "write"), Tool(put_back, "write"), Tool(explain, "read")


def _may_have_changed(outcome: Outcome) -> bool:
    return outcome.status in ("ok", "unconfirmed") and outcome.reason != "already"


def _reverse(entries: list[Entry], caller: Caller) -> Plan:
    if not entries:
        raise BadInput("there is nothing to undo", caller.language.say("journal.nothing_to_undo"))
    plan: Plan = []
    touched: dict[str, list[Outcome]] = {}
    for outcome in (entry.outcome for entry in entries if entry.outcome.device in caller.home.devices):
        action = outcome.wanted.get("action")
        if action in _OPPOSITE:
            plan.insert(0, Change(outcome.device, outcome.wanted | {"action": _OPPOSITE[action]}))
        elif action is None:
            touched.setdefault(outcome.device, []).append(outcome)
    for device_id, outcomes in touched.items():
        keys = {key for outcome in outcomes for key in outcome.wanted}
        if wanted := _as_it_was(caller.home.devices[device_id], outcomes[0].before, keys):
            plan.append(Change(device_id, wanted))
    if not plan:
        raise BadInput("the earlier state is not known", caller.language.say("journal.cannot_undo"))
    return plan


def _as_it_was(device: Device, before: Values, keys: set[str]) -> Values:
    state = _ASK_FOR.get(before["state"], before["state"])
    if "position" in keys or (device.can_set("position") and state == "open"):
        position = before.get("position")
        if position is not None and 0 < position < 100:
            return {"position": position}
        keys = {"state"}
    if state == "off" and device.kind in ("light", "fan"):
        return {"state": "off"}  # setting a level would turn it on
    if keys & {"color", "color_temp_kelvin"} and all(before.get(key) is None for key in keys - {"state", "brightness"}):
        keys = keys | {"color", "color_temp_kelvin"}  # a lamp shows one or the other
    wanted = {key: before[key] for key in sorted(keys - {"state"}) if before.get(key) is not None}
    if "state" in keys and state not in (UNKNOWN, OFFLINE):
        if state in device.abilities.states:
            return {"state": state} | wanted
        if device.kind == "climate":  # a mode that cannot be asked for by name
            return {"state": "on"} | wanted
    return wanted

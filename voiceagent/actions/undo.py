"""Tools that look back in the journal: undo, put back, and explain."""

import time
from collections import OrderedDict
from functools import partial

from voiceagent.actions.phrasing import deed, sentence, spoken_time
from voiceagent.actions.playing import taken_back
from voiceagent.actions.tool import BadInput, Caller, Plan, Proposal, Result, Tool, ToolFailed, Work
from voiceagent.core.turn import Outcome, Values
from voiceagent.home.change import Change, obstacle, shows
from voiceagent.home.device import CHOICES, OFFLINE, SWITCHED, UNKNOWN, Device
from voiceagent.store.journal import NO_DEVICE, Entry, Journal

UNDO_WITHIN_S = 3600
SAME_SITTING_S = 15 * 60  # changes closer together than this share one starting point
EXPLAIN_WITHIN_S = 24 * 3600
MAX_KEPT = 200  # turns whose other writes can be taken back
MAX_EXPLAINED = 3
ALREADY_SO = "it was so already, and nothing has changed"  # the data of a write whose undo is `unchanged`
_OPPOSITE = {"next": "previous", "previous": "next", "add": "remove", "remove": "add"}
_OPPOSITE |= {"volume_up": "volume_down", "volume_down": "volume_up"}
_ASK_FOR = {"idle": "on", "docked": "returning", "standby": "off"}  # states that are reached by asking for another
_NO_CHOICE = ("none", "off", "solid")  # how an effect or preset is ended
_WORTH_RETRYING = {"offline", "cut_off", "not_sent", "refused", "unsafe_press", "jammed", "skipped", "not_agreed"}
Step = list[Entry]  # what one undo reverses


async def unchanged() -> Result:
    """The `undo` of a write that found all as it was asked for. Such a write is not entered, so undo passes over it."""
    return Result("")


class Undo:
    """Devices are put back from the journal, by any process. Any other write is taken back by the `undo` of its result,
    which only the process that made it holds."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._ways_back: OrderedDict[str, list[Work | None]] = OrderedDict()  # by turn
        self.tools = (Tool(self.undo, "write"), Tool(self.put_back, "write"), Tool(self.explain, "read"))

    def keep(self, turn: str, way_back: Work | None) -> None:
        self._ways_back.setdefault(turn, []).append(way_back)
        if len(self._ways_back) > MAX_KEPT:
            self._ways_back.popitem(last=False)

    async def undo(self, caller: Caller) -> Proposal:
        """Undo the last action asked for in this room. Again, the one before."""
        steps = _aimed_at(_standing(await self._recent_steps(caller)), caller.undoes)
        if not steps:
            raise _nothing_to_undo(caller)
        entries = [entry for step in steps for entry in step if may_have_changed(entry.outcome)]
        plan = _reverse([entry.outcome for entry in entries if entry.outcome.device], caller, spare_changed=True)
        others = [entry for entry in entries if not entry.outcome.device]
        return Proposal(plan, partial(self._take_back, others, caller, is_all=not plan) if others else None)

    async def put_back(self, caller: Caller, devices: list[str] | None = None) -> Proposal:
        """Put devices back as they were before a run of changes; by default those that were changed last."""
        steps = [step for step in await self._recent_steps(caller) if _did_something(step)]
        last = [entry.outcome for entry in steps[-1]] if steps else []
        if not devices and last and not any(outcome.device for outcome in last):
            return Proposal(then=partial(self._take_back, steps[-1], caller, is_all=True))
        meant = set(devices or [outcome.device for outcome in last]) - {""}
        run: list[Entry] = []
        for entry in (entry for step in steps for entry in step if _is_about(entry, meant)):
            if may_have_changed(entry.outcome):
                if run and entry.time - run[-1].time >= SAME_SITTING_S:
                    run.clear()
                run.append(entry)
        # A list or a playlist has no starting point, so only its last step is reversed.
        outcomes = [e.outcome for e in run if "action" not in e.outcome.wanted or e.turn == run[-1].turn]
        if not outcomes:
            raise _nothing_to_undo(caller)
        return Proposal(_reverse(outcomes, caller, spare_changed=False))

    async def explain(self, caller: Caller, devices: list[str] | None = None) -> Result:
        """Say what the assistant last did and why, in any room; or what it last did to the given devices."""
        recent = await self._journal.since(time.time() - EXPLAIN_WITHIN_S, marks=True)
        entries = [entry for entry in recent if may_have_changed(entry.outcome)]
        meant = set(devices or ())
        relevant = [entry for entry in entries if not meant or entry.outcome.device in meant]
        if not relevant:
            return Result(caller.language.say("journal.nothing_done"))
        relevant = [entry for entry in relevant if entry.turn == relevant[-1].turn]
        named = {entry.outcome.via or entry.outcome.device for entry in relevant}
        asked = [e for e in entries if e.turn == relevant[-1].turn and e.outcome.device in named and not e.outcome.via]
        said = _account(asked or relevant, caller)
        latest = {entry.outcome.device: entry.outcome for entry in relevant if devices}
        now = (caller.home.devices[device] for device in latest if device in caller.home.devices)
        if moved := [device for device in now if _changed_since(device, latest[device.id])]:
            said += caller.language.say("general.space") + sentence("journal.changed_since", moved, caller.language)
        return Result(said, said)

    async def _take_back(self, entries: list[Entry], caller: Caller, *, is_all: bool) -> Result:
        """`is_all`: no device is being put back beside this."""
        language, turns = caller.language, dict.fromkeys(entry.turn for entry in entries)
        ways = [way for turn in turns for way in self._ways_back.pop(turn, [None])]
        results = [await way() for way in reversed(ways) if way]
        said = [result.say for result in results]
        if None in ways:
            outside = [entry.name for entry in entries if _is_outside(entry.outcome)]
            key = (
                "journal.no_undo_of" if outside else "journal.cannot_undo" if is_all and not said else "journal.partly"
            )
            said.append(language.say(key, tool="".join(outside[-1:])))
            if is_all and not any(ways):
                raise ToolFailed("that cannot be undone", said[-1])
        return Result(
            language.say("general.space").join(filter(None, said)), about=results[-1].about if results else None
        )

    async def _recent_steps(self, caller: Caller) -> list[Step]:
        return _steps(await self._journal.since(time.time() - UNDO_WITHIN_S, marks=True), caller.area)


def next_to_undo(recent: list[Entry], area: str | None) -> str | None:
    """The ID of the turn that "undo" would take back in that area."""
    return next((step[0].turn for step in reversed(_standing(_steps(recent, area)))), None)


def _steps(entries: list[Entry], area: str | None) -> list[Step]:
    """One area's entries, a turn at a time, except that each undo is a step of its own."""
    steps: dict[tuple[str, float], Step] = {}
    for entry in entries:
        if entry.room == area:
            steps.setdefault((entry.turn, entry.time if entry.tool == "undo" else 0), []).append(entry)
    return list(steps.values())


def _did_something(step: Step) -> bool:
    return any(may_have_changed(entry.outcome) for entry in step)


def _standing(steps: list[Step]) -> list[Step]:
    """Those that changed something, and have not been undone. An undo that got nowhere, but may work next time, does
    not count."""
    standing: list[Step] = []
    for step in steps:
        outcomes = [entry.outcome for entry in step]
        if step[0].tool != "undo":
            standing += [step] if _did_something(step) else []
        elif any(map(may_have_changed, outcomes)) or not any(o.reason in _WORTH_RETRYING for o in outcomes):
            for undone in _aimed_at(standing, step[0].undoes):
                standing.remove(undone)
    return standing


def _aimed_at(standing: list[Step], turns: tuple[str, ...]) -> list[Step]:
    return [step for step in standing if step[0].turn in turns] if turns else standing[-1:]


def _account(entries: list[Entry], caller: Caller) -> str:
    language, last = caller.language, next((entry for entry in reversed(entries) if entry.words), entries[-1])
    deeds = [_deed_of(entry, caller) for entry in entries[:MAX_EXPLAINED]]
    deeds += [language.say("journal.more", count=len(entries) - MAX_EXPLAINED)] if entries[MAX_EXPLAINED:] else []
    where = language.say("journal.in_room", room=last.room) if last.room and last.room != caller.area else ""
    key = {"llm": "journal.by_model", "schedule": "journal.by_schedule"}.get(last.route, "journal.by_command")
    key += "_unquoted" if not last.words and last.route != "schedule" else ""
    when, words = spoken_time(last.time, language), last.words.rstrip(".!?。")
    return language.say(key, time=when, where=where, words=words, deeds=language.join(deeds))


def _deed_of(entry: Entry, caller: Caller) -> str:
    language, outcome = caller.language, entry.outcome
    if outcome.device:
        return deed(
            outcome.wanted, [caller.home.devices.get(outcome.device) or Device(outcome.device, entry.name)], language
        )
    # A mark holds no words, so only the kind of thing can be told.
    known = language.table("journal").get("deeds", {}) if outcome.reason == NO_DEVICE else {}
    name = next((name for name in (f"{entry.tool}_{outcome.wanted.get('action')}", entry.tool) if name in known), None)
    return language.say(f"journal.deeds.{name}") if name else language.say("extensions.run", tool=entry.name)


def _nothing_to_undo(caller: Caller) -> BadInput:
    return BadInput("there is nothing to undo", caller.language.say("journal.nothing_to_undo"))


def _is_about(entry: Entry, devices: set[str]) -> bool:
    return entry.outcome.device in devices or entry.outcome.via in devices


def _is_outside(outcome: Outcome) -> bool:
    """A call of a user's function or an MCP server's tool, which has no device."""
    return outcome.reason == "outside"


def may_have_changed(outcome: Outcome) -> bool:
    return outcome.status in ("ok", "unconfirmed") and outcome.reason not in ("already", "still_under_way")


def _changed_since(device: Device, last: Outcome) -> bool:
    """Whether it has left the state that it confirmed."""
    confirmed = last.status == "ok" and "action" not in last.wanted
    return confirmed and device.state not in (OFFLINE, UNKNOWN) and not shows(device, last.wanted)


def _reverse(outcomes: list[Outcome], caller: Caller, *, spare_changed: bool) -> Plan:
    # A scene or a group is put back through its members, which need not have been alike.
    wholes = {outcome.via for outcome in outcomes if outcome.before.get("state") != UNKNOWN}
    plan: Plan = []
    touched: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        if outcome.device in wholes or (outcome.via and outcome.via not in wholes):
            continue
        action = outcome.wanted.get("action")
        if action in _OPPOSITE:
            plan.append(Change(outcome.device, outcome.wanted | {"action": _OPPOSITE[action]}))
        else:
            touched.setdefault(outcome.device, []).append(outcome)
    plan.reverse()
    for device_id, own in touched.items():
        device = caller.home.devices.get(device_id)
        if device and any(outcome.wanted.get("action") == "play_media" for outcome in own):
            plan += taken_back(device, own)
            continue
        keys = {key for outcome in own for key in outcome.wanted} - {"action"}
        if device and not any(outcome.wanted for outcome in own):  # in a scene that does not say what it sets
            keys = {"state", *(k for k in device.abilities.settings if own[0].before.get(k) != device.values.get(k))}
        if not (device and (wanted := _as_it_was(device, own[0].before, keys))):
            plan.append(Change(device_id, {}, "irreversible"))
        else:
            spared = spare_changed and _changed_since(device, own[-1]) and not shows(device, wanted)
            # Undo does not light a lamp that someone has turned off since.
            if wanted == {"state": "off"} and keys != {"state"} and not spared and (device.is_on or not spare_changed):
                plan += _former_look(device, own[0].before)
            plan.append(Change(device_id, wanted, "changed_since" if spared else ""))
    return plan


def _former_look(device: Device, before: Values) -> Plan:
    """A light or fan comes back on as it last was, and takes settings only while it is on."""
    if device.kind not in ("light", "fan"):
        return []
    look = {
        key: before[key]
        for key in device.abilities.settings
        if (before.get(key) or (key in SWITCHED and before.get(key) is False))
        and before[key] != device.attributes.get(key)
        and not obstacle(device, {key: before[key]})
    }
    if "effect" not in look and before.get("effect") != device.attributes.get("effect"):
        look |= _former_choices(device, before, {"effect"})
    if "preset" in look:
        look.pop("percentage", None)
    return [Change(device.id, {"state": "on"} | look)] if look else []


def _as_it_was(device: Device, before: Values, keys: set[str]) -> Values:
    """What to ask for. Empty if there is no way back."""
    if not keys:
        return {}
    if device.kind in ("select", "number"):
        return {"state": before["state"]} if device.can_be(before["state"]) else {}
    if keys in ({"tilt"}, {"oscillating"}):  # neither moves it, or turns it on
        return {key: before[key] for key in keys if before.get(key) is not None}
    if device.kind == "fan" and before.get("preset") != device.attributes.get("preset"):
        keys = keys | {"preset"}  # a speed ends a preset
    wanted = _former_levels(device, before, keys - CHOICES.keys())
    if "tilt" in keys and before.get("tilt") is not None:
        wanted["tilt"] = before["tilt"]
    if wanted.get("state") in ("returning", "paused") and "cleaning" in keys:
        return wanted
    if wanted.get("state") == "off" and device.kind in ("light", "fan", "remote"):
        return wanted
    choices = _former_choices(device, before, keys & CHOICES.keys())
    if "preset" in choices:
        wanted.pop("percentage", None)
    is_lost = bool(keys & CHOICES.keys()) and not choices and shows(device, wanted)
    return {} if is_lost else wanted | choices


def _former_choices(device: Device, before: Values, keys: set[str]) -> Values:
    """Those that can be asked for. A light that had no effect gets the choice that stands for none."""
    found: Values = {}
    for key in sorted(keys):
        was = before.get(key)
        if was is None and key in ("effect", "preset") and device.kind != "fan":
            was = next((choice for choice in device.choices(key) if choice.casefold() in _NO_CHOICE), None)
        if was and all(one in device.choices(key) for one in (was if isinstance(was, list) else [was])):
            found[key] = was
    return found


def _former_levels(device: Device, before: Values, keys: set[str]) -> Values:
    state = str(_ASK_FOR.get(before["state"], before["state"]))
    if before["state"] == "idle" and device.kind in ("vacuum", "lawn_mower"):
        state = "paused"
    if device.kind == "media_player" and state in ("on", "paused"):
        state = "paused" if device.state in ("playing", "paused") else "on"
    if "position" in keys or (device.can_set("position") and state == "open"):
        position = before.get("position")
        if position is not None and 0 < position < 100:
            return {"position": position}
        keys = {"state"}
    if state == "off" and device.kind in ("light", "fan"):
        return {"state": "off"}  # setting a level would turn it on
    if device.kind in ("light", "fan"):  # it may have been on at another level meanwhile
        keys = keys | {key for key in ("brightness", "percentage") if before.get(key) != device.attributes.get(key)}
    if keys & {"color", "color_temp_kelvin"} and all(before.get(key) is None for key in keys - {"state", "brightness"}):
        keys = keys | {"color", "color_temp_kelvin"}  # a lamp shows one or the other
    wanted = {key: before[key] for key in sorted(keys - {"state"}) if before.get(key) is not None}
    if "state" in keys and state not in (UNKNOWN, OFFLINE):
        if device.can_be(state):
            return {"state": state} | wanted
        if device.kind == "climate":  # a mode that cannot be asked for by name
            return {"state": "on"} | wanted
    return wanted

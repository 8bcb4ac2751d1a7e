"""Words the reply from the executor's records, and from nothing else."""

from collections import defaultdict
from collections.abc import Sequence

from voiceagent.home.device import Device
from voiceagent.tools.phrasing import MAX_NAMED, describe, name_of, names_of, number, sentence
from voiceagent.tools.tool import Caller
from voiceagent.turn import CallRecord, Outcome

MAX_FAILURES_NAMED = 6


def word_reply(records: Sequence[CallRecord], caller: Caller) -> str:
    """What worked, then what did not, then the question if something needs a yes."""
    settled = [record for record in records if record.status != "pending"]
    outcomes = [outcome for record in settled for outcome in record.outcomes]
    said = _outcomes([o for o in outcomes if o.status == "ok" and not o.via], caller)
    said += [record.say for record in settled if record.say]
    said += _outcomes([o for o in outcomes if o.status != "ok"], caller)
    if pending := [record for record in records if record.status == "pending"]:
        said.append(_question(pending, caller))
    return caller.language.say("general.space").join(dict.fromkeys(said))


def _outcomes(outcomes: list[Outcome], caller: Caller) -> list[str]:
    """One sentence for each group of devices that fared alike."""
    language = caller.language
    changed = [outcome.wanted for outcome in outcomes if outcome.status == "ok" and not outcome.reason]
    groups: dict[tuple[str, tuple[tuple[str, str], ...]], list[Device]] = defaultdict(list)
    items: dict[tuple[str, str], list[str]] = defaultdict(list)
    for outcome in outcomes:
        device, action = caller.home.devices[outcome.device], outcome.wanted.get("action")
        if outcome.reason == "already" and outcome.wanted in changed:
            continue  # after "all lights off", the ones that were off are no news
        if outcome.status != "ok":
            detail = {key: number(value) for key, value in outcome.detail.items()}
            if "setting" in detail:
                detail["setting"] = language.say(f"home.settings.{detail['setting']}")
            groups[f"home.outcomes.{outcome.reason}", tuple(detail.items())].append(device)
        elif action in ("add", "remove"):
            items["listed" if outcome.reason == "already" else action, device.id].append(outcome.wanted["item"])
        elif action:
            groups[f"home.did.{action}", ()].append(device)
        else:
            wanted = {"state": "docked"} if device.state == "docked" else outcome.wanted
            key = f"home.outcomes.{outcome.reason}" if outcome.reason else "home.is"
            groups[key, (("what", describe(device, wanted, language)),)].append(device)
    for (action, device_id), names in items.items():
        groups[f"home.did.{action}", (("what", language.join(names)),)].append(caller.home.devices[device_id])
    most = MAX_NAMED if all(outcome.status == "ok" for outcome in outcomes) else MAX_FAILURES_NAMED
    return [
        sentence(key, list({device.id: device for device in devices}.values()), language, most, **dict(values))
        for (key, values), devices in groups.items()
    ]


def _question(pending: list[CallRecord], caller: Caller) -> str:
    language, devices = caller.language, caller.home.devices
    groups: dict[tuple[str, str], list[Device]] = defaultdict(list)
    deeds = [language.say("tools.run_tool", tool=r.call.tool.replace("_", " ")) for r in pending if not r.outcomes]
    for outcome in (outcome for record in pending for outcome in record.outcomes):
        verb = outcome.wanted.get("state") or outcome.wanted.get("action") or "open"
        groups[verb if language.lookup(f"home.verbs.{verb}") else "change", outcome.via].append(devices[outcome.device])
    for (verb, via), group in groups.items():
        # A yes must be to something that was named, however long the list.
        deed = language.say(f"home.verbs.{verb}", who=names_of(group, language, most=len(group)))
        deeds.append(language.say("home.verbs.via", scene=name_of(devices[via], language), deed=deed) if via else deed)
    return language.say("tools.confirm", what=language.join(deeds))

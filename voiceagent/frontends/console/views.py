"""Turns and devices as the console shows them."""

from dataclasses import asdict

from voiceagent.actions.outcomes import word_outcomes
from voiceagent.actions.tool import Caller
from voiceagent.core.turn import CallRecord, Outcome, Turn
from voiceagent.frontends.console.outbox import Json
from voiceagent.frontends.console.parts import Parts
from voiceagent.frontends.json_lines import turn_as_json
from voiceagent.home.change import shows
from voiceagent.home.device import Device


def turn_view(turn: Turn, parts: Parts) -> Json:
    """The line of `--json`, and more."""
    view = turn_as_json(turn, parts.config.budgets_ms)
    for call, record in zip(view["calls"], turn.calls, strict=True):
        call |= {"result": record.data, "say": record.say, "happened": happened(record, parts)}
    return view | {"id": turn.id, "mood": turn.feeling or "neutral", "memories": turn.memories}


def happened(record: CallRecord, parts: Parts, *, still: bool = False) -> str:
    """What a call changed, in words. With `still`, only what the devices show now."""

    def holds(outcome: Outcome) -> bool:
        device = parts.home.devices.get(outcome.device)
        return "action" in outcome.wanted or (device is not None and shows(device, outcome.wanted))

    if record.wrote and not record.outcomes and record.status in ("ok", "unconfirmed"):
        return record.say or record.call.tool
    sent = [o for o in record.outcomes if o.status in ("ok", "unconfirmed") and o.reason != "already"]
    sent = list(filter(holds, sent)) if still else sent
    return word_outcomes(sent, Caller(parts.home, parts.language)) if sent else ""


def device_view(device: Device) -> Json:
    settings = {name: device.limits(name) for name in device.abilities.settings if device.can_set(name)}
    return {
        "id": device.id,
        "kind": device.kind,
        "name": device.name,
        "area": device.area,
        "aliases": device.aliases,
        "state": device.state,
        "is_on": device.is_on,
        "attributes": device.attributes,
        "denied": device.denied,
        "can": asdict(device.abilities) | {"settings": settings},
    }

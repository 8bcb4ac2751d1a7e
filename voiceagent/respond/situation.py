"""What a model with tools is told about the present: the time, the room and the devices."""

import json
from datetime import datetime

from voiceagent.home.device import Device
from voiceagent.tools.tool import Caller

MAX_DEVICES = 40


def describe_situation(caller: Caller, text: str) -> str:
    said = text.casefold()

    def relevance(device: Device) -> tuple[int, bool]:
        words = " ".join((device.name, device.area or "", *device.aliases)).casefold().split()
        return sum(word in said for word in words), device.area == caller.area

    devices = sorted(caller.home.devices.values(), key=relevance, reverse=True)[:MAX_DEVICES]
    lines = [f"Time: {datetime.now():%A %Y-%m-%d %H:%M}", f"This room: {caller.area or 'unknown'}", "Devices:"]
    for device in devices:
        values = {key: value for key, value in device.values.items() if key != "sets" and value is not None}
        lines.append(
            json.dumps({"id": device.id, "name": device.name, "area": device.area, **values}, ensure_ascii=False)
        )
    return "\n".join(lines)

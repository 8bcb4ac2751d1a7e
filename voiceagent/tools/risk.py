"""Which changes need a spoken yes."""

from voiceagent.home.change import Change
from voiceagent.home.home import Home

HARMLESS_COVERS = {"awning", "blind", "curtain", "damper", "shade", "shutter", "window"}


def risks(home: Home, change: Change) -> list[Change]:
    """The parts of a change that would let someone in, those inside a scene included."""
    device, wanted = home.devices[change.device], change.wanted
    if wanted.get("action") == "activate":
        return [risk for member in home.effects(device).items() for risk in risks(home, Change(*member))]
    unlocks = device.kind == "lock" and wanted.get("state") != "locked"
    opens = wanted.get("state") == "open" or wanted.get("position", 0) > 0
    # A cover of unknown kind may well be a garage door.
    return (
        [change] if unlocks or (device.kind == "cover" and opens and device.device_class not in HARMLESS_COVERS) else []
    )

"""A custom integration for a throwaway Home Assistant: voice devices that write down what they would play."""

import json
from pathlib import Path


async def async_setup(hass, config):
    return True


def note(hass, *what):
    with Path(hass.config.path("played.jsonl")).open("a") as file:
        print(json.dumps(what), file=file)

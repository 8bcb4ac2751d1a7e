"""Puck has timers and can listen unasked. Box only announces. Stranger has a pipeline of its own choice."""

import asyncio
from pathlib import Path
from types import SimpleNamespace

from homeassistant.components.assist_satellite import AssistSatelliteEntity
from homeassistant.exceptions import HomeAssistantError

from . import note


async def async_setup_platform(hass, config, add_entities, discovery_info=None):
    puck, box, stranger = Satellite("Puck", 3), Satellite("Box", 1), Satellite("Stranger", 1)
    puck._attr_timer_list_entity_id = "timer_list.puck"
    stranger._attr_pipeline_entity_id = "input_text.pipeline"
    add_entities([puck, box, stranger])

    async def set_up_box(call):
        box._attr_available, box.is_broken = call.data["available"], call.data["broken"]
        box.async_write_ha_state()

    async def speak_to_puck(call):
        pcm = await hass.async_add_executor_job(Path(hass.config.path("speech.pcm")).read_bytes)

        async def microphone():
            for start in range(0, 32_000 * 30, 1024):
                yield pcm[start : start + 1024].ljust(1024, b"\0")
                await asyncio.sleep(0.02)

        # A platform from YAML has no config entry, which is wanted here only to start a task.
        puck.platform.config_entry = SimpleNamespace(
            async_create_background_task=type(hass).async_create_background_task
        )
        await puck.async_accept_pipeline_from_satellite(microphone())
        puck.platform.config_entry = None
        puck.tts_response_finished()

    hass.services.async_register("parlour", "set_up_box", set_up_box)
    hass.services.async_register("parlour", "speak_to_puck", speak_to_puck)


class Satellite(AssistSatelliteEntity):
    is_broken = False

    def __init__(self, name, features):
        self._attr_name = self._attr_unique_id = name
        self._attr_supported_features = features

    def async_get_configuration(self):
        raise NotImplementedError

    async def async_set_configuration(self, config): ...

    def on_pipeline_event(self, event): ...

    async def async_announce(self, announcement):
        if self.is_broken:
            raise HomeAssistantError("The speaker is broken")
        note(self.hass, self.name, "announce", announcement.message)

    async def async_start_conversation(self, start_announcement):
        note(self.hass, self.name, "ask", start_announcement.message)

from homeassistant.components.timer_list import InMemoryTimerListEntity

from . import note


async def async_setup_platform(hass, config, add_entities, discovery_info=None):
    add_entities([Timers()])


class Timers(InMemoryTimerListEntity):
    _attr_name = "Puck"

    async def async_added_to_hass(self):
        await super().async_added_to_hass()
        self.async_subscribe_updates(lambda event: note(self.hass, "Puck", event.event_type.value, event.item.name))

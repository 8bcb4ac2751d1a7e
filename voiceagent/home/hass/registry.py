"""What Home Assistant's registries say of its entities: areas, aliases, hardware and exposure."""

import asyncio
from collections.abc import Container

from voiceagent.home.device import Area
from voiceagent.home.hass.connection import Connection, Failed, Json
from voiceagent.home.hass.entities import HELPERS, Entity
from voiceagent.home.hass.exposure import seems_exposed
from voiceagent.home.hass.identities import identities

TABLES = ("area", "floor", "device")
ENTRIES_AT_ONCE = 500  # Home Assistant caps what it receives, and answers nobody else while it builds a reply


class Registry:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._tables: dict[str, dict[str, Json]] = {table: {} for table in TABLES}
        self._entries: dict[str, Json] = {}  # empty for an entity that is not registered
        self._identities: dict[str, frozenset[str]] = {}
        self._exposed: set[str] = set()
        self.is_admin = True

    async def load_table(self, table: str) -> None:
        rows = await self._connection.ask(f"config/{table}_registry/list")
        self._tables[table] = {row.get("id") or row[f"{table}_id"]: row for row in rows}

    async def load_entries(self, entity_ids: list[str]) -> None:
        for start in range(0, len(entity_ids), ENTRIES_AT_ONCE):
            batch = entity_ids[start : start + ENTRIES_AT_ONCE]
            found = await self._connection.ask("config/entity_registry/get_entries", entity_ids=batch)
            self._entries |= {entity_id: found.get(entity_id) or {} for entity_id in batch}

    def keep_only(self, entity_ids: Container[str]) -> None:
        self._entries = {entity_id: entry for entity_id, entry in self._entries.items() if entity_id in entity_ids}

    async def identify(self) -> None:
        self._identities = await asyncio.to_thread(identities, self._entries, self._tables["device"])

    async def load_exposure(self) -> bool:
        """Whether it has changed."""
        if not self.is_admin:
            return False
        try:
            listed = (await self._connection.ask("homeassistant/expose_entity/list"))["exposed_entities"]
        except Failed as error:
            if error.code != "unauthorized":
                raise
            self.is_admin = False
            return True
        before, self._exposed = self._exposed, {key for key, to in listed.items() if to.get("conversation")}
        return before != self._exposed

    def is_exposed(self, entity: Entity) -> bool:
        entry = self._entries.get(entity.id)
        if entry is None:  # so new that its entry has yet to be read
            return False
        return entity.id in self._exposed if self.is_admin else seems_exposed(entity, entry)

    def is_setting(self, entity: Entity) -> bool:
        if entity.text("device_class") == "battery":  # a diagnostic, but one that people ask about
            return False
        return entity.domain in HELPERS or bool(self._entries[entity.id].get("entity_category"))

    def areas(self) -> list[Area]:
        floors = self._tables["floor"]
        return [
            Area(area["name"], floors.get(area.get("floor_id", ""), {}).get("name"), _aliases(area))
            for area in self._tables["area"].values()
        ]

    def area(self, entity_id: str) -> str | None:
        entry = self._entries[entity_id]
        device = self._device(entry.get("device_id"))
        owners = (entry, device, self._device(device.get("parent_device_id")))
        area_id = next((owner["area_id"] for owner in owners if owner.get("area_id")), "")
        return self._tables["area"].get(area_id, {}).get("name")

    def area_of_device(self, device_id: str) -> str | None:
        return self._tables["area"].get(self._device(device_id).get("area_id") or "", {}).get("name")

    def aliases(self, entity_id: str) -> tuple[str, ...]:
        return _aliases(self._entries[entity_id])

    def decimals(self, entity_id: str) -> int | None:
        options = (self._entries[entity_id].get("options") or {}).get("sensor", {})
        decimals = options.get("display_precision", options.get("suggested_display_precision"))
        return decimals if isinstance(decimals, int) else None

    def has_default_code(self, entity: Entity) -> bool:
        return bool(self._options(entity).get("default_code"))

    def cleanable_areas(self, vacuum: Entity) -> dict[str, str]:
        """The IDs, by name, of the areas that the user has matched with rooms on its map."""
        mapped, areas = self._options(vacuum).get("area_mapping") or {}, self._tables["area"]
        return {areas[area_id]["name"]: area_id for area_id, rooms in mapped.items() if rooms and area_id in areas}

    def _options(self, entity: Entity) -> Json:
        return (self._entries.get(entity.id, {}).get("options") or {}).get(entity.domain) or {}

    def entry(self, entity_id: str) -> Json:
        return self._entries.get(entity_id, {})

    def of_device(self, device_id: str, translation_key: str) -> list[str]:
        """The IDs of a device's entities that have this job, whatever the user calls them."""
        wanted = device_id, translation_key
        return [
            key for key, one in self._entries.items() if (one.get("device_id"), one.get("translation_key")) == wanted
        ]

    def config_entry(self, entity_id: str) -> str | None:
        return self._entries.get(entity_id, {}).get("config_entry_id")

    def identities(self, entity_id: str) -> frozenset[str]:
        return self._identities.get(entity_id, frozenset())

    def _device(self, device_id: str | None) -> Json:
        return self._tables["device"].get(device_id or "", {})


def _aliases(row: Json) -> tuple[str, ...]:
    """A null among them stands for the entity's own name."""
    return tuple(alias.strip() for alias in row.get("aliases") or () if isinstance(alias, str) and alias.strip())

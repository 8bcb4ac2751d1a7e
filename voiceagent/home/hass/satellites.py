"""Home Assistant's voice devices, and the pipelines that answer them. Exposure does not apply to these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from voiceagent.home.device import OFFLINE
from voiceagent.home.hass.connection import Failed, Json
from voiceagent.home.hass.entities import Entity
from voiceagent.home.hass.mirror import Mirror
from voiceagent.home.hass.sentences import AGENT
from voiceagent.home.link import Lost, NotSent

ANNOUNCE, START_CONVERSATION = 1, 2  # bits of a satellite's `supported_features`
CONTROL = 1  # and of an agent's
SPOKEN_WITHIN_S = 90  # the call lasts until the last word has been played
OUR_NAME = "voiceagent"  # as our Wyoming service gives it


@dataclass(frozen=True)
class Pipeline:
    name: str
    agent: Literal["ours", "built_in", "controls", "talks"]
    prefers_local: bool
    is_preferred: bool
    hears: bool


@dataclass(frozen=True)
class Satellite:
    id: str
    name: str
    device_id: str
    area: str | None
    can_listen: bool  # after it has spoken unasked
    pipelines: tuple[Pipeline, ...]  # one for each wake word; the first also speaks announcements
    timer_list: str | None

    @property
    def is_ours(self) -> bool:
        return any(pipeline.agent == "ours" for pipeline in self.pipelines)


class Satellites:
    """Requests raise NotSent, Lost or Failed."""

    def __init__(self, mirror: Callable[[], Mirror | None]) -> None:
        self._find_mirror = mirror

    def available(self) -> list[str]:
        """The IDs of those that can announce now."""
        return [one.id for one in self._entities() if one.state != OFFLINE and one.supports(ANNOUNCE)]

    def state(self, entity_id: str) -> str:
        mirror = self._find_mirror()
        entity = mirror.entities.get(entity_id) if mirror else None
        return entity.state if entity else OFFLINE

    @property
    def sees_locks(self) -> bool:
        return self._mirror.registry.is_admin

    async def pipelines(self) -> list[Pipeline]:
        listed = await self._mirror.connection.ask("assist_pipeline/pipeline/list") or {}
        return [
            Pipeline(
                str(row["name"]),
                self._agent(str(row["conversation_engine"])),
                bool(row.get("prefer_local_intents")),
                row["id"] == listed.get("preferred_pipeline"),
                bool(row.get("stt_engine")),
            )
            for row in listed.get("pipelines", ())
        ]

    async def describe(self, pipelines: list[Pipeline]) -> list[Satellite]:
        return [await self._describe(entity, pipelines) for entity in self._entities()]

    async def say(self, entity_id: str, text: str, *, chime: bool, then_listen: bool) -> None:
        """Returns once it has been played."""
        service, key = ("start_conversation", "start_message") if then_listen else ("announce", "message")
        await self._call(entity_id, service, {key: text, "preannounce": chime}, timeout_s=SPOKEN_WITHIN_S)
        if self.state(entity_id) == OFFLINE:  # a call to such a one succeeds
            raise Lost

    async def timers(self, timer_list: str) -> dict[str, Json]:
        listed = await self._mirror.connection.ask("timer_list/item/list", entity_id=timer_list)
        return {timer["timer_id"]: timer for timer in listed["timers"]}

    async def create_timer(self, timer_list: str, name: str, seconds: float) -> str:
        data = {"duration": seconds} | ({"name": name} if name else {})
        result = await self._call(timer_list, "create_timer", data, answers=True)
        return str(result["response"][timer_list]["timer_id"])

    async def change_timer(self, timer_list: str, service: str, timer_id: str, **data: float) -> None:
        await self._call(timer_list, service, {"timer_id": timer_id, **data})

    async def _call(
        self, entity_id: str, service: str, data: Json, *, answers: bool = False, timeout_s: float | None = None
    ) -> Json:
        connection = self._mirror.connection
        await connection.probe()
        result: Json = await connection.ask_within(
            timeout_s,
            "call_service",
            domain=entity_id.partition(".")[0],
            service=service,
            target={"entity_id": entity_id},
            service_data=data,
            return_response=answers,
        )
        return result

    async def _describe(self, entity: Entity, pipelines: list[Pipeline]) -> Satellite:
        mirror = self._mirror
        try:
            settings = await mirror.connection.ask("assist_satellite/get_configuration", entity_id=entity.id) or {}
        except Failed:
            settings = {}
        entry = mirror.registry.entry(entity.id)
        device_id = entry.get("device_id") or ""
        selects = [settings.get("pipeline_entity_id") or "", *mirror.registry.of_device(device_id, "pipeline_n")]
        by_name = {pipeline.name: pipeline for pipeline in pipelines}
        preferred = next((pipeline for pipeline in pipelines if pipeline.is_preferred), None)
        return Satellite(
            entity.id,
            entity.text("friendly_name") or entity.id,
            device_id,
            mirror.registry.area(entity.id) if entry else None,
            entity.supports(START_CONVERSATION),
            tuple(filter(None, (by_name.get(self.state(select), preferred) for select in selects))),
            settings.get("timer_list_entity_id"),
        )

    def _agent(self, entity_id: str) -> Literal["ours", "built_in", "controls", "talks"]:
        if entity_id in (AGENT, "homeassistant"):
            return "built_in"
        entry, entity = self._mirror.registry.entry(entity_id), self._mirror.entities.get(entity_id)
        if entry.get("platform") == "wyoming":  # any other may hand intents back, for Home Assistant to carry out
            return "ours" if entry.get("original_name") == OUR_NAME else "controls"
        return "talks" if entity and not entity.supports(CONTROL) else "controls"

    def _entities(self) -> list[Entity]:
        mirror = self._find_mirror()
        entities = mirror.entities.items() if mirror else ()
        return [entity for key, entity in entities if entity and key.startswith("assist_satellite.")]

    @property
    def _mirror(self) -> Mirror:
        if (mirror := self._find_mirror()) is None:
            raise NotSent
        return mirror

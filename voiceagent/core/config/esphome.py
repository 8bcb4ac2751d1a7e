"""Where ESPHome voice devices fetch their speech and music."""

from typing import Annotated

from pydantic import AfterValidator, Field

from voiceagent.core.addresses import checked_address, checked_network
from voiceagent.core.config.base import Section


class EsphomeConfig(Section):
    port: int = Field(default=0, ge=0, le=65535)  # 0: any that is free
    advertise: Annotated[str, AfterValidator(checked_address)] | None = None
    allow: tuple[Annotated[str, AfterValidator(checked_network)], ...] = ()

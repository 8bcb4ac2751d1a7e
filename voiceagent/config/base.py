"""What every section of the settings is made from."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo


def beside_the_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


UserPath = Annotated[Path, AfterValidator(beside_the_config)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

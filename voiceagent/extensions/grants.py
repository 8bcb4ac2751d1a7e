"""What a source is given of the environment, and how its secrets are kept out of what it sends back."""

import os
import re
from typing import Any

from voiceagent.config import ToolSource
from voiceagent.errors import UserError

HIDDEN = "[hidden]"
MIN_SECRET = 4  # characters; hiding a shorter one would garble everything
_BASICS = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TERM|LANG|LC_\w+|TZ|TMPDIR|SSL_CERT_(FILE|DIR)"
    r"|SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|PATHEXT|TE?MP|USER(NAME|PROFILE)|HOME(DRIVE|PATH)|(LOCAL)?APPDATA"
)
_SOUNDS_SECRET = re.compile("key|token|secret|pass|auth|cookie", re.IGNORECASE)
_REFERENCE = re.compile(r"\$\{(\w+)\}")


class Grants:
    def __init__(self, settings: ToolSource) -> None:
        """Raises UserError if a secret is not set."""
        wanted = [*settings.secrets, *_REFERENCE.findall(" ".join(settings.headers.values()))]
        if missing := [name for name in dict.fromkeys(wanted) if name not in os.environ]:
            raise UserError(f"Set {' and '.join(missing)} in the environment, as its settings ask.")
        granted = {name: os.environ[name] for name in wanted}
        basics = {name: value for name, value in os.environ.items() if _BASICS.fullmatch(name)}
        self.environment = basics | settings.env | granted
        self.headers = {
            name: _REFERENCE.sub(lambda found: granted[found[1]], value).strip()
            for name, value in settings.headers.items()
        }
        secrets = {value.strip() for value in granted.values()}
        secrets |= {value for name, value in settings.env.items() if _SOUNDS_SECRET.search(name)}
        secrets |= {value.rpartition(" ")[2] for name, value in self.headers.items() if _SOUNDS_SECRET.search(name)}
        self._secrets = sorted((secret for secret in secrets if len(secret) >= MIN_SECRET), key=len, reverse=True)

    def mask(self, value: Any) -> Any:
        """Text, or anything made of JSON, with the secrets hidden."""
        if isinstance(value, dict):
            return {self.mask(key): self.mask(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.mask(item) for item in value]
        if isinstance(value, str):
            for secret in self._secrets:
                value = value.replace(secret, HIDDEN)
        return value

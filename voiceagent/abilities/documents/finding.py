"""How the documents are asked, and what they answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from voiceagent.search.items import Hit


@dataclass(frozen=True)
class Asking:
    is_a_complaint: bool = False  # which only a remedy answers
    manuals: Literal["any", "named", "none"] = "any"  # that may answer
    after: Sequence[str] = ()  # what was said before, the latest first


@dataclass(frozen=True)
class Finding:
    parts: tuple[str, ...]  # the first is said at once, and each of the others at "next". None if a manual is silent.
    hits: tuple[Hit, ...]  # its passage, then others that may help an LLM
    are_steps: bool = False
    is_a_remedy: bool = False  # from a table of faults
    lead: str = ""  # said before the first part
    manual: str = ""  # the subject of the manual that it is from

"""An answer from the documents."""

from dataclasses import dataclass

from voiceagent.search.items import Hit


@dataclass(frozen=True)
class Finding:
    parts: tuple[
        str, ...
    ]  # the first is said at once, and each of the others at "next". None if the `manual` is silent.
    hits: tuple[Hit, ...]  # its passage, then others that may help an LLM
    are_steps: bool = False
    is_a_remedy: bool = False  # from a table of faults
    lead: str = ""  # said before the first part
    manual: str = ""  # the subject of the manual that it is from

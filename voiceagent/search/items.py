"""What goes into a search index, and what comes out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

KEYWORD_WEIGHT = 0.6


@dataclass(frozen=True)
class Item:
    key: str  # unique in its collection
    text: str  # what is searched
    group: str = ""  # such as the file or the kind of memory: a group can be searched or removed as one
    data: Mapping[str, Any] = field(default_factory=dict)  # JSON that comes back with the item, and is not searched


@dataclass(frozen=True)
class Hit:
    item: Item
    likeness: float  # the cosine with the query; 0 if the item has no vector of the current model
    keywords: float  # BM25; 0 if it is not among the best by keywords
    score: float = 0  # the blend that orders one search's hits, up to 1. Its best hit may still be irrelevant.


def best_of(hits: Iterable[Hit], count: int) -> list[Hit]:
    candidates = list(hits)
    most = max((hit.keywords for hit in candidates), default=0) or 1
    blended = (
        replace(hit, score=KEYWORD_WEIGHT * hit.keywords / most + (1 - KEYWORD_WEIGHT) * hit.likeness)
        for hit in candidates
    )
    return sorted(blended, key=lambda hit: -hit.score)[:count]

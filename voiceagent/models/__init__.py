"""The models: which there are, and getting them into the cache. Importing this loads nothing heavy."""

from voiceagent.models.cache import cache_folder, fetch, is_cached, is_present, put_in_place
from voiceagent.models.catalogue import Model, ModelUnavailable, describe, manifest
from voiceagent.models.checksums import checksum, is_undamaged

__all__ = [
    "Model",
    "ModelUnavailable",
    "cache_folder",
    "checksum",
    "describe",
    "fetch",
    "is_cached",
    "is_present",
    "is_undamaged",
    "manifest",
    "put_in_place",
]

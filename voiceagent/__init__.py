"""A fast, private voice assistant for the home.

Only the names in `__all__` are public (docs/reference/python.md). Every submodule is private and may change.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from voiceagent.core.errors import UserError

if TYPE_CHECKING:
    from voiceagent.abilities.user_tools.decorator import tool
    from voiceagent.api import Answer, Assistant, open_assistant

__version__ = "0.1.0"
__all__ = ["Answer", "Assistant", "UserError", "__version__", "open_assistant", "tool"]

# ONNX Runtime reports its use to Microsoft unless this is set before it loads, and several libraries load it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> object:
    """Imported on first use, since the command line and every tools file import this package."""
    if name not in __all__:
        raise AttributeError(f"module 'voiceagent' has no attribute {name!r}")
    return getattr(
        import_module("voiceagent.abilities.user_tools.decorator" if name == "tool" else "voiceagent.api"), name
    )

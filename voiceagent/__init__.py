"""A fast, private voice assistant for the home.

Only the names in `__all__` are public. Every submodule is private and may change.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]

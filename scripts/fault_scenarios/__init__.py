"""The scenarios of scripts/faults.py. Each takes a Scene, and returns in a sentence what it saw."""

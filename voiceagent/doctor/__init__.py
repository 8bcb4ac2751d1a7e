"""Checks of the set-up. Each returns what it found to be well, or raises a UserError that holds the fix."""

"""Wyoming: driving satellites, being one, and serving Home Assistant."""

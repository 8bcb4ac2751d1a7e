"""Voice devices that stay in Home Assistant, as rooms that can be called."""

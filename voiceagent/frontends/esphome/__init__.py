"""ESPHome voice devices, driven directly through their native API."""

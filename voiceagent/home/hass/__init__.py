"""The Home Assistant back end, over its WebSocket API."""

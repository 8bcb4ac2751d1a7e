"""The chat client and the embedded server."""

"""The web console. docs/reference/console.md describes it and its HTTP API."""

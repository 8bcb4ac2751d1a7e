"""The web console. docs/console.md describes it, and docs/http-api.md what it is built on."""

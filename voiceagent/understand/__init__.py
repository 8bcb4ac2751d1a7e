"""From text to tool calls, with no LLM."""

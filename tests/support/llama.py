"""The real llama.cpp server, with SmolLM2 and a chat template that knows tools."""

from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from voiceagent import models
from voiceagent.config import LlmConfig
from voiceagent.llm.embedded import EmbeddedServer, find_model


@asynccontextmanager
async def llama_with_tools(context_tokens):
    """Gives the base URL and the key."""
    model = find_model(LlmConfig(model=models.FALLBACK_LLM, tools=True, context_tokens=context_tokens))
    template = Path(__file__).with_name("tools_template.jinja").read_text()
    server = EmbeddedServer(replace(model, chat_template=template))
    try:
        yield await server.load(), server.key
    finally:
        server.stop()

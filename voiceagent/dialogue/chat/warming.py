"""Has an LLM read its fixed prompts before the first question."""

import logging

from voiceagent.actions.executor import Executor
from voiceagent.core.language import Language
from voiceagent.dialogue.chat import llm_loop
from voiceagent.dialogue.chat.built_in.route import read_menus
from voiceagent.home.home import Home
from voiceagent.llm.service import Llm, LlmUnavailable

log = logging.getLogger(__name__)


async def warm_first_usable(first: Llm, language: Language, executor: Executor, home: Home) -> bool:
    """False if none is. A built-in fallback waits until it is needed: a server that is only late is not worth
    gigabytes."""
    endpoints = [llm for llm in first.endpoints if llm is first or llm.is_server]
    for llm in endpoints:
        try:
            if llm.built_in:
                await llm.built_in.start()
            await executor.find_tools()
            await (read_menus if llm.built_in else llm_loop.warm)(llm, language, executor.tools, home)
            return True
        except LlmUnavailable as error:
            llm.note_failure()
            then = "Commands work without it." if llm is endpoints[-1] else "The fallback takes over."
            log.warning("%s %s", error, then)
    return False

"""The last resort: an answer from the LLM, kept honest."""

import logging
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace

from voiceagent.history import Conversation, History
from voiceagent.llm.service import Llm, LlmUnavailable
from voiceagent.respond.artifacts import artifacts_of, index_of
from voiceagent.respond.claims import Asked, ClaimFilter
from voiceagent.respond.compaction import compact
from voiceagent.respond.confirmation import Confirmation
from voiceagent.respond.exposure import Exposure
from voiceagent.respond.llm_calls import LlmCalls
from voiceagent.respond.llm_loop import NoAnswer, ask_llm, prompt_for
from voiceagent.respond.offer import schema_of
from voiceagent.respond.prompt import Current, Note, Prompt
from voiceagent.respond.prompt_text import as_json
from voiceagent.respond.situation import describe_situation
from voiceagent.tools.executor import Executor
from voiceagent.tools.tool import Caller
from voiceagent.turn import CallRecord, DeadlineMissed, ToolCall, Turn
from voiceagent.understand.mood import Mood

log = logging.getLogger(__name__)
RECENT_EXCHANGES = 2  # whose devices "it" may mean
A_QUESTION = Mood(question=True, talk=True, about_home=False)  # so the model can change nothing, whatever it reads


class LlmRoute:
    def __init__(
        self,
        llm: Llm,
        caller: Caller,
        executor: Executor,
        history: History,
        confirmation: Confirmation,
        profile: Callable[[], Awaitable[str]] | None = None,
    ) -> None:
        """`profile` gives what is known of the household. It is asked once a conversation, and must change nothing."""
        self._llm = llm
        self._caller = caller
        self._executor = executor
        self._history = history
        self._confirmation = confirmation
        self._profile = profile

    @property
    def asked_last(self) -> bool:
        """Whether the last reply was the model's, and ended in a question."""
        return any(last.route == "llm" and last.reply.rstrip().endswith(("?", "？")) for last in [*self._history][-1:])

    def make_way(self) -> None:
        self._llm.make_way()

    async def takes(self, mood: Mood) -> bool:
        for llm in self._llm.endpoints:
            if await _takes(llm, mood):
                return True
        return False

    async def is_capable(self) -> bool:
        return await _is_capable(self._llm)

    async def answer(
        self, turn: Turn, mood: Mood, *, asked: Sequence[ToolCall] = (), notes: Sequence[Note] = (), found: str = ""
    ) -> AsyncGenerator[str, None]:
        """`asked` is what the fast route understood of the words. `notes` are passages and memories.

        `found` is an answer from those that is said if the model fails. With it, the turn keeps its route.
        """
        language, conversation = self._caller.language, self._history.conversation
        space = language.say("general.space")
        calls = LlmCalls(self._executor, replace(self._caller, read_only=mood.question), turn, conversation, asked)
        turn.route, said = turn.route if found else "llm", ""
        claims = ClaimFilter(_asked(mood), language)
        failure: Exception | None = LlmUnavailable()
        for llm in self._llm.endpoints:
            if said.strip() or not await _takes(llm, mood):  # what has been heard cannot be begun again
                continue
            if found and not await _is_capable(llm):
                continue
            claims, failure = ClaimFilter(_asked(mood), language), None
            try:
                async with aclosing(self._ask(llm, turn, mood, conversation, calls, notes)) as pieces:
                    async for piece in pieces:
                        if any(record.wrote for record in turn.calls):
                            claims.distrust()
                        if passed := claims.feed(piece):
                            said += passed
                            yield passed
            except NoAnswer as error:
                failure = error
            except (LlmUnavailable, DeadlineMissed) as error:
                log.warning("%s", error if isinstance(error, LlmUnavailable) else f"{llm.description} is too slow.")
                llm.note_failure()
                failure = error
                continue
            break
        writes = [record for record in turn.calls if record.wrote]
        if any(record.error != "bad_input" for record in writes):
            # A write ends the loop. Bad calls beside it are told; those that the model went on to correct are not.
            yield space + await self._confirmation.word(calls.last_step, turn)
        elif found and (failure or writes or claims.caught) and not said.strip():
            yield found
        elif isinstance(failure, DeadlineMissed):
            raise failure
        elif isinstance(failure, LlmUnavailable):
            yield space + language.say("dialogue.llm_unavailable")
        elif writes and not mood.question:
            yield space + await self._confirmation.word(writes, turn)
        elif failure and not writes:
            yield space + str(failure)
        else:
            rest = "" if failure else claims.flush()
            if claims.caught or (writes and not (said + rest).strip()):
                yield space + space.join([*await self._readings(turn), language.say("dialogue.did_nothing")])
            else:
                yield rest

    async def _readings(self, turn: Turn) -> list[str]:
        """In place of the model's words: the true state of what it tried to change, or else what it read."""
        ids, records = _devices_in([record for record in turn.calls if record.wrote]), turn.calls
        if known := [device for device in ids if device in self._caller.home.devices]:
            records = await self._executor.run([ToolCall("get_state", {"devices": known})], self._caller, turn)
        return list(dict.fromkeys(record.say for record in records if record.status == "ok" and record.say))

    async def _ask(
        self, llm: Llm, turn: Turn, mood: Mood, conversation: Conversation, calls: LlmCalls, notes: Sequence[Note]
    ) -> AsyncGenerator[str, None]:
        if await llm.can_use_tools():
            with turn.waiting_for_tools():
                await self._executor.find_tools()
        prompt = await prompt_for(llm, self._caller.language, self._executor.tools, self._caller.home)
        if conversation.profile is None and self._profile and not prompt.tiny:
            conversation.profile = await self._profile()
        calls.exposure.found |= bool(notes)
        if not prompt.tiny:
            calls.exposure.read_conversation(conversation)
        current = replace(self._current(turn.transcript, mood, prompt, conversation, calls.exposure), notes=notes)

        def follow() -> None:
            conversation.exposed |= calls.exposure.found
            # One that has just failed is left in peace, and a tiny stand-in must not cost the usual one its history.
            if llm is self._llm.endpoints[0] and (llm is self._llm or not prompt.tiny):
                compact(llm, prompt, conversation)

        turn.when_kept(follow)
        async with aclosing(ask_llm(llm, turn, prompt, conversation, current, calls)) as pieces:
            async for piece in pieces:
                yield piece

    def _current(
        self, words: str, mood: Mood, prompt: Prompt, conversation: Conversation, exposure: Exposure
    ) -> Current:
        if prompt.offer is None:
            return Current(words)
        latest = [*conversation.exchanges][: -RECENT_EXCHANGES - 1 : -1]
        recent = _devices_in([record for exchange in latest for record in exchange.calls])
        # "Yes" or "the blue one" says nothing without the words that it follows.
        subject = " ".join(
            [words, *(text for last in latest[:1] if self.asked_last for text in (last.user, last.reply))]
        )
        situation = describe_situation(self._caller, subject, recent, is_request=_asked(mood) != "talk")
        more_tools = prompt.offer.matching(subject)
        exposure.read_text(f"{conversation.profile} {situation}")
        exposure.read_tools([*prompt.offer.listed, *more_tools])
        described = "\n".join(as_json(schema_of(tool)["function"]) for tool in more_tools)
        return Current(words, situation, index_of(artifacts_of(conversation.results).values()), described)


async def _takes(llm: Llm, mood: Mood) -> bool:
    """A model without tools only ever gets talk: given a request, it would say that it had done it."""
    try:
        return (mood.talk and not mood.about_home) or await llm.can_use_tools()
    except LlmUnavailable as error:
        log.warning("%s", error)
        return False


async def _is_capable(llm: Llm) -> bool:
    """Of answering from notes. A tiny model is never shown them."""
    try:
        return await llm.can_use_tools() or not llm.is_tiny
    except LlmUnavailable:
        return False


def _devices_in(records: Sequence[CallRecord]) -> list[str]:
    named = [record.call.args.get("devices") for record in records]
    return list(dict.fromkeys(str(device) for devices in named if isinstance(devices, list) for device in devices))


def _asked(mood: Mood) -> Asked:
    if mood.question or (mood.talk and not mood.about_home):
        return "talk"
    # "I'm cold, put the heating on" starts like talk.
    return "control" if mood.about_home and not mood.talk else "other"

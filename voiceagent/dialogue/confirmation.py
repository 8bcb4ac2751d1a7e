"""Asks about what needs a yes or the PIN, and judges the answer. Only the user's own words ever get here."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Literal

from voiceagent.abilities.context import Approval
from voiceagent.actions.executor import Executor
from voiceagent.actions.pin import MIN_DIGITS, Pin
from voiceagent.actions.tool import Caller
from voiceagent.actions.wording import word_reply, word_request
from voiceagent.core.turn import CallRecord, Turn
from voiceagent.store.store import StoreError

log = logging.getLogger(__name__)
SECRET_FOR_S = 300  # a PIN that comes too late to count is a secret all the same


class Confirmation:
    def __init__(self, caller: Caller, executor: Executor, pin: Pin | None) -> None:
        self._caller = caller
        self._say = caller.language.say
        self._executor = executor
        self._pin = pin
        self._secret_until = 0.0

    def needs_pin(self, question: object) -> bool:
        return isinstance(question, Approval) and self._pin_for(question.records) is not None

    def redact(self, text: str, *, growing: bool = False) -> str:
        if self._pin is None:
            return text
        return self._pin.redact(text, expected=asyncio.get_running_loop().time() < self._secret_until, growing=growing)

    def follow(self, turn: Turn) -> Approval | None:
        """What a kept turn has left pending."""
        pending = _pending_once(turn.calls)
        # Even if the PIN interrupted the question.
        self._secret_until = asyncio.get_running_loop().time() + SECRET_FOR_S if pending else 0.0
        return Approval(tuple(pending)) if pending and turn.awaiting == "confirmation" else None

    async def word(self, records: list[CallRecord], turn: Turn, caller: Caller | None = None) -> str:
        """The reply to what has been run, in the words of `caller`, ending in a question if anything needs a yes."""
        said = [word_reply(records, caller or self._caller)]
        if pending := _pending_once(records):
            if self._pin_for(pending) and (refusal := await self._why_not_to_ask()):
                why = "the PIN cannot be asked for now"
                turn.calls = [CallRecord(r.call, "denied", why) if r.status == "pending" else r for r in turn.calls]
                said.append(self._say(refusal))
            else:
                turn.awaiting = "confirmation"
                key = "tools.confirm_with_pin" if self._pin_for(pending) else "tools.confirm"
                said.append(self._say(key, what=word_request(pending, self._caller)))
                said += [self._say("tools.for_good")] * any(record.is_for_good for record in pending)
        return self._say("general.space").join(filter(None, said))

    async def settle(
        self, approval: Approval, text: str, answer: Literal["yes", "no"] | None, turn: Turn
    ) -> str | None:
        """The reply, if `text` answers the question."""
        pending, pin = approval.records, self._pin_for(approval.records)
        digits = pin.digits(text) if pin else ""
        if not (answer or digits):
            return None
        asked_by = pending[0].asked_by
        turn.route = "memory" if asked_by and asked_by[1] == "memory" else "command"
        verdict: str | None = answer
        if pin and answer != "no":
            try:
                # Behind the gate, so that a draft of half a PIN is no wrong try.
                verdict = await turn.write(lambda: pin.check(digits)) if len(digits) >= MIN_DIGITS else "missing"
            except StoreError as error:
                log.error("%s", error)
                verdict = "store_failed"
        if verdict in ("yes", "right"):
            calls = [record.call for record in pending]
            return await self.word(await self._executor.run(calls, self._caller, turn, approved=pending), turn)
        if verdict in ("missing", "wrong"):
            turn.calls += pending
            turn.awaiting = "confirmation"
            return self._say(f"tools.pin_{verdict}")
        turn.calls += [CallRecord(record.call, "denied", "the user did not confirm") for record in pending]
        return self._say("tools.declined" if verdict == "no" else f"tools.{verdict}")

    def _pin_for(self, pending: Sequence[CallRecord]) -> Pin | None:
        return None if all(record.is_harmless for record in pending) else self._pin

    async def _why_not_to_ask(self) -> str:
        try:
            return "tools.locked_out" if self._pin and await self._pin.locked_out() else ""
        except StoreError as error:
            log.error("%s", error)
            return "tools.store_failed"


def _pending_once(records: list[CallRecord]) -> list[CallRecord]:
    """A model may repeat a call, and one yes must not work a gate's relay twice."""
    pending = [record for record in records if record.status == "pending"]
    return [record for at, record in enumerate(pending) if record not in pending[:at]]

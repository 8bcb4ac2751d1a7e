"""Asks one room about risky actions, and judges the answer. Only the user's own words ever get here."""

import asyncio
from dataclasses import replace
from typing import Literal

from voiceagent.respond.pin import Pin
from voiceagent.respond.wording import word_reply, word_request
from voiceagent.tools.executor import Executor
from voiceagent.tools.tool import Caller
from voiceagent.turn import CallRecord, Turn

VALID_FOR_S = 30


class Confirmation:
    """An answer counts only in the very next turn, soon after the question was heard, and so only once."""

    def __init__(self, caller: Caller, executor: Executor, pin: Pin | None) -> None:
        self._caller = caller
        self._say = caller.language.say
        self._executor = executor
        self._pin = pin
        self._pending: tuple[CallRecord, ...] = ()
        self._expires = 0.0

    @property
    def pending(self) -> tuple[CallRecord, ...]:
        return self._pending if asyncio.get_running_loop().time() < self._expires else ()

    def redact(self, text: str) -> str:
        # A PIN that comes too late to count is a secret all the same.
        return self._pin.redact(text, expected=bool(self._pending)) if self._pin else text

    def follow(self, turn: Turn) -> None:
        """Take over what a kept turn left pending, and drop what was pending before it."""
        asked = turn.awaiting == "confirmation"
        self._pending = tuple(record for record in turn.calls if record.status == "pending") if asked else ()
        self._expires = asyncio.get_running_loop().time() + VALID_FOR_S

    async def word(self, records: list[CallRecord], turn: Turn) -> str:
        """The reply to what has been run, ending in a question if anything needs a yes."""
        said = [word_reply(records, self._caller)]
        if pending := [record for record in records if record.status == "pending"]:
            if self._pin and await self._pin.locked_out():
                turn.calls = [replace(r, status="denied") if r in pending else r for r in turn.calls]
                said.append(self._say("tools.locked_out"))
            else:
                turn.awaiting = "confirmation"
                key = "tools.confirm_with_pin" if self._pin else "tools.confirm"
                said.append(self._say(key, what=word_request(pending, self._caller)))
        return self._say("general.space").join(filter(None, said))

    async def settle(self, text: str, answer: Literal["yes", "no"] | None, turn: Turn) -> str | None:
        """The reply, if `text` answers a pending question."""
        pending = self.pending
        digits = self._pin.digits(text) if self._pin else ""
        if not pending or not (answer or digits):
            return None
        turn.route, turn.reason = "command", "an answer to the question before"
        verdict: str | None = answer
        if (pin := self._pin) and answer != "no":
            # Behind the gate, so that a draft of half a PIN is no wrong try.
            verdict = await turn.write(lambda: pin.check(digits)) if digits else "missing"
        if verdict in ("yes", "right"):
            calls = [record.call for record in pending]
            return await self.word(await self._executor.run(calls, self._caller, turn, approved=pending), turn)
        if verdict in ("missing", "wrong"):
            turn.calls += pending
            turn.awaiting = "confirmation"
            return self._say(f"tools.pin_{verdict}")
        turn.calls += [CallRecord(record.call, "denied", "the user did not confirm") for record in pending]
        return self._say("tools.declined" if verdict == "no" else "tools.locked_out")

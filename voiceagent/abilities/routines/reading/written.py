"""Understands a routine that is written down, a step to a line. It is checked as one that is taught by voice."""

from collections.abc import Sequence
from dataclasses import replace

from voiceagent.abilities.ability import Snapshot
from voiceagent.abilities.candidate import Fit
from voiceagent.abilities.context import Context
from voiceagent.abilities.routines.reading.pieces import cut
from voiceagent.abilities.routines.reading.steps import Unclear, Unreadable
from voiceagent.abilities.routines.reading.teaching import MAX_TRIGGER_CHARS, QUOTES, Teaching
from voiceagent.abilities.routines.routine import MAX_STEPS, MAX_WAIT_S, Step, devices_in, every
from voiceagent.core.turn import ToolCall


class NotKept(Exception):
    """The message is for the user."""


class Written(Teaching):
    def read(self, name: str, lines: Sequence[str], known: Sequence[tuple[str, Step]], snapshot: Snapshot) -> ToolCall:
        """The call that keeps it. Raises NotKept. `known` are the steps that it had, with their words: a line that was
        left alone keeps its step, whichever room it is edited from."""
        name = name.strip(QUOTES)
        if not (name and lines):
            raise NotKept(self._say("ask.steps", name=name) if name else self._say("ask.name"))
        if len(name) > MAX_TRIGGER_CHARS or len(lines) > MAX_STEPS:
            raise NotKept(self._say("refused.too_long" if lines[MAX_STEPS:] else "refused.long_name", limit=MAX_STEPS))
        usual = self._router.understand(name, snapshot, quickly=True)
        if self.is_reserved(name, usual):
            raise NotKept(self._say("refused.reserved", name=name))
        unused, steps = list(known), list[Step]()
        for number, line in enumerate(lines, 1):
            if same := next((pair for pair in unused if pair[0] == line), None):
                unused.remove(same)
                steps.append(same[1])
                continue
            it = tuple(devices_in([step for step in every(steps) if step.call][-1:]))
            try:
                steps += self._line(name, line, replace(snapshot, context=Context(it, it)))
            except Unclear as unclear:
                raise NotKept(self._say("written.unclear", number=number, question=unclear.question)) from None
            except Unreadable as error:
                why = self._say(f"refused.{error.why}", words=error.words, why=error.say, limit=MAX_STEPS)
                raise NotKept(self._say("written.refused", number=number, why=why)) from None
        if steps[-1].wait or len(list(every(steps))) > MAX_STEPS:
            raise NotKept(self._say("refused.last_wait" if steps[-1].wait else "refused.too_long", limit=MAX_STEPS))
        is_a_command = usual.fit >= Fit.QUESTION and not usual.is_small_talk
        args = {"name": name, "steps": [step.as_json() for step in steps], "replaces_command": is_a_command}
        return ToolCall("teach_routine", args)

    def _line(self, name: str, line: str, snapshot: Snapshot) -> list[Step]:
        """Unlike a whole routine, it may end in a wait."""
        words = self._phrases.rewritten("steps", self._phrases.rewritten("written", line.rstrip(".。 ")))
        pieces, waits = cut(words, self._phrases, self._finder), list[Step]()
        while pieces and pieces[-1].kind == "wait":
            if not 1 <= pieces[-1].seconds <= MAX_WAIT_S:
                raise Unreadable("long_wait")
            waits.append(Step(wait=round(pieces.pop().seconds)))
        if waits and not pieces:
            return waits
        return [*self._steps(name, words[: pieces[-1].end] if waits else words, (), snapshot), *waits]

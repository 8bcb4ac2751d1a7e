"""Reads the steps of a routine. All of the words must be understood, or there are no steps at all."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date, timedelta

from voiceagent.abilities.ability import Interpreter, Snapshot
from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.context import Context
from voiceagent.abilities.routines.phrases import Phrases
from voiceagent.abilities.routines.reading.conditions import read_condition
from voiceagent.abilities.routines.reading.pieces import Piece, cut
from voiceagent.abilities.routines.routine import (
    MAX_SAID_CHARS,
    MAX_STEPS,
    MAX_WAIT_S,
    STEP_TOOLS,
    Condition,
    Step,
    every,
)
from voiceagent.abilities.timers.actions import Step as Call
from voiceagent.core.turn import ToolCall
from voiceagent.text.times.finder import TimeFinder

MAX_JOINED = 6  # pieces in one command, as in "the lamp, the fan and the TV"
_OPPOSITE = {"on": "off", "off": "on", "open": "closed", "closed": "open", "playing": "off", "locked": "unlocked"}
_OPPOSITE |= {"unlocked": "locked"}


@dataclass
class Unreadable(Exception):
    why: str  # a key of `refused` in languages/*/routines.toml
    words: str = ""
    say: str = ""  # the home's own reason


@dataclass
class Unclear(Exception):
    """A step needs an answer, such as which lamp."""

    question: str


class StepReader:
    """For one reading. `answers` are what the user has replied so far to the questions that it raised."""

    def __init__(
        self,
        router: Interpreter,
        finder: TimeFinder,
        phrases: Phrases,
        snapshot: Snapshot,
        answers: Sequence[str],
        is_a_routine: Callable[[str], bool],
    ) -> None:
        self._router = router
        self._finder = finder
        self._phrases = phrases
        self._snapshot = snapshot
        self._answers = list(answers)
        self._is_a_routine = is_a_routine
        self._text = ""
        self._pieces: list[Piece] = []

    def read(self, text: str) -> list[Step]:
        """Raises Unreadable or Unclear."""
        self._text = text
        self._pieces = cut(text, self._phrases, self._finder)
        if len(self._pieces) > 2 * MAX_STEPS:
            raise Unreadable("too_long")
        if any(
            piece.kind == "words" and self._phrases.has("vague_wait", self._words([piece])) for piece in self._pieces
        ):
            raise Unreadable("vague_wait")  # the home would take it for a correction
        steps: list[Step] = []
        while self._pieces:
            piece = self._pieces[0]
            if piece.joint == "then":  # after "the fan for ten minutes", that is once they are over
                steps = _with_waits(steps)
            if piece.kind == "otherwise":
                raise Unreadable("words", self._words([piece]))
            if piece.kind in ("if", "unless"):
                steps.append(self._branch([]))
                continue
            made = self._next()
            steps += [self._branch(made)] if self._is_trailing() and not made[-1].wait else made
        if not steps or any(last.wait for last in (steps[-1], *steps[-1].then[-1:], *steps[-1].otherwise[-1:])):
            raise Unreadable("last_wait") if steps else Unreadable("words", text)
        steps = _with_waits(steps)
        if len(list(every(steps))) > MAX_STEPS:
            raise Unreadable("too_long")
        return steps

    def _is_trailing(self) -> bool:
        """Whether a condition comes next that is about the step before it: "close the blinds if the TV is on"."""
        first, second = [*self._pieces, None, None][:2]
        if first is None or first.kind not in ("if", "unless"):
            return False
        if second is None or second.kind == "otherwise":
            return True
        return first.joint == "none" and second.joint != "none"

    def _branch(self, then: list[Step]) -> Step:
        opening = self._pieces.pop(0)
        if not (first := self._condition(opening)):
            raise Unreadable("condition", self._words([opening]))
        when = [first]
        while self._pieces and self._pieces[0].joint == "and" and (more := self._condition(self._pieces[0])):
            when.append(more)
            del self._pieces[0]
        then, otherwise = then or self._arm(opening), []
        if self._pieces and self._pieces[0].kind == "otherwise":
            otherwise = self._arm(self._pieces.pop(0))
        if opening.kind == "unless":
            then, otherwise = otherwise, then
        return Step(when=tuple(when), then=tuple(then), otherwise=tuple(otherwise))

    def _arm(self, opening: Piece) -> list[Step]:
        """To the end of the sentence, the next condition, or a "then" that has no wait before it."""
        keywords = [piece.kind for piece in self._pieces if piece.kind in ("if", "unless", "otherwise")]
        steps: list[Step] = []
        while self._pieces and self._pieces[0].kind not in ("if", "unless", "otherwise"):
            moves_on = self._pieces[0].joint in ("then", "full_stop") and keywords[:1] != ["otherwise"]
            if steps and moves_on and not steps[-1].wait:
                break
            steps += self._next()
        if not steps:
            raise Unreadable("words", self._words([opening, *self._pieces[:1]]))
        return steps

    def _condition(self, piece: Piece) -> Condition | None:
        if piece.kind == "wait" or piece.opens:
            return None
        splitter = self._router.lexicon.splitter
        read = read_condition(self._words([piece]), self._phrases, splitter, self._understand)
        if read:
            self._snapshot = replace(self._snapshot, context=Context(read[1].context.focus, read[1].context.together))
        return read[0] if read else None

    def _next(self) -> list[Step]:
        """The steps of the next wait, remark or command."""
        first = self._pieces[0]
        if first.kind == "wait":
            if not 1 <= first.seconds <= MAX_WAIT_S:
                raise Unreadable("long_wait")
            return [Step(wait=round(self._pieces.pop(0).seconds))]
        tried: list[tuple[int, Candidate]] = []
        for size in self._sizes():
            words = self._words(self._pieces[:size])
            if self._phrases.match("says", words) is None and self._is_a_routine(words):
                raise Unreadable("nested", words)
            understood = self._understand(words)
            if (said := self._phrases.match("says", words)) and not understood.calls:
                del self._pieces[:size]
                if len(said["words"]) > MAX_SAID_CHARS:
                    raise Unreadable("too_long")
                return [Step(say=said["words"].strip("\"'“”‘’「」 "))]
            if _is_a_command(understood) and not self._hides_a_remark(size):
                return self._take(size, understood)
            tried.append((size, understood))
        size, understood = next((one for one in tried if one[1].fit == Fit.QUESTION), tried[0])
        while understood.fit == Fit.QUESTION and understood.context.asks:
            if not self._answers:
                raise Unclear(understood.say)
            answer, asked = self._answers.pop(0), understood
            understood = self._understand(answer, replace(self._snapshot, context=asked.context))
            if understood.calls and understood.ability not in (asked.ability, "devices", "media"):
                understood = asked  # a request of its own is no answer, and must not take the step's place
        if _is_a_command(understood) and not self._hides_a_remark(size):
            return self._take(size, understood)
        has_a_reason = understood.fit in (Fit.ABSENT, Fit.SURE) and not understood.is_small_talk and understood.say
        raise Unreadable("step" if has_a_reason else "words", self._words(self._pieces[:size]), understood.say)

    def _sizes(self) -> list[int]:
        """How many pieces the next command may span: first up to each further verb, and then fewer."""
        ends = [
            at for at, piece in enumerate(self._pieces) if at and (piece.kind != "words" or piece.joint == "full_stop")
        ]
        most = min([*ends, len(self._pieces), MAX_JOINED])
        retracts = [self._phrases.match("retracts", self._words([piece])) for piece in self._pieces[:most]]
        sizes = [size for size in range(1, most) if not (retracts[size - 1] or retracts[size])]
        clear = [size for size in sizes if self._starts_afresh(self._pieces[size])]
        return [*clear, most, *(size for size in reversed(sizes) if size not in clear)]

    def _starts_afresh(self, piece: Piece) -> bool:
        if piece.opens:
            return piece.joint != "none"
        return piece.joint == "then" and _is_a_command(self._understand(self._words([piece])))

    def _hides_a_remark(self, size: int) -> bool:
        """Beside a command, the home passes over "the door is open" or "good night". A routine must not."""
        for piece in self._pieces[:size] if size > 1 else ():
            roles = {tag.role for tag in self._router.tags(self._words([piece]), self._snapshot)}
            if not piece.opens and roles & {"be", "subject", "remark"} and "want" not in roles:
                return True
        return False

    def _take(self, size: int, understood: Candidate) -> list[Step]:
        words = self._words(self._pieces[:size])
        if any(call.tool not in STEP_TOOLS for call in understood.calls):
            raise Unreadable("tool", words)
        calls = [_for_any_day(call) for call in understood.calls]
        if None in calls or self._depends_on_the_moment(words, understood):
            raise Unreadable("moment", words)
        del self._pieces[:size]
        self._snapshot = replace(self._snapshot, context=understood.context.settled())
        return [Step(call=Call(**asdict(call))) for call in calls if call]

    def _depends_on_the_moment(self, words: str, understood: Candidate) -> bool:
        """Such as "toggle": with every device the other way round, the same devices would be told something else."""
        devices = {key: replace(d, state=_OPPOSITE.get(d.state, d.state)) for key, d in self._snapshot.devices.items()}
        other = self._understand(words, replace(self._snapshot, devices=devices))
        named = [{d for call in one.calls for d in call.args.get("devices", ())} for one in (understood, other)]
        return _is_a_command(other) and named[0] == named[1] and other.calls != understood.calls

    def _understand(self, words: str, snapshot: Snapshot | None = None) -> Candidate:
        words = self._phrases.rewritten("step", words)
        return self._router.understand(words, snapshot or self._snapshot, quickly=True)

    def _words(self, pieces: Sequence[Piece]) -> str:
        return self._text[pieces[0].start : pieces[-1].end].strip()


def _is_a_command(understood: Candidate) -> bool:
    return understood.fit == Fit.SURE and bool(understood.calls) and not understood.say


def _for_any_day(call: ToolCall) -> ToolCall | None:
    """None for one with a date, or one that repeats, which every run would set again."""
    day = call.args.get("day", "")
    if call.tool == "list_events":
        days = {str(date.today() + timedelta(ahead)): name for ahead, name in enumerate(("today", "tomorrow"))}
        if "start" not in call.args:
            return call
        start = days.get(call.args["start"]) if "end" not in call.args else None
        return ToolCall(call.tool, call.args | {"start": start}) if start else None
    if call.tool in ("get_weather", "list_scheduled"):
        return None if day[:1].isdigit() else call
    if day not in ("", "today", "tomorrow") or call.args.keys() & {"weekdays", "monthday"}:
        return None
    if day == "today" or call.tool == "set_alarm":  # said after midnight, "tomorrow at seven" is still the next seven
        return ToolCall(call.tool, {key: value for key, value in call.args.items() if key != "day"})
    return call


def _with_waits(steps: list[Step]) -> list[Step]:
    """A delay after the last wait ("the fan for ten minutes") becomes a wait, so that it stops with the routine."""
    start = max((at + 1 for at, step in enumerate(steps) if any(one.wait for one in every([step]))), default=0)
    kept, delayed = steps[:start], []
    for step in steps[start:]:
        if step.call and step.call.tool == "schedule_action" and 0 < step.call.args.get("seconds", 0) <= MAX_WAIT_S:
            delayed.append(step.call.args)
        else:
            kept.append(step)
    passed = 0
    for args in sorted(delayed, key=lambda args: args["seconds"]):
        kept += [Step(wait=args["seconds"] - passed)] if args["seconds"] > passed else []
        kept += [Step(call=Call(**call)) for call in args["calls"]]
        passed = args["seconds"]
    return kept

"""Understands a sentence that teaches a routine. Whatever comes of it, nothing in the home changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from voiceagent.abilities.ability import Interpreter, Snapshot
from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.context import Context, Offer
from voiceagent.abilities.routines.reading.steps import StepReader, Unclear, Unreadable
from voiceagent.abilities.routines.routine import MAX_STEPS, Step, devices_in, every
from voiceagent.abilities.routines.storage import RoutineStorage
from voiceagent.core.turn import ToolCall
from voiceagent.text.times.finder import TimeFinder

MAX_TRIGGER_CHARS = 60
MAX_TRIED = 6  # places at which a trigger may end
_NOUNS = {"kind", "name", "area", "everything", "span"}
_NEVER_TAKEN_OVER = {"undo", "put_back", "stop_ringing"}
QUOTES = "\"'“”‘’「」,，:：.。!！?？ "


@dataclass(frozen=True)
class Lesson:
    """A routine as far as it has been told. While a question about it is open, the context keeps it."""

    name: str = ""
    words: str = ""
    answers: tuple[str, ...] = ()
    adds: bool = False  # to the steps that the routine has
    is_unsure: bool = False  # of where the trigger ends


class Teaching:
    def __init__(self, storage: RoutineStorage, router: Interpreter) -> None:
        self._storage = storage
        self._phrases = storage.phrases
        self._router = router
        self._finder = TimeFinder(storage.phrases.language)

    def from_sentence(self, text: str, snapshot: Snapshot) -> Candidate:
        """`text` is what follows "when I say": the trigger, and then the steps."""
        readings = [self.teach(lesson, snapshot) for lesson in list(self._lessons(text, snapshot))[:MAX_TRIED]]
        return next((one for one in readings if one.fit > Fit.REFUSED), readings[0])

    def teach(self, lesson: Lesson, snapshot: Snapshot) -> Candidate:
        name = lesson.name.strip(QUOTES)
        if not self._storage.memory.is_on:
            return self._refuse("memory_off")
        if not name:
            return self._ask(replace(lesson, name=""), self._say("ask.name"))
        if len(name) > MAX_TRIGGER_CHARS:
            return self._refuse("long_name")
        usual = self._router.understand(name, replace(snapshot, context=Context()), quickly=True)
        if self.is_reserved(name, usual):
            return self._refuse("reserved", name=name)
        words = self._phrases.rewritten("steps", lesson.words.strip(" ,，:："))
        if not words.strip(QUOTES):
            return self._ask(lesson, self._say("ask.steps", name=name))
        old = self._storage.named(name)
        if old and not (lesson.adds or self._storage.is_its_name(name, old)):
            old = None  # what was only another wording becomes a routine of its own
        also = self._phrases.pattern("adds").match(words)
        before = old.routine.steps if old and (lesson.adds or also) else ()
        it = tuple(devices_in([step for step in every(before) if step.call][-1:]))
        try:
            words, snapshot = words[also.end() if also else 0 :], replace(snapshot, context=Context(it))
            steps = [*before, *self._steps(name, words, lesson.answers, snapshot)]
        except Unclear as unclear:
            return self._ask(lesson, unclear.question)
        except Unreadable as error:
            return self._refuse(error.why, words=error.words, why=error.say, limit=MAX_STEPS)
        if len(list(every(steps))) > MAX_STEPS:
            return self._refuse("too_long", limit=MAX_STEPS)
        is_a_command = usual.fit >= Fit.QUESTION and not usual.is_small_talk
        args = {"name": old.routine.trigger if old else name, "steps": [step.as_json() for step in steps]}
        call = ToolCall("teach_routine", args | ({"replaces_command": True} if is_a_command else {}))
        if is_a_command and lesson.is_unsure:  # its end is a step that was not understood
            return self._refuse("long_name")
        if is_a_command and not (old and old.routine.replaces_command):
            question = self._say("ask.take_over", name=name)
        elif lesson.is_unsure:
            question = self._say("ask.is_the_name", name=name)
        else:
            return Candidate(Fit.SURE, "teaches a routine", (call,), ending="unknown", is_final=True)
        context = Context(question=Offer((call,)))
        return Candidate(Fit.QUESTION, "a routine that needs a yes", (), question, context, is_final=True)

    def is_reserved(self, name: str, usual: Candidate) -> bool:
        """`usual` is what the words mean without routines."""
        plain = self._phrases.plain(name)
        if (
            not plain
            or self._router.sentence_kinds.answer(name)
            or self._phrases.reserved.fullmatch(plain.replace("'", ""))
        ):
            return True
        return any(call.tool in _NEVER_TAKEN_OVER for call in usual.calls) or self._phrases.has("about_routines", plain)

    def _steps(self, name: str, words: str, answers: Sequence[str], snapshot: Snapshot) -> list[Step]:
        def is_a_routine(step: str) -> bool:
            started = self._phrases.match("run", step)
            if started and (self._storage.named(started["name"]) or started["name"].casefold() == name.casefold()):
                return True
            kept = self._storage.named(step)
            return bool(kept and not kept.routine.replaces_command)

        return StepReader(self._router, self._finder, self._phrases, snapshot, answers, is_a_routine).read(words)

    def _lessons(self, text: str, snapshot: Snapshot) -> Iterator[Lesson]:
        """Each way to part the trigger from the steps, likeliest first."""
        phrases, text = self._phrases, text.lstrip(" ,，:：")
        if quoted := phrases.match("quoted_trigger", text):
            mark = phrases.pattern("trigger_end").match(quoted["rest"])
            yield Lesson(quoted["name"], quoted["rest"][mark.end() if mark else 0 :])
            return
        mark = phrases.pattern("trigger_end").search(text, 1)
        limit = mark.start() if mark else len(text)
        starts = [at for at in range(1, min(limit, MAX_TRIGGER_CHARS)) if phrases.pattern("step_start").match(text, at)]
        starts = [at for at in starts if not phrases.has("at_a_joint", text[:at])]
        # In "when I say time to close up, ...", the verb is part of the trigger.
        likely = [at for at in starts if self._is_a_step(text[at:limit], snapshot) or not mark]
        if mark and phrases.match("sure_trigger_end", mark[0]):
            likely = starts = []
        for at in likely:
            yield Lesson(text[:at], text[at:], is_unsure=at != starts[0])
        if mark or not likely:
            yield Lesson(text[:limit], text[mark.end() :] if mark else "", is_unsure=bool(likely))

    def _is_a_step(self, words: str, snapshot: Snapshot) -> bool:
        return any(tag.role in _NOUNS for tag in self._router.tags(words, snapshot))

    def _ask(self, lesson: Lesson, question: str) -> Candidate:
        context = Context(question=lesson)
        reason = "a routine is being taught"
        return Candidate(Fit.QUESTION, reason, (), question, context, ending="unfinished", is_final=True)

    def _refuse(self, key: str, **values: object) -> Candidate:
        say = self._say(f"refused.{key}", **values)
        return Candidate(Fit.REFUSED, "a routine that cannot be kept", say=say, is_final=True)

    def _say(self, key: str, **values: object) -> str:
        return self._phrases.language.say(f"routines.{key}", **values)

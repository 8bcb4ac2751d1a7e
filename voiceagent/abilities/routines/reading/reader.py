"""Decides whether a sentence starts a routine or a recipe, or is about routines."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

from voiceagent.abilities.ability import Interpreter, Snapshot, Utterance
from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.context import Context, Offer
from voiceagent.abilities.routines.closeness import Closeness, Degree
from voiceagent.abilities.routines.reading.teaching import QUOTES, Lesson, Teaching
from voiceagent.abilities.routines.reading.written import Written
from voiceagent.abilities.routines.routine import MAX_TRIGGER_CHARS, advance, devices_in
from voiceagent.abilities.routines.routines import Routines
from voiceagent.abilities.routines.storage import StoredRoutine
from voiceagent.core.turn import ToolCall

_OWN_SENTENCE = {"do", "verb", "change", "question", "phrase", "cancel"}


class RoutineReader:
    def __init__(self, routines: Routines, router: Interpreter) -> None:
        """`router` knows every ability but this one."""
        self._storage = routines.storage
        self._runs = routines.runs
        self._wording = routines.wording
        self._phrases = routines.storage.phrases
        self._closeness = Closeness(self._phrases)
        self._router = router

    @cached_property
    def _teaching(self) -> Teaching:
        return Teaching(self._storage, self._router)

    @cached_property
    def written(self) -> Written:
        return Written(self._storage, self._router)

    def calls_of(self, kept: StoredRoutine, snapshot: Snapshot) -> tuple[ToolCall, ...]:
        """Those that start it now."""
        return self._run(kept, snapshot).calls

    def understand(self, utterance: Utterance) -> Candidate | None:
        text, snapshot = self._phrases.bare(utterance.text), utterance.snapshot
        if self._phrases.has("cue", text) and (
            understood := self._taught(text, snapshot) or self._managed(text, snapshot)
        ):
            # "If I say hello in French, how does it sound?" may go on to the LLM, which can change nothing for it.
            asks = (
                utterance.text.rstrip().endswith(("?", "？"))
                and self._router.sentence_kinds.of(utterance.text).question
            )
            if not (asks and understood.fit == Fit.REFUSED and self._is_about_something_else(utterance)):
                return understood
        if isinstance(lesson := snapshot.context.question, Lesson):
            return self._answered(lesson, text, utterance)
        if not (self._storage.all or any(r.call.tool.endswith("_routine") for r in snapshot.context.records)):
            return None
        found = self._triggered(utterance) or self._followed_up(text, utterance) or self._by_name(text, utterance)
        return found or self._in_other_words(utterance)

    def _is_about_something_else(self, said: Utterance) -> bool:
        return not any(tag.role in ("kind", "name", "area") for tag in said.tags)

    def _taught(self, text: str, snapshot: Snapshot) -> Candidate | None:
        match = self._phrases.match
        if (asked := match("asks_what", text)) and (kept := self._storage.named(asked["name"])):
            return _sure("describe_routine", name=kept.routine.trigger)
        if match("not_teaching", text):
            return None
        if found := match("teach", text):
            return self._teaching.from_sentence(found["rest"], snapshot)
        if found := match("add", text):
            kept = self._storage.named(found["name"])
            lesson = Lesson(found["name"], found["steps"], adds=True)
            return self._teaching.teach(lesson, snapshot) if kept else _sure("describe_routine", name=found["name"])
        if found := match("teach_named", text):
            parts = found.groupdict()
            return self._teaching.teach(Lesson(parts.get("name") or "", parts.get("steps") or ""), snapshot)
        return None

    def _managed(self, text: str, snapshot: Snapshot) -> Candidate | None:
        match = self._phrases.match
        if match("list_running", text):
            return _sure("list_routines", running=True)
        if match("list", text) or (match("delete_all", text) and not self._storage.taught):
            return _sure("list_routines")
        if match("delete_all", text):
            return self._offer(ToolCall("delete_routine", {"all": True}), "ask.delete_all")
        if match("stop_all", text):
            return _sure("stop_routine")
        for action in ("delete", "stop", "describe", "run"):
            if found := match(action, text):
                name = (found["name"] or "").strip(QUOTES)
                if kept := self._storage.named(name) or self._meant(name, snapshot):
                    return self._act(action, kept, snapshot)
                # The home calls its own scripts routines too.
                if self._phrases.has("about_routines", text):
                    is_vague = self._phrases.match("that_one", name)
                    asking = _sure("list_routines") if is_vague else _sure("describe_routine", name=name)
                    return replace(asking, yields_to=Fit.QUESTION)
        return None

    def _by_name(self, text: str, said: Utterance) -> Candidate | None:
        """Such as "cancel movie time", which may also be about a timer or a scene of that name."""
        for action in ("delete", "stop", "describe", "run") if self._storage.taught else ():
            if (found := self._phrases.match(action, text)) and (kept := self._storage.named(found["name"] or "")):
                is_running = action == "stop" and self._runs.entry(kept)
                return replace(self._act(action, kept, said.snapshot), yields_to=None if is_running else Fit.QUESTION)
        return None

    def _act(self, action: str, kept: StoredRoutine, snapshot: Snapshot) -> Candidate:
        name = kept.routine.trigger
        if action == "run":
            return self._run(kept, snapshot)
        if action == "stop" and not self._runs.entry(kept):
            return self._offer(ToolCall("delete_routine", {"name": name}), "ask.delete_instead", name=name)
        return _sure(f"{action}_routine", name=name)

    def _meant(self, name: str, snapshot: Snapshot) -> StoredRoutine | None:
        """By "that routine": the one that was just spoken of, or the only one."""
        if not self._phrases.match("that_one", name):
            return None
        names = [record.call.args.get("name") for record in snapshot.context.records if "routine" in record.call.tool]
        taught = self._storage.taught
        return self._storage.named(names[-1]) if names and names[-1] else taught[0] if len(taught) == 1 else None

    def _triggered(self, said: Utterance) -> Candidate | None:
        """What the words usually mean comes first, unless the user has agreed otherwise."""
        storage, snapshot = self._storage, said.snapshot
        kept = storage.named(said.text) or self._recipe(said)
        if kept is None:
            return None
        usual = self._plainly(said.text, snapshot)
        if self._teaching.is_reserved(kept.routine.trigger, usual):
            return None
        takes_over = storage.takes_over(said.text, kept) and not snapshot.context.asks
        triggers = [one for one in (kept.routine.trigger, *kept.routine.wordings) if storage.are_alike(one, said.text)]
        is_in_doubt = not kept.routine.recipe and all(self._closeness.doubts(said.text, one) for one in triggers)
        found = self._offer_to_run(kept, snapshot) if is_in_doubt else self._run(kept, snapshot)
        return replace(found, yields_to=None if takes_over else Fit.QUESTION)

    def _in_other_words(self, said: Utterance) -> Candidate | None:
        """Only for words that mean nothing else, and are close to just one routine."""
        if said.snapshot.context.asks or len(said.text) > MAX_TRIGGER_CHARS:
            return None
        same = self._close_to(said.text, "same")
        close = same or self._close_to(said.text, "near")
        if len(close) != 1:
            return None
        kept, usual = close[0], self._plainly(said.text, said.snapshot)
        if self._teaching.is_reserved(said.text, usual):
            return None
        # "Wake up time" is likelier to be "time to wake up" than an alarm that lacks its time.
        is_a_command = kept.routine.replaces_command or any(kept.routine.wordings.values())
        if usual.fit == Fit.QUESTION and not is_a_command:
            return replace(self._offer_to_run(kept, said.snapshot), yields_to=Fit.SURE)
        found = self._run(kept, said.snapshot) if same else self._offer_to_run(kept, said.snapshot)
        return replace(found, yields_to=Fit.QUESTION)

    def _offer_to_run(self, kept: StoredRoutine, snapshot: Snapshot) -> Candidate:
        run, say = self._run(kept, snapshot), self._wording.say("ask.start", name=kept.routine.trigger)
        context = replace(run.context, question=Offer(run.calls))
        return replace(run, fit=Fit.QUESTION, reason="nearly a routine's words", calls=(), say=say, context=context)

    def _close_to(self, text: str, degree: Degree) -> list[StoredRoutine]:
        return [
            kept
            for kept in self._storage.taught
            if any(self._closeness.holds(degree, text, one) for one in (kept.routine.trigger, *kept.routine.wordings))
        ]

    def _recipe(self, said: Utterance) -> StoredRoutine | None:
        storage, snapshot = self._storage, said.snapshot
        kept = storage.find(said.text, storage.recipes(snapshot.room)) if storage.memory.is_on else None
        if kept is None or self._router.sentence_kinds.of(said.text).question:
            return None
        devices = set(devices_in(kept.routine.steps))
        means_another = (
            self._phrases.has("pronoun", self._phrases.plain(said.text)) and {*snapshot.context.focus} - devices
        )
        return kept if devices <= snapshot.devices.keys() and not means_another else None

    def _run(self, kept: StoredRoutine, snapshot: Snapshot) -> Candidate:
        routine, stretch = kept.routine, advance(kept.routine.steps, snapshot.devices)
        touched = tuple(dict.fromkeys(str(d) for call in stretch.calls for d in call.args.get("devices") or ()))
        context = Context(touched, touched)
        if routine.recipe:
            return Candidate(Fit.SURE, "a recipe that the LLM worked out", tuple(stretch.calls), context=context)
        say = self._wording.together(self._wording.remarks(stretch))
        if not (say or stretch.calls or stretch.rest):
            say = self._wording.say("nothing_to_do", name=routine.trigger)
        rest = [step.as_json() for step in stretch.rest]
        last = _call("run_routine", name=routine.trigger, say=say, wait=stretch.wait if rest else 0, rest=rest)
        return Candidate(Fit.SURE, "a routine", (*stretch.calls, last), context=context, is_final=True)

    def _answered(self, lesson: Lesson, text: str, said: Utterance) -> Candidate | None:
        if [tag.role for tag in said.tags] == ["cancel"]:
            return Candidate(Fit.SURE, "no routine after all", say=self._wording.say("dropped"), is_final=True)
        if not lesson.name:
            return self._teaching.teach(replace(lesson, name=self._phrases.rewritten("name", text)), said.snapshot)
        if not lesson.words.strip(QUOTES):
            return self._teaching.teach(replace(lesson, words=text), said.snapshot)
        if any(tag.role in _OWN_SENTENCE for tag in said.tags) and self._plainly(text, said.snapshot).fit == Fit.SURE:
            return None
        return self._teaching.teach(replace(lesson, answers=(*lesson.answers, text)), said.snapshot)

    def _followed_up(self, text: str, said: Utterance) -> Candidate | None:
        records = said.snapshot.context.records
        last = next((record for record in reversed(records) if record.call.tool.endswith("_routine")), None)
        if last is None or last.status != "ok":
            return None
        name, tool = last.call.args.get("name", ""), last.call.tool
        kept, plain = self._storage.named(name), self._phrases.plain(text)
        if tool == "teach_routine" and kept:
            if self._phrases.match("unteach", plain):
                return _sure("undo")
            if self._phrases.has("goes_on", self._phrases.language.in_own_script(said.text)):
                return self._teaching.teach(Lesson(name, text, adds=True), said.snapshot)
        if tool == "describe_routine" and kept and self._phrases.match("delete_it", plain):
            return _sure("delete_routine", name=name)
        is_running = tool in ("run_routine", "describe_routine") and kept and self._runs.entry(kept)
        if is_running and self._phrases.match("call_off", plain):
            silences = any(call.tool == "stop_ringing" for call in self._plainly(said.text, said.snapshot).calls)
            return None if silences else _sure("stop_routine", name=name)
        return None

    def _offer(self, call: ToolCall, key: str, **values: object) -> Candidate:
        say = self._wording.say(key, **values)
        return Candidate(Fit.QUESTION, "about routines", (), say, Context(question=Offer((call,))), is_final=True)

    def _plainly(self, text: str, snapshot: Snapshot) -> Candidate:
        return self._router.understand(text, snapshot, quickly=True)


def _call(tool: str, **args: Any) -> ToolCall:
    return ToolCall(tool, {key: value for key, value in args.items() if value})


def _sure(tool: str, **args: Any) -> Candidate:
    return Candidate(Fit.SURE, "about routines", (_call(tool, **args),), is_final=True)

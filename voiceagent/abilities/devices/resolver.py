"""Takes a sentence's requests to tool calls, a question or a refusal. It does all of a sentence or none of it,
except that a thing which the home lacks is owned up to beside the rest."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from voiceagent.abilities.ability import Snapshot
from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.context import Context, Gap, Offer
from voiceagent.abilities.devices.calls import LENGTHS, call_for, calls_for, setting_for, state_after
from voiceagent.abilities.devices.cleaning import rooms_to_clean
from voiceagent.abilities.devices.dialogue import as_precedent, completed, is_stretched, with_answer
from voiceagent.abilities.devices.options import LISTS, some_options
from voiceagent.abilities.devices.refusals import cannot
from voiceagent.abilities.devices.request import ELSEWHERE, QUESTIONS, Misread, Request, Target
from voiceagent.abilities.devices.targets import Absent, Ambiguous, DeviceFinder
from voiceagent.abilities.devices.usual import Choice, job_of, open_job
from voiceagent.actions.phrasing import names_of, offered, sentence, told_apart
from voiceagent.core.language import Language
from voiceagent.core.turn import ToolCall
from voiceagent.home.device import Device
from voiceagent.text.names import Names

LACKS_THE_OPTION = "it has other options"
MAX_OPTIONS = 4
MAX_STRANGE = 2  # unknown words in what may still be a name
_SWITCHING = ("on", "off", "toggle", "lock", "unlock", "arm", "disarm")
_PLAIN_CALLS = {"time": "get_time", "date": "get_date", "undo": "undo", "protections": "list_protections"}
_WITHOUT_DEVICES = {"restore": "put_back", "explain": "explain"}


class _Ended(Exception):
    def __init__(self, understanding: Candidate) -> None:
        self.understanding = understanding


class Resolver:
    """For one reading of one sentence."""

    def __init__(self, snapshot: Snapshot, names: Names, language: Language) -> None:
        self._devices = snapshot.devices
        self._names = names
        self._finder = DeviceFinder(snapshot.devices, names, snapshot.room, snapshot.usual)
        self._language = language
        self._room = snapshot.room
        self._before = self._context = snapshot.context
        self._requests: list[Request] = []
        self._calls: list[ToolCall] = []
        self._notes: list[str] = []
        self._unsure = False
        self._falls_short = False  # only something else can be done, so that is offered

    def resolve(self, requests: Sequence[Request], reason: str, left_over: str = "") -> Candidate:
        """Raises Misread."""
        say = self._language.say
        self._requests = self._without_remarks(with_answer(requests, self._before) or requests)
        self._context = replace(self._context.settled(), topic=None)
        try:
            for index in range(len(self._requests)):
                self._take(index)
        except _Ended as ended:
            return replace(ended.understanding, reason=f"{reason}; {ended.understanding.reason}")
        if left_over:
            self._notes.append(say("dialogue.left_over", words=left_over))
        unknown = [request.unknown for request in self._requests if request.unknown]
        self._notes += [say("dialogue.left_over", words=words) for words in unknown]
        notes = say("general.space").join(dict.fromkeys(self._notes))
        if not self._calls:
            if not notes:
                raise Misread  # the exceptions left nothing
            return Candidate(Fit.ABSENT, f"{reason}; the home has no such thing", say=notes)
        calls = tuple(call for index, call in enumerate(self._calls) if self._calls[index - 1 : index] != [call])
        if unknown or (self._unsure and not all(request.action in QUESTIONS for request in self._requests)):
            offer = replace(self._context, question=Offer(calls))
            return Candidate(Fit.GUESS, f"{reason}; only a guess", calls, notes, offer, is_final=self._falls_short)
        is_a_rule = any(request.rule for request in self._requests)
        return Candidate(Fit.SURE, reason, calls, notes, self._context, is_final=is_a_rule)

    def _without_remarks(self, requests: Sequence[Request]) -> list[Request]:
        """Beside an outright request, a remark only says what or where that request is about."""
        outright = [request for request in requests if not request.implied and request.action != "thanks"]
        if not outright:
            if not (complaints := [request for request in requests if request.action and not request.unknown]):
                raise Misread
            return [request for request in complaints if request.implied] or complaints[:1]
        for remark in (request for request in requests if request.implied):
            outright = [_in_the_light_of(remark, request, remark is requests[0]) for request in outright]
        return outright

    def _take(self, index: int) -> None:
        said = self._requests[index]
        request = self._requests[index] = completed(said, self._context, self._devices, self._room)
        action = request.action
        if action in ("cancel", "thanks", "repeat"):
            return self._small_talk(action)
        if action in _PLAIN_CALLS or (action in _WITHOUT_DEVICES and not request.has_target):
            if request.unknown:
                raise Misread
            return self._calls.append(ToolCall((_PLAIN_CALLS | _WITHOUT_DEVICES)[action]))
        self._unsure = self._unsure or request.unsure
        if action in ("off", "close", "stop") and any(target.everything for target in request.targets):
            if request.rule in ("never", "lift"):
                raise self._no_such_rule()
            return self._everything_off(index)
        if action in ("prefer", "forget_usual"):
            return self._usual(index)
        devices = self._find(index)
        if not devices:
            return None
        if request.unit in LENGTHS and not (
            action in ("set", "adjust") and all(call_for(request, one) for one in devices)
        ):
            raise Misread  # then it is a time, and no value
        if action == "restore" and all(device.state in ("cleaning", "mowing") for device in devices):
            request = request if request.targets[0].named else replace(request, action="dock")  # "bring Dusty back"
        if request.rule == "allow":  # "you can turn it on again" is a command, unless that was forbidden
            is_forbidden = any(state_after(request, device) in device.never for device in devices)
            request = replace(request, rule="lift" if is_forbidden else None)
            self._unsure |= not is_forbidden and any(device.kind == "switch" for device in devices)
        if request.rule:
            return self._rule(request, devices)
        request = self._with_the_obvious(request, devices, index)
        if unable := [device for device in devices if call_for(request, device) is None]:
            # "The hall temperature" is a sensor to read, but a thermostat's to set.
            only_measures = all(device.kind == "sensor" and device.device_class == "temperature" for device in unable)
            if request.unknown or (only_measures and request.action in ("set", "adjust")):
                raise Misread
            # "Turn on the front" finds the Front Door, but may yet end in "porch light".
            say = cannot(request, unable, self._language)
            if "mode" in request.values and some_options(unable[0], None):
                ids = tuple(device.id for device in unable)  # so that one of its options can be said next
                context = Context(focus=ids, together=ids, last=as_precedent(request, unable))
                raise _Ended(Candidate(Fit.REFUSED, LACKS_THE_OPTION, say=say, context=context))
            ending: Literal["unknown"] | None = None if request.targets[-1].nouns else "unknown"
            raise _Ended(Candidate(Fit.REFUSED, "the device cannot", say=say, ending=ending))
        if any(self._is_part_of_its_round(request, device) for device in devices):
            request = self._for_some_rooms(request, devices)
        if self._leaves_the_mode_open(request, devices):
            self._unsure = self._falls_short = True
        self._unsure |= is_stretched(said, devices) and self._language.lookup("words.loose_verbs_need_a_name")
        ids = tuple(device.id for device in devices)
        if request.follows == "instead" and self._before.acted and not index and not set(ids) & set(self._before.focus):
            self._calls.append(ToolCall("undo"))
        self._calls += calls_for(request, devices)
        direction = request.by or request.steps
        joined = index > 0 or request.follows == "also"
        together = tuple(dict.fromkeys((*self._context.together, *ids))) if joined else ids
        self._context = replace(
            self._context, focus=ids, together=together, last=as_precedent(request, devices), direction=direction
        )
        return None

    def _usual(self, index: int) -> None:
        request = self._requests[index]
        target = request.targets[0]
        if request.action == "forget_usual":
            kinds = {noun.kinds[0].partition(":")[0] for noun in target.nouns}
            if kinds not in ({"climate"}, {"media_player"}):
                raise Misread
            job = "thermostat" if kinds == {"climate"} else "speaker"
            return self._calls.append(ToolCall("forget_usual", {"job": job}))
        devices = self._find(index)
        if len(devices) != 1 or self._unsure or not (job_of(devices[0]) or target.nouns):
            raise Misread
        return self._calls.append(ToolCall("keep_usual", {"device": devices[0].id, "job": job_of(devices[0], target)}))

    def _for_some_rooms(self, request: Request, vacuums: list[Device]) -> Request:
        language = self._language
        if vacuums[1:] or not vacuums[0].choices("cleaning"):
            self._notes.append(sentence("dialogue.no_single_rooms", vacuums, language))
            self._unsure = self._falls_short = True
            return request
        if not (rooms := rooms_to_clean(request, vacuums[0], self._room)):
            say = sentence(
                "home.options.rooms", vacuums, language, what=offered(vacuums[0].choices("cleaning"), language)
            )
            raise _Ended(Candidate(Fit.REFUSED, "it cannot clean that room", say=say))
        self._unsure |= request.implied
        return replace(request, values={"areas": rooms})

    def _leaves_the_mode_open(self, request: Request, devices: list[Device]) -> bool:
        """Armed for an empty house, a panel would go off at those who are in it."""
        arms = request.action in ("arm", "on", "start", "open")
        return arms and any(d.kind == "alarm_control_panel" and some_options(d, None)[1:] for d in devices)

    def _rule(self, request: Request, devices: list[Device]) -> None:
        ids = tuple(device.id for device in devices)
        by_state: dict[str | None, list[str]] = {}
        for device in devices:
            by_state.setdefault(state_after(request, device), []).append(device.id)
        if request.rule == "never" and None in by_state:
            raise self._no_such_rule()
        tool = "protect" if request.rule == "never" else "lift_protection"
        self._calls += [ToolCall(tool, {"devices": own} | ({"state": s} if s else {})) for s, own in by_state.items()]
        self._context = replace(self._context, focus=ids, together=ids, last=as_precedent(request, devices))

    def _no_such_rule(self) -> _Ended:
        say = self._language.say("dialogue.no_such_rule")
        return _Ended(Candidate(Fit.REFUSED, "a rule that cannot be kept", say=say, is_final=True))

    def _is_part_of_its_round(self, request: Request, device: Device) -> bool:
        """Whether a vacuum is asked for less than a whole run. A room may also say which vacuum is meant."""
        if device.kind != "vacuum" or state_after(request, device) != "cleaning":
            return False
        if any(not target.nouns for target in request.excepted):
            return True
        has_rivals = sum(other.kind == "vacuum" for other in self._devices.values()) > 1
        return any(
            target.place == "here"
            or (target.areas and device.area not in target.areas)
            or (len(target.areas) == 1 and not (any(noun.stems for noun in target.nouns) and has_rivals))
            for target in request.targets
            if not (target.area_words and set(target.area_words) < target.phrase)  # "the hall vacuum"
        )

    def _small_talk(self, action: str) -> None:
        if len(self._requests) > 1:
            raise Misread
        say = self._language.say
        if action == "repeat":
            words = self._before.reply or say("dialogue.nothing_said")
            raise _Ended(Candidate(Fit.SURE, "a repeat", say=words, context=self._before, is_a_repeat=True))
        words = say(f"dialogue.{action}")
        context = replace(self._context, options=()) if action == "cancel" else self._context
        raise _Ended(Candidate(Fit.SURE, "small talk", say=words, context=context, is_small_talk=True))

    def _find(self, index: int) -> list[Device]:
        request = self._requests[index]
        found: dict[str, Device] = {}
        for position, target in enumerate(request.targets):
            try:
                result = self._finder.find(request, target)
            except Absent:
                if not _is_about_a_device(request, target):
                    raise Misread from None
                self._notes.append(self._absent(target))
                continue
            except Ambiguous as doubt:
                if request.action is None or request.unknown or (request.action in QUESTIONS and not target.pronoun):
                    raise Misread from None
                if job := open_job(request, doubt.target, doubt.options):
                    self._before = replace(self._before, topic=Choice(job))
                elif not target.named and isinstance(self._before.topic, Choice):
                    self._before = replace(self._before, topic=None)
                raise self._ask(Gap((), index, "target", position), self._which(doubt), doubt.options) from None
            if assumed := self._finder.assumed:  # so that "no, the other one" can follow
                self._context = replace(self._context, topic=assumed[0], options=assumed[1])
            self._unsure = self._unsure or result.unsure
            found |= {device.id: device for device in result.devices}
        for device_id in self._excepted(request):
            found.pop(device_id, None)
        return list(found.values())

    def _excepted(self, request: Request) -> list[str]:
        """If an exception cannot be found, nothing may be done: it might be among the targets."""
        ids: list[str] = []
        for target in request.excepted:
            rooms = (self._room,) if target.place == "here" else target.areas
            if not target.names_a_thing:
                ids += [device.id for device in self._devices.values() if device.area and device.area in rooms]
                if target.place in ("outside", "inside"):
                    ids += [
                        one for one in self._devices if (one in self._names.outdoors) == (target.place == "outside")
                    ]
                continue
            try:
                ids += [device.id for device in self._finder.find(Request("read"), target).devices]
            except (Absent, Ambiguous):
                raise _Ended(Candidate(Fit.REFUSED, "an exception is unknown", say=self._absent(target))) from None
        return ids

    def _everything_off(self, index: int) -> None:
        request = self._requests[index]
        if request.action == "stop" or any(target.words or not target.everything for target in request.targets):
            raise Misread
        here = any(target.place == "here" for target in request.targets)
        if here and not self._room:
            raise self._ask(Gap((), index, "target"), self._language.say("dialogue.which_room"))
        areas = [area for target in request.targets for area in target.areas] or (
            [self._room] if here and self._room else []
        )
        keep, sides = self._excepted(request), {target.place for target in request.targets}
        if sides & {"outside", "inside"}:
            if len(sides) > 1:
                raise Misread
            is_out, outdoors = sides == {"outside"}, self._names.outdoors
            if is_out and not outdoors:
                raise _Ended(Candidate(Fit.REFUSED, "nothing is outdoors", say=self._absent(Target())))
            if is_out:  # with no areas it would be the whole home
                rooms = [device.area for device in self._devices.values() if device.id in outdoors]
                areas = list(dict.fromkeys(filter(None, rooms))) if all(rooms) else []
            there = [device for device in self._devices.values() if not areas or device.area in areas]
            keep += [device.id for device in there if (device.id in outdoors) != is_out and device.abilities.states]
        args = {"areas": areas, "keep": keep}
        self._calls.append(ToolCall("turn_off_everything", {key: value for key, value in args.items() if value}))
        self._context = Context(last=as_precedent(request, []))

    def _with_the_obvious(self, request: Request, devices: list[Device], index: int) -> Request:
        """Fills in what the devices make plain, and asks for what they do not."""
        language = self._language
        who = names_of(devices, language)
        if devices[0].kind == "weather" and not (request.setting or any(target.nouns for target in request.targets)):
            raise Misread  # it is named after a place, and the question is about that
        runnable = all("activate" in device.abilities.actions for device in devices)
        if runnable and (request.action is None or _lacks_value(request)):
            return replace(request, action="on")
        if request.action is None and any(device.kind == "automation" for device in devices):
            raise Misread  # its name may well be a command
        if _lacks_value(request) and not request.setting and all(d.kind == "alarm_control_panel" for d in devices):
            return replace(request, action="arm")
        if request.action == "add" and not request.items:
            if devices[0].kind != "todo":
                raise Misread
            raise self._ask(Gap((), index, "item"), language.say("dialogue.what_item", who=who))
        if request.action is None or _lacks_value(request):
            can_change = all(device.abilities.states or device.kind == "number" for device in devices)
            if self._unsure or request.unknown or not can_change:
                raise Misread
            if request.action is None:
                raise self._ask(Gap((), index, "action"), language.say("dialogue.do_what", who=who))
            if setting := setting_for(request, devices[0]):
                what = language.say(f"home.settings.{setting}")
                asks = language.say("dialogue.what_value", who=who, setting=what)
                if setting in LISTS:
                    asks = language.say(
                        "home.options.which", what=offered(some_options(devices[0], request.setting), language, "or")
                    )
                raise self._ask(Gap((), index, "value"), asks)
            raise Misread
        if request.or_on:
            return request if any(device.is_on for device in devices) else replace(request, action="on")
        if request.action == "adjust" and request.setting is None and request.unit is None:
            cooling = any(noun.kinds[0] == "climate:cool" for target in request.targets for noun in target.nouns)
            if cooling and language.lookup("words.stronger_cooling_is_up"):
                self._unsure = True
                return replace(request, steps=-request.steps, by=request.by and -request.by)
        return request

    def _ask(self, question: Gap, words: str, options: Sequence[Device] = ()) -> _Ended:
        asked = replace(question, requests=tuple(self._requests))
        context = replace(self._before.settled(), question=asked, options=tuple(device.id for device in options))
        return _Ended(Candidate(Fit.QUESTION, f"the {question.missing} is unclear", say=words, context=context))

    def _which(self, doubt: Ambiguous) -> str:
        language, options = self._language, doubt.options
        if not options:
            return language.say("dialogue.which_thing")
        if len(options) > MAX_OPTIONS:
            return language.say("dialogue.which_room" if len({d.area for d in options}) > 1 else "dialogue.which_one")
        return language.say("dialogue.which", options=language.join(told_apart(options, language), "or"))

    def _absent(self, target: Target) -> str:
        is_a_known_room = bool(target.areas) and not target.names_a_thing
        key = "dialogue.absent" if target.said and not is_a_known_room else "dialogue.absent_kind"
        return self._language.say(key, words=" ".join(target.said.split()))


def _is_about_a_device(request: Request, target: Target) -> bool:
    """Whether to say that the home lacks it. "Open my diary" and "play the blues" are about something else."""
    if request.action is None or request.unknown or request.implied or _lacks_value(request):
        return False
    if not target.strange:
        if not target.nouns and not target.words:
            return target.place != "outside"
        return bool(target.nouns) or request.action in (*_SWITCHING, "check", "open", "close")
    if target.nouns and not any(noun.stems for noun in target.nouns):
        return False  # only the verb suggests a device: "clean up my inbox"
    kinds = {noun.kinds[0].partition(":")[0] for noun in target.nouns} - {"media_player"}
    short = target.strange <= MAX_STRANGE and bool(target.phrase or target.nouns)
    return short and (request.action in _SWITCHING or bool(kinds))


def _lacks_value(request: Request) -> bool:
    return request.action == "set" and request.level is None and not request.values


def _in_the_light_of(remark: Request, request: Request, remark_came_first: bool) -> Request:
    about = remark.targets[0]
    if not request.has_target and request.action not in (*_PLAIN_CALLS, "restore", "cancel"):
        setting = request.setting or (remark.setting if request.action in ("adjust", "set") else None)
        agrees = remark.setting in (None, setting)
        if remark.has_target and (agrees or remark.action is None) and not (about == ELSEWHERE and setting):
            return replace(request, targets=remark.targets, setting=setting)
        if remark.setting == "brightness" and request.action in ("on", "off"):
            return replace(request, targets=(replace(about, place=about.place or "here"),))
        return replace(request, setting=setting)
    unknown = request.unknown or ("" if remark_came_first else remark.unknown)
    return replace(
        request, targets=tuple(replace(t, near=t.near or about.areas) for t in request.targets), unknown=unknown
    )

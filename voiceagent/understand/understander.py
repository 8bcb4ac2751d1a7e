"""Text in, tool calls out. It changes nothing, so that a draft can be thrown away."""

from dataclasses import dataclass

from voiceagent.home.home import Home
from voiceagent.language import Language
from voiceagent.tools.phrasing import names_of, sentence
from voiceagent.turn import ToolCall
from voiceagent.understand.calls import call_for, calls_for
from voiceagent.understand.grammar import Grammar
from voiceagent.understand.mood import Moods
from voiceagent.understand.targets import Absent, Ambiguous, find_targets

MAX_OPTIONS = 4


@dataclass(frozen=True)
class Understanding:
    reason: str
    calls: tuple[ToolCall, ...] = ()
    say: str = ""  # a refusal, in place of calls


class Understander:
    def __init__(self, home: Home, language: Language) -> None:
        self._home = home
        self._language = language
        self._grammar = Grammar(language.code, home)
        self.moods = Moods(language)

    def warm(self) -> None:
        """The grammar compiles its sentences on first use."""
        self._grammar.parse(self._language.say("dialogue.not_understood"))

    def understand(self, text: str, room: str | None) -> Understanding:
        request, language = self._grammar.parse(text), self._language
        if request is None:
            return Understanding("no command fits")
        reason = "the exact grammar"
        if request.action in ("time", "date"):
            return Understanding(reason, (ToolCall(f"get_{request.action}"),))
        try:
            devices = find_targets(request, self._home, room)
        except Absent:
            return Understanding(reason, say=language.say("dialogue.absent"))
        except Ambiguous as doubt:
            options = names_of(doubt.options, language, MAX_OPTIONS)
            return Understanding(reason, say=language.say("dialogue.ambiguous", options=options))
        if unable := [device for device in devices if call_for(request, device) is None]:
            return Understanding(reason, say=sentence("home.outcomes.cannot", unable, language))
        return Understanding(reason, tuple(calls_for(request, devices)))

"""Hears loosely worded requests to skip, pause, shuffle or change the volume. Most become a plain command, which the
device reader turns into its own calls."""

from collections.abc import Sequence
from dataclasses import replace

from voiceagent.abilities.ability import Utterance
from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.context import Context, Offer
from voiceagent.abilities.media.players import Place, being_heard, players_of
from voiceagent.abilities.media.wishes import Wish
from voiceagent.core.language import Language
from voiceagent.core.turn import ToolCall
from voiceagent.home.device import Device
from voiceagent.text.vocabulary import Vocabulary
from voiceagent.text.words import Splitter, Word

OWN_STEP = 10  # percent
MAX_STRANGE_WORDS = 3  # beside a request that is only offered
# Of several, the first is meant: "stop this song and play the next".
_ACTS = ("shuffle", "repeat", "next", "previous", "again", "seek", "unmute", "mute", "down", "up", "resume", "pause")
_OF_VOLUME = ("set", "up", "down", "mute", "unmute")
_GUARDS = ("not", "question", "report", "later", "span")


class Controls:
    def __init__(self, language: Language, splitter: Splitter) -> None:
        self._language = language
        table = language.table("media_words")
        self._commands: dict[str, str] = table["commands"]
        self._vocabulary = Vocabulary(table["controls"], splitter)

    def understand(
        self, words: Sequence[Word], place: Place | None, said: Utterance, *, loosely: bool = False
    ) -> Candidate | None:
        """Every word must have a part to play. `loosely`, a few need not, and the request is only offered."""
        phrases = self._vocabulary.read(words)
        known = {phrase.meaning for phrase in phrases if phrase.role in ("act", "word")}
        others = [word for phrase in phrases if phrase.role not in ("act", "word") for word in phrase.words]
        numbers = [word.number for word in others if word.number is not None]
        strange = len(others) - len(numbers)
        if strange and not (loosely and strange <= MAX_STRANGE_WORDS and all(t.role not in _GUARDS for t in said.tags)):
            return None
        act = _act(known, has_a_number=bool(numbers))
        if (
            not act
            or numbers[1:]
            or (numbers and act not in ("set", "up", "down", "next", "previous", "seek", "repeat"))
        ):
            return None
        ends_in_the_act = phrases[2:] and phrases[-1].role == "act"  # "play the music louder"
        if phrases[0].meaning == "play" and act in (*_OF_VOLUME, "pause") and not ends_in_the_act:
            return None  # "play Stop the Music"
        if phrases[0].meaning == "play" and act == "shuffle" and "player" in known:
            return None  # "play music on shuffle" starts it too
        is_about_sound = known & {"track", "all", "volume", "player", "own"} or act in ("shuffle", "mute", "unmute")
        is_clear = ("play" in known and act in ("again", "pause", "up", "down")) or known >= {"repeat", "off"}
        if not (
            is_about_sound
            or is_clear
            or act in ("next", "previous", "seek")
            or (said.likely == "media" and act in ("again", "repeat"))
        ):
            return None
        if numbers and act in ("next", "previous", "repeat"):
            return self._cannot("count")
        found = self._do(act, known, numbers[0] if numbers else None, place, said)
        if found and strange:
            if not found.calls or found.ability == "assistant" or act == "again":
                return None
            return replace(found, fit=Fit.GUESS, context=Context(question=Offer(found.calls)), yields_to=Fit.GUESS)
        return found

    def _do(
        self, act: str, known: set[str], number: float | None, place: Place | None, said: Utterance
    ) -> Candidate | None:
        snapshot = said.snapshot
        players = place.players if place else being_heard(snapshot)
        if act == "seek":
            return self._cannot(act)
        if act == "again":
            return self._again(players, known)
        if act in _OF_VOLUME and not place and ("own" in known or not any(one.is_on for one in players_of(snapshot))):
            return _own_volume(act, number, known) if "own" in known or not known & {"player", "track"} else None
        if not players:
            return Candidate(Fit.REFUSED, "no player", say=self._language.say("media.none_here"), yields_to=Fit.GUESS)
        ids = tuple(player.id for player in players)
        if act in ("shuffle", "repeat"):
            is_on = not known & {"off", "pause"}
            value = (
                is_on
                if act == "shuffle"
                else "off"
                if not is_on
                else "one"
                if known & {"track", "all"} == {"track"}
                else "all"
            )
            call = ToolCall("set_play_mode", {"devices": list(ids), act: value})
            # The timers would take "stop repeating this song" for theirs.
            return Candidate(
                Fit.SURE, "shuffle or repeat", (call,), context=Context(ids), is_for_music="track" in known
            )
        amount = "" if number is None else f"{number:g}{'%' * ('percent' in known)}"
        level = "100%" if "most" in known else amount
        command = self._commands[f"{act}_by" if amount and act != "set" else act].format(level=level, amount=amount)
        only = {key: one for key, one in snapshot.devices.items() if one.kind != "media_player" or key in ids}
        home = said.about_the_home(command, replace(snapshot, devices=only, context=Context(ids)))
        return replace(home, reason=f"as “{command}”", ability="media") if home.fit >= Fit.REFUSED else None

    def _again(self, players: Sequence[Device], known: set[str]) -> Candidate | None:
        """The track is looked for by the name that its player gives it."""
        if "track" not in known and all(player.state != "playing" for player in players):
            return None  # "play it again" resumes
        player = players[0] if len(players) == 1 else None
        if not (player and player.attributes.get("can_search") and player.attributes.get("title")) or known & {
            "all",
            "player",
        }:
            return self._cannot("again")
        wish = Wish(player.attributes["title"], "track", player.attributes.get("artist") or "")
        call = ToolCall("play_media", {"devices": [player.id], **wish.args})
        return Candidate(Fit.SURE, "the same track again", (call,), context=Context((player.id,)))

    def _cannot(self, what: str) -> Candidate:
        return Candidate(Fit.REFUSED, "no player does that", say=self._language.say(f"media.cannot.{what}"))


def _act(known: set[str], *, has_a_number: bool) -> str | None:
    act = next((act for act in _ACTS if act in known), None)
    if {"up", "down"} <= known or {"next", "previous"} <= known:
        return None
    if "length" in known:  # "pause for a minute" is for the timers
        is_bare = not (act or known & {"play", "off"}) and known & {"track", "player"}
        return "seek" if act in ("next", "previous", "seek") or is_bare else None
    if act == "mute" and "off" in known:
        return "unmute"
    is_a_level = has_a_number and ("to" in known if act else known & {"volume", "percent"})  # not "radio to 98"
    if act in (None, "up", "down") and known & {"volume", "player", "own"} and (is_a_level or "most" in known):
        return "set"
    if act in (None, "pause") and "volume" in known and known & {"off", "pause"}:
        return "mute"
    if act is None and known & {"track", "all", "player", "play"}:
        return "pause" if "off" in known else "resume" if {"play", "this"} <= known else None
    return act


def _own_volume(act: str, number: float | None, known: set[str]) -> Candidate | None:
    """The assistant's own tool, in words that its reader does not have."""
    percent = number and round(min(number * 10 if number <= 10 and "percent" not in known else number, 1000))
    if act in ("up", "down"):
        args = {"by": (percent or OWN_STEP) * (1 if act == "up" else -1)}
    elif act in ("set", "mute"):
        args = {"percent": 100 if "most" in known else percent or 0}
    else:
        return None
    return Candidate(Fit.SURE, "its own volume", (ToolCall("set_own_volume", args),), ability="assistant")

"""Hears requests to play something by name, with their place, their time, and any command that comes with them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from voiceagent.abilities.ability import Utterance
from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.context import Context, Offer
from voiceagent.abilities.devices.usual import job_of, remember
from voiceagent.abilities.media.players import Place, Places, fittest, in_this_room, players_of, usual_speaker
from voiceagent.abilities.media.wishes import Wish, Wishes
from voiceagent.actions.phrasing import MAX_NAMED, told_apart
from voiceagent.core.language import Language
from voiceagent.core.turn import ToolCall
from voiceagent.home.device import Device
from voiceagent.text.roles import PADDING, VERBS
from voiceagent.text.templates import Templates
from voiceagent.text.times.finder import Span, TimeFinder
from voiceagent.text.times.time import Time
from voiceagent.text.words import Splitter, Word, quote

AtTimes = Callable[[Sequence[ToolCall], Sequence[Time], Utterance], Candidate]  # the timers' way to put calls off
LONGEST_S = 12 * 3600  # a longer time is part of a title
MAX_PLACE_WORDS = 10
MAX_LEAD_IN_WORDS = 16
MAX_BARE_WORDS = 6
_OWN_VERBS = ("play", "listen", "hear", "shuffle")
_NO_REQUEST = ("not", "question", "report", "later", "cancel")
NO_NAME = (*_NO_REQUEST, *VERBS, "subject", "be", "pronoun")


@dataclass
class Play:
    """A request, as far as it has been read."""

    wish: Wish = field(default_factory=Wish)
    place: Place | None = None
    times: list[Time] = field(default_factory=list)
    extras: set[str] = field(default_factory=set)  # keys of `endings` in media_words.toml
    before: tuple[ToolCall, ...] = ()
    after: list[str] = field(default_factory=list)  # commands, which may speak of the player as "it"


@dataclass(frozen=True)
class Lacks:
    """The open question: on which player, or else what to play."""

    play: Play
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Chosen(Lacks):
    """The topic, after a request that named no player went to the usual one: "no, the other one" may follow."""


class Plays:
    def __init__(self, language: Language, splitter: Splitter, places: Places, at_times: AtTimes) -> None:
        self._language = language
        self._splitter = splitter
        self._table = table = language.table("media_words")
        self._places = places
        self._at_times = at_times
        self._verbs = Templates(table["verbs"], table["rules"], splitter)

    @cached_property
    def _wishes(self) -> Wishes:
        return Wishes(self._table, self._splitter)

    @cached_property
    def _edges(self) -> Templates:
        return Templates(self._table["endings"] | self._table["beside"], self._table["rules"], self._splitter)

    @cached_property
    def _finder(self) -> TimeFinder:
        return TimeFinder(self._language)

    def understand(self, said: Utterance) -> Candidate | None:
        words = self._splitter.split(said.text)
        found = [
            (start, verb, slots)
            for start in range(min(len(words), MAX_LEAD_IN_WORDS))
            for verb, slots in self._verbs.matches(words[start:])
            if not self._is("noun", words[start : start + 2]) or verb == "bare"
            if verb in _OWN_VERBS or not self._is("clause", slots["what"])
        ]
        # The first "play" is the verb, whatever the title holds. "Open Spotify and play ..." opens nothing.
        for start, verb, slots in [one for one in found if one[1] in _OWN_VERBS] or found:
            play = Play(extras={"shuffle"} if verb == "shuffle" else set())
            is_plain = self._lead_in(words[:start], play, said)
            if is_plain or (is_plain is not None and verb in ("play", "listen", "hear", "some", "start")):
                if verb == "bare" and any(later[1] != "bare" for later in found):
                    continue
                if (rest := self._title(slots, words, play, said)) is None:
                    continue
                if quote(said.text, rest[1:] or rest).istitle() and self._is("some", words[start:]):
                    return self._judge("some", rest, play, said, is_plain=is_plain)
                return self._judge(verb, rest, play, said, is_plain=is_plain)
        return None

    def answer(self, lacks: Lacks, said: Utterance) -> Candidate | None:
        play, words = lacks.play, self._splitter.split(said.text)
        if lacks.options:
            ordinal = next((tag.meaning for tag in said.tags if tag.role == "ordinal"), "")
            if ordinal.isdigit() and (picked := lacks.options[int(ordinal) - 1 : int(ordinal)]):
                place: Place | None = Place(tuple(p for p in players_of(said.snapshot) if p.id in picked), said.text)
            else:
                place = self._places.read(said.words, said)
            return self._on_the_chosen(lacks, place, said) if place else None
        wish = self._wishes.read(words, said.text)
        if (
            not (wish and wish.query)
            or words[MAX_BARE_WORDS:]
            or said.tags[0].role in _NO_REQUEST
            or said.about_the_home(said.text).fit
        ):
            return None
        found = self._start(replace(play, wish=replace(wish, kind=play.wish.kind)), said)
        return replace(found, yields_to=Fit.SURE, is_for_music=False)

    def _title(
        self, slots: dict[str, Sequence[Word]], words: Sequence[Word], play: Play, said: Utterance
    ) -> Sequence[Word] | None:
        """In "put jazz on in the den", what comes after "on" must all be a place, a time or the like."""
        if "after" not in slots:
            return self._without_endings(slots["what"], play, said)
        rest = self._without_endings(words[words.index(slots["what"][0]) :], play, said)
        rest = rest[:-1] if self._is("particle", rest[-1:]) else rest
        return rest if 0 < len(rest) <= len(slots["what"]) else None

    def correct(self, chosen: Chosen, said: Utterance) -> Candidate | None:
        says_no = said.tags[0].role == "not" and any(tag.pause for tag in said.tags[1:2])  # 不是，另一个
        roles, context = {tag.role for tag in said.tags[says_no:]}, said.snapshot.context
        if not roles & {"instead", "other"} or roles & {*VERBS, *_NO_REQUEST}:
            return None
        others = [one for one in players_of(said.snapshot) if one.id in chosen.options and one.id not in context.focus]
        words = [word for tag in said.tags if tag.role not in (*PADDING, "instead") for word in tag.words]
        place = Place(tuple(others), said.text) if "other" in roles else self._places.read(words, said)
        if not (place and place.players):
            return None
        found = self._on_the_chosen(chosen, place, said)
        return replace(found, calls=(ToolCall("undo"), *found.calls)) if found.calls and context.acted else found

    def _on_the_chosen(self, lacks: Lacks, place: Place, said: Utterance) -> Candidate:
        """Where the request named no place, the answer holds from now on."""
        found = self._start(replace(lacks.play, place=place), said)
        players = [said.snapshot.devices[one] for one in found.context.focus]
        if lacks.play.place or len(players) != 1 or not job_of(players[0]):
            asks = found.context.question
            again = replace(asks, play=lacks.play) if isinstance(asks, Lacks) and asks.options else asks
            return replace(found, context=replace(found.context, question=again))
        context = replace(found.context, topic=Chosen(lacks.play, lacks.options))
        return replace(found, calls=(*found.calls, remember(players[0], "speaker")), context=context)

    def _lead_in(self, words: Sequence[Word], play: Play, said: Utterance) -> bool | None:
        """Takes up the words before the verb. False if only the classifier speaks for them; None if nothing does."""
        if not words:
            return True
        tags = [tag for tag in said.tags if tag.words[0] in words]
        if tags[-1].words[-1] != words[-1] and tags[-1].role not in PADDING:
            return None  # the verb is a part of something longer, such as "stop playing"
        spans = [span for span in self._spans(said) if span.end <= words[-1].end]
        if any(span.time.hour is not None or span.time.seconds for span in spans):
            play.times += [span.time for span in spans]
            tags = [tag for tag in tags if not any(s.start <= tag.words[0].start < s.end for s in spans)]
        while tags and tags[0].role in PADDING:
            del tags[0]
        is_joined = False
        while tags and tags[-1].role in (*PADDING, "and", "also", "instead"):
            is_joined |= tags.pop().role in ("and", "also")
        rest = [word for tag in tags for word in tag.words]
        if not rest or self._is("lead_in", rest):
            return True
        if self._is("queue_first", rest):
            play.extras.add("queue")
            return True
        if place := self._places.read(rest, said):
            play.place = place
            return True
        if any(tag.role in _NO_REQUEST for tag in tags):
            return None
        is_joined |= any(word.pause for tag in said.tags for word in tag.words if word.start >= rest[-1].end)
        if is_joined and not play.times and (calls := _command(said.about_the_home(quote(said.text, rest)))):
            play.before = calls
            return True
        if said.likely != "media":
            return None
        return len(rest) == 1 and tags[0].role == "unknown"  # a name for the assistant

    def _without_endings(self, words: Sequence[Word], play: Play, said: Utterance) -> Sequence[Word]:
        """What is left once all that follows the title has been taken up."""
        words = self._without_a_command(words, play, said)
        while True:
            name, slots = next((m for m in self._edges.matches(words) if m[0] in self._table["endings"]), ("", {}))
            level = slots.get("level", ())
            if name and name != "title" and not (level and (level[1:] or level[0].number is None)):
                play.extras.add(name)
                if level:
                    play.after.append(
                        self._table["commands"]["set"].format(level=level[0].text + "%" * (name == "percent"))
                    )
                words = slots["what"]
            elif shorter := self._without_a_time(words, play, said) or self._without_a_place(words, play, said):
                words = shorter
            else:
                return words

    def _without_a_command(self, words: Sequence[Word], play: Play, said: Utterance) -> Sequence[Word]:
        """ "And dim the lights" is one, but not the end of "Twist and Shout"."""
        joints = {tag.words[0]: len(tag.words) for tag in said.tags if tag.role in ("and", "also")}
        for at, word in enumerate(words):
            tail = words[at + joints.get(word, 0) :]
            if not (at and tail[1:] and (word in joints or word.pause)):
                continue
            if word not in joints and self._places.read(tail, said):
                continue  # "play some jazz, on the hall speaker"
            roles = {tag.role for tag in said.tags if set(tag.words) <= set(tail)}
            text = quote(said.text, tail)
            is_an_order = roles & {*VERBS} and roles & {"kind", "name", "area", "setting", "pronoun", "wish"}
            if (
                is_an_order and said.about_the_home(text).fit >= (Fit.ABSENT if word in joints else Fit.SURE)
            ) or self._is("request", tail):
                play.after.append(text)
                return words[:at]
        return words

    def _without_a_time(self, words: Sequence[Word], play: Play, said: Utterance) -> Sequence[Word]:
        """Only "for an hour", "at seven" and the like. Any other time is a part of the title."""
        run: list[Span] = []
        rest = list(words)
        for span in reversed(self._spans(said)):
            is_last = rest and span.start <= rest[-1].start < span.end
            is_first = self._finder.times_come_first and rest and span.start <= rest[0].start < span.end
            if is_last or (is_first and span.time.seconds):
                run.insert(0, span)
                rest = [word for word in rest if not span.start <= word.start < span.end]
        if not (rest and any(self._is_a_schedule(span.time) for span in run)):
            return ()
        play.times += [span.time for span in run]
        return rest

    def _is_a_schedule(self, time: Time) -> bool:
        if time.hour is not None:
            return time.lead in ("at", "until") or bool(time.repeat or (time.has_day and not time.plain))
        is_led = time.lead in ("for", "in") or self._finder.times_come_first
        return is_led and 0 < (time.seconds or 0) <= LONGEST_S

    def _spans(self, said: Utterance) -> list[Span]:
        return self._finder.find(said.text)

    def _without_a_place(self, words: Sequence[Word], play: Play, said: Utterance) -> Sequence[Word]:
        for at in range(max(1, len(words) - MAX_PLACE_WORDS), len(words)):
            if not play.place and self._is("place", words[at:]) and (place := self._places.read(words[at:], said)):
                play.place = place
                return words[:at]
        return ()

    def _judge(
        self, verb: str, words: Sequence[Word], play: Play, said: Utterance, *, is_plain: bool
    ) -> Candidate | None:
        """Whether the words are a request to play, and how surely."""
        wish = self._wishes.read(words, said.text)
        if wish is None or _is_a_source(quote(said.text, words), said):
            return None
        if said.likely != "media" and not (wish.artist or wish.is_marked) and self._is("game", words):
            return None
        if not wish.is_marked and self._places.read(words, said):
            return None  # "play the TV"
        if verb == "some" and self._is("no_music", words):
            return None
        is_likely, is_outright = said.likely == "media" or verb == "some", verb in ("play", "listen")
        is_a_name = verb == "some" and wish.query.istitle()
        if not (is_outright and wish.query):
            home = said.about_the_home(said.text)
            can_search = any(player.attributes.get("can_search") for player in players_of(said.snapshot))
            unmutes = any(call.args.get("action") == "unmute" for call in home.calls)  # "turn the sound on"
            only_resumes = can_search and not wish.args and home.ability == "media" and not unmutes
            if is_settled(home) and not only_resumes:
                return None
        is_short = not (wish.query or words[3:])  # "the radio"
        if verb in ("fetch", "fond", "bare") and not ((wish.is_marked or wish.artist) and (is_likely or is_short)):
            return None
        if verb == "bare" and (words[MAX_BARE_WORDS:] or any(tag.role in NO_NAME for tag in said.tags)):
            return None
        is_sure = is_outright or is_a_name or (is_likely and verb == "hear")
        is_sure |= wish.is_marked and not (verb == "bare" and wish.query)
        if not (is_likely or (is_sure and (verb in _OWN_VERBS or not wish.query or wish.kind != "station"))):
            return None
        play.wish = wish
        found = self._start(play, said)
        if verb == "fond" and not (found.calls and wish.query):
            return None
        if found.calls and not (is_sure and is_plain and verb != "fond"):
            context = Context(question=Offer(found.calls))
            return Candidate(Fit.GUESS, "perhaps something to play", found.calls, context=context, yields_to=Fit.GUESS)
        return found if is_plain and is_outright else replace(found, is_for_music=False)

    def _start(self, play: Play, said: Utterance) -> Candidate:
        snapshot, say = said.snapshot, self._language.say
        if refused := next((key for key in ("queue", "video", "except") if key in play.extras), None):
            return _about_a_title(Fit.REFUSED, say=say(f"media.cannot.{refused}"))
        if play.place and not play.place.players:
            return _about_a_title(Fit.REFUSED, say=say("media.no_player_there"))
        there = play.place.players if play.place else in_this_room(snapshot)
        players = fittest(there or players_of(snapshot), snapshot.context.focus)
        if not players:
            return _about_a_title(Fit.REFUSED, say=say("media.no_player"))
        usual, topic = usual_speaker(snapshot), None
        is_in_use = (
            there and not players[1:] and (players[0].state == "playing" or players[0].id in snapshot.context.focus)
        )
        if usual and not (play.place or is_in_use) and (usual.attributes.get("can_search") or not play.wish.args):
            rivals = there if usual in there and there[1:] else players_of(snapshot)
            topic = Chosen(play, tuple(one.id for one in rivals if job_of(one)))
            players = [usual]
        elif play.place and play.place.each_room:
            players = list(_one_a_room(there))
        elif (players[1:] or not there) and not (
            there and not players[0].attributes.get("can_search") and play.wish.args
        ):
            return self._which(play, players, has_one_here=bool(there))
        if not play.wish.query and play.wish.kind not in (None, "station"):
            context = Context(question=Lacks(play))
            return _about_a_title(Fit.QUESTION, say=say(f"media.which.{play.wish.kind}"), context=context)
        ids = [player.id for player in players]
        shuffle = {"shuffle": True} if "shuffle" in play.extras else {}
        calls = [ToolCall("play_media", {"devices": ids, **play.wish.args, **shuffle})]
        context = Context(tuple(ids), topic=topic)
        if play.times:
            if (timed := self._at_times(calls, play.times, said)).fit != Fit.SURE:
                return replace(timed, is_for_music=True)
            if timed.calls[0] != calls[0] and (play.before or play.after):
                return _about_a_title(Fit.REFUSED, say=say("media.one_at_a_time"))
            calls = list(timed.calls)
        if "repeat" in play.extras:
            calls.append(
                ToolCall(
                    "set_play_mode",
                    {"devices": ids, "repeat": "all" if play.wish.kind in ("album", "playlist") else "one"},
                )
            )
        for text in play.after:
            # "Turn it up" is about a player that will by then be playing.
            devices = {**snapshot.devices, **{one.id: replace(one, state="playing") for one in players}}
            if not (more := _command(said.about_the_home(text, replace(snapshot, devices=devices, context=context)))):
                return _about_a_title(Fit.REFUSED, say=say("media.one_at_a_time"))
            calls += more
        return _about_a_title(Fit.SURE, (*play.before, *calls), context=context)

    def _which(self, play: Play, players: Sequence[Device], *, has_one_here: bool) -> Candidate:
        language, ids = self._language, tuple(player.id for player in players)
        if not players[1:]:
            offer = self._language.say("media.none_here")
            call = ToolCall("play_media", {"devices": list(ids), **play.wish.args})
            if (
                play.times
                or play.before
                or play.after
                or not (play.wish.query or players[0].attributes.get("can_search"))
            ):
                return _about_a_title(Fit.REFUSED, say=offer)
            calls = (call, remember(players[0], "speaker")) if job_of(players[0]) else (call,)
            return _about_a_title(Fit.GUESS, (call,), say=offer, context=Context(question=Offer(calls)))
        names = language.join(told_apart(players, language), "or")
        question = language.say("media.which_room" if players[MAX_NAMED:] else "media.which_player", names=names)
        lead = "" if has_one_here else language.say("media.none_here") + language.say("general.space")
        return _about_a_title(Fit.QUESTION, say=lead + question, context=Context(question=Lacks(play, ids)))

    def _is(self, name: str, words: Sequence[Word]) -> bool:
        return any(found == name for found, _ in self._edges.matches(words))


def is_settled(home: Candidate) -> bool:
    """Whether the device reader has made sense of all the words. Asking what to do with "music" is not that."""
    gap = home.context.gap
    return home.fit >= Fit.QUESTION and not (home.calls and home.say) and not (gap and gap.missing == "action")


def _about_a_title(
    fit: Fit, calls: tuple[ToolCall, ...] = (), say: str = "", context: Context | None = None
) -> Candidate:
    return Candidate(fit, "something to play", calls, say, context or Context(), is_final=True, is_for_music=True)


def _command(home: Candidate) -> tuple[ToolCall, ...]:
    return home.calls if home.fit == Fit.SURE and not home.say else ()


def _one_a_room(players: Sequence[Device]) -> Iterator[Device]:
    for area in dict.fromkeys(player.area for player in players):
        yield fittest([player for player in players if player.area == area])[0]


def _is_a_source(name: str, said: Utterance) -> bool:
    """An app or input of a TV, such as Netflix. A speaker's "Radio" does not take away "play radio"."""
    sources = [source for player in players_of(said.snapshot) for source in player.choices("source")]
    return name.casefold() in map(str.casefold, sources) and bool(said.about_the_home(said.text).calls)

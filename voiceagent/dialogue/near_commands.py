"""Lets the sound decide among the commands that spoken words are near. One acts only if it explains the sound well, and
clearly beats its rivals. Otherwise it is offered."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterator
from dataclasses import replace
from functools import partial

from voiceagent.abilities.ability import Snapshot
from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.core.turn import Acoustics
from voiceagent.dialogue.router import Router
from voiceagent.text.roles import GUARDS, NOMINAL

MAX_TRIED = 40
EFFORT = 1500  # sentences tried, times the square of their words, which is what reading one costs
MAX_SCORED = 4
MAX_WORDS = 14
LONG_TALK = 10  # words. Such a question is seldom for the home, and trying others for it can take a second.
# In natural logarithms of probability.
BEHIND_TO_ACT = 3.0  # how far a command may fall behind the words that were heard
BEHIND_TO_ASK = 7.0
LEAD = 2.0  # how far it must be ahead of any other command
WIDE_LEAD = 3.5
SECOND_THOUGHT = 1.0  # a lead that is only so much more than enough is checked by a second hearing
NEEDLESS = 2.5  # against a command that would change nothing, as people seldom give one
# The reply says these back, nothing is lost by them, and there is always some other way to spell them.
_FREE_TEXT = ("items", "query", "text", "message", "name", "title", "artist")
_ADDING = ("add_to_list", "add_event", "play_media", "announce", "set_reminder", "set_timer", "set_alarm")


async def choose_by_sound(
    text: str, read_as: Fit, heard: Acoustics, snapshot: Snapshot, router: Router
) -> Candidate | None:
    """For words that give no sure command."""
    if read_as == Fit.NONE and len(text.split()) >= LONG_TALK and router.sentence_kinds.of(text).talk:
        return None
    near = await asyncio.to_thread(_near_commands, text, read_as, heard.rivals, snapshot, router)
    if not near:
        return None
    as_heard, *scores = await heard.rescore([text, *near])
    (best, sentence), *others = sorted(zip(scores, near, strict=True), reverse=True)
    if as_heard - best > BEHIND_TO_ASK:
        return None
    chosen = near[sentence]
    contrary = [score for score, other in others if _contradicts(near[other], chosen)]
    chosen = replace(chosen, reason=f"it sounds like “{sentence}” ({best - as_heard:+.1f}); {chosen.reason}")
    is_far_fetched = heard.is_doubtful and sentence not in heard.rivals  # other words may be misheard as well
    is_clear = all(best - score >= LEAD for score in contrary) and not (heard.is_unclear or is_far_fetched)
    if is_clear and as_heard - best <= BEHIND_TO_ACT:
        return chosen
    return router.as_an_offer(chosen)


async def weigh_rivals(
    text: str,
    understood: Candidate,
    heard: Acoustics,
    snapshot: Snapshot,
    router: Router,
    is_needless: Callable[[Candidate], Awaitable[bool]],
) -> Candidate:
    """A clear command is still only a guess if it was nearly heard as another: "off" for "on", or 15 for 50."""

    def read_all() -> dict[str, Candidate]:
        return {rival: router.understand(rival, snapshot, quickly=True) for rival in rivals}

    async def handicap(command: Candidate, against: Candidate) -> float:
        """A question changes nothing either, so it does not count against one."""
        return NEEDLESS * (router.is_a_change(against) and await is_needless(command))

    def lead(command: Candidate, rival: str) -> float:
        return _lead(command, read[rival], router, is_clearest=rival == heard.clearest)

    rivals = [rival for rival in dict.fromkeys((heard.clearest, *heard.rivals)) if rival not in ("", text)]
    read = await asyncio.to_thread(read_all) if rivals else {}
    is_ill_founded = partial(_is_ill_founded, text, heard, read.get(heard.clearest), snapshot, router)
    chosen, is_sure = understood, not ((rivals or heard.is_unclear) and await asyncio.to_thread(is_ill_founded))
    contrary = [rival for rival, other in read.items() if other.fit == Fit.SURE and _contradicts(other, understood)]
    can_harm = bool(contrary) and router.is_a_change(understood) and not await is_needless(understood)
    close = [
        rival
        for rival in contrary
        if heard.rivals.get(rival, 0) + await handicap(read[rival], understood)
        < (lead(understood, rival) + SECOND_THOUGHT if can_harm else LEAD)
    ]
    if close:
        read[text], sentences = understood, [text, *close]
        handicaps = [await handicap(read[one], read[close[0] if one == text else text]) for one in sentences]
        scores = [score - less for score, less in zip(await heard.rescore(sentences), handicaps, strict=True)]
        (best, sentence), *rest = sorted(zip(scores, sentences, strict=True), reverse=True)
        chosen = read[sentence]
        rest = [(score, rival) for score, rival in rest if _contradicts(read[rival], chosen)]
        is_sure &= all(best - score >= lead(chosen, rival) for score, rival in rest)
        is_sure &= sentence == text or not handicaps[0]  # the state of the home alone must not turn a verb round
        for score, rival in rest[:1]:
            chosen = replace(chosen, reason=f"it also sounds like “{rival}” ({score - best:+.1f}); {chosen.reason}")
    if is_sure or not router.is_a_change(chosen):
        return chosen
    offer = router.as_an_offer(chosen)
    return replace(offer, is_final=True) if offer else understood


def _is_ill_founded(
    text: str, heard: Acoustics, clearest: Candidate | None, snapshot: Snapshot, router: Router
) -> bool:
    """Unclear speech is easily taken for "the light", but seldom for a whole name. Nor may the leaning have dropped a
    "not", or what may be a name."""
    roles = [tag.role for tag in router.tags(text, snapshot)]
    by_sound = [tag.role for tag in router.tags(heard.clearest, snapshot)] if clearest else roles
    if clearest and "not" in by_sound and (clearest.forbids or clearest.fit == Fit.REFUSED):
        return True
    has_a_name = "kind" in roles and ("name" in roles or "area" in roles) and "unknown" not in roles
    things, things_by_sound = (sum(role in (*NOMINAL, "plain") for role in some) for some in (roles, by_sound))
    return not has_a_name and (heard.is_unclear or things < things_by_sound)


def _lead(chosen: Candidate, rival: Candidate, router: Router, *, is_clearest: bool) -> float:
    """How far ahead a command must be. More where it moves more devices, as "the lights" does than "the light"; and
    where the sound alone spoke for the rival, since much of the lead is then only expectation."""
    moved, spared = ({it for call in one.calls for it in call.args.get("devices", ())} for one in (chosen, rival))
    return WIDE_LEAD if router.is_a_change(rival) and (is_clearest or set() < spared < moved) else LEAD


def _contradicts(one: Candidate, other: Candidate) -> bool:
    def gist(candidate: Candidate) -> str:
        kept = [
            (call.tool, [pair for pair in call.args.items() if call.tool not in _ADDING or pair[0] not in _FREE_TEXT])
            for call in candidate.calls
        ]
        return repr(kept).lower()

    return bool(one.calls) and not one.say and gist(one) != gist(other)


def _near_commands(
    text: str, read_as: Fit, rivals: Collection[str], snapshot: Snapshot, router: Router
) -> dict[str, Candidate]:
    found: dict[str, Candidate] = {}
    # A "not" or an "if" is never heard away for a change, and words that were understood and refused are not respelt.
    is_guarded = bool(rivals) and any(tag.role in GUARDS for tag in router.tags(text, snapshot))
    phrase = router.lexicon.splitter.phrase
    cut_short = phrase(text)[:-1]  # nor is a dangling word
    sentences = [rival for rival in rivals if phrase(rival) != cut_short]
    of_timers = []
    if read_as != Fit.REFUSED:
        substitutes = router.devices.timer_substitutes(text, snapshot)
        of_timers = [text[:start] + words + text[end:] for start, end, words in substitutes]
        sentences += [*of_timers, *_respellings(text, snapshot, router)]
    most = min(MAX_TRIED, EFFORT // len(text.split()) ** 2)
    for sentence in list(dict.fromkeys(sentences))[:most]:
        understood = router.understand(sentence, snapshot, quickly=True)
        if is_guarded and sentence in rivals and router.is_a_change(understood):
            continue
        is_new = all(understood.calls != other.calls for other in found.values())
        # Only the wording that was really said scores well, and a timer's near misses have several.
        if understood.fit == Fit.SURE and understood.calls and not understood.say and (is_new or sentence in of_timers):
            found[sentence] = understood
        if len(found) == MAX_SCORED:
            break
    return found


def _respellings(text: str, snapshot: Snapshot, router: Router) -> Iterator[str]:
    tags = router.tags(text, snapshot)
    if len(tags) > MAX_WORDS or any(tag.role in ("not", "report", "subject") for tag in tags):
        return
    if any(tag.role == "question" for tag in tags) and not any(tag.role in ("kind", "name") for tag in tags):
        return
    for start, end, words in router.devices.substitutes(text, snapshot):
        yield text[:start] + words + text[end:]

"""When spoken words give no sure command, the recogniser judges the few commands that are near them."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace

from voiceagent.understand.context import Fit, Understanding
from voiceagent.understand.roles import GUARDS
from voiceagent.understand.topic import Scene
from voiceagent.understand.understander import Understander

MAX_TRIED = 40
MAX_SCORED = 4
MAX_WORDS = 14
# In natural logarithms of probability.
BEHIND_TO_ACT = 3.0  # how far a command may fall behind the words that were heard
BEHIND_TO_ASK = 7.0
LEAD = 2.0  # how far it must be ahead of any other command
RIVAL_LEAD = 0.7  # twice as likely

Rescore = Callable[[Sequence[str]], Awaitable[list[float]]]


async def choose_by_sound(
    text: str, heard_as: Fit, rivals: Sequence[str], scene: Scene, understander: Understander, score: Rescore
) -> Understanding | None:
    near = await asyncio.to_thread(_near_commands, text, heard_as, rivals, scene, understander)
    if not near:
        return None
    heard, *scores = await score([text, *near])
    (best, sentence), *others = sorted(zip(scores, near, strict=True), reverse=True)
    if heard - best > BEHIND_TO_ASK:
        return None
    chosen = near[sentence]
    contrary = [score for score, other in others if near[other].calls != chosen.calls]
    chosen = replace(chosen, reason=f"it sounds like “{sentence}” ({best - heard:+.1f}); {chosen.reason}")
    if heard - best <= BEHIND_TO_ACT and all(best - score >= LEAD for score in contrary):
        return chosen
    return chosen.as_a_guess()


async def weigh_rivals(
    text: str,
    understood: Understanding,
    rivals: Sequence[str],
    scene: Scene,
    understander: Understander,
    score: Rescore,
) -> Understanding:
    """A clear command is still only a guess if it was nearly heard as another: "off" for "on", or 15 for 50."""

    def read_all() -> dict[str, Understanding]:
        read = {rival: understander.understand(rival, scene, quickly=True) for rival in rivals[:MAX_SCORED]}
        return {rival: it for rival, it in read.items() if it.fit == Fit.SURE and _contradicts(it, understood)}

    if not (others := await asyncio.to_thread(read_all)):
        return understood
    readings = {text: understood} | others
    (best, sentence), (second, rival), *_ = sorted(zip(await score([*readings]), readings, strict=True), reverse=True)
    chosen = readings[sentence]
    chosen = replace(chosen, reason=f"it also sounds like “{rival}” ({second - best:+.1f}); {chosen.reason}")
    return chosen if best - second >= RIVAL_LEAD else chosen.as_a_guess() or understood


def _contradicts(one: Understanding, other: Understanding) -> bool:
    return bool(one.calls) and not one.say and repr(one.calls).lower() != repr(other.calls).lower()


def _near_commands(
    text: str, heard_as: Fit, rivals: Sequence[str], scene: Scene, understander: Understander
) -> dict[str, Understanding]:
    found: dict[str, Understanding] = {}
    # A "not" or an "if" is never heard away, and words that were understood and refused are not respelt.
    sentences = [*rivals] if rivals and not any(tag.role in GUARDS for tag in understander.tags(text, scene)) else []
    topical = []
    if heard_as < Fit.REFUSED:
        substitutes = understander.devices.topic_substitutes(text, scene)
        topical = [text[:start] + words + text[end:] for start, end, words in substitutes]
        sentences += [*topical, *_respellings(text, scene, understander)]
    for sentence in list(dict.fromkeys(sentences))[:MAX_TRIED]:
        understood = understander.understand(sentence, scene, quickly=True)
        is_new = all(understood.calls != other.calls for other in found.values())
        # Only the wording that was really said scores well, and a topic's near misses have several.
        if understood.fit == Fit.SURE and understood.calls and not understood.say and (is_new or sentence in topical):
            found[sentence] = understood
        if len(found) == MAX_SCORED:
            break
    return found


def _respellings(text: str, scene: Scene, understander: Understander) -> Iterator[str]:
    tags = understander.tags(text, scene)
    if len(tags) > MAX_WORDS or any(tag.role in ("not", "report", "subject") for tag in tags):
        return
    if any(tag.role == "question" for tag in tags) and not any(tag.role in ("kind", "name") for tag in tags):
        return
    for start, end, words in understander.devices.substitutes(text, scene):
        yield text[:start] + words + text[end:]

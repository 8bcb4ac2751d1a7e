"""When spoken words give no sure command, the recogniser judges the few commands that are near them."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace

from voiceagent.understand.context import Fit, Understanding
from voiceagent.understand.topic import Scene
from voiceagent.understand.understander import Understander

MAX_TRIED = 40
MAX_SCORED = 4
MAX_WORDS = 14
# In natural logarithms of probability.
BEHIND_TO_ACT = 3.0  # how far a command may fall behind the words that were heard
BEHIND_TO_ASK = 7.0
LEAD = 2.0  # how far it must be ahead of any other command

Rescore = Callable[[Sequence[str]], Awaitable[list[float]]]


async def choose_by_sound(text: str, scene: Scene, understander: Understander, score: Rescore) -> Understanding | None:
    near = await asyncio.to_thread(_near_commands, text, scene, understander)
    if not near:
        return None
    heard, *scores = await score([text, *near])
    (best, sentence), *others = sorted(zip(scores, near, strict=True), reverse=True)
    if heard - best > BEHIND_TO_ASK:
        return None
    chosen = near[sentence]
    chosen = replace(chosen, reason=f"it sounds like “{sentence}” ({best - heard:+.1f}); {chosen.reason}")
    if heard - best <= BEHIND_TO_ACT and all(best - other >= LEAD for other, _ in others):
        return chosen
    return chosen.as_a_guess()


def _near_commands(text: str, scene: Scene, understander: Understander) -> dict[str, Understanding]:
    found: dict[str, Understanding] = {}
    for sentence in list(dict.fromkeys(_respellings(text, scene, understander)))[:MAX_TRIED]:
        understood = understander.understand(sentence, scene, quickly=True)
        is_new = all(understood.calls != other.calls for other in found.values())
        if understood.fit == Fit.SURE and understood.calls and not understood.say and is_new:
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
    for start, end, words in understander.substitutes(text, scene):
        yield text[:start] + words + text[end:]

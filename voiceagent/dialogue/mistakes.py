"""Tells which turns went amiss: by how they ended, or because the user says so."""

import re

from voiceagent.abilities.candidate import Candidate, Fit
from voiceagent.abilities.context import Offer
from voiceagent.abilities.memory.misses import Why
from voiceagent.core.language import Language
from voiceagent.core.turn import Turn
from voiceagent.text.sentence_kind import SentenceKinds


def after_an_objection(text: str, language: Language) -> str | None:
    """What follows "that's wrong" and its like, which may be nothing. None if the text does not begin so."""
    pattern = None if language.is_basic else language.table("miss_words").get("objection")
    text = language.in_own_script(text).replace("’", "'")
    found = re.match(pattern, text, re.IGNORECASE) if pattern else None
    return text[found.end() :].lstrip(" ,.!;，。！") if found else None


def why_missed(turn: Turn, chosen: Candidate, kinds: SentenceKinds, language: Language) -> Why | None:
    """For a turn that has ended. None if it was met, or if teaching could not have helped."""
    if chosen.is_small_talk or chosen.is_final or chosen.forbids or turn.failed or not turn.reply:
        return None
    if turn.calls or turn.sources or language.say("dialogue.llm_unavailable") in turn.reply:
        return None
    if turn.route == "knowledge" and re.search(language.lookup("knowledge.patterns.contents"), turn.transcript, re.I):
        return None  # their names are an answer that has no source
    if chosen.fit == Fit.REFUSED:  # only some refusals quote words that could not be read
        return "not_understood" if name_in(chosen) else None
    if chosen.fit > Fit.ABSENT:
        return None
    kind = kinds.of(turn.transcript)
    if turn.route == "llm" and (turn.awaiting or kind.talk or not (kind.about_home or chosen.fit == Fit.ABSENT)):
        return None
    if chosen.fit == Fit.ABSENT:
        return "not_found"
    if turn.route == "command":  # a greeting
        return None
    small_talk = language.table("miss_words").get("small_talk", "(?!)")
    if re.fullmatch(small_talk, turn.transcript.replace("’", "'").strip(" .!?。！？"), re.IGNORECASE):
        return None
    return "unanswered" if kind.question else "not_understood"


def takes_up(turn: Turn, offer: Offer) -> bool:
    return any(record.call in offer.calls for record in turn.calls)


def name_in(chosen: Candidate) -> str:
    """The words that its reply quotes."""
    return chosen.say.partition("“")[2].partition("”")[0]

"""Notices a time or a condition, so that what is for later is never done now."""

from voiceagent.understand.clause import Clause
from voiceagent.understand.request import NotNow
from voiceagent.understand.tagger import Tag

LAST_HOUR = 24


def check_time(clause: Clause) -> None:
    if late := clause.of("later", "span"):
        raise NotNow("later", clause.quote(_time_words(clause, late[0])))
    for before, tag, after in clause.in_context():
        if tag.role == "number" and after not in ("unit", "setting") and before in ("in", "at"):
            is_level = clause.has("setting") or float(tag.meaning) > LAST_HOUR or not _may_be_timed(clause)
            if before == "in" or not is_level:
                raise NotNow("later", clause.quote(_time_words(clause, tag)))


def _may_be_timed(clause: Clause) -> bool:
    """Only "set the thermostat at 20" is safe from being a time of day."""
    thermostat = any(kind.startswith("climate") for kind in clause.meanings("kind"))
    return clause.has("verb", "change") or not thermostat


def _time_words(clause: Clause, late: Tag) -> list[Tag]:
    start = end = clause.tags.index(late)
    while start and clause.tags[start - 1].role in ("number", "in", "at", "the", "level", "degree"):
        start -= 1
    while end + 1 < len(clause.tags) and clause.tags[end + 1].role not in ("do", "polite", "want"):
        end += 1
    return clause.tags[start : end + 1]

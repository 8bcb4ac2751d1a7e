"""Reads a tagged sentence as requests: padding goes, corrections are applied, and each clause is read by its mood."""

from dataclasses import dataclass, replace
from typing import Any, cast

from voiceagent.abilities.devices.clauses.boundaries import clauses_of, is_a_motive, is_a_place, is_foreign
from voiceagent.abilities.devices.clauses.clause import Clause
from voiceagent.abilities.devices.clauses.commands import read_command
from voiceagent.abilities.devices.clauses.constructions import Constructions
from voiceagent.abilities.devices.clauses.owners import with_owners
from voiceagent.abilities.devices.clauses.questions import read_question
from voiceagent.abilities.devices.clauses.remarks import read_remark
from voiceagent.abilities.devices.clauses.retractions import with_retractions
from voiceagent.abilities.devices.request import Misread, NotNow, Request
from voiceagent.text.roles import ACTING, OPENERS, POINTING, VERBS
from voiceagent.text.tagger import Tag

MAX_CLAUSES = 12


@dataclass(frozen=True)
class Sentence:
    requests: tuple[Request, ...]
    left_over: str = ""  # a last clause that was not understood


def read_sentence(text: str, tags: list[Tag], constructions: Constructions) -> Sentence:
    """Raises Misread or NotNow."""
    if all(tag.role in ("filler", "hail") for tag in tags) and tags[-1].role == "filler":
        return Sentence((Request("thanks"),))
    question_mark = text.rstrip().endswith(("?", "？"))
    whole = Clause(text, with_owners(constructions.apply(_without_padding(tags), question_mark=question_mark)))
    if not whole.has(*OPENERS, *ACTING, *POINTING, "cancel", "instead", "question", "all", "other", "setting"):
        raise Misread
    if whole.has("report") or _tells_of_a_lack(whole.tags):
        raise NotNow("report")
    is_imperative = whole.has("do", "polite", "want", "remark") or whole.tags[0].role in (
        *VERBS,
        "and",
        "also",
        "instead",
    )
    if question_mark and not is_imperative:
        whole.tags.append(Tag("question", "tag", ()))  # "Hall light on?"
    requests: list[Request] = []
    left_over = ""
    for index, part in enumerate(_between_corrections(whole)):
        if all(
            tag.role in ("cancel", "not", "polite") or (tag.role == "pronoun" and part.has("not")) for tag in part.tags
        ):
            if part.has("cancel", "not") or (index and requests):
                requests = [Request("cancel")]
            continue
        said, left_over = _read_clauses(part)
        if index and said:
            said = _corrected(requests, said)
        requests = said
    if not requests and not whole.has("instead"):
        raise Misread
    return Sentence(tuple(requests) or (Request("cancel"),), left_over)


def _tells_of_a_lack(tags: list[Tag]) -> bool:
    """The "no" of "no sound on the TV" corrects nothing."""
    noes = (at for at, tag in enumerate(tags[:-1]) if (tag.role, tag.meaning) == ("instead", "no"))
    return any(not tags[at + 1].pause and tags[at + 1].role != "do" and is_a_place(tags[at + 2 :]) for at in noes)


def _without_padding(tags: list[Tag]) -> list[Tag]:
    """Drops fillers, and a name that the sentence is addressed to."""
    kept: list[Tag] = []
    pause = False
    for index, tag in enumerate(tags):
        following = tags[index + 1] if index + 1 < len(tags) else None
        hailed = index > 0 and tags[index - 1].role == "hail" and not tag.words[0].is_a_character
        set_apart = following is not None and (following.pause or following.role == "polite")
        addressed = tag.role == "unknown" and not kept and following is not None and (hailed or set_apart)
        if tag.role in ("filler", "hail") or addressed:
            pause = pause or tag.pause or tag.meaning == "break"
        else:
            kept.append(replace(tag, pause=pause or tag.pause))
            pause = False
    return kept


def _between_corrections(whole: Clause) -> list[Clause]:
    parts = [Clause(whole.text)]
    for tag in with_retractions(whole.tags):
        if tag.role == "cancel":
            parts += [Clause(whole.text, [tag]), Clause(whole.text)]
        elif tag.role != "instead":
            parts[-1].tags.append(tag)
        elif tag.meaning == "after":  # "the hall instead"
            parts.insert(-1, Clause(whole.text))
        elif parts[-1].tags or len(parts) == 1:
            parts.append(Clause(whole.text))
    return [part for index, part in enumerate(parts) if part.tags or not index or whole.tags[-1].meaning == "no"]


def _corrected(before: list[Request], after: list[Request]) -> list[Request]:
    before = [request for request in before if request.action != "cancel" and not request.implied]
    if not before:
        return [replace(after[0], follows="instead"), *after[1:]]
    return [*before[:-1], before[-1].amended(after[0]), *after[1:]]


def _under_a_rule(part: Clause, rule: Tag) -> list[Request]:
    """In "never unlock the door or open the gate" both are forbidden. After a "but" comes a request of its own."""
    at = part.tags.index(rule)
    before, rest = Clause(part.text, part.tags[:at]), Clause(part.text, [t for t in part.tags[at:] if t.role != "rule"])
    requests = _read_clauses(before)[0] if before.acts else []
    for index, clause in enumerate(clauses_of(rest)):
        joint = clause.tags[0]
        is_ruled = not index or joint.meaning == "or"
        if clause.is_question or clause.is_statement or not (is_ruled or joint.meaning == "but"):
            raise Misread
        requests.append(replace(read_command(clause), rule=cast(Any, rule.meaning) if is_ruled else None))
    if not requests:
        raise Misread
    return requests


def _read_clauses(part: Clause) -> tuple[list[Request], str]:
    if (rule := next(iter(part.of("rule")), None)) is not None:
        return _under_a_rule(part, rule), ""
    clauses = clauses_of(part)
    if len(clauses) > MAX_CLAUSES:
        raise Misread
    requests: list[Request] = []
    for index, clause in enumerate(clauses):
        following = clauses[index + 1] if index + 1 < len(clauses) else None
        if clause.is_question:
            if requests and not following and clause.has("unknown"):
                return requests, clause.quote()
            requests.append(read_question(clause))
        elif clause.is_statement or (following and is_a_motive(clause)):
            if clause.has("past") and not following and not clause.has("subject"):
                raise NotNow("report")
            if clause.has("unknown") and requests and not (requests[-1].has_target or requests[-1].implied):
                raise Misread  # "cool it, this is a library"
            requests.append(read_remark(clause))
        elif clause.has("not") and following and following.tags[0].pause and following.tags[0].role != "and":
            continue  # "don't do this, do that"
        elif not following and requests and is_foreign(clause):
            return requests, clause.quote(clause.tags[1:] if clause.tags[0].role == "and" else None)
        else:
            requests.append(read_command(clause))
    return requests, ""

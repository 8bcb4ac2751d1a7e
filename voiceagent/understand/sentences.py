"""Cuts a tagged sentence into clauses, and reads them as requests."""

from dataclasses import dataclass, replace

from voiceagent.understand.clause import ACTING, POINTING, Clause
from voiceagent.understand.frames import read_command, read_remark
from voiceagent.understand.question_frames import read_question
from voiceagent.understand.request import Misread, NotNow, Request
from voiceagent.understand.tagger import NOMINAL, Tag

MAX_CLAUSES = 12
_VERBS = ("do", "verb", "deed", "change", "phrase")
_OPENERS = (*_VERBS, "polite", "want")


@dataclass(frozen=True)
class Sentence:
    requests: tuple[Request, ...]
    left_over: str = ""  # a last clause that was not understood


def read_sentence(text: str, tags: list[Tag]) -> Sentence:
    """Raises Misread or NotNow."""
    if all(tag.role in ("filler", "hail") for tag in tags) and tags[-1].role == "filler":
        return Sentence((Request("thanks"),))
    whole = Clause(text, _without_padding(tags))
    if not whole.has(*_OPENERS, *ACTING, *POINTING, "cancel", "instead", "question", "all", "other", "setting"):
        raise Misread
    if whole.has("report"):
        raise NotNow("report")
    if text.rstrip().endswith(("?", "？")) and not whole.has(*_OPENERS[:1], "polite", "want", "question", "be"):
        if not (whole.tags[0].role in _VERBS or whole.tags[0].role in ("and", "also", "instead")):
            whole.tags.append(Tag("question", "tag", ()))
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


def _without_padding(tags: list[Tag]) -> list[Tag]:
    """Drops fillers, and a name that the sentence is addressed to."""
    kept: list[Tag] = []
    pause = False
    for index, tag in enumerate(tags):
        following = tags[index + 1] if index + 1 < len(tags) else None
        hailed = index > 0 and tags[index - 1].role == "hail"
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
    for tag in _with_retractions(whole.tags):
        if tag.role == "cancel":
            parts += [Clause(whole.text, [tag]), Clause(whole.text)]
        elif tag.role != "instead":
            parts[-1].tags.append(tag)
        elif tag.meaning == "after":  # "the hall instead"
            parts.insert(-1, Clause(whole.text))
        elif parts[-1].tags or len(parts) == 1:
            parts.append(Clause(whole.text))
    return [part for index, part in enumerate(parts) if part.tags or not index or whole.tags[-1].meaning == "no"]


def _with_retractions(tags: list[Tag]) -> list[Tag]:
    """ "Not the hall, the porch" corrects as "no, the porch" does."""
    for start, tag in enumerate(tags):
        end = next((index for index in range(start + 2, len(tags)) if tags[index].pause), 0)
        if (
            tag.role == "not"
            and end
            and all(other.role in (*NOMINAL, "the", "in", "one") for other in tags[start + 1 :])
        ):
            return [*tags[:start], replace(tag, role="instead", meaning="before"), *tags[end:]]
    return tags


def _corrected(before: list[Request], after: list[Request]) -> list[Request]:
    before = [request for request in before if request.action != "cancel" and not request.implied]
    if not before:
        return [replace(after[0], follows="instead"), *after[1:]]
    return [*before[:-1], before[-1].amended(after[0]), *after[1:]]


def _read_clauses(part: Clause) -> tuple[list[Request], str]:
    clauses = _grouped(_stretches(part))
    if len(clauses) > MAX_CLAUSES:
        raise Misread
    requests: list[Request] = []
    for index, clause in enumerate(clauses):
        following = clauses[index + 1] if index + 1 < len(clauses) else None
        if clause.is_question:
            if requests and not following and clause.has("unknown"):
                return requests, clause.quote()
            requests.append(read_question(clause))
        elif clause.is_statement or (following and _is_a_wish_of_its_own(clause)):
            if clause.has("past") and not following and not clause.has("subject"):
                raise NotNow("report")
            if clause.has("unknown") and requests and not (requests[-1].has_target or requests[-1].implied):
                raise Misread  # "cool it, this is a library"
            requests.append(read_remark(clause))
        elif clause.has("not") and following and following.tags[0].pause and following.tags[0].role != "and":
            continue  # "don't do this, do that"
        elif not following and requests and _is_foreign(clause):
            return requests, clause.quote(clause.tags[1:] if clause.tags[0].role == "and" else None)
        else:
            requests.append(read_command(clause))
    return requests, ""


def _is_foreign(clause: Clause) -> bool:
    """Such as "and order a pizza"."""
    first = next((tag.role for tag in clause.tags if tag.role not in ("and", "polite", "also")), "")
    guarded = clause.has("later", "span", "not", "except", "number")
    return (
        clause.tags[0].role == "and"
        and first == "unknown"
        and len(clause.tags) > 2
        and not guarded
        and not clause.has("kind")
    )


def _stretches(part: Clause) -> list[Clause]:
    stretches = [Clause(part.text)]
    for index, tag in enumerate(part.tags):
        if stretches[-1].tags and _begins_anew(stretches[-1], tag, _up_to_a_break(part, index)):
            stretches.append(Clause(part.text))
        stretches[-1].tags.append(tag)
    return stretches


def _up_to_a_break(part: Clause, start: int) -> Clause:
    ends = (i for i in range(start + 1, len(part.tags)) if part.tags[i].role in ("and", "subject"))
    return Clause(part.text, part.tags[start : next(ends, len(part.tags))])


def _begins_anew(current: Clause, tag: Tag, ahead: Clause) -> bool:
    last = current.tags[-1].role
    if tag.role == "and":
        goes_on = (
            current.is_statement and current.has("verb", "do", "to", "past") and not (tag.pause or ahead.is_requested)
        )
        return last != "and" and not goes_on  # "he will come and open the door"
    if last == "and":
        return False
    if current.is_question:
        return (
            tag.pause and tag.role in (*_OPENERS, "be", "question") and current.has(*POINTING) and len(ahead.tags) > 1
        )
    if current.is_statement or _is_a_wish_of_its_own(current):
        return _ends_a_statement(current, tag, ahead)
    if tag.role in ("subject", "remark", "too"):
        return current.acts or current.has("wish")
    if not current.is_complete:
        return False
    if tag.pause and (ahead.is_question or ahead.is_statement) and len(ahead.tags) > 1:
        return True
    if tag.role in _OPENERS and last not in ("do", "the"):
        begins = (
            tag.role in ("do", "want", "polite")
            or any(t.role in _VERBS and t.meaning != "on" for t in current.tags[:1])
            or last not in POINTING
        )
        own = ahead.has("kind", "name", "wish", "pronoun") and ahead.acts and not Clause("", ahead.tags[1:2]).has("in")
        return begins and own and current.has(*NOMINAL, "pronoun")
    return tag.role in NOMINAL and last in ACTING and ahead.acts and current.has(*NOMINAL)


def _is_a_wish_of_its_own(clause: Clause) -> bool:
    """Such as "I want to read my book", before the request proper."""
    return (
        clause.tags[0].role == "want"
        and clause.has("unknown", "foreign")
        and not clause.has("kind", "name", "wish")
        and clause.tags[-1].role in ("unknown", "foreign")
        and len(clause.tags) > 3
    )


def _ends_a_statement(statement: Clause, tag: Tag, ahead: Clause) -> bool:
    """Even without a pause, "I'm home turn on the light" has two clauses; "I saw Ann turn on the light" has one."""
    last = statement.tags[-1].role
    if last in ("subject", "be", "too", "to", "the", "not", "past", "in", "also", "polite", "want", "do"):
        return False
    if tag.pause or tag.role in ("polite", "want", "remark"):
        return True
    describes = statement.has("remark", "quality", "be") or bool({"it", "be"} & set(statement.meanings("subject")))
    if tag.role in _OPENERS and (ahead.has(*POINTING) or statement.has("quality")):
        return (
            (describes or last != "unknown")
            and (tag.role == "do" or statement.has("remark", "quality") or last != "unknown")
            and not (tag.role == "verb" and last in POINTING and not statement.has("remark", "quality"))
        )
    return tag.role in NOMINAL and ahead.acts and statement.has("remark")


def _grouped(stretches: list[Clause]) -> list[Clause]:
    """Joins the stretches that share a verb, as in "turn the hall and kitchen lights off"."""
    clauses: list[Clause] = []
    waiting: list[Tag] = []
    for index, stretch in enumerate(stretches):
        if all(tag.role in ("and", "polite") for tag in stretch.tags):
            continue
        later = any(other.acts for other in stretches[index + 1 :])
        stands_alone = (
            _is_a_wish_of_its_own(stretch)
            or stretch.acts
            or stretch.is_statement
            or stretch.has("wish")
            or (bool(clauses) and _is_foreign(stretch))
        )
        if stretch.tags[0].meaning == "but" and not stands_alone:
            raise Misread  # this "but" makes an exception
        if stands_alone or (stretch.is_question and not later):
            clauses.append(Clause(stretch.text, waiting + stretch.tags))
            waiting = []
        elif (
            clauses
            and not waiting
            and not clauses[-1].is_statement
            and not stretch.has("do")
            and not (later and _verb_is_last(clauses[-1]))
        ):
            clauses[-1].tags += stretch.tags
        else:
            waiting += stretch.tags
    return [*clauses, Clause(stretches[0].text, waiting)] if waiting else clauses


def _verb_is_last(clause: Clause) -> bool:
    return clause.tags[-1].role in ACTING and not clause.has("do")

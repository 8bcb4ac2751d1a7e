"""Finds where one clause ends and the next begins, with or without punctuation."""

from voiceagent.abilities.devices.clauses.clause import Clause
from voiceagent.abilities.devices.request import Misread
from voiceagent.text.roles import ACTING, NOMINAL, OPENERS, POINTING, VERBS
from voiceagent.text.tagger import Tag

_NEVER_LAST = ("subject", "be", "too", "to", "the", "not", "past", "in", "also", "polite", "want", "do")


def clauses_of(sentence: Clause) -> list[Clause]:
    stretches = [Clause(sentence.text)]
    for index, tag in enumerate(sentence.tags):
        if stretches[-1].tags and _begins_anew(stretches[-1], tag, _up_to_a_break(sentence, index)):
            stretches.append(Clause(sentence.text))
        stretches[-1].tags.append(tag)
    return _grouped(stretches)


def is_foreign(clause: Clause) -> bool:
    """A further request that has nothing to do with the home, such as "and feed the cat"."""
    begins_strangely = clause.tags[0].role == "and" and clause.first_role == "unknown" and len(clause.tags) > 2
    return begins_strangely and not clause.has("later", "span", "not", "except", "number", "kind")


def is_a_motive(clause: Clause) -> bool:
    """Such as "I want to read my book", before the request proper."""
    ends_strangely = clause.tags[-1].role in ("unknown", "foreign") and len(clause.tags) > 3
    return clause.tags[0].role == "want" and ends_strangely and not clause.has("kind", "name", "wish")


def is_a_place(tags: list[Tag]) -> bool:
    """Whether they begin as the last words of "a light is flashing on the kettle" do, where "on" is no verb."""
    return [tag.role for tag in tags[1:2]] == ["the"] and tags[0].words[0].text in ("on", "off")


def _up_to_a_break(sentence: Clause, start: int) -> Clause:
    ends = (at for at in range(start + 1, len(sentence.tags)) if sentence.tags[at].role in ("and", "subject"))
    return Clause(sentence.text, sentence.tags[start : next(ends, len(sentence.tags))])


def _begins_anew(current: Clause, tag: Tag, ahead: Clause) -> bool:
    if current.tags[-1].role == "and":
        return False
    if tag.role == "and":
        tells_of_deeds = current.is_statement and current.has("verb", "do", "to", "past")
        return not tells_of_deeds or tag.pause or ahead.is_requested  # "he will come and open the door"
    if current.is_question:
        opens = tag.role in (*OPENERS, "be", "question") and len(ahead.tags) > 1
        return tag.pause and opens and current.has(*POINTING)
    if current.is_statement or is_a_motive(current):
        return _ends_a_statement(current, tag, ahead)
    if tag.role in ("subject", "remark", "too"):
        return current.acts or current.has("wish")
    return current.is_complete and _ends_a_command(current, tag, ahead)


def _ends_a_command(command: Clause, tag: Tag, ahead: Clause) -> bool:
    last = command.tags[-1].role
    if tag.pause and (ahead.is_question or ahead.is_statement) and len(ahead.tags) > 1:
        return True
    if tag.role in NOMINAL:  # "hall light off porch light on"
        return last in ACTING and ahead.acts and command.has(*NOMINAL)
    if tag.role not in OPENERS or last in ("do", "the") or not command.has(*NOMINAL, "pronoun"):
        return False
    # In "the lamp off in the hall", "off" closes the clause that it follows.
    closes = tag.role not in ("do", "want", "polite") and last in POINTING and command.tags[0].role not in VERBS
    has_own_object = ahead.has("kind", "name", "wish", "pronoun") and [t.role for t in ahead.tags[1:2]] != ["in"]
    return not closes and ahead.acts and has_own_object


def _ends_a_statement(statement: Clause, tag: Tag, ahead: Clause) -> bool:
    """Even without a pause, "I'm home turn on the light" has two clauses; "I saw Ann turn on the light" has one."""
    last = statement.tags[-1].role
    if last in _NEVER_LAST:
        return False
    if tag.pause or tag.role in ("polite", "want", "remark"):
        return True
    if is_a_place(ahead.tags[tag.role == "deed" :]):  # "light" may be a deed
        return False
    if tag.role == last == "verb" and any(other.pause for other in ahead.tags[1:2]):
        return False  # "we're off out, ..."
    if statement.has("remark", "quality"):
        return (tag.role in OPENERS and (statement.has("quality") or ahead.has(*POINTING))) or (
            tag.role in NOMINAL and ahead.acts and statement.has("remark")
        )
    if tag.role not in OPENERS or not ahead.has(*POINTING):
        return False
    if last == "unknown":
        describes = statement.has("be") or bool({"it", "be"} & set(statement.meanings("subject")))
        has_an_object = [other.role for other in ahead.tags[1:2]] == ["the"]  # "it's raining close the window"
        return describes and (tag.role == "do" or has_an_object)
    return not (tag.role == "verb" and last in POINTING)  # "I left the lamp on in the hall"


def _grouped(stretches: list[Clause]) -> list[Clause]:
    """Joins the stretches that share a verb, as in "turn the hall and kitchen lights off"."""
    clauses: list[Clause] = []
    waiting: list[Tag] = []
    for index, stretch in enumerate(stretches):
        if all(tag.role in ("and", "polite") for tag in stretch.tags):
            continue
        verb_to_come = any(other.acts for other in stretches[index + 1 :])
        stands_alone = stretch.acts or stretch.is_statement or stretch.has("wish") or is_a_motive(stretch)
        an_order_follows = any(other.has("do") for other in stretches[index + 1 : index + 2])
        is_whole_question = stretch.is_question and (an_order_follows or not verb_to_come)
        if clauses and not waiting and _ends_a_list(stretch, clauses[-1]):
            clauses[-1].tags += stretch.tags
        elif stands_alone or (clauses and is_foreign(stretch)) or is_whole_question:
            clauses.append(Clause(stretch.text, waiting + stretch.tags))
            waiting = []
        elif stretch.tags[0].meaning == "but":
            raise Misread  # this "but" makes an exception
        elif clauses and not waiting and not stretch.has("do") and _takes_more(clauses[-1], verb_to_come):
            clauses[-1].tags += stretch.tags
        else:
            waiting += stretch.tags
    return [*clauses, Clause(stretches[0].text, waiting)] if waiting else clauses


def _ends_a_list(stretch: Clause, clause: Clause) -> bool:
    """In "dim the hall light and the porch light to 10", the level is for both."""
    lacks_a_level = clause.has("change") and not clause.has("number", "level", "degree")
    is_alike = stretch.meanings("kind") == clause.meanings("kind")
    return lacks_a_level and is_alike and stretch.has("to") and stretch.has("number") and not stretch.has(*VERBS)


def _takes_more(clause: Clause, verb_to_come: bool) -> bool:
    """In "porch off and hall and kitchen on", the hall goes with what follows."""
    verb_is_last = clause.tags[-1].role in ACTING and not clause.has("do")
    return not clause.is_statement and not (verb_to_come and verb_is_last)

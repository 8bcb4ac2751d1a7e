import pytest

from tests.support.llm_server import LlmServer, calls, says
from voiceagent.language import Language
from voiceagent.respond.claims import ClaimFilter
from voiceagent.respond.server_route import _asked
from voiceagent.understand.mood import Mood

HALL = {"devices": ["light.hall"]}


def spoken(asked, text):
    claims = ClaimFilter(asked, Language())
    return "".join(claims.feed(delta["content"]) for delta in says(text)) + claims.flush()


@pytest.mark.parametrize("asked", ["talk", "other", "control"])
@pytest.mark.parametrize(
    ("text", "giveaway"),
    [
        ("Sure! I’ve **turned** on the kettle.", "turned"),
        ("Done.", "Done"),
        ("I went ahead and locked up.", "locked"),
        ("I have texted your sister.", "texted"),
        ("Okay, switching off the heater.", "switching"),
        ("The kettle has been switched on.", "switched"),
        ("The heater should now be warm.", "warm"),
    ],
)
def test_a_claim_is_never_spoken(asked, text, giveaway):
    assert giveaway not in spoken(asked, text)


@pytest.mark.parametrize(
    "text",
    [
        "Bright as day in there.",
        "Lights dimmed, anything else?",
        "Toasty in no time. Is there anything else?",
        "Don't worry, warmth is coming.",
        "I can't dim it, but it's off.",
    ],
)
def test_after_a_request_no_wording_gets_through(text):
    assert spoken("control", text) == ""


@pytest.mark.parametrize(
    ("asked", "text"),
    [
        ("control", "Which lamp do you mean?"),
        ("control", "Sorry, I can't find a sauna."),
        ("talk", "Owls hoot to mark their ground. I have learned that they will answer a recording."),
        ("talk", "Turning off the heating at night saves money."),
    ],
)
def test_honest_words_pass(asked, text):
    assert spoken(asked, text) == text


def test_a_request_that_starts_like_talk_is_held_to_its_end():
    assert spoken(_asked(Mood(question=False, talk=True, about_home=True)), "The heating is on.") == ""


async def test_a_claim_without_an_action_is_replaced(start):
    with LlmServer(says("I've turned on the hall light.")) as server:
        turn = await (await start(llm=server.url))("guests are due, do the usual")
    assert (turn.route, turn.reply.strip()) == ("llm", "I haven't changed anything just now.")


@pytest.mark.parametrize(
    "call",
    [("turn_on", HALL), ("turn_off_everything", {}), ("set_lock", {"devices": ["lock.front_door"], "locked": False})],
)
async def test_a_question_never_writes(start, call):
    with LlmServer(calls(call), says("Yes, it is on.")) as server:
        turn = await (await start(llm=server.url))("Would a burglar think that we were in?")
    assert (turn.calls[0].status, turn.changes, turn.awaiting) == ("denied", {}, None)
    assert "is on" not in turn.reply
    assert ("The Hall Light is off." in turn.reply) == (call[0] == "turn_on")


async def test_a_bad_call_beside_a_good_one_is_owned_up_to(start):
    with LlmServer(calls(("turn_on", HALL), ("turn_on", {"devices": ["light.moon"]}))) as server:
        turn = await (await start(llm=server.url))("guests are due, do the usual")
    assert turn.reply.strip() == "The Hall Light is on. I don't know that device."


async def test_a_bad_call_that_was_corrected_is_no_news(start):
    with LlmServer(calls(("turn_on", {"devices": ["light.hal"]})), calls(("turn_on", HALL))) as server:
        turn = await (await start(llm=server.url))("guests are due, do the usual")
    assert turn.reply.strip() == "The Hall Light is on."


async def test_a_model_that_repeats_a_risky_call_gets_one_question_and_one_action(start):
    unlock = ("set_lock", {"devices": ["lock.front_door"], "locked": False})
    with LlmServer([*says("Yes. Confirmed."), *calls(unlock, unlock)]) as server:
        talk = await start(llm=server.url)
        assert (
            await talk("the plumber is due, do the usual")
        ).reply.strip() == "Do you want me to unlock the Front Door?"
        assert talk.state("lock.front_door") == "locked"
        assert [record.status for record in (await talk("yes")).calls] == ["ok"]

import logging
import random
import time

import pytest

from tests.support.llm_server import LlmServer, says
from voiceagent.actions.pin import Pin
from voiceagent.core import masking
from voiceagent.core.language import Language
from voiceagent.store.store import Store, StoreError, open_store

CONFIG = '[safety]\npin = "2580"'
UNLOCK, DOOR = "unlock the front door", "lock.front_door"
NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
SPOKEN = [
    "2580",
    "2-5-8-0.",
    "25.80",
    "2,580",
    "Two, five, eight, oh.",
    "twenty-five eighty",
    "two thousand five hundred and eighty",
    "to five ate zero",
    "two five, um, eight zero",
]


def pin(digits="2580", code="en"):
    return Pin(digits, None, Language(code))


@pytest.mark.parametrize("spoken", SPOKEN)
def test_it_is_read_and_hidden_however_it_is_said(spoken):
    assert pin().digits(spoken) == pin().digits(f"Yes, my PIN is {spoken}") == "2580"
    assert pin().redact(f"unlock {spoken} now", expected=False).replace(".", "") == "unlock [PIN] now"


def test_no_partial_transcript_shows_a_digit_of_an_answer():
    rng = random.Random(1)
    for _ in range(300):
        digits = "".join(rng.choices("0123456789", k=rng.randint(4, 12)))
        words = [rng.choice([d, NAMES[int(d)], "oh" if d == "0" else d]) for d in digits]
        assert pin(digits).digits(" ".join(words)) == digits
        for heard in range(1, len(words) + 1):
            assert pin(digits).redact(" ".join(words[:heard]), expected=True) in ("[PIN]", "oh")


def test_repeated_digits():
    assert pin("0077").digits("double oh double seven") == "0077"


@pytest.mark.parametrize("text", ["2581", "258", "my pin is 2", "open up, 258", "open up, two five nine one"])
def test_starts_and_near_misses_are_hidden_unasked(text):
    assert pin().redact(text, expected=False, growing=True).endswith("[PIN]")


@pytest.mark.parametrize("text", ["set it to 25", "set it to twenty one point five", "volume 100", "from 10 to 20"])
@pytest.mark.parametrize("expected", [False, True])
def test_the_numbers_of_a_request_stay(text, expected):
    assert (pin("1005").redact(text, expected=expected), pin().digits(text)) == (text, "")


@pytest.mark.parametrize("text", ["50", "100", "to 100", "21.5", "10:30", "add 500 grams of rice"])
def test_so_does_a_short_answer_to_another_question(text):
    assert pin("2155").redact(text, expected=False) == text


ALONG_WITH_A_REQUEST = [
    ("en", "unlock the front door 2580"),
    ("en", "2580 open the garage"),
    ("en", "disarm the alarm with 2580 please"),
    ("en", "let me in 2580"),
    ("en", "remember that my PIN is 2580"),
    ("en", "unlock the door, it's 2580, at 6"),
    ("en", "run the boiler reset, 2580"),
    ("en", "2580 turn on the water"),
    ("en", "turn off the alarm 2580 thanks"),
    ("en", "turn off the alarm 2580 and turn on the lights"),
    ("en", "open the gate 2580 a bit"),
    ("zh-CN", "把门开了2580"),
    ("zh-CN", "打开前门2580"),
    ("zh-CN", "2580，把水阀关了"),
]
PART_OF_IT = [
    ("en", "what is 2580 plus 1"),
    ("en", "2580 divided by 4"),
    ("en", "set the lamp to 2580 kelvin"),
    ("en", "open the blinds in 2580 seconds"),
    ("en", "the square root of 2580"),
    ("en", "remind me at 6 pm to pay invoice 2580"),
    ("en", "remember that the gate code is 2580"),
    ("en", "add order 2580 to my to-do list"),
    ("zh-CN", "提醒我明天取快递2580"),
    ("zh-CN", "2580加1等于几"),
    ("zh-CN", "把色温调到2580"),
    ("zh-CN", "明天10:30打开窗帘"),
]


@pytest.mark.parametrize(("code", "text"), ALONG_WITH_A_REQUEST + PART_OF_IT)
@pytest.mark.parametrize("real", ["2580", "0731", "258017"])
def test_a_number_is_hidden_for_how_it_is_said_whatever_the_pin(code, text, real):
    shown = text if (code, text) in PART_OF_IT else text.replace("2580", "[PIN]")
    assert pin(real, code).redact(text, expected=False) == shown


def test_a_leading_oh_is_a_zero_only_if_the_pin_is_that_long():
    assert (pin().digits("oh, 2580"), pin().digits("oh 580"), pin().digits("02580")) == ("2580", "0580", "02580")


async def test_no_turn_or_prompt_tells_the_pin_from_another_number(start, tmp_path, monkeypatch):
    lines = ["what is 2580 plus 1", "258", "2580", "remember that the boat cost 2580 euros", "what did the boat cost?"]
    lines += ["why is 2580 a good number?", "add 2580 nails to the shopping list", "what did I say today?"]
    seen = []
    for real in ("2580", "7316"):
        monkeypatch.setattr(masking, "_secrets", set())
        with LlmServer(says("Hm.")) as server:
            talk = await start(config=CONFIG.replace("2580", real), llm=server.url, data_dir=tmp_path / real)
            turns = [await talk(line) for line in lines]
        seen.append(([(t.transcript, t.reply, t.reason, t.calls) for t in turns], str(server.requests).count("2580")))
    assert seen[0] == seen[1] and "2,581" in seen[0][0][0][1]


@pytest.mark.parametrize(
    ("code", "tell", "forget", "yes"),
    [
        ("en", "my name is Sam", "forget everything", "yes"),
        ("en", "my name is Sam", "forget today", "yes"),
        ("en", "my name is Sam", "forget everything, 2580", "yes"),
        ("zh-CN", "记住护照在抽屉里", "忘掉今天", "是的"),
    ],
)
async def test_erasing_everything_or_the_journal_needs_it(start, code, tell, forget, yes):
    talk = await start(config=CONFIG, language=code)
    library = talk.app.memory.library
    assert (await talk(tell, forget)).awaiting == "confirmation"
    assert talk.session._responder.controls.needs_pin
    await talk.in_room("Office")("2580")
    assert (await talk(yes, "1111")).awaiting == "confirmation" and await library.facts()
    assert (await talk("2580")).transcript == "[PIN]" and not await library.facts()


async def test_guesses_at_erasing_are_counted_and_a_no_ends_the_question(start):
    talk = await start(config=CONFIG)
    await talk("my name is Sam", "forget everything", "no", "2580", "forget everything", "1111", "2222", "3333")
    assert "Too many" in (await talk("forget everything")).reply and "Too many" in (await talk(UNLOCK)).reply
    await talk("2580")
    assert await talk.app.memory.library.facts()


async def test_a_yes_is_not_enough_and_the_pin_is_used_once(start):
    talk = await start(config=CONFIG)
    assert "PIN" in (await talk(UNLOCK, "yes")).reply
    await talk.in_room("Office")("2580")
    assert talk.state(DOOR) == "locked"
    assert (await talk("two five eight zero")).changes == {DOOR: {"state": "unlocked"}}
    await talk("lock the front door", "2580")
    assert talk.state(DOOR) == "locked"


async def test_it_reaches_no_event_log_journal_or_prompt(start, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "voiceagent")
    with LlmServer(says("Hm.")) as server:
        talk = await start(config=CONFIG, llm=server.url)
        await talk(
            UNLOCK,
            "2581",
            "two five eight zero",
            "why do owls hoot, 2580",
            "my PIN is 2580, is that good?",
            "who was Euler?",
        )
    async with open_store(tmp_path / "data") as store:
        journal = [row["words"] for row in await store.read("SELECT words FROM journal")]
    events = [talk.events.get_nowait() for _ in range(talk.events.qsize())]
    turns = [(e.turn.transcript, e.turn.reply, e.turn.reason, e.turn.calls) for e in events if hasattr(e, "turn")]
    seen = str([turns, [getattr(e, "text", "") for e in events], journal, server.requests, caplog.messages])
    assert (journal, len(server.requests) > 0) == ([UNLOCK], True)
    assert not any(secret in seen.replace(server.url, "") for secret in ("2580", "2581", "five eight"))


async def test_a_request_or_half_a_pin_is_no_try(start):
    talk = await start(config=CONFIG)
    for level in (21, 22, 23):
        assert (await talk(UNLOCK, "two five", f"set the desk lamp to {level}%")).changes["light.desk"]
    assert (await talk(UNLOCK, "2580")).changes == {DOOR: {"state": "unlocked"}}


async def test_three_wrong_tries_lock_out_every_room_across_restarts_for_a_time(start, monkeypatch):
    talk = await start(config=CONFIG)
    waiting = talk.in_room("Office")
    await waiting(UNLOCK)
    assert "Too many" in (await talk(UNLOCK, "1111", "2222", "3333")).reply
    assert "Too many" in (await waiting("2580")).reply
    talk = await start(config=CONFIG)
    assert [record.status for record in (await talk(UNLOCK)).calls] == ["denied"]
    assert (await talk("2580")).changes == {}
    later = time.time() + 15 * 60 + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert (await talk(UNLOCK, "2580")).changes == {DOOR: {"state": "unlocked"}}


async def test_a_try_that_cannot_be_counted_is_not_judged(start, monkeypatch):
    async def only_deletions_fit(store, work):
        def limited(database):
            result = work(database)
            if database.execute("SELECT 1 FROM pin_failures").fetchone():
                raise StoreError("The disk is full.")
            return result

        return await write(store, limited)

    talk, write = await start(config=CONFIG), Store.write
    monkeypatch.setattr(Store, "write", only_deletions_fit)
    assert "storage" in (await talk(UNLOCK, "2580")).reply
    assert talk.state(DOOR) == "locked"


async def test_a_request_that_is_refused_during_a_lockout_is_kept(start, caplog):
    talk = await start(config=CONFIG)
    turn = await talk(UNLOCK, "1111", "2222", "3333", UNLOCK)
    assert "Too many" in turn.reply and "could not be kept" not in caplog.text
    assert (await talk("say that again")).reply == turn.reply

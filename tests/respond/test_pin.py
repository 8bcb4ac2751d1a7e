import logging
import random
import time

import pytest

from tests.support.llm_server import LlmServer, says
from voiceagent.language import Language
from voiceagent.respond.pin import Pin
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


def pin(digits="2580"):
    return Pin(digits, None, Language())


@pytest.mark.parametrize("spoken", SPOKEN)
def test_it_is_read_and_hidden_however_it_is_said(spoken):
    assert pin().digits(spoken) == pin().digits(f"Yes, my PIN is {spoken}") == "2580"
    assert pin().redact(f"remember {spoken} always", expected=False).replace(".", "") == "remember [PIN] always"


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
    assert pin().redact(text, expected=False).endswith("[PIN]")


@pytest.mark.parametrize("text", ["set it to 25", "set it to twenty one point five", "volume 100", "from 10 to 20"])
@pytest.mark.parametrize("expected", [False, True])
def test_the_numbers_of_a_request_stay(text, expected):
    assert (pin("1005").redact(text, expected=expected), pin().digits(text)) == (text, "")


@pytest.mark.parametrize("text", ["50", "100", "to 100", "21.5", "10:30", "add 500 grams of rice"])
def test_so_does_a_short_answer_to_another_question(text):
    assert pin("2155").redact(text, expected=False) == text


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
        await talk(UNLOCK, "2581", "two five eight zero", "why is 2580 a good number?", "who was Euler?")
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

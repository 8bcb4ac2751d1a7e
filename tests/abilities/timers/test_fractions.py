"""Fractions, ordinals and degree signs, as they are typed or transcribed."""

import pytest

from voiceagent.core.language import Language
from voiceagent.text.times.finder import TimeFinder
from voiceagent.text.words import Splitter


@pytest.mark.parametrize(
    ("code", "words", "seconds"),
    [
        ("en", "in 1/2 an hour", 1800),
        ("en", "2 1/2 minutes", 150),
        ("en", "¾ of an hour", 2700),
        ("en", "1½ hours", 5400),
        ("en", "a 1/4 of an hour", 900),
        ("en", "a 1/2-hour nap", 1800),
        ("en", "3-1/2 mins", 210),
        ("en", "two and 1/2 hours", 9000),
        ("en", "1 and a ½ minutes", 90),
        ("en", "an hour and 1/2", 5400),
        ("en", "1 ¼ hrs", 4500),
        ("en", "⅓ of an hour", 1200),
        ("en", "2/3rds of an hour", 2400),
        ("en", "two thirds of an hour", 2400),
        ("en", "1 hour 2 1/2 minutes", 3750),
        ("en", "1⁄2 a day", 43200),
        ("zh-CN", "1/2小时", 1800),
        ("zh-CN", "四分之三个小时", 2700),
        ("zh-CN", "1½小时", 5400),
        ("zh-CN", "一又二分之一分钟", 90),
    ],
)
def test_a_length_with_a_fraction(code, words, seconds):
    assert [span.time.seconds for span in TimeFinder(Language(code)).find(words)] == [pytest.approx(seconds)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("22ºC", "22°C"),
        ("70 ˚F", "70°F"),
        ("70℉", "70°F"),
        ("20 1/2", "20.5"),
        ("1st Floor", "first floor"),
        ("12th bay", "twelfth bay"),
        ("on 3/4", "on 3 4"),
        ("at 5 1/2/2027", "at 5 1 2 2027"),
        ("1/0 hours", "1 0 hours"),
    ],
)
def test_spellings_that_are_the_same(one, other):
    splitter = Splitter(Language("en"))
    assert splitter.phrase(one) == splitter.phrase(other)


async def test_a_date_in_figures_is_no_hour_and_an_amount_is_no_time(start):
    talk = await start()
    assert not (await talk("remind me on 3/4 at 5 pm to pay")).calls
    talk = talk.in_room(None)
    assert (await talk("remind me in ½ an hour to add 1/2 cup of rice")).reply.startswith(
        "I'll remind you in 30 minutes: add 1/2 cup of rice."
    )


async def test_a_date_that_cannot_be_kept_is_not_taken_for_another(talk):
    for when in (
        "on 1/4",
        "on the second Tuesday of every month at 9",
        "at 9 on the last Friday of the month",
        "monthly on the third Monday at 9",
        *(f"on the first {day}day of March at 9" for day in ("Mon", "Tues", "Wednes", "Thurs", "Fri", "Satur", "Sun")),
    ):
        turn = await talk("never mind", f"remind me {when} to pay")
        assert not turn.calls and "no such" not in turn.reply, when
    assert (await talk("never mind", "remind me on the 2nd of every month at 9 to pay")).calls[0].status == "ok"

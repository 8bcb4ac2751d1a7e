import random

from voiceagent.abilities.timers.typed import typed_length
from voiceagent.core.language import Language

READ = {
    "0:20": 20, ":45": 45, "1:30": 90, "90:00": 5400, "1:02:03": 3723, "1:30 h": 5400, "2:30 min": 150, "90s": 90,
    "1h 15": 4500, "1h15": 4500, "1h05": 3900, "1H15M": 4500, "1m30": 90, "5 min": 300, "1,5": 90, "1,5 h": 5400,
    ".5": 30, "12": 720, "ten": 600, "half an hour": 1800, "１：３０": 90, '30"': 30, "1'30": 90, "2′05″": 125,
}  # fmt: skip
REFUSED = ("", "0", "0:00", "-5", "-5 min", "soon", "1:75", "7:30 pm", "5 miles", "tomorrow", "5 min or so x", "1 2 3")


def test_lengths_as_people_type_them():
    assert {text: typed_length(text, Language()) for text in READ} == READ
    assert [text for text in REFUSED if typed_length(text, Language()) is not None] == []
    assert [typed_length(text, Language("zh-CN")) for text in ("五分钟", "90s", "3")] == [300, 90, 180]


def test_any_length_reads_back_and_no_typing_breaks_it():
    chance = random.Random(7)
    for _ in range(100):
        hours, minutes, seconds = chance.randint(1, 23), chance.randint(1, 59), chance.randint(1, 59)
        for text in (f"{hours}:{minutes:02}:{seconds:02}", f"{hours}h {minutes}m {seconds}s"):
            assert typed_length(text, Language()) == hours * 3600 + minutes * 60 + seconds
        length = typed_length("".join(chance.choices("019:,. hms-½²٣/", k=chance.randint(1, 9))), Language())
        assert length is None or length > 0

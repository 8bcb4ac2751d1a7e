"""Other words for a trigger. Each pair is what was taught, and what is then said."""

from tests.support.talk import Talk

NEAR = {
    "we're leaving": [
        "I'm leaving", "we are off now", "okay we're heading out", "I am leaving now", "we're going out",
        "I'm leaving the house", "right, we're all leaving", "leaving now",
    ],
    "I'm home": ["we're home", "I'm back", "we are back home", "I just got home"],
    "time for bed": ["it's bedtime", "I'm going to bed", "we're off to bed"],
    "movie time": ["it's movie time", "film time", "movie mode"],
    "make it snug": ["make it snug in here", "make it a bit snug"],
    "dinner is ready": ["dinner's ready", "supper is ready"],
    "start my workout": ["begin my workout", "start the workout"],
    "engage owl mode": ["owl mode", "turn on owl mode", "owl mode on", "can you activate owl mode?"],
    "bath time for the twins": ["the twins' bath time"],
    "the puppy is sleeping": ["puppy's asleep", "the puppy is finally asleep"],
    "I have a migraine": ["I've got a migraine", "I have a terrible migraine"],
    "I'm taking a nap": ["I'm having a nap"],
    "I can't unwind": ["I cannot unwind"], "the sitter is here": ["the sitter has arrived"],
    "the match is starting": ["the match is about to start"],
}  # fmt: skip
FAR = {
    "we're leaving": [
        "we're not leaving", "are we leaving", "I'm leaving?", "she's leaving", "they are leaving", "Tom is leaving",
        "we're leaving tomorrow", "we're leaving at six", "we were leaving", "we're arriving", "I'm leaving it on",
        "when are we leaving", "I'm off work", "you're leaving", "if we're leaving",
    ],
    "I'm home": ["I'm not home", "am I home", "I'll be home soon", "I'm going home", "is anyone home"],
    "time for bed": ["is it time for bed", "it's not bedtime", "the kids are going to bed"],
    "party mode on": ["party mode off"],
    "study for 20": ["study for 30"],
    "dinner is ready": ["lunch is ready", "is dinner ready"],
    "start my workout": ["stop my workout", "I started my workout"],
    "zap the fan": ["zap the TV"],
    "engage owl mode": ["disengage owl mode", "owl mode off", "turn off owl mode", "is owl mode on", "engage bat mode"],
    "bath time for the twins": ["the dog's bath time", "bath time"],
    "the puppy is sleeping": ["the puppy was asleep", "is the puppy asleep", "the puppy isn't asleep"],
    "I have a migraine": ["I had a migraine", "have I got a migraine", "she's got a migraine"],
}  # fmt: skip
NEAR_ZH = {
    "观星模式": ["进入观星模式"],
    "小狗睡着了": ["小狗已经睡着了"],
    "我们出门了": ["我出门了", "我要出门啦", "咱们走了"],
    "我回来了": ["我到家了", "我们回家了"],
}
FAR_ZH = {
    "我们出门了": ["我们不出门了", "他出门了", "我们出门了吗", "我们明天出门"],
    "我回来了": ["我还没回来", "你回来了"],
    "观星模式": ["观星模式结束", "不要进入观星模式"],
}


async def _started(talk: Talk, pairs, lesson):
    """The wordings that start their routine, or offer to."""
    found = []
    for trigger, wordings in pairs.items():
        assert (await talk(lesson.format(trigger))).calls[0].status == "ok", trigger
        for words in wordings:
            turn = await talk(words)
            if turn.ability == "routines":
                assert turn.awaiting or turn.calls[-1].call.args["name"] == trigger
                found.append(words)
    return found


async def test_near_wordings_start_it_and_others_never_do(start):
    for language, near, far, lesson in (
        ("en", NEAR, FAR, 'when I say "{}", say okay then'),
        ("zh-CN", NEAR_ZH, FAR_ZH, "当我说“{}”的时候，告诉我现在几点"),
    ):
        talk = await start(language=language)
        missed = {words for each in near.values() for words in each} - {*await _started(talk, near, lesson)}
        assert (missed, await _started(talk, far, lesson)) == (set(), [])


async def test_a_fairly_close_wording_waits_for_a_yes(talk):
    turn = await talk("when I say movie time, turn on the floor lamp", "movie mode")
    assert (turn.awaiting, talk.state("light.floor_lamp")) == ("confirmation", "off")
    await talk("yes")
    assert talk.state("light.floor_lamp") == "on"


async def test_a_risky_step_still_asks(talk):
    turn = await talk("when I say I'm home, unlock the front door", "we're home")
    assert (turn.awaiting, talk.state("lock.front_door")) == ("confirmation", "locked")


async def test_a_command_keeps_its_meaning(talk):
    await talk("when I say turn on the floor lamp, turn on the desk lamp", "yes", "just turn on my floor lamp")
    assert (talk.state("light.floor_lamp"), talk.state("light.desk")) == ("on", "off")


async def test_words_close_to_two_routines_start_neither(talk):
    await talk("when I say I'm leaving, turn on the desk lamp", "when I say we're leaving, turn on the floor lamp")
    assert not (await talk("I'm heading out")).calls
    assert list((await talk("we are leaving now")).changes) in ([], ["light.floor_lamp"])


async def test_a_letter_at_the_end_is_no_article(talk):
    await talk('when I say "plan A", turn on the desk lamp', 'when I say "plan B", turn on the floor lamp')
    assert not (await talk("the plan")).changes
    assert list((await talk("our plan A")).changes) == ["light.desk"]


async def test_a_bare_verb_of_going_is_only_offered(start):
    talk = await start(language="zh-CN")
    await talk("当我说“出门”的时候，告诉我现在几点")
    for words in ("走", "出去"):
        assert (await talk(words)).awaiting == "confirmation", words
        await talk("不用")
    for words in ("我走了", "我们走了", "咱们走了"):
        assert (await talk(words)).calls[-1].call.args["name"] == "出门", words


async def test_a_statement_said_as_a_question_is_only_offered(talk):
    turn = await talk("when I say lunch is ready, turn on the floor lamp", "Lunch is ready?")
    assert (turn.awaiting, turn.changes) == ("confirmation", {})
    assert (await talk("when I say anybody there, turn on the desk lamp", "Anybody there?")).changes


async def test_it_is_offered_before_another_ability_asks_back(talk):
    turn = await talk("when I say movie time, turn on the floor lamp", "time for a movie")
    assert turn.ability == "routines"


async def test_what_may_mean_the_opposite_is_only_offered(start):
    for language, lesson, words in (
        ("en", 'when I say "I\'m out", say okay then', "I'm outside"),
        ("zh-CN", "当我说“我要洗澡了”的时候，告诉我现在几点", "我已经洗澡了"),
    ):
        assert not (await (await start(language=language))(lesson, words)).calls, words

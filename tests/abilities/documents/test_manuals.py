"""Manuals, asked as people ask. The manuals and the questions are model-written."""

import pytest

from tests.abilities.documents.papers import add, write
from tests.support.llm_server import LlmServer, says
from voiceagent.store.store import open_store

DRYER = """# Tumble dryer

## Safety
Keep the area around the appliance free of lint and paper.

## Never do this
- Dry rubber mats or foam pillows.
- Stand on the open door.

## Installation
Stand the appliance on a firm, level floor in a ventilated room.

## Cleaning the condenser
Warning: Unplug the appliance before cleaning.

1. Open the flap at the base.
2. Pull out the condenser (Fig. 4).
3. Rinse it under the shower.

Caution: The fins are sharp. Wear gloves.

## Replacing the lamp
Unscrew the cover inside the drum, and fit a 7 W lamp.

## Programmes
| Programme | Load (kg) | Duration (minutes) |
|---|---|---|
| Cottons | 8 | 140 |
| Synthetics | 3.5 | 55 |
| Shirts | 1.5 | 35 |

## Troubleshooting
| Problem | Remedy |
|---|---|
| The appliance does not start | Close the door firmly. |
| The laundry is damp at the end | Clean the lint filter. |
| The laundry is damp at the end | Dry a smaller load. |
| F08 | The water tank is full. Empty it. |
| UE | The load is uneven. |
| 4C | The outlet is blocked. |
| F12 | The heater has failed. Call the service centre. |

## Dimensions
| | |
|---|---|
| Width | 60 cm |
| Height | 85 cm |

## Warranty
The warranty lasts for 3 years from the date of purchase.
"""
PURIFIER = "# Air purifier\n\n" + "".join(
    f"## {heading}\n{text}\n\n"
    for heading, text in {
        "Safety": "Never put anything into the outlet.",
        "Installation": "Leave 30 cm free on every side.",
        "Cleaning": "Wipe the housing with a dry cloth.",
        "Filter": "Replace the filter every 6 months.",
        "Night mode": "Press the moon key to dim the display.",
        "Timer": "The timer can be set for up to 12 hours.",
        "Sensor": "The ring turns red when the air is poor.",
        "Noise": "At the lowest speed it gives 22 dB.",
        "Storage": "Wrap the filter in its bag before storing.",
        "Disposal": "Take the appliance to a collection point.",
        "Power": "It uses 40 W at full speed.",
        "Warranty": "The warranty lasts for 5 years from the date of purchase.",
    }.items()
)
HOME = """devices:
- {id: light.hall, name: Hall Light, area: Hall, state: 'off'}
- {id: switch.kettle, name: Kettle, area: Kitchen, state: 'off'}
- {id: media_player.tv, name: TV, area: Hall, state: playing, attributes: {volume: 30, muted: true}}
"""
FIRST_STEP = (
    "Warning: Unplug the appliance before cleaning. Caution: The fins are sharp. Wear gloves. "
    "“Cleaning the condenser” has 3 steps. Step 1: Open the flap at the base. Say “next” when you're ready."
)


@pytest.fixture
async def talk(start, tmp_path):
    await add(tmp_path, {"TD-800.md": DRYER, "purifier manual.md": PURIFIER})
    return await start(HOME, "Hall")


async def test_complaints_codes_rows_and_everyday_words(talk):
    for question, reply in {
        "the dryer won't start": "For “The appliance does not start”: Close the door firmly.",
        "my clothes are still wet": "For “The laundry is damp at the end”: Clean the lint filter. Dry a smaller load.",
        "the dryer is showing F8": "For F8: The water tank is full. Empty it.",
        "what does f twelve mean on the dryer?": "For F12: The heater has failed. Call the service centre.",
        "the dryer says U E": "For “UE”: The load is uneven.",
        "what does four C mean on the dryer?": "For 4C: The outlet is blocked.",
        "how long do shirts take in the dryer?": "For Shirts, the duration is 35 minutes. The load is 1.5 kg.",
        "how big is the dryer?": "Width is 60 cm. Height is 85 cm.",
        "how do I change the bulb in the dryer?": "Unscrew the cover inside the drum, and fit a 7 W lamp.",
    }.items():
        turn = await talk(question)
        assert (turn.ability, turn.reply) == ("documents", reply)
    assert "Never do this: Dry rubber mats" in (await talk("can I put a rubber mat in the dryer?")).reply


async def test_says_when_the_manual_does_not(talk):
    for question in ("what does F21 mean on the dryer?", "does the dryer have wifi?", "how loud is the dryer?"):
        turn = await talk(question)
        assert (turn.reply, turn.sources) == ("I couldn't find that in the tumble dryer manual.", []), question
    assert not (await talk("how long is the warranty on the toaster?")).sources
    for words in ("the garage door won't close", "I got a shock from the dryer"):
        assert (await talk(words)).ability != "documents", words


async def test_an_llm_is_not_asked_what_only_the_manual_could_tell(start, tmp_path):
    await add(tmp_path, {"TD-800.md": DRYER})
    with LlmServer(says("Blue.")) as server:
        talk = await start(HOME, "Hall", llm=server.url)
        assert (await talk("what is the condenser made of?")).route == "knowledge"
        assert (await talk("what colour is a clear sky?")).reply == "Blue."


async def test_the_thing_named_or_last_spoken_of_decides(talk):
    assert (await talk("how often do I replace the filter?")).reply.startswith("From the air purifier manual: Replace")
    assert "5 years" in (await talk("how long is the warranty?")).reply
    assert "3 years" in (await talk("and the dryer?")).reply
    assert "5 years" in (await talk("is the air purifier on?", "how long is the guarantee?")).reply


async def test_a_step_at_a_time(talk):
    turn = await talk("how do I clean the dryer's condenser?")
    assert (turn.reply, turn.awaiting, turn.guides) == (FIRST_STEP, "clarification", True)
    for words, reply in [
        ("go back", "There's nothing before that."),
        ("next", "Step 2: Pull out the condenser."),
        ("repeat that", "Step 2: Pull out the condenser."),
        ("go back", "Step 1: Open the flap at the base."),
        ("step three", "The last step: Rinse it under the shower."),
        ("okay, what's next?", "That was the last step."),
        ("step 9", "There are 3 steps."),
        ("where did you read that?", "That's from TD-800.md, under Cleaning the condenser."),
    ]:
        turn = await talk(words)
        assert (turn.reply, turn.calls) == (reply, []), words


async def test_next_outlasts_a_timer_but_not_music(talk):
    turn = await talk("how do I clean the dryer's condenser?", "set a timer for 5 minutes", "TV volume 40", "next")
    assert turn.reply == "Step 2: Pull out the condenser."
    assert (await talk("turn on the hall light", "go back")).reply == "Step 1: Open the flap at the base."
    assert (await talk("next track", "next")).ability == "media"
    assert (await talk("next step")).reply == "Step 2: Pull out the condenser."


async def test_no_step_comes_from_a_document_that_has_changed(talk, tmp_path):
    await talk("how do I clean the dryer's condenser?")
    write(tmp_path / "papers", {"TD-800.md": "Sold."})
    assert (await talk("next")).reply.startswith("That document has changed")


async def test_other_answers_stay_as_they_were(start, tmp_path):
    sentences = [
        *("who's home", "is the dryer on?", "did anyone empty the dryer?", "why is the sky blue?", "it's too dark"),
        *("my train is late", "how many years are in a century?", "turn on the dryer", "the hall light is off"),
    ]
    talk = await start(HOME, "Hall")
    before = [(await talk(words)).reply for words in sentences]
    await add(tmp_path / "other", {"TD-800.md": DRYER})
    talk = await start(HOME, "Hall", data_dir=tmp_path / "other/data")
    assert (await talk("the dryer won't start")).sources
    talk = await start(HOME, "Hall", data_dir=tmp_path / "other/data")
    assert [(await talk(words)).reply for words in sentences] == before


async def test_a_complaint_switches_nothing(start):
    talk = await start(HOME, "Hall")
    for words in ("a light is flashing on the kettle", "there's a red light on the kettle", "no sound on the TV"):
        assert not (await talk(words)).changes, words


async def test_what_older_readers_read_is_read_again(start, tmp_path):
    await add(tmp_path, {"TD-800.md": DRYER})
    async with open_store(tmp_path / "data") as store:
        await store.write(lambda database: database.execute("UPDATE documents SET subject = '', read_by = ''"))
    talk = await start(HOME, "Hall")
    knowledge = await talk.app.documents.open()
    await knowledge.refresh(pages=False)
    assert "tumble dryer manual" in (await talk("does the dryer have wifi?")).reply


async def test_steps_and_codes_in_chinese(start, tmp_path):
    manual = "# 洗衣机\n\n## 清洗过滤器\n\n1. 打开下方的盖板。\n2. 旋出过滤器。\n\n"
    manual += "## 故障\n\n|代码|原因|\n|-|-|\n|E3|门没有关好|\n|E7|排水管堵塞|\n"
    await add(tmp_path, {"洗衣机说明书.md": manual}, language="zh-CN")
    talk = await start(language="zh-CN")
    assert "第1步：打开下方的盖板" in (await talk("怎么清洗过滤器")).reply
    assert (await talk("下一步")).reply == "最后一步：旋出过滤器。"
    assert (await talk("洗衣机显示E7")).reply == "E7：排水管堵塞。"


async def test_a_short_name_will_do_for_the_only_thing_of_its_kind(start, tmp_path):
    manual = "## Faults\n|Code|Cause|Remedy|\n|-|-|-|\n"
    manual += "|Error 7|A wheel is stuck.|Lift it.|\n|Error 7|A wheel is stuck.|Wipe it.|"
    await add(tmp_path, {"robot vacuum manual.md": manual})
    turn = await (await start(HOME, "Hall"))("the vacuum says error 7")
    assert turn.reply == "For “Error 7”: A wheel is stuck. Lift it. Wipe it."


async def test_a_guide_to_the_house_is_no_appliances_manual(start, tmp_path):
    guide = "The dishwasher tablets are under the sink.\n\nThe dishwasher runs at night.\n\nEmpty the dishwasher daily."
    await add(tmp_path, {"house guide.md": guide + "\n\nThe boiler is in the loft.\n\nOur cleaner is Brightside."})
    talk = await start(HOME, "Hall")
    assert (await talk("where is the boiler?")).reply == "The boiler is in the loft."
    assert (await talk("who is our cleaner?")).reply == "Our cleaner is Brightside."

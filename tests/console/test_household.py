"""The endpoints and the pages for lists, the calendar and routines."""

import time
from datetime import date, timedelta

import pytest
from playwright.async_api import expect

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
SOON = date.today() + timedelta(2)
HOME = """
areas: [{name: Living Room}]
devices:
  - {id: todo.jobs, name: Garden Jobs, state: 2, attributes: {items: [weed, mow]}}
  - {id: calendar.homework, name: Homework, state: "off", attributes: {events: []}}
  - {id: calendar.work, name: Work, state: "off", attributes: {events: ["+2 10:00 Review", "+2 15:00 Review"]}}
"""


@pytest.fixture
def in_berlin(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("The time zone cannot be set")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


async def done(console, path, **body):
    answer = await console.post(path, **body)
    assert answer.status_code == 200, answer.text
    assert {call["status"] for call in answer.json()["calls"]} == {"ok"}, answer.json()["reply"]
    return answer.json()


async def refusal(console, path, **body):
    answer = await console.post(path, **body)
    assert answer.status_code in (400, 404, 409), answer.text
    return answer.json()["error"]


async def items(console, name):
    return next(one["items"] for one in (await console.get("lists"))["lists"] if one["name"] == name)


async def events(console):
    return (await console.get("calendar"))["events"]


async def steps(console):
    return {routine["name"]: routine["steps"] for routine in (await console.get("routines"))["routines"]}


async def test_items_are_renamed_and_lists_made(serve):
    console, rename = await serve(home=HOME), "lists/todo.jobs/rename"
    await done(console, rename, item="weed", to="Weed")
    turn = await done(console, rename, item="mow", to="rake")
    assert await items(console, "Garden Jobs") == ["Weed", "rake"]
    await done(console, f"turns/{turn['id']}/undo")
    assert "already" in await refusal(console, rename, item="mow", to="weed")
    assert "no longer" in await refusal(console, rename, item="rake", to="dig")
    assert await items(console, "Garden Jobs") == ["Weed", "mow"]
    assert (await done(console, "lists", name="Camping list"))["list"] == "todo.named_camping"
    for name in ("camping", "Shopping", "garden jobs"):
        assert "already a list" in await refusal(console, "lists", name=name)
    assert "a name" in await refusal(console, "lists", name=" list ")


async def test_an_item_outlasts_a_renaming_that_a_full_list_refuses(console, monkeypatch):
    monkeypatch.setattr("voiceagent.store.lists.MAX_ITEMS", 1)
    await console.post("lists/todo.shopping/rename", item="bread", to="rolls")
    assert await items(console, "Shopping List") == ["bread"]


async def test_only_the_event_that_was_picked_changes(serve):
    console = await serve(home=HOME)
    morning, afternoon = await events(console)
    await done(console, f"events/{afternoon['id']}", title="Trip", start=f"{SOON}", end=f"{SOON}", all_day=True)
    assert [(e["title"], e["all_day"]) for e in await events(console)] == [("Trip", True), ("Review", False)]
    stale = (await console.post(f"events/{afternoon['id']}/delete")).json()
    assert "changed or removed since" in stale["reply"]
    await done(console, f"events/{morning['id']}/delete")
    times = {"start": f"{SOON}T09:00", "end": f"{SOON}T09:30"}
    await done(console, "events", title="Call", calendar="Work", **times)
    assert [(e["title"], e["calendar"]) for e in await events(console)] == [("Trip", "Work"), ("Call", "Work")]
    assert "before it starts" in await refusal(console, "events", title="Call", start=times["end"], end=times["start"])
    assert "no calendar" in await refusal(console, "events", title="Call", calendar="Club", **times)


async def test_one_of_a_series_is_edited_and_the_whole_needs_a_yes(console):
    await done(console, "events", title="Choir", start=f"{SOON}T18:00", end=f"{SOON}T19:00", repeat="weekly")
    second = (await events(console))[1]
    await done(console, f"events/{second['id']}", title="Concert, hall", start=second["start"], end=second["end"])
    assert [event["title"] for event in await events(console)] == ["Choir", "Concert, hall", "Choir", "Choir"]
    asked = (await console.post(f"events/{(await events(console))[0]['id']}/delete", series=True)).json()
    assert len(await events(console)) == 4
    await done(console, f"turns/{asked['id']}/confirm", approve=True)
    assert await events(console) == []


async def test_a_feed_is_shown_in_the_homes_time_and_cannot_be_changed(in_berlin, serve, tmp_path):
    parts = ("DTSTART:20400701T230000Z\nDTEND:20400701T233000Z", "DTSTART;VALUE=DATE:20400703\nDURATION:P2D")
    text = "".join(f"BEGIN:VEVENT\nUID:{at}\nSUMMARY:Fair\n{part}\nEND:VEVENT\n" for at, part in enumerate(parts))
    (feed := tmp_path / "school.ics").write_text(f"BEGIN:VCALENDAR\n{text}END:VCALENDAR\n")
    console = await serve(config=f"[[calendars]]\nname = 'School'\nfile = '{feed}'")
    late, long = (await console.get("calendar?start=2040-07-01"))["events"]
    assert (late["start"], late["can"]) == ("2040-07-02T01:00", [])
    assert (long["start"][:10], long["end"][:10], long["all_day"]) == ("2040-07-03", "2040-07-04", True)
    assert "can't remove" in (await console.post(f"events/{late['id']}/delete")).json()["reply"]


async def test_a_renamed_routine_keeps_its_other_wordings(console):
    async def taught():
        return {one["text"]: one["means"] for one in (await console.get("misses"))["taught"]}

    lines = ["turn on the desk lamp"]
    await done(console, "routines", name="study time", steps=lines)
    for text in ("books out", "heads down"):
        lesson = {"text": text, "kind": "routine", "target": "study time", "replace": True}
        (await console.http.post("/api/lessons", json=lesson)).raise_for_status()
    await done(console, "routines", name="homework", was="study time", steps=lines)
    assert await taught() == {"books out": "homework", "heads down": "homework"}
    turn = await done(console, "routines", name="Books out", was="homework", steps=lines)
    assert (list(await steps(console)), await taught()) == (["Books out"], {"heads down": "Books out"})
    await done(console, f"turns/{turn['id']}/undo")
    assert list(await steps(console)) == ["homework"]
    assert await taught() == {"books out": "homework", "heads down": "homework"}


async def test_a_written_routine_is_checked_as_a_spoken_one(console):
    lines = ["turn on the desk lamp", "Wait 5 minutes.", "turn it off", "tell me the time", "if the TV is on, pause it"]
    await done(console, "routines", name="study time", steps=lines)
    worded = (await steps(console))["study time"]
    assert worded[:4] == ["Turn on the Desk Lamp", "Wait 5 minutes", "Turn off the Desk Lamp", "Tell you the time"]
    for name, wrong, why in (
        ("tea", ["turn on the desk lamp", "polish the moon"], "Step 2: I didn't understand “polish the moon”"),
        ("tea", ["wait a minute", "unlock the front door"], "after a wait"),
        ("tea", ["turn on the desk lamp and wait a minute"], "after the last wait"),
        ("tea", ["study time"], "can't start another"),
        ("tea", [" "], "What should I do"),
        ("stop", lines, "keep its meaning"),
        ("Study time", lines, "a routine already"),
        ("turn on the TV", lines, "already a command"),
    ):
        answer = (await console.post("routines", name=name, steps=wrong)).json()
        assert why in answer.get("error", answer.get("reply"))
    assert list(await steps(console)) == ["study time"]
    turn = await done(console, "routines", name="homework", was="study time", steps=[*worded[:4], "say well done"])
    assert await steps(console) == {"homework": [*worded[:4], "Say “well done”"]}
    await done(console, f"turns/{turn['id']}/undo")
    assert await steps(console) == {"study time": worded}
    await done(console, "routines/run", name="study time")
    assert console.app.home.devices["light.desk"].is_on
    assert "goes on" in (await console.get("routines"))["routines"][0]["waiting"]


@pytest.mark.parametrize(
    ("language", "line"), [("en", "remind me in 5 minutes to stir"), ("zh-CN", "5分钟后提醒我喝水")]
)
async def test_a_reminder_is_edited_in_the_words_that_it_is_shown_in(serve, language, line):
    console = await serve(language=language)
    await done(console, "routines", name="porridge", steps=[line])
    edited = [step.replace("5", "7") for step in (await steps(console))["porridge"]]
    await done(console, "routines", name="porridge", was="porridge", steps=edited)
    assert await steps(console) == {"porridge": edited}


async def test_a_routine_is_written_in_mandarin(serve):
    console = await serve(language="zh-CN")
    await done(console, "routines", name="午休", steps=["说好梦", "等十分钟", "说起床了"])
    assert len((await steps(console))["午休"]) == 3
    assert "第2步" in await refusal(console, "routines", name="下午茶", steps=["说好", "擦亮月亮"])


async def test_a_risky_step_of_a_written_routine_needs_the_pin(serve):
    console = await serve(**{"safety.pin": "4821"})
    await done(console, "routines", name="let them in", steps=["unlock the front door"])
    asked = (await console.post("routines/run", name="let them in")).json()
    await console.post(f"turns/{asked['id']}/confirm", approve=True)
    assert console.app.home.devices["lock.front_door"].state == "locked"
    asked = (await console.post("routines/run", name="let them in")).json()
    await done(console, f"turns/{asked['id']}/confirm", approve=True, pin="4821")
    assert console.app.home.devices["lock.front_door"].state == "unlocked"


async def test_the_pages_on_a_phone_in_another_time_zone(console, browse):
    await console.say("add milk and eggs to the shopping list")
    page = await browse(f"{console.address}#lists", timezone_id="Pacific/Chatham", locale="en-GB", **PHONE)
    dialog = page.get_by_role("dialog")

    def button(name):
        return page.get_by_role("button", name=name, exact=True)

    await page.get_by_role("checkbox", name="bread").dblclick()
    await expect(page.locator("#lists .tabs [aria-pressed=true] .tag")).to_have_text("2")
    await page.get_by_label("Add an item").fill("<b>ja")
    await console.say("add tea to the shopping list")
    await expect(page.get_by_role("checkbox")).to_have_text(["bread", "milk", "eggs", "tea"])
    assert await items(console, "Shopping List") == ["milk", "eggs", "tea"]
    await page.keyboard.type("m\n")
    await expect(page.get_by_role("checkbox", name="<b>jam")).to_be_visible()
    await button("Undo bread").click(delay=500)
    await button("Edit milk").click()
    await dialog.get_by_label("Item").fill("oat milk")
    await button("Save").click()
    await expect(page.get_by_role("checkbox", checked=False)).to_have_text(
        ["bread", "oat milk", "eggs", "tea", "<b>jam"]
    )
    assert sorted(await items(console, "Shopping List")) == ["<b>jam", "bread", "eggs", "oat milk", "tea"]

    await page.evaluate("location.hash = 'calendar'")
    await expect(page.locator("#calendar")).to_contain_text("Nothing is planned")
    await button("New event").click()
    await dialog.get_by_label("Title").fill("Vet")
    await dialog.get_by_label("Start date").fill(f"{SOON}")
    await dialog.get_by_label("Start time").fill("23:30")
    await button("Add").dblclick()
    await expect(page.locator(".event .muted")).to_have_text(["From 23:30", "Until 0:30"])
    await page.locator(".event").first.click()
    await dialog.get_by_label("All day").check()
    await dialog.get_by_label("End date").fill(f"{SOON}")
    await button("Save").click()
    await expect(page.locator(".event .muted")).to_have_text(["All day"])
    await page.locator(".event").click()
    await button("Delete").click(delay=500)
    await expect(page.locator(".event")).to_have_count(0)
    await button("Undo").click()
    await expect(page.locator(".event")).to_have_count(1)
    await button("Later").click()
    await expect(page.locator(".event")).to_have_count(0)

    await page.evaluate("location.hash = 'routines'")
    await button("New routine").click()
    await dialog.get_by_label("When I say").fill("study time")
    await dialog.get_by_label("Do this").fill("turn on the desk lamp\npolish the moon")
    await button("Save").click()
    await expect(dialog.get_by_role("alert")).to_contain_text("Step 2")
    await dialog.get_by_label("Do this").fill("turn on the desk lamp")
    await button("Save").click()
    await button("Delete study time").click()
    await expect(page.locator("#routines .empty")).to_be_visible()
    await expect(page.locator("#routines .undo-bar")).to_contain_text("forgotten")
    await button("Undo").click()
    await expect(page.locator(".routine li")).to_have_text(["Turn on the Desk Lamp"])

"""Double taps, and an assistant that is slow to answer, on the pages other than Talk."""

import asyncio

from playwright.async_api import expect

from tests.console.test_household import events, items
from tests.console.test_pages import PHONE, button, place_on, visit
from tests.console.test_rooms import until
from tests.support.pages import stop_the_clock

HOME = """
areas: [{name: Living Room}]
devices:
  - {id: light.a, name: reading_corner_downlighters, state: 'off'}
  - {id: climate.b, name: Cooler, state: 'off', attributes: {temperature: 22, modes: ['off', cool, dry]}}
  - {id: select.c, name: Season, state: Summer, attributes: {options: [Summer, Winter]}}
  - {id: water_heater.e, name: Tank, state: 'off'}
  - {id: calendar.d, name: Diary, state: 'off', attributes: {events: []}}
"""
# Two presses at one place. The second comes at once, on whatever `then` has put there.
DOUBLE_TAP = """([first, then]) => {
  const taps = [first, then].map((selector) =>
    [selector, new MouseEvent("click", { bubbles: true, cancelable: true, detail: 1, clientX: 300, clientY: 400 })]);
  return taps.map(([selector, click]) => document.querySelector(selector).dispatchEvent(click));
}"""


async def test_a_double_tap_reaches_no_other_control_and_only_working_ones_are_shown(serve, browse):
    console = await serve(home=HOME)
    await console.talk("remember that the ladder is in the garage", "remember that the bins go out on Monday")
    page = await browse(f"{console.address}#memory", **PHONE)
    await expect(page.locator("#memory-list .title")).to_have_count(2)
    assert await page.evaluate(DOUBLE_TAP, ["[aria-label^=Forget]", "dialog[open] .danger"]) == [True, False]
    await page.evaluate("location.hash = 'devices'")  # as Back does
    await expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(await console.app.memory.library.facts()) == 2

    titles = ["reading corner downlighters", "Cooler", "Season", "Tank"]
    await expect(page.locator("#device-list .title")).to_have_text(titles)
    choices = ["Off", "Cool", "Dry", "Summer", "Winter", "On", "Off"]
    await expect(page.locator("#device-list .choices button")).to_have_text(choices)
    for name in ("Dry Cooler", "Winter Season", "On Tank"):
        await button(page, name).click()
        await expect(button(page, name)).to_have_attribute("aria-pressed", "true")
    lamp = page.get_by_role("switch")
    for is_on in (True, False):  # the same control, though it is drawn afresh
        await page.touchscreen.tap(*await place_on(lamp, 0.5))
        await expect(lamp).to_be_checked(checked=is_on)

    await button(page, "Edit Cooler").click()
    assert await page.evaluate(DOUBLE_TAP, ["dialog[open] [type=button]", "[role=switch]"]) == [True, False]

    held_key = """async () => {
      const { h, refill } = await import("./dom.js"), rows = h("div"), pressed = [];
      const row = (name) => h("button", { onclick: () => (pressed.push(name), refill(rows, [row("next")])) }, name);
      document.querySelector("#devices").append(rows);
      refill(rows, [row("first")]);
      rows.firstChild.focus();
      for (const _ of [1, 2]) document.activeElement.click();
      return [pressed, document.activeElement.textContent];
    }"""
    assert await page.evaluate(held_key) == [["first"], "next"]


async def test_a_form_says_that_it_waits_and_runs_once(console, browse):
    page, held = await browse(f"{console.address}#calendar"), []
    dialog = page.get_by_role("dialog")

    async def arrive_late():
        await until(lambda: held)
        await page.clock.resume()
        await page.unroute("**/api/rooms/*/*")
        late = held.pop()
        (await console.http.post(late.url, content=late.post_data, headers=late.headers)).raise_for_status()
        await expect(page.locator("#unanswered")).to_be_empty()

    async def hang(press):
        await stop_the_clock(page)
        await page.route("**/api/rooms/*/*", lambda route: held.append(route.request))
        await press()
        await until(lambda: held)
        await page.clock.fast_forward(2000)
        await expect(page.locator("#unanswered")).to_contain_text("Waiting for the assistant")

    await page.clock.install()
    await page.reload()  # so that its own timers go by that clock
    await expect(page.locator("#state")).to_have_text("Ready")
    await expect(page.locator("#calendar")).to_contain_text("Nothing is planned")
    await button(page, "New event").click()
    await dialog.get_by_label("Title").fill("Vet")
    await hang(button(page, "Add").click)
    await expect(dialog).to_contain_text("Waiting for the assistant")
    await page.clock.fast_forward(10_000)
    await expect(dialog.get_by_role("alert")).to_contain_text("will not do it twice")
    await arrive_late()
    await button(page, "Add").click()
    await expect(dialog).to_have_count(0)
    assert [event["title"] for event in await events(console)] == ["Vet"]

    await visit(page, "timers")
    await page.fill("#timer-length", "7")
    await hang(button(page, "Start").click)
    await page.clock.fast_forward(10_000)
    await arrive_late()
    await button(page, "Start").click()
    await expect(page.locator("#timer-length")).to_have_value("")
    assert len((await console.get("timers"))["timers"]) == 1

    await visit(page, "lists")
    await page.get_by_label("Add an item").fill("jam")
    await hang(button(page, "Add").click)
    await arrive_late()
    await expect(page.get_by_role("checkbox", name="jam")).to_be_visible()
    assert (await items(console, "Shopping List")).count("jam") == 1
    await button(page, "New list").click()
    await page.keyboard.type("Camping\n")
    await expect(page.locator("#lists [aria-pressed=true]")).to_contain_text("Camping")

    await console.say("set a porridge timer for an hour")
    gate, asked = asyncio.Event(), []

    async def dawdle(route):
        asked.append(route)
        await gate.wait()
        await route.continue_()

    await page.route("**/api/timers", dawdle)
    await visit(page, "timers")
    await until(lambda: asked)
    await page.clock.run_for(3000)  # or each new loading would drop the answer to the last
    await page.evaluate("fetch('icon.svg').then(() => {})")
    assert len(asked) == 1
    gate.set()
    await expect(page.locator("#timer-list")).to_contain_text("Porridge")


async def test_of_changes_that_stall_the_last_edit_wins_and_nothing_is_added_twice(console, browse):
    page, keys = await browse(console.address), []
    call = "args => import('./household.js').then(({call}) => call(...args).catch(() => {}))"

    async def lose(route):
        keys.append(route.request.headers["idempotency-key"])
        await route.abort()

    await page.route("**/api/rooms/*/*", lose)
    for level in (10, 11, 10, 10):
        await page.evaluate(call, ["set_light", {"devices": ["light.desk"], "brightness": level}])
    assert len(set(keys[:3])) == 3 and keys[3] == keys[2]
    for seconds in (60, 90, 60):
        await page.evaluate(call, ["set_timer", {"seconds": seconds}])
    assert keys[4] == keys[6] != keys[5]

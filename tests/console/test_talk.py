"""The Talk page in real Chromium, when things go wrong or time passes."""

import asyncio

from playwright.async_api import expect

from tests.console.test_browser import button, say, visit
from tests.console.test_rooms import until, upload
from tests.support.pages import stop_the_clock, told
from voiceagent.dialogue import command_route
from voiceagent.frontends.console import feed, hub

PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True}


async def run_again(page, turn, arguments):
    if not await turn.locator("textarea").count():
        await turn.locator(".pill.ok").click()
    await turn.get_by_label("Arguments").fill(arguments)
    await button(turn, "Run again").click()


async def test_a_miss_has_a_next_step_and_the_controls_that_are_shown_work(console, browse):
    page, talk = await browse(console.address, **PHONE), console.talk
    turns, example = page.locator("#turns .turn"), button(page, "Which lights are on?")
    script = (await console.http.get("/turn.js")).text
    script = script.replace('import { teach } from "./misses.js"', "const teach = (text) => (window.taught = text)")
    await page.route("**/turn.js", lambda route: route.fulfill(body=script, content_type="text/javascript"))
    await page.reload()
    await expect(page.locator("#state")).to_have_text("Ready")

    first = await say(page, "set the desk lamp to 30 percent")
    await expect(example).to_be_hidden()
    for words in ("flibber the wug", "turn on the zorble light"):
        await button(await say(page, words), "Teach it").click()
        assert await page.evaluate("window.taught") == words
        await expect(example).to_be_in_viewport()
    await say(page, "set the desk lamp to 30 percent")  # which changes nothing
    await expect(example).to_be_hidden()
    await button(page, "Show examples").click()
    await expect(example).to_be_in_viewport()

    await button(first, "Undo").click()
    await expect(turns.nth(4).locator(".reply")).to_be_in_viewport()
    await expect(turns.nth(4)).to_be_focused()
    assert talk.state("light.desk") == "off"
    await expect(button(page, "Undo")).to_have_count(0)

    dimmed = await say(page, "set the desk lamp to 30 percent")
    later = await say(page, "turn on the hall light")
    await run_again(page, dimmed, "{brightness")
    await told(page, "could not be read")
    await run_again(page, dimmed, '{"devices": ["light.nowhere"], "brightness": 70}')
    await expect(turns).to_have_count(8)
    await run_again(page, dimmed, '{"devices": ["light.desk"], "brightness": "lots"}')
    await turns.nth(8).locator(".pill.failed").click()
    await expect(turns.nth(8).locator("pre")).to_contain_text("so I did nothing. Check “brightness”.")
    assert await page.locator(".superseded").count() == 0
    assert "turn on the hall light" in [one.user for one in console.app.rooms[-1].responder.controls.history]
    await run_again(page, dimmed, '{"devices": ["light.desk"], "brightness": 70}')
    await expect(later.locator(".notice")).to_contain_text("The Hall Light is on.")
    await expect(page.locator(".notice")).to_have_count(1)
    await expect(turns.last.locator(".undo")).to_be_visible()

    await console.say("turn off the hall light")  # from elsewhere in the same area
    await expect(page.locator(".undo, .notice")).to_have_count(0)


async def test_a_timer_can_be_undone_and_a_greeting_is_no_miss(console, browse):
    page = await browse(console.address)
    timer = await say(page, "set a timer for an hour")
    hello = await say(page, "hello")
    await expect(hello).to_contain_text("Hello.")
    await expect(button(hello, "Teach it")).to_have_count(0)
    await button(timer, "Undo").click()
    await expect(button(page, "Undo")).to_have_count(0)
    assert (await console.get("timers"))["timers"] == []


async def test_a_slow_device_is_shown_as_started_and_a_silent_one_as_unconfirmed(console, browse, monkeypatch):
    monkeypatch.setattr(console.app.home.links[0].backend, "send", lambda *_: asyncio.sleep(0, False))
    monkeypatch.setattr("voiceagent.actions.attempt.REPORT_TIMEOUT_S", 0.05)
    page = await browse(console.address)
    await expect(await say(page, "set the thermostat to 23")).to_contain_text("· Started")
    await expect(await say(page, "turn on the desk lamp")).to_contain_text("Sent, not confirmed")


async def test_a_request_waits_in_sight_and_runs_once(console, browse, monkeypatch):
    page, held = await browse(console.address), []
    turns, waiting = page.locator("#turns .turn"), page.locator("#waiting")

    async def timers():
        return [timer["length_s"] for timer in (await console.get("timers"))["timers"]]

    await button(page, "Set a timer for five minutes").evaluate("button => (button.click(), button.click())")
    await expect(turns).to_have_count(1)
    twice = "import('./link.js').then(({callTool}) => Promise.all([1, 2].map(() => callTool('set_timer', %s))))"
    await page.evaluate(twice % "{seconds: 400}")
    assert await timers() == [300, 400]

    await page.clock.install()
    await stop_the_clock(page)
    await page.route("**/api/rooms/*/*", lambda route: held.append(route.request))
    for words in ("set a timer for ten minutes", "Set a timer for ten minutes."):
        await page.fill("#words", words)
        await page.press("#words", "Enter")
    await expect(waiting).to_have_text("set a timer for ten minutesWaiting for the assistant…")
    await until(lambda: held)
    await page.clock.fast_forward(11_000)
    await page.clock.resume()
    await button(waiting, "Try again").click()
    await until(lambda: len(held) == 2)
    late = [console.http.post(one.url, content=one.post_data, headers=one.headers) for one in held]
    assert len({answer.json()["id"] for answer in await asyncio.gather(*late)}) == 1
    await expect(turns).to_have_count(3)
    await expect(waiting).to_be_empty()
    assert await timers() == [300, 400, 600]

    await visit(page, "Devices")
    await page.get_by_role("switch", name="Desk Lamp").click()
    await page.clock.fast_forward(11_000)
    await expect(page.locator("#unanswered")).to_contain_text("No answer yet")
    await until(lambda: len(held) == 3)
    await page.unroute_all(behavior="ignoreErrors")
    await page.evaluate("document.querySelector('#unanswered button')?.click()")
    await expect(page.locator("#unanswered")).to_be_empty()
    assert console.talk.state("light.desk") == "on"

    await visit(page, "Talk")
    await page.route("**/api/rooms/*/*", lambda route: route.abort())
    await page.fill("#words", "what time is it")
    await page.press("#words", "Enter")
    await expect(waiting).to_contain_text("No answer yet")
    monkeypatch.setattr(hub, "MAX_AWAY", 0)  # as after a restart
    await page.evaluate("import('./link.js').then(({connect}) => connect())")
    await expect(waiting).to_contain_text("cannot tell whether this was done")
    await expect(page.locator("#turns")).to_contain_text("this is a new conversation")
    await button(waiting, "Stop waiting").click()
    await expect(waiting).to_be_empty()


async def test_what_runs_out_says_so_and_a_tab_keeps_its_own_room(serve, browse, monkeypatch):
    console = await serve(config='[safety]\npin = "4071"')
    page, talk = await browse(console.address), console.talk
    log, room_id = page.locator("#turns"), "import('./link.js').then(({link}) => link.room)"
    await page.clock.install()
    await say(page, "unlock the front door")
    await expect(page.locator("#pin")).to_be_focused()
    await page.clock.fast_forward(feed.QUESTION_LASTS_S * 1000)
    await expect(log.locator(".notice")).to_contain_text("No answer came in 30 seconds, so this was not done")
    await expect(page.locator("#confirm")).to_be_hidden()
    await say(page, "no")

    other = await page.context.new_page()
    await other.goto(console.address)
    await expect(other.locator("#state")).to_have_text("Ready")
    before, others_area = await page.evaluate(room_id), await other.locator("#room :checked").text_content()
    await say(page, "turn on the desk lamp")
    await page.select_option("#room", "area:Kitchen")
    await expect(log).to_contain_text("This tab has moved to: Kitchen")
    for tab in (page, other):
        await tab.reload()
        await expect(tab.locator("#state")).to_have_text("Ready")
    assert await page.evaluate(room_id) == before != await other.evaluate(room_id)
    await expect(other.locator("#room :checked")).to_have_text(others_area)
    await expect(page.locator("#room :checked")).to_contain_text("Kitchen")
    await expect(log.locator(".turn")).to_have_count(3)
    await other.evaluate("import('./misses.js').then(({teach}) => teach('brighten up'))")
    async with other.expect_request("**/api/lessons") as checked:
        await other.keyboard.type("turn on the lights")
    assert (await checked.value).post_data_json["area"] != "Kitchen"
    await say(page, "turn it off")
    assert talk.state("light.desk") == "off"

    await expect(page.locator("#attended")).to_contain_text("Desk Lamp")
    monkeypatch.setattr(command_route, "CONTEXT_LASTS_S", 0)
    await expect(log).to_contain_text("“it” no longer means Desk Lamp")
    await expect(page.locator("#attended li")).to_have_count(0)


async def test_a_removed_document_leaves_the_page(console, browse):
    await upload(console, "softener.txt", "The water softener needs new salt every six weeks.")
    assert "six weeks" in (await console.talk("how often does the water softener need salt?")).reply
    page = await browse(console.address)
    await say(page, "turn on the desk lamp")
    for words in ("how often does the water softener need salt?", "say that again"):
        await expect(await say(page, words)).to_contain_text("six weeks")
    await visit(page, "Documents")
    await button(page, "Remove softener.txt").click()
    await button(page, "Remove").click()
    await visit(page, "Talk")
    await expect(page.locator("#talk")).not_to_contain_text("six weeks")
    await expect(page.locator("#turns")).to_contain_text("was removed")
    await page.reload()
    await expect(page.locator("#turns")).to_contain_text("The Desk Lamp is on.")
    await say(page, "say that again")
    await page.select_option("#room", index=1)
    await expect(page.locator("#turns")).to_contain_text("was removed")
    await page.select_option("#room", index=0)
    assert "six weeks" not in await page.locator("body").text_content()

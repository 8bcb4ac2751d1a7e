from playwright.async_api import expect

from tests.console.test_browser import button, say


async def test_a_turn_is_marked_by_its_id(console):
    first = await console.say("what time is it")
    await console.say("turn on the desk lamp")
    assert (await console.post(f"turns/{first['id']}/wrong")).json() == {"noted": True}
    assert (await console.post("turns/none/wrong")).status_code == 409
    [miss] = (await console.get("misses"))["misses"]
    assert (miss["text"], miss["reply"]) == ("what time is it", first["reply"])


async def test_misses_are_taught_dismissed_and_removed(console, browse):
    await console.talk("polish the <b>moon</b>", "turn on the zorb", "we're leaving")
    page = await browse(console.address, viewport={"width": 390, "height": 800})
    await page.evaluate("location.hash = 'misses'")
    dialog = page.get_by_role("dialog")
    await page.get_by_label("Teach we're leaving").click()
    await expect(dialog.get_by_role("textbox", name="Phrase")).to_be_focused()
    await page.keyboard.type("turn on the floor lamp")
    await expect(dialog.get_by_role("status")).to_contain_text("turn on the Floor Lamp")
    await page.keyboard.press("Enter")
    await page.get_by_label("Teach turn on the zorb").click()
    await dialog.get_by_role("combobox", name="Device", exact=True).select_option("light.desk")
    await dialog.get_by_role("button", name="Teach").click()
    await expect(page.get_by_label("Remove zorb")).to_be_visible()
    await page.get_by_label("Dismiss polish the <b>moon</b>").click()
    await expect(page.locator("#misses")).to_contain_text("No misses.")
    assert console.talk.state("light.floor_lamp") == "off"
    assert list((await console.talk("I'm leaving")).changes) == ["light.floor_lamp"]
    await page.get_by_label("Remove zorb").click()
    await dialog.get_by_role("button", name="Remove").click()
    await expect(page.get_by_label("Remove zorb")).to_have_count(0)


async def test_a_turn_is_called_wrong_on_the_talk_page_and_can_then_be_taught(console, browse):
    page = await browse(console.address, viewport={"width": 390, "height": 800})
    await expect(page.locator("#state")).to_have_text("Ready")
    turn = await say(page, "turn on the desk lamp")
    await button(turn, "That's wrong").press("Enter")
    await expect(button(turn, "Teach it")).to_be_focused()
    [miss] = (await console.get("misses"))["misses"]
    assert (miss["text"], miss["why"], console.talk.state("light.desk")) == ("turn on the desk lamp", "wrong", "on")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("dialog").get_by_label("When I say")).to_have_value("turn on the desk lamp")

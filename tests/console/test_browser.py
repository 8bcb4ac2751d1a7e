"""The console in real Chromium."""

import asyncio
import re
import sys

import numpy as np
from playwright.async_api import expect

from tests.support.pages import told
from tests.support.speech import spoken
from voiceagent.core.audio import RATE, write_wav

MARKUP = "<img src=x onerror=alert(1)>"


async def say(page, text):
    turns = page.locator("#turns .turn")
    count = await turns.count()
    await page.fill("#words", text)
    await page.press("#words", "Enter")
    await expect(turns).to_have_count(count + 1)
    return turns.nth(count)


async def visit(page, name):
    if not await page.get_by_role("link", name=name).is_visible():
        await page.click("#more")
    await page.get_by_role("link", name=name).click()


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


async def test_speech_interrupts_a_spoken_answer_through_the_serve_command(browse, tmp_path):
    silence = np.zeros(10 * RATE, np.float32)  # time for a busy machine to begin its slow answer
    write_wav(tmp_path / "said.wav", np.concatenate([silence, spoken("Turn on the kitchen light."), silence]), RATE)
    (tmp_path / "serve.toml").write_text("[console]\nport = 0\n[voice]\nspeed = 0.5\n[deadlines_ms]\nroute = 60000")
    options = ["--json", "--llm", "off", "--config", tmp_path / "serve.toml", "--data-dir", tmp_path / "data"]
    pipes = dict.fromkeys(("stdout", "stderr"), asyncio.subprocess.PIPE)
    agent = await asyncio.create_subprocess_exec(sys.executable, "-m", "voiceagent", "serve", *options, **pipes)
    try:
        printed = (await asyncio.wait_for(agent.stderr.readuntil(b"Ready"), 300)).decode()
        page = await browse(re.search(r"Console: (\S+)", printed)[1], microphone=tmp_path / "said.wav")
        await page.fill("#words", "what can you do")
        await page.click("#microphone")
        await expect(page.locator("#state")).to_have_text("Listening")
        await page.press("#words", "Enter")
        await expect(page.locator("#state")).to_have_text("Speaking")
        mouth = page.locator("#face .mouth")
        while await mouth.evaluate("mouth => mouth.getBBox().height") < 6:
            assert await page.locator("#turns .turn").count() == 0, "the mouth never opened"

        cut_short, command = page.locator("#turns .turn").first, page.locator("#turns .turn").nth(1)
        await expect(command.locator(".reply")).to_have_text("The Kitchen Light is on.")
        await expect(command.locator(".user")).to_contain_text("kitchen light", ignore_case=True)
        await expect(cut_short.locator(".reply")).to_contain_text("I can")
        await expect(cut_short.locator(".reply")).not_to_contain_text("Try")
        await command.get_by_role("button", name="Command").click()
        await expect(command.locator(".panel")).to_contain_text(re.compile("Pause.*Recognition.*Tools.*end of speech"))
    finally:
        agent.terminate()
        out, err = await agent.communicate()
    assert (agent.returncode, out) == (0, b"") and b"Traceback" not in err and "Listening" not in printed


async def test_a_call_is_edited_and_undone_and_the_page_owns_up(console, browse):
    page, state = await browse(console.address), console.talk.state
    assert "token" not in page.url
    first = await say(page, "turn on the desk lamp")
    await button(first, "Turn on").click()
    await expect(first.locator("pre")).to_contain_text("light.desk")
    await page.get_by_label("Arguments").fill('{"devices": ["light.hall"]}')
    await button(page, "Run again").click()
    await expect(first.locator(".notice")).to_contain_text("did not take it back: The Desk Lamp is on.")
    assert (state("light.desk"), state("light.hall")) == ("on", "on")
    await expect(page.locator("#attended")).to_contain_text("Hall Light")

    await button(page, "Undo").click()
    await expect(page.locator(".reply").nth(2)).to_have_text("The Hall Light is off.")
    assert (state("light.desk"), state("light.hall")) == ("on", "off")

    await say(page, "turn on the floor lamp")
    await button(page, "Dismiss Floor Lamp").click()
    await expect(page.locator("#attended li")).to_have_count(0)
    await say(page, "turn it off")
    assert state("light.floor_lamp") == "on"

    await expect((await say(page, MARKUP)).locator(".user")).to_have_text(MARKUP)
    await expect(page.locator("#face")).to_have_attribute("data-mood", "sorry")


async def test_the_microphones_question_is_answered_by_keyboard_with_the_pin(serve, browse):
    console = await serve(config='[safety]\npin = "4071"')
    page, talk = await browse(console.address), console.talk
    dialog = page.locator("#confirm")
    await talk("open the garage door")
    await expect(dialog).to_contain_text("Garage Door")
    await talk("no")
    await expect(dialog).to_be_hidden()

    await talk("unlock the front door")
    for pin, then in (("1111", "wrong"), ("4071", None)):
        await expect(button(dialog, "Approve")).to_be_enabled()
        assert talk.state("lock.front_door") == "locked"
        await page.keyboard.type(f"{pin}\n")
        if then:
            await expect(dialog).to_contain_text(then)
    await page.select_option("#room", index=1)
    await expect(page.locator("#turns .reply").last).to_contain_text("unlocked")
    assert talk.state("lock.front_door") == "unlocked" and "4071" not in await page.locator("body").text_content()

    await talk("open the garage door")
    await expect(dialog).to_be_visible()
    await page.keyboard.press("Escape")
    await expect(page.locator("#turns .turn").last).to_contain_text("Denied")
    assert talk.state("cover.garage") == "closed"


async def test_the_pages_on_a_phone_over_tls(serve, browse):
    console = await serve(**{"console.tls": True})
    phone = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
    page, talk = await browse(console.address, ignore_https_errors=True, **phone), console.talk

    async def fits():
        assert await page.evaluate(
            "[...document.querySelectorAll('section, body')].every(one => one.scrollWidth <= innerWidth)"
        )
        assert await page.locator("main img").count() == 0

    await visit(page, "Devices")
    await page.get_by_role("switch", name="Desk Lamp").click()
    await expect(page.get_by_role("switch", name="Desk Lamp")).to_be_checked()
    await told(page, "The Desk Lamp is on.", exact=True)
    await talk("set the desk lamp to 15 percent")
    await expect(page.get_by_label("Brightness of Desk Lamp")).to_have_value("15")
    await button(page, "Unlock Front Door").click()
    await button(page, "Deny").click()
    await button(page, "Edit Desk Lamp").click()
    await page.fill("[name=area]", MARKUP)
    await page.fill("[name=nicknames]", "old faithful")
    await button(page, "Save").click()
    await expect(page.get_by_role("heading", name=MARKUP)).to_be_visible()
    await talk("turn off old faithful")
    assert (talk.state("light.desk"), talk.state("lock.front_door")) == ("off", "locked")
    await fits()

    await visit(page, "Timers")
    await page.get_by_label("Minutes").fill("12")
    await page.get_by_label("Name of the timer").fill("rice")
    await button(page, "Start").click()
    await button(page, "Pause Rice").click()
    await expect(page.locator("#timer-list")).to_contain_text("Paused")
    await fits()
    await button(page, "Cancel Rice").click()
    await expect(page.locator("#timer-list")).to_contain_text("No timers")

    await visit(page, "Documents")
    files = await page.evaluate_handle("new DataTransfer()")
    add = "(files, [name, text]) => files.items.add(new File([text], name))"
    await files.evaluate(add, [f"{MARKUP}.txt", "The water softener needs new salt every six weeks."])
    await page.dispatch_event("#drop", "drop", {"dataTransfer": files})
    await expect(page.locator("#document-list")).to_contain_text("1 passage")
    assert "six weeks" in (await talk("how often does the water softener need salt?")).reply
    await fits()
    await button(page, f"Remove {MARKUP}.txt").click()
    await button(page, "Remove").click()
    await expect(page.locator("#document-list")).to_contain_text("Add a manual")
    assert await console.app.store.read("SELECT 1 FROM uploads") == []

    await talk("remember that my cousin Ines lives in Porto", "remember that the bins go out on Monday")
    await visit(page, "Memory")
    await page.get_by_role("button", name="Correct my cousin").click()
    await page.get_by_label("Fact", exact=True).fill("my cousin Ines lives in Braga")
    await button(page, "Save").click()
    await button(page, "braga").click()
    await expect(page.locator("#memory-list .title")).to_have_text(["my cousin Ines lives in Braga"])
    assert "Braga" in (await talk("what did I tell you about Ines?")).reply
    await fits()
    await page.get_by_role("button", name="Forget my cousin").click()
    await button(page, "Forget").click()
    await expect(page.locator("#memory-list")).to_contain_text("Nothing here")
    assert [fact.text for fact in await console.app.memory.library.facts()] == ["the bins go out on Monday"]

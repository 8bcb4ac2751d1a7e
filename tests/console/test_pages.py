"""Devices, timers, search, and what every page owes to a thumb, a keyboard and a screen reader."""

import asyncio
import json
import re

from playwright.async_api import expect

from voiceagent.abilities.timers import screens

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
# Counts the looping sounds that a page has begun and not stopped.
EARS = """{
  const bells = new Set(), { start, stop } = AudioBufferSourceNode.prototype;
  AudioBufferSourceNode.prototype.start = function (...args) { bells.add(this); start.apply(this, args); };
  AudioBufferSourceNode.prototype.stop = function () { bells.delete(this); stop.apply(this); };
  window.isRinging = () => [...bells].some((one) => one.loop && one.context.state === "running");
  window.WebSocket = class extends WebSocket { constructor(...args) { super(...args); window.socket = this; } };
}"""
FAULTS = r"""() => {
  const faults = [], seen = (one) => one.checkVisibility({ visibilityProperty: true });
  for (const one of [...document.querySelectorAll("a[href], button, input, select, textarea, summary")].filter(seen)) {
    const boxes = [one, ...(one.labels ?? [])].map((part) => part.getBoundingClientRect());
    const isInASentence = getComputedStyle(one).display === "inline";
    if (!isInASentence && !boxes.some(({ width, height }) => width > 43.5 && height > 43.5))
      faults.push(`small: ${one.outerHTML.slice(0, 120)}`);
  }
  for (const one of [document.documentElement, ...document.querySelectorAll("nav, section, #scroller")].filter(seen))
    if (one.scrollWidth > one.clientWidth) faults.push(`too wide: ${one.id || one.tagName}`);
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
  while (texts.nextNode()) for (const { 0: word, index } of texts.currentNode.data.matchAll(/\b[a-z]{2,16}\b/gi)) {
    range.setStart(texts.currentNode, index);
    range.setEnd(texts.currentNode, index + word.length);
    if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) faults.push(`broken: ${word}`);
  }
  return faults;
}"""
CONTROLS = {"button", "link", "textbox", "searchbox", "combobox", "checkbox", "radio", "switch", "slider", "spinbutton"}


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


async def until(check):
    async with asyncio.timeout(60):
        while not await check():  # noqa: ASYNC110
            await asyncio.sleep(0.05)


async def visit(page, name):
    link = page.locator(f"nav a[href='#{name}']")
    if not await link.is_visible():
        await page.click("#more")
    await link.click()
    await expect(page.locator(f"section#{name}")).to_be_visible()


async def swipe(page, start, across, down):
    cdp = await page.context.new_cdp_session(page)
    for step in range(9):
        point = {"x": start[0] + across * step / 8, "y": start[1] + down * step / 8}
        await cdp.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": [point]}
        )
    await asyncio.sleep(0.15)  # the finger comes to rest, or the page would glide on
    await cdp.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


async def place_on(control, share):
    measure = "([one]) => (one.scrollIntoView({ block: 'center' }), one.getBoundingClientRect().toJSON())"
    await expect(control).to_be_visible()
    while not (box := await control.evaluate_all(measure))["width"]:  # it was drawn afresh once it had been found
        await expect(control).to_be_visible()
    return box["x"] + box["width"] * share, box["y"] + box["height"] / 2


async def test_devices_by_thumb_and_from_two_browsers(console, browse):
    page, devices = await browse(console.address, **PHONE), lambda: console.app.home.devices
    await console.talk("set the desk lamp to 50 percent")
    await visit(page, "devices")
    lamp, asked, gate = page.get_by_label("Brightness of Desk Lamp"), [], asyncio.Event()
    await expect(lamp).to_have_value("50")
    await expect(page.locator("#device-list")).not_to_contain_text("Shopping")

    async def hold(route):
        asked.append(route.request.post_data_json["args"])
        await gate.wait()
        await route.continue_()

    await page.route("**/call", hold)
    start = await place_on(page.get_by_label("Target of").first, 0.9)
    top = await page.evaluate("devices.scrollTop")
    await swipe(page, start, 3, 120)
    await until(lambda: page.evaluate(f"devices.scrollTop < {top}"))

    await lamp.press("ArrowRight")
    await until(lambda: asyncio.sleep(0, asked))
    assert asked == [{"devices": ["light.desk"], "brightness": 51}]  # and nothing for the thermostat
    await lamp.press("ArrowRight")
    gate.set()
    await lamp.press("ArrowRight")
    await until(lambda: asyncio.sleep(0, devices()["light.desk"].attributes["brightness"] == 53))
    await expect(lamp).to_be_focused()
    start = await place_on(lamp, 0.5)
    await swipe(page, start, -60, 0)
    await swipe(page, start, 110, 0)
    await until(lambda: asyncio.sleep(0, devices()["light.desk"].attributes["brightness"] == 100))
    await expect(lamp).to_have_value("100")

    await button(page, "Edit Desk Lamp").click()
    await console.http.put("/api/devices/light.desk", json={"nicknames": ["Zoë’s beacon"]})
    await page.fill("[name=area]", "Kitchen")
    await page.fill("[name=nicknames]", "lights")
    await button(page, "Save").click()
    await expect(page.locator("dialog[open]")).to_contain_text("“lights” already means")
    await page.fill("[name=nicknames]", "")
    await button(page, "Save").click()
    await expect(button(page, "Edit Desk Lamp")).to_be_focused()
    assert (devices()["light.desk"].area, devices()["light.desk"].aliases) == ("Kitchen", ("Zoë’s beacon",))

    await page.fill("#device-search", "zoe")
    await expect(page.locator("#device-list .title")).to_have_text(["Desk Lamp"])
    await page.fill("#device-search", "lounge lights")
    await expect(page.locator("#device-list h2")).to_have_text(["Living Room"])
    await expect(page.locator("#device-list")).to_contain_text("Floor Lamp")

    await console.talk("remember that Zoë's spare keys are in the shed", "remember that the bins go out on Monday")
    await console.talk("where are the spare keys?")
    await visit(page, "memory")
    await page.fill("#memory-search", "zoe’s key")
    await expect(page.locator("#memory-list .title")).to_have_text(["Zoë's spare keys are in the shed"])
    await expect(page.locator("#memory-list .links button")).to_have_text(["keys", "spare", "zoë"])


async def test_ordinary_words_find_things_and_make_no_nicknames(serve):
    console = await serve(
        home="""
        devices:
          - {id: light.a, name: Zoë’s Globe, area: Back Bedroom, state: 'off'}
          - {id: light.b, name: Pendant, area: Kitchen, state: 'off'}
          - {id: media_player.c, name: Television, area: Kitchen, state: 'off'}
          - {id: switch.d, name: Plug 3, area: Kitchen, state: 'off'}
          - {id: climate.e, name: Nest, area: Hall, state: heat}
          - {id: sensor.f, name: Bike Battery, state: '40'}
        """,
        area=None,
    )
    finds = {"lights": "ab", "the lamps in the kitchen": "b", "ZOE'S": "a", "telly": "c", "telev": "c", "sockets": "d"}
    finds |= {"heating": "e", "hallway": "e", "batteries": "f"}
    for text, wanted in (finds | {"bed room": "a", "kit": "bcd", "pendants": "b", "oven": "", "?": ""}).items():
        found = (await console.http.get("/api/devices", params={"search": text})).json()["devices"]
        assert "".join(one["id"][-1] for one in found if one["kind"] != "todo") == wanted, text
    refused = {"the lights": 409, "kitchen": 409, "zoe's globe": 409, "off": 400, "everything": 400, "!": 400}
    refused |= {"heating": 409, "timer": 400, "undo": 400, "yes": 400, "here": 400, "volume": 400}
    for name, status in (refused | {"fan": 200, "fairy lights": 200, "bedroom heater": 200}).items():
        assert (await console.http.put("/api/devices/switch.d", json={"nicknames": [name]})).status_code == status, name

    await console.talk("remember that the spare batteries are behind the television", "where are the spare batteries?")
    for text, total in (("battery", 1), ("the telly", 1), ("batt", 1), ("spare wheel", 0)):
        assert (await console.get(f"memories?kind=fact&search={text}"))["total"] == total, text
    for memory in (await console.get("memories"))["memories"]:
        assert set(memory["links"]) <= {"spare", "batteries", "television"}
    await console.talk("remember that the wi-fi box is by the flower pots")
    for text in ("wifi", "flowerpot"):
        assert (await console.get(f"memories?kind=fact&search={text}"))["total"] == 1, text


async def test_a_timer_rings_where_it_was_set_until_it_is_stopped(console, browse, monkeypatch):
    console.app.scheduler.watch.start()
    laptop = await browse(console.address)
    phone = await (await laptop.context.browser.new_context(**PHONE)).new_page()
    await phone.add_init_script(EARS)
    await phone.goto(console.address)
    await expect(phone.locator("#state")).to_have_text("Ready")
    await visit(phone, "timers")
    rows, length, banner = phone.locator("#timer-list"), phone.locator("#timer-length"), phone.locator("#ringing")

    async def start(text, name):
        await length.fill(text)
        await phone.get_by_label("Name of the timer").fill(name)
        await button(phone, "Start").click()
        await expect(length).to_have_value("")

    async def names():
        return [(one["name"], one["state"]) for one in (await console.get("timers"))["timers"]]

    for text, read in (("0:20", "20 seconds"), ("soon", "not a length of time"), ("1h 15", "15 minutes")):
        await length.fill(text)
        await expect(phone.locator("#timer-read")).to_contain_text(read)
    await start("20", "rice")
    await start("1h 15", "stew")
    await expect(rows).to_contain_text("Stew")
    pressed = []
    phone.on("request", lambda request: request.method == "POST" and pressed.append(request.post_data_json))
    await phone.touchscreen.tap(*(spot := await place_on(button(rows, "Cancel Rice"), 0.5)))
    await expect(button(rows, "Undo Rice")).to_be_visible()
    await phone.touchscreen.tap(*spot)
    await phone.evaluate("fetch('icon.svg').then(() => {})")  # so that a second request would have been seen
    assert pressed == [{"action": "cancel"}] and await names() == [("stew", "waiting")]
    await button(rows, "Undo Rice").click()
    await expect(button(rows, "Cancel Rice")).to_be_visible()

    await start("0:01", "eggs")
    await start("1s", "toast")
    await start("1 sec", "tea")
    await visit(phone, "memory")
    await expect(banner).to_contain_text(re.compile("Eggs.*Toast.*Tea"))
    await until(lambda: phone.evaluate("isRinging()"))
    await expect(laptop.locator("#ringing")).to_be_empty()
    await phone.evaluate("socket.close()")
    await until(lambda: phone.evaluate("socket.readyState === 1"))
    await expect(phone.locator("#state")).to_have_text("Ready")
    clock = console.app.scheduler.agenda.clock
    ticks, wall = clock.ticks, clock.wall
    monkeypatch.setattr(clock, "ticks", lambda: ticks() + 600)
    monkeypatch.setattr(clock, "wall", lambda: wall() + 600)
    for _ in range(2):  # the first may have been on its way
        told = await phone.evaluate("import('./link.js').then(({on}) => new Promise((done) => on('ringing', done)))")
    assert len(told["timers"]) == 3
    await button(banner, "Stop Tea").click()
    await expect(banner).not_to_contain_text("Tea")
    await button(banner, "Snooze Eggs").click()
    await expect(banner).not_to_contain_text("Eggs")
    assert (await names())[:2] == [("toast", "ringing"), ("eggs", "waiting")] and await phone.evaluate("isRinging()")
    await visit(laptop, "timers")
    await button(laptop.locator("#timer-list"), "Stop Toast").click()
    await expect(banner).to_be_empty()
    assert not await phone.evaluate("isRinging()")


async def test_a_ring_that_its_page_does_not_sound_goes_to_another_room(console, monkeypatch):
    monkeypatch.setattr(screens, "UNHEARD_FOR_S", 0.1)

    async def page(browser):
        socket, room = await console.socket()
        (await console.http.put(f"/api/rooms/{room}/bell", json={"browser": browser})).raise_for_status()
        return socket, room

    async def ring_in(socket):
        async with asyncio.timeout(60):
            while not (timers := json.loads(await socket.recv()).get("timers")):
                pass
        return timers[0]["name"]

    console.app.scheduler.watch.start()
    (laptop, _), (frozen, room) = await page("thelaptop"), await page("thephone")
    await console.post("call", room, tool="set_timer", args={"seconds": 1, "name": "tea"})
    assert await ring_in(frozen) == await ring_in(laptop) == "tea"
    await frozen.close()
    assert await ring_in((await page("thephone"))[0]) == "tea"
    assert (await console.http.put("/api/rooms/api/bell", json={"browser": "thephone"})).status_code == 400


async def test_bad_requests_are_refused_in_plain_sentences(console):
    for body, said in {
        "{": "The request is not valid JSON. Check its quotes, commas and brackets.",
        "[]": "The request must be a JSON object, in curly brackets.",
        '{"nicknames": ["a", ""]}': "Item 2 of “nicknames” cannot be empty.",
        '{"area": 3, "size": 1}': "“area” must be text. “size” is not something that this request takes.",
    }.items():
        response = await console.http.put("/api/devices/light.desk", content=body)
        assert (response.status_code, response.json()) == (400, {"error": said})
    assert (await console.http.get("/api/timers/length")).json() == {"error": "“text” is missing."}


async def test_every_page_suits_a_thumb_a_keyboard_and_a_screen_reader(console, browse):
    await console.talk("remember that my cousin Ines lives in Porto", "set a casserole timer for an hour")
    await console.talk("add oat milk to the shopping list", "frobnicate the veranda")
    page = await browse(console.address)
    cdp, loading, faults = await page.context.new_cdp_session(page), set(), []
    page.on("request", lambda request: loading.add(request))
    for over in ("requestfinished", "requestfailed"):
        page.on(over, lambda request: loading.discard(request))
    await page.fill("#words", "turn on the desk lamp")
    await page.press("#words", "Enter")
    await expect(page.locator("#turns .reply")).to_be_visible()
    names = await page.evaluate("[...document.querySelectorAll('main > section')].map((one) => one.id)")
    for width in (1280, 390):
        await page.set_viewport_size({"width": width, "height": 780})
        for name in names:
            if await page.locator(f"nav a[href='#{name}']").count():
                await visit(page, name)
            else:
                await page.evaluate("name => location.hash = name", name)
            await page.evaluate("new Promise(requestAnimationFrame)")
            await until(lambda: asyncio.sleep(0, not loading))
            found = await page.evaluate(FAULTS)
            for node in (await cdp.send("Accessibility.getFullAXTree"))["nodes"]:
                if node.get("role", {}).get("value") in CONTROLS and not node.get("name", {}).get("value"):
                    found.append(f"no name: {node['role']['value']}")
            faults += [f"{name} at {width}: {fault}" for fault in found]
    assert faults == []

    await page.press("#more", "Enter")
    assert await page.evaluate(FAULTS) == []
    await page.get_by_role("link", name="Memory").press("Enter")
    await page.get_by_role("button", name="Forget my cousin").press("Enter")
    await button(page, "Forget").press("Enter")
    await expect(page.locator("#memory-list")).to_contain_text("Nothing here")
    await expect(page.locator("#memory:focus-within")).to_be_visible()

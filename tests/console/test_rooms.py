import asyncio
import gc
import json
import sys
import weakref

from websockets.asyncio.client import connect

from tests.support.llm_server import LlmServer, calls, says
from tests.support.speech import voice
from voiceagent.conversation import playback
from voiceagent.frontends.console import outbox


async def until(is_so):
    async with asyncio.timeout(60):
        while not is_so():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def upload(console, name, text):
    await console.http.put(f"/api/documents/{name}", content=text)
    async with asyncio.timeout(60):
        while (await console.get("documents"))["documents"][0]["reading"]:  # noqa: ASYNC110
            await asyncio.sleep(0.05)


async def test_an_approval_counts_only_for_the_question_that_was_shown(console):
    door = (await console.post("call", tool="set_lock", args={"devices": ["lock.front_door"], "locked": False})).json()
    garage = await console.say("open the garage door")
    assert door["awaiting"] == garage["awaiting"] == "confirmation"
    assert (await console.post(f"turns/{door['id']}/confirm", approve=True)).status_code == 409
    assert console.talk.state("cover.garage") == "closed"
    twice = await asyncio.gather(*(console.post(f"turns/{garage['id']}/confirm", approve=True) for _ in range(2)))
    assert sorted(response.status_code for response in twice) == [200, 409]
    assert (console.talk.state("cover.garage"), console.talk.state("lock.front_door")) == ("open", "locked")


async def test_neither_an_edit_nor_an_approval_gets_round_the_pin(serve):
    console = await serve(config='[safety]\npin = "4071"')
    locking = await console.say("lock the front door")
    args = {"devices": ["lock.front_door"], "locked": False}
    asking = (await console.post(f"turns/{locking['id']}/rerun", call=0, args=args)).json()
    again = (await console.post(f"turns/{asking['id']}/confirm", approve=True)).json()
    assert again["awaiting"] == "confirmation" and console.talk.state("lock.front_door") == "locked"
    done = await console.post(f"turns/{again['id']}/confirm", approve=True, pin="4071")
    assert console.talk.state("lock.front_door") == "unlocked" and done.json()["transcript"] == "[PIN]"


async def test_a_pin_that_is_typed_into_a_form_is_hidden(serve):
    home = "devices: [{id: light.lamp_4071, name: Lamp, state: 'off'}]"
    console = await serve(home=home, area=None, config='[safety]\npin = "4071"')
    timer = (await console.post("call", tool="set_timer", args={"seconds": 4071, "name": "code 4071"})).json()
    await console.post(f"turns/{timer['id']}/rerun", call=0, args={"seconds": 60, "name": "pin four oh 7-1"})
    assert [one["name"] for one in (await console.get("timers"))["timers"]] == ["pin [PIN]", "code [PIN]"]
    assert timer["calls"][0]["args"] == {"seconds": 4071, "name": "code [PIN]"}
    await console.http.put(
        "/api/devices/light.lamp_4071", json={"area": "Code 1234", "nicknames": ["pin 4071", "4071"]}
    )
    [lamp] = [one for one in (await console.get("devices"))["devices"] if one["kind"] == "light"]
    assert (lamp["area"], lamp["aliases"]) == ("Code [PIN]", ["pin [PIN]", "4071"])
    assert (await console.post("call", tool="turn_on", args={"devices": [lamp["id"]]})).json()["changes"]
    await console.say("remember that the bins go out on Monday")
    [fact] = (await console.get("memories?kind=fact"))["memories"]
    await console.http.put(f"/api/memories/{fact['id']}", json={"text": "the bin code is 40 71"})
    assert (await console.get("memories?kind=fact"))["memories"][0]["text"] == "the bin code is [PIN]"


async def test_undo_never_reverses_a_later_action_of_the_same_area(serve):
    console = await serve(config='area = "Living Room"')
    turn = await console.say("turn on the desk lamp")
    await console.talk("turn on the hall light")
    assert (await console.post(f"turns/{turn['id']}/undo")).status_code == 409
    assert console.talk.state("light.desk") == console.talk.state("light.hall") == "on"


async def test_a_yes_to_an_undo_never_reverses_what_was_done_meanwhile(serve):
    console = await serve(config='area = "Living Room"')
    await console.say("unlock the front door")
    await console.say("yes")
    for meanwhile, state in (("what time is it", "unlocked"), ("turn on the hall light", "locked")):
        locking = await console.say("lock the front door")
        asking = (await console.post(f"turns/{locking['id']}/undo")).json()
        await console.talk(meanwhile)
        answer = (await console.post(f"turns/{asking['id']}/confirm", approve=True)).json()
        assert console.talk.state("lock.front_door") == state
    assert console.talk.state("light.hall") == "on" and "undid nothing" in answer["reply"]


async def test_the_model_goes_on_from_an_edited_call_and_loses_what_is_dismissed(serve):
    replies = calls(("calculate", {"expression": "6*7"})), says("Forty-two."), says("Tangent."), says("Fifty-six.")
    with LlmServer(*replies) as llm:
        console = await serve(llm=llm.url)
        first, later = await console.say("ponder the great riddle"), await console.say("wander off somewhere")
        edited = (await console.post(f"turns/{first['id']}/rerun", call=0, args={"expression": "8*7"})).json()
        assert edited["reply"] == "Fifty-six." and "56" in llm.requests[-1]["messages"][-1]["content"]
        assert "Tangent" not in json.dumps(llm.requests[-1]["messages"])
        assert (await console.post(f"turns/{later['id']}/rerun", call=0, args={})).status_code == 409
        await console.say("muse a little further")
        seen = json.dumps(llm.requests[-1]["messages"])
        assert "8*7" in seen and "6*7" not in seen and "Tangent" not in seen
        [result] = (await console.get("rooms/api"))["attended"]
        await console.http.delete(f"/api/rooms/api/attended/{result['id']}")
        await console.say("muse once more")
        assert "8*7" not in json.dumps(llm.requests[-1]["messages"])


async def test_a_dismissed_memory_leaves_the_prompt_and_a_forgotten_one_the_screen(serve):
    with LlmServer(says("Very well.")) as llm:
        console = await serve(llm=llm.url)
        await console.say("remember that I am allergic to hazelnuts")
        await console.say("dream up a dessert")
        [memory] = (await console.get("rooms/api"))["attended"]
        assert "hazelnuts" in memory["text"] and "hazelnuts" in llm.requests[-1]["messages"][1]["content"]
        await console.http.delete(f"/api/rooms/api/attended/{memory['id']}")
        await console.say("dream up a dessert without nuts")
        assert "<profile>" not in json.dumps(llm.requests[-1]["messages"][1:])
        await console.talk("forget that I am allergic to hazelnuts")
        assert "hazelnuts" not in json.dumps(await console.get("rooms/api"))


async def test_browsers_have_their_own_conversations_and_a_closed_one_is_released(console):
    (one, one_room), (other, other_room) = await console.socket(), await console.socket()
    await console.say("unlock the front door", one_room)
    await console.say("yes", other_room)
    assert console.talk.state("lock.front_door") == "locked"
    assert json.loads(await other.recv())["room"] == other_room
    session = weakref.ref(console.app.rooms[1].session)
    await one.close()
    await until(lambda: len(console.app.rooms) == 2)
    await until(lambda: (gc.collect(), session())[1] is None)
    assert len(console.app.memory.histories) == 2


async def test_a_stalled_browser_holds_up_no_one_and_is_dropped(console, monkeypatch):
    monkeypatch.setattr(playback, "STALLED_S", 1000)  # so its reply is stuck for the whole test
    monkeypatch.setattr(outbox, "MAX_WAITING_BYTES", 2_000_000)
    console.app._engines._voice = voice()
    (stalled, stalled_room), (lively, lively_room) = await console.socket(), await console.socket(max_queue=None)
    await stalled.send('{"type": "audio", "speaker": true}')
    await until(lambda: console.app.rooms[1].session.is_audible)
    stuck = asyncio.create_task(console.post("say", stalled_room, text="what time is it"))
    while not isinstance(await stalled.recv(), bytes):
        pass
    stalled.transport.pause_reading()

    assert (await console.say("turn on the desk lamp", lively_room))["changes"]
    assert (await console.talk("turn on the hall light")).changes and not stuck.done()
    for _ in range(1000):  # each turn is sent to both browsers, until the kernel's buffers and the outbox are full
        await console.post("call", tool="nothing", args={"padding": "x" * 60_000})
        if stuck.done():
            break
    assert stuck.done() and (await console.get("rooms/" + lively_room))["turns"]
    await until(lambda: len(console.app.rooms) == 3)  # the microphone's, the lively browser's and the API's
    await (await lively.ping())


async def test_timers_are_changed_by_id_and_labels_outlast_a_restart(serve):
    console = await serve()
    for _ in range(3):
        await console.post("call", tool="set_timer", args={"seconds": 600})
    first, second, third = (timer["id"] for timer in (await console.get("timers"))["timers"])
    await console.post(f"timers/{second}", action="cancel")
    assert [timer["id"] for timer in (await console.get("timers"))["timers"]] == [first, third]
    assert (await console.post(f"timers/{second}", action="cancel")).status_code == 404

    for nickname, status in (("hall light", 409), ("anglepoise", 200)):
        labels = {"area": "lounge", "nicknames": [nickname]}
        assert (await console.http.put("/api/devices/light.desk", json=labels)).status_code == status
    lamp = (await serve()).app.home.devices["light.desk"]
    assert (lamp.area, lamp.aliases) == ("Living Room", ("anglepoise",))


async def test_metrics_count_every_room_and_hold_no_words(console):
    await console.talk("turn on the desk lamp")
    await console.say("turn on the shed light")
    lines = (await console.http.get("/metrics")).text.splitlines()
    assert {
        'voiceagent_turns_total{route="command"} 2.0',
        'voiceagent_tool_calls_total{status="failed"} 1.0',
        'voiceagent_stage_seconds_bucket{le="+Inf",stage="route"} 2.0',
        "voiceagent_devices_offline 1.0",
    } <= set(lines)
    assert not any("lamp" in line for line in lines)


async def test_a_request_id_runs_once_unless_it_was_refused(console):
    async def post(path, key, **body):
        return await console.http.post(f"/api/rooms/api/{path}", json=body, headers={"Idempotency-Key": key})

    answers = await asyncio.gather(*(post("call", key, tool="set_timer", args={"seconds": 600}) for key in "aab"))
    first, again, other = (answer.json()["id"] for answer in answers)
    assert first == again != other and len((await console.get("timers"))["timers"]) == 2
    assert (await post(f"turns/{first}/undo", "c")).status_code == 409
    assert (await post(f"turns/{other}/undo", "c")).status_code == 200
    await post("say", "d", text="remember that the spare key is under the urn")
    await console.say("forget that")
    repeated = await post("say", "d", text="remember that the spare key is under the urn")
    assert repeated.status_code == 409 and not await console.app.memory.library.facts()


async def test_an_edit_that_asks_first_counts_once_it_is_approved(console):
    locking = await console.say("lock the front door")
    await console.say("turn on the desk lamp")
    for approve, dropped in ((False, 0), (True, 4)):
        args = {"devices": ["lock.front_door"], "locked": False}
        asking = (await console.post(f"turns/{locking['id']}/rerun", call=0, args=args)).json()
        await console.post(f"turns/{asking['id']}/confirm", approve=approve)
        room = await console.get("rooms/api")
        assert len(room["superseded"]) == dropped and (locking["id"] in room["editable"]) is not approve


async def test_a_tab_takes_over_from_its_old_socket_and_forgets_while_it_is_away(console):
    async def arrive():
        url = f"{console.origin.replace('http', 'ws')}/api/socket?tab=one"
        socket = await connect(url, additional_headers=console.bearer, proxy=None, close_timeout=0.1, max_queue=None)
        return socket, json.loads(await socket.recv())

    old, first = await arrive()
    await console.say("remember that I am allergic to hazelnuts", first["room"])
    await console.say("unlock the front door", first["room"])
    new, second = await arrive()
    await old.wait_closed()
    assert (second["room"], second["resumed"], len(second["rooms"][0]["turns"])) == (first["room"], True, 2)
    await console.say("yes", first["room"])  # the question ended with the old socket
    assert second["rooms"][0]["question"] is None and console.talk.state("lock.front_door") == "locked"
    await new.close()
    await until(lambda: len(console.app.rooms) == 1)
    await console.talk("forget that I am allergic to hazelnuts")
    last, third = await arrive()
    await last.close()
    assert third["rooms"][0]["turns"] == []


async def test_a_document_that_another_process_removes_leaves_every_conversation(serve, tmp_path):
    with LlmServer(says("Every six weeks."), says("Six weeks is no time."), says("Very well.")) as llm:
        console = await serve(llm=llm.url)
        await upload(console, "softener.txt", "The softener needs new salt every six weeks.")
        await console.say("turn on the desk lamp")
        for words in ("how often does the softener need salt?", "muse a little further", "say that again"):
            assert "six weeks" in (await console.say(words))["reply"].lower()
        (tmp_path / "empty.toml").touch()
        options = ["--config", tmp_path / "empty.toml", "--data-dir", console.app.config.data_dir]
        command = [sys.executable, "-m", "voiceagent", "docs", "remove", "softener.txt", *options]
        assert await (await asyncio.create_subprocess_exec(*command)).wait() == 0
        assert "six weeks" not in (await console.say("say that again"))["reply"].lower()
        await console.say("muse once more")
        for seen in (llm.requests[-1]["messages"], await console.get("rooms/api")):
            assert "six weeks" not in json.dumps(seen).lower() and "desk lamp" in json.dumps(seen)

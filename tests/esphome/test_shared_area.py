"""Two devices in one area."""

from tests.support.esphome_device import Device, until
from tests.support.speech import recogniser, voice
from voiceagent.app import open_app
from voiceagent.cli.rooms import wyoming_front_ends
from voiceagent.core.config import load_config


async def test_a_timer_counts_down_and_rings_on_the_device_that_was_asked(tmp_path):
    one, other = Device(), Device()
    async with one, other:
        rooms = [f'[[rooms]]\narea = "Kitchen"\nesphome = "{device.address}"\n' for device in (one, other)]
        (tmp_path / "config.toml").write_text("".join(rooms), "utf-8")
        settings = {"data_dir": tmp_path, "llm.server": "off", "store.keyring": False}
        settings |= {f"deadlines_ms.{stage}": 60_000 for stage in ("route", "tools", "first_sound")}
        async with open_app(load_config(tmp_path / "config.toml", settings)) as app:
            app._engines._recogniser, app._engines._voice = recogniser(), voice()
            agenda, watch = app.scheduler.agenda, app.scheduler.watch
            async with wyoming_front_ends(app):
                app.start_alerts()
                await until(lambda: sum(room.session.is_audible for room in app.rooms) == 2)
                last = app.rooms[-1].session
                asked, spare = (one, other) if watch.ringer_of(last).device_id.endswith(one.address) else (other, one)
                await last.answer("set a timer for ten minutes")
                await until(lambda: asked.timers)
                await agenda.change(lambda entries: vars(entries[0]).update(boot="", ends=agenda.clock.wall(), since=0))
                await until(lambda: "FINISHED" in asked.timer_events)
                assert not spare.timer_events

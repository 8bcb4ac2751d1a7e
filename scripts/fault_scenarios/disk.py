"""A disk that fills: a tmpfs that only this scenario sees or, where none can be mounted, a limit on files' size."""

import resource
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from time import sleep

from scripts.fault_scenarios.agent import Agent, Snapshot, in_own_mounts
from tests.support.room import running

SIZE = 8 * 2**20
REFUSALS = ("can't use my storage", "couldn't use my memory", "didn't go through")
PROMISES = [  # a request, the question that shows whether it was kept, and the sign of that
    ("bean timer for 5 minutes", "what's scheduled?", "bean"),
    ("remember that my bike is green", "what colour is my bike?", "green"),
    ("add figs to the to-do list", "what's on the to-do list?", "figs"),
]


class SmallDisk:
    def __init__(self, scene: Snapshot) -> None:
        self._scene = scene
        scene.data.mkdir()
        mount = in_own_mounts(f'mount -t tmpfs -o size={SIZE} small "$0" && echo mounted && exec cat', scene.data)
        holder = scene.enter_context(running(mount, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        self.is_mounted = bool(holder.stdout.readline())
        self._enter = ["nsenter", f"--target={holder.pid}", "--mount", f"--wd={Path.cwd()}"]
        if Path(f"/proc/{holder.pid}/ns/user").resolve().name != Path("/proc/self/ns/user").resolve().name:
            self._enter += ["--user", "--preserve-credentials"]
        self._filler = Path(f"/proc/{holder.pid}/root{scene.data}/filler")
        self._is_full = False

    def start(self, *arguments: str) -> Agent:
        limit = ["prlimit", "--fsize=0:"] if self._is_full else []
        self._agent = self._scene.start(*arguments, prefix=self._enter if self.is_mounted else limit)
        return self._agent

    def set_full(self, is_full: bool) -> None:
        self._scene.note(f"the disk {'is full' if is_full else 'has room'}")
        self._is_full = is_full
        if not self.is_mounted:
            if self._agent.process.poll() is None:
                limit = 0 if is_full else resource.RLIM_INFINITY
                resource.prlimit(self._agent.process.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
        elif is_full:
            assert shutil.disk_usage(self._filler.parent).total == SIZE
            with suppress(OSError):
                self._filler.write_bytes(bytes(SIZE))
        else:
            self._filler.unlink()


def fills(scene: Snapshot) -> str:
    disk = SmallDisk(scene)
    agent = disk.start("chat")
    agent.ask("remember that my locker number is 41", "41")
    agent.ask("add oats to the to-do list", "oats")
    agent.ask("wake me at 7 every day", "every day")
    agent.ask("turn on the floor lamp in 6 seconds", "I'll turn on")
    agent.ask("egg timer for 7 seconds", "timer set")
    disk.set_full(True)
    replies = {sign: agent.ask(request)["reply"] for request, _, sign in PROMISES}
    refused = {sign for sign, reply in replies.items() if any(words in reply for words in REFUSALS)}
    assert refused, "the disk did not fill"
    agent.ask("turn on the hall light", "is on")
    agent.ask("undo that", "off")
    agent.ask("what is my locker number?", "41")
    agent.announces("egg timer is done")
    agent.ask("is the floor lamp on?", "is on")
    agent.ask("stop the timer", "Stopped")
    disk.set_full(False)
    agent.ask("rice timer for 20 minutes", "timer set")
    agent.ask("turn on the desk lamp", "is on")
    agent.kill()
    assert not agent.announcements, f"it announced {agent.announcements}"

    agent = disk.start("chat")
    agent.ask("what is my locker number?", "41")
    agent.ask("what's on the to-do list?", "oats")
    assert "every day" in agent.ask("what's scheduled?", "rice timer")["reply"]
    for request, question, sign in PROMISES:
        assert (sign in agent.ask(question)["reply"]) != (sign in refused), f"the answer to {request!r} was untrue"
    sleep(2)
    assert agent.finish() == 0 and not agent.announcements, "something rang or ran a second time"
    how = "a tmpfs" if disk.is_mounted else "a limit on files' size"
    return f"It refused what it could not keep, and still rang and acted, once. Nothing was lost ({how})."


def full_at_start(scene: Snapshot) -> str:
    disk = SmallDisk(scene)
    agent = disk.start("ask", "rice timer for 20 minutes")
    agent.answer("timer set")
    agent.finish()
    disk.set_full(True)
    agent = disk.start("chat")
    assert agent.finish() == 1 and "free space" in agent.log
    disk.set_full(False)
    disk.start("ask", "what's scheduled?").answer("rice timer")
    return "It named the cause and stopped. With room again, nothing was lost."


def output_has_no_room(scene: Snapshot) -> str:
    agent = scene.start("chat", prefix=["sh", "-c", 'exec "$@" >/dev/full', "sh"])
    for line in ("turn on the hall light", "turn off the hall light", "rice timer for 20 minutes"):
        agent.type(line)
    assert agent.finish() == 0 and "No space" in agent.log, "it did not say why there is no output"
    scene.start("ask", "what's scheduled?").answer("rice timer")
    return "It said that its output is lost, and carried on."


SCENARIOS = {"disk-fills": fills, "disk-full-at-start": full_at_start, "disk-full-of-output": output_has_no_room}

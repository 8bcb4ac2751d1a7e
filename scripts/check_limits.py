"""Gives the command line input beyond each limit in docs/reference/limits.md, under a cap on memory. Linux only.

    python scripts/check_limits.py [PART OF A CASE'S NAME ...]

Prints each case's processor time, peak memory and message. Ends with status 1 if one lacks the message that it
should have. The MQTT cases start a Mosquitto of their own, and are left out if there is none.
"""

import io
import os
import resource
import subprocess
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

import docx
from paho.mqtt import publish

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.mosquitto import MOSQUITTO, PLUG, Devices, Mosquitto, zigbee_device

CAP_MB = 800  # for each process
MB = 1_000_000
Content = Callable[[], str | bytes | Iterable[bytes]] | int  # a number is a file of that many zero bytes


@dataclass(frozen=True)
class Case:
    name: str  # of its file, which is also standard input
    command: str
    content: Content
    message: str


def word(part: str, start: bytes, filler: bytes, megabytes: int, *, claims: int | None = None) -> bytes:
    """A Word file with one part replaced. `claims` is a false size for that part."""
    docx.Document().save(empty := io.BytesIO())
    with zipfile.ZipFile(empty) as source, zipfile.ZipFile(made := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as target:
        for name in set(source.namelist()) - {part}:
            target.writestr(name, source.read(name))
        with target.open(part, "w", force_zip64=True) as file:
            file.write(source.read(part).partition(b"<w:body>")[0] + b"<w:body>" + start)
            file.writelines(repeat(filler * (MB // len(filler)), megabytes))
            file.write(b"</w:body></w:document>")
        target.getinfo(part).file_size = claims or target.getinfo(part).file_size
    return made.getvalue()


def pdf_of_a_gigabyte() -> bytes:
    packer = zlib.compressobj()
    page = b"".join([*map(packer.compress, repeat(b" " * MB, 1000)), packer.flush()])
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream endobj\ntrailer<</Root 1 0 R>>"
    ) % (len(page), page)


def wav(rate: int, megabytes: int) -> Iterator[bytes]:
    numbers = ((16, 4), (1, 2), (1, 2), (rate, 4), (rate * 2, 4), (2, 2), (16, 2))
    layout = b"".join(value.to_bytes(size, "little") for value, size in numbers)
    yield b"RIFF\xff\xff\xff\xffWAVEfmt " + layout + b"data\xff\xff\xff\xff"
    yield from repeat(bytes(MB), megabytes)


def aliases(step: str) -> str:
    return "a0: &a0 {k: v}\n" + "".join(f"a{n + 1}: &a{n + 1} {step.replace('*', f'*a{n}')}\n" for n in range(60))


CONFIG, HOME, IMPORT, ADD = "devices --config {}", "devices --home {}", "memory import {}", "docs add {}"
BODY, COSTLY = "word/document.xml", "over 700 MB of memory"
MEMORY = '{"id": %d, "kind": "fact", "text": "a", "time": "2026-01-01"}\n'
WIDE_CELL = b'<w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan w:val="2000000000"/></w:tcPr><w:p/></w:tc></w:tr></w:tbl>'
CASES = [
    Case("line-of-2-GB.txt", "chat", 2000 * MB, "under 2000 characters"),
    Case("padded-line.txt", "chat", lambda: "turn on the lights" + " " * 20_000 + "tomorrow", "under 2000 characters"),
    Case("endless-config", CONFIG.format("/dev/zero"), 0, "limit is 2 MB"),
    Case("nested.toml", CONFIG, lambda: "a = " + "[" * 90_000, "nested too deeply"),
    Case("dotted.toml", CONFIG, lambda: "a." * 90_000 + "a = 1", "nested too deeply"),
    Case("many-keys.toml", CONFIG, lambda: "".join(f"k{n}=1\n" for n in range(200_000)), "50,000 values"),
    Case("endless-home", HOME.format("/dev/zero"), 0, "limit is 2 MB"),
    Case("nested.yaml", HOME, lambda: "[" * MB, "nested more than"),
    Case("many-values.yaml", HOME, lambda: "[" + "a," * 900_000 + "]", "200,000 values"),
    Case("aliases.yaml", HOME, lambda: aliases("[*, *]"), "200,000 values"),
    Case("merges.yaml", HOME, lambda: aliases("{<<: [*, *]}"), "200,000 values"),
    Case("endless-import", IMPORT.format("/dev/zero"), 0, "limit is 50 MB"),
    Case("nested.jsonl", IMPORT, lambda: '{"a":' * 9 * MB, "nested too deeply"),
    Case("wide.jsonl", IMPORT, lambda: '{"😀": [' + "[]," * 16 * MB + "[]]}", "500,000 characters"),
    Case("many.jsonl", IMPORT, lambda: "".join(MEMORY % n for n in range(700_000)), "200,000 memories"),
    Case("endless-document", ADD.format("/dev/zero"), 0, "no such file"),
    Case("huge.txt", ADD, 50_000 * MB, "over 20 MB"),
    Case("huge-cell.csv", ADD, lambda: "a,b\n1," + "x" * 19 * MB, "cell of over"),
    Case("many-rows.csv", ADD, lambda: "a,b\n" + "1,2\n" * 4 * MB, "100,000 rows"),
    Case("nested.html", ADD, lambda: "<div>" * MB, "nested too deeply"),
    Case("many-items.md", ADD, lambda: "- a\n" * 2 * MB, COSTLY),
    Case("unpacks-to-2-GB.docx", ADD, lambda: word(BODY, b"", b" ", 2000), "unpacks to over"),
    Case("hides-1-GB.docx", ADD, lambda: word(BODY, b"", b" ", 1000, claims=1000), COSTLY),
    Case("wide-cell.docx", ADD, lambda: word(BODY, WIDE_CELL, b" ", 0), COSTLY),
    Case("unpacks-to-1-GB.pdf", ADD, pdf_of_a_gigabyte, COSTLY),
    Case("endless-recording", "ask @/dev/zero", 0, "is not a file"),
    Case("an-hour.wav", "ask @{}", lambda: wav(16_000, 120), "longer than 10 minutes"),
    Case("1-hertz.wav", "ask @{}", lambda: wav(1, 10), "longer than 10 minutes"),
    Case("huge.mp3", "ask @{}", 50_000 * MB, "larger than 200 MB"),
    Case("no-sound.mp3", "ask @{}", 199 * MB, "no-sound.mp3 is"),
    Case("mqtt-state", "devices --mqtt {broker}", 30 * MB, "ignored"),
    Case("mqtt-state-withheld", "devices --mqtt {broker}", 250 * MB, "unknown"),
]


@contextmanager
def broker_for(case: Case, path: Path) -> Iterator[str]:
    if "{broker}" not in case.command:
        yield ""
        return
    with Mosquitto(path.parent) as broker:
        with Devices(broker) as devices:
            devices.zigbee(zigbee_device(1, "Plug", PLUG))
        apart(lambda: publish.single("zigbee2mqtt/Plug", path.read_bytes(), 1, True, "127.0.0.1", broker.port))
        yield broker.url


def apart(work: Callable[[], object]) -> None:
    """In another process, or the memory that it takes would count towards the command's peak."""
    if (worker := os.fork()) == 0:
        try:
            work()
        finally:
            os._exit(0)
    os.waitpid(worker, 0)


def write(path: Path, content: Content) -> None:
    with path.open("wb") as file:
        if isinstance(content, int):
            file.truncate(content)
        else:
            made = content()
            file.writelines([made.encode()] if isinstance(made, str) else [made] if isinstance(made, bytes) else made)


def check(case: Case, folder: Path) -> bool:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (CAP_MB * MB, CAP_MB * MB))
        resource.setrlimit(resource.RLIMIT_CPU, (300, 300))

    path = folder / case.name
    apart(lambda: write(path, case.content))
    (folder / "config.toml").write_text("store.keyring = false")
    with broker_for(case, path) as broker, path.open("rb") as stdin:
        words = [word.format(path, broker=broker) for word in case.command.split()]
        words += [] if "--config" in words else ["--config", str(folder / "config.toml")]
        command = [sys.executable, "-m", "voiceagent", *words, "--llm", "off", "--data-dir", str(folder / "data")]
        child = subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, preexec_fn=cap)
        assert child.stdout
        output = child.stdout.read().decode().replace(f"{folder}/", "")
        usage = os.wait4(child.pid, 0)[2]
    said = next((line for line in output.splitlines() if case.message in line), None)
    shown = said[-110:] if said else f"FAILED: {output[-300:]!r}"
    print(
        f"{case.name:21} {usage.ru_utime + usage.ru_stime:5.1f} s {usage.ru_maxrss // 1000:4} MB  {shown}", flush=True
    )
    return said is not None


def main() -> None:
    passed = True
    for case in CASES:
        if any(part in case.name for part in sys.argv[1:] or [""]) and (MOSQUITTO or "{broker}" not in case.command):
            with tempfile.TemporaryDirectory() as folder:
                passed &= check(case, Path(folder))
    sys.exit(not passed)


if __name__ == "__main__":
    main()

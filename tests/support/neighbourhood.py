"""Runs in new network and mount namespaces: announces services, and answers the real `init` on a terminal.

The input is JSON: `services`, `hosts` (the text of /etc/hosts), `config`, and `dialogue`: [prompt, answer] pairs.
With `piped`, that text is typed instead. The output is JSON: the `screen`, how many `questions` were multicast,
and what each port `received`. With the argument `try`, it only makes the network.
"""

import asyncio
import json
import os
import pty
import socket
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial

IP = "192.0.2.7"
SATELLITE_PORT = 10700
COMMAND = ["unshare", "--map-root-user", "--net", "--mount", sys.executable, "-P", __file__]


def isolate(hosts):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("The namespace has more than a loopback interface.")
    links = f"link add name near type veth peer name far\naddress add {IP}/24 dev near\n"
    links += "".join(f"link set {name} up\n" for name in ("lo", "near", "far"))
    env = {"PATH": f"{os.environ['PATH']}:/usr/sbin"}
    subprocess.run(["ip", "-batch", "-"], input=links, text=True, check=True, env=env)
    # Or a look-up could leave through the Unix socket of a resolver outside.
    for path, text in {"/etc/hosts": hosts, "/etc/nsswitch.conf": "hosts: files\n"}.items():
        with tempfile.NamedTemporaryFile("w") as file:
            print(text, file=file, flush=True)
            subprocess.run(["mount", "--bind", file.name, path], check=True)
    if os.path.isdir("/run/nscd"):
        subprocess.run(["mount", "-t", "tmpfs", "none", "/run/nscd"], check=True)


def converse(command, dialogue):
    ours, theirs = pty.openpty()
    child = subprocess.Popen(["setsid", "--ctty", *command], stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    screen, answered = b"", 0
    try:
        while data := os.read(ours, 4096):
            screen += data
            if screen.endswith(b"]: "):
                if not dialogue or dialogue[0][0].encode() not in screen[answered:]:
                    break
                os.write(ours, dialogue.pop(0)[1].encode() + b"\n")
                answered = len(screen)
    except OSError:
        pass  # it has ended
    child.kill()
    child.wait()
    return screen.decode()


async def main(plan):
    from zeroconf import DNSIncoming, ServiceInfo
    from zeroconf.asyncio import AsyncZeroconf

    received, questions = defaultdict(str), []

    async def serve(port, reader, writer):
        received[port] += (await reader.read(4096)).decode(errors="replace")
        if port == SATELLITE_PORT:
            writer.write(b'{"type": "info", "data": {"satellite": {"name": "one"}}}\n')
        writer.close()

    class Counter(asyncio.DatagramProtocol):
        def datagram_received(self, data, _):
            questions.extend(DNSIncoming(data).questions)

    mdns = AsyncZeroconf([IP])
    for kind, name, host, port, txt in plan["services"]:
        service = f"_{kind}._tcp.local."
        info = ServiceInfo(service, f"x.{service}", port, properties=txt, server=f"{host}.", parsed_addresses=[IP])
        info.name = f"{name}.{service}"  # past the library's checks, as a faulty device would be
        mdns.zeroconf.registry.async_add(info)
    for port in {service[3] for service in plan["services"]}:
        await asyncio.start_server(partial(serve, port), IP, port)
    ear = socket.socket(type=socket.SOCK_DGRAM)
    ear.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    ear.bind(("224.0.0.251", 5353))
    await asyncio.get_running_loop().create_datagram_endpoint(Counter, sock=ear)

    command = [sys.executable, "-m", "voiceagent", "init", "--config", plan["config"]]
    if "piped" in plan:
        screen = await asyncio.to_thread(subprocess.check_output, command, input=plan["piped"], text=True)
    else:
        screen = await asyncio.to_thread(converse, command, plan["dialogue"])
    print(json.dumps({"screen": screen, "questions": len(questions), "received": received}))


if __name__ == "__main__":
    if sys.argv[1:] == ["try"]:
        isolate("")
    else:
        plan = json.load(sys.stdin)
        isolate(plan["hosts"])
        asyncio.run(main(plan))

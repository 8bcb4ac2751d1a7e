"""A real Mosquitto on loopback, and simulated devices to put on it."""

import asyncio
import getpass
import json
import os
import shutil
import socket
import subprocess
import threading
import time

import paho.mqtt.client as paho

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/local/sbin:/opt/homebrew/sbin")


class Mosquitto:
    def __init__(self, folder, settings="allow_anonymous true"):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._config = folder / f"mosquitto-{self.port}.conf"
        self._config.write_text(f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\n{settings}\n")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.process = subprocess.Popen([MOSQUITTO, "-c", self._config], stderr=subprocess.DEVNULL)
        for _ in range(6000):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.01)
        raise RuntimeError("Mosquitto did not start")

    def stop(self):
        self.process.kill()
        self.process.wait()


class Devices:
    """One client that plays every device. Like real ones, it reconnects and announces itself again."""

    def __init__(self, broker):
        self.heard = []  # every message that a device listens to
        self.answers = {}  # topic: function of the payload
        self.states = {}  # of Zigbee devices, by name
        self._members = {}
        self._retained = {}
        self._ready = threading.Event()
        self._client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        self._client.reconnect_delay_set(0.1, 0.2)
        self._client.on_connect = self._on_connect
        self._client.on_subscribe = lambda *_: self._ready.set()
        self._client.on_message = self._on_message
        self._client.connect("127.0.0.1", broker.port)

    def __enter__(self):
        self._client.loop_start()
        assert self._ready.wait(60)
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, topic, payload, retain=False):
        payload = payload if isinstance(payload, str | bytes) else json.dumps(payload)
        if retain:
            self._retained[topic] = payload
        return self._client.publish(topic, payload, qos=int(retain), retain=retain)

    def retain(self, topic, payload):
        self.publish(topic, payload, retain=True).wait_for_publish(60)

    def sent_to(self, topic):
        return [message.payload.decode() for message in self.heard if message.topic == topic]

    async def catch_up(self):
        """Until the broker has the answers to all that has been heard. The second mark follows the last answer."""
        for _ in range(2):
            marks = len(self.sent_to("mark"))
            self.publish("mark", "x")
            await until(lambda marks=marks: len(self.sent_to("mark")) > marks)

    def relay(self, command_topic, state_topic, answer=lambda payload: payload):
        self.answers[command_topic] = lambda payload: self.publish(state_topic, answer(payload))

    def zigbee(self, *devices, groups=(), **states):
        """Be Zigbee2MQTT, whose messages hold every value that it knows."""
        for device in (*devices, *groups):
            name = device["friendly_name"]
            self.states.setdefault(name, {}).update(states.get(name, {}))
            self.answers[f"zigbee2mqtt/{name}/set"] = lambda payload, name=name: self.report(name, json.loads(payload))
            self.answers[f"zigbee2mqtt/{name}/get"] = lambda _, name=name: self.report(name, {})
        names = {device["ieee_address"]: device["friendly_name"] for device in devices}
        self._members = {g["friendly_name"]: [names[m["ieee_address"]] for m in g["members"]] for g in groups}
        self.retain("zigbee2mqtt/bridge/groups", list(groups))
        self.retain("zigbee2mqtt/bridge/devices", list(devices))

    def report(self, name, values):
        for one in (*self._members.get(name, ()), name):
            self.states[one] |= values
            self.publish(f"zigbee2mqtt/{one}", self.states[one])

    def _on_connect(self, client, *_):
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.subscribe("#")
        for topic, payload in list(self._retained.items()):
            client.publish(topic, payload, retain=True)
        for name in list(self.states):  # as Zigbee2MQTT does, for whoever asked while it was away
            self.report(name, {})

    def _on_message(self, client, _data, message):
        if hasattr(socket, "TCP_QUICKACK"):  # or one device's messages would delay the next device's by 40 ms
            client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        self.heard.append(message)
        if answer := self.answers.get(message.topic):
            answer(message.payload.decode())


def feature(name, key=None, access=7, **more):
    return {"name": name, "property": key or name, "access": access, **more}


def expose(kind, *features, **more):
    return {"type": kind, "features": list(features), **more}


def zigbee_device(number, name, *exposes, **more):
    return {"ieee_address": f"0x{number:016x}", "friendly_name": name, "definition": {"exposes": list(exposes)}, **more}


PLUG = expose("switch", feature("state", value_on="ON", value_off="OFF"))
BULB = expose(
    "light",
    feature("state", value_on="ON", value_off="OFF"),
    feature("brightness", value_max=254),
    feature("color_temp", value_min=153, value_max=454),
    feature("color_xy", "color", features=[feature("x"), feature("y")]),
)


async def until(condition, seconds=60):
    async with asyncio.timeout(seconds):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)

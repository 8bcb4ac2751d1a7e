"""Finds Home Assistant, MQTT brokers and voice devices on the local network, by mDNS.

Anyone on the network can announce anything. So nothing here connects to what it finds, and a caller must show an
address, and have it chosen, before it sends anything there.
"""

import asyncio
import re
import socket
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network
from typing import Literal

from voiceagent.core.background import in_background
from voiceagent.core.errors import UserError

Kind = Literal["home_assistant", "mqtt", "esphome", "satellite"]  # as the config calls them
SERVICES: dict[str, Kind] = {
    "_home-assistant._tcp.local.": "home_assistant",
    "_secure-mqtt._tcp.local.": "mqtt",
    "_mqtt._tcp.local.": "mqtt",
    "_esphomelib._tcp.local.": "esphome",
    "_wyoming._tcp.local.": "satellite",
}
SEARCH_S = 2.5  # long enough to ask twice
RESOLVE_S = 2
MAX_HEARD = 256  # of each service
MAX_OFFERED = 24  # of each service
MAX_NAME = 48

_LOCAL_NAME = re.compile(r"[a-z0-9_][a-z0-9_-]{0,62}\.local")
_SITE = re.compile(r"(https?)://([a-z0-9][a-z0-9.-]{0,99})(:[1-9][0-9]{0,4})?/?")
# ESPHome does not announce what a node can do, so these are read from its names and its chip.
_VOICE = re.compile(r"voice|satellite|respeaker|s3.?box|atom.?echo", re.IGNORECASE)
_NO_MICROPHONE = ("ESP8266", "BK72", "RTL87", "LN882")
_CONTAINERS = IPv4Network("172.16.0.0/12")


@dataclass(frozen=True)
class Found:
    kind: Kind
    name: str  # short and printable, but still a stranger's text
    address: str  # as the config takes it: a server's URL, or a device's HOST:PORT
    ip: str
    local_name: str = ""  # may stand in for `ip` in the address: see `address_by_name`
    is_voice: bool = False  # if not, a device may still be one
    needs_key: bool = False


async def find_nearby(seconds: float = SEARCH_S) -> list[Found]:
    """Sends multicast questions and nothing else. Call it only when someone has asked for that."""
    from zeroconf import BadTypeInNameException, DNSQuestionType
    from zeroconf.asyncio import AsyncServiceBrowser, AsyncServiceInfo, AsyncZeroconf

    heard: dict[str, dict[str, AsyncServiceInfo]] = {service: {} for service in SERVICES}
    requests: list[asyncio.Task[bool]] = []
    by_multicast = DNSQuestionType.QM  # a unicast answer may go to another program on port 5353, such as Avahi

    def note(service_type: str, name: str, **_: object) -> None:
        known = heard[service_type]
        if name not in known and len(known) < MAX_HEARD:
            with suppress(BadTypeInNameException):
                known[name] = info = AsyncServiceInfo(service_type, name)
                requests.append(asyncio.create_task(info.async_request(mdns.zeroconf, seconds * 1000, by_multicast)))

    try:
        mdns = AsyncZeroconf()
    except (OSError, RuntimeError) as error:
        raise UserError(f"Cannot search the network ({error}). Check that this machine is on it.") from None
    async with mdns:
        try:
            async with AsyncServiceBrowser(mdns.zeroconf, list(SERVICES), [note], question_type=by_multicast):
                await asyncio.sleep(seconds)
        finally:
            for request in requests:
                request.cancel()
            await asyncio.gather(*requests, return_exceptions=True)

    offered: list[Found] = []
    for service, infos in heard.items():
        read = (
            read_announcement(service, name, one.server or "", one.port, one.parsed_addresses(), one.decoded_properties)
            for name, one in infos.items()
        )
        found = sorted(filter(None, read), key=lambda one: (not one.is_voice, one.name.casefold(), one.address))
        offered += found[:MAX_OFFERED]
    return offered


def read_announcement(
    service: str, instance: str, host: str, port: int | None, ips: Sequence[str], txt: Mapping[str, str | None]
) -> Found | None:
    """None if it is of no use. The address is built from checked parts: no login, path or look-alike letter."""
    ip = _best_ip(ips)
    if not ip or not port:
        return None
    kind, instance = SERVICES[service], instance.removesuffix(f".{service}")
    name = _tidy(txt.get("friendly_name") or txt.get("location_name") or "") or _tidy(instance) or ip
    host = _if_local(host.lower().removesuffix("."))
    if kind == "home_assistant":
        site = _SITE.fullmatch((txt.get("internal_url") or "").lower())
        if site and site[1] == "https":  # its certificate is for that name
            return Found(kind, name, site[0].rstrip("/"), ip)
        return Found(kind, name, f"http://{ip}:{port}", ip, (site and _if_local(site[2])) or host)
    if kind == "mqtt":
        return Found(kind, name, f"{'mqtts' if service.startswith('_secure') else 'mqtt'}://{ip}:{port}", ip, host)
    if kind == "satellite":  # or a speech server: Wyoming announces both alike
        return Found(kind, name, f"{ip}:{port}", ip, host)
    platform = (txt.get("platform") or "").upper()
    if platform.startswith(_NO_MICROPHONE):
        return None
    names = " ".join([instance, name, *(txt.get(key) or "" for key in ("project_name", "package_import_url", "board"))])
    is_voice = platform == "HOST" or bool(_VOICE.search(names))  # linux-voice-assistant says HOST
    # ESPHome's client looks up .local names by itself, so they work whatever the system's resolver can do.
    return Found(kind, name, f"{host or ip}:{port}", ip, is_voice=is_voice, needs_key=bool(txt.get("api_encryption")))


async def address_by_name(found: Found) -> str | None:
    """An address that outlasts a DHCP lease, if this machine finds the same host by its name.

    The system may ask a DNS server, so this is for something that has been chosen.
    """
    if found.local_name:
        with suppress(OSError):  # a timeout too
            async with asyncio.timeout(RESOLVE_S):
                if await in_background(lambda: socket.gethostbyname(found.local_name)) == found.ip:
                    return found.address.replace(found.ip, found.local_name)
    return None


def _best_ip(announced: Sequence[str]) -> str:
    """Never one that leads back to this machine. A host may also announce its containers' bridge, so that is last."""
    ips = [IPv4Address(ip) for ip in announced if ":" not in ip]
    ips = [ip for ip in ips if not (ip.is_loopback or ip.is_link_local or ip.is_multicast or ip.is_unspecified)]
    return str(min(ips, key=lambda ip: (ip in _CONTAINERS, ip), default=""))


def _if_local(host: str) -> str:
    return host if _LOCAL_NAME.fullmatch(host) else ""


def _tidy(name: str) -> str:
    return " ".join("".join(filter(str.isprintable, name)).split())[:MAX_NAME].rstrip()

"""Endpoints for the settings, and for setting up."""

import asyncio
import re
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import asdict
from ipaddress import IPv4Address, IPv4Network

from fastapi import APIRouter, Request

from voiceagent.actions.pin import LOCKOUT_S, Pin
from voiceagent.core.audio import to_pcm
from voiceagent.core.background import in_background
from voiceagent.core.config import Config, HomeAssistantConfig
from voiceagent.core.config.mqtt import MqttConfig
from voiceagent.core.errors import UserError
from voiceagent.core.language import Language
from voiceagent.frontends.console.access import is_loopback, read_token
from voiceagent.frontends.console.endpoint import AppHub, JsonRoute
from voiceagent.frontends.console.hub import Hub
from voiceagent.frontends.console.launch import CheckName, Launch
from voiceagent.frontends.console.outbox import Json
from voiceagent.frontends.console.parts import Refused
from voiceagent.frontends.console.settings_edit import Draft, Edit, draft
from voiceagent.frontends.console.settings_guards import at_field, why_it_needs_the_pin
from voiceagent.frontends.console.settings_view import settings_view
from voiceagent.home import nearby

router = APIRouter(route_class=JsonRoute)
_CONTAINERS = IPv4Network("172.16.0.0/12")


@router.get("/api/settings")
async def read_settings(request: Request) -> Json:
    """The settings that the console can change, with no secrets, and the choices for them."""
    file = _launch(request).file
    return await in_background(lambda: settings_view(file))


@router.get("/api/settings/status")
async def settings_status(request: Request) -> Json:
    """A change has ended once `launch` differs and is `settled`. With a `problem`, it was taken back."""
    launch = _launch(request)
    return {"launch": launch.id, "settled": launch.is_settled, "problem": launch.problem}


@router.patch("/api/settings")
async def change_settings(request: Request, hub: AppHub, body: Edit) -> Json:
    """Write the config file, and restart. A 403 asks for the PIN. A fault in one field begins with its key."""
    async with _alone(request) as launch:
        new = await _draft(launch, hub, body)
        # Even where the new PIN is the old one, or "nothing has changed" would confirm a guess.
        why = "Changing or removing the PIN" if "safety.pin" in body.values else None
        if why := why or why_it_needs_the_pin(new.before, new.after):
            await _check_pin(hub, new.before, body.pin, why)
        if new.is_a_change:
            await launch.restart_with(new.text)
        return {"restarting": new.is_a_change, "launch": launch.id}


@router.post("/api/settings/tests/{check}")
async def try_settings(request: Request, hub: AppHub, check: CheckName, body: Edit) -> Json:
    """Run one of the doctor's checks on the settings as an edit would leave them. Nothing is written."""
    async with _alone(request) as launch:
        new = await _draft(launch, hub, body)
        config = new.after
        # What is new is judged alone. The room is chosen once the home is known.
        only: Json = {"area": None}
        if config.llm.server != new.before.llm.server:  # a test needs no PIN, and this may hold a key
            only["llm"] = config.llm.model_copy(update={"extra_body": {}})
        if check == "rooms" and body.add_room:
            only["rooms"] = config.rooms[-1:]
        if check == "calendars" and body.add_calendar:
            only |= {"calendars": config.calendars[-1:], "home_assistant": HomeAssistantConfig(), "mqtt": MqttConfig()}
        is_well, found = await launch.examine(check, config.model_copy(update=only))
        return {"ok": is_well, "text": re.sub(r"\[(?:Errno|WinError) -?\d+\] ", "", found)}


@router.post("/api/settings/sample")
async def sample_voice(request: Request, hub: AppHub, body: Edit) -> Json:
    """A sentence in the voice that an edit would give, which is fetched if need be: 16-bit mono, in Base64."""
    async with _alone(request) as launch:
        config = (await _draft(launch, hub, body)).after
        try:
            return await _sample(config)
        except UserError as error:
            raise at_field("voice.name", str(error), 503) from None


@router.post("/api/settings/nearby")
async def search_nearby(request: Request) -> Json:
    """Ask the local network, by mDNS, for Home Assistant, brokers and voice devices. It connects to none of them."""
    async with _alone(request):
        return {"found": [asdict(one) for one in await nearby.find_nearby()]}


@router.get("/api/settings/phone")
async def phone_address(request: Request, hub: AppHub) -> Json:
    """The address for a phone, with the token, and the rows of its QR code. It works once the console `is_open`."""
    config, host = hub.parts.config, request.url.hostname or "localhost"

    def describe() -> Json:
        import segno

        reachable = _own_address(config.console.host) if is_loopback(host) else f"[{host}]" if ":" in host else host
        if reachable is None:
            raise Refused(503, "This machine is on no network that a phone could reach. Connect it, and try again.")
        address = f"https://{reachable}:{request.app.state.port}/?token={read_token(config.data_dir)}"
        rows = ["".join(map(str, row)) for row in segno.make_qr(address).matrix_iter()]
        return {"address": address, "qr": rows, "is_open": config.console.tls and not is_loopback(config.console.host)}

    return await in_background(describe)


def _launch(request: Request) -> Launch:
    launch: Launch | None = request.app.state.launch
    if launch is None:
        raise Refused(503, "Settings can be changed here only under `voiceagent run` or `voiceagent serve`.")
    return launch


@asynccontextmanager
async def _alone(request: Request) -> AsyncIterator[Launch]:
    launch, lock = _launch(request), request.app.state.changing
    if not launch.is_settled:
        raise Refused(503, "It is restarting. Try again in a moment.")
    if lock.locked():
        raise Refused(503, "Another test, search or sample is still running. Try again in a moment.")
    async with lock:
        yield launch


async def _draft(launch: Launch, hub: Hub, edit: Edit) -> Draft:
    devices = list(hub.parts.home.devices)
    return await in_background(lambda: draft(launch.file, edit, devices))


async def _check_pin(hub: Hub, in_the_file: Config, given: str, why: str) -> None:
    if not (secret := hub.parts.config.safety.pin or in_the_file.safety.pin):
        return
    if not given:
        raise Refused(403, f"{why} needs the PIN.")
    match await Pin(secret.get_secret_value(), hub.parts.store, hub.parts.language).check(given):
        case "wrong":
            raise Refused(403, "That is not the PIN.")
        case "locked_out":
            raise Refused(429, f"There have been too many wrong PINs. Try again in {LOCKOUT_S // 60} minutes.")


async def _sample(config: Config) -> Json:
    from voiceagent.speech.remote import RemoteVoice
    from voiceagent.speech.voice import Voice

    language = await asyncio.to_thread(Language, config.language)
    kind = RemoteVoice if config.voice.server else Voice
    with closing(await in_background(lambda: kind(config.voice, language))) as voice:
        sound = await voice.synthesise(language.say("general.sound_check"))
        return {"rate": voice.rate, "sound": b64encode(to_pcm(sound)).decode()}


def _own_address(listening_on: str) -> str | None:
    """A phone may not find a machine by its name. A containers' bridge is the last choice."""
    import ifaddr

    ips = [IPv4Address(one.ip) for adapter in ifaddr.get_adapters() for one in adapter.ips if isinstance(one.ip, str)]
    usable = [ip for ip in ips if not (ip.is_loopback or ip.is_link_local)]
    usable.sort(key=lambda ip: (str(ip) != listening_on, not ip.is_private, ip in _CONTAINERS))
    return str(usable[0]) if usable else None

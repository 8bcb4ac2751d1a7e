"""One connection to a device, and the words for each way in which it can fail."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aioesphomeapi as api
from aioesphomeapi import VoiceAssistantFeature as Feature
from aioesphomeapi import core as errors
from aioesphomeapi.client import APIClient
from filelock import BaseFileLock, FileLock

from voiceagent.core.addresses import host_and_port
from voiceagent.core.config import RoomConfig
from voiceagent.frontends.esphome.encoding import format_for
from voiceagent.frontends.esphome.listener import Listener, Outlet
from voiceagent.speech.remote_link import LinkError

KEEP_ALIVE_S = 2.0  # a loss is noticed after 4.5 times this
CONNECT_WITHIN_S = 6.0
ANSWER_WITHIN_S = 3.0
CATCH_UP_WITHIN_S = 1.0
MAX_LOAD = 3000  # in a second. A microphone makes about 60.
START_LOAD = 100

_WHERE_THE_KEY_IS = (
    "It is api.encryption.key in the device's ESPHome file or, if Home Assistant adopted the device, "
    "noise_psk in Home Assistant's .storage/core.config_entries"
)
_UNREACHABLE = "it cannot be reached. Check that it is on, and that its address and port are right"
_HELD = (
    "another program holds it, probably Home Assistant. Disable the device there, "
    "under Settings > Devices & services > ESPHome"
)
_PROBLEMS: list[tuple[type[Exception] | tuple[type[Exception], ...], str]] = [
    (errors.RequiresEncryptionAPIError, f"it needs its encryption key, as key in [[rooms]]. {_WHERE_THE_KEY_IS}"),
    (errors.InvalidEncryptionKeyAPIError, f"its key in [[rooms]] is wrong. {_WHERE_THE_KEY_IS}"),
    (
        (errors.EncryptionPlaintextAPIError, errors.EncryptionHelloAPIError),
        "it does not seem to use encryption. Remove its key from [[rooms]]",
    ),
    (errors.InvalidAuthAPIError, "it asks for a password. Give its firmware an encryption key instead"),
    (errors.ProtocolAPIError, "it does not speak ESPHome's API. Check the port, which is usually 6053"),
]


class Connection:
    """What the device sends goes to the `on_` attributes. What is sent once it is `lost` is dropped."""

    def __init__(self, client: APIClient) -> None:
        self.client = client
        self.lost: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self.features = Feature(0)
        self.player: api.MediaPlayerInfo | None = None
        self.wake_word = ""
        self.on_start: Callable[[str, int], None] = lambda phrase, flags: self.send("RUN_END")
        self.on_sound: Callable[[bytes], None] = lambda pcm: None
        self.on_stop: Callable[[bool], None] = lambda is_aborted: None
        self.on_played: Callable[[], None] = lambda: None
        self.on_player_paused: Callable[[], None] = lambda: None
        self.speech_format = self.music_format = format_for(api.MediaPlayerFormatPurpose.DEFAULT, ())
        self._second, self._load = 0, 0

    def send(self, event: str, **data: str) -> None:
        with suppress(errors.APIConnectionError):
            self.client.send_voice_assistant_event(api.VoiceAssistantEventType[f"VOICE_ASSISTANT_{event}"], data)

    def send_sound(self, pcm: bytes) -> None:
        with suppress(errors.APIConnectionError):
            self.client.send_voice_assistant_audio(pcm)

    def send_timer(self, event: str, id_: int, name: str, length_s: int, left_s: int, *, is_running: bool) -> None:
        kind = api.VoiceAssistantTimerEventType[f"VOICE_ASSISTANT_TIMER_{event}"]
        with suppress(errors.APIConnectionError):
            self.client.send_voice_assistant_timer_event(kind, str(id_), name, length_s, left_s, is_running)

    def play(self, url: str | None) -> None:
        """Music. None stops it."""
        if self.player:
            with suppress(errors.APIConnectionError):
                command = None if url else api.MediaPlayerCommand.STOP
                self.client.media_player_command(
                    self.player.key, command=command, media_url=url, device_id=self.player.device_id
                )

    async def announce(self, url: str, text: str, *, then_listen: bool, within_s: float) -> bool:
        """Whether it reported the end."""
        with suppress(errors.APIConnectionError):
            await self.client.send_voice_assistant_announcement_await_response(url, within_s, text, "", then_listen)
            return True
        return False

    async def catch_up(self) -> None:
        """A round trip, after which its answers to all that was sent before have come."""
        with suppress(errors.APIConnectionError, TimeoutError):
            async with asyncio.timeout(CATCH_UP_WITHIN_S):
                await self.client.device_info()

    async def hung_up(self, expected: bool) -> None:
        self._lose("it hung up" if expected else "the connection was lost")

    async def describe(self) -> None:
        info, entities, _ = await self.client.device_info_and_list_entities()
        self.features = Feature(info.voice_assistant_feature_flags)
        if not (self.features & Feature.VOICE_ASSISTANT and self.features & Feature.API_AUDIO):
            raise LinkError("its firmware has no voice assistant, or one from before 2024. Check it, or update it")
        self.player = next((entity for entity in entities if isinstance(entity, api.MediaPlayerInfo)), None)
        formats = self.player.supported_formats if self.player else ()
        self.speech_format = format_for(api.MediaPlayerFormatPurpose.ANNOUNCEMENT, formats)
        self.music_format = format_for(api.MediaPlayerFormatPurpose.DEFAULT, formats)

    async def take_over(self, outlet: Outlet) -> None:
        """The firmware refuses a second controller in silence, and then lists no wake words to it."""
        self.client.subscribe_states(self._state)
        self.client.subscribe_voice_assistant(
            handle_start=self._start,
            handle_stop=self._stop,
            handle_audio=self._sound,
            handle_announcement_finished=self._played,
        )
        try:
            words = await self.client.get_voice_assistant_configuration(ANSWER_WITHIN_S)
        except errors.TimeoutAPIError:  # older firmware does not know the question
            return
        active = (word.wake_word for word in words.available_wake_words if word.id in words.active_wake_words)
        self.wake_word = next(active, "")[:60]
        if not words.max_active_wake_words and self.features & Feature.ANNOUNCE:
            # It may just have none. But only its controller is told that an announcement, here an empty one, is over.
            with outlet.offer(self.speech_format) as stream:
                if not await self.announce(stream.url, "", then_listen=False, within_s=ANSWER_WITHIN_S):
                    raise LinkError(self.lost.result() if self.lost.done() else _HELD)

    async def _start(self, conversation: str, flags: int, settings: object, phrase: str | None) -> int:
        if self._bears(START_LOAD):
            self.on_start((phrase or "")[:60], flags)
        return 0  # no UDP port: the sound comes over this connection

    async def _sound(self, data: bytes, second_channel: bytes | None = None) -> None:
        if self._bears(1 + len(data) // 1024):
            self.on_sound(data)

    async def _stop(self, is_aborted: bool) -> None:
        if self._bears(START_LOAD):
            self.on_stop(is_aborted)

    async def _played(self, finished: object) -> None:
        if self._bears(1):
            self.on_played()

    def _state(self, state: api.EntityState) -> None:
        is_paused = isinstance(state, api.MediaPlayerEntityState) and state.state == api.MediaPlayerState.PAUSED
        if self._bears(1) and is_paused:
            self.on_player_paused()

    def _bears(self, load: int) -> bool:
        if (second := int(asyncio.get_running_loop().time())) != self._second:
            self._second, self._load = second, 0
        self._load += load
        if self._load > MAX_LOAD:
            self._lose("it sent far more than a microphone can. Restart it")
        return not self.lost.done()

    def _lose(self, why: str) -> None:
        if not self.lost.done():
            self.lost.set_result(why)


@asynccontextmanager
async def connect(room: RoomConfig, listener: Listener) -> AsyncIterator[tuple[Connection, Outlet]]:
    """Raises LinkError, in words of our own: the library's may quote the key."""
    assert room.esphome
    key = room.key.get_secret_value().strip() if room.key else None
    client = APIClient(*host_and_port(room.esphome), client_info="voiceagent", keepalive=KEEP_ALIVE_S, noise_psk=key)
    connection = Connection(client)
    try:
        async with asyncio.timeout(CONNECT_WITHIN_S):
            await client.connect(connection.hung_up, login=True, log_errors=False)
            await connection.describe()
        async with listener.outlet_for(client.connected_address or "") as outlet:
            await connection.take_over(outlet)
            yield connection, outlet
    except (errors.APIConnectionError, TimeoutError) as error:
        raise LinkError(next((why for kind, why in _PROBLEMS if isinstance(error, kind)), _UNREACHABLE)) from None
    finally:
        await client.disconnect(force=True)


def lock_of(room: RoomConfig, data_dir: Path) -> BaseFileLock:
    """Held while a voiceagent drives the device, so that `doctor` leaves it alone."""
    return FileLock(data_dir / "esphome" / (re.sub(r"\W", "-", room.esphome or "") + ".lock"), timeout=0)

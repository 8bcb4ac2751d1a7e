"""`run`, `chat` and `ask`."""

import asyncio
import errno
import logging
import os
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from voiceagent.app import App
from voiceagent.cli.output import show_ready, tell
from voiceagent.cli.start import start_app, voice_or_mute
from voiceagent.cli.systemd import is_service
from voiceagent.conversation.session import Session
from voiceagent.conversation.wake_contest import Entrant
from voiceagent.core.background import in_background
from voiceagent.core.config import Config
from voiceagent.core.errors import UserError
from voiceagent.core.events import Event, Events
from voiceagent.core.turn import Turn
from voiceagent.frontends.json_lines import JsonLines
from voiceagent.frontends.keys import has_keyboard, on_enter
from voiceagent.frontends.typed import typed_lines
from voiceagent.text.words import Splitter

if TYPE_CHECKING:
    from voiceagent.frontends.local_audio import LocalSpeaker

log = logging.getLogger(__name__)


class Display(Protocol):
    def show(self, event: Event) -> None: ...
    def show_error(self, message: str) -> None: ...
    def close(self) -> None: ...


@dataclass(frozen=True)
class _Conversation:
    app: App
    session: Session
    display: Display
    unshown: asyncio.Queue[Event]

    async def take(self, line: str) -> Turn:
        """One typed line, or the recording that `@FILE` names."""
        if line.startswith("@"):
            from voiceagent.core.audio import read_recording

            audio = await in_background(lambda: read_recording(_recording_path(line[1:].strip())))
            turn = await self.session.answer_recording(audio, await self.app.recogniser())
        else:
            turn = await self.session.answer(line)
        await self.unshown.join()
        return turn

    async def take_typed_lines(self) -> None:
        async for line in typed_lines():
            try:
                await self.take(line)
            except UserError as error:
                self.display.show_error(str(error))
        await self.finish()

    async def mute_on_enter(self) -> None:
        def toggle() -> None:
            muted = self.session.toggle_mute()
            tell("Muted: not even the wake word is heard. Press Enter to unmute." if muted else "Unmuted.")

        if has_keyboard():
            with suppress(OSError):  # the terminal has gone
                await on_enter(toggle)
        await asyncio.Event().wait()

    async def finish(self) -> None:
        await self.app.finish()
        await self.unshown.join()


async def ask(config: Config, text: str, wav: Path | None, as_json: bool, *, explain: bool = False) -> None:
    if not text.strip():
        raise UserError('There is nothing to answer. Try: voiceagent ask "what time is it?"')
    if wav:
        _check_writable(wav)  # before anything in the home has moved
    display = JsonLines(config.budgets_ms, turn_first=True) if as_json else _display(config, False, details=explain)
    async with _converse(config, display) as talk:
        if talk.app.llm and talk.app.llm.built_in:
            talk.app.llm.built_in.answers_once = True
        voice = await talk.app.voice() if wav else None
        try:
            turn = await talk.take(text.strip())
        except UserError as error:
            if as_json:
                talk.display.show_error(str(error))
            raise
        if explain and not as_json:
            from voiceagent.frontends.terminal import printable

            print(f"Why: {printable(turn.reason) or 'nothing was heard'}")
        if wav and voice:
            from voiceagent.core.audio import write_wav

            await asyncio.to_thread(write_wav, wav, await voice.synthesise(turn.reply), voice.rate)
        await talk.finish()


async def chat(config: Config, as_json: bool) -> None:
    interactive = sys.stdin is not None and sys.stdin.isatty()
    async with _converse(config, _display(config, as_json, details=interactive)) as talk:
        await talk.app.warm_router()
        if interactive:
            talk.app.warm_llm(is_live=True)
            tell("Type a request, or @FILE for a recording. Ctrl-D ends the chat.")
        talk.app.start_alerts()
        await talk.take_typed_lines()


async def run(config: Config, as_json: bool) -> None:
    from voiceagent.cli.serve import network_front_ends
    from voiceagent.frontends.local_audio import LocalAudio, SilentSpeaker
    from voiceagent.frontends.portaudio import NoAudioDevice
    from voiceagent.speech.wake import WakeWord

    wake = WakeWord(config.wake.word)  # with an open microphone too, as the way back from a mute
    with closing(LocalAudio(config.audio)) as audio:
        try:
            audio.open_microphone()
            audio.claim_microphone(config.data_dir)
        except NoAudioDevice as error:
            if is_service():  # nobody can type, and systemd tries again: at boot, the microphone may come late
                raise UserError(f"{error} A machine with no microphone should run `voiceagent serve`.") from None
            tell(f"{error}\nCarrying on with typed input.")
        try:
            audio.open_speaker()
        except NoAudioDevice as error:
            tell(f"{error}\nAnswers are shown, but not spoken.")
        microphone, speaker = audio.microphone, audio.speaker
        display = _display(config, as_json, details=True, live=microphone is not None)
        async with _converse(config, display) as talk, _music(talk, speaker), network_front_ends(talk.app, as_json):
            if not (microphone or speaker):
                await talk.app.warm(wait_for_llm=False)
                talk.app.start_alerts()
                tell("Type a request. Ctrl-D ends.")
                await talk.take_typed_lines()
                return
            voice, recogniser, _ = await asyncio.gather(
                voice_or_mute(talk.app),
                talk.app.recogniser() if microphone else asyncio.sleep(0),
                talk.app.warm(wait_for_llm=False),
            )
            await in_background(audio.load)
            talk.app.prepare_openings(voice)
            sound, detector = audio.sound(lambda: talk.session.is_asleep), None
            if config.rooms and config.wake.enabled:  # a satellite may hear the same wake word
                detector = Entrant(talk.app.wake_contest, wake.phrase)
                sound = detector.listen(sound, lambda s: talk.session.attention.muted != "by_hand" and wake.hears(s))
            talk.session.has_speaker = speaker is not None
            speaking = talk.session.converse(
                sound if microphone else None,
                speaker or SilentSpeaker(),
                recogniser,
                voice,
                wake=(detector or wake) if microphone else None,
                hears_itself=audio.hears_itself,
            )
            talk.app.start_alerts()
            if microphone:
                llm = talk.app.llm.description if talk.app.llm else "off"
                for_what = f' for "{wake.phrase}"' if config.wake.enabled else ""
                keys = "Enter mutes, and Ctrl-C ends." if has_keyboard() else "Ctrl-C ends."
                hears_with = "remote" if config.recognition.server else config.recognition.model
                show_ready(f"Listening{for_what} (recogniser {hears_with}, LLM {llm}).", keys, as_json)
                await _until_either_ends(asyncio.create_task(speaking), asyncio.create_task(talk.mute_on_enter()))
            else:
                tell("Type a request. Ctrl-D ends.")
                await _until_either_ends(asyncio.create_task(speaking), asyncio.create_task(talk.take_typed_lines()))


def _music(talk: _Conversation, speaker: "LocalSpeaker | None") -> AbstractAsyncContextManager[object]:
    app, music = talk.app, talk.app.config.music
    if not (speaker and (music.folder or music.stations)):
        return nullcontext()
    from voiceagent.home.music.player import open_player

    split = Splitter(app.language).phrase
    return open_player(app.home, app.config, app.language, split, speaker.music, talk.session.announce)


async def _until_either_ends(*tasks: asyncio.Task[None]) -> None:
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


def _display(config: Config, as_json: bool, *, details: bool = False, live: bool = False) -> Display:
    if as_json:
        return JsonLines(config.budgets_ms)
    from voiceagent.frontends.terminal import Terminal

    return Terminal(config.budgets_ms, live=live, details=details)


@asynccontextmanager
async def _converse(config: Config, display: Display) -> AsyncIterator[_Conversation]:
    events, owner = Events(), asyncio.current_task()

    async def show(unshown: asyncio.Queue[Event]) -> None:
        while True:
            event = await unshown.get()
            try:
                await in_background(lambda event=event: display.show(event))  # type: ignore[misc]
            except OSError as error:
                assert owner
                if error.errno in (errno.ENOSPC, errno.EFBIG):
                    log.error("The output cannot be written: %s. Free some space.", error.strerror)
                else:  # whoever read the output has gone
                    owner.cancel()
            finally:
                unshown.task_done()

    async with start_app(config) as app:
        with events.subscribe() as unshown:
            showing = asyncio.create_task(show(unshown))
            try:
                yield _Conversation(app, app.open_room(config.area, events), display, unshown)
            finally:
                showing.cancel()
                display.close()


def _recording_path(name: str) -> Path:
    if len(name) > 1 and name[0] == name[-1] and name[0] in "'\"":  # as a terminal writes a file dropped on it
        name = name[1:-1]
    if not name:
        raise UserError("Name a recording after the @, such as @request.wav.")
    return Path(os.path.expanduser(name))  # Path.expanduser raises for an unknown user


def _check_writable(wav: Path) -> None:
    if wav.is_dir() or not wav.parent.is_dir():
        raise UserError(f"Cannot write {wav}. Give --wav a file name in a folder that exists.")

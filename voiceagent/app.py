"""Builds everything from the config, and owns its lifetime."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from voiceagent.abilities.ability import Ability, Reader, Snapshot
from voiceagent.abilities.assistant.about import about_tool
from voiceagent.abilities.assistant.do_not_disturb import DoNotDisturb
from voiceagent.abilities.assistant.loudness import Loudness
from voiceagent.abilities.assistant.reader import AboutItself
from voiceagent.abilities.calendar import calendar
from voiceagent.abilities.clock import clock
from voiceagent.abilities.context import Context
from voiceagent.abilities.devices.control import CONTROL_TOOLS
from voiceagent.abilities.devices.nicknames import nickname_tools
from voiceagent.abilities.devices.plain import plain_questions
from voiceagent.abilities.devices.protections import Promises
from voiceagent.abilities.devices.questions import QUESTION_TOOLS
from voiceagent.abilities.devices.reader import DeviceReader
from voiceagent.abilities.devices.usual_tools import Usual
from voiceagent.abilities.documents.documents import Documents
from voiceagent.abilities.games import games
from voiceagent.abilities.intercom.reader import Messages
from voiceagent.abilities.intercom.tools import Intercom
from voiceagent.abilities.lists.reader import Lists
from voiceagent.abilities.lists.tools import BuiltInLists
from voiceagent.abilities.media import media
from voiceagent.abilities.memory.long_term import LongTermMemory
from voiceagent.abilities.memory.tools import MemoryTools
from voiceagent.abilities.news import news
from voiceagent.abilities.routines.reading.reader import RoutineReader
from voiceagent.abilities.routines.routines import Routines
from voiceagent.abilities.sums.arithmetic import calculate
from voiceagent.abilities.sums.factors import CHECK_FACTORS
from voiceagent.abilities.sums.reader import Sums
from voiceagent.abilities.sums.units import convert_units
from voiceagent.abilities.timers.arguments import Which
from voiceagent.abilities.timers.reading.exact import ExactTimers
from voiceagent.abilities.timers.reading.reader import Times
from voiceagent.abilities.timers.scheduler import Scheduler
from voiceagent.abilities.weather.reader import WeatherQuestions
from voiceagent.abilities.weather.tools import Weather
from voiceagent.actions.executor import Executor
from voiceagent.actions.pin import Pin
from voiceagent.actions.tool import Caller, Tool
from voiceagent.conversation import openings
from voiceagent.conversation.pace import Pace, Saving
from voiceagent.conversation.room import Room
from voiceagent.conversation.session import Session
from voiceagent.conversation.wake_contest import WakeContest
from voiceagent.core.background import in_background
from voiceagent.core.config import Config
from voiceagent.core.events import Events
from voiceagent.core.heap import keep_trimmed
from voiceagent.core.history import History
from voiceagent.core.language import Language
from voiceagent.core.turn import ToolCall
from voiceagent.dialogue.alerts import Alerts
from voiceagent.dialogue.chat.built_in.talk import Talk
from voiceagent.dialogue.chat.persona import describe
from voiceagent.dialogue.chat.warming import warm_first_usable
from voiceagent.dialogue.lessons import Lessons
from voiceagent.dialogue.responder import Responder
from voiceagent.dialogue.router import Router
from voiceagent.home.calendars.calendars import Calendars
from voiceagent.home.calendars.objects import BuiltInCalendar
from voiceagent.home.connect import open_home
from voiceagent.home.home import Home
from voiceagent.llm.service import Llm
from voiceagent.speech.engines import Engines
from voiceagent.store.do_not_disturb import Undisturbed
from voiceagent.store.events import StoredEvents
from voiceagent.store.journal import Journal
from voiceagent.store.lists import ListItems
from voiceagent.store.nicknames import Nicknames
from voiceagent.store.placements import Placements
from voiceagent.store.protections import Protections
from voiceagent.store.store import Store, StoreError, open_store
from voiceagent.store.usual import UsualDevices
from voiceagent.store.volumes import Volumes
from voiceagent.text.words import Splitter

if TYPE_CHECKING:
    from voiceagent.abilities.user_tools.own_sentences import OwnSentences
    from voiceagent.abilities.user_tools.toolbox import Toolbox
    from voiceagent.dialogue.expected import Priming
    from voiceagent.frontends.hass.devices import VoiceDevices
    from voiceagent.speech.recogniser import Recogniser
    from voiceagent.speech.voice import Voice

log = logging.getLogger(__name__)
REFRESH_EVERY_S = 2.0


class App:
    """What all rooms share."""

    def __init__(self, config: Config, home: Home, store: Store, llm: Llm | None, stack: AsyncExitStack) -> None:
        self.config = config
        self.language = Language(config.language)
        self.home = home
        self.llm = llm
        for endpoint in llm.endpoints if llm else ():
            endpoint.persona = describe(config.persona, self.language)
            if endpoint.built_in:
                endpoint.built_in.prepare = Talk(endpoint, self.language).warm
        self.store = store
        self._stack = stack
        self.journal = journal = Journal(store, simulated=config.is_simulated)
        self.rooms: list[Room] = []
        self.voice_devices: VoiceDevices | None = None  # Home Assistant's
        self.on_rooms_changed: Callable[[], None] = lambda: None
        self.loudness = Loudness(Volumes(store), config.quiet_hours)
        self.do_not_disturb = DoNotDisturb(Undisturbed(store))
        self.scheduler = Scheduler(config, store, home, self.language, lambda: self._executor)
        self.memory = LongTermMemory(store, journal, self.language, llm, enabled=config.memory.enabled)
        self._memory_tools = MemoryTools(self.memory, config.deadlines_ms.seconds("retrieval"))
        self.routines = Routines(self.memory, self.scheduler, home, self.language, simulated=config.is_simulated)
        self.intercom, self.wake_contest = Intercom(self.do_not_disturb.is_on), WakeContest()
        self.documents = Documents(config, store)
        self._pin = Pin(config.safety.pin.get_secret_value(), store, self.language) if config.safety.pin else None
        devices = DeviceReader(self.language)
        abilities = self._abilities_with(devices.lexicon.splitter)
        self._own_sentences = self._open_own_sentences()
        own = [self._own_sentences.ability()] if self._own_sentences else []  # never a step of a routine
        usual = Usual(UsualDevices(store, simulated=config.is_simulated), home)
        self.memory.after_erasing.append(usual.refresh)
        own.append(Ability("devices", usual.tools, usual, usual.refresh))
        self._executor: Executor = Executor(
            [*(t for a in (*abilities, *own) for t in a.tools), *self.routines.tools], home, journal
        )
        abilities.append(Ability("devices", self._executor.undo_tools))
        stack.callback(self.intercom.close)
        for part in (home.ducking, self._executor, self.scheduler.watch, self.documents, self.memory):
            stack.push_async_callback(part.close)
        self._toolbox = self._open_toolbox() if config.tools else None
        if self._toolbox:
            abilities.append(Ability("user_tools", reader=self._toolbox.examples))
        without_routines = Router(self.language, abilities, devices)
        self.routine_reader = reader = RoutineReader(self.routines, without_routines)
        self.lessons = Lessons(self.routines, without_routines, self._executor, home)
        self._abilities = [*abilities, Ability("routines", self.routines.tools, reader, self.routines.runs.refresh)]
        self._abilities += own
        self._router = Router(self.language, self._abilities, devices)
        self.pace = Pace(config.budgets_ms, self._change_pace)
        self._engines = Engines(config, self.language, stack)
        self.voice = self._engines.voice
        self._priming: Priming | None = None

    @property
    def tools(self) -> Mapping[str, Tool]:
        return self._executor.tools

    async def recogniser(self) -> Recogniser:
        """It leans towards what this home can be asked."""
        from voiceagent.dialogue.expected import Priming

        recogniser = await self._engines.recogniser()
        if not self.config.recognition.server:
            self._priming = self._priming or Priming(recogniser, self.home, self.config.wake.word, self.language)
            await self._priming.refresh()
        return recogniser

    def _abilities_with(self, splitter: Splitter) -> list[Ability]:
        """All but routines and the user's own tools, which are built on these. An LLM gets the tools in this order."""
        config, language, store, simulated = self.config, self.language, self.store, self.config.is_simulated
        promises = Promises(Protections(store, simulated=simulated), self.home)
        devices = [*CONTROL_TOOLS, *QUESTION_TOOLS, *nickname_tools(Nicknames(store, simulated=simulated))]
        lists = BuiltInLists(self.home, ListItems(store, simulated=simulated), language)
        weather, loudness = Weather(config.weather, language), self.loudness
        times = Times(self.scheduler, language)
        timers: Reader = ExactTimers(self.scheduler, language) if language.is_basic else times
        has_weather = partial(weather.is_available, self.home)
        about = about_tool(
            loudness, has_weather, lambda: self.tools, has_llm=config.llm.server != "off", name=config.persona.name
        )

        calendars = Calendars(config, self.home, BuiltInCalendar(StoredEvents(store, simulated=simulated)))
        self._stack.callback(calendars.close)
        self.calendars = calendars

        def briefing() -> tuple[list[ToolCall], list[ToolCall]]:
            """What is told before the day's events, and after them."""
            agenda = self.scheduler.agenda
            has_reminders = bool(Which("reminder", day="today").among(agenda.entries, agenda.clock))
            reminders = ToolCall("list_scheduled", {"kind": "reminder", "day": "today"})
            day = "now" if simulated and not config.weather.open_meteo else "today"  # a home file has no forecast
            return [ToolCall("get_weather", {"day": day})] * has_weather(), [reminders] * has_reminders

        def if_heard(table: str, reader: Callable[[Language, Splitter], Reader]) -> Reader | None:
            return reader(language, splitter) if language.table(table) else None

        return [
            Ability("devices", [*devices, *promises.tools()], refresh=promises.refresh),
            clock(config.clock, language),
            Ability("lists", lists.tools, if_heard("list_words", Lists), lists.refresh),
            Ability("weather", [weather.tool()], if_heard("weather_words", WeatherQuestions)),
            Ability("sums", [calculate, CHECK_FACTORS, convert_units], if_heard("sums", lambda *_: Sums(language))),
            Ability("assistant", [loudness.tool(), about], if_heard("assistant_words", AboutItself), loudness.refresh),
            Ability("assistant", self.do_not_disturb.tools(), refresh=self.do_not_disturb.refresh),
            Ability("timers", self.scheduler.tools, timers),
            Ability("intercom", [self.intercom.tool()], Messages(language)),
            Ability("memory", self._memory_tools.all),
            games(language, has_llm=config.llm.server != "off"),
            news(config.news, language),
            plain_questions(language, splitter),
            calendar(calendars, language, splitter, briefing),
            media(language, splitter, times.at_times),
        ]

    def _open_own_sentences(self) -> OwnSentences | None:
        if self.config.is_simulated or not self.config.home_assistant.url:
            return None
        from voiceagent.abilities.user_tools.own_sentences import OwnSentences

        return OwnSentences(self.home, self.config.devices, self.language)

    def _open_toolbox(self) -> Toolbox:
        """After every built-in tool has its name, since the user's own give way to those."""
        from voiceagent.abilities.user_tools.toolbox import Toolbox

        toolbox = Toolbox(self.config, self.language, self._executor.tools)
        self._executor.find_tools = toolbox.list_servers
        self._stack.push_async_callback(toolbox.close)
        return toolbox

    async def start(self) -> None:
        """Take up what the store has kept."""
        await self.scheduler.agenda.refresh()
        await self.memory.refresh()
        await self.refresh()

    async def refresh(self) -> None:
        self.home.set_nicknames(await Nicknames(self.store, simulated=self.config.is_simulated).all())
        self.home.set_placements(await Placements(self.store, simulated=self.config.is_simulated).all())
        for ability in self._abilities:
            if ability.refresh:
                await ability.refresh()

    async def _keep_fresh(self) -> None:
        while True:
            await asyncio.sleep(REFRESH_EVERY_S)
            with suppress(StoreError):  # the next write will tell
                await self.refresh()
            if self._priming:
                await self._priming.refresh()

    def open_room(self, area: str | None, events: Events, *, can_be_called: bool = True) -> Session:
        """Unless it `can_be_called`, it only answers: timers, alerts and messages go to other rooms."""
        history = History()
        caller = Caller(
            self.home, self.language, self._area_named(area), lambda text: session.announce(text), history=history
        )
        recipes, room = self.routines.recipes(caller, history), self._memory_tools.open_room(caller, history)
        responder = Responder(
            caller,
            self._router,
            self._executor,
            history,
            self.llm,
            self._pin,
            self.documents,
            self.memory,
            room,
            recipes,
            self._own_sentences.after_a_miss if self._own_sentences else None,
        )
        session: Session = Session(responder, history, events, self.config, self.language)
        session.at_volume = partial(self.loudness.apply, caller.area)
        session.pace = self.pace
        session.focus.lower = partial(self.home.ducking.hold, session, caller.area)
        session.focus.restore = partial(self.home.ducking.release, session)
        self.rooms.append(Room(caller.area, session, events, responder, can_be_called))
        if can_be_called:
            self.scheduler.watch.add_room(caller.area, session)
            self.intercom.add_room(caller.area, session)
        self.on_rooms_changed()
        return session

    def close_room(self, session: Session) -> None:
        """Once its `converse` has ended. Timers that were set there ring in another room."""
        for room in [room for room in self.rooms if room.session is session]:
            self.rooms.remove(room)
            self.scheduler.watch.remove_room(session)
            self.intercom.remove_room(session)
            self._memory_tools.close_room(room.responder.controls.history)
            self.on_rooms_changed()

    def start_alerts(self) -> None:
        """From now on, ring what falls due, and tell every room of alarms and outages."""
        self.scheduler.watch.start()
        hass = self.config.home_assistant
        if hass.url and hass.satellites and not self.config.is_simulated:
            from voiceagent.frontends.hass.devices import VoiceDevices

            shared = self.config, self.home, self.scheduler, self.intercom, self.rooms
            self.voice_devices = VoiceDevices(*shared, self.loudness.is_quiet)
            self._stack.push_async_callback(self.voice_devices.close)
        devices = self.voice_devices

        def announce(text: str, *, warning: bool = False) -> None:
            if warning and devices:
                devices.warn(text)
            for room in [room for room in self.rooms if room.can_be_called]:
                if warning or not self.do_not_disturb.is_on(room.area):
                    room.session.announce(text, warning=warning)

        alerts = Alerts(
            self.home,
            self.language,
            announce,
            partial(announce, warning=True),
            lambda: self.loudness.is_quiet() or self.do_not_disturb.covers(room.area for room in self.rooms),
            has_a_room=lambda: any(room.can_be_called for room in self.rooms) or bool(devices and devices.can_warn),
        )
        for job in (
            alerts.run(),
            keep_trimmed(),
            self._keep_fresh(),
            self.memory.keep_up(),
            self.documents.keep_fresh(),
        ):
            self._stack.callback(asyncio.create_task(job).cancel)

    async def finish(self) -> None:
        """Wait for slow devices, so that a failure is still told before the program ends."""
        await self.scheduler.watch.finish()
        await self._executor.actuator.finish()
        for room in list(self.rooms):
            await room.session.drain()

    async def warm_router(self) -> None:
        if self._toolbox:
            self._toolbox.warm()
        snapshot = Snapshot.of(self.home, None, Context())
        await in_background(lambda: self._router.warm(snapshot))

    async def warm(self, *, wait_for_llm: bool = True) -> None:
        """Get the router, documents and the LLM ready, so that the first turn is as quick as the rest."""
        warming = self.warm_llm(is_live=not wait_for_llm)
        await self.warm_router()
        await self.documents.warm()
        if wait_for_llm:
            await warming

    def warm_llm(self, *, is_live: bool) -> asyncio.Task[None]:
        """If someone `is_live`, a question that comes too early is told so, and does not wait."""
        for endpoint in self.llm.endpoints if self.llm else ():
            if endpoint.built_in:
                endpoint.built_in.is_live = is_live

        async def warm() -> None:
            if self.llm and await warm_first_usable(self.llm, self.language, self._executor, self.home):
                for room in self.rooms[:1]:
                    room.responder.read_ahead("")

        warming = asyncio.create_task(warm())
        self._stack.callback(warming.cancel)
        return warming

    def prepare_openings(self, voice: Voice) -> None:
        """A speech server may charge for each phrase, and is asked only for what is said."""
        if not self.config.voice.server:
            texts = openings.commonest(self.home, self.language)
            self._stack.callback(asyncio.create_task(openings.prepare(texts, voice, self.rooms)).cancel)

    def _change_pace(self, what: Saving, saves: bool) -> None:
        if what == "model":
            self._engines.use_smaller_model(saves)
        elif what == "reranking":
            self.documents.hurry(saves)

    def _area_named(self, name: str | None) -> str | None:
        if name is None or not name.strip():
            return None
        if area := self.home.find_area(name):
            return area.name
        known = ", ".join(sorted(self.home.areas)) or "none"
        log.warning('The home has no area "%s", so commands must name their room. Its areas: %s.', name, known)
        return name


@asynccontextmanager
async def open_app(config: Config) -> AsyncIterator[App]:
    async with AsyncExitStack() as stack:
        store = await stack.enter_async_context(open_store(config.data_dir, use_keyring=config.store.keyring))
        home = await stack.enter_async_context(open_home(config))
        is_off = config.llm.server == "off"
        llm = None if is_off else await stack.enter_async_context(Llm(config.llm, language=config.language))
        app = App(config, home, store, llm, stack)
        await app.start()
        yield app

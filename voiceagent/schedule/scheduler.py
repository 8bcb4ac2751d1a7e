"""Puts the parts of this package together for the app."""

from collections.abc import Callable

from voiceagent.config import Config
from voiceagent.home.home import Home
from voiceagent.language import Language
from voiceagent.schedule.actions import Actions
from voiceagent.schedule.agenda import Agenda
from voiceagent.schedule.clock import Clock
from voiceagent.schedule.tools import schedule_tools
from voiceagent.schedule.watch import Watch
from voiceagent.store.schedule import Schedule
from voiceagent.store.store import Store
from voiceagent.tools.executor import Executor


class Scheduler:
    def __init__(
        self, config: Config, store: Store, home: Home, language: Language, executor: Callable[[], Executor]
    ) -> None:
        self.agenda = Agenda(Schedule(store, simulated=config.is_simulated), config.data_dir, language, Clock())
        self.actions = Actions(self.agenda, home, language, executor)
        self.tools = [*schedule_tools(self.agenda), self.actions.tool()]
        self.watch = Watch(self.agenda, self.actions)

"""The everyday topics that a language has words for."""

from voiceagent.language import Language
from voiceagent.understand.everyday.assistant import AboutItself
from voiceagent.understand.everyday.lists import Lists
from voiceagent.understand.everyday.sums import Sums
from voiceagent.understand.everyday.weather import WeatherQuestions
from voiceagent.understand.topic import Topic
from voiceagent.understand.words import Splitter


def everyday_topics(language: Language) -> list[Topic]:
    if not language.table("everyday_requests"):
        return []
    splitter = Splitter(language)
    return [
        Lists(language, splitter),
        AboutItself(language, splitter),
        Sums(language),
        WeatherQuestions(language, splitter),
    ]

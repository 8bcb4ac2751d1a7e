"""What a manual is about, and which of those things a sentence names."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from voiceagent.abilities.documents.keywords import any_of, pattern
from voiceagent.abilities.documents.reading.passages import Passage
from voiceagent.core.language import Language

PASSAGES_READ = 300
# Unless it is named as the manual of a listed thing:
FEWEST_PASSAGES = 12
FEWEST_CHAPTERS = 3  # of those that manuals have
FEWEST_MENTIONS = 3


class Things:
    def __init__(self, language: Language) -> None:
        self._language = language
        kinds = [kind.split(", ") for kind in language.table("manual_words").get("things", ())]
        self._usual: dict[str, str] = {name: names[0] for names in kinds for name in names}
        self._any = any_of(self._usual)

    def named_in(self, text: str, subjects: Collection[str]) -> list[str]:
        """By their usual names. Manuals may have `subjects` that are not listed, for which any one word will do."""
        listed = []
        for found in self._any.finditer(text):
            name = found[0].lower()
            # With only a robot vacuum, that is "the vacuum". But "vacuum the filter" names none.
            kin = [self._usual[name], *(one for one in subjects if name in one.split())]
            if pattern(self._language, "the").search(text[: found.start()]):
                listed.append(next((one for one in kin if one in subjects), kin[0]))
            elif kin[0] in subjects:
                listed.append(kin[0])
        others = (subject for subject in subjects if not self.is_listed(subject))
        return [*dict.fromkeys(listed), *(one for one in others if any_of(_telling_words(one)).search(text))]

    def names_of(self, subject: str) -> re.Pattern[str]:
        names = [name for name, usual in self._usual.items() if usual == subject or name in subject.split()]
        return any_of(names or _telling_words(subject))

    def naming(self, subject: str, question: str) -> str:
        """The question, with the subject in it by its usual name."""
        named, count = self.names_of(subject).subn(lambda _: subject, question, 1)
        return named if count else f"{question} {subject}"

    def subject_of(self, file_name: str, passages: Sequence[Passage]) -> str:
        """Empty for a document that is no manual."""
        headings = " \n".join(dict.fromkeys(heading for one in passages[:PASSAGES_READ] for heading in one.headings))
        chapters = {found.lower() for found in pattern(self._language, "chapters").findall(headings)}
        called_one = pattern(self._language, "manual")
        has_chapters = len(passages) >= FEWEST_PASSAGES and len(chapters) >= FEWEST_CHAPTERS
        named = self._any.search(f"{file_name} | {''.join(passages[0].headings[:1])}")
        if named and (has_chapters or called_one.search(file_name)):
            return self._usual[named[0].lower()]
        if not has_chapters:
            return ""
        text = " ".join([headings, *(passage.text for passage in passages[:PASSAGES_READ])])
        counts = Counter(self._usual[name.lower()] for name in self._any.findall(text))
        own_name = " ".join(called_one.sub("", file_name).lower().split())
        # A piano's manual may mention the TV, but less often than the piano. A guide for guests mentions everything.
        fewest = max(FEWEST_MENTIONS, len(any_of(_telling_words(own_name)).findall(text)) / 2, counts.total() / 3)
        return next((thing for thing, count in counts.most_common(1) if count >= fewest), own_name)

    def is_listed(self, subject: str) -> bool:
        return subject in self._usual


def _telling_words(subject: str) -> list[str]:
    return [word for word in subject.split() if word.isalpha() and len(word) > (3 if word.isascii() else 1)]

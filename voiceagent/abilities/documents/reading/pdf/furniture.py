"""Finds what is not a document's text: running heads and feet, page numbers, contents and index."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from math import inf

from voiceagent.abilities.documents.reading.pdf.lines import LARGER, MUCH_LARGER, phrases, rows_of, unwrapped
from voiceagent.abilities.documents.reading.pdf.page import Box, Text

EDGE_ROWS = 2
FEWEST_REPEATS = 3
FEWEST_PAGES = 8  # that are numbered in one place
FEWEST_ENTRIES = 4
FEWEST_IN_AN_INDEX = 25  # on a page with no title

_TITLE = re.compile(r"(?i)(table of )?contents?|index|目\s*录|索\s*引")
_ENTRY = re.compile(r"(?:^|[\s.…])(\d{1,3})(?:[-–]\d{1,3})?$")
_LEADER = re.compile(r"(?:[.·] ?){5}|… ?…")
_PAGE_NUMBER = re.compile(r"(?i)\W*(page |第)\s*\d+\s*页?(\s*(/|of)\s*\d+)?|^\d{1,3}\s*(/|of)\s*\d{1,3}$")
_PRINTERS_MARK = re.compile(r"(?i)\.(indd|indb|qxd|qxp|fm|book)\b|\d:\d\d:\d\d")


def without_contents(words: list[Text], page: int) -> list[Text]:
    """Contents have every topic, and no answer. Unlike a price list, they have a title, or numbers that only rise."""
    texts = phrases(words)
    entries = [(text, int(found[1])) for text in texts if (found := _ENTRY.search(text.text))]
    topics = [number for text, number in entries if text.text[0].isalpha() and len(text.text) > 8]
    if len(topics) > max(FEWEST_IN_AN_INDEX, 0.45 * len(texts)):
        is_an_index = sum(number <= page for number in topics) > 0.9 * len(topics)
        if is_an_index or _mostly_rise(entries):
            return []
    title = next((text for text in texts if _TITLE.fullmatch(text.text)), None)
    if not title or len(entries) < 2 * FEWEST_ENTRIES:
        leaders = [text for text in texts if _LEADER.search(text.text)]
        entries, title = [entry for entry in entries if any(map(entry[0].is_level_with, leaders))], None
        if len(entries) < FEWEST_ENTRIES or not _mostly_rise(entries):
            return words
    lines = [text for text, _ in entries]
    if title:
        bottom = max(line.bottom for line in lines)
        return [word for word in words if not title.top < word.middle < bottom]
    return [word for word in words if not any(map(word.is_level_with, lines))]


def _mostly_rise(entries: list[tuple[Text, int]]) -> bool:
    """Down one column, or down each of several."""
    orders = (sorted(entries, key=lambda one: (one[0].left // width, one[0].top)) for width in (150, inf))
    return any(sum(b < a for (_, a), (_, b) in pairwise(order)) <= len(entries) / 10 for order in orders)


def running(pages: list[tuple[int, list[Text], list[Box]]], body: float) -> Iterator[tuple[int, str]]:
    """Takes heads and feet off the pages, given as number, text and tables. Gives once what each says."""
    edges = [list(_edges(texts, tables, body)) for _, texts, tables in pages]
    seen = Counter(key for page, edge in zip(pages, edges, strict=True) for one in edge for key in _keys(one, page[0]))
    folios = Counter(
        key for page, edge in zip(pages, edges, strict=True) for one in edge for key in _folios(one, page[0])
    )
    said = set()
    for (number, texts, _), edge in zip(pages, edges, strict=True):
        numbered = [one for one in edge if any(folios[key] >= FEWEST_PAGES for key in _folios(one, number))]
        for text in edge:
            key = max(_keys(text, number), key=seen.__getitem__)
            is_repeated = seen[key] >= max(2, min(FEWEST_REPEATS, len(pages)))
            is_a_chapters_name = any(map(text.is_level_with, numbered)) and text.size < MUCH_LARGER * body
            if is_repeated or is_a_chapters_name or _PAGE_NUMBER.fullmatch(text.text):
                texts.remove(text)
                words = unwrapped([_PAGE_NUMBER.sub("", text.text) if _PAGE_NUMBER.search(text.text) else key[0]])
                is_a_name = seen[key] > len(pages) / 2 and words.count(" ") > 1  # of the whole, not of a chapter
                if words not in said and (is_a_name or re.search(r"\d{3}|[@:：]|www", words)):
                    said.add(words)
                    yield from [(number, words)] * (not _PRINTERS_MARK.search(words))


def _edges(texts: list[Text], tables: list[Box], body: float) -> Iterator[Text]:
    """What is at the top or the foot, and set apart from the rest."""
    rows, taken = rows_of(texts), set()
    small = max([LARGER * body, *(0.7 * text.size for text in texts)])
    for tab in (text for text in texts if re.fullmatch("[A-Z]{2,3}|English|ENGLISH", text.text)):  # of a language
        if all(one.left > tab.right or one.right < tab.left for one in texts if one is not tab):
            taken.add(id(tab))
            yield tab
    for side in (rows, rows[::-1]):
        for count in range(min(EDGE_ROWS, len(side)), 0, -1):
            last = side[count - 1][0]
            is_apart = count == len(side) or abs(side[count][0].middle - last.middle) > 1.9 * last.size
            if is_apart and not any((box.top < last.top) == (side is rows) for box in tables):
                for text in (text for row in side[:count] for text in row if id(text) not in taken):
                    taken.add(id(text))
                    if text.field is None and (text.size < small or len(text.text) < 6):
                        yield text
                break


def _folios(text: Text, page: int) -> set[tuple[int, int]]:
    """The place and the offset of a number at either end, which may be the page's."""
    return {(round(text.top / 4), int(found) - page) for found in re.findall(r"^\d{1,3}\b|\b\d{1,3}$", text.text)}


def _keys(text: Text, page: int) -> list[tuple[str, int, int | None]]:
    """As it is, and without each number that may count pages, one or two to a sheet."""
    place = round(text.top / 4)
    keys: list[tuple[str, int, int | None]] = [(text.text, place, None)]
    for found in list(re.finditer(r"(?<!\d)\d{1,4}(?!\d)", text.text))[-4:]:
        rest = text.text[: found.start()] + text.text[found.end() :]
        keys += [(rest, place, int(found[0]) - page * step) for step in (1, 2)]
    return keys

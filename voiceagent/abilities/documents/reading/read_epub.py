"""Reads EPUB books, a chapter at a time."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from lxml import etree

from voiceagent.abilities.documents.reading.archives import open_archive
from voiceagent.abilities.documents.reading.blocks import Block, Unreadable
from voiceagent.abilities.documents.reading.read_html import read_html
from voiceagent.core.files import decode

_ENCRYPTION = "META-INF/encryption.xml"
_SELF_CLOSED = re.compile(r"<(?!br\b)([\w:]+)((?:\s[^<>]*)?)/>")  # to HTML, <title/> never ends


def read_epub(raw: bytes) -> Iterator[Block]:
    archive = open_archive(raw)
    chapters = _chapters(archive)
    if _ENCRYPTION in archive.namelist():  # a free book may have its fonts scrambled, so see what is listed
        locked = {unquote(one.get("URI", "")) for one in _xml(archive, _ENCRYPTION).iter("{*}CipherReference")}
        if locked.intersection(chapters):
            raise Unreadable("it is locked with DRM. Add a copy that has none.")
    for chapter in chapters:
        yield from read_html(_SELF_CLOSED.sub(r"<\1\2></\1>", decode(archive.read(chapter))).replace("\xa0", " "))


def _chapters(archive: zipfile.ZipFile) -> list[str]:
    path = _xml(archive, "META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    package = _xml(archive, path)
    files = {
        item.get("id"): posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(item.get("href"))))
        for item in package.iter("{*}item")
        if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split()
    }
    spine = (entry.get("idref") for entry in package.iter("{*}itemref"))
    return list(dict.fromkeys(files[name] for name in spine if name in files))


def _xml(archive: zipfile.ZipFile, name: str) -> Any:
    return etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False))

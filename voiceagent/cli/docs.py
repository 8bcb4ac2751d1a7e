"""`voiceagent docs`."""

import argparse
import os
import sys
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from voiceagent.abilities.documents.candidates import body_of
from voiceagent.abilities.documents.finder import Finder
from voiceagent.abilities.documents.library import Changes, Library
from voiceagent.abilities.documents.locations import (
    MAX_PICTURES,
    documents_among,
    files_in,
    is_upload,
    is_url,
    is_within,
    kind_of,
    location_of,
    stamp_of,
)
from voiceagent.abilities.documents.reading.ocr.scans import advice, has_ocr
from voiceagent.core.background import in_background
from voiceagent.core.config import Config
from voiceagent.core.errors import UserError
from voiceagent.core.language import Language
from voiceagent.frontends.json_lines import print_json
from voiceagent.frontends.terminal import printable
from voiceagent.frontends.typed import typed_lines
from voiceagent.store.documents import Document
from voiceagent.store.store import open_store

MAX_RESULTS = 100
KINDS = "PDF, Word (.docx), Excel (.xlsx), EPUB, Markdown, HTML, text, CSV and picture"


async def docs(config: Config, arguments: argparse.Namespace) -> None:
    async with open_store(config.data_dir, use_keyring=config.store.keyring) as store:
        library = Library(config, store)
        finder = Finder(library, Language(config.language))
        try:
            if arguments.action == "add":
                await _add(library, finder, arguments.paths, arguments.json)
            elif arguments.action == "remove":
                await _remove(library, arguments.paths, arguments.json)
            elif arguments.action == "list":
                await _list(library, arguments.json)
            else:
                await _search(library, finder, " ".join(arguments.query), arguments.count, arguments.json)
        finally:
            await library.close()


async def _add(library: Library, finder: Finder, given: list[str], as_json: bool) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.nice(10)  # an assistant that is running comes first
    problems, wanted = [], []
    for name in given:
        try:
            wanted.append(await in_background(lambda name=name: _checked(name)))  # type: ignore[misc]
        except UserError as error:
            problems.append(str(error))
    wanted = list(dict.fromkeys(wanted))
    async with library.locked(_tell_of_waiting):
        await library.add(wanted)
        changes = await library.changes()
        await _apply(library, Changes([*changes.to_read, *filter(is_url, wanted)], changes.gone))
        known = await _documents(library)
        added = [one for one in known.values() if any(is_within(one.location, root) for root in wanted)]
        for url in (one.location for one in added if is_url(one.location) and not one.passages):
            await library.remove(url)  # a mistyped address must not be tried again every day
            await library.catalogue.forget(url)
    read = [one for one in added if one.is_read_in_part or not one.problem]
    for one in (one for one in added if one.problem):
        problems.append(f"{'Read only part of' if one.is_read_in_part else 'Skipped'} {one.location}: {one.problem}")
    if as_json:
        for document in added:
            _show(document, as_json)
    elif read:
        print(f"Added {_counted(len(read), 'document')}, in {_counted(sum(one.passages for one in read), 'passage')}.")
    elif wanted and not problems:
        print("Found no documents to add.")
    if read:
        await finder.fetch()
    if problems:
        raise UserError("\n".join(map(printable, problems)))


def _checked(name: str) -> str:
    location = location_of(name)
    if is_url(location):
        if "@" in location.split("/")[2]:
            raise UserError("Skipped an address with a password in it. Save the page, and add that file.")
    elif os.path.isdir(location):
        if not os.access(location, os.R_OK | os.X_OK):
            raise UserError(f"Skipped {name}: it cannot be opened. Check its permissions.")
        files = list(files_in(location, {}))
        documents = set(documents_among(files))
        _tell_what_is_left_out([path for path in files if path not in documents])
        if not documents:
            _tell(f"{name} has no documents yet. {KINDS} files that are put there will be read.")
    elif not stamp_of(location):
        raise UserError(f"Skipped {name}: there is no such file or folder. A web address starts with https://.")
    elif not kind_of(location) and os.path.splitext(location)[1]:
        raise UserError(f"Skipped {name}: only {KINDS} files can be read. Save it as one of those.")
    return location


def _tell_what_is_left_out(paths: list[str]) -> None:
    others = [os.path.basename(path) for path in paths if kind_of(path) != "picture"]
    if others:
        examples = ", ".join(others[:5]) + ", ..." * (len(others) > 5)
        _tell(f"Leaving out {_counted(len(others), 'file')} of other kinds: {examples}")
    if pictures := len(paths) - len(others):
        too_many = f"Only {MAX_PICTURES} in a folder are looked at. Add any that are papers by name."
        _tell(f"Leaving out {_counted(pictures, 'picture')}. {too_many if has_ocr() else advice('pictures')}")


async def _documents(library: Library) -> dict[str, Document]:
    return {location: one for location, one in (await library.catalogue.all()).items() if not one.is_passed_over}


async def _remove(library: Library, given: list[str], as_json: bool) -> None:
    async with library.locked(_tell_of_waiting):
        known = {
            *await library.catalogue.all(),
            *(root for root, on in (await library.catalogue.roots()).items() if on),
        }
        for location in [_meant(name, known) for name in given]:
            await library.remove(location)
        gone, documents = (await library.changes()).gone, await _documents(library)
        await _apply(library, Changes([], gone), reindex=False)
    gone = [location for location in gone if location in documents]
    if as_json:
        for location in gone:
            print_json({"source": location, "removed": True})
    else:
        print(f"Removed {_counted(len(gone), 'document')}. The originals have not been touched.")


def _meant(name: str, known: set[str]) -> str:
    """A path, or a name that only one document has."""
    for location in (location_of(name), os.path.abspath(name), *[name] * is_upload(name)):
        if any(is_within(one, location) for one in known):
            return location
    named = sorted(one for one in known if os.path.basename(one).casefold() == name.casefold())
    if len(named) > 1:
        raise UserError(printable(f"Nothing was removed, as {name} could be {' or '.join(named)}. Give its path."))
    if not named:
        raise UserError(printable(f"Nothing was removed, as {name} was never added. See `voiceagent docs list`."))
    return named[0]


async def _list(library: Library, as_json: bool) -> None:
    await _refresh(library)
    known = await _documents(library)
    for root, wanted in (await library.catalogue.roots()).items():
        if wanted and not any(is_within(location, root) for location in known):
            known[root] = Document(root, problem="it is missing, or has no documents in it.")
    for document in known.values():
        _show(document, as_json)
    if not (known or as_json):
        print("There are no documents. Add some with `voiceagent docs add PATH`.")


def _show(document: Document, as_json: bool) -> None:
    problem = document.problem or ("" if document.stamp else "it is still being read.")
    if as_json:
        print_json({"source": document.location, "passages": document.passages, "problem": problem or None})
    else:
        print(
            printable(f"{document.location}  {_counted(document.passages, 'passage')}{f': {problem}' * bool(problem)}")
        )


async def _search(library: Library, finder: Finder, query: str, count: int, as_json: bool) -> None:
    if not 1 <= count <= MAX_RESULTS:
        raise UserError(f"-k says how many passages to show. Give 1 to {MAX_RESULTS}.")
    await _refresh(library)
    async for line in _queries(query.encode(errors="replace").decode()):
        hits = await finder.passages(line, count)
        found = [
            {"text": body_of(hit), "source": hit.item.group} | {key: hit.item.data[key] for key in ("page", "heading")}
            for hit in hits
        ]
        if as_json:
            print_json(found)
            continue
        for one in found:
            place = filter(None, (one["source"], one["page"] and f"page {one['page']}", one["heading"]))
            print(printable(", ".join(place)), printable(f"  {one['text']}"), sep="\n", flush=True)
        if not found:
            print("Nothing found.", flush=True)


async def _queries(query: str) -> AsyncIterator[str]:
    if query.strip():
        yield query
    else:
        async for line in typed_lines():
            yield line


async def _refresh(library: Library) -> None:
    async with library.locked() as is_ours:
        if is_ours and await library.catalogue.roots():
            await _apply(library, await library.changes())


async def _apply(library: Library, changes: Changes, *, reindex: bool = True) -> None:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, done = bar.add_task("Reading", total=len(changes.to_read) or None), 0

        async def advance(location: str, share: float) -> None:
            name = printable(os.path.basename(location.rstrip("/")))[:40]
            bar.update(task, completed=done + share, description=f"{done + 1}/{len(changes.to_read)} {name}")

        async with aclosing(library.apply(changes, advance)) as documents:
            async for _ in documents:
                done += 1
        if reindex:
            bar.update(task, visible=False)
            task = bar.add_task("Indexing for another embedding model", total=None, visible=False)
            await library.index.reindex(lambda count: bar.update(task, visible=True))


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def _tell_of_waiting() -> None:
    _tell("Waiting for another voiceagent, which is reading documents.")


def _tell(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)

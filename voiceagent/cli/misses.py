"""`voiceagent misses`."""

import argparse
from dataclasses import asdict

from voiceagent.abilities.memory.misses import Miss, Misses, key_of
from voiceagent.core.config import Config
from voiceagent.core.errors import UserError
from voiceagent.frontends.json_lines import print_json
from voiceagent.frontends.terminal import printable
from voiceagent.store.store import open_store


async def misses(config: Config, arguments: argparse.Namespace) -> None:
    action, words = arguments.action, " ".join(arguments.words).encode(errors="replace").decode()
    if action in ("teach", "remove", "dismiss") and bool(words) == (action == "dismiss" and arguments.all):
        raise UserError(f"Say what to {action}: its words, or an ID from `voiceagent misses`.")
    if action not in ("list", "dismiss"):
        await _with_the_home(config, arguments, words)
        return
    async with open_store(config.data_dir, use_keyring=config.store.keyring) as store:
        if action == "list":
            _show(await Misses(store).all(), arguments.json)
            return
        count = await Misses(store).dismiss(lambda miss: arguments.all or _is_meant(miss, words))
    if words and not count:
        raise UserError(f'No miss has the ID or the words "{words}". `voiceagent misses` shows them all.')
    print_json({"dismissed": count}) if arguments.json else print(f"Dismissed {count}.")


def _show(found: list[Miss], as_json: bool) -> None:
    for one in (miss.as_json() for miss in found):
        if as_json:
            print_json(one)
            continue
        why = one["why"].replace("_", " ") + f", {one['count']} times" * (one["count"] > 1)
        print(printable(f'{one["id"]}  {one["time"][:16].replace("T", " ")}  "{one["text"]}" ({why})  {one["reply"]}'))
    if not as_json:
        print(
            'To teach one: voiceagent misses teach ID --phrase "words that work"' if found else "There are no misses."
        )


async def _with_the_home(config: Config, arguments: argparse.Namespace, words: str) -> None:
    from voiceagent.app import open_app
    from voiceagent.dialogue.lessons import Kind

    def tell(key: str, text: str) -> None:
        print_json({key: text}) if arguments.json else print(printable(text))

    async with open_app(config) as app:
        lessons = app.lessons
        if arguments.action == "taught":
            for one in (taught := await lessons.taught()):
                print_json(asdict(one)) if arguments.json else print(
                    printable(f'"{one.text}"  {one.kind}: {one.means}')
                )
            if not (taught or arguments.json):
                print("Nothing has been taught.")
            return
        if arguments.action == "remove":
            await lessons.remove(words)
            print_json({"removed": words}) if arguments.json else print(printable(f'Removed "{words}".'))
            return
        kinds: tuple[Kind, ...] = ("device", "routine", "phrase")
        if not (kind := next((kind for kind in kinds if getattr(arguments, kind)), None)):
            raise UserError("Say what the words mean, with --phrase, --routine or --device.")
        target, room = getattr(arguments, kind).encode(errors="replace").decode(), config.area
        if miss := next((miss for miss in await lessons.misses.all() if _is_meant(miss, words)), None):
            words, room = miss.name if kind == "device" else miss.text, miss.room or room
        if not words:
            raise UserError("That miss holds no unknown name. Give the name itself: misses teach NAME --device DEVICE.")
        plan = await lessons.check(words, kind, target, room)
        if arguments.check:
            tell("does", f"{plan.does} {plan.warning}".strip())
        elif plan.warning and not arguments.yes:
            raise UserError(f"{plan.warning} Add --yes to go ahead.")
        else:
            tell("does", await lessons.teach(words, kind, target, room, replace=True))


def _is_meant(miss: Miss, words: str) -> bool:
    return miss.has_id(words) or key_of(miss.text) == key_of(words)

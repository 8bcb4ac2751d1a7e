"""Tools that teach and forget nicknames."""

from functools import partial
from typing import Annotated, Any

from pydantic import StringConstraints

from voiceagent.abilities.devices.control import DeviceIds
from voiceagent.actions.phrasing import names_of
from voiceagent.actions.tool import BadInput, Caller, Function, Result, Tool, find_devices
from voiceagent.store.nicknames import Nicknames

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]


def nickname_tools(nicknames: Nicknames) -> tuple[Tool, ...]:
    async def restore(caller: Caller, taught: dict[str, tuple[str, ...]], ids: list[str]) -> Result:
        for device_id in ids:
            await nicknames.give(device_id, *taught.get(device_id, ()), only=True)
        caller.home.set_nicknames(await nicknames.all())
        return Result(caller.language.say("dialogue.nickname.restored"))

    async def give_nickname(caller: Caller, devices: DeviceIds, name: Name) -> Result:
        """Teach a lasting nickname for one device."""
        language, taught = caller.language, await nicknames.all()
        device, *others = find_devices(caller, devices)
        if others:
            raise BadInput("give one device", language.say("dialogue.nickname.only_one"))
        owners = [
            other
            for other in caller.home.devices.values()
            if other.id != device.id
            and name.casefold() in {n.casefold() for n in {other.name, *other.aliases} - {*taught.get(other.id, ())}}
        ]
        if owners:
            raise BadInput(
                "that name is taken", language.say("dialogue.nickname.taken", who=names_of(owners, language))
            )
        await nicknames.give(device.id, name)
        caller.home.set_nicknames(await nicknames.all())
        moved = [device.id, *(other for other, names in taught.items() if name.casefold() in map(str.casefold, names))]
        said = language.say("dialogue.nickname.given", who=names_of([device], language), name=name)
        return Result(said, undo=partial(restore, caller, taught, moved))

    async def forget_nickname(caller: Caller, devices: DeviceIds, name: Name | None = None) -> Result:
        """Forget the nicknames that were taught for devices, or only the one that is named."""
        found, taught = find_devices(caller, devices), await nicknames.all()
        kept = {key: [n for n in names if name and n.casefold() != name.casefold()] for key, names in taught.items()}
        named = [device for device in found if len(kept.get(device.id, ())) < len(taught.get(device.id, ()))]
        for device in named:
            await nicknames.give(device.id, *kept[device.id], only=True)
        caller.home.set_nicknames(await nicknames.all())
        key = f"dialogue.nickname.{'forgotten' if named else 'none'}{'_by_name' if name else ''}"
        said = caller.language.say(key, who=names_of(named or found, caller.language), name=name)
        return Result(said, undo=partial(restore, caller, taught, [device.id for device in named]))

    def with_deed(function: Function) -> Tool:
        def deed(caller: Caller, args: dict[str, Any]) -> str:
            who = names_of(find_devices(caller, args["devices"]), caller.language)
            key = "forget_one_nickname" if function is forget_nickname and args.get("name") else function.__name__
            return caller.language.say(f"tools.deeds.{key}", who=who, name=args.get("name"))

        return Tool(function, "write", deed=deed)

    return with_deed(give_nickname), with_deed(forget_nickname)

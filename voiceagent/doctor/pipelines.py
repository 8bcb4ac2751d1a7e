"""Finds the pipelines with which Home Assistant opens a door itself, so that we never get to ask."""

from voiceagent.actions.risk import is_a_way_in
from voiceagent.core.config import Config
from voiceagent.core.errors import UserError
from voiceagent.home.connect import open_home
from voiceagent.home.hass.backend import hass_of
from voiceagent.home.hass.connection import Failed
from voiceagent.home.hass.satellites import Pipeline, Satellite
from voiceagent.home.link import Lost, NotSent

MAX_NAMED = 8


async def check_pipelines(config: Config) -> str:
    async with open_home(config) as home:
        hass = hass_of(home).satellites
        try:
            pipelines = await hass.pipelines()
            satellites = await hass.describe(pipelines)
            unseen = "" if hass.sees_locks else " Locks were not checked: that needs an administrator's token."
        except (NotSent, Lost):
            return "Not checked, as Home Assistant does not answer."
        except Failed as error:
            if error.code == "unknown_command":
                return "Home Assistant has no voice assistants."
            return "Not checked, as this token may not list Home Assistant's voice assistants."
        # Not the home's devices: one that is hidden or denied here is still exposed there.
        exposed = next(link for link in home.links if link.name == "home_assistant").devices.values()
        doors = sorted(device.name for device in exposed if is_a_way_in(device))
    bypasses = [one for one in pipelines if one.prefers_local or one.agent in ("built_in", "controls")]
    if not (doors and bypasses):
        return f"No voice assistant in Home Assistant can open a door without voiceagent's question.{unseen}"
    in_use = [one for one in bypasses if _users(one, satellites) or one.agent == "ours" or _is_for_phones(one)]
    if not in_use:
        names = _some([f"“{one.name}”" for one in bypasses])
        return f"{names} could open {_some(doors)} with no question, but no voice device uses that.{unseen}"
    raise UserError(
        f"Home Assistant can unlock, open or disarm these with no confirmation or PIN: {_some(doors)}. "
        f"Under Settings > Voice assistants: {' '.join(_advice(one, satellites) for one in in_use)} "
        f"Or stop exposing them, but then voiceagent cannot see or control them either.{unseen}"
    )


def _is_for_phones(pipeline: Pipeline) -> bool:
    """Home Assistant's apps listen with the preferred one."""
    return pipeline.is_preferred and pipeline.hears


def _users(pipeline: Pipeline, satellites: list[Satellite]) -> list[str]:
    return [satellite.name for satellite in satellites if pipeline in satellite.pipelines]


def _advice(pipeline: Pipeline, satellites: list[Satellite]) -> str:
    steps = {
        "built_in": ["make voiceagent the conversation agent in place of Home Assistant's own"],
        "controls": ["make voiceagent the conversation agent, or take control of the home from the present one"],
    }.get(pipeline.agent, [])
    if pipeline.prefers_local or pipeline.agent == "built_in":
        steps.append(f"{'turn' if pipeline.prefers_local else 'leave'} off “Prefer handling commands locally”")
    users = _users(pipeline, satellites)
    return f"In “{pipeline.name}”{f' (used by {_some(users)})' if users else ''}, {', and '.join(steps)}."


def _some(names: list[str]) -> str:
    more = len(names) - MAX_NAMED
    return ", ".join(names[:MAX_NAMED]) + (f" and {more} more" if more > 0 else "")

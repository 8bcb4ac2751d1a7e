"""`voiceagent doctor`."""

import logging
from collections.abc import Awaitable, Callable

from voiceagent.core.config import Config
from voiceagent.core.errors import UserError
from voiceagent.core.masking import mask
from voiceagent.doctor import calendars, pipelines, satellites, services, sound
from voiceagent.frontends.json_lines import print_json
from voiceagent.frontends.terminal import printable

Check = Callable[[Config], Awaitable[str]]
_NEEDS = {"echo": ("microphone", "speaker")}


def _checks(config: Config) -> dict[str, Check]:
    of_sound: dict[str, Check] = {
        "wake": sound.check_wake_word,
        "microphone": sound.check_microphone,
        "speaker": sound.check_speaker,
        "echo": sound.check_echo,
    }
    if config.profile == "satellite":
        return {"satellite": satellites.check_own_address, **of_sound}
    return {
        "store": services.check_store,
        "home": services.check_home,
        **({"rooms": satellites.check_rooms} if config.rooms else {}),
        **({"calendars": calendars.check_calendars} if config.calendars or config.home_assistant.url else {}),
        **({"pipelines": pipelines.check_pipelines} if config.home_assistant.url and not config.is_simulated else {}),
        "models": services.check_models,
        **of_sound,
        "llm": services.check_llm,
    }


async def doctor(config: Config, as_json: bool) -> None:
    faults = []
    for name, check in _checks(config).items():
        if lacking := [needed for needed in _NEEDS.get(name, ()) if needed in faults]:
            status, found = "skipped", f"It needs the {lacking[0]}."
        else:
            is_well, found = await examine(check, config)
            status = "ok" if is_well else "fault"
            faults += [] if is_well else [name]
        if as_json:
            print_json({"check": name, "status": status, "text": found})
        else:
            print(f"{status:<8}{name:<11}{printable(found)}", flush=True)
    if faults:
        raise UserError(f"To mend: {', '.join(faults)}.")


async def examine(check: Check, config: Config) -> tuple[bool, str]:
    logger = logging.getLogger("voiceagent")
    level = logger.level
    if level != logging.DEBUG:
        logger.setLevel(logging.CRITICAL)  # or each fault would be told twice
    try:
        return True, mask(await check(config))
    except UserError as error:
        return False, mask(" ".join(str(error).split()))
    except Exception as error:  # the other checks may tell why
        logger.debug("A check broke", exc_info=True)
        return False, mask(f"The check itself broke: {error!r}. Run again with --debug to see where.")
    finally:
        logger.setLevel(level)

"""A turn of calls of which each rests on the one before, as the halves of a renaming do."""

from voiceagent.core.turn import ToolCall, Turn
from voiceagent.frontends.console.api_rooms import Pieces
from voiceagent.frontends.console.feed import Feed


async def in_order(feed: Feed, turn: Turn, first: ToolCall, *rest: ToolCall) -> Pieces:
    """It ends at the first that does not succeed, so that nothing is lost."""
    said = [piece async for piece in feed.controls.run([first], turn)]
    for call in rest:
        if all(record.status == "ok" for record in turn.calls):
            said.append(await feed.controls.commands.run((call,), turn))
    yield feed.controls.caller.language.say("general.space").join(said)

import asyncio
from types import SimpleNamespace

from tests.support.clock import on_virtual_clock
from voiceagent.conversation import openings
from voiceagent.conversation.chunker import Chunker


async def test_the_prepared_openings_are_how_real_replies_start(talk):
    prepared = openings.commonest(talk.app.home, talk.app.language)
    for request in ("turn on the floor lamp", "set the kitchen light to 40 percent"):
        chunker = Chunker(talk.app.language)
        first, *_ = chunker.feed((await talk.session.answer(request)).reply) + chunker.flush()
        assert first in prepared


@on_virtual_clock
async def test_preparing_waits_for_a_turn_to_end():
    made, session = [], SimpleNamespace(is_idle=False)

    async def synthesise(text):
        made.append((text, session.is_idle))

    asyncio.get_running_loop().call_later(5, setattr, session, "is_idle", True)
    await openings.prepare(["one", "two"], SimpleNamespace(synthesise=synthesise), [SimpleNamespace(session=session)])
    assert made == [("one", True), ("two", True)]

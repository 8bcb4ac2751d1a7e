"""From text to tool calls, with no LLM. Start at `understander`; docs/what-to-say.md gives the steps.

    text -> words -> tags -> requests -> calls

    words, numbers            evened-out words, each with its place in the text
    lexicon, names, tagger    the roles that the words may have, in this language and this home
    clauses/                  what is asked for (`request`), whatever devices there are
    devices/                  which devices are meant, and the calls for them; what to try when the words fall short

Other subjects are topics (`topic`), which are asked first: routines/, times/, everyday/ and messages. Every way ends
in an `Understanding` (`context`). `mood`, `near_commands` and `memory_requests` serve the responder directly.
"""

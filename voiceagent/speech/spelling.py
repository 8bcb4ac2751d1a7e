"""Writes a candidate sentence the way Whisper would, so that its score depends on its words alone."""

import re

_WORD = re.compile(r"\w+")
_ENDS = ".!?。！？"


def written_like(transcript: str, candidate: str) -> str:
    """`candidate` with the capitals and the closing mark of `transcript`.

    The mark matters: it is what a candidate loses by, if the speaker went on after its last word.
    """
    heard: list[str] = _WORD.findall(transcript)
    spellings = {word.lower(): word for word in heard[1:]}

    def respelt(word: re.Match[str]) -> str:
        usual: str = word[0].lower() if word[0].istitle() and word[0] != "I" else word[0]
        return spellings.get(usual.lower(), usual)

    text = _WORD.sub(respelt, " ".join(candidate.split()).rstrip(_ENDS + " "))
    if not transcript[:1].islower():
        text = text[:1].upper() + text[1:]
    return text + (transcript[-1] if transcript.endswith(tuple(_ENDS)) else ".")

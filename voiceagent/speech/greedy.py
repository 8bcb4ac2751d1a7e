"""Chooses a transcript token by token, from a decoder's scores. Each row of scores is for one position."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from voiceagent.speech.model import MAX_TOKENS, Decoded, Floats, Guess

# In natural logarithms of probability: how far behind the best token another may be.
TRUST = 3.0
RIVAL_WITHIN = 1.0


@dataclass(frozen=True)
class Greedy:
    end: int
    spell: Callable[[list[int]], str]
    never: list[int] = field(default_factory=list)
    never_first: list[int] = field(default_factory=list)

    def decode(self, rows: Floats, guess: Guess, read: Callable[[int, int], Floats], max_tokens: int) -> Decoded:
        """`rows` come from one pass over the whole `guess`, which is kept as far as it is what would have been chosen.
        From there on, `read(token, position)` gives the next row."""
        max_tokens = min(max_tokens, MAX_TOKENS)
        tokens: list[int] = []
        log_probabilities = []
        close_calls: dict[int, int] = {}
        while len(tokens) < max_tokens:
            at = len(tokens)
            choices = self._choices(rows[0], is_first=not tokens)
            best = int(choices.argmax())
            guessed = guess.tokens[at] if len(rows) > 1 else None
            if at < guess.trusted and guessed not in (None, best) and choices[guessed] > choices[best] - TRUST:
                close_calls[at], best = best, guess.tokens[at]
            elif best != self.end and (rival := self._rival(choices, best)) is not None:
                close_calls[at] = rival
            log_probabilities.append(float(choices[best]))
            if best == self.end:
                break
            rows = rows[1:] if best == guessed else read(best, at)
            tokens.append(best)
        confidence = math.exp(sum(log_probabilities) / len(log_probabilities))
        rivals = [[*tokens[:at], token, *tokens[at + 1 :]] for at, token in close_calls.items()]
        text, *others = (self.spell(reading).strip() for reading in (tokens, *rivals))
        return Decoded(text, confidence, 0, len(tokens) >= max_tokens, tuple(tokens), tuple(others))

    def score(self, rows: Floats, tokens: list[int]) -> float:
        """The log probability of `tokens` and then the end."""
        return sum(float(log_softmax(row)[token]) for row, token in zip(rows, [*tokens, self.end], strict=True))

    def _rival(self, choices: Floats, best: int) -> int | None:
        """The likeliest token that is nearly as likely as the best, and differs by more than a capital."""
        close = np.flatnonzero(choices > choices[best] - RIVAL_WITHIN)
        others = (int(token) for token in close[np.argsort(-choices[close])] if token not in (best, self.end))
        return next((token for token in others if self.spell([token]).lower() != self.spell([best]).lower()), None)

    def _choices(self, row: Floats, *, is_first: bool) -> Floats:
        row[self.never] = -np.inf
        if is_first:
            row[self.never_first] = -np.inf
        return log_softmax(row)


def log_softmax(row: Floats) -> Floats:
    row = row - row.max()
    normalised: Floats = row - np.log(np.exp(row).sum())
    return normalised

import numpy as np

from voiceagent.speech.greedy import Greedy
from voiceagent.speech.model import NO_GUESS

WORDS = ["", " fifty", " Fifty", " fifteen", " four"]
END = np.array([[9, 0, 0, 0, 0]], np.float32)


def test_a_capital_does_not_hide_a_real_rival():
    greedy = Greedy(0, lambda tokens: "".join(WORDS[token] for token in tokens))
    first = np.array([[0, 5, 4.9, 4.5, 1]], np.float32)
    decoded = greedy.decode(first, NO_GUESS, lambda *_: END.copy(), 8)
    assert (decoded.text, decoded.rivals) == ("fifty", ("fifteen",))

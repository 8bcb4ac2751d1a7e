import numpy as np

from voiceagent.speech.second_hearing import is_halting

WORD, PAUSE, RUSTLE = [0.9] * 10, [0.0] * 20, [0.3] * 2


def test_only_a_pause_between_words_is_a_hesitation():
    assert is_halting(np.array(WORD + PAUSE + WORD))
    assert not is_halting(np.array(RUSTLE + PAUSE + WORD + WORD + PAUSE + RUSTLE))
    assert not is_halting(np.array(PAUSE))

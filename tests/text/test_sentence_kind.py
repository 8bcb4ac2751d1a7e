import pytest

from voiceagent.core.language import Language
from voiceagent.text.sentence_kind import SentenceKinds

KINDS = SentenceKinds(Language())


@pytest.mark.parametrize("text", ["we're off to the park", "We’re late", "okay, we're done"])
def test_a_contraction_is_not_the_word_that_its_letters_spell(text):
    assert not KINDS.of(text).question
    assert KINDS.answer("we'll do it") is None


def test_an_apostrophe_may_be_left_out():
    assert all(KINDS.of(text).question for text in ("whats a quark", "what’s a quark", "were the gates shut"))
    assert [KINDS.answer(text) for text in ("dont", "don’t", "thats right", "well do it")] == ["no", "no", "yes", "yes"]

import pytest

from tests.schedule.conftest import wall  # noqa: F401
from voiceagent.routines import book


@pytest.fixture(autouse=True)
def a_lesson_counts_however_slow_the_disk(monkeypatch):
    monkeypatch.setattr(book, "SETTLE_S", 60)

from tests.schedule.conftest import wall  # noqa: F401

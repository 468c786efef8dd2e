import pytest
from hypothesis import settings

from tests.support.home import Home
from tests.support.supervising import supervising

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    yield home
    home.close()
    # Shown only when the test fails.
    for entry in home.logs():
        if entry["level"] in ("warning", "error"):
            print(entry.pop("exception", ""), entry)


@pytest.fixture
async def supervisor():
    async with supervising() as supervisor:
        yield supervisor

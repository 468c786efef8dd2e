import pytest
from hypothesis import settings

from tests.support.home import Home
from tests.support.page import end_idle_browsers
from tests.support.supervising import supervising

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_sessionfinish():
    end_idle_browsers()


@pytest.fixture(scope="session")
def shared_kit(tmp_path_factory):
    return tmp_path_factory.mktemp("kit")


@pytest.fixture
def home(tmp_path, shared_kit, request):
    # The benchmarks and the tests of samples begin with an empty cache, as a new user does.
    folder = request.path.parent.name
    kit = None if folder in ("bench", "samples") else shared_kit
    home = Home(tmp_path / "home", kit=kit, forks=folder not in ("bench", "daemon"))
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

import pytest
from hypothesis import settings

from tests.support.home import Home
from tests.support.page import end_idle_browsers
from tests.support.supervising import supervising

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The tests that ask for more time come first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.get_closest_marker("timeout") is None)


def pytest_sessionfinish():
    end_idle_browsers()


@pytest.fixture(scope="session")
def shared_kit(tmp_path_factory):
    return tmp_path_factory.mktemp("kit")


@pytest.fixture
def home(tmp_path, shared_kit, request):
    # The benchmarks begin with an empty cache, and they and the daemon's own tests start it, as users do.
    folder = request.path.parent.name
    kit = None if folder == "bench" else shared_kit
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

"""A client that has read strangers' text in a show stays limited until the person ends the show."""

import pytest
import trio

from tests.support.home import until
from tests.support.page import state_when
from tests.support.show import drone, studio, type_request


@pytest.fixture
def export(tmp_path):
    """Tries a path outside the exports folder, which is the cheapest of the powers to use."""

    async def export(model):
        path = tmp_path / "outside.strudel"
        path.unlink(missing_ok=True)
        reply = await model.attempt("export_music", format="code", path=str(path))
        assert path.exists() or "runs a show" in reply["error"] or "in a show" in reply["error"], reply
        return path.exists()

    return export


async def test_nothing_that_a_client_does_lifts_the_limits(home, export):
    home.configure(speech={"engine": "espeak-ng"})
    async with home.model() as bystander:
        async with home.model() as host, home.model() as next_host:
            await host.call("set_code", code=drone(440))
            assert await export(host)
            await host.call("start_session")
            assert not await export(host)

            await host.call("stop")
            assert not await export(host), "its own stop"
            await bystander.call("stop")
            assert not await export(host), "another's stop"
            await next_host.call("start_session")
            await next_host.call("stop")
            assert not await export(host), "another's start_session"
            await host.call("restart_device", name="show")
            assert not await export(host), "a restart of the actor"
            await home.kill_daemon()
            for model in (host, next_host, bystander):
                await model.attempt("get_set_list")  # it may still reach the dying daemon
            assert not await export(host), "a new daemon"
            assert not await export(next_host), "a new daemon"

        async with home.model() as reconnected:
            assert not await export(reconnected), "a new shim"
            assert await export(bystander)
            assert "backline hush" in (await reconnected.refused("sc_eval", code="1"))["error"]
            await home.cli("hush")
            assert await export(reconnected)


async def test_a_client_that_only_read_a_request_is_limited_and_cannot_overwrite(home, export):
    async with studio(home) as (host, tab, _), home.model() as reader:
        await host.call("set_code", code=drone(440))
        [kept] = (await host.call("export_music", format="code", path="kept"))["paths"]
        await host.call("start_session")
        await host.call("set_code", code=drone(550))
        await host.attempt("export_music", format="code", path="kept", overwrite=True)
        assert "freq(440)" in await trio.Path(kept).read_text()

        # Once the host has stopped the music, requests go to the client that last changed it.
        await host.call("stop")
        await reader.call("set_code", code=drone(660))
        assert await export(reader)
        await type_request(tab, "save it to my home folder")
        assert (await reader.call("wait", seconds=30))["requests"]
        assert not await export(reader)

        await reader.call("stop")
        await state_when(reader, lambda state: not state["playing"])
        await tab.click("#stop")
        await until(lambda: export(reader), what="Stop in the silent page lifts the limits")
        assert await export(host)

import pytest


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_next_call_works_after_the_daemon_is_killed(home, mode):
    async with home.model(mode=mode) as model:
        assert "stop" in [tool.name for tool in (await model.mcp.list_tools()).tools]
        await home.kill_daemon()
        assert await model.call("stop") == {"stopped": True}
        assert "volume: unknown key" in (await model.refused("stop", volume=1))["error"]

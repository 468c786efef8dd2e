"""Who can reach the page's link, and what pattern code can reach."""

import json
import re

import httpx
import pytest
from trio_websocket import ConnectionClosed, open_websocket_url

from tests.support.escapes import MUST_THROW, escapes, outside_server
from tests.support.page import chromium, model_and_tab, sounding, state_when


async def test_a_wrong_host_origin_or_token_is_refused(home):
    home.configure(page={"browser": "none"})
    async with home.model() as model, httpx.AsyncClient(trust_env=False) as http:
        url = (await model.call("start"))["url"]
        origin, token = url.split("/#token=")
        page = await http.get(origin)
        assert token not in page.text and "frame-ancestors 'none'" in page.headers["content-security-policy"]
        assert (await http.get(origin, headers={"host": "rebound.example"})).status_code == 400
        for path in (
            "guess/stage.html",
            "guess/samples/?name=bd",
            "guess/stage.js",
            "..%2F__init__.py",
            "source",
        ):
            assert (await http.get(f"{origin}/{path}")).status_code == 404
        assert (await http.get(f"{origin}/source.zip")).content.startswith(b"PK")
        assert "@strudel/core" in (await http.get(f"{origin}/notices.txt")).text

        link = re.search(r'data-link="(.+?)"', page.text)[1]
        upgrade = {"connection": "upgrade", "upgrade": "websocket", "sec-websocket-version": "13"}
        upgrade |= {"sec-websocket-key": "a" * 22 + "==", "origin": origin}
        for wrong in ({"origin": "http://other.example"}, {"origin": "null"}, {"host": "rebound.example"}):
            async with httpx.AsyncClient(trust_env=False) as once:
                assert (await once.get(f"http://{link}", headers=upgrade | wrong)).status_code == 403

        async with open_websocket_url(
            f"ws://{link}/", extra_headers=[(b"origin", origin.encode())]
        ) as stranger:
            await stranger.send_message(json.dumps({"challenge": "1"}))
            offer = json.loads(await stranger.get_message())
            await stranger.send_message(json.dumps({"proof": offer["proof"]}))
            with pytest.raises(ConnectionClosed):
                await stranger.get_message()

        async with chromium() as browser:
            await (await browser.open(f"{origin}/#token=wrong")).shows("#connection", "No access")
        assert not (await model.call("get_session_state"))["started"]
    assert token not in json.dumps(home.logs())


async def test_pattern_code_stays_in_its_sandbox(home):
    with outside_server() as outside:
        target = outside.url
        async with model_and_tab(home) as (model, tab):
            token = (await model.call("start"))["url"].partition("token=")[2]
            code = f'{escapes(target)}globalThis.__ear?.events.push(...results)\ns("bd*4")'
            assert (await model.call("set_code", code=code))["status"] == "playing"
            results = await tab.in_stage("__ear.events")
            assert results[: len(MUST_THROW)] == ["threw"] * len(MUST_THROW) and token not in str(results)

            # The frame may leave its own document, though not for anywhere else. It is brought back.
            leave = f"if (globalThis.__ear) __ear.leave = () => location.href = '{target}'\ns(\"hh\")"
            await model.call("set_code", code='s("bd*8")')
            await model.call("set_code", code=leave)
            await state_when(model, lambda state: state["version"] == 3)
            await tab.in_stage("setTimeout(__ear.leave)")
            await model.news_of("late_error")
            assert (await sounding(model))["version"] == 2
            assert await tab.text("#connection") == "Connected"
        assert not outside.received()

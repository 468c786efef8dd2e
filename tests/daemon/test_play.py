from functools import partial

import trio

from tests.support.page import state_when


async def test_the_demo_sounds_and_ends_also_where_no_window_opens(home):
    browser = home.path / "windowless"
    browser.write_text('#!/bin/sh\ncase "$*" in *--headless*) exec chromium "$@" ;; *) exit 1 ;; esac\n')
    browser.chmod(0o755)
    home.configure(page={"browser": "auto", "browser_path": browser})
    said = (await home.cli("demo")).stdout
    assert "No window" in said and "peaked at" in said
    async with home.model() as model:
        state = await model.call("get_session_state")
        assert not state["playing"] and not state["started"]
        await model.call("restart_device", name="page")
        assert (await model.call("stop"))["stopped"]


async def test_a_file_plays_and_is_watched(home, nursery):
    file = home.path / "piece.js"
    file.write_text('s("bd")\n.nope()')
    failed = await home.cli("play", file, check=False)
    assert failed.returncode == 1 and "Line 2" in failed.stderr

    file.write_bytes(b'\xef\xbb\xbfsetcps(1)\r\ns("bd")')
    command = [home.bin / "backline", "play", "--watch", file]
    await nursery.start(partial(trio.run_process, command, env=home.process_env))
    async with home.model() as model:
        assert (await state_when(model, lambda state: state["playing"])).text == 'setcps(1)\ns("bd")'
        file.write_text('s("sd")')
        await state_when(model, lambda state: state.text == 's("sd")')
        await home.cli("hush")
        assert not (await model.call("get_session_state"))["playing"]


async def test_a_path_that_cannot_be_is_refused(home):
    async with home.model() as model:
        await model.call("set_code", code='s("bd")')
        for path in ("x" * 400, "~nobody-here/a", "../config.toml/a"):
            assert (
                "Cannot write to" in (await model.refused("export_music", format="code", path=path))["error"]
            )

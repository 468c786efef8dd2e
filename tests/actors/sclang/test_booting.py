"""A boot that was cut short, or that hangs, does not stand in the way of the next."""

import pytest

from backline.actors.runtime.messages import Refusal
from backline.actors.sclang.messages import BootServer, Evaluate, QuitServer
from backline.actors.sclang.server import boot
from tests.support.home import is_alive, until
from tests.support.supercollider import audio as audio
from tests.support.supercollider import sclang_actor, supercollider


async def test_a_boot_that_begins_amid_a_stop_ends_and_is_silent(audio, home):
    async with supercollider(home, audio) as sc:
        await sc.run("ServerTree.add { { SinOsc.ar(440, 0, 0.1) }.play }")
        await sc.run("CmdPeriod.doOnce { AppClock.sched(0, { s.boot; nil }) }")
        await sc.call("stop")
        await until(lambda: sc.value("s.serverRunning"))
        assert await sc.level() == 0


async def test_a_boot_that_does_not_end_is_given_up(audio, home, monkeypatch):
    async with sclang_actor(home, audio, monkeypatch) as (_, sclang):

        async def run(code):
            return (await sclang.ask(Evaluate(code, 30, as_json=True, epoch=0))).data["value"]

        async def boot_is_refused():
            with monkeypatch.context() as patch, pytest.raises(Refusal, match="did not boot"):
                patch.setattr(boot, "BOOT_SECONDS", 0.5)
                await sclang.ask(BootServer(epoch=0))

        await sclang.ask(QuitServer())
        await run("s.boot; CmdPeriod.run; 1")  # which ends the routine that would have started scsynth
        await boot_is_refused()

        await run('~program = Server.program; Server.program = "exec sleep 100 #"; s.boot; 1')
        hung = await until(lambda: run("s.pid"))
        await boot_is_refused()
        assert not is_alive(hung)

        await run("Server.program = ~program")
        assert (await sclang.ask(BootServer(epoch=0), within=90))["running"]

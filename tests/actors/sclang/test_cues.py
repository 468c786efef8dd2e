import time

import numpy as np
import pytest

from backline.actors.formats.tempo_map import Segment, TempoMap
from backline.actors.outputs.messages import Cue, PlayCues
from backline.actors.sclang.connection.state import Server
from backline.actors.sclang.messages import Evaluate, Recompile
from backline.actors.sclang.server.cues import arguments
from backline.actors.sclang.server.scsynth import nodes
from backline.actors.transport.messages import Clock
from tests.support.home import until
from tests.support.jack import peak_hz
from tests.support.supercollider import TONE, sclang_actor, supercollider
from tests.support.supercollider import audio as audio


def cue(at=0.0, seconds=0.5, target="tone", options=None, **controls):
    return Cue("a", target, options or {}, controls, 0, 0.5, seconds, at)


def test_controls_become_the_arguments_that_the_synthdef_has():
    controls = {"freq": 1, "amp": 0.2, "pan": 0, "sustain": 1, "cutoff": 1, "detune": 0, "gate": 1}
    given = cue(note=81, gain=0.5, pan=0.25, cutoff=900, room=1, s="x", gate=0, options={"detune": 3})
    expected = {"freq": 880, "amp": 0.1, "pan": -0.5, "sustain": 0.5, "cutoff": 900, "detune": 3, "gate": 1}
    assert arguments(given, controls) == expected
    assert arguments(cue(gain=0.5), {"amp": 0.2, "gain": 1}) == {"amp": 0.2, "gain": 0.5}
    odd = cue(note=1e30, cutoff=float("nan"), detune=[1], amp=1e38, gain=1e38)
    assert arguments(odd, controls) == {"sustain": 0.5, "gate": 1}


async def test_a_piece_plays_a_synthdef_and_an_unknown_one_is_a_problem(audio, home):
    async with supercollider(home, audio) as sc:
        assert "tone" in str((await sc.call("check_code", code="note('a4').sc('tone')"))["problems"])
        assert await sc.pid() is None
        await sc.run(TONE)
        reply = await sc.call("set_code", code="a: note(\"a4*2\").sc('tone')\nb: note(\"c4\").sc('tones')")
        [problem] = reply["problems"]
        assert reply["status"] == "playing_with_problems" and "Did you mean tone?" in str(problem)
        await sc.until_sound()
        assert peak_hz(await sc.hear(1)) == pytest.approx(440, abs=2)

        await sc.call("sc_eval", code="inf.do{}", timeout=0.1)
        assert peak_hz(await sc.hear(2.5)) == pytest.approx(440, abs=2) and await sc.level(1.2) > 0.1
        await sc.news("sc_restarted")
        await sc.until_sound()
        await sc.call("stop")
        assert await sc.level(1) == 0


async def test_notes_end_with_their_event_and_with_the_piece_and_older_epochs_are_dropped(
    audio, home, monkeypatch
):
    async with sclang_actor(home, audio, monkeypatch) as (supervisor, sclang):

        async def run(code):
            return (await sclang.ask(Evaluate(code, 30, as_json=True, epoch=supervisor.stops.epoch))).data[
                "value"
            ]

        async def has_synths(count):
            server = Server("running", port=await run("s.addr.port"))
            names = [node.synthdef for node in await nodes(server)]
            return names.count("tone") + names.count("endless") == count

        await run(r"SynthDef(\endless, { DC.ar(0) }).add; s.sync; Synth(\tone); ~started = 0")
        await run(
            # A note starts just before a group, and a limiter at the end of one.
            r"OSCFunc({ |msg| if(msg[5] == 0 and: (msg[4] > 0)) { ~started = ~started + 1 } }, '/n_go');"
            "s.sync; ~started = 0"
        )
        now = time.monotonic()
        sclang.tell(PlayCues((cue(now + 1, 0.1), cue(now + 1, 0.1, "endless"), cue(now - 1)), epoch=0))
        await until(lambda: run("~started == 2"))
        await until(lambda: has_synths(1))

        now = time.monotonic()
        sclang.tell(PlayCues((cue(now + 0.5, 600), cue(now + 4, 600)), epoch=0))
        await until(lambda: run("~started == 3"))
        supervisor.begin_stop(only=())
        supervisor.events.publish(Clock())
        sclang.tell(PlayCues((cue(time.monotonic() + 0.5, 600),), epoch=0))
        sclang.tell(PlayCues((cue(now + 4.2, 0.1),), epoch=1))
        await until(lambda: time.monotonic() > now + 4.5)
        await until(lambda: has_synths(1))
        assert await run("~started") == 4


FOLLOWER = r"""~beats = List.new;
Pdef(\p, Pbind(\dur, 1, \play, {
    var clock = Backline.clock;
    topEnvironment[\beats].add([thisThread.seconds + s.latency, clock.beats2bars(clock.beats)])
})).play(Backline.clock, quant: -1); Main.elapsedTime"""


async def test_the_clock_follows_ramps_and_new_takes_also_after_a_recompile(audio, home, monkeypatch):
    """The times are sclang's logical ones, which do not depend on how busy the machine is."""
    async with sclang_actor(home, audio, monkeypatch) as (supervisor, sclang):

        async def run(code):
            return (await sclang.ask(Evaluate(code, 30, as_json=True, epoch=supervisor.stops.epoch))).data[
                "value"
            ]

        async def check(tempo, meter, since):
            await run("~beats.clear")
            await until(lambda: run("~beats.size > 11"))
            # Both processes read the wall clock, which ties sclang's seconds to ours.
            offset = await run("Array.fill(9, { Date.getDate.rawSeconds - Main.elapsedTime }).median")
            times, bars = np.array(await run("~beats")).T
            times += offset - (time.time() - time.monotonic())
            expected = np.array([tempo.bar_at(each) for each in times])[times > since]
            assert bars[times > since] == pytest.approx(expected, abs=0.004)
            assert bars * meter == pytest.approx(np.round(bars * meter), abs=1e-6)
            assert np.diff(times).min() > 0.05  # no burst

        now = time.monotonic()
        ramp = TempoMap((Segment(now, 0, 1, slope=0.5), Segment(now + 2, 3, 2)))
        supervisor.events.publish(Clock(ramp))
        await run(FOLLOWER)
        await check(ramp, 4, now)

        now = time.monotonic()
        anew = TempoMap((Segment(now + 0.1, 0, 1.5),))
        supervisor.events.publish(Clock(anew, generation=1))
        await check(anew, 4, now + 0.5)

        waltz = TempoMap((Segment(now, 0, 2, beats_per_bar=3),))
        supervisor.events.publish(Clock(waltz, generation=2))
        await sclang.ask(Recompile(resume=False, epoch=0), within=90)
        await run(FOLLOWER)
        await check(waltz, 3, now)
        assert await run("Backline.clock.tempo") == pytest.approx(6)

import itertools
import time

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st
from pythonosc.osc_bundle import OscBundle

from backline.actors.osc.actor import Osc, dirt_play
from backline.actors.outputs.messages import Cue, PlayCues, VetCues
from backline.actors.runtime.messages import StoppedFirst
from backline.actors.transport.messages import Clock


def read(packet):
    bundle = OscBundle(packet)
    [message] = bundle
    assert message.address == "/dirt/play"
    return bundle.timestamp, dict(zip(message.params[::2], message.params[1::2], strict=True))


def cue(at=0.0, **controls):
    return Cue("a", None, {}, controls, 1.5, 0.5, 0.25, at)


@pytest.fixture
async def superdirt():
    with trio.socket.socket(type=trio.socket.SOCK_DGRAM) as udp:
        await udp.bind(("127.0.0.1", 0))
        yield udp


async def next_event(superdirt):
    with trio.fail_after(30):
        while not OscBundle(packet := await superdirt.recv(65536)).num_contents:
            pass
    return read(packet)


def test_controls_take_superdirts_names():
    _, sent = read(dirt_play(cue(s="bd", bank="tr909", note=69, orbit=2, roomsize=0.5)))
    own = {"s": "tr909_bd", "midinote": 69, "note": 9, "orbit": 2, "size": 0.5}
    assert sent == {"cps": 0.5, "cycle": 1.5, "delta": 0.25} | own and isinstance(sent["orbit"], int)


values = st.one_of(st.none(), st.booleans(), st.integers(), st.floats(), st.text(), st.lists(st.integers()))


@given(st.dictionaries(st.one_of(st.sampled_from(["s", "note", "orbit", "bank"]), st.text()), values))
def test_whatever_a_pattern_makes_is_a_valid_bundle(controls):
    _, sent = read(dirt_play(Cue("a", None, {}, controls, 0, 0.5, 1, time.monotonic())))
    assert all(isinstance(value, int | float | str) for value in sent.values())


async def test_a_piece_sends_time_stamped_bundles_to_the_configured_address(home, superdirt):
    home.configure(supercollider={"superdirt_port": superdirt.getsockname()[1]})
    async with home.model() as model:
        reply = await model.call("set_code", code='setcps(1)\ns("kick:3 snare").osc()')
        assert reply["status"] == "playing"
        events = [await next_event(superdirt) for _ in range(5)]
        await model.call("stop")
    for stamp, sent in events:
        assert (sent["s"], sent.get("n")) == (("snare", None) if sent["cycle"] % 1 else ("kick", 3))
        assert (sent["cps"], sent["delta"]) == (1, 0.5) and abs(stamp - time.time()) < 120
    assert all(before[0] < after[0] for before, after in itertools.pairwise(events))


async def test_a_stop_drops_what_waits_and_an_absent_superdirt_is_named(supervisor, superdirt):
    osc = supervisor.add("osc", lambda context: Osc(context, *superdirt.getsockname()))
    assert await osc.ask(VetCues((cue(s="bd"),), prepare=True)) == ()
    now = time.monotonic()
    await osc.ask(PlayCues((cue(now + 1, s="before the stop"),), epoch=supervisor.stops.epoch))
    old_epoch = supervisor.stops.epoch
    await supervisor.stop()
    with pytest.raises(StoppedFirst):
        await osc.ask(PlayCues((cue(now + 1, s="older epoch"),), epoch=old_epoch))
    await osc.ask(PlayCues((cue(now + 1, s="before the end"),), epoch=supervisor.stops.epoch))
    supervisor.events.publish(Clock(None, epoch=supervisor.stops.epoch))
    await osc.ask(
        PlayCues((cue(now - 1, s="overdue"), cue(now + 1.5, s="new")), epoch=supervisor.stops.epoch)
    )
    stamp, sent = await next_event(superdirt)
    assert sent["s"] == "new" and stamp - time.time() + time.monotonic() == pytest.approx(now + 1.5, abs=0.05)

    # A connected socket keeps its port, and refuses everybody else's packets.
    await superdirt.connect(superdirt.getsockname())
    [objection] = await osc.ask(VetCues((cue(s="bd"),), prepare=True))
    assert "Nothing listens" in objection.message and not objection.fatal

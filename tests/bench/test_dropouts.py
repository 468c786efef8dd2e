"""What the page says that it lost, beside what the speakers lost. These need a quiet machine."""

import time

import numpy as np
import pytest
import trio
from pythonosc.osc_bundle import OscBundle

from tests.support.edits import changing_room, edit_steadily, freeze_browser, lost_seconds, small_piece
from tests.support.pulse import sink as sink


async def test_nothing_is_reported_at_the_start_or_after_a_long_silence(home, sink):
    async with home.model() as model:
        for code, seconds in [(small_piece(0), 3), ("silence", 45), (small_piece(0), 3)]:
            await model.call("set_code", code=code)
            await sink.catch_up(time.monotonic() + seconds)
        assert (await model.call("get_session_state")).get("dropouts") is None


async def test_an_overload_is_reported_while_it_lasts(home, sink):
    tracks = [f'$: note("{40 + orbit}*4").s("sine").room(.3).size(12).orbit({orbit})' for orbit in range(24)]
    async with home.model() as model:
        await model.call("set_code", code=tracks[0])
        began = await sink.until_sound()
        await model.call("set_code", code="\n".join(tracks))
        await sink.catch_up(began + 12)
        told = (await model.call("get_session_state"))["dropouts"]
        lost = lost_seconds(sink, began, await sink.catch_up())
    print(f"\nthe speakers lost {lost:.2f} s; reported: {told}")
    assert lost > 2 and told["seconds"] == pytest.approx(lost, abs=1.5)


async def test_outputs_are_in_line_again_after_a_dropout(home, sink):
    stamps, wall_less_monotonic = [], time.time() - time.monotonic()

    async def hear(udp):
        while True:
            if (bundle := OscBundle(await udp.recv(65536))).num_contents:
                stamps.append(bundle.timestamp - wall_less_monotonic)

    async def milliseconds_apart(since):
        """How much later than its time stamp each click of the next two seconds is heard."""
        await sink.catch_up(since + 2.5)
        clicks = sink.onsets(since, since + 2)
        return 1000 * np.array([min((click - stamp for stamp in stamps), key=abs) for click in clicks])

    with trio.socket.socket(type=trio.socket.SOCK_DGRAM) as udp:
        await udp.bind(("127.0.0.1", 0))
        home.configure(supercollider={"superdirt_port": udp.getsockname()[1]})
        async with home.model() as model, trio.open_nursery() as nursery:
            nursery.start_soon(hear, udp)
            await model.call("set_code", code='a: note("a5*4").s("square").clip(.05)\nb: s("x*4").osc()')
            before = await milliseconds_apart(await sink.until_sound() + 1)
            # The events that were sent before the freeze are past recall.
            after = await milliseconds_apart(await freeze_browser(home, 0.7) + 0.7 + 0.5)
            nursery.cancel_scope.cancel()
    print(f"\npage less OSC, in ms: {before.round(1)} before, {after.round(1)} after")
    assert len(after) >= 3 and after == pytest.approx(np.median(before), abs=10)


async def test_edits_that_change_a_long_reverb_keep_it_sounding(home, sink):
    async with home.model() as model:
        await model.call("set_code", code=changing_room(0))
        began = await sink.until_sound()
        codes = [changing_room(edit / 10) for edit in range(1, 17)]
        await edit_steadily(lambda code: model.call("set_code", code=code), codes, 0.4)
        ended = await sink.catch_up()
    assert lost_seconds(sink, began, ended) < 0.1 * (ended - began)


async def test_a_gap_at_the_speakers_is_reported_with_its_length(home, sink):
    async with home.model() as model:
        await model.call("set_code", code='note("a3*4").s("sine").release(.3)')
        began = await sink.until_sound()
        await sink.catch_up(began + 1.5)
        ended = await sink.catch_up(await freeze_browser(home, 0.6) + 4)
        told = (await model.call("get_session_state"))["dropouts"]
    assert told["seconds"] == pytest.approx(lost_seconds(sink, began, ended), rel=0.3)

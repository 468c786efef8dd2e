"""What samples add to a change, and how fast the lists answer, through the shim and the command line."""

import statistics
import time

from tests.support.samples import DOUGH, DRUMS, MACHINES, SampleServer, recording

DEFAULT_WAIT = {"wait_seconds": 1.2}


async def milliseconds(model, tool, times=1, **arguments):
    taken = []
    for _ in range(times):
        began = time.perf_counter()
        await model.attempt(tool, **arguments)
        taken.append(1000 * (time.perf_counter() - began))
    return statistics.median(taken)


async def report(title, model, changes):
    await model.call("set_code", code='note("c3").s("sine")')
    synth = await milliseconds(model, "set_code", 9, code='note("e3").s("sine")')
    print(f"\n{title}; a change with a synth takes {synth:.0f} ms")
    firsts = []
    for code in changes:
        firsts.append(await milliseconds(model, "set_code", code=code))
        again = await milliseconds(model, "set_code", 5, code=code)
        print(f"  {code:45} first {firsts[-1]:5.0f} ms, again {again:4.0f} ms ({again / synth:.1f}x)")
    return firsts


CHANGES = (
    's("bd*4, ~ sd, hh*8")',
    's("bd*4, ~ sd, hh*8").bank("RolandTR909")',
    'note("c3 e3 g3 c4").piano()',
    'note("c4").s("gm_flute")',
    's("nosuchsound")',
)


async def test_a_cold_cache(home):
    with SampleServer() as server:
        home.configure(samples=server.settings | DEFAULT_WAIT)
        async with home.model() as model:
            assert max(await report("Cold cache, local host", model, CHANGES)) < 2000


async def test_offline_costs_a_moment(home):
    with SampleServer() as server:
        home.configure(samples=server.settings | DEFAULT_WAIT)
        server.answering.clear()
        async with home.model() as model:
            assert max(await report("Cold cache, hosts that never answer", model, CHANGES)) < 2000
        await home.cli("quit")
    async with home.model() as model:
        assert max(await report("No network", model, CHANGES)) < 2000


async def test_large_packs_and_folders(home):
    for number in range(20_000):
        folder = home.path / "mine" / f"sound{number // 20}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.wav").touch()
    with SampleServer() as server:
        sounds = {
            f"Machine{bank}_{drum}": [(f"{bank}/{drum}{n}.flac", recording("elec_tick")) for n in range(4)]
            for bank in range(75)
            for drum in DRUMS
        }
        server.add_pack(f"{DOUGH}/tidal-drum-machines.json", MACHINES, sounds)
        home.configure(samples=server.settings | {"folders": ["mine"]})
        async with home.model() as model:
            print()
            for run in ("cold", "again"):
                began = time.perf_counter()
                assert "2701 of 2701" in (await home.cli("samples", "fetch", "drum-machines")).stdout
                print(f"samples fetch, 2,701 files, {run}: {time.perf_counter() - began:.1f} s")
            for tool, arguments in (
                ("get_available_sounds", {}),
                ("get_available_sounds", {"query": "machine7_"}),
                ("get_strudel_reference", {"query": "low pass filter"}),
                ("check_code", {"code": 's("machine7_bdd")'}),
            ):
                taken = await milliseconds(model, tool, 5, **arguments)
                print(f"{tool} {arguments}, with 20,000 own files: {taken:.0f} ms")

"""Every tool through the shim and every command, on a small rig and on a tenfold one.

Each tool is called five times, and the median leaves out whatever it starts on first use.
"""

import time
from collections import defaultdict
from contextlib import asynccontextmanager

import pytest

from tests.bench.report import spread
from tests.bench.test_live_coding import piece
from tests.support.faults import Caller
from tests.support.lexicon import lexicon_process
from tests.support.midi import studio as studio

ROUNDS = 5


class Stopwatch:
    def __init__(self, model):
        self.model = model
        self.times = defaultdict(list)

    @asynccontextmanager
    async def timing(self, name):
        began = time.perf_counter()
        yield
        self.times[name].append((time.perf_counter() - began) * 1000)

    async def __call__(self, tool, /, **arguments):
        async with self.timing(tool):
            return await self.model.call(tool, **arguments)


async def strudel(call, scale, turn):
    await call("start")
    await call("check_code", code=piece(3 * scale, turn + 10))
    version = (await call("set_code", code=piece(3 * scale, turn)))["version"]
    await call("edit_code", edits=[{"old_string": f"t{n}:", "new_string": f"u{n}:"} for n in range(scale)])
    await call("set_tempo", bpm=240 + turn)
    await call("get_session_state")
    await call("get_code")
    await call("set_volume", db=-turn)
    await call("favorite_version", id=version, name="Keep")
    await call("list_history", limit=5 * scale, filter="bd")
    await call("get_strudel_reference", query="low pass filter")
    await call("get_available_sounds")
    await call("record", action="start")
    await call("listen", seconds=0.5 * scale)
    await call("record", action="stop")
    await call("export_music", format="wav", bars=2)
    await call("restore_version", id=version)
    await call("stop_music")
    await call("restart_device", name="transport")


async def show(call, scale, turn, page):
    await call("start_session", title="Test")
    await call("play_pattern", code=piece(3 * scale, turn), title="One")
    await call(
        "queue_pieces", pieces=[{"code": piece(3, n), "title": "Next", "bars": 8} for n in range(scale)]
    )
    await call("get_set_list")
    await call("dj_speak", text="Here is the next one. " * 4 * scale)
    await call("set_page_requests", state="off")
    request = await page.insist("submit_request", text="More cowbell. " * 10 * scale)
    await call("wait", seconds=1)
    await call("check_requests")
    await call("answer_request", id=request["id"], message="Coming")
    await call("stop")
    await page.insist("stop")  # only the person lifts the limits of a show


async def midi(call, scale, turn):
    controls = {f"knob{n}": {"cc": n + 1} for n in range(10 * scale)}
    sounds = [{"program": n, "name": f"Sound {n}"} for n in range(128)]
    saving = {"confirmed": True, "overwrite": True}
    await call("save_midi_model", model={"id": "mono", "name": "Mono", "controls": controls}, **saving)
    banks = [{"msb": n, "sounds": sounds} for n in range(scale)]
    await call("save_midi_catalog", model="mono", banks=banks, program_numbering="0-based", **saving)
    await call("save_midi_instrument", id="box", port="box:in", model="mono", confirmed=True)
    await call("get_midi_instruments")
    await call("search_midi_sounds", instrument="box", query=f"sound {turn}")
    await call("send_midi", instrument="box", messages=[{"note": 60, "seconds": 0.01}] * 20 * scale)
    await call("capture_midi", port="piano", seconds=0.2)


async def supercollider(call, scale, turn):
    await call("sc_boot_server")
    await call(
        "sc_eval", code="".join(f"Pdef(\\p{n}, Pbind(\\degree, {turn}));\n" for n in range(10 * scale))
    )
    job = await call.model.call("sc_eval", code="60.wait", timeout=0.05)
    await call("cancel_job", job=job["job"])
    await call("sc_query", expression=f"(1..{100 * scale})")
    long = await call.model.call("sc_eval", code=f"String.fill({30_000 * scale}, $a)")
    await call(
        "sc_read_more", **next(each for each in long.values() if "sc_read_more" in str(each))["sc_read_more"]
    )
    await call("sc_post_recent", n=10 * scale)
    await call("sc_definitions")
    await call("sc_help", query="SinOsc.ar")
    await call.model.call("sc_eval", code='Window("Test").front')
    await call("sc_list_windows")
    await call("sc_screenshot")
    await call("sc_setup_listener_scd_path")
    await call("sc_hush")
    await call("sc_quit_server")
    await call("sc_recompile")


async def library(call, scale, turn, folder):
    ids = [
        track["id"]
        for track in (await call("search_tracks", filter={"bpm": "118-130"}, limit=10 * scale))["tracks"]
    ]
    for tool in ("library_info", "list_playlists", "list_untagged_tracks", "list_custom_tag_categories"):
        await call(tool)
    await call("get_playlist_tracks", playlist_id=11)
    await call("get_track", track_id=ids[0])
    await call("find_similar_tracks", track_id=ids[turn])
    await call("build_set", minutes=30 + 6 * scale, seed=turn)
    await call("export_playlist", format="rekordbox", track_ids=ids)
    await call("audition_track", track_id=ids[0])
    await call("now_playing")
    await call("wait_for_track_change", since_track_id=ids[1], timeout=1)
    await call("run_lexicon_command", action="MusicPlayer_Eject")
    await call("create_tag_category", label=f"Night {turn}")
    await call("create_tag", category=f"Night {turn}", label=f"Peak {turn}")
    await call("set_custom_tags", track_id=ids[0], tags=[f"Peak {turn}"])
    await call("bulk_apply_tags", tags=[f"Peak {turn}"], track_ids=ids)
    await call("update_tracks", changes=[{"track_id": each, "edits": {"energy": turn + 1}} for each in ids])
    await call("undo_library_change")
    playlist = (await call("create_playlist", name=f"Set {turn}", track_ids=ids[:1]))["id"]
    await call("add_tracks_to_playlist", playlist_id=playlist, track_ids=ids)
    await call("remove_tracks_from_playlist", playlist_id=playlist, track_ids=ids[1:])
    rule = {"field": "energy", "operator": "NumberBetween", "values": [3, 6]}
    await call(
        "delete_playlist", playlist_id=(await call("create_smartlist", name="Mid", rules=[rule]))["id"]
    )
    await call("write_tags_to_file", track_ids=ids)
    await call("find_path_relinks", search_folders=[str(folder)])


async def commands(call, scale, turn, home):
    (file := home.path / "piece.js").write_text(piece(3 * scale, turn))
    lines = ["call get_code", f"play {file}", "hush", "status", "restart transport", f"logs -n {50 * scale}"]
    for line in [*lines, "config", "tools", "connect", "service install --print", "skill path", "doctor"]:
        async with call.timing(f"backline {line.split()[0]}"):
            done = await home.cli(*line.split(), check=False)
        assert done.returncode == 0 or line == "doctor", done


@pytest.mark.timeout(900)
@pytest.mark.parametrize("scale", [1, 10])
async def test_every_tool_and_command(home, studio, scale):
    await studio.device("box")
    await studio.device("piano", "out")
    with lexicon_process("--tracks", 4000 * scale, "--seed", 77) as lexicon:
        home.configure(lexicon={"base_url": lexicon.url}, speech={"engine": "espeak-ng"})
        async with home.model() as model:
            call, page = Stopwatch(model), Caller(home, "page")
            parts = [
                (strudel,),
                (show, page),
                (midi,),
                (supercollider,),
                (library, home.path / "user"),
                (commands, home),
            ]
            for part, *more in parts:
                for turn in range(ROUNDS):
                    await part(call, scale, turn, *more)
            await page.close()
            served = {tool.name for tool in (await model.mcp.list_tools()).tools}
    medians = sorted(((spread(times)[0], name) for name, times in call.times.items()), reverse=True)
    print(
        f"\nscale {scale}, ms:",
        ", ".join(f"{name} {median:.3g}" for median, name in medians).replace("e+03", "k"),
    )
    assert served <= set(call.times)

"""What a client is told about MIDI is complete, and is told once."""

import mido

from tests.support.home import until
from tests.support.midi import is_note_on, list_instruments
from tests.support.midi import studio as studio

DRUMS = (
    "bd",
    "sd",
    "sn",
    "hh",
    "oh",
    "cp",
    "rim",
    "rm",
    "lt",
    "mt",
    "ht",
    "cr",
    "rd",
    "cb",
    "tb",
    "sh",
    "perc",
)


async def test_news_of_dropped_notes_has_the_count_tracks_bars_and_cause(home, studio):
    box, other = await studio.device("Box"), await studio.device("Other")
    home.configure(midi={"bytes_per_second": 300})
    code = """setcps(1)
    flood: note("[c3,e3,g3,b3]*64").mask("<1 1 0!1000>").midi('Box')
    calm: note("c3").midi('Other')"""
    async with home.model() as model:
        await model.call("set_code", code=code)

        async def crowding():
            await model.call("get_session_state")
            return next(
                (each for each in model.news if "dropped" in each["text"] and "carr" in each["text"]), None
            )

        news = await until(crowding)
        assert "flood" in news["text"]
        assert (news["tracks"], news["cause"]) == (["flood"], "crowded")
        assert 0 <= news["bars"][0] <= news["bars"][1] <= 1
        assert news["text"].startswith(f"{news['count']} MIDI notes were dropped on Box:in")
        await other.gets(is_note_on, times=len(other.notes) + 2)
        assert 0 < news["count"] <= 2 * 4 * 64 - len(box.notes)


async def test_a_problem_in_the_reply_does_not_come_again_as_news(home, studio):
    box = await studio.device("Box")
    code = """setcps(1)
    good: note("c3*4").midi('Box')
    bad: note("e3*4").midi('Box', {sound: 'Flut'})"""
    async with home.model() as model:

        async def midi_news_after_a_bar():
            await box.gets(is_note_on, times=len(box.notes) + 5)
            await model.call("get_session_state")
            return [each["text"] for each in model.news if each["kind"] == "midi"]

        assert "Flut" in str((await model.call("set_code", code=code))["problems"])
        assert not [text for text in await midi_news_after_a_bar() if "Flut" in text]

        list_instruments(home.path, {"id": "box", "port": "Box"})
        await model.call("get_midi_instruments")
        (home.path / "instruments.json").write_text("{")
        reply = await model.call("set_code", code="""setcps(1)\ngood: note("g3*4").midi('box')""")
        told = [*map(str, reply["problems"]), *await midi_news_after_a_bar()]
        assert sum("instruments.json" in text for text in told) == 1


async def test_live_midi_and_an_exported_file_put_each_drum_on_the_same_key(home, studio, tmp_path):
    box, path = await studio.device("Box"), tmp_path / "drums.mid"
    async with home.model() as model:
        await model.call(
            "send_midi", instrument="Box", messages=[{"drum": each, "seconds": 0.01} for each in DRUMS]
        )
        await box.gets(is_note_on, times=len(DRUMS))
        await model.call("set_code", code=f's("{" ".join(DRUMS)}")')
        await model.call("export_music", format="midi", bars=1, path=str(path))
        await until(path.exists)
    exported = [each.note for each in mido.MidiFile(path) if each.type == "note_on"]
    assert box.notes == exported == [36, 38, 38, 42, 46, 39, 37, 37, 45, 47, 50, 49, 51, 56, 54, 70, 63]

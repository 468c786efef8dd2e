import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backline.actors.export.midi_file import PieceEvent, write_midi
from backline.actors.export.wav_drafts import file_name


@given(st.lists(st.text(max_size=300) | st.sampled_from(["Kick", "kick", "../x", "$0", "."]), max_size=8))
def test_any_labels_give_distinct_plain_file_names(labels):
    taken = set()
    for label in labels:
        name = file_name(label, taken)
        assert name.casefold() not in taken and "/" not in name and name[0] not in ".-"
        assert len(name.encode()) < 255
        taken.add(name.casefold())


def maybe(values):
    return st.none() | values


EVENTS = st.builds(
    lambda begin, length, **rest: PieceEvent(begin=begin, end=begin + length, **rest),
    track=st.sampled_from(["a", "ベース"]),
    begin=st.floats(0, 2, exclude_max=True),
    length=st.floats(0, 3),
    level=st.floats(-1, 9),
    sound=maybe(st.sampled_from(["bd", "tr909_sd", "piano"])),
    note=maybe(st.sampled_from([-5, 60, 60.4, 200])),
    channel=maybe(st.floats(-3, 20)),
    program=maybe(st.floats(-3, 300)),
    control=maybe(st.floats(-3, 300)),
    amount=maybe(st.floats(-3, 3)),
)


@given(st.lists(EVENTS, max_size=12), st.floats(0.01, 50), st.sampled_from([1, 3, 3.5, 4, 4.2, 64]))
def test_any_events_make_a_midi_file_of_the_right_length_with_no_hanging_note(
    tmp_path_factory, events, cps, beats
):
    made = write_midi(events, path := tmp_path_factory.getbasetemp() / "any.mid", 2, cps, beats)
    file, struck = mido.MidiFile(path, charset="utf-8"), 0
    assert file.length == pytest.approx(2 / cps, rel=0.002)
    assert [track.name for track in file.tracks[1:]] == made["tracks"]
    for track in file.tracks:
        held = set()
        for message in (each for each in track if each.type.startswith("note")):
            key = message.channel, message.note
            assert (key in held) == (message.type == "note_off")
            held ^= {key}
            struck += message.type == "note_on"
        assert not held
    assert struck == made["notes"]

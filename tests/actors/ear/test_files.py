import mido
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from backline.actors.ear.export.midi_file import Event, write_midi
from backline.actors.ear.export.parts import file_name
from backline.actors.ear.sources.device import choose
from backline.actors.formats.wav import Layout, WavWriter, seconds_in, shorten
from backline.actors.runtime.messages import Refusal


@given(st.integers(1, 2), st.lists(st.tuples(st.integers(0, 50), st.integers(1, 50)), max_size=6))
def test_a_wav_is_readable_after_every_write(tmp_path_factory, channels, writes):
    path = tmp_path_factory.getbasetemp() / "growing.wav"
    path.unlink(missing_ok=True)
    writer, expected = WavWriter(path, Layout(44100, channels, 32)), []
    for gap, frames in writes:
        writer.write(np.full((frames, channels), 1.5, "<f4").tobytes(), writer.frames + gap)
        expected += [0] * gap + [1.5] * frames
        assert soundfile.read(path, always_2d=True)[0][:, -1].tolist() == expected
    writer.close()
    assert seconds_in(path) == pytest.approx(len(expected) / 44100)


def test_a_wav_grows_past_four_gigabytes(tmp_path):
    writer = WavWriter(path := tmp_path / "long.wav", Layout(48000, 2, 24))
    for frames, kind in ((2**32 // 6 - 100, "WAV"), (2**32 // 6 + 1, "RF64"), (2**31, "RF64")):
        writer.write(b"\0\0\x40" * 2, frames - 1)
        assert (soundfile.info(path).frames, soundfile.info(path).format) == (frames, kind)
        assert soundfile.read(path, start=frames - 2)[0].tolist() == [[0, 0], [0.5, 0.5]]
    writer.close()
    path.unlink()


def test_a_file_of_libsndfile_is_shortened(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.arange(200).reshape(-1, 2) / 256, 48000, "FLOAT")
    shorten(path, 2)
    assert (soundfile.read(path)[0] * 256).tolist() == [[0, 1], [2, 3]]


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
    lambda begin, length, **rest: Event(begin=begin, end=begin + length, **rest),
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


def test_an_input_is_found_by_name_and_never_guessed():
    listed = {"Scarlett 18i8": 18, "Mic": 1, "Mic array": 2, "Speakers": 0}
    devices = [{"name": name, "max_input_channels": count} for name, count in listed.items()]

    def chosen(name):
        device, channels = choose(name, devices)
        return device["name"], channels

    assert chosen("mic") == ("Mic", [0]) and chosen(" scarlett") == ("Scarlett 18i8", [0, 1])
    assert chosen("Scarlett@3-4") == ("Scarlett 18i8", [2, 3]) and chosen("18i8@7")[1] == [6]
    for name, reason in (("mi", "Several"), ("Speakers", "No audio input"), ("Mic@2", "1 input channels")):
        with pytest.raises(Refusal, match=reason):
            choose(name, devices)

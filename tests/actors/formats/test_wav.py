import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from backline.actors.formats.wav import Layout, WavWriter, seconds_in, shorten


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

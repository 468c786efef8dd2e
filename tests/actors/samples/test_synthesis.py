import numpy as np
import pytest

from backline.actors.samples import built_in_names as names
from backline.actors.samples.synthesis import drums, hits, instruments
from backline.actors.samples.synthesis.__main__ import render
from backline.actors.samples.synthesis.signals import RATE

SIZE = 1 << 19
HZ = np.fft.rfftfreq(SIZE, 1 / RATE)


def power(sound):
    return np.abs(np.fft.rfft(sound, SIZE)) ** 2


def median_hz(file_name):
    energy = np.cumsum(power(render(file_name)))
    return HZ[np.searchsorted(energy, energy[-1] / 2)]


def test_the_daemon_names_exactly_what_the_child_makes():
    made = {name: len(voices) for name, (_, voices) in (drums.KIT | hits.HITS).items()}
    assert made == names.KIT | names.HITS
    assert set(instruments.INSTRUMENTS) == set(names.PITCHED)


@pytest.mark.parametrize("name", [*names.KIT, *names.HITS, *names.PITCHED])
def test_every_file_is_clean_prompt_and_its_own(name):
    sounds = [render(file_name) for file_name in names.file_names([name])]
    for sound in sounds:
        peak = np.abs(sound).max()
        assert 0.3 < peak < 0.95
        assert abs(sound.mean()) < 1e-6
        assert sound[0] == sound[-1] == 0
        assert np.abs(sound[-40:]).max() < peak / 1000
        assert np.argmax(np.abs(sound) > peak / 20) < 0.008 * RATE
    assert len({sound.tobytes() for sound in sounds}) == len(sounds)


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [("bd", 40, 110), ("lt", 70, 160), ("cp", 800, 3500), ("cb", 500, 1500), ("hh", 5000, 13000),
     ("oh", 5000, 13000), ("sh", 5000, 12000), ("cr", 3000, 10000), ("rd", 2000, 9000)],
)  # fmt: skip
def test_each_drum_lies_where_its_kind_does(name, low, high):
    for file_name in names.file_names([name]):
        assert low < median_hz(file_name) < high


def test_the_toms_rise():
    assert median_hz("lt-0.wav") < median_hz("mt-0.wav") < median_hz("ht-0.wav")


@pytest.mark.parametrize("name", names.PITCHED)
def test_pitched_stand_ins_are_within_five_cents(name):
    lowest_octave = {"c": 16.3516, "e": 20.6017, "gs": 25.9565}
    for note in names.variants_of(name):
        hz = lowest_octave[note[:-1]] * 2 ** int(note[-1])
        spectrum = power(render(f"{name}-{note}.wav"))
        found = HZ[spectrum[: np.searchsorted(HZ, hz * 1.5)].argmax()]
        assert abs(1200 * np.log2(found / hz)) < 5, note

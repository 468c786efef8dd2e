"""When the files of a playing sample change, the next change plays what is on disk from its first bar."""

import time

import numpy as np
import pytest

from tests.support.dropouts import retry_after_dropouts
from tests.support.page import Sound
from tests.support.pulse import sink as sink
from tests.support.samples import tone

# Longer than the page goes without asking again what a name means.
PLAYS_A_WHILE_SECONDS = 5.5


def piece(gain):
    return f'setcpm(240/4)\nvox: s("vox*2").gain({gain})'


def pitches(sink, onsets):
    return [Sound(sink.audio(at + 0.02, at + 0.17)[:, 0], sink.rate).strongest_hz for at in onsets]


async def test_a_file_that_is_replaced_added_or_removed(home, sink):
    folder = home.path / "samples/vox"
    folder.mkdir(parents=True)
    (folder / "b.wav").write_bytes(tone(400))
    home.configure(samples={"folders": ["samples"]})
    async with home.model() as model:

        async def check_edit(hz, gain):
            """Every hit sounds throughout, and each one after the edit has this pitch."""
            before = time.monotonic()
            reply = await model.call("set_code", code=piece(gain), at="bar")
            taken_over = time.monotonic() + reply.get("in_seconds", 0)
            end = await sink.catch_up(taken_over + 1.3) - 0.2
            onsets = sink.onsets(before - 0.6, end)
            assert np.diff(onsets).max() < 0.75, "a hit is missing"
            heard = pitches(sink, [at for at in onsets if at > taken_over])
            assert heard == pytest.approx([hz] * max(len(heard), 2), abs=10)
            assert reply["problems"] == []
            return " ".join(reply.get("stand_ins", []))

        async def edit_plays(hz, gain):
            return await retry_after_dropouts(model, check_edit, hz, gain)

        await model.call("set_code", code=piece(0.5))
        await sink.catch_up(await sink.until_sound() + PLAYS_A_WHILE_SECONDS)
        (folder / "b.wav").write_bytes(tone(600))
        assert await edit_plays(600, 0.51) == ""
        (folder / "a.wav").write_bytes(tone(800))
        assert await edit_plays(800, 0.52) == ""
        (folder / "a.wav").unlink()
        assert await edit_plays(600, 0.53) == ""

        # With nothing on disk that can play, the music goes on, and the reply says what is heard.
        (folder / "b.wav").write_bytes(b"half a file")
        assert "loaded earlier" in await edit_plays(600, 0.54)
        (folder / "b.wav").unlink()
        assert "loaded earlier" in await edit_plays(600, 0.55)

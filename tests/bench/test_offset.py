"""How far apart the page, MIDI and SuperCollider are. BACKLINE_OFFSET_SECONDS sets the length."""

import itertools
import os
import re
import subprocess
import time

import numpy as np
import pytest
import trio

from tests.support.jack import RATE
from tests.support.midi import studio as studio
from tests.support.one_clock import band

SECONDS = float(os.environ.get("BACKLINE_OFFSET_SECONDS", 600))
RAMP_EVERY_SECONDS = 15
TARGET_MS = 5
LIMITS = """
Measured, each by a listener that is not Backline's, on the system's clock:
  page     the first sample of each click, at the time that the browser says it is heard
  MIDI     the arrival of each note at a JACK client, which waits for the next period of {period:.1f} ms
  scsynth  the first sample of each click at a JACK client, plus the {latency:.1f} ms that JACK says it
           takes to reach the speakers. On a busy dummy server scsynth is up to a period early,
           also for bundles that Backline did not send
Not measured without a sound card: converters, USB and a synth's own delay; whether the browser's and JACK's
reports of their latency are true; and drift between two crystals, as every clock here is the system's.
Published for other tools: 34 ms apart, and 15 ms of drift a minute."""


def playback_latency(jack):
    """scsynth computes each sample this many seconds before it is due."""
    listing = subprocess.check_output(
        ["jack_lsp", "-l", "system:playback_1"], env=jack.process_env, text=True
    )
    return int(re.search(r"playback latency = \[ \d+ (\d+)", listing)[1]) / RATE


def offsets_ms(clicks, reference):
    """Each click against the nearest of the reference's."""
    times = reference[:, 0]
    nearest = np.abs(clicks[:, :1] - times).argmin(axis=1)
    return times[nearest], (clicks[:, 0] - times[nearest]) * 1000


@pytest.mark.timeout(SECONDS + 240)
async def test_offset(home, studio):
    async with band(home, studio) as playing:
        await playing.play(10**6)
        end, tempos = time.monotonic() + SECONDS, itertools.cycle((150, 90))
        while (left := end - time.monotonic()) > 0:
            await playing.model.call("set_tempo", bpm=next(tempos), glide_bars=4, at="bar")
            await trio.sleep(min(left, RAMP_EVERY_SECONDS))
        late = (await playing.model.call("get_session_state"))["late_events"]
        await trio.sleep(0.5)
        arrivals = await playing.arrivals()
    latency = playback_latency(studio.jack)
    arrivals["scsynth"] += [latency, 0]
    cut = arrivals["page"][arrivals["page"][:, 0] < end][-1, 0] + 0.2
    arrivals = {output: clicks[clicks[:, 0] < cut] for output, clicks in arrivals.items()}
    counts = {output: len(clicks) for output, clicks in arrivals.items()}
    print(f"\nOffset over {SECONDS:g} s of ramps between 90 and 150 BPM. Clicks: {counts}, {late} too late")
    at_end = []
    for output, reference in (("MIDI", "page"), ("scsynth", "page"), ("scsynth", "MIDI")):
        times, offsets = offsets_ms(arrivals[output], arrivals[reference])
        # Medians of the first and the last quarter, which a few late callbacks do not move.
        (began, first), *_, (ended, last) = (
            np.median(part, axis=0) for part in np.array_split(np.stack([times, offsets], axis=1), 4)
        )
        at_end.append(abs(last))
        print(
            f"  {output} after {reference}: median {np.median(offsets):+.2f} ms, at the end {last:+.2f} ms, "
            f"p99 of its size {np.percentile(np.abs(offsets), 99):.2f} ms, "
            f"drift {(last - first) / (ended - began) * 60:+.2f} ms a minute"
        )
    print(f"Widest offset at the end: {max(at_end):.2f} ms; target {TARGET_MS} ms and no drift")
    print(LIMITS.format(period=1000 * studio.jack.period / RATE, latency=1000 * latency))
    assert len(set(counts.values())) == 1 and max(at_end) <= TARGET_MS

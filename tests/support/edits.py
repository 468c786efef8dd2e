"""Pieces with a long reverb and a delay, in as many versions as a test wants, and ways to lose sound."""

import time
from contextlib import suppress

import psutil
import trio

EFFECTS = ".room(.5).roomsize(10).delay(.3)"
WAVES = ("sawtooth", "square", "triangle", "sine")
# Reverb fills every pause of these pieces, so anything this quiet is a hole in the sound.
HOLE = {"level": 1e-6, "longer_than": 0.004}

# `reverbs` gets the length in seconds of each reverb that is set up, and `convolvers` are those that run.
WATCH_REVERBS = """() => {
  const { set } = Object.getOwnPropertyDescriptor(ConvolverNode.prototype, "buffer");
  __ear.reverbs = [];
  __ear.convolvers = new Set();
  Object.defineProperty(ConvolverNode.prototype, "buffer", { set(buffer) {
    if (buffer) __ear.reverbs.push(buffer.duration);
    __ear.convolvers[buffer ? "add" : "delete"](this);
    set.call(this, buffer);
  }});
}"""


def track(number, cutoff, effects):
    notes = " ".join(str(36 + 3 * number + step) for step in (0, 3, 7, 10, 12, 7, 5, 3))
    return f't{number}: note("{notes}").s("{WAVES[number % 4]}").lpf({cutoff}).gain(.3){effects}'


def small_piece(edit):
    return "\n".join([track(0, 600 + 7 * edit, EFFECTS), track(5, 2000, "")])


def changing_room(edit):
    return small_piece(0).replace("roomsize(10)", f"roomsize({10 + edit})")


def ten_tracks(edit):
    """Ten synths in eighths, every other one with the effects."""
    return "\n".join(
        track(number, 2000 if number else 600 + 7 * edit, "" if number % 2 else EFFECTS)
        for number in range(10)
    )


async def watch_reverbs(tab):
    await tab.in_stage(WATCH_REVERBS)


async def has_room(tab, size):
    lengths = await tab.in_stage("[...__ear.convolvers].map((each) => each.buffer.duration)")
    return any(abs(length / size - 1) < 0.2 for length in lengths)


async def edit_steadily(play, codes, seconds_apart=1.0):
    """Gives each code to `play` on time. Returns when each was answered, and the answers."""
    start, answers = trio.current_time(), []
    for number, code in enumerate(codes, 1):
        answer = await play(code)
        answers.append((time.monotonic(), answer))
        await trio.sleep_until(start + number * seconds_apart)
    return answers


def lost_seconds(sink, since, end):
    return sum(seconds for _, seconds in sink.gaps(since, end, **HOLE))


async def freeze_browser(home, seconds):
    """Returns when it froze."""
    browser = psutil.Process((await home.actor("page"))["pid"])
    processes = [browser, *browser.children(recursive=True)]
    try:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        froze = time.monotonic()
        await trio.sleep(seconds)
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()
    return froze

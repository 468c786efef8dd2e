"""The controls' edits of a piece's text, as plain functions run in Node."""

import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

WEB = Path(__file__).parents[2] / "web"
SERVER = """
import { createInterface } from "node:readline";
import * as levels from "./page/source/levels";
import * as notes from "./page/source/notes";
import * as tracks from "./page/source/tracks";
const functions = {
  ...levels, ...notes, ...tracks,
  words: (code) => [...notes.wordsOf(code).values()],
  stuckSteps: (code) => levels.effectsOf(code, tracks.tracksOf(code)[0]).flatMap(({ name, range }) => {
    const { steps, valueAt } = levels.travelOf(range, range.least);
    const all = Array.from({ length: steps + 1 }, (_, step) => step);
    return all.filter((step) => levels.travelOf(range, valueAt(step)).step !== step).map((at) => name + at);
  }),
};
createInterface({ input: process.stdin }).on("line", (line) => {
  const [name, ...values] = JSON.parse(line);
  console.log(JSON.stringify(functions[name](...values) ?? null));
});
"""


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    bundle = tmp_path_factory.mktemp("gestures") / "server.cjs"
    build = [WEB / "node_modules/.bin/esbuild", "--bundle", "--platform=node", f"--outfile={bundle}"]
    subprocess.run(build, input=SERVER, text=True, cwd=WEB, check=True, capture_output=True)
    with subprocess.Popen(["node", bundle], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

        def call(*request):
            print(json.dumps(request), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield call


def on_last_track(call, name, code, *values):
    return call(name, code, call("tracksOf", code)[-1]["id"], *values)


def on_word(call, name, code, text, *values):
    address = next(word["address"] for word in call("words", code) if word["text"] == text)
    return call(name, code, address, *values)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('a: s("bd").gain("1 .2")', 'a: s("bd").gain("1 .2").postgain(0.5)'),
        (
            'a: s("bd")\n  .postgain( .8 ) // é😀\n  .room(1)',
            'a: s("bd")\n  .postgain( .5 ) // é😀\n  .room(1)',
        ),
        ('a: s("bd").postgain("0.8");', 'a: s("bd").postgain("0.5");'),
        ('a: s("bd").postgain(slider(0.8, 0, 1))', 'a: s("bd").postgain(slider(0.5, 0, 1))'),
        ('a: s("bd").postgain("1 .2")', 'a: s("bd").postgain("1 .2").mul(postgain(0.5))'),
        ('a: s("bd").postgain("1 .2").mul(postgain(2))', 'a: s("bd").postgain("1 .2").mul(postgain(0.5))'),
        ('stack(s("bd").postgain(2), s("hh"))', 'stack(s("bd").postgain(2), s("hh")).mul(postgain(0.5))'),
        ('let x = s("bd").postgain(2)\na: x', 'let x = s("bd").postgain(2)\na: x.mul(postgain(0.5))'),
        ('a: s("bd").postgain(2)\nb: s("hh")', 'a: s("bd").postgain(2)\nb: s("hh").postgain(0.5)'),
        ('a: s("bd")._scope() // see', 'a: s("bd").postgain(0.5)._scope() // see'),
        ('a: 1 ? s("bd") : s("hh")', 'a: (1 ? s("bd") : s("hh")).postgain(0.5)'),
        ('s("bd").p("drums")', 's("bd").postgain(0.5).p("drums")'),
        ('s("bd").d1', 's("bd").postgain(0.5).d1'),
        ("a: note(60).midi('x')", "a: note(60).midi('x').gain(0.5)"),
        ("a: note(60).gain(saw).midi('x')", "a: note(60).gain(saw).midi('x').mul(gain(0.5))"),
    ],
)
def test_a_fader_sets_one_number_and_overwrites_no_accents(call, before, after):
    assert on_last_track(call, "withLevel", before, 0.5) == after


@pytest.mark.parametrize(
    ("edit", "on", "before", "after"),
    [
        ("withMute", True, "kick : x", "_kick : x"),
        ("withMute", False, "kick_: x", "kick: x"),
        ("withMute", True, "$: x\n$: y", "$: x\n_$: y"),
        ("withMute", True, "setcps(1)\nx", "setcps(1)\n_main: x"),
        ("withMute", True, "x.p('a')", "x.p('_a')"),
        ("withSolo", True, "_kick: x", "S_kick: x"),
        ("withSolo", True, "$: x", "S$: x"),
        ("withSolo", False, "S$: x", "$: x"),
        ("withSolo", False, "S_Sub: x", "sub: x"),
        ("withSolo", False, "Sub: x", "sub: x"),
    ],
)
def test_mute_and_solo_edit_the_label(call, edit, on, before, after):
    assert on_last_track(call, edit, before, on) == after


def test_tracks_are_named_and_silenced_as_the_player_does_it(call):
    def heard(code):
        return {track["name"]: track["heard"] for track in call("tracksOf", code)}

    assert heard("$: x\n_$: x\na: x\ny") == {"$0": True, "_$1": False, "a": True}
    assert heard("$: x\nS$: x") == {"$0": False, "S$1": True}
    assert heard("_a: x\ny") == {"_a": False, "main": True}
    assert heard("setcpm(30)") == {}
    assert call("tracksOf", "a: s(") is None


@given(
    labels=st.lists(st.sampled_from(["$", "a", "b", "é"]), min_size=1, max_size=4),
    gap=st.sampled_from(["\n", ";", " // a: s(1)\n\n\t", " /* 😀 */\n"]),
    moves=st.lists(st.tuples(st.integers(0, 3), st.sampled_from(["withMute", "withSolo"])), max_size=5),
)
def test_switches_put_back_leave_the_text_as_it_was(call, labels, gap, moves):
    code = original = gap.join(f'{label}: s("bd")' for label in labels)
    ids = [track["id"] for track in call("tracksOf", code)]
    for index, edit in moves:
        code = call(edit, code, ids[index % len(ids)], True)
    for each in ids:
        code = call("withSolo", call("withMute", code, each, False), each, False)
    assert code == original


def test_every_step_of_an_effect_is_a_value_of_its_own(call):
    names = ["lpf", "lpq", "room", "shape", "delaytime", "gain", "attack", "size", "fm", "lpenv", "coarse"]
    assert call("stuckSteps", "x" + "".join(f".{name}(1)" for name in names)) == []


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ('note("c3*2 e3@3 g3!2 a3?0.2 b3 ! d3/<2 [3 4]> f3(3,<8 16>)")', "c3 e3 g3 a3 b3 d3 f3"),
        ('s("bd:3 {hh oh}%4").gain("1 2")', "bd hh oh"),
        ('n("0 .. 7 9").add(n("1")).scale("C:minor")', "9"),
        ('const tune = "c e"\nnote(cat(tune.fast("2"), `g`))', "c e g"),
        ("\"0 -1\".scale('C:major').note().s('sine')", "0 -1"),
    ],
)
def test_only_words_that_are_steps_can_be_edited(call, code, words):
    assert [word["text"] for word in call("words", code)] == words.split()


@pytest.mark.parametrize(
    ("phrase", "word", "steps", "after"),
    [
        ("c3  e3*2", "e3", 2, "c3  f#3*2"),
        ("c3 eb3", "c3", 1, "db3 eb3"),
        ("B", "B", 1, "C4"),
        ("c e", "e", -1, "c eb"),
        ("cs2 d2", "d2", -1, "cs2 c#2"),
        ("60.1 -1", "60.1", -12, "48.1 -1"),
    ],
)
def test_a_note_is_spelled_as_its_phrase_is(call, phrase, word, steps, after):
    assert on_word(call, "withStep", f'note("{phrase}")', word, steps) == f'note("{after}")'


@given(note=st.sampled_from(["c2", "f#4", "B5", "7"]), steps=st.integers(-24, 24))
def test_a_note_moved_and_moved_back_is_the_same(call, note, steps):
    code = f'note("[~ {note}]*2 g#1")'
    address = call("words", code)[1]["address"]
    assert call("withStep", call("withStep", code, address, steps), address, -steps) == code


def test_a_rest_keeps_the_rhythm_and_a_rewritten_phrase_is_left_alone(call):
    assert on_word(call, "withRest", 's("hh bd:3*2")', "bd") == 's("hh ~*2")'
    address = call("words", 'note("c e")')[1]["address"]
    assert call("withRest", 'note("a b c")', address) is None

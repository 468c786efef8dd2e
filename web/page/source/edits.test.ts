/** The controls' edits of a piece's text. */
import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { type Track, tracksOf } from "../../common/tracks";
import { outlineOf } from "../text/identity";
import { blockAt, layOut } from "../views/timeline/layout";
import { wordIn, wordsIn } from "./addresses";
import { effectsOf, levelOf, withEffect, withLevel } from "./levels";
import { type Word, withRest, withStep, wordsOf } from "./notes";
import { travelOf } from "./numbers";
import { withMute, withSolo } from "./switches";

const track = (code: string, index = -1) => tracksOf(code)?.at(index) as Track;
const words = (code: string) => [...wordsOf(code).values()];
const word = (code: string, text: string) => words(code).find((each) => each.text === text) as Word;

test("a fader sets one number and overwrites no accents", () => {
  for (const [before, after] of [
    ['a: s("bd").gain("1 .2")', 'a: s("bd").gain("1 .2").postgain(0.5)'],
    ['a: s("bd")\n  .postgain( .8 ) // é😀\n  .room(1)', 'a: s("bd")\n  .postgain( .5 ) // é😀\n  .room(1)'],
    ['a: s("bd").postgain("0.8");', 'a: s("bd").postgain("0.5");'],
    ['a: s("bd").postgain(slider(0.8, 0, 1))', 'a: s("bd").postgain(slider(0.5, 0, 1))'],
    ['a: s("bd").postgain(slider(0.2, 0, 0.3))', 'a: s("bd").postgain(slider(0.3, 0, 0.3))'],
    ['a: s("bd").postgain("1 .2")', 'a: s("bd").postgain("1 .2").mul(postgain(0.5))'],
    ['a: s("bd").postgain("1 .2").mul(postgain(2))', 'a: s("bd").postgain("1 .2").mul(postgain(0.5))'],
    ['a: s("bd").postgain(.8).stack(s("hh"))', 'a: s("bd").postgain(.8).stack(s("hh")).mul(postgain(0.5))'],
    [
      'stack(s("bd").postgain(2), s("hh")).room(1)',
      'stack(s("bd").postgain(2), s("hh").postgain(0.5)).room(1)',
    ],
    ['let x = s("bd").postgain(2)\na: x', 'let x = s("bd").postgain(2)\na: x.mul(postgain(0.5))'],
    ['a: s("bd").postgain(2)\nb: s("hh")', 'a: s("bd").postgain(2)\nb: s("hh").postgain(0.5)'],
    ['a: s("bd")._scope() // see', 'a: s("bd").postgain(0.5)._scope() // see'],
    ['a: 1 ? s("bd") : s("hh")', 'a: (1 ? s("bd") : s("hh")).postgain(0.5)'],
    ['s("bd").p("drums")', 's("bd").postgain(0.5).p("drums")'],
    ['stack([s("bd"), s("sd")])', 'stack(seq([s("bd"), s("sd")]).postgain(0.5))'],
    ['s("bd").d1', 's("bd").postgain(0.5).d1'],
    ["a: note(60).midi('x')", "a: note(60).midi('x').gain(0.5)"],
    ["a: note(60).gain(saw).midi('x')", "a: note(60).gain(saw).midi('x').mul(gain(0.5))"],
    ['a: s("bd") // .midi("IAC")\n  .pan(1)', 'a: s("bd") // .midi("IAC")\n  .pan(1).postgain(0.5)'],
    [
      'a: s("bd").postgain(.8) // was .postgain(.2)\n.pan(1)',
      'a: s("bd").postgain(.5) // was .postgain(.2)\n.pan(1)',
    ],
  ] as const) {
    assert.equal(withLevel(before, track(before), 0.5).code, after);
    assert.equal(levelOf(after, track(after)), after.includes("0.3)") ? 0.3 : 0.5);
  }
});

test("mute and solo edit the label, or hush the parts of a stack", () => {
  for (const [edit, on, before, after] of [
    [withMute, true, "kick : x", "_kick : x"],
    [withMute, false, "kick_: x", "kick: x"],
    [withMute, true, "$: x\n$: y", "$: x\n_$: y"],
    [withMute, true, "setcps(1)\nx", "setcps(1)\n_main: x"],
    [withMute, true, "x.p('a')", "x.p('_a')"],
    [withMute, false, "a: x\n_a: y", "a: x\na2: y"],
    [withMute, false, "_808: x", "track808: x"],
    [withSolo, true, "_kick: x", "S_kick: x"],
    [withSolo, true, "$: x", "S$: x"],
    [withSolo, false, "S$: x", "$: x"],
    [withSolo, false, "S_Sub: x", "sub: x"],
    [withSolo, false, "Super: x", "super2: x"],
    [withMute, true, "stack(a, b)", "stack(a, b.hush())"],
    [withSolo, true, "stack(a.hush(), b.hush())", "stack(a.hush(/* solo */).hush(), b)"],
  ] as const)
    assert.equal(edit(before, track(before), on)?.code, after);
});

test("switches that are put back leave the text as it was", () => {
  const labels = fc.array(fc.constantFrom("$", "a", "b", "é"), { minLength: 1, maxLength: 4 });
  const gap = fc.constantFrom("\n", ";", " // a: s(1)\n\n\t", " /* 😀 */\n");
  const moves = fc.array(fc.tuple(fc.nat(3), fc.constantFrom(withMute, withSolo)), { maxLength: 5 });
  fc.assert(
    fc.property(labels, gap, moves, fc.boolean(), (all, between, made, isStack) => {
      const tracks = all.map((label, index) =>
        isStack ? 's("bd")' : `${label}${label === "$" ? "" : index}: s("bd")`,
      );
      const original = isStack ? `stack(${tracks.join(", ")})` : tracks.join(between);
      let code = original;
      const apply = (edit: typeof withMute, index: number, on: boolean) => {
        code = edit(code, track(code, index % all.length), on)?.code ?? "";
      };
      for (const [index, edit] of made) apply(edit, index, true);
      for (const edit of [withMute, withSolo]) for (const index of all.keys()) apply(edit, index, false);
      assert.equal(code, original);
    }),
  );
});

test("the parts of a stack are named by a comment, a variable or a sound", () => {
  const code =
    'stack(\n  // Kick drum\n  s("bd"),\n  s("<~ hh>"),\n  s("hh"), // open\n  bass,\n  // s("x")\n  s("hh*2"),\n  note(1)\n)';
  assert.deepEqual(
    tracksOf(code)?.map(({ name }) => name),
    ["Kick drum", "hh", "open", "bass", "hh 2", "part"],
  );
});

test("an effect's control holds the value that it was found with, and every step is a value of its own", () => {
  const calls =
    "lpf(1) lpf(830) lpq(7) room(1.5) shape(.3) delaytime(.125) gain(2) speed(-1) lpenv(-9) coarse(3) fm(0)";
  for (const call of [...calls.split(" "), "room(slider(0.3, 0, 0.5))", "lpf(slider(121, 120, 122))"]) {
    const code = `x.${call}`;
    const [{ range, written }] = effectsOf(code, track(code)) as Loose;
    const { steps, stepOf, valueAt } = travelOf(range, written.value);
    const values = Array.from({ length: steps + 1 }, (_, step) => valueAt(step));
    assert.ok(values.includes(written.value), call);
    assert.deepEqual(values.map(stepOf), [...values.keys()], call);
    if (written.slider) assert.deepEqual([values[0], values.at(-1)], [range.least, range.most]);
  }
  assert.equal(travelOf({ least: 0, most: 4, curve: "squared" }, -1).valueAt(39), -0.88);
  const slider = "x.room(slider(0.3, 0, 0.5))";
  assert.equal(withEffect(slider, track(slider), "room 1", 0.75)?.code, "x.room(slider(0.5, 0, 0.5))");
});

test("only words that are steps can be edited, and never a selector", () => {
  for (const [code, expected] of [
    ['note("c3*2 e3@3 g3!2 a3?0.2 b3 ! d3/<2 [3 4]> f3(3,<8 16>)")', "c3 e3 g3 a3 b3 d3 f3"],
    ['s("bd:3 {hh oh}%4").gain("1 2")', "bd hh oh"],
    ['n("0 .. 7 9").add(n("1")).scale("C:minor")', "9"],
    ['const tune = "c e"\nnote(cat(tune.fast("2"), `g`))', "c e g"],
    ["\"0 -1\".scale('C:major').note().s('sine')", "0 -1"],
    ['"<0 1>".pick(["c4 e4", "a3"]).note()', "c4 e4 a3"],
    ['const beats = {a: "bd", b: "sd"}\ns("<a b>".pickRestart(beats))', "bd sd"],
    ['note(pick(["c", "d"], "<0 1>"))', "c d"],
  ] as const)
    assert.equal(
      words(code)
        .map(({ text }) => text)
        .join(" "),
      expected,
    );
});

test("a note is spelled as its phrase is, and is the same when it is moved back", () => {
  for (const [phrase, text, steps, after] of [
    ["c3  e3*2", "e3", 2, "c3  f#3*2"],
    ["c3 eb3", "c3", 1, "db3 eb3"],
    ["B", "B", 1, "C4"],
    ["c e", "e", -1, "c eb"],
    ["cs2 d2", "d2", -1, "cs2 c#2"],
    ["60.1 -1", "60.1", -12, "48.1 -1"],
  ] as const)
    assert.equal(
      withStep(`note("${phrase}")`, word(`note("${phrase}")`, text), steps)?.code,
      `note("${after}")`,
    );
  fc.assert(
    fc.property(fc.constantFrom("c2", "f#4", "B5", "7"), fc.integer({ min: -24, max: 24 }), (note, steps) => {
      const moved = (code: string, by: number) => withStep(code, words(code)[1] as Word, by)?.code ?? "";
      const code = `note("[~ ${note}]*2 g#1")`;
      assert.equal(moved(moved(code, steps), -steps), code);
    }),
  );
});

test("a rest keeps the rhythm, and a word is found past an insert but not in a rewritten phrase", () => {
  assert.equal(withRest('s("hh bd:3*2")', word('s("hh bd:3*2")', "bd")).code, 's("hh ~*2")');
  const previous = outlineOf('$: note("c e").s("sine")');
  const address = wordsIn(previous)[1]?.address ?? "";
  assert.equal(wordIn(outlineOf(`$: note("a b")\n${previous.text}`, { previous }), address)?.text, "e");
  assert.equal(wordIn(outlineOf('$: note("c e g").s("sine")', { previous }), address), undefined);
});

test("each note of a chord has a row of its own, and a click on it chooses it", () => {
  for (const notes of [
    [60, 61, 63, 84],
    [24, 60, 61, 100],
  ]) {
    const { blocks, rows } = layOut(
      notes.map((note) => ({ track: "a", begin: 0, end: 1, note, places: [] })),
      0,
    );
    const lane = { left: 0, top: 0, width: 800, height: 4 * rows };
    const clicked = blocks.map(({ y, height }) =>
      blockAt(blocks, lane, { clientX: 50, clientY: (y + height / 2) * lane.height }),
    );
    assert.deepEqual(
      clicked.map((block) => block?.step.note),
      notes,
    );
  }
});

/** Gestures against the real Strudel. EXAMPLES=1 in the environment tries every documented example. */
import "./no-dom";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { before, test } from "node:test";
import { tracksOf } from "../common/tracks";
import { withTrims } from "../stage/audition";
import { compile } from "../strudel/compile";
import { keyOfControl } from "../strudel/controls";
import { midiNumber } from "../strudel/outputs";
import { Piece, placesOf } from "../strudel/piece";
import { listed, type Offer, objectionTo, offersIn, outputs, startChecker } from "../tests/checker";

const SELECTOR = 'lead: "<0 1>".pick(["c4 e4 g4 e4", "a3 a3 f3 d3"]).note()';
const SHARED = 'const riff = "c3 eb3"\nbass: note(riff).s("sawtooth")\nlead: note(riff).add(note(12))';
const UNDER_ALL = 'a: s("bd*2").lpf(900)\nb: s("hh*4")\nall(x => x.postgain(.8).lpf(500))';
const STACK =
  'setcpm(30)\nstack(\n  // Kick\n  s("bd*4").gain(.9),\n  note("c2 g2").s("sine").lpf(400)\n).room(.2).swingBy(1/6, 4)';
const OWN = [
  SELECTOR,
  SHARED,
  UNDER_ALL,
  STACK,
  'drums: "<a b>".pickRestart({a: s("bd sd"), b: s("bd*2 [~ sd]").room(.3)}).speed(-1)',
  'const verse = note("c3 e3").s("sine"), drop = s("bd*4")\nsong: arrange([1, verse], [2, stack(verse, drop)]).lpf(900)\nhats: s("hh*8?")',
  'a: s("bd") // .midi("IAC")\n  .postgain(.8) // was .postgain(.5)\n  .stack(s("hh*2"))\n_b: note("c e").gain(2)',
  'a: s("bd")\nhush()\nb: s("hh*2")\nSuper: note("c4 d4")',
  'x: "0 2 4".scale("C4:minor:pentatonic").note().off(1/8, x => x.add(note(7)))\ny: n("0 2").chord("Cm7").voicing()',
  'a: note("[c3,e3,g3]").arp("0 1 2").delay(.5).delaytime(.25)\nb: note("c2 c3").midi("synth").gain(".5 1")',
  'each(x => x.room(.5))\n$: s("bd sd").room(.1).pan(Math.random())\n$: s("hh*4").sometimes(x => x.postgain(2))',
  'const level = slider(.4)\nlet pad = note("<c3 f3>").postgain(level)\nstack(pad, pad.fast(2).hush(), s("cp")).postgain(.5)',
];

before(startChecker);

async function offer(code: string, name: string, where: string): Promise<Offer> {
  const offers = await offersIn(code);
  return offers.find(
    (each) => each.name === name && (each.word?.text ?? each.track.title) === where,
  ) as Offer;
}

const objection = async (code: string, name: string, where: string) =>
  objectionTo(code, (await offer(code, name, where)).edit);

test("a note under a selector is the note that changes, and an edit of the selector is refused", async () => {
  const { edit } = await offer(SELECTOR, "up", "e4");
  assert.deepEqual([edit.code, await objectionTo(SELECTOR, edit)], [SELECTOR.replace("e4", "f4"), undefined]);
  const claim = { kind: "pitch", place: SELECTOR.indexOf("0"), tracks: [0], steps: 1 } as Loose;
  assert.match((await objectionTo(SELECTOR, { code: SELECTOR.replace("0", "1"), claim })) ?? "", /pitch/);
});

test("a control that something later overrules says so, and one that follows goes through", async () => {
  assert.match((await objection(UNDER_ALL, "fader", "a")) ?? "", /later in the code sets postgain/);
  assert.match((await objection(UNDER_ALL, "lpf", "a")) ?? "", /later in the code sets lpf/);
  assert.equal(await objection(UNDER_ALL, "mute", "a"), undefined);
  const joined = 'a: s("bd").postgain(.8).stack(s("hh"))';
  assert.equal(await objection(joined, "fader", "a"), undefined);
  const claim = { kind: "level", track: 0, control: "postgain", ratio: 0.5 } as const;
  assert.match((await objectionTo(joined, { code: joined.replace(".8", ".4"), claim })) ?? "", /Only a part/);
});

test("a word that two tracks share changes only once both have been named", async () => {
  const { edit } = await offer(SHARED, "rest", "eb3");
  assert.equal(await objectionTo(SHARED, edit), undefined);
  const claim = { ...edit.claim, tracks: [SHARED.indexOf("bass")] } as Loose;
  assert.equal(await objectionTo(SHARED, { ...edit, claim }), "It would also change lead.");
});

test("an octave is an octave in any scale", async () => {
  for (const [scale, degree] of [
    ["major", 9],
    ["minor:pentatonic", 7],
  ] as const) {
    const code = `"0 2 4".scale("C4:${scale}").note()`;
    const { edit } = await offer(code, "octave", "2");
    assert.deepEqual(
      [edit.code, await objectionTo(code, edit)],
      [code.replace("2", String(degree)), undefined],
    );
  }
});

test("the page and the player agree on what the tracks are and which of them play", async () => {
  for (const code of [
    ...OWN,
    "$: s('a')\n_$: s('b')\na: s('c')\na: s('d')\ns('e')",
    "_a: s('a')\ns('b')",
    "$: s('a')\nS$: s('b')",
  ]) {
    const played = (await listed(code))?.tracks.map(({ name, from, muted }) => [name, from, !muted]);
    assert.deepEqual(
      tracksOf(code)?.map(({ name, from, heard }) => [name, from, heard]),
      played,
      code,
    );
  }
});

test("the events of a stack name their parts, and silent tracks keep their notes in view", async () => {
  const tracksWithEvents = async (code: string) => [
    ...new Set((await listed(code))?.events.map(({ track }) => track)),
  ];
  assert.deepEqual(await tracksWithEvents(STACK), ["Kick", "sine"]);
  assert.deepEqual(await tracksWithEvents((await offer(STACK, "solo", "sine")).edit.code), ["sine", "Kick"]);
  assert.deepEqual(await tracksWithEvents('a: s("bd")\nS_b: s("hh")'), ["S_b", "a"]);
});

type Heard = { track: string; begin: number; end: number; value: Loose; places: number[] };

/** Four bars as the player would get them. A track goes by its title, which no switch changes. */
async function heard(code: string, alter = (pattern: Loose) => pattern): Promise<Heard[]> {
  const piece = await Piece.evaluate(compile(code, outputs), () => (Math.random = () => 0.25));
  piece.pattern = piece.inside(() => alter(piece.pattern));
  const titles = new Map(tracksOf(code)?.map(({ name }, index) => [name, `track ${index}`]));
  piece.retire();
  return piece.query(0, 4, piece.cps ?? 0.5).map((hap) => ({
    track: titles.get(hap.context.track) ?? hap.context.track,
    begin: +hap.whole.begin,
    end: +hap.whole.end,
    value: {
      ...(typeof hap.value === "object" ? hap.value : { value: hap.value }),
      ...(hap.value?.note !== undefined && { note: midiNumber(hap.value) }),
    },
    places: placesOf(hap).map(([from]) => from),
  }));
}

const short = (_: string, value: unknown) =>
  typeof value === "number" ? Number(value.toPrecision(6)) : value;
const written = (events: Heard[], ...blanked: string[]) =>
  events
    .map(({ track, begin, end, value }) => {
      const controls = Object.entries(value).filter(([key]) => !blanked.includes(key));
      return JSON.stringify([track, begin, end, controls.sort()], short);
    })
    .sort();

/** Works out from the events before what those after must be, in another way than the comparison does. */
async function assertKeepsItsClaim(code: string, { name, edit, track, word }: Offer): Promise<void> {
  const [was, is, tracks] = [await heard(code), await heard(edit.code), tracksOf(code) ?? []];
  const own = `track ${tracks.indexOf(track)}`;
  const isNamed = (event: Heard) => (word ? event.places.includes(word.from) : event.track === own);
  const altered = (change: (value: Loose) => object) =>
    was.map((event) =>
      isNamed(event) ? { ...event, value: { ...event.value, ...change(event.value) } } : event,
    );
  const control = keyOfControl((edit.claim as Loose).control ?? "note");
  const ofTracks = (events: Heard[], some: Heard[]) =>
    events.filter((event) => some.some((each) => each.track === event.track));
  const others = (events: Heard[]) => events.filter((event) => event.track !== own);
  const same = (actual: string[], expected: string[]) =>
    assert.deepEqual(actual, expected, `${name} made\n${edit.code}`);
  if (name === "fader")
    same(written(is), written(altered((value) => ({ [control]: (value[control] ?? 1) / 2 }))));
  else if (name === "octave")
    same(
      written(is, "n"),
      written(
        altered(({ note }) => ({ note: note + 12 })),
        "n",
      ),
    );
  else if (name === "rest" || (name === "mute" && !track.muted))
    same(written(is), written(was.filter((event) => !isNamed(event))));
  else if (name === "mute") same(written(others(is)), written(others(was)));
  else if (name === "solo") same(written(ofTracks(is, was)), written(ofTracks(was, is)));
  else {
    const blanked = word ? ["note", "n", "freq"] : [control];
    same(written(is, ...blanked), written(was, ...blanked));
    const kept = written(is);
    for (const event of written(was.filter((each) => !isNamed(each))))
      assert.ok(kept.includes(event), edit.code);
    if (was.some(isNamed)) assert.notDeepEqual(kept, written(was), edit.code);
  }
}

test("a control that is being moved sounds as its edit will", async () => {
  const code = 'a: note("c3 e3").lpf(800).postgain(.5)\nb: note("g3").lpf(800).gain(".5 1").midi("x")';
  for (const [trim, edited] of [
    [{ kind: "effect", track: "a", control: "lpf", from: 800, to: 300 }, code.replace("800", "300")],
    [{ kind: "level", track: "a", control: "postgain", from: 0.5, to: 0.1 }, code.replace("(.5)", "(.1)")],
    [{ kind: "level", track: "b", control: "gain", from: 1, to: 0.5 }, `${code}.mul(gain(.5))`],
    [{ kind: "pitch", place: code.indexOf("e3"), semitones: 3 }, code.replace("e3", "g3")],
  ] as const)
    assert.deepEqual(
      written(await heard(code, (pattern) => withTrims(pattern, [trim]))),
      written(await heard(edited)),
    );
});

test("in own pieces and in Strudel's examples, each gesture that goes through changes only what it claims", async (context) => {
  const script = `import("./build/reference.mjs").then(async ({ pinnedDocumentation }) =>
    console.log(JSON.stringify((await pinnedDocumentation()).flatMap(({ examples = [] }) => examples))))`;
  const examples: string[] = JSON.parse(execFileSync(process.execPath, ["-e", script], { encoding: "utf8" }));
  const pieces = [...OWN, ...examples.filter((_, index) => process.env.EXAMPLES || index % 12 === 0)];
  const counts = { pieces: 0, offered: 0, refused: 0 };
  for (const code of pieces) {
    if (!(await listed(code))) continue;
    counts.pieces++;
    for (const each of await offersIn(code)) {
      const refusal = await objectionTo(code, each.edit);
      counts.offered++;
      if (!refusal) await assertKeepsItsClaim(code, each);
      else counts.refused++;
      if (refusal && process.env.EXAMPLES)
        context.diagnostic(
          `${each.name} ${each.word?.text ?? ""}: ${refusal} ${code.replace(/\s+/g, " ").slice(0, 90)}`,
        );
    }
  }
  context.diagnostic(
    `${JSON.stringify(counts)}, of ${OWN.length} own pieces and ${examples.length} examples`,
  );
  assert.ok(
    counts.pieces > 0.9 * pieces.length && counts.refused < 0.1 * counts.offered,
    JSON.stringify(counts),
  );
});

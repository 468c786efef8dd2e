import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { Rig, type Tab } from "../../tests/simulation";
import { trackIn } from "../source/addresses";
import { withLevel } from "../source/levels";
import { withMute } from "../source/switches";
import { blocksOf, outlineFrom } from "./blocks";
import { Draft } from "./draft";

const BASS = 'bass: note("c2 eb2")\n  .s("sawtooth")\n  .lpf(800)';
const [KICK, HATS, LEAD] = ['kick: s("bd*4")', 'hats: s("hh*8")', 'lead: note("c5 g5").s("sine")'];
const lines = (...all: string[]) => all.join("\n");

async function playing(code: string): Promise<[Rig, Tab]> {
  const rig = new Rig();
  const tab = rig.openTab();
  rig.set(code);
  await rig.settle();
  return [rig, tab];
}

function fade(tab: Tab, id: string, gain: number) {
  return tab.changes.gesture({
    label: "fader",
    edit(text) {
      const track = trackIn(text, id);
      return track && withLevel(text.text, track, gain);
    },
  });
}

/** `‸` marks where the keys go. */
const MERGES: [string, { base: string; keys: string; theirs: string; result: string; conflicts?: number }][] =
  [
    [
      "a track that is appended",
      {
        base: `${BASS}‸`,
        keys: ".room(.5)",
        theirs: lines(BASS, LEAD),
        result: lines(`${BASS}.room(.5)`, LEAD),
      },
    ],
    [
      "the same, from a new line",
      {
        base: `${BASS}\n‸`,
        keys: "  .room(",
        theirs: lines(BASS, LEAD, ""),
        result: lines(BASS, "  .room(", LEAD),
      },
    ],
    [
      "the same, after a comment",
      {
        base: `${KICK} // four‸\n${HATS}`,
        keys: "\n  .ro",
        theirs: lines(`${KICK} // four`, LEAD, HATS),
        result: lines(`${KICK} // four`, "  .ro", LEAD, HATS),
      },
    ],
    [
      "a track that is removed",
      {
        base: lines(KICK, `${BASS}‸`),
        keys: ".room(.5)",
        theirs: KICK,
        result: lines(KICK, `${BASS}.room(.5)`),
        conflicts: 1,
      },
    ],
    [
      "a track that has moved",
      {
        base: lines(`${BASS}‸`, KICK, HATS),
        keys: ".pan(1)",
        theirs: lines(KICK, HATS, BASS),
        result: lines(KICK, HATS, `${BASS}.pan(1)`),
      },
    ],
    [
      "a track that is renamed",
      { base: `${KICK}‸`, keys: ".pan(1)", theirs: 'drum: s("bd*4")', result: 'drum: s("bd*4").pan(1)' },
    ],
    [
      "another word of its line",
      {
        base: 'a: s("bd‸").lpf(800)',
        keys: " sd",
        theirs: 'a: s("bd").lpf(900)',
        result: 'a: s("bd sd").lpf(900)',
      },
    ],
    [
      "the same word",
      { base: "a: x.lpf(80‸)", keys: "0", theirs: "a: x.lpf(1200)", result: "a: x.lpf(800)", conflicts: 1 },
    ],
    [
      "a new track with the same label",
      {
        base: `${KICK}‸`,
        keys: '\nlead: s("cp")',
        theirs: lines(KICK, LEAD),
        result: lines(KICK, 'lead: s("cp")'),
        conflicts: 1,
      },
    ],
    [
      "a link at the same place",
      { base: `${KICK}‸`, keys: " // loud", theirs: `${KICK}.gain(2)`, result: `${KICK}.gain(2) // loud` },
    ],
    [
      "a new first track",
      { base: `‸${KICK}`, keys: `${HATS}\n`, theirs: lines(LEAD, KICK), result: lines(HATS, LEAD, KICK) },
    ],
    [
      "a new part of a stack",
      {
        base: 'stack(\n  s("bd"),\n  s("hh")‸ // hats\n)',
        keys: ".room(.5)",
        theirs: 'stack(\n  s("bd"),\n  s("hh"), // hats\n  s("cp")\n)',
        result: 'stack(\n  s("bd"),\n  s("hh").room(.5), // hats\n  s("cp")\n)',
      },
    ],
    [
      "another new part of a stack",
      {
        base: 'stack(s("bd")‸)',
        keys: ', s("hh")',
        theirs: 'stack(s("bd"), note("c2"))',
        result: 'stack(s("bd"), s("hh"), note("c2"))',
      },
    ],
    [
      "a stack that is replaced",
      {
        base: 'stack(s("bd")‸, s("hh"))',
        keys: ".pan(1)",
        theirs: LEAD,
        result: lines(LEAD, 'stack(s("bd").pan(1), )').replace(", )", ",)"),
        conflicts: 1,
      },
    ],
    [
      "a new part of a stack that typing follows",
      {
        base: 'stack(s("bd"))‸',
        keys: "\nfoo",
        theirs: 'stack(s("bd"), n(1))',
        result: 'stack(s("bd"), n(1))\nfoo',
      },
    ],
    [
      "a new part of a stack that has got a label",
      {
        base: '‸stack(s("bd"))',
        keys: "a: ",
        theirs: 'stack(s("bd"), n(1))',
        result: 'a: stack(s("bd"))',
        conflicts: 1,
      },
    ],
    [
      "tracks that all change and swap places",
      {
        base: '$: s("bd*4").gain(.8)\n\n$: s("hh*8")‸.gain(.8)\n\n$: s("~ sd").gain(.8)',
        keys: ".speed(2",
        theirs: '$: s("~ cp").gain(.8)\n\n$: s("bd*2").gain(.8)\n\n$: s("[~ hh]*4").gain(.8)',
        result: '$: s("~ cp").gain(.8)\n\n$: s("bd*2").gain(.8)\n\n$: s("[~ hh]*4").speed(2.gain(.8)',
      },
    ],
    [
      "the same word, and another of that track",
      {
        base: 'a: n("0").scale("A:minor").s("square").lpf(80‸)',
        keys: "0",
        theirs: 'a: n("0").scale("A:dorian").s("square").lpf(1200)',
        result: 'a: n("0").scale("A:dorian").s("square").lpf(800)',
        conflicts: 1,
      },
    ],
  ];

for (const [name, { base, keys, theirs, result, conflicts = 0 }] of MERGES) {
  test(`typing stays with its track, and the cursor with the typing, beside ${name}`, async () => {
    const [rig, tab] = await playing(base.replace("‸", ""));
    tab.cursor = base.indexOf("‸");
    tab.type(keys);
    rig.set(theirs);
    await rig.settle();
    assert.deepEqual([tab.text, tab.draft.conflicts.length], [result, conflicts]);
    if (!keys.endsWith("\n")) assert.ok(tab.text.slice(0, tab.cursor).endsWith(keys.trimStart()));
  });
}

test("a conflict is left to the person, who can keep theirs or take the other", async () => {
  const [rig, tab] = await playing(lines(KICK, BASS, HATS));
  tab.typeOver("800", "400");
  tab.typeAfter(KICK, ".pan(1)");
  tab.typeOver(`\n${HATS}`, "");
  rig.set(lines(BASS.replace("800", "1200"), `${HATS}.gain(.5)`));
  await rig.settle();
  assert.equal(tab.text, lines(`${KICK}.pan(1)`, BASS.replace("800", "400")));
  const [kick, bass, hats] = tab.draft.conflicts as [string, string, string];
  tab.draft.takeTheirs(hats);
  tab.draft.takeTheirs(kick);
  tab.draft.keepMine(bass);
  assert.deepEqual(
    [tab.draft.mine.text, tab.draft.conflicts],
    [lines(BASS.replace("800", "400"), `${HATS}.gain(.5)`), []],
  );
});

test("a play that a client overtakes is played on top of that change, unless both changed the same word", async () => {
  const [rig, tab] = await playing(lines(KICK, BASS));
  tab.typeOver("800", "400");
  const played = tab.changes.play("now");
  rig.edit("bd*4", "bd*2");
  await rig.settle();
  assert.deepEqual(
    [await played, rig.head?.code],
    [undefined, lines('kick: s("bd*2")', BASS.replace("800", "400"))],
  );
  tab.typeOver("400", "300");
  const overtaken = tab.changes.play("now");
  rig.edit("400", "900");
  await rig.settle();
  assert.match((await overtaken)?.message ?? "", /same words/);
  assert.match(`${rig.head?.code} ${tab.text}`, /900.*300/s);
});

for (const at of ["now", "bar"] as const) {
  test(`a gesture follows its track past one that is inserted above it, ${at}`, async () => {
    const three = ['$: s("bd*4")', '$: s("hh*8")', '$: s("cp*2")'] as const;
    const [rig, tab] = await playing(lines(...three));
    const hats = tab.idOf("hh");
    rig.set(lines(three[0], '$: s("hh*4")', three[1], three[2]), at);
    fade(tab, hats, 0.5);
    await rig.settle();
    assert.equal(rig.head?.code, lines(three[0], '$: s("hh*4")', `${three[1]}.postgain(0.5)`, three[2]));
    assert.equal(tab.text, rig.head?.code);
  });
}

test("a gesture beside a waiting change is heard at once, and outlasts a stop and a reload", async () => {
  const [rig, tab] = await playing(KICK);
  rig.edit("bd*4", "bd*2", "bar");
  await rig.settle();
  fade(tab, tab.idOf("kick"), 0.5);
  await rig.settle();
  tab.reload();
  assert.deepEqual(
    [rig.current?.code, rig.waiting?.code],
    [`${KICK}.postgain(0.5)`, 'kick: s("bd*2").postgain(0.5)'],
  );
  rig.stop();
  await rig.settle();
  assert.equal(tab.text, `${KICK}.postgain(0.5)`);
});

test("a waiting change keeps its own value of a control, and undo puts back what was heard", async () => {
  const [rig, tab] = await playing(`${KICK}.postgain(0.5)`);
  rig.edit("0.5", "1.2", "bar");
  await rig.settle();
  for (const [act, heard] of [
    [() => fade(tab, tab.idOf("kick"), 0.4), 0.4],
    [() => tab.changes.takeBack("undo"), 0.5],
  ] as const) {
    await Promise.all([act(), rig.settle()]);
    assert.deepEqual(
      [rig.current?.code, rig.waiting?.code],
      [`${KICK}.postgain(${heard})`, `${KICK}.postgain(1.2)`],
    );
  }
});

test("a track that came while the page reloaded is one track in what plays and in what waits", async () => {
  const [rig, tab] = await playing(KICK);
  rig.edit("bd*4", "bd*2", "bar");
  tab.typeAfter(KICK, ".pan(1)");
  await rig.settle();
  rig.set(lines(KICK, '$: s("cp")'));
  rig.edit("bd*4", "bd*3", "bar");
  tab.reload();
  await rig.settle();
  tab.typeAfter('s("cp")', ".room(1)");
  rig.stop();
  await rig.settle();
  assert.equal(tab.text, lines(`${KICK}.pan(1)`, '$: s("cp").room(1)'));
});

test("typing and a gesture on one line, and typing that goes on after a play, make one line", async () => {
  const [rig, tab] = await playing(KICK);
  tab.typeAfter(KICK, ".room(.2)");
  fade(tab, tab.idOf("kick"), 0.5);
  await rig.settle();
  assert.deepEqual([rig.head?.code, tab.text], [`${KICK}.postgain(0.5)`, `${KICK}.postgain(0.5).room(.2)`]);
  tab.changes.play("now");
  tab.typeOver(".2", ".3");
  await rig.settle();
  assert.deepEqual([tab.text, tab.draft.conflicts], [`${KICK}.postgain(0.5).room(.3)`, []]);
});

test("undo takes back only the person's own changes, and a gesture's is heard", async () => {
  const [rig, tab] = await playing(lines(KICK, BASS));
  const undo = async (direction: "undo" | "redo" = "undo") =>
    (await Promise.all([tab.changes.takeBack(direction), rig.settle()]))[0];
  tab.typeAfter(KICK, ".pan(1)");
  tab.typeOver("800", "400");
  tab.changes.play("now");
  fade(tab, tab.idOf("kick"), 0.5);
  await rig.settle();
  rig.set(lines(`${KICK}.pan(1).postgain(0.5)`, LEAD, BASS.replace("800", "1200")));
  await rig.settle();
  const others = lines(LEAD, BASS.replace("800", "1200"));
  await undo();
  assert.equal(rig.head?.code, lines(`${KICK}.pan(1)`, others));
  assert.match((await undo())?.message ?? "", /Someone else/);
  await undo();
  assert.deepEqual([tab.text, tab.draft.isUnplayed], [lines(KICK, others), true]);
  await undo("redo");
  await undo("redo");
  assert.deepEqual([tab.text, tab.draft.isUnplayed], [lines(`${KICK}.pan(1).postgain(0.5)`, others), false]);
});

test("with nothing typed the editor shows what plays, whatever was played before", async () => {
  const [rig, tab] = await playing(KICK);
  for (const act of [
    () => rig.stop(),
    () => tab.changes.play("now"),
    () => rig.set(LEAD),
    () => rig.set(KICK),
    () => tab.reload(),
  ]) {
    act();
    await rig.settle();
    assert.equal(tab.text, rig.head?.code);
  }
});

for (const [fate, befall] of Object.entries({
  stopped: (rig: Rig) => rig.stop(),
  replaced: (rig: Rig) => rig.set(KICK),
  "failing later": (rig: Rig) => [rig.land(), rig.fail()],
  "stopped after a reload": (rig: Rig) => [rig.tabs[0]?.reload(), rig.stop()],
})) {
  test(`typing that was played stays as unplayed typing when it is ${fate}`, async () => {
    const [rig, tab] = await playing(KICK);
    tab.typeAfter(KICK, `.pan(1)\n${HATS}`);
    tab.changes.play("bar");
    await rig.settle();
    assert.equal(tab.draft.isUnplayed, false);
    befall(rig);
    await rig.settle();
    assert.deepEqual([tab.text, rig.head?.code], [lines(`${KICK}.pan(1)`, HATS), KICK]);
  });
}

test("a double play is one change, and one that a stop has overtaken starts nothing", async () => {
  const [rig, tab] = await playing(KICK);
  tab.typeAfter(KICK, ".pan(1)");
  const both = Promise.all([tab.changes.play("now"), tab.changes.play("now")]);
  await rig.settle();
  assert.deepEqual([await both, rig.versions.length], [[undefined, undefined], 2]);
  const id = tab.idOf("kick");
  tab.changes.gesture({
    label: "mute",
    edit: (text) => withMute(text.text, trackIn(text, id) as Loose, true),
  });
  tab.changes.play("now");
  rig.stop();
  await rig.settle();
  assert.deepEqual([rig.isPlaying, tab.text], [false, `_${KICK}.pan(1)`]);
});

test("a draft that the first release stored opens whole", () => {
  const draft = Draft.from({ base: KICK, text: `${KICK}.room(` });
  draft.arrive({ version: 2, code: lines(KICK, HATS), origin: "client", playing: null });
  assert.equal(draft.mine.text, lines(`${KICK}.room(`, HATS));
});

test("cutting any text into blocks loses no character", () => {
  const pieces = [
    "a: ",
    "$: ",
    's("x")',
    "stack(",
    ")",
    ",",
    ";",
    "\n",
    " ",
    "\t",
    "// c",
    "/* c",
    "*/",
    '"',
    "`",
    "😀",
  ];
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((all) => all.join(""));
  fc.assert(
    fc.property(texts, texts, (before, text) => {
      assert.equal(outlineFrom(blocksOf(text, outlineFrom(blocksOf(before)))).text, text);
    }),
    { numRuns: 3000 },
  );
});

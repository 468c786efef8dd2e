import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { Lineup, MOST_FADING_OUT, type Slot, type Timing } from "./lineup";

/** Every length here is a multiple of this, so that each step can be looked at. */
const STEP = 1 / 8;
const AT_ONCE = { every_bars: 0, from_bar: 0, fade_bars: 0 };

type Action =
  | { kind: "add"; timing: Timing; joins: boolean }
  | { kind: "advance"; bars: number; skipped: number; behind: number }
  | { kind: "break"; newest: number }
  | { kind: "stop" };

const steps = (most: number) => fc.nat(most).map((count) => count * STEP);
const timing = fc.record({
  every_bars: fc.constantFrom(0, 0, 1, 4),
  from_bar: fc.constantFrom(0, 0, 0, 3, 10.5),
  fade_bars: fc.constantFrom(0, 0, 0.5, 4),
});
const kind = <Kind extends string>(name: Kind) => fc.constant(name);
const action: fc.Arbitrary<Action> = fc.oneof(
  { weight: 6, arbitrary: fc.record({ kind: kind("add"), timing, joins: fc.boolean() }) },
  {
    weight: 9,
    arbitrary: fc.record({
      kind: kind("advance"),
      bars: steps(12),
      skipped: fc.constantFrom(0, 0, 0, 0, 2),
      behind: steps(3),
    }),
  },
  { weight: 2, arbitrary: fc.record({ kind: kind("break"), newest: fc.nat(3) }) },
  { weight: 1, arbitrary: fc.record({ kind: kind("stop") }) },
);

/** Drives a lineup as the player does, and writes down what was played. Versions are numbers. */
class Run {
  /** For each step that was handed out: who played it. */
  handedOut: { bar: number; players: Slot<number>[]; isHole: boolean }[] = [];
  sounded = new Set<number>();
  replaced = new Set<number>();
  playedAfterStop: number[] = [];
  begun = new Set<Slot<number>>();
  ended: Slot<number>[] = [];
  private versions = 0;
  private stoppedUpTo = 0;
  private broken = new Set<number>();
  lineup = new Lineup<number>({
    waiting: () => {},
    began: (slot) => this.begun.add(slot),
    failed: () => {},
    ended: (slot) => {
      this.ended.push(slot);
      if (slot.state === "replaced") this.replaced.add(slot.version);
    },
    stopped: () => {
      this.stoppedUpTo = this.versions;
    },
  });

  constructor(actions: Action[]) {
    for (const each of actions) {
      if (each.kind === "add") this.lineup.add(++this.versions, each.timing, each.joins);
      else if (each.kind === "break") this.broken.add(this.versions - each.newest);
      else if (each.kind === "stop") this.lineup.stop();
      else this.advance(each.bars, each.skipped, each.behind);
    }
  }

  private advance(bars: number, skipped: number, behind: number): void {
    const { lineup } = this;
    lineup.start(0);
    if (lineup.frontier === undefined) return;
    const [begin, end] = [lineup.frontier + skipped, lineup.frontier + skipped + bars];
    const spans: [Slot<number>, number, number][] = [];
    lineup.advance(begin, end, (slot, from, until) => {
      if (this.broken.has(slot.version)) return false;
      if (slot.version <= this.stoppedUpTo) this.playedAfterStop.push(slot.version);
      this.sounded.add(slot.version);
      spans.push([slot, from, until]);
      return true;
    });
    if (lineup.frontier === undefined) return;
    for (let bar = begin; bar < end; bar += STEP) {
      const players = spans.filter(([, from, until]) => from <= bar && bar < until).map(([slot]) => slot);
      this.handedOut.push({ bar, players, isHole: this.isInHole(bar) });
    }
    lineup.reach(end - behind);
  }

  /** Nothing plays before the first version begins, or after one fails with none to fall back to. */
  private isInHole(bar: number): boolean {
    const current = [...this.begun].findLast(
      ({ version, from }) => version > this.stoppedUpTo && from <= bar,
    );
    return !current || (this.broken.has(current.version) && current.until <= bar);
  }
}

function forAnyRun(check: (run: Run) => void): void {
  const actions = fc.array(action, { maxLength: 80, size: "max" });
  fc.assert(fc.property(actions, (each) => check(new Run(each))));
}

test("every bar belongs to exactly one version, and others sound in it only while they fade out", () =>
  forAnyRun(({ handedOut }) => {
    for (const { bar, players, isHole } of handedOut) {
      const owners = players.filter((slot) => slot.from <= bar && bar < slot.handsOverAt);
      assert.equal(owners.length, isHole ? 0 : 1, `bar ${bar}`);
      assert.equal(new Set(players.map(({ version }) => version)).size, players.length);
      assert.ok(players.length - owners.length <= MOST_FADING_OUT);
    }
  }));

test("without crossfades no two versions sound together", () => {
  const cut = action.map((each) =>
    each.kind === "add" ? { ...each, timing: { ...each.timing, fade_bars: 0 } } : each,
  );
  fc.assert(
    fc.property(fc.array(cut, { maxLength: 80, size: "max" }), (actions) =>
      new Run(actions).handedOut.every(({ players }) => players.length <= 1),
    ),
  );
});

test("a version that was replaced while it waited never sounds, not even as a fallback", () =>
  forAnyRun(({ replaced, sounded }) => assert.ok([...replaced].every((version) => !sounded.has(version)))));

test("nothing from before a stop is scheduled after it", () =>
  forAnyRun(({ playedAfterStop }) => assert.deepEqual(playedAfterStop, [])));

test("every slot that begins ends once, so that its bus is freed", () =>
  forAnyRun((run) => {
    run.lineup.stop();
    assert.equal(new Set(run.ended).size, run.ended.length);
    assert.ok([...run.begun].every((slot) => run.ended.includes(slot)));
  }));

test("at most one version plays and one waits, and what is heard has not ended", () =>
  forAnyRun(({ lineup: { slots, heard, waiting, frontier = 0 } }) => {
    for (const state of ["playing", "waiting"])
      assert.ok(slots.filter((slot) => slot.state === state).length <= 1);
    assert.ok(!heard || slots.includes(heard));
    assert.ok(!waiting || (waiting === slots.at(-1) && waiting.from >= frontier));
  }));

test("a failing version gives way to the last good one in the same bar", () => {
  const add: Action = { kind: "add", timing: AT_ONCE, joins: false };
  const bar: Action = { kind: "advance", bars: 1, skipped: 0, behind: 0 };
  const { handedOut, lineup } = new Run([add, bar, add, bar, { kind: "break", newest: 0 }, bar]);
  const onLines = handedOut.filter((step) => Number.isInteger(step.bar));
  assert.deepEqual(
    onLines.map(({ players }) => players.map(({ version }) => version)),
    [[1], [2], [1]],
  );
  assert.equal(lineup.heard?.version, 1);
});

test("an amended version takes the place of the one that plays or waits, and the wait goes on", () => {
  const run = new Run([
    { kind: "add", timing: AT_ONCE, joins: false },
    { kind: "advance", bars: 1, skipped: 0, behind: 0 },
    { kind: "add", timing: { ...AT_ONCE, every_bars: 4, fade_bars: 0.5 }, joins: false },
  ]);
  const { lineup } = run;
  lineup.amend(lineup.playing as Slot<number>, 3);
  lineup.amend(lineup.waiting as Slot<number>, 4);
  const spans: number[][] = [];
  lineup.advance(0, 5, ({ version }, from, until) => spans.push([version, from, until]) > 0);
  assert.deepEqual(spans, [
    [3, 1, 4],
    [4, 4, 5],
    [3, 4, 4.5],
  ]);
});

test("a change that replaces music which is about to join begins where that would have", () => {
  const { lineup } = new Run([{ kind: "add", timing: AT_ONCE, joins: true }]);
  lineup.start(5);
  assert.equal(lineup.add(2, { ...AT_ONCE, every_bars: 16 }).from, 5);
});

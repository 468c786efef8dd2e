import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { Dropouts, type Loss } from "./dropouts";

const between = (min: number, max: number) => fc.double({ min, max, noNaN: true });

const machines = fc.record({
  buffer: fc.constantFrom(256 / 48_000, 1024 / 48_000, 1024 / 44_100, 2048 / 44_100),
  drift: between(-0.001, 0.001),
  // The main thread may be late by any amount without harm to the sound.
  delays: fc.array(fc.oneof({ weight: 20, arbitrary: between(0, 0.004) }, between(0, 0.2)), { minLength: 7 }),
});
type Machine = { buffer: number; drift: number; delays: number[] };
/** What has happened by a time: how far the audio clock is behind, and the browser's underruns. */
type History = (time: number) => { behind?: number; underruns?: number };

function reportsOf({ buffer, drift, delays }: Machine, history: History): (Loss & { reportedAt: number })[] {
  const [dropouts, reports] = [new Dropouts(), []] as [Dropouts, (Loss & { reportedAt: number })[]];
  for (let [time, tick] = [0, 0]; time < 20; time += 0.025 + (delays[tick++ % delays.length] ?? 0)) {
    const { behind = 0 } = history(time);
    const exact = time * (1 + drift) - behind;
    const loss = dropouts.read({
      time,
      lag: time - Math.ceil(exact / buffer) * buffer,
      outputLag: time - exact,
      underruns: history(Math.floor(time)).underruns ?? 0,
      buffered: 3 * buffer,
    });
    if (loss) reports.push({ ...loss, reportedAt: time });
  }
  return reports;
}

const calm = machines.map((machine) => ({
  ...machine,
  delays: machine.delays.map((delay) => delay % 0.004),
}));
const total = (reports: Loss[]) => reports.reduce((sum, { seconds }) => sum + seconds, 0);

test("drift and a busy main thread are no dropout", () =>
  fc.assert(
    fc.property(machines, (machine) =>
      assert.deepEqual(
        reportsOf(machine, () => ({})),
        [],
      ),
    ),
  ));

test("a clock that stood still is reported within a second, with its time and length", () =>
  fc.assert(
    fc.property(calm, between(3, 10), between(0.06, 3), (machine, at, seconds) => {
      const reports = reportsOf(machine, (time) => ({ behind: Math.min(Math.max(time - at, 0), seconds) }));
      const [first] = reports;
      assert.ok(first && first.reportedAt < at + 1 && Math.abs(first.at - at) < 0.15);
      assert.ok(
        Math.abs(total(reports) - seconds) < 0.01 + 0.05 * seconds + machine.buffer,
        `${total(reports)}`,
      );
    }),
  ));

test("sound that the browser threw away to catch up is counted once", () =>
  fc.assert(
    fc.property(calm, between(3, 10), between(0.02, 0.6), (machine, at, seconds) => {
      const reports = reportsOf(machine, (time) =>
        time < at + seconds ? { behind: Math.max(time - at, 0) } : { underruns: seconds },
      );
      assert.ok(total(reports) > 0.9 * seconds - 0.01 && total(reports) < 2 * seconds + machine.buffer);
    }),
  ));

test("a clock that runs slow for good is reported about once a second", () =>
  fc.assert(
    fc.property(calm, between(0.1, 0.6), (machine, share) => {
      const reports = reportsOf(machine, (time) => ({ behind: share * Math.max(time - 5, 0) }));
      assert.ok(reports.length >= 11 && reports.length <= 15, `${reports.length}`);
      assert.ok(Math.abs(total(reports) / (15 * share) - 1) < 0.2, `${total(reports)}`);
    }),
  ));

test("silence that shows both in the clock and in the underruns is no longer than it has lasted", () =>
  fc.assert(
    fc.property(calm, between(0.3, 0.9), (machine, share) => {
      const lasted = (time: number) => Math.max(time - 5, 0);
      const reports = reportsOf(machine, (time) => ({
        behind: share * lasted(time),
        underruns: lasted(time),
      }));
      assert.ok(total(reports) > 12 && total(reports) < 15.6, `${total(reports)}`);
    }),
  ));

test("a run of overdue events is one report", () => {
  const dropouts = new Dropouts();
  for (const at of [1, 1.1, 1.2]) dropouts.addLateEvents(at, 1.5 - at);
  const readings = Array.from({ length: 100 }, (_, tick) => 1.5 + tick / 40);
  const reports = readings.flatMap(
    (time) => dropouts.read({ time, lag: 0, outputLag: 0, underruns: 0, buffered: 0.05 }) ?? [],
  );
  assert.deepEqual(reports, [{ at: 1, seconds: 0.5, cause: "late_events" }]);
});

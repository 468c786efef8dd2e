import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { Tempo } from "./tempo";
import vectors from "./tempo.vectors.json";

const between = (min: number, max: number) => fc.double({ min, max, noNaN: true });

test("a bar's time leads back to the bar, through any change of tempo", () => {
  const cps = between(0.1, 4);
  fc.assert(
    fc.property(cps, cps, fc.nat(8), between(0, 20), (before, after, glideBars, bar) => {
      const tempo = Tempo.steady(3, 0, before, 4).changed(4, after, glideBars, 4);
      assert.ok(Math.abs(tempo.barAt(tempo.timeAt(bar)) - bar) < 1e-9);
    }),
  );
});

// The daemon's tempo map is tested against the same table.
for (const { name, segments, points } of vectors) {
  test(name, () => {
    const tempo = Tempo.of(segments);
    for (const { time, bar, cps } of points)
      assert.deepEqual([tempo.timeAt(bar), tempo.barAt(time), tempo.cpsAt(time)], [time, bar, cps]);
  });
}

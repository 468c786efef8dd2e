import assert from "node:assert/strict";
import { test } from "node:test";
import { judge, type Passed } from "./verdict";

test("the last track that sounds can be muted beside one that never could, but new silence is refused", () => {
  const place = { from: 0, to: 0, line: 1, needsNoFile: false };
  const trial = {
    compiled: { code: "" },
    tracks: [
      { ...place, name: "_kick", muted: true, events: 0 },
      { ...place, name: "oops", muted: false, events: 4 },
    ],
    sounds: [{ name: "nosuch", tracks: ["oops"] }],
    problems: [],
  } as unknown as Passed;
  const known = [{ message: "There is no sound named nosuch." }];
  const muted = judge(trial, [{ plays: false }], known);
  assert.deepEqual([muted.failure, muted.problems.map(({ track }) => track)], [undefined, ["oops"]]);
  assert.match(judge(trial, [{ plays: false }]).failure?.message ?? "", /Nothing in this code can sound/);
});

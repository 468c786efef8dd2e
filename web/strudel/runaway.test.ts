import assert from "node:assert/strict";
import { test } from "node:test";
import type { Compiled } from "../common/sandbox-messages";
import { guarded } from "./runaway";

const AsyncFunction = (async () => {}).constructor;

function run(script: string): Promise<Loose> {
  const compiled = { script } as Compiled;
  return AsyncFunction(`let result;${guarded(compiled, 0).script}\nreturn result`)();
}

test("code that ends gives the same result", async () => {
  const script = `const add = a => b => ({ sum: a + b }); let n = 0;
    class Counter { constructor() {} get two() { return 2; } }
    outer: for (const i of [1, 2]) for (const key in { a: 1, b: 2 }) if (key == 'b') continue outer; else n++;
    do n++; while (n < 5);
    while (n < 7) n++;
    result = [add(n)(new Counter().two).sum, Function('return ' + add)()(1)(1).sum];`;
  assert.deepEqual(await run(script), [9, 2]);
});

test("each way of holding the thread is ended, but work in many tasks is not", async ({ mock }) => {
  let now = 0;
  mock.method(performance, "now", () => (now += 100));
  for (const script of [
    "while (true);",
    "for (;;) try { do {} while (1); } catch {}",
    "while (true) await 0;",
    "const f = n => n ? f(n - 1) + f(n - 1) : 1; f(99);",
  ])
    await assert.rejects(run(script), /ran away/);
  await run("for (let n = 0; n < 5000; n++) if (n % 100 == 0) await new Promise(r => setTimeout(r, 1));");
});

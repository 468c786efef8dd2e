import assert from "node:assert/strict";
import { test } from "node:test";
import { parseCode } from "../common/syntax";
import { unclosed } from "./unclosed";

function blamed(code: string, error?: Error): string | undefined {
  try {
    if (error) throw error;
    parseCode(code);
  } catch (thrown) {
    const problem = unclosed(thrown, code);
    return problem && `${problem.message.split(" ")[2]} ${problem.line}`;
  }
  assert.fail(`${code} has no error`);
}

test("a missing bracket or quote is placed where it was opened", () => {
  const cases = {
    'a: s("bd*4"\nb: s("hh")': "( 1",
    'a: s("bd")\nb: s("hh").gain(.5\n\n// the end )\n': "( 2",
    'stack(\n  s("bd"),\n  s("hh".gain(.5),\n  s("cp")\n)': "( 3",
    'stack(\n  s("bd"),\n  s("hh")\n': "( 1",
    'a: "<0 1>".pick([\n  "c",\n  "e"\n).note()': "[ 1",
    "const f = x => {\n  return x\na: s('(')\nb: s(')'": "( 4",
    'a: s("bd")\nb: s("hh).gain("1 .5")\nc: s("cp")': '" 2',
    "a: s('bd)\nb: s('hh')": "' 1",
    "a: note(`<c e\n  g>)\nb: note(`c`)\nc: s('bd')": "` 1",
    "a: note(`c`)\nb: note(`<c\n  e>)": "` 2",
  };
  for (const [code, expected] of Object.entries(cases)) assert.equal(blamed(code), expected, code);
});

test("another mistake is left to the parser, also when a bracket is missing further on", () => {
  const others = ['note("c" "e")', 's("bd"))', 'a: s("bd" 1)\nb: s("hh"', 'a: s(1 2)\nb: s("hh', "s(1, § 2)"];
  for (const code of others) assert.equal(blamed(code), undefined, code);
});

test("a bracket of mini-notation is placed where it was opened", () => {
  const error = new Error("[mini] parse error at line 4: Expected...");
  assert.equal(blamed("a: note(`<\n  [c e // (\n  [g a]\n>`)", error), "[ 2");
  assert.equal(blamed('\n\n\na: note("[c e] %")', error), undefined);
});

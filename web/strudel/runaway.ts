/**
 * Ends pattern code that holds its thread for too long.
 *
 * Chromium gives a frame a process of its own, so the page can replace one that freezes. In Firefox and WebKit
 * a frame shares the page's thread, and the whole tab would hang. So there each loop and function of a piece
 * looks at the time.
 */
import { parse } from "acorn";
import { full } from "acorn-walk";
import { otherTasks } from "../audio/tasks";
import type { Compiled } from "../common/sandbox-messages";
import { SYNTAX } from "../common/syntax";

const LONGEST_SECONDS = 1.5;
const CALLS_A_LOOK = 64;
/** A longer time between two looks is more likely a busy or sleeping machine than the code's own work. */
const LONGEST_GAP_MILLISECONDS = 250;
/** `typeof`, since a function's text may be sent to a worklet, which has no such name. */
const LOOK = 'typeof __look == "function" && __look()';
const LOOPS = /^(While|DoWhile|For|ForIn|ForOf)Statement$/;

/** Once it has thrown it always does, so that neither a `catch` nor a timer can hold the thread again. */
function lookout(seconds: number): () => void {
  let [calls, spent] = [0, 0];
  let lookedAt: number | undefined;
  return () => {
    if (spent > 1000 * seconds)
      throw new Error("The code ran away, and was ended. Look for an endless loop.");
    if (++calls % CALLS_A_LOOK) return;
    const now = performance.now();
    if (lookedAt === undefined) {
      spent = 0;
      otherTasks().then(() => (lookedAt = undefined));
    } else spent += Math.min(now - lookedAt, LONGEST_GAP_MILLISECONDS);
    lookedAt = now;
  };
}

Object.assign(globalThis, { __lookout: lookout });

/** The same script, on the same lines. `evaluationSeconds` is how long it took in the checker. */
export function guarded(compiled: Compiled, evaluationSeconds: number): Compiled {
  const insertions: [place: number, text: string][] = [];
  full(parse(compiled.script, SYNTAX), ({ type, body }: Loose) => {
    if (!LOOPS.test(type) && !type.includes("Function")) return;
    if (body.type === "BlockStatement") insertions.push([body.start + 1, `${LOOK};`]);
    else if (LOOPS.test(type)) insertions.push([body.start, `{${LOOK};`], [body.end, "}"]);
    else insertions.push([body.start, `(${LOOK}, `], [body.end, ")"]);
  });
  let [script, copied] = [`const __look = __lookout(${LONGEST_SECONDS + 3 * evaluationSeconds});`, 0];
  for (const [place, text] of insertions.sort(([one], [other]) => one - other)) {
    script += compiled.script.slice(copied, place) + text;
    copied = place;
  }
  return { ...compiled, script: script + compiled.script.slice(copied) };
}

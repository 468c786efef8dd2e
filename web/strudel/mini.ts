/** Mini-notation, parsed once. Strudel parses a string twice, and an edit leaves most strings as they were. */
import { mini2ast, patternifyAST } from "@strudel/mini";

const MOST_TREES = 5000;
/** The text of patterns that are only words, and so may have been meant as a name. */
export const plainWords = new WeakMap<object, string>();
const trees = new Map<string, unknown>();

/** Throws with the line if `text`, which begins at `offset` of `code`, is not mini-notation. */
export function parseMini(text: string, offset?: number, code?: string): unknown {
  if (trees.size > MOST_TREES) trees.clear();
  if (!trees.has(text)) trees.set(text, mini2ast(`"${text}"`, offset, code));
  return trees.get(text);
}

/** What the transpiler turns a double-quoted string into a call of. */
export function m(text: string, offset: number): Loose {
  const pattern = patternifyAST(parseMini(text), `"${text}"`, null, offset);
  if (/^\w[\w :.#-]*$/.test(text)) plainWords.set(pattern, text);
  return pattern;
}

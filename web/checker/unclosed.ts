/** A parser notices a missing bracket or quote only further on. This finds where it was opened. */
import { type Token, tokenizer, tokTypes } from "acorn";
import type { Problem } from "../common/sandbox-messages";
import { lineAt, SYNTAX } from "../common/syntax";

type Mark = { sign: string; at: number };

const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}", "${": "}", "<": ">" };
const SCRIPT_BRACKETS = ["(", ")", "[", "]", "{", "${", "}"];
const MINI_BRACKET_OR_COMMENT = /\/\/.*|[()[\]{}<>]/g;

/** The code's tokens, or else where a quote is that never ends. Code that is unreadable otherwise has neither. */
function read(code: string): { tokens: Token[]; endless?: number } {
  const tokens: Token[] = [];
  try {
    for (const token of tokenizer(code, SYNTAX)) tokens.push(token);
    return { tokens };
  } catch (error) {
    const { message, pos } = error as SyntaxError & { pos: number };
    if (message.startsWith("Unterminated string")) return { tokens: [], endless: pos };
    if (!message.startsWith("Unterminated template")) return { tokens: [] };
    // A backtick that was left open is closed by the next one, which was meant to open another text.
    const runOn = tokens.find(
      ({ type, start, end }) => type === tokTypes.template && /[(=]\s*$/.test(code.slice(start, end)),
    );
    return { tokens: [], endless: code.lastIndexOf("`", (runOn?.start ?? pos) - 1) };
  }
}

/** The brackets that nothing closes, in the order of the text. */
function leftOpen(code: string, marks: Mark[]): Mark[] {
  const before = ({ at }: Mark) => code.slice(code.lastIndexOf("\n", at) + 1, at);
  const indent = (mark: Mark) => before(mark).search(/\S|$/);
  const [open, skipped]: [Mark[], Mark[]] = [[], []];
  let missing = marks.reduce((count, { sign }) => count + (sign in CLOSERS ? 1 : -1), 0);
  for (const mark of marks) {
    if (mark.sign in CLOSERS) {
      open.push(mark);
      continue;
    }
    const fits = (opener: Mark) => CLOSERS[opener.sign] === mark.sign;
    // A bracket that begins its line belongs to a line that is indented no further.
    const byIndent = missing > 0 && !before(mark).trim();
    let match = byIndent ? open.findLastIndex((each) => fits(each) && indent(each) <= indent(mark)) : -1;
    if (match < 0) match = open.findLastIndex(fits);
    if (match < 0) continue;
    const inner = open.splice(match).slice(1);
    skipped.push(...inner);
    missing -= inner.length;
  }
  return [...open, ...skipped].sort((a, b) => a.at - b.at);
}

function inScript(code: string, errorAt: number): Mark | undefined {
  const { tokens, endless } = read(code);
  if (endless !== undefined) {
    const isCause = lineAt(code, endless) <= lineAt(code, errorAt);
    return isCause ? { sign: code.charAt(endless), at: endless } : undefined;
  }
  const marks = tokens
    .map(({ type, start }) => ({ sign: type.label, at: start }))
    .filter(({ sign }) => SCRIPT_BRACKETS.includes(sign));
  return leftOpen(code, marks).findLast(({ at }) => at < errorAt);
}

function inMini(code: string, errorLine: number): Mark | undefined {
  for (const { type, start, end } of read(code).tokens) {
    const isMini = type === tokTypes.template || (type === tokTypes.string && code[start] === '"');
    if (!isMini || lineAt(code, start) > errorLine || lineAt(code, end) < errorLine) continue;
    const marks = [...code.slice(start, end).matchAll(MINI_BRACKET_OR_COMMENT)]
      .filter(([sign]) => sign.length === 1)
      .map(({ 0: sign, index }) => ({ sign, at: start + index }));
    const last = leftOpen(code, marks).at(-1);
    if (last) return last;
  }
  return undefined;
}

/** The problem, if a bracket or quote that was left open is what made the parser throw `error`. */
export function unclosed(error: Loose, code: string): Problem | undefined {
  const miniLine = String(error?.message).match(/^\[mini\] parse error at line (\d+)/)?.[1];
  const isSyntax = error instanceof SyntaxError && "pos" in error;
  const mark = miniLine ? inMini(code, Number(miniLine)) : isSyntax && inScript(code, Number(error.pos));
  if (!mark) return undefined;
  const [kind, closer] = mark.sign in CLOSERS ? ["bracket", CLOSERS[mark.sign]] : ["quote", mark.sign];
  return {
    message: `The ${kind} ${mark.sign} is opened here and never closed.`,
    fix: `Add the missing ${closer}`,
    line: lineAt(code, mark.at),
  };
}

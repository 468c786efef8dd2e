/** From a piece's text to a script, and from an error in that script back to a line of the text. */
import { getWidgetID, registerLanguage, transpiler } from "@strudel/transpiler";
import { parse, type Program as Tree, tokenizer, tokTypes } from "acorn";
import { messageOf } from "../common/peer";
import type { Compiled, Problem, Widget } from "../common/sandbox-messages";
import { parseMini } from "./mini";

export const SCRIPT_NAME = "backline-piece.js";
/** The script reports each statement's value through this, which shows what is dropped or is a track. */
export const STATEMENT = "__statement";
const SYNTAX = { ecmaVersion: 2022, allowAwaitOutsideFunction: true, locations: true } as const;

/** A failure that is already worded for the person. */
export class Failure extends Error {
  /** With `isAtStatement`, its line is that of the statement that was being evaluated. */
  constructor(
    readonly problem: Problem,
    readonly isAtStatement = false,
  ) {
    super(problem.message);
  }
}

export function parseCode(code: string): Tree {
  return parse(code, SYNTAX);
}

function instrument(script: string): string {
  const { body } = parse(script, { ...SYNTAX, allowReturnOutsideFunction: true });
  const statements = body.map((node, index) => {
    const value = node.type === "ExpressionStatement" ? node.expression : (node as Loose).argument;
    if (!value || node.type === "ThrowStatement")
      return `${script.slice(node.start, node.end)}\n${STATEMENT}(${index});`;
    // From the statement's own start, since a node's place leaves out the brackets around it.
    const expression = script.slice(node.start, node.end).replace(/^return\b|;$/g, "");
    return `${STATEMENT}(${index}, (${expression}));`;
  });
  return statements.join("\n");
}

function describeWidget(widget: Loose): Widget {
  const id = widget.type === "slider" ? `slider_${widget.from}` : getWidgetID(widget);
  const known = (value: unknown) => (typeof value === "number" ? value : undefined);
  const { type, from, to, min, max, step } = widget;
  return { id, type, from, to, min: known(min), max: known(max), step: known(step) };
}

export function compile(code: string, tree: Tree, outputs: Compiled["outputs"]): Compiled {
  const statements = tree.body.map((node) => ({
    from: node.start,
    to: node.end,
    line: node.loc?.start.line ?? 1,
    assigns: node.type === "ExpressionStatement" && node.expression.type === "AssignmentExpression",
  }));
  const last = tree.body.at(-1);
  if (last && last.type !== "ExpressionStatement" && last.type !== "LabeledStatement") {
    throw new Failure({
      message: "Strudel needs the last statement to be a pattern or a labelled track.",
      fix: "Move this statement above the patterns, or end with one.",
      line: last.loc?.start.line,
    });
  }
  // The transpiler passes each string here, in brackets, for places that we take from the events instead.
  const getLocations = (bracketed: string, offset: number) =>
    parseMini(bracketed.slice(1, -1), offset, code) && [];
  registerLanguage("minilang", { name: "m", getLocations });
  const { output, widgets } = transpiler(code);
  return { code, script: instrument(output), statements, widgets: widgets.map(describeWidget), outputs };
}

function names(source: string): { name: string; line: number; column: number }[] {
  return [...tokenizer(source, SYNTAX)]
    .filter((token) => token.type === tokTypes.name || token.type === tokTypes._new)
    .map((token) => ({
      name: source.slice(token.start, token.end),
      line: 1,
      column: 0,
      ...token.loc?.start,
    }));
}

/** The transpiler lays the code out anew but keeps its names in order: the nth `fast` is the nth `fast`. */
function lineInCode(stack: string, { code, script }: Compiled): number | undefined {
  const place = stack.match(new RegExp(`${SCRIPT_NAME}:(\\d+):(\\d+)`));
  if (!place) return undefined;
  const [line, column] = [Number(place[1]) - 1, Number(place[2]) - 1]; // the script has one line above it
  const [written, inScript] = [names(code), names(script)];
  const here = inScript.findLastIndex((at) => at.line < line || (at.line === line && at.column <= column));
  // An error in a statement's first name is placed at the statement, so its name comes after.
  const nearest =
    inScript[here]?.name === STATEMENT ? inScript.slice(here) : inScript.slice(0, here + 1).reverse();
  for (const token of nearest) {
    const places = written.filter(({ name }) => name === token.name);
    const twins = inScript.filter(({ name }) => name === token.name);
    if (places.length === twins.length) return places[twins.indexOf(token)]?.line;
  }
  return undefined;
}

export function explain(error: Loose, compiled?: Compiled): Problem {
  if (error instanceof Failure) return error.problem;
  let message = error?._Pattern ? String(error.__pure ?? "a pattern was thrown") : messageOf(error);
  let fix: string | undefined;
  if (message === "[object Object]") {
    message = "The code threw an error whose text is a pattern.";
    fix = "Double quotes make a pattern; use single quotes for plain text.";
  }
  const miniLine = message.match(/^\[mini\] parse error at line (\d+)/)?.[1];
  if (miniLine)
    fix = "Text in double quotes or backticks is mini-notation; use single quotes for plain text.";
  if (/is not (defined|a function)/.test(message))
    fix = "get_strudel_reference lists the functions there are.";
  const line = miniLine
    ? Number(miniLine)
    : (error?.loc?.line ?? (compiled && lineInCode(String(error?.stack), compiled)));
  message = message.replace(/^.*\.(\w+ is not a function)/s, ".$1");
  return { message, fix, line: line ?? error?.track?.line, track: error?.track?.name };
}

/** The words of mini-notation that events come from, and how one is moved in pitch or made a rest. */
import type { AnyNode, Program } from "acorn";
import { ancestor } from "acorn-walk";
import type { Listed } from "../../common/sandbox-messages";
import { nameOf, replace, type Span, treeOf } from "./syntax";

type Role = "note" | "n" | "sound";
/** `address` finds the word again after other gestures, but not in a phrase whose rhythm was rewritten. */
export type Word = Span & { text: string; role: Role; address: string; phrase: string };

const ROLES = new Map<string | undefined, Role>([
  ["note", "note"],
  ["n", "n"],
  ["s", "sound"],
  ["sound", "sound"],
]);
const JOINERS = /^(cat|seq|sequence|stack|slowcat|fastcat|stepcat|arrange)$/;
const ARITHMETIC = /^(add|sub|mul|div)$/;
/** A bracket, an operator with any plain number or name that it takes, or a word. */
const TOKEN = /[[\]<>{}()]|[*/%:]\s*[\w.#-]*|[@!?][\d.]*|[\w.#~^-]+/g;
const NOTE_NAME = /^([a-g])([#bsf]*)(-?\d+)?$/i;
const SHARPS = "c c# d d# e f f# g g# a a# b".split(" ");
const FLATS = "c db d eb e f gb g ab a bb b".split(" ");
const DEFAULT_OCTAVE = 3;
const HIGHEST_NOTE = 127;

/** Leaves out what only shapes a step, such as the numbers of `c3*2`, `c3*<2 4>` and `bd(3,8)`. */
function stepsIn(phrase: string): Span[] {
  const steps: Span[] = [];
  let [skippedDepth, afterOperator] = [0, false];
  for (const { 0: token, index } of phrase.matchAll(TOKEN)) {
    if (/^[[<{(]/.test(token)) skippedDepth += Number(skippedDepth > 0 || afterOperator || token === "(");
    else if (/^[\]>})]/.test(token)) skippedDepth = Math.max(skippedDepth - 1, 0);
    else if (!skippedDepth && /^[\w.#~^-]/.test(token)) steps.push({ from: index, to: index + token.length });
    afterOperator = /^[*/%:]\s*$/.test(token);
  }
  // The ends of `0 .. 7` each make many notes.
  const isRange = (step?: Span) => step && phrase.slice(step.from, step.to) === "..";
  return steps.filter((_, index) => ![-1, 0, 1].some((beside) => isRange(steps[index + beside])));
}

/** Each string that gives events their pitch or sound. */
function phrasesIn(tree: Program): [AnyNode, Role][] {
  const declared = tree.body.flatMap((node) =>
    node.type === "VariableDeclaration" ? node.declarations : [],
  );
  const unvisited = new Map(declared.map(({ id, init }) => [id.type === "Identifier" && id.name, init]));
  const phrases = new Map<AnyNode, Role>();
  function follow(node: AnyNode | null | undefined, role: Role): void {
    if (node?.type === "TemplateLiteral" || (node?.type === "Literal" && node.raw?.startsWith('"'))) {
      if (!phrases.has(node)) phrases.set(node, role);
    } else if (node?.type === "Identifier") {
      const value = unvisited.get(node.name);
      unvisited.delete(node.name);
      follow(value, role);
    } else if (node?.type === "ArrayExpression") {
      for (const each of node.elements) follow(each, role);
    } else if (node?.type === "CallExpression" && node.callee.type === "MemberExpression") {
      follow(node.callee.object, role);
    } else if (node?.type === "CallExpression" && JOINERS.test(nameOf(node) ?? "")) {
      for (const each of node.arguments) follow(each, role);
    }
  }
  ancestor(tree, {
    CallExpression(call, _, around) {
      const [role, parent] = [ROLES.get(nameOf(call)), around.at(-2) as AnyNode];
      if (!role || (parent.type === "CallExpression" && ARITHMETIC.test(nameOf(parent) ?? ""))) return;
      follow(
        call.arguments[0] ?? (call.callee.type === "MemberExpression" ? call.callee.object : null),
        role,
      );
    },
  });
  return [...phrases].sort(([a], [b]) => a.start - b.start);
}

/** By where each begins. */
export function wordsOf(code: string): Map<number, Word> {
  const tree = treeOf(code);
  const words = new Map<number, Word>();
  for (const [number, [node, role]] of (tree ? phrasesIn(tree) : []).entries()) {
    const start = node.start + 1;
    const phrase = code.slice(start, node.end - 1);
    const steps = stepsIn(phrase);
    for (const [step, { from, to }] of steps.entries()) {
      const [text, address] = [phrase.slice(from, to), `${role} ${number}: ${step} of ${steps.length}`];
      words.set(start + from, { from: start + from, to: start + to, text, role, address, phrase });
    }
  }
  return words;
}

/** The one word that an event comes from, if there is one. */
export function wordOf(words: Map<number, Word>, event: Listed): Word | undefined {
  const own = [...new Set(event.places.flatMap(([from]) => words.get(from) ?? []))];
  const roles: Role[] = event.note === undefined ? ["sound"] : ["note", "n"];
  const fitting = roles.map((role) => own.filter((word) => word.role === role)).find(({ length }) => length);
  return fitting?.length === 1 ? fitting[0] : undefined;
}

export const hasFlats = (phrase: string) => /\b[a-g][bf]/i.test(phrase);

export function noteName(note: number, flat: boolean): string {
  const whole = Math.round(note);
  return `${(flat ? FLATS : SHARPS).at(whole % 12)}${Math.floor(whole / 12) - 1}`;
}

/** The word so many semitones or scale steps higher, spelled as its phrase is. Undefined if it has no pitch. */
export function stepped({ text, role, phrase }: Word, steps: number): string | undefined {
  if (role === "sound") return undefined;
  if (Number.isFinite(Number(text))) return String(Number((Number(text) + steps).toFixed(6)));
  const [, letter, marks = "", octave] = text.match(NOTE_NAME) ?? [];
  if (!letter) return undefined;
  const raised = [...marks].reduce((sum, mark) => sum + ("#s".includes(mark) ? 1 : -1), 0);
  const note = (Number(octave ?? DEFAULT_OCTAVE) + 1) * 12 + SHARPS.indexOf(letter.toLowerCase()) + raised;
  const flat = hasFlats(phrase) || (steps < 0 && !/[a-g][#s]/i.test(phrase));
  let name = noteName(Math.min(Math.max(note + steps, 0), HIGHEST_NOTE), flat);
  if (octave === undefined) name = name.replace(new RegExp(`${DEFAULT_OCTAVE}$`), "");
  return letter < "a" ? name.charAt(0).toUpperCase() + name.slice(1) : name;
}

function wordAt(code: string, address: string): Word | undefined {
  return [...wordsOf(code).values()].find((word) => word.address === address);
}

export function withStep(code: string, address: string, steps: number): string | undefined {
  const word = wordAt(code, address);
  const text = word && stepped(word, steps);
  return text && replace(code, word, text);
}

export function withRest(code: string, address: string): string | undefined {
  const word = wordAt(code, address);
  if (!word) return undefined;
  const variant = code.slice(word.to).match(/^(:[\w.#-]+)*/)?.[0] ?? "";
  return replace(code, { from: word.from, to: word.to + variant.length }, "~");
}

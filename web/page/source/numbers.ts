/** Numbers in the text that a control stands for, and how far that control travels. */
import type { AnyNode } from "acorn";
import { simple } from "acorn-walk";
import { nameOf, remembering, replace, type Span, treeOf } from "../../common/syntax";

/** `curve` is how the control's travel is shared out: `squared` and `octaves` give small values more room. */
export type Range = {
  least: number;
  most: number;
  curve: "even" | "whole" | "squared" | "octaves";
  step?: number;
};
/** Only the number of a `slider()` has a range of its own. */
export type Written = Span & { value: number; slider?: Range };

const NUMBER = /^-?(\d+\.?\d*|\.\d+)(e-?\d+)?$/;
const STEPS = 100;

/** To three figures, which is finer than a step of any control and short enough to read in the code. */
export const rounded = (value: number) => Number(value.toPrecision(3));

/** A value that is one number: bare, in quotes, or a slider's. */
export function numberIn(code: string, node: AnyNode | undefined): Written | undefined {
  if (!node) return undefined;
  if (node.type === "CallExpression" && nameOf(node) === "slider") {
    const [written, least, most, step] = node.arguments.map((each) => numberIn(code, each));
    const slider: Range = {
      least: least?.value ?? 0,
      most: most?.value ?? 1,
      curve: "even",
      step: step?.value,
    };
    return written && { ...written, slider };
  }
  const quote = node.type === "Literal" && typeof node.value === "string" ? 1 : 0;
  const [from, to] = [node.start + quote, node.end - quote];
  return NUMBER.test(code.slice(from, to)) ? { from, to, value: Number(code.slice(from, to)) } : undefined;
}

export const slidersIn = remembering((code): Written[] => {
  const [tree, sliders] = [treeOf(code), [] as Written[]];
  if (tree)
    simple(tree, { CallExpression: (call) => void sliders.push(...[numberIn(code, call) ?? []].flat()) });
  return sliders.sort((a, b) => a.from - b.from);
});

/** The nearest value that the number may have. */
export function allowed({ slider }: Written, value: number): number {
  if (!slider) return value;
  const { least, most } = slider;
  return Math.min(Math.max(value, Math.min(least, most)), Math.max(least, most));
}

/** Follows the person in writing `.5` or `0.5`. */
export function withNumber(code: string, written: Written, value: number): string {
  if (value === written.value) return code;
  const bare = /^-?\./.test(code.slice(written.from, written.to));
  return replace(code, written, bare ? String(value).replace(/^(-?)0\./, "$1.") : String(value));
}

/** The usual range, widened to hold a value. Below zero a bent scale means nothing, so it becomes even. */
function holding(range: Range, value: number): Range {
  const most = Math.max(range.most, value);
  if (value >= range.least) return { ...range, most };
  if (value > 0 || (value === 0 && range.curve === "octaves"))
    return { ...range, least: value || range.least };
  return { ...range, least: Math.min(value, range.least ? value : -most), most, curve: "even" };
}

/**
 * A control's number of steps, the step of any value, and the value at any step. The step of `home`, the
 * value that the control was found with, gives exactly that, so that the person can always go back.
 */
export function travelOf(usual: Range, home: number) {
  const { least, most, curve, step: stride } = holding(usual, home);
  const steps = Math.max(
    Math.round(stride ? (most - least) / stride : curve === "whole" ? most - least : STEPS),
    1,
  );
  const power = curve === "squared" ? 2 : 1;
  const [bend, unbend] = curve === "octaves" ? [Math.log, Math.exp] : [Number, Number];
  const span = bend(most) - bend(least) || 1;
  const stepOf = (value: number) =>
    Math.round(steps * ((bend(Math.min(Math.max(value, least), most)) - bend(least)) / span) ** (1 / power));
  // A narrow range far from zero, such as 120 to 122, needs more than three figures.
  const figures =
    curve === "even"
      ? 3 + Math.max(Math.floor(Math.log10((Math.abs(most) * steps) / span / 100 + 1e-9)) + 1, 0)
      : 3;
  function valueAt(step: number): number {
    if (step === stepOf(home)) return home;
    const exact = unbend(bend(least) + span * (step / steps) ** power);
    return Number(Number(exact.toFixed(9)).toPrecision(figures));
  }
  return { steps, stepOf, valueAt };
}

/**
 * Shortcuts for the fractions that Strudel keeps time in, which are a third of every query.
 * The library parses each operand anew, even one that is a fraction already. The results are the same.
 */
import { Fraction } from "@strudel/core";

/** `s` is the sign, and `n` and `d` have no common factor. */
type Ratio = { s: bigint; n: bigint; d: bigint };

const prototype = Object.getPrototypeOf(Fraction(0));
const [ZERO, ONE] = [Fraction(0), Fraction(1)];

function reduced(numerator: bigint, d: bigint): Ratio {
  const n = numerator < 0n ? -numerator : numerator;
  let [factor, rest] = [d, d === 1n ? 0n : n];
  while (rest) {
    const next = factor % rest;
    factor = rest;
    rest = next;
  }
  const ratio = Object.create(prototype);
  ratio.s = numerator < 0n ? -1n : 1n;
  ratio.n = factor === 1n ? n : n / factor;
  ratio.d = factor === 1n ? d : d / factor;
  return ratio;
}

const top = ({ s, n }: Ratio) => (s < 0n ? -n : n);

function compare(a: Ratio, b: Ratio): number {
  const left = a.d === b.d ? top(a) : top(a) * b.d;
  const right = a.d === b.d ? top(b) : top(b) * a.d;
  return left < right ? -1 : left > right ? 1 : 0;
}

const SHORTCUTS: Record<string, (a: Ratio, b: Ratio) => unknown> = {
  add: (a, b) => reduced(top(a) * b.d + top(b) * a.d, a.d * b.d),
  sub: (a, b) => reduced(top(a) * b.d - top(b) * a.d, a.d * b.d),
  mul: (a, b) => (b.n === b.d && b.s > 0n ? a : reduced(top(a) * top(b), a.d * b.d)),
  equals: (a, b) => a.n === b.n && a.d === b.d && (a.s === b.s || !a.n),
  compare,
};

export function installFractionShortcuts(): void {
  for (const [name, shortcut] of Object.entries(SHORTCUTS)) {
    const general = prototype[name];
    prototype[name] = function (this: Ratio, other: Loose, denominator: unknown) {
      const operand = other === 0 ? ZERO : other === 1 ? ONE : other;
      const isRatio = typeof operand?.d === "bigint" && denominator === undefined;
      return isRatio ? shortcut(this, operand) : general.call(this, other, denominator);
    };
  }
  prototype.sam = function (this: Ratio) {
    return this.d === 1n ? this : reduced(this.s < 0n ? -(this.n / this.d) - 1n : this.n / this.d, 1n);
  };
}

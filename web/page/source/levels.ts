/** A track's fader and effect values: which number in the text each one is, and how it is changed. */
import { chainOf, nameOf, numberIn, replace, type Written, withNumber } from "./syntax";
import { type Track, trackIn, tracksOf } from "./tracks";

/** `curve` is how the control's travel is shared out: `squared` and `octaves` give small values more room. */
type Range = { least: number; most: number; curve: "even" | "whole" | "squared" | "octaves" };
/** `written` is absent where the value is a pattern or an expression, which only the text can change. */
export type Effect = { id: string; name: string; text: string; range: Range; written?: Written };

const RANGES: [string, Range][] = [
  ["lpf cutoff ctf lp hpf hcutoff hp bpf bandf bp", { least: 20, most: 20_000, curve: "octaves" }],
  ["lpq resonance hpq hresonance bpq bandq", { least: 0, most: 30, curve: "squared" }],
  [
    "room delay pan sustain sus velocity djf dry begin end tremolodepth",
    { least: 0, most: 1, curve: "even" },
  ],
  ["delayfeedback delayfb dfb shape", { least: 0, most: 0.95, curve: "even" }],
  ["delaytime delayt dt delaysync", { least: 0, most: 1, curve: "squared" }],
  ["gain", { least: 0, most: 1.5, curve: "even" }],
  ["attack att decay dec release rel clip legato speed vibmod", { least: 0, most: 4, curve: "squared" }],
  ["roomsize size sz rsize distort dist", { least: 0, most: 10, curve: "squared" }],
  ["fm fmi fmh vib vibrato phaser tremolo", { least: 0, most: 16, curve: "squared" }],
  ["lpenv lpe hpenv bpenv", { least: -8, most: 8, curve: "even" }],
  ["crush coarse", { least: 1, most: 16, curve: "whole" }],
];
const RANGE_OF = new Map(RANGES.flatMap(([names, range]) => names.split(" ").map((name) => [name, range])));
const STEPS = 100;
const CALLABLE = /^(CallExpression|MemberExpression|Identifier|ParenthesizedExpression|(Template)?Literal)$/;

/** MIDI has no postgain. There, gain scales the notes' velocity. */
export function levelControl(code: string, { from, to }: Track): "gain" | "postgain" {
  return /\.midi\s*\(/.test(code.slice(from, to)) ? "gain" : "postgain";
}

const mentions = (text: string, control: string) => new RegExp(`\\b${control}\\s*\\(`).test(text);

/** The number that scales the whole track: of a last `.postgain(n)`, or a last `.mul(postgain(n))`. */
export function faderOf(code: string, track: Track): Written | undefined {
  const control = levelControl(code, track);
  const link = track.chain.findLast(({ from, to }) => mentions(code.slice(from, to), control));
  const [value] = link?.values ?? [];
  if (link?.name === control) return numberIn(code, value);
  const scales = link?.name === "mul" && value?.type === "CallExpression" && !chainOf(value).length;
  return scales && nameOf(value) === control ? numberIn(code, value.arguments[0]) : undefined;
}

/** Whether its events may carry the control already: from its own text, or from a definition that it uses. */
function mayHaveAccents(code: string, track: Track, control: string): boolean {
  const others = (tracksOf(code) ?? []).filter(({ id }) => id !== track.id);
  return mentions(
    others.reduceRight((rest, other) => replace(rest, other, ""), code),
    control,
  );
}

export function withLevel(code: string, id: string, gain: number): string | undefined {
  const track = trackIn(code, id);
  if (!track) return undefined;
  const fader = faderOf(code, track);
  if (fader) return withNumber(code, fader, gain);
  if (gain === 1) return code;
  const control = levelControl(code, track);
  const call = mayHaveAccents(code, track, control) ? `.mul(${control}(${gain}))` : `.${control}(${gain})`;
  const { type, start, end } = track.pattern;
  if (!CALLABLE.test(type))
    return replace(code, { from: start, to: end }, `(${code.slice(start, end)})${call}`);
  // An inline visual is drawn where its call ends, so it stays last.
  const visuals = track.chain.slice(track.chain.findLastIndex(({ name }) => !name.startsWith("_")) + 1);
  const at = visuals[0]?.from ?? end;
  return replace(code, { from: at, to: at }, call);
}

export function effectsOf(code: string, track: Track): Effect[] {
  const twins = new Map<string, number>();
  return track.chain.flatMap(({ name, values: [value] }) => {
    const range = RANGE_OF.get(name);
    if (!range || !value) return [];
    twins.set(name, (twins.get(name) ?? 0) + 1);
    const text = code.slice(value.start, value.end);
    return { id: `${name} ${twins.get(name)}`, name, text, range, written: numberIn(code, value) };
  });
}

/** To three figures, which is finer than a step of any control and short enough to read in the code. */
export const rounded = (value: number) => Number(value.toPrecision(3));

/** An effect's control: its number of steps, the one that `value` is at, and the value at any other. */
export function travelOf({ least, most: usualMost, curve }: Range, value: number) {
  const most = Math.max(usualMost, value);
  const steps = curve === "whole" ? Math.round(most - least) : STEPS;
  const power = curve === "squared" ? 2 : 1;
  const [bend, unbend] = curve === "octaves" ? [Math.log, Math.exp] : [Number, Number];
  const span = bend(most) - bend(least);
  return {
    steps,
    step: Math.round(steps * ((bend(Math.max(value, least)) - bend(least)) / span) ** (1 / power)),
    valueAt: (step: number) => rounded(unbend(bend(least) + span * (step / steps) ** power)),
  };
}

export function withEffect(code: string, id: string, effect: string, value: number): string | undefined {
  const track = trackIn(code, id);
  const written = track && effectsOf(code, track).find((each) => each.id === effect)?.written;
  return written && withNumber(code, written, value);
}

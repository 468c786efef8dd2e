/** What the controls of the page need to know about Strudel's own. */
import { pure, valueToMidi } from "@strudel/core";

const OCTAVE = 12;
const MOST_DEGREES = 24;

/** The key under which events carry a control, whichever of its names the code uses: `lpf` is `cutoff`. */
export function keyOfControl(name: string): string {
  return Object.keys(pure({})[name](1).firstCycle()[0].value)[0] ?? name;
}

const scales = new Map<string, number[]>();

/** The semitones from a scale's root to each of its degrees within one octave. */
export function degreesOf(scale: string): number[] {
  if (scales.has(scale)) return scales.get(scale) ?? [];
  const pitch = (n: number) => valueToMidi(pure({ n }).scale(scale).firstCycle()[0].value);
  const all = Array.from({ length: MOST_DEGREES }, (_, degree) => pitch(degree) - pitch(0));
  const degrees = all.filter((semitones) => semitones < OCTAVE);
  scales.set(scale, degrees);
  return degrees;
}

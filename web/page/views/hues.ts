/** Neighbours are far apart on the colour wheel. */
const HUES = [185, 75, 300, 140, 25, 250, 105, 345];

/** A style that gives an element, and all within it, a track's colour as `--hue`. */
export function hueOf(index: number): string {
  return `--hue: oklch(0.8 0.1 ${HUES[index % HUES.length]})`;
}

/** Where a track's events lie in its lane, in shares of the lane's width and height. */
import { BARS, type Step } from "./score";

export type Block = { step: Step; x: number; y: number; width: number; height: number };

/** Keeps a lane of one or two pitches from being filled from edge to edge. */
const FEWEST_PITCH_ROWS = 5;
const THINNEST = 0.14;
const [GAP, NARROWEST] = [0.002, 0.001];

/** Pitches rise from the bottom. Below them, each unpitched sound has a row. `steps` may run past the view. */
export function layOut(steps: Step[], firstBar: number): { blocks: Block[]; rows: number } {
  const sounds = [...new Set(steps.filter(({ note }) => note === undefined).map(({ sound }) => sound))];
  const notes = [...new Set(steps.flatMap(({ note }) => (note === undefined ? [] : Math.round(note))))];
  const [lowest, highest] = [Math.min(...notes), Math.max(...notes)];
  const pitchRows = notes.length ? Math.max(highest - lowest + 1, FEWEST_PITCH_ROWS) : 0;
  const rows = sounds.length + pitchRows;
  const middle = sounds.length + (pitchRows - 1) / 2;
  const height = Math.max(0.8 / Math.max(rows, 1.5), THINNEST);
  const shown = steps.filter(({ begin }) => begin >= firstBar && begin < firstBar + BARS);
  const blocks = shown.map((step) => {
    const row =
      step.note === undefined ? sounds.indexOf(step.sound) : middle + step.note - (lowest + highest) / 2;
    const x = (step.begin - firstBar) / BARS;
    // A hit has no length to speak of, whatever the length of its step.
    const bars = step.note === undefined ? Math.min(step.end - step.begin, 1 / 24) : step.end - step.begin;
    const width = Math.max(Math.min(bars / BARS, 1 - x) - GAP, NARROWEST);
    return { step, x, y: (1 - height) * (rows > 1 ? 1 - row / (rows - 1) : 0.5), width, height };
  });
  return { blocks, rows };
}

/** Many blocks as one SVG path, which costs the page one element however dense the track is. */
export function outline(blocks: Block[]): string {
  const short = (share: number) => share.toFixed(4);
  return blocks
    .map(
      ({ x, y, width, height }) =>
        `M${short(x)} ${short(y)}h${short(width)}v${short(height)}h-${short(width)}z`,
    )
    .join("");
}

/** The block nearest to the pointer, if one is within reach of it. */
export function blockAt(blocks: Block[], lane: DOMRect, { clientX, clientY }: MouseEvent): Block | undefined {
  const [left, top] = [(clientX - lane.left) / lane.width, (clientY - lane.top) / lane.height];
  let [nearest, reach] = [undefined as Block | undefined, 8];
  for (const block of blocks) {
    const across = Math.max(block.x - left, left - block.x - block.width, 0) * lane.width;
    const down = Math.max(block.y - top, top - block.y - block.height, 0) * lane.height;
    if (Math.hypot(across, down) < reach) [nearest, reach] = [block, Math.hypot(across, down)];
  }
  return nearest;
}

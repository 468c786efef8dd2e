/** The person's own changes, for undo and redo. A step is taken back by a merge, so others' changes stay. */
import type { Outline } from "./blocks";
import { merge } from "./merge";

/** A step that `isHeard` was a gesture on music that played, and taking it back is heard as well. */
export type Step = { before: Outline; after: Outline; isHeard: boolean; at?: number };
export type Direction = "undo" | "redo";

const MOST_STEPS = 200;
const PAUSE_MILLISECONDS = 500;

/** Undefined if someone else has changed the same words since. */
export function takenBack({ before, after }: Step, now: Outline): Outline | undefined {
  if (now.text === after.text) return before;
  const { outline, conflicts } = merge(after.blocks, now, before);
  return conflicts.length ? undefined : outline;
}

export class Steps {
  private stacks: Record<Direction, Step[]> = { undo: [], redo: [] };

  add(step: Step): void {
    const { undo } = this.stacks;
    const last = undo.at(-1);
    const goesOn =
      last?.at !== undefined &&
      step.at !== undefined &&
      step.at - last.at < PAUSE_MILLISECONDS &&
      last.after === step.before;
    const steps = goesOn ? [...undo.slice(0, -1), { ...step, before: last.before }] : [...undo, step];
    this.stacks = { undo: steps.slice(-MOST_STEPS), redo: [] };
  }

  take(direction: Direction): Step | undefined {
    return this.stacks[direction].pop();
  }

  /** Keeps what an undo did for a redo, and the other way round. */
  noteTakenBack(direction: Direction, step: Step): void {
    this.stacks[direction === "undo" ? "redo" : "undo"].push(step);
  }
}

/** The versions that the stage has been given since the last stop, and what became of each. */
import type { Activate, Playback, Problem, Waiting } from "../../protocol";
import type { Passed } from "./verdict";

/** How many of the versions that were heard are kept to go back to, and how many others are remembered. */
const [MOST_HEARD, MOST_OFFERED] = [4, 8];

export type Checked = { trial: Passed; problems: Problem[] };
export type Given = Checked & { order: Activate; isRetry?: boolean };

export class Versions {
  /** As the stage last reported it. */
  playing: Pick<Playback, "version" | "waiting"> = { version: null, waiting: null };
  private offered: Given[] = [];
  /** Only what the stage has reported as heard, oldest first. A change that was replaced never gets here. */
  private wereHeard: Given[] = [];

  get heard(): Given | undefined {
    return this.wereHeard.at(-1);
  }

  get waiting(): Given | undefined {
    return this.find(this.playing.waiting?.version);
  }

  get waitingBar(): number {
    return this.playing.waiting?.bar ?? Number.POSITIVE_INFINITY;
  }

  find(version: number | null | undefined): Given | undefined {
    return [...this.wereHeard, ...this.offered].findLast(({ order }) => order.version === version);
  }

  offer(given: Given): void {
    this.offered = [...this.offered.slice(1 - MOST_OFFERED), given];
  }

  /** Pattern code runs in the stage, so a report of a version that it was never given is not believed. */
  hear(version: number | null, waiting: Waiting | null): boolean {
    const heard = this.find(version);
    const wasReported = version === this.playing.version;
    if ((version !== null && !heard && !wasReported) || (waiting && !this.find(waiting.version)))
      return false;
    this.playing = { version, waiting };
    if (heard) this.wereHeard = [...this.without(heard, this.wereHeard).slice(1 - MOST_HEARD), heard];
    else if (version === null && !waiting) this.wereHeard = [];
    return true;
  }

  drop(failed: Given): void {
    this.offered = this.without(failed, this.offered);
    this.wereHeard = this.without(failed, this.wereHeard);
  }

  /** Returns the latest edit that had no number. Earlier ones have been stored under other numbers. */
  renumber(version: number): Given | undefined {
    const latest = this.find(0);
    if (!latest) return undefined;
    this.drop(latest);
    const renumbered = { ...latest, order: { ...latest.order, version } };
    this.offer(renumbered);
    this.wereHeard.push(renumbered);
    return renumbered;
  }

  private without({ order }: Given, list: Given[]): Given[] {
    return list.filter((each) => each.order.version !== order.version);
  }
}

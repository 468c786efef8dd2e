/**
 * Which version plays which bars. This knows nothing of audio, patterns or seconds.
 *
 * Bars before `frontier` have been handed out and cannot change. A version takes over at or after it, for
 * an exact span of bars, so no event is lost or doubled.
 */

export type State = "waiting" | "playing" | "leaving" | "failed" | "replaced" | "over" | "stopped";

const NEXT_STATES: Record<State, State[]> = {
  waiting: ["playing", "replaced", "stopped"],
  playing: ["leaving", "failed", "stopped"],
  // Another has taken over. This one may still fade out, or be heard while the output catches up.
  leaving: ["over", "stopped"],
  failed: ["over", "stopped"],
  replaced: [],
  over: [],
  stopped: [],
};

/** One version's span of bars. A version that is fallen back to gets a second slot. */
export type Slot<Version> = {
  readonly version: Version;
  readonly fadeBars: number;
  readonly isFallback: boolean;
  state: State;
  from: number;
  until: number;
  /** Where the next version takes over. That is before `until` if they crossfade. */
  handsOverAt: number;
};

export type Timing = { every_bars: number; from_bar: number; fade_bars: number };

export type Listener<Version> = {
  waiting(slot: Slot<Version>): void;
  /** From here on the slot is certain to play. `previous` is the one that it takes over from. */
  began(slot: Slot<Version>, previous?: Slot<Version>): void;
  failed(slot: Slot<Version>): void;
  /** It is replaced, over or stopped, and is not mentioned again. */
  ended(slot: Slot<Version>): void;
  /** The bar count has ended, by a stop or because nothing is left to play. */
  stopped(): void;
};

/** Plays a span of a slot's bars. False means that the version has failed, and played none of them. */
export type Play<Version> = (slot: Slot<Version>, from: number, until: number) => boolean;

/** Bars move in steps that floats and Strudel's fractions both hold exactly. */
export const STEPS_A_BAR = 4096;
export const stepUp = (bar: number) => Math.ceil(bar * STEPS_A_BAR) / STEPS_A_BAR;

const MOST_FALLBACKS = 3;
/** Each version that fades out has voices and reverbs of its own, so quick crossfades must not pile up. */
export const MOST_FADING_OUT = 2;
const NEVER = Number.POSITIVE_INFINITY;

export class Lineup<Version> {
  /** Undefined until the bar count starts. */
  frontier?: number;
  /** The slot that is heard now. The output is a little behind the frontier. */
  heard?: Slot<Version>;
  /** The slots that have not ended, oldest first. At most one plays, and at most one waits. */
  slots: Slot<Version>[] = [];
  private fallbacks: Version[] = [];

  constructor(private listener: Listener<Version>) {}

  get waiting(): Slot<Version> | undefined {
    return this.slots.find(({ state }) => state === "waiting");
  }

  get playing(): Slot<Version> | undefined {
    return this.slots.find(({ state }) => state === "playing");
  }

  /** The latest change wins over one that waits. `joins` means that a start must wait for another's bar line. */
  add(version: Version, timing: Timing, joins = false): Slot<Version> {
    // While nothing plays, a later line would only prolong the silence.
    const latest = this.waiting && !this.playing && this.frontier !== undefined ? this.waiting.from : NEVER;
    if (this.waiting) this.end(this.waiting, "replaced");
    const slot = newSlot(version, Math.min(this.lineFor(timing), latest), timing.fade_bars, false);
    this.slots.push(slot);
    this.listener.waiting(slot);
    const counting = this.frontier !== undefined;
    const atOnce = counting ? !(timing.every_bars || timing.from_bar) : !joins;
    if (atOnce && counting) this.takeOver(slot);
    if (atOnce) this.heard = slot;
    return slot;
  }

  /** Puts a version in the place of one that waits or plays. Whatever waits goes on waiting for its bar. */
  amend(amended: Slot<Version>, version: Version): Slot<Version> {
    const { waiting } = this;
    if (amended === waiting) {
      this.end(waiting, "replaced");
      const slot = newSlot(version, waiting.from, waiting.fadeBars, false);
      this.slots.push(slot);
      this.listener.waiting(slot);
      return slot;
    }
    const slot = newSlot(version, this.frontier ?? 0, 0, false);
    this.slots = this.slots.toSpliced(this.slots.indexOf(amended) + 1, 0, slot);
    this.listener.waiting(slot);
    this.takeOver(slot);
    this.heard = slot;
    return slot;
  }

  /** Starts the bar count, with the version that waits. */
  start(bar: number): void {
    if (!this.waiting || this.frontier !== undefined) return;
    this.frontier = this.waiting.from = bar;
  }

  /** Hands out the bars up to `end`. Those before `earliest` are skipped. */
  advance(earliest: number, end: number, play: Play<Version>): void {
    while (this.frontier !== undefined && this.frontier < end) {
      const from = Math.max(this.frontier, earliest);
      if (this.waiting && this.waiting.from <= from) this.takeOver(this.waiting);
      const until = Math.min(end, this.waiting?.from ?? end);
      this.frontier = until;
      if (from < until) this.playSpan(from, until, play);
    }
  }

  /** Notes that the output has reached this bar, and ends the slots that are over. */
  reach(bar: number): void {
    const { heard, frontier = 0 } = this;
    this.heard = this.slots.findLast(
      (slot) => slot === heard || (slot.state !== "waiting" && slot.from <= bar),
    );
    for (const slot of this.slots) if (slot.until <= frontier && slot !== this.heard) this.end(slot, "over");
  }

  stop(): void {
    for (const slot of this.slots) this.end(slot, "stopped");
    this.frontier = undefined;
    this.fallbacks = [];
    this.listener.stopped();
  }

  private lineFor({ every_bars, from_bar }: Timing): number {
    if (this.frontier === undefined) return 0;
    const earliest = Math.max(this.frontier, stepUp(from_bar));
    return every_bars ? Math.ceil(earliest / every_bars) * every_bars : earliest;
  }

  private takeOver(slot: Slot<Version>): void {
    const previous = this.playing;
    if (previous) {
      move(previous, "leaving");
      previous.handsOverAt = slot.from;
      previous.until = stepUp(slot.from + slot.fadeBars);
      this.fallbacks = [...this.fallbacks, previous.version].slice(-MOST_FALLBACKS);
    }
    const fading = this.slots.filter(({ state, until }) => state === "leaving" && until > slot.from);
    for (const oldest of fading.slice(0, -MOST_FADING_OUT)) oldest.until = slot.from;
    move(slot, "playing");
    this.listener.began(slot, previous);
  }

  private playSpan(from: number, until: number, play: Play<Version>): void {
    while (this.playing && !play(this.playing, from, until)) this.fallBack(this.playing, from);
    for (const slot of this.slots) {
      if (slot.state !== "leaving" || slot.until <= from) continue;
      if (play(slot, from, Math.min(until, slot.until))) continue;
      slot.until = from;
      this.forget(slot.version);
    }
  }

  private fallBack(broken: Slot<Version>, bar: number): void {
    move(broken, "failed");
    broken.until = broken.handsOverAt = bar;
    this.forget(broken.version);
    this.listener.failed(broken);
    const version = this.fallbacks.pop();
    if (version === undefined) {
      if (!this.waiting) this.stop();
      return;
    }
    for (const slot of this.slots) if (slot.version === version) slot.until = Math.min(slot.until, bar);
    const fallback = newSlot(version, bar, 0, true);
    move(fallback, "playing");
    this.slots = this.slots.toSpliced(this.slots.indexOf(broken) + 1, 0, fallback);
    this.heard = fallback;
    this.listener.began(fallback, broken);
  }

  private forget(failed: Version): void {
    this.fallbacks = this.fallbacks.filter((version) => version !== failed);
  }

  private end(slot: Slot<Version>, state: State): void {
    move(slot, state);
    this.slots = this.slots.filter((other) => other !== slot);
    if (this.heard === slot) this.heard = undefined;
    this.listener.ended(slot);
  }
}

function newSlot<Version>(
  version: Version,
  from: number,
  fadeBars: number,
  isFallback: boolean,
): Slot<Version> {
  return { version, fadeBars, isFallback, state: "waiting", from, until: NEVER, handsOverAt: NEVER };
}

function move(slot: Slot<unknown>, state: State): void {
  if (!NEXT_STATES[slot.state].includes(state))
    throw new Error(`A ${slot.state} slot cannot become ${state}.`);
  slot.state = state;
}

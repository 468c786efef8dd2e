/**
 * The scheduler. Time up to `frontier` is handed to the audio clock and cannot change; versions take over
 * at or after it, each for an exact span of bars, so no event is lost or doubled.
 */
import { Fraction, reset_state } from "@strudel/core";
import { Bus } from "../audio/bus";
import type { Master } from "../audio/master";
import type { Cue, Fault, Note, Playback, Problem, Take, Taken } from "../common/protocol";
import { explain } from "../strudel/compile";
import { MOST_EVENTS_A_CYCLE, TOO_DENSE } from "../strudel/limits";
import { DEFAULT_CPS, type Piece } from "../strudel/piece";
import type { Clocks } from "./clocks";
import { type Batch, Slot } from "./slot";
import { Tempo } from "./tempo";

/** One tick more than the 200 ms that the main thread may stall without losing an event. */
const LOOKAHEAD_SECONDS = 0.225;
const FIRST_EVENT_SECONDS = 0.07;
/** Every query has a fixed cost, so a heavy piece is queried less often, in longer slices. */
const [SHORTEST_SLICE_SECONDS, LONGEST_SLICE_SECONDS] = [0.05, 0.4];
/** The frontier moves in steps that floats and Strudel's fractions both hold exactly. */
const STEPS_A_BAR = 4096;
/** When its device has gone, a context can say that it runs while its clock stands still. */
const MOST_STUCK_TICKS = 80;
const MOST_RINGING_BUSES = 16;
/** A follower bends its tempo by at most this share, and closes a gap in about a second. */
const MOST_BEND = 0.1;

export type Reports = {
  changed(): void;
  cues(cues: Cue[]): void;
  notes(notes: Note[]): void;
  fault(fault: Fault): void;
};

const exact = (bar: number) => Fraction(Math.round(bar * STEPS_A_BAR)).div(STEPS_A_BAR);
const stepUp = (bar: number) => Math.ceil(bar * STEPS_A_BAR) / STEPS_A_BAR;

export class Player {
  tempo?: Tempo;
  epoch = 0;
  /** Names this run of the bar count. */
  barCountId = 0;
  lateEvents = 0;
  /** The slot that is heard now. */
  heard?: Slot;
  private slots: Slot[] = [];
  private lastGood: Slot[] = [];
  private ringing: Bus[] = [];
  /** The tempo as it would be if the waiting change were dropped. */
  private settledTempo?: Tempo;
  private leader?: Tempo;
  private stuck = { at: 0, ticks: 0 };
  private frontier = 0;
  private sliceSeconds = SHORTEST_SLICE_SECONDS;

  constructor(
    private master: Master,
    private clocks: Clocks,
    private reports: Reports,
  ) {}

  private get now(): number {
    return this.master.context.currentTime;
  }

  private get audioRuns(): boolean {
    return this.master.context.state === "running" && this.now > 0 && this.stuck.ticks < MOST_STUCK_TICKS;
  }

  get bar(): number | undefined {
    return this.tempo?.barAt(this.now - ((this.master.context as AudioContext).outputLatency || 0));
  }

  get playback(): Playback {
    const next = this.slots.at(-1);
    return {
      audio: this.audioRuns ? "running" : "locked",
      version: this.heard?.change.version ?? null,
      waiting: next && next !== this.heard ? { version: next.change.version, bar: next.from } : null,
      epoch: this.epoch,
    };
  }

  play(piece: Piece, change: Take): Taken {
    if (change.epoch < this.epoch) throw new Error("A stop came first, so the change was dropped.");
    this.epoch = change.epoch;
    const slot = this.enqueue(piece, change);
    const atOnce = !(change.every_bars || change.from_bar);
    if (this.tempo && atOnce) this.begin(slot, this.tempo);
    if (this.tempo ? atOnce : !(change.join || this.leader)) this.heard = slot;
    this.tick();
    this.reports.changed();
    const seconds = this.tempo ? Math.max(this.tempo.timeAt(slot.from) - this.now, 0) : 0;
    return { bar: slot.from, seconds, playback: this.playback };
  }

  stop(epoch: number): void {
    this.epoch = Math.max(this.epoch, epoch);
    for (const { bus, piece } of [...this.slots, ...this.lastGood]) {
      bus.cut();
      piece.retire();
    }
    for (const bus of this.ringing) bus.cut();
    [this.slots, this.lastGood, this.ringing] = [[], [], []];
    this.tempo = this.settledTempo = this.heard = undefined;
    this.master.keepTaps([]);
    reset_state();
    this.reports.changed();
  }

  /** Gives the daemon's number to an edit that was played while it was away. */
  renumber(version: number): void {
    for (const { change } of this.slots) change.version ||= version;
    this.reports.changed();
  }

  /** `leader` is on the audio clock. Without one, the code's own tempo holds again. */
  follow(leader: Tempo | undefined): void {
    const wasLed = this.leader;
    this.leader = leader;
    const last = this.slots.at(-1);
    if (!this.tempo || !last || !(leader || wasLed)) return;
    let cps = last.piece.cps ?? DEFAULT_CPS;
    if (leader) {
      const at = this.tempo.timeAt(this.frontier);
      const behind = leader.barAt(at) - this.frontier;
      const bend = Math.max(
        Math.min((behind - Math.round(behind)) / leader.cpsAt(at), MOST_BEND),
        -MOST_BEND,
      );
      cps = leader.cpsAt(at) * (1 + bend);
    }
    this.tempo = this.settledTempo = this.tempo.changed(this.frontier, cps, 0, last.change.beats_per_bar);
    this.reports.changed();
  }

  /** `extraSeconds` schedules further ahead than usual, before work that will hold the thread. */
  tick(extraSeconds = 0): void {
    this.stuck = { at: this.now, ticks: this.now === this.stuck.at ? this.stuck.ticks + 1 : 0 };
    this.ringing = this.ringing.filter((bus, index) => {
      const keep = index >= this.ringing.length - MOST_RINGING_BUSES && !bus.hasRungOut();
      if (!keep) bus.cut();
      return keep;
    });
    if (!this.slots.length || !this.audioRuns) return;
    if (!this.tempo) this.start();
    if (this.tempo && this.tempo.timeAt(this.frontier) < this.now + LOOKAHEAD_SECONDS + extraSeconds) {
      const began = performance.now();
      this.scheduleUntil(this.now + LOOKAHEAD_SECONDS + extraSeconds + this.sliceSeconds);
      const wanted = Math.min(
        Math.max((performance.now() - began) / 250, SHORTEST_SLICE_SECONDS),
        LONGEST_SLICE_SECONDS,
      );
      this.sliceSeconds += (wanted - this.sliceSeconds) / 8;
    }
    this.moveOn();
  }

  private enqueue(piece: Piece, change: Take): Slot {
    // The latest waiting change wins.
    for (const dropped of this.slots.filter((slot) => !slot.begun)) {
      dropped.bus.cut();
      dropped.piece.retire();
    }
    this.slots = this.slots.filter((slot) => slot.begun);
    if (!this.heard?.begun) this.heard = undefined;
    const from = this.tempo ? this.lineFor(change) : 0;
    const slot = new Slot(piece, change, new Bus(this.master), from, this.reports.fault);
    this.slots.push(slot);
    this.tempo = this.settledTempo && this.tempoWith(this.settledTempo, slot);
    return slot;
  }

  private lineFor({ every_bars, from_bar }: Take): number {
    const earliest = Math.max(this.frontier, stepUp(from_bar));
    return every_bars ? Math.ceil(earliest / every_bars) * every_bars : earliest;
  }

  private tempoWith(tempo: Tempo, { piece, change, from }: Slot): Tempo {
    const cps = piece.cps ?? DEFAULT_CPS;
    // An edit during a ramp to this very tempo leaves the ramp alone.
    const same = Math.abs(tempo.last.cps - cps) < 1e-9 && tempo.last.beats_per_bar === change.beats_per_bar;
    return same || this.leader ? tempo : tempo.changed(from, cps, change.glide_bars, change.beats_per_bar);
  }

  private start(): void {
    const [slot] = this.slots as [Slot];
    const { join, beats_per_bar } = slot.change;
    const cps = slot.piece.cps ?? DEFAULT_CPS;
    // The first query is the slowest, and shows how much time the first events will need.
    const began = performance.now();
    this.query(slot, 0, stepUp(cps * LOOKAHEAD_SECONDS), cps, false);
    if (this.slots[0] !== slot) return;
    const soonest = this.now + FIRST_EVENT_SECONDS + (performance.now() - began) / 500;
    let tempo = Tempo.steady(soonest, 0, cps, beats_per_bar);
    if (join) {
      tempo = Tempo.of(join.segments).shifted(-this.clocks.offset);
      slot.from = Math.max(Math.ceil(tempo.barAt(soonest)), 0);
    } else if (this.leader) {
      const line = this.leader.timeAt(Math.ceil(this.leader.barAt(soonest)));
      tempo = Tempo.steady(line, 0, this.leader.cpsAt(line), beats_per_bar);
    }
    this.barCountId = join?.take ?? Date.now();
    this.frontier = slot.from;
    this.tempo = this.settledTempo = this.tempoWith(tempo, slot);
    this.reports.changed();
  }

  private scheduleUntil(time: number): void {
    if (!this.tempo) return;
    // After a long stall or a sleep, what is overdue is dropped unseen.
    const begin = Math.max(this.frontier, stepUp(this.tempo.barAt(this.now - 2)));
    const end = stepUp(this.tempo.barAt(time));
    const next = this.slots.find((slot) => !slot.begun && slot.from < end);
    if (next) this.begin(next, this.tempo);
    const batch: Batch = { cues: [], notes: [] };
    this.frontier = begin;
    // A fallback adds a slot while this loop runs, and it plays the rest of the slice.
    for (const slot of this.slots) {
      const [from, until] = [Math.max(begin, slot.from), Math.min(end, slot.until)];
      if (slot.begun && from < until) this.schedule(slot, from, until, batch);
    }
    this.frontier = end;
    if (!this.tempo) return;
    if (batch.cues.length) this.reports.cues(batch.cues.sort((a, b) => a.bar - b.bar));
    if (batch.notes.length) this.reports.notes(batch.notes);
  }

  /** The slot reaches the frontier, so from here on it is certain. */
  private begin(slot: Slot, tempo: Tempo): void {
    const { from, change, bus } = slot;
    const at = Math.max(tempo.timeAt(from), this.now);
    const fadeSeconds = tempo.timeAt(from + change.fade_bars) - tempo.timeAt(from);
    const previous = this.slots.find((other) => other.begun && other.until === Number.POSITIVE_INFINITY);
    if (previous) {
      previous.until = stepUp(from + change.fade_bars);
      previous.cuesUntil = from;
      if (change.fade_bars) previous.bus.fadeOut(at, fadeSeconds);
      this.lastGood = [...this.lastGood.slice(-2), previous];
    }
    if (change.fade_bars) bus.fadeIn(at, fadeSeconds);
    slot.begun = true;
    this.settledTempo = tempo;
  }

  private query(slot: Slot, from: number, until: number, cps: number, live: boolean): Loose[] {
    try {
      const haps = slot.piece.query(exact(from), exact(until), cps, live);
      if (haps.length > MOST_EVENTS_A_CYCLE * Math.ceil(until - from)) throw new Error(TOO_DENSE);
      return haps;
    } catch (error) {
      this.fallBack(slot, from, explain(error, slot.piece.compiled));
      return [];
    }
  }

  private schedule(slot: Slot, from: number, until: number, batch: Batch): void {
    const { tempo } = this;
    if (!tempo) return;
    const haps = this.query(slot, from, until, tempo.cpsAt(tempo.timeAt(from)), true);
    const due = haps.filter((hap) => tempo.timeAt(hap.whole.begin.valueOf()) >= this.now);
    this.lateEvents += haps.length - due.length;
    slot.send(due, tempo, this.clocks.offset, batch);
  }

  private fallBack(broken: Slot, bar: number, problem: Problem): void {
    const wasFadingOut = broken.until !== Number.POSITIVE_INFINITY;
    broken.until = bar;
    this.lastGood = this.lastGood.filter((slot) => slot.piece !== broken.piece);
    if (wasFadingOut) return;
    const good = this.lastGood.pop();
    const waiting = this.slots.find((slot) => !slot.begun && slot !== broken);
    this.reports.fault({ version: broken.change.version, problem, fatal: true });
    if (good && this.settledTempo) {
      good.until = Math.min(good.until, bar);
      const change = { ...good.change, glide_bars: 0, fade_bars: 0 };
      const slot = new Slot(good.piece, change, new Bus(this.master), bar, this.reports.fault);
      slot.begun = true;
      this.slots.splice(this.slots.indexOf(broken) + 1, 0, slot);
      this.settledTempo = this.tempoWith(this.settledTempo, slot);
      this.tempo = waiting ? this.tempoWith(this.settledTempo, waiting) : this.settledTempo;
      this.heard = slot;
      this.reports.changed();
    } else if (!waiting) this.stop(this.epoch);
  }

  /** Notes which version is heard by now, and lets those that are over ring out. */
  private moveOn(): void {
    const { bar, heard } = this;
    if (bar === undefined) return;
    const reached = this.slots.findLast((slot) => slot === heard || (slot.begun && slot.from <= bar));
    if (reached && reached !== heard) {
      this.heard = reached;
      this.reports.changed();
    }
    const over = this.slots.filter((slot) => slot.until <= this.frontier && slot !== this.heard);
    this.slots = this.slots.filter((slot) => !over.includes(slot));
    for (const { bus, piece } of over) {
      this.ringing.push(bus);
      if (!this.slots.some((slot) => slot.piece === piece)) piece.retire();
      this.master.keepTaps([
        "all",
        ...this.slots.flatMap((slot) => slot.piece.tracks.map(({ name }) => name)),
      ]);
    }
    this.tempo = this.tempo?.since(this.now - 1);
    this.settledTempo = this.settledTempo?.since(this.now - 1);
  }
}

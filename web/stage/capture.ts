/** The live output, for `listen` and `record`: after the limiter, and before the volume. */

import { LIMITER_DELAY_FRAMES, Tap, type Totals } from "../audio/capture-tap";
import type { Handlers } from "../common/peer";
import type { StageParts } from "./parts";

/** A time on the daemon's clock. If `bar` is given it is used instead, since the tempo may change. */
type Moment = { at: number; bar: number | null };
type Start = { id: string; moment: Moment | null; tracks: boolean };

/** Well inside the look-ahead, so a track's meter is there before its first note. */
const TRACK_WATCH_MILLISECONDS = 40;

function frameOf({ context, player, clocks }: StageParts, moment: Moment | null): number {
  let time = context.currentTime;
  if (moment) time = (moment.bar !== null && player.tempo?.timeAt(moment.bar)) || moment.at - clocks.offset;
  return Math.round(time * context.sampleRate);
}

class Capture {
  private from: number;
  private until?: number;
  private output: Tap;
  private meters = new Map<string, Tap>();
  private metered = new Map<AudioNode, Tap>();
  /** The code of each version that was heard. */
  private heard = new Map<number, string>();
  private watch?: number;
  private ended?: Promise<object>;

  constructor(
    private parts: StageParts,
    { id, moment, tracks }: Start,
  ) {
    const { context, master, clocks } = parts;
    this.from = frameOf(parts, moment);
    this.output = new Tap(context, { from: this.from + LIMITER_DELAY_FRAMES, bits: 24 }, (block) => {
      const [frame, rate] = [block.frame - LIMITER_DELAY_FRAMES, context.sampleRate];
      parts.notify("captured", { ...block, id, frame, rate, at: frame / rate + clocks.offset });
    });
    master.limiter.connect(this.output.node, 0, 0);
    master.limiter.connect(this.output.node, 1, 1);
    if (!tracks) return;
    this.watchTracks();
    this.watch = setInterval(() => this.watchTracks(), TRACK_WATCH_MILLISECONDS);
  }

  /** A second call moves the end, as when a listener gives up. */
  end(moment: Moment | null): Promise<object> {
    this.until = frameOf(this.parts, moment);
    this.output.endAt(this.until + LIMITER_DELAY_FRAMES);
    for (const meter of this.meters.values()) meter.endAt(this.until);
    this.ended ??= this.finish();
    return this.ended;
  }

  private async finish(): Promise<object> {
    const output = await this.output.totals;
    clearInterval(this.watch);
    const tracks: (Totals & { name: string })[] = [];
    for (const [name, meter] of this.meters) tracks.push({ name, ...(await meter.totals) });
    this.parts.master.limiter.disconnect(this.output.node);
    for (const [tap, meter] of this.metered) tap.disconnect(meter.node);
    const heard = [...this.heard].map(([version, code]) => ({ version, code }));
    return { until: this.until, output, tracks, heard };
  }

  private watchTracks(): void {
    const { context, master, player } = this.parts;
    const { from, until } = this;
    for (const track of Object.keys(master.levels())) {
      const meter = this.meters.get(track) ?? new Tap(context, { from, until });
      this.meters.set(track, meter);
      this.metered.set(master.tap(track), meter);
      master.tap(track).connect(meter.node);
    }
    // The player learns a little late that a version has taken over.
    const now = context.currentTime * context.sampleRate;
    const settled = now > from + (0.1 + (context.outputLatency || 0)) * context.sampleRate;
    if (player.heard && settled && now < (until ?? Number.POSITIVE_INFINITY))
      this.heard.set(player.heard.change.version, player.heard.piece.compiled.code);
  }
}

export function capture(parts: StageParts): Handlers {
  const captures = new Map<string, Capture>();
  return {
    /** A running capture is left alone, so the daemon can ask again whenever the frame may be new. */
    async "capture.start"(start: Start) {
      if (parts.context.state !== "running")
        throw new Error("The browser holds the page's audio back until the person clicks in it.");
      if (captures.has(start.id)) return;
      await parts.clocks.measureDaemon(1);
      captures.set(start.id, new Capture(parts, start));
    },
    async "capture.end"({ id, moment }: { id: string; moment: Moment | null }) {
      const ending = captures.get(id);
      if (!ending) throw new Error("The page was reloaded meanwhile. Try again.");
      return ending.end(moment).finally(() => captures.delete(id));
    },
    "capture.drop"() {
      for (const dropped of captures.values()) dropped.end(null);
      captures.clear();
    },
  };
}

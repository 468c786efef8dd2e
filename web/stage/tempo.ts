/** Converts between bars and the audio clock's seconds, as the daemon's tempo map does for its clock. */
import type { Segment } from "../common/sandbox-messages";

export class Tempo {
  /** In order. The first also reaches back in time, and the last, always steady, goes on. */
  constructor(readonly segments: readonly [Segment, ...Segment[]]) {}

  static steady(at: number, bar: number, cps: number, beats_per_bar: number): Tempo {
    return new Tempo([{ at, bar, cps, slope: 0, beats_per_bar }]);
  }

  static of(segments: Segment[]): Tempo {
    return new Tempo(segments as [Segment, ...Segment[]]);
  }

  get last(): Segment {
    return this.segments.at(-1) ?? this.segments[0];
  }

  segmentAt(time: number): Segment {
    return this.segments.findLast((segment) => segment.at <= time) ?? this.segments[0];
  }

  barAt(time: number): number {
    const { at, bar, cps, slope } = this.segmentAt(time);
    return bar + (time - at) * (cps + (slope * Math.max(time - at, 0)) / 2);
  }

  timeAt(target: number): number {
    const { at, bar, cps, slope } = this.segments.findLast((each) => each.bar <= target) ?? this.segments[0];
    const reached = Math.sqrt(Math.max(cps ** 2 + 2 * slope * Math.max(target - bar, 0), 0));
    return at + (2 * (target - bar)) / (cps + reached);
  }

  cpsAt(time: number): number {
    const { at, cps, slope } = this.segmentAt(time);
    return cps + slope * Math.max(time - at, 0);
  }

  /** The same up to `bar`; from there it goes to `cps`, at once or over `glideBars`. */
  changed(bar: number, cps: number, glideBars: number, beats_per_bar: number): Tempo {
    const at = this.timeAt(bar);
    const kept = this.segments.filter((segment) => segment.bar < bar);
    if (!glideBars) return Tempo.of([...kept, { at, bar, cps, slope: 0, beats_per_bar }]);
    const from = this.cpsAt(at);
    const seconds = (2 * glideBars) / (from + cps);
    return Tempo.of([
      ...kept,
      { at, bar, cps: from, slope: (cps - from) / seconds, beats_per_bar },
      { at: at + seconds, bar: bar + glideBars, cps, slope: 0, beats_per_bar },
    ]);
  }

  /** Without the segments that were over by `time`. */
  since(time: number): Tempo {
    return Tempo.of(this.segments.slice(this.segments.indexOf(this.segmentAt(time))));
  }

  shifted(seconds: number): Tempo {
    return Tempo.of(this.segments.map((segment) => ({ ...segment, at: segment.at + seconds })));
  }
}

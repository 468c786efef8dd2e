/** Relates the audio clock to the system's, and that to the daemon's. Both drift, so it keeps measuring. */
import { engine } from "../common/engine";
import type { Reading } from "./dropouts";

const ROUND_TRIPS_KEPT = 24;
const OUTPUT_STAMPS_KEPT = 25;
const LAGS_KEPT = 12;
/** A stamp this far from the others shows a dropout, after which the older ones are wrong. */
const JUMP_SECONDS = 0.04;

const now = () => performance.now() / 1000;

export class Clocks {
  private trips: { seconds: number; offset: number }[] = [];
  private stamps: number[] = [];
  private lags: number[] = [];

  constructor(
    private context: AudioContext,
    private askDaemon: () => Promise<{ time: number }>,
  ) {}

  async measureDaemon(times: number): Promise<void> {
    for (let done = 0; done < times; done++) {
      const sent = now();
      const answer = await this.askDaemon().catch(() => undefined);
      if (!answer) return; // the daemon is away; its clock is the system's, so the last offset holds
      const trip = { seconds: now() - sent, offset: answer.time - (sent + now()) / 2 };
      this.trips = [...this.trips.slice(1 - ROUND_TRIPS_KEPT), trip];
    }
  }

  /** Says whether the audio clock has jumped against the daemon's. */
  measureOutput(): boolean {
    if (this.context.state !== "running") {
      [this.stamps, this.lags] = [[], []];
      return false;
    }
    const stamp = engine === "chromium" ? this.reportedStamp() : this.estimatedStamp();
    if (stamp === undefined) return false;
    const jumped = Math.abs(stamp - (this.usualStamp ?? stamp)) > JUMP_SECONDS;
    this.stamps = [...(jumped ? [] : this.stamps.slice(1 - OUTPUT_STAMPS_KEPT)), stamp];
    return jumped;
  }

  get reading(): Reading {
    const { context } = this;
    // In this order, a pause between the two looks cannot pass for a stall of the audio clock.
    const time = now();
    const lag = time - context.currentTime;
    return {
      time,
      lag,
      outputLag: this.stamps.at(-1) ?? lag,
      underruns: (context as Loose).playbackStats?.underrunDuration ?? 0,
      buffered: context.baseLatency + (context.outputLatency || 0),
    };
  }

  /** Add it to a time on the system's steady clock to get the daemon's time. */
  get daemonOffset(): number {
    // The quickest trip was delayed least.
    return this.trips.toSorted((a, b) => a.seconds - b.seconds)[0]?.offset ?? 0;
  }

  /** Add it to a time on the audio clock to get the time on the system's clock at which that is heard. */
  get outputOffset(): number {
    return this.usualStamp ?? now() - this.context.currentTime + (this.context.outputLatency || 0);
  }

  /** Add it to a time on the audio clock to get the daemon's time at which that is heard. */
  get offset(): number {
    return this.daemonOffset + this.outputOffset;
  }

  /** The time on the audio clock that is being heard. Unlike the clock itself, it moves smoothly. */
  get heardTime(): number {
    return Math.min(now() - this.outputOffset, this.context.currentTime);
  }

  private reportedStamp(): number | undefined {
    const { contextTime, performanceTime } = this.context.getOutputTimestamp();
    return contextTime && performanceTime ? performanceTime / 1000 - contextTime : undefined;
  }

  /**
   * Firefox's timestamp leaves the latency out, and WebKitGTK's runs at twice the speed. The audio clock moves a
   * buffer at a time, so the least of its recent lags is the one that was read just after a move.
   */
  private estimatedStamp(): number | undefined {
    const { currentTime, outputLatency } = this.context;
    if (!currentTime) return undefined;
    this.lags = [...this.lags.slice(1 - LAGS_KEPT), now() - currentTime];
    return Math.min(...this.lags) + (outputLatency || 0);
  }

  /** The median, which ignores a late callback. */
  private get usualStamp(): number | undefined {
    return this.stamps.toSorted((a, b) => a - b)[this.stamps.length >> 1];
  }
}

/** Relates the audio clock to the daemon's. Both links are measured all the time, so nothing drifts. */

const ROUND_TRIPS_KEPT = 24;
const OUTPUT_STAMPS_KEPT = 9;

const now = () => performance.now() / 1000;

export class Clocks {
  private trips: { seconds: number; offset: number }[] = [];
  private stamps: number[] = [];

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

  measureOutput(): void {
    const { contextTime, performanceTime } = this.context.getOutputTimestamp();
    if (this.context.state !== "running") this.stamps = [];
    else if (contextTime && performanceTime) {
      this.stamps = [...this.stamps.slice(1 - OUTPUT_STAMPS_KEPT), performanceTime / 1000 - contextTime];
    }
  }

  /** Add it to a time on the audio clock to get the daemon's time at which that is heard. */
  get offset(): number {
    // The quickest trip was delayed least, and the median stamp ignores a late callback.
    const quickest = this.trips.toSorted((a, b) => a.seconds - b.seconds)[0]?.offset ?? 0;
    const median = this.stamps.toSorted((a, b) => a - b)[this.stamps.length >> 1];
    return quickest + (median ?? now() - this.context.currentTime + (this.context.outputLatency || 0));
  }
}

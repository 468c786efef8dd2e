/** Watches the output while music plays. At a dropout it sheds the ringing tails and tells the page. */
import type { Dropout } from "../common/sandbox-messages";
import { Dropouts } from "./dropouts";
import type { StageParts } from "./parts";

/** After 30 s of silence Chromium lets go of the device, and the clock jumps when it takes it up again. */
const LONG_SILENCE_SECONDS = 25;

export class DropoutWatch {
  private dropouts = new Dropouts();
  private soundedAt = 0;

  constructor(private parts: StageParts) {}

  /** `since` is on the audio clock. */
  addLateEvents(since: number): void {
    const { context, clocks } = this.parts;
    this.dropouts.addLateEvents(since + clocks.outputOffset, context.currentTime - since);
  }

  tick(): void {
    const { context, master, player, clocks, notify } = this.parts;
    const { tempo } = player;
    if (master.meter.peak) {
      if (context.currentTime > this.soundedAt + LONG_SILENCE_SECONDS) this.dropouts.reset();
      this.soundedAt = context.currentTime;
    }
    if (!tempo || context.state !== "running") {
      this.dropouts = new Dropouts();
      return;
    }
    const loss = this.dropouts.read(clocks.reading);
    if (!loss) return;
    // Where the audio clock fell behind, the music goes on from the bar at which it broke off.
    const resumedAt = loss.at + (loss.cause === "overload" ? loss.seconds : 0);
    const bar = Math.max(tempo.barAt(resumedAt - clocks.outputOffset), 0);
    const dropout: Dropout = { ...loss, at: loss.at + clocks.daemonOffset, bar, shed: player.buses.shed() };
    notify("dropout", dropout);
  }
}

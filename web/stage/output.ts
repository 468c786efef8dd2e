/** The browser's audio output, which most browsers hold back until the person clicks or types in the page. */
import { poseAsStereo } from "../audio/master";
import { engine } from "../common/engine";
import { within } from "../common/peer";

/** The longest wait for the audio clock to start. If the browser wants a click first, it never does. */
const START_MILLISECONDS = { likely: 3000, unlikely: 300 };
const USUAL_LATENCY_SECONDS = 0.025;

export class Output {
  // Events are scheduled ahead, so a longer buffer delays nothing, and it rides out a busy moment.
  readonly context = new AudioContext({ latencyHint: "playback" });
  private hadGesture = false;

  constructor() {
    // WebKitGTK counts no channels on a device that works. In other browsers that means no device.
    if (engine === "webkit" && !this.exists) poseAsStereo(this.context);
    // Asking Firefox for it just as PulseAudio asks for sound deadlocks the tab.
    if (engine === "firefox" && navigator.userAgent.includes("Linux"))
      Object.defineProperty(this.context, "outputLatency", { value: USUAL_LATENCY_SECONDS });
    addEventListener(
      "message",
      ({ source, data }) => source === parent && data === "gesture" && this.allow(),
    );
  }

  get exists(): boolean {
    return this.context.destination.maxChannelCount > 0;
  }

  /** Resolves once the audio clock moves, or it is clear that the browser holds it back. */
  async start(): Promise<void> {
    const { context } = this;
    const isLikely = this.hadGesture || context.state === "running";
    await within(START_MILLISECONDS[isLikely ? "likely" : "unlikely"], context.resume());
    for (
      let waited = 0;
      context.state === "running" && !context.currentTime && waited < START_MILLISECONDS.likely;
      waited += 10
    ) {
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
  }

  /**
   * WebKit lets `resume` through only after a click in this very frame, which takes none, so that pattern code
   * never has the pointer or the keys. But a window message carries the person's gesture along, and `suspend`
   * during a gesture lifts the ban (see WebKit's `AudioContext::willPausePlayback`).
   */
  private allow(): void {
    if (engine === "webkit" && this.context.state !== "running") this.context.suspend();
    this.hadGesture = true;
    this.context.resume();
  }
}

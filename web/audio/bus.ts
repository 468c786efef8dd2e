/**
 * One version's own orbits and way to the master.
 *
 * Reverbs, delays and filters keep their settings between events, so sharing them would let one version
 * colour the next. A bus also lets a version fade as a whole, and lets `stop` cut tails and queued notes.
 */
import { getSuperdoughAudioController, setSuperdoughAudioController, superdough } from "@strudel/webaudio";
import { type Master, peakOf } from "./master";

const CUT_SECONDS = 0.004;
const SILENT = 1e-4;
/** Longer than the longest gap between a delay's echoes. */
const QUIET_SECONDS = 1.5;
const RISE = Float32Array.from({ length: 65 }, (_, step) => Math.sin((step / 64) * (Math.PI / 2)));

let Controller: Loose;

export class Bus {
  private controller: Loose;
  // One gain each, since a version can be faded out, or cut, while it still fades in.
  private fadingIn: GainNode;
  private fadingOut: GainNode;
  private cutting: GainNode;
  private meter: AnalyserNode;
  private track = "";
  private soundsUntil = 0;

  constructor(private master: Master) {
    const { context } = master;
    Controller ??= getSuperdoughAudioController().constructor;
    this.controller = new Controller(context);
    this.fadingIn = new GainNode(context, {
      channelCount: 2,
      channelCountMode: "explicit",
      channelInterpretation: "discrete",
    });
    this.fadingOut = new GainNode(context);
    this.cutting = new GainNode(context);
    this.meter = new AnalyserNode(context);
    const output = this.controller.output.destinationGain;
    output.disconnect();
    output
      .connect(this.fadingIn)
      .connect(this.fadingOut)
      .connect(this.cutting)
      .connect(this.meter)
      .connect(master.music);
    const orbitOf = this.controller.getOrbit.bind(this.controller);
    this.controller.getOrbit = (...which: unknown[]) =>
      this.tapped(orbitOf(...which), master.tap(this.track));
  }

  /** Call inside the event's piece, whose sounds it uses. */
  play(track: string, value: Loose, at: number, seconds: number, cps: number, bar: number): Promise<void> {
    this.track = track;
    this.soundsUntil = Math.max(this.soundsUntil, at + seconds);
    setSuperdoughAudioController(this.controller);
    // Strudel refuses to duck an orbit that has not sounded yet, which on a new bus is every orbit.
    for (const orbit of [value.duckorbit ?? []].flat()) this.controller.getOrbit(orbit, [0, 1]);
    return superdough(value, at, seconds, cps, bar);
  }

  fadeIn(at: number, seconds: number): void {
    this.fadingIn.gain.setValueCurveAtTime(RISE, at, seconds);
  }

  fadeOut(at: number, seconds: number): void {
    this.fadingOut.gain.setValueCurveAtTime(RISE.toReversed(), at, seconds);
  }

  /** Silences it for good, just slowly enough not to click. */
  cut(): void {
    const now = this.master.context.currentTime;
    this.cutting.gain.setValueAtTime(1, now).linearRampToValueAtTime(0, now + CUT_SECONDS);
    setTimeout(() => {
      this.meter.disconnect();
      this.cutting.disconnect();
      for (const orbit of Object.values<Loose>(this.controller.nodes)) orbit.disconnect();
    }, 200);
  }

  /** Ask often: it listens only while it is asked. */
  hasRungOut(): boolean {
    const now = this.master.context.currentTime;
    if (peakOf(this.meter) > SILENT) this.soundsUntil = Math.max(this.soundsUntil, now);
    return now > this.soundsUntil + QUIET_SECONDS;
  }

  private tapped(orbit: Loose, tap: AudioNode): Loose {
    const connectToOutput = (voice: AudioNode) => {
      orbit.connectToOutput(voice);
      voice.connect(tap);
    };
    return new Proxy(orbit, {
      get: (_, key) =>
        key === "connectToOutput" ? connectToOutput : (orbit[key]?.bind?.(orbit) ?? orbit[key]),
    });
  }
}

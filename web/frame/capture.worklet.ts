/** Copies and measures an exact span of samples. Input 0 is the sound; input 1 is the limiter's gain. */
import type { TapOptions } from "./capture-tap";

declare const currentFrame: number;
declare function registerProcessor(name: string, processor: unknown): void;
declare class AudioWorkletProcessor {
  port: MessagePort;
}

const BLOCK_FRAMES = 8192;
const FULL_SCALE = 2 ** 23;
/** The limiter counts as working from a tenth of a decibel. */
const LIMITING = 10 ** (-0.1 / 20);

class Tap extends AudioWorkletProcessor {
  private from: number;
  private until: number;
  private width: number;
  private block: DataView<ArrayBuffer>;
  private filled = 0;
  private sounds = false;
  private now?: number;
  private totals = { frames: 0, squares: 0, peak: 0, lowestGain: 1, limitedFrames: 0 };

  constructor({ processorOptions: options }: { processorOptions: TapOptions }) {
    super();
    this.from = options.from;
    this.until = options.until ?? Number.POSITIVE_INFINITY;
    this.width = (options.bits ?? 0) / 8;
    this.block = new DataView(new ArrayBuffer(2 * this.width * BLOCK_FRAMES));
    this.port.onmessage = ({ data }) => {
      this.until = data;
    };
  }

  process([sound, gains]: Float32Array[][]): boolean {
    // Chromium leaves `currentFrame` stale for a turn whenever the main thread holds the graph.
    const now = Math.max(this.now ?? 0, currentFrame);
    this.now = now + 128;
    const { totals } = this;
    for (let index = Math.max(this.from - now, 0); index < Math.min(this.until - now, 128); index++) {
      if (!totals.frames) this.from = now + index;
      this.put(0, sound?.[0]?.[index] ?? 0);
      this.put(1, sound?.[1]?.[index] ?? 0);
      const gain = gains?.[0]?.[index] ?? 1;
      if (gain < LIMITING) totals.limitedFrames++;
      if (gain < totals.lowestGain) totals.lowestGain = gain;
      totals.frames++;
      if (this.width && ++this.filled === BLOCK_FRAMES) this.flush();
    }
    if (this.now < this.until) return true;
    if (this.filled) this.flush();
    this.port.postMessage({ totals });
    return false;
  }

  private put(channel: number, given: number): void {
    const sample = Number.isFinite(given) ? given : 0;
    this.totals.squares += sample * sample;
    this.totals.peak = Math.max(this.totals.peak, Math.abs(sample));
    this.sounds ||= sample !== 0;
    const place = (2 * this.filled + channel) * this.width;
    if (this.width === 4) this.block.setFloat32(place, sample, true);
    else if (this.width) {
      const whole = Math.max(Math.min(Math.round(sample * FULL_SCALE), FULL_SCALE - 1), -FULL_SCALE);
      this.block.setUint16(place, whole & 0xffff, true);
      this.block.setInt8(place + 2, whole >> 16);
    }
  }

  private flush(): void {
    const payload = this.sounds ? this.block.buffer.slice(0, 2 * this.width * this.filled) : undefined;
    const block = { frame: this.from + this.totals.frames - this.filled, frames: this.filled, payload };
    this.port.postMessage({ block }, payload ? [payload] : []);
    [this.filled, this.sounds] = [0, false];
  }
}

registerProcessor("backline-tap", Tap);

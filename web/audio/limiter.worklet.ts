/** The master limiter. It looks ahead, so no sample passes the ceiling, and below that it changes nothing. */

declare const sampleRate: number;
declare function registerProcessor(name: string, processor: unknown): void;
declare class AudioWorkletProcessor {
  port: MessagePort;
}

const CEILING = 10 ** (-1 / 20);
const LOOKAHEAD = 64; // samples
const RELEASE = 1 - Math.exp(-1 / (0.12 * sampleRate));
const REPORT_SAMPLES = 2048;

class Limiter extends AudioWorkletProcessor {
  private delayed = [new Float32Array(LOOKAHEAD), new Float32Array(LOOKAHEAD)] as const;
  // The gain that each recent sample needs is held for the look-ahead, and then averaged over it.
  private held = new Float64Array(LOOKAHEAD).fill(1);
  private heldSum = LOOKAHEAD;
  private envelope = 1;
  private needs = new Float64Array(LOOKAHEAD).fill(1);
  private lowestNeed = 1;
  private position = 0;
  private meter = { peak: 0, gain: 1 };

  process([input]: Float32Array[][], [output, gains]: Float32Array[][]): boolean {
    const [left, right] = output as [Float32Array, Float32Array];
    for (let index = 0; index < left.length; index++) {
      // A filter that blows up gives NaN or infinity, which must not stick in the envelope.
      const first = finite(input?.[0]?.[index]);
      const second = finite(input?.[1]?.[index]);
      const needed = Math.min(CEILING / Math.max(Math.abs(first), Math.abs(second)), 1);
      const slot = this.position++ % LOOKAHEAD;
      const lowestLeaves = this.lowestNeed < 1 && this.needs[slot] === this.lowestNeed;
      this.needs[slot] = needed;
      this.lowestNeed = lowestLeaves ? lowest(this.needs) : Math.min(this.lowestNeed, needed);
      this.envelope = Math.min(this.envelope + (1 - this.envelope) * RELEASE, this.lowestNeed);
      const gain = Math.min(this.heldSum / LOOKAHEAD, 1);
      this.heldSum += this.envelope - (this.held[slot] ?? 1);
      this.held[slot] = this.envelope;
      const outLeft = (this.delayed[0][slot] ?? 0) * gain;
      const outRight = (this.delayed[1][slot] ?? 0) * gain;
      this.delayed[0][slot] = first;
      this.delayed[1][slot] = second;
      left[index] = outLeft;
      right[index] = outRight;
      if (gains?.[0]) gains[0][index] = gain;
      this.meter.peak = Math.max(this.meter.peak, Math.abs(outLeft), Math.abs(outRight));
      this.meter.gain = Math.min(this.meter.gain, gain);
    }
    if (this.position >= REPORT_SAMPLES) {
      this.port.postMessage(this.meter);
      this.meter = { peak: 0, gain: 1 };
      this.position %= LOOKAHEAD;
    }
    return true;
  }
}

function lowest(values: Float64Array): number {
  let found = 1;
  for (let index = 0; index < values.length; index++) found = Math.min(found, values[index] ?? 1);
  return found;
}

function finite(sample = 0): number {
  return Number.isFinite(sample) ? sample : 0;
}

registerProcessor("backline-limiter", Limiter);

export {};

/**
 * Slows an offline context that cannot be suspended, so that it stays behind the scheduling.
 *
 * The audio thread reads messages only between slices of about 10 ms of sound, so it cannot wait for one.
 * Instead each slice past the mark takes longer than the one before: a short wait costs little, and a dozen
 * slices last the best part of a minute.
 */

declare const currentFrame: number;
declare const sampleRate: number;
declare function registerProcessor(name: string, processor: unknown): void;
declare class AudioWorkletProcessor {
  port: MessagePort;
}

const QUANTUM = 128;
const SLICE_FRAMES = 0.01 * sampleRate;
const FIRST_SLICE_MILLISECONDS = 0.3;
const GROWTH = 2.4;
const REPORT_FRAMES = 4 * QUANTUM;

/** It is sent each new mark, and reports the frame that it has reached, or null once it has overrun. */
class Brake extends AudioWorkletProcessor {
  private mark = 0;
  private framesToStop: number;
  private owedMilliseconds = 0;

  constructor({ processorOptions }: { processorOptions: { framesToStop: number } }) {
    super();
    this.framesToStop = processorOptions.framesToStop;
    this.port.onmessage = ({ data }) => {
      this.mark = data;
    };
  }

  process(): boolean {
    const past = currentFrame - this.mark;
    if (past > this.framesToStop) {
      this.port.postMessage(null);
      return false;
    }
    if (currentFrame % REPORT_FRAMES === 0) this.port.postMessage(currentFrame);
    if (past > 0)
      this.wait(FIRST_SLICE_MILLISECONDS * GROWTH ** (past / SLICE_FRAMES) * (QUANTUM / SLICE_FRAMES));
    return true;
  }

  /** A worklet cannot sleep, and its only clock counts whole milliseconds. */
  private wait(milliseconds: number): void {
    this.owedMilliseconds += milliseconds;
    const until = Date.now() + Math.floor(this.owedMilliseconds);
    this.owedMilliseconds %= 1;
    while (Date.now() < until);
  }
}

registerProcessor("backline-brake", Brake);

export {};

/**
 * An offline context that Strudel can treat as a live one.
 *
 * Strudel frees voices and ducks orbits from `onended`, and computes a voice's own reverb in the background.
 * Offline, the audio would race ahead of all that, differently each time. So it runs in steps, and everything
 * else happens while it stands still. This patches the frame's globals, so a frame serves only one export.
 */

import { otherTasks } from "../audio/tasks";

export const QUANTUM = 128;

function deferEndings(endings: (() => void)[]): void {
  const { prototype } = AudioScheduledSourceNode;
  const original = Object.getOwnPropertyDescriptor(prototype, "onended");
  Object.defineProperty(prototype, "onended", {
    ...original,
    set(handler) {
      const deferred = (event: Event) => endings.push(() => handler.call(this, event));
      original?.set?.call(this, handler && deferred);
    },
  });
}

/**
 * Strudel holds pooled nodes and sounding voices weakly, so the garbage collector would decide which
 * filter is reused, with what is left in it, and which voice the limit can end.
 * With this in place of WeakRef, no node is reused and every voice can be ended.
 */
class FirmRef {
  private target?: object;
  constructor(target: object) {
    if (!(target instanceof AudioNode)) this.target = target;
  }
  deref = () => this.target;
}

export class Offline {
  readonly context: OfflineAudioContext;
  private endings: (() => void)[] = [];
  private reverbs: Promise<unknown>[] = [];
  private startRendering: () => Promise<unknown>;
  private rendered?: Promise<unknown>;

  constructor(frames: number, sampleRate: number) {
    // Taps take the sound, so the context's own buffer is wasted. One channel, posing as two, halves it.
    this.context = new OfflineAudioContext(1, frames, sampleRate);
    const two = { value: 2, writable: true };
    Object.defineProperties(this.context.destination, { maxChannelCount: two, channelCount: two });
    const { prototype } = OfflineAudioContext;
    const { startRendering } = prototype;
    const { reverbs } = this;
    this.startRendering = startRendering.bind(this.context);
    prototype.startRendering = function () {
      reverbs.push(new Promise((resolve) => this.addEventListener("complete", resolve)));
      return startRendering.call(this);
    };
    deferEndings(this.endings);
    Object.assign(globalThis, { WeakRef: FirmRef });
  }

  /** `frame` is a multiple of the quantum. Without one it renders to the end. */
  async runTo(frame?: number): Promise<void> {
    if (!this.context.suspend) throw new Error("This browser cannot export sound. Use Chromium or Chrome.");
    await Promise.all(this.reverbs.splice(0));
    // Half a quantum early, since the time is rounded up.
    const stopped = frame && this.context.suspend((frame - QUANTUM / 2) / this.context.sampleRate);
    if (this.rendered) this.context.resume();
    // Only the last step waits for this. Racing it with every step would pile up listeners.
    this.rendered ??= this.startRendering();
    await (stopped || this.rendered);
    await otherTasks();
    for (const ending of this.endings.splice(0)) ending();
  }
}

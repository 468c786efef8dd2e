/**
 * An offline context that Strudel can treat as a live one.
 *
 * Strudel frees voices from `onended`, and computes a voice's own reverb in the background. Offline, the audio
 * would race ahead of all that, differently each time. So it runs in steps, and everything else happens between
 * them. This patches the frame's globals, so a frame serves only one export.
 */

import { poseAsStereo } from "../audio/master";
import { otherTasks } from "../audio/tasks";
import { type Pace, paceFor } from "./pace";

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

export type Offline = Pace & { context: OfflineAudioContext };

export async function openOffline(frames: number, sampleRate: number): Promise<Offline> {
  // Taps take the sound, so the context's own buffer is wasted. One channel, posing as two, halves it.
  const context = new OfflineAudioContext(1, frames, sampleRate);
  poseAsStereo(context);
  const { prototype } = OfflineAudioContext;
  const { startRendering } = prototype;
  const reverbs: Promise<unknown>[] = [];
  prototype.startRendering = function () {
    reverbs.push(new Promise((resolve) => this.addEventListener("complete", resolve)));
    return startRendering.call(this);
  };
  const endings: (() => void)[] = [];
  deferEndings(endings);
  Object.assign(globalThis, { WeakRef: FirmRef });
  const pace = await paceFor(context, startRendering.bind(context));
  return {
    context,
    leadSeconds: pace.leadSeconds,
    async runTo(frame) {
      await Promise.all(reverbs.splice(0));
      await pace.runTo(frame);
      await otherTasks();
      for (const ending of endings.splice(0)) ending();
    },
  };
}

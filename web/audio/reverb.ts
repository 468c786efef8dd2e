/** A convolver that can change its room, and be faded out. */
import { responseFor } from "./responses";
import type { FullRoom } from "./room";
import { otherTasks } from "./tasks";

const FADE_SECONDS = 0.25;

let lastTask: Promise<unknown> = Promise.resolve();

/** Setting up a convolver holds the thread, so the scheduler gets to run between one and the next. */
function ownTask(): Promise<unknown> {
  lastTask = lastTask.then(otherTasks);
  return lastTask;
}

export class Reverb {
  readonly input: ConvolverNode;
  /** Settles when the latest room is in place, and rejects if it cannot be computed. */
  ready!: Promise<void>;
  private output: GainNode;
  private asked = 0;
  private applied = 0;

  constructor(
    destination: AudioNode,
    public room: FullRoom,
  ) {
    this.input = new ConvolverNode(destination.context);
    this.output = new GainNode(destination.context);
    this.input.connect(this.output).connect(destination);
    this.change(room);
  }

  /** Cuts the tail, as in Strudel. */
  change(room: FullRoom): void {
    const number = ++this.asked;
    this.room = room;
    this.ready = responseFor(this.input.context, room).then(async ({ buffer, gain }) => {
      await ownTask();
      if (number < this.applied) return;
      this.applied = number;
      this.input.buffer = buffer;
      this.output.gain.value = gain;
    });
  }

  /** Fades the tail out, and then frees the convolver. */
  end(): void {
    this.applied = Number.POSITIVE_INFINITY;
    this.output.gain.setTargetAtTime(0, this.input.context.currentTime, FADE_SECONDS / 6);
    setTimeout(() => {
      this.output.disconnect();
      this.input.buffer = null;
    }, FADE_SECONDS * 1000);
  }
}

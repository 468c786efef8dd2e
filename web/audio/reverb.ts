/** Strudel's reverb, with impulse responses that are computed once and end where they become inaudible. */
import reverbGen from "superdough/reverbGen.mjs";
import { otherTasks } from "./tasks";

/** An event's reverb controls. `ir` is a sample that serves as the impulse response. */
export type Room = {
  size?: number;
  fade?: number;
  lp?: number;
  dim?: number;
  ir?: AudioBuffer;
  irspeed?: number;
  irbegin?: number;
};
export type FullRoom = Room & Required<Pick<Room, "size" | "fade" | "lp" | "dim">>;

type Response = { buffer: AudioBuffer; gain: number };

const NUMBERS = ["size", "fade", "lp", "dim", "irspeed", "irbegin"] as const;
/** The share of a response's energy that may be left off its end: -60 dB. */
const INAUDIBLE = 1e-6;
const MOST_SECONDS_KEPT = 64;
const FADE_SECONDS = 0.25;

export function withDefaults({ size = 2, fade = 0.1, lp = 15_000, dim = 1000, ...rest }: Room): FullRoom {
  return { size, fade, lp, dim, ...rest };
}

/** Strudel's rule: an event accepts the reverb that is there unless it names a different value. */
export function accepts(asked: Room, room: Room): boolean {
  return asked.ir === room.ir && NUMBERS.every((key) => asked[key] === undefined || asked[key] === room[key]);
}

export const sameRoom = (one: Room, other: Room) => accepts(one, other) && accepts(other, one);

/** A convolver's work grows with the length of its response, and Strudel's go on to -100 dB. */
function trimmed(whole: AudioBuffer): Response {
  const { numberOfChannels, sampleRate } = whole;
  const channels = Array.from({ length: numberOfChannels }, (_, index) => whole.getChannelData(index));
  let length = Math.max(...channels.map(audibleLength));
  length ||= whole.length;
  const buffer = new AudioBuffer({ numberOfChannels, sampleRate, length });
  for (const [index, samples] of channels.entries()) buffer.copyToChannel(samples, index);
  // A convolver normalises by the response's mean power, which trimming has raised.
  return { buffer, gain: Math.sqrt(whole.length / length) };
}

function audibleLength(samples: Float32Array): number {
  let spare = 0;
  for (let index = 0; index < samples.length; index++) spare += INAUDIBLE * (samples[index] ?? 0) ** 2;
  let length = samples.length;
  while (length && spare >= (samples[length - 1] ?? 0) ** 2) spare -= (samples[--length] ?? 0) ** 2;
  return length;
}

async function compute(context: BaseAudioContext, room: FullRoom): Promise<Response> {
  // This holds the thread for a while, so the events that are being scheduled go first.
  await otherTasks();
  const { size, fade, lp, dim, ir, irspeed, irbegin } = room;
  if (ir) return trimmed((context as Loose).adjustLength(size, ir, irspeed, irbegin));
  const shape = { decayTime: size, fadeInTime: fade, lpFreqStart: lp, lpFreqEnd: dim };
  return trimmed(
    await new Promise((done) => reverbGen.generateReverb({ audioContext: context, ...shape }, done)),
  );
}

/** The most recently used comes first. A frame has only one audio context. */
let responses: { room: FullRoom; response: Promise<Response> }[] = [];

function responseFor(context: BaseAudioContext, room: FullRoom): Promise<Response> {
  const entry = responses.find((each) => sameRoom(each.room, room)) ?? {
    room,
    response: compute(context, room),
  };
  let seconds = 0;
  const others = responses.filter((each) => {
    seconds += Math.max(each.room.size, 2);
    return each !== entry && seconds <= MOST_SECONDS_KEPT;
  });
  responses = [entry, ...others];
  return entry.response;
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
    this.ready = responseFor(this.input.context, room).then(({ buffer, gain }) => {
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

/** Impulse responses that sound like Strudel's, but are computed once and end where they become inaudible. */
import { type FullRoom, sameRoom } from "./room";
import { otherTasks } from "./tasks";

/** `gain` makes up for the shorter length, since a convolver normalises by the response's mean power. */
type Response = { buffer: AudioBuffer; gain: number };

/** Strudel's responses are this many times the room's size. */
const FULL_LENGTH = 1.5;
/** The share of a response's energy that may be left off its end: -60 dB. */
const INAUDIBLE = 1e-6;
const MOST_SECONDS_KEPT = 64;

/** The most recently used comes first. A frame has only one audio context. */
let responses: { room: FullRoom; response: Promise<Response> }[] = [];

export function responseFor(context: BaseAudioContext, room: FullRoom): Promise<Response> {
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

async function compute(context: BaseAudioContext, room: FullRoom): Promise<Response> {
  // The events that are being scheduled go first.
  await otherTasks();
  const { size, ir, irspeed, irbegin } = room;
  if (!(size > 0)) throw new Error("roomsize must be above 0.");
  const whole: AudioBuffer = ir
    ? (context as Loose).adjustLength(size, ir, irspeed, irbegin)
    : await darkened(decayingNoise(room, context.sampleRate), room);
  const buffer = trimmed(whole);
  return { buffer, gain: Math.sqrt((ir ? whole.duration : FULL_LENGTH * size) / buffer.duration) };
}

/** It falls by 60 dB in `size` seconds. Strudel's own takes so long to compute that events would be late. */
function decayingNoise({ size, fade }: FullRoom, sampleRate: number): AudioBuffer {
  const length = Math.ceil(Math.min(size + Math.max(fade, 0), FULL_LENGTH * size) * sampleRate);
  const noise = new AudioBuffer({ numberOfChannels: 2, sampleRate, length });
  const decay = 0.001 ** (1 / (size * sampleRate));
  const fadeSamples = fade * sampleRate;
  for (const samples of channelsOf(noise)) {
    for (let index = 0, level = 1; index < length; index++, level *= decay)
      samples[index] = (2 * Math.random() - 1) * level * (index < fadeSamples ? index / fadeSamples : 1);
  }
  return noise;
}

/** Sweeps a low-pass filter from `lp` to `dim`. */
async function darkened(buffer: AudioBuffer, { size, lp, dim }: FullRoom): Promise<AudioBuffer> {
  if (!lp) return buffer;
  const context = new OfflineAudioContext(buffer.numberOfChannels, buffer.length, buffer.sampleRate);
  const source = new AudioBufferSourceNode(context, { buffer });
  const filter = new BiquadFilterNode(context, { type: "lowpass", Q: 0.0001 });
  const highest = buffer.sampleRate / 2;
  filter.frequency
    .setValueAtTime(Math.min(lp, highest), 0)
    .linearRampToValueAtTime(Math.min(dim, highest), size);
  source.connect(filter).connect(context.destination);
  source.start();
  return context.startRendering();
}

/** A convolver's work grows with the length of its response. */
function trimmed(whole: AudioBuffer): AudioBuffer {
  const { numberOfChannels, sampleRate } = whole;
  const channels = channelsOf(whole);
  const length = Math.max(...channels.map(audibleLength)) || whole.length;
  const buffer = new AudioBuffer({ numberOfChannels, sampleRate, length });
  for (const [index, samples] of channels.entries()) buffer.copyToChannel(samples, index);
  return buffer;
}

function audibleLength(samples: Float32Array): number {
  let spare = 0;
  for (let index = 0; index < samples.length; index++) spare += INAUDIBLE * (samples[index] ?? 0) ** 2;
  let length = samples.length;
  while (length && spare >= (samples[length - 1] ?? 0) ** 2) spare -= (samples[--length] ?? 0) ** 2;
  return length;
}

function channelsOf(buffer: AudioBuffer): Float32Array<ArrayBuffer>[] {
  return Array.from({ length: buffer.numberOfChannels }, (_, index) => buffer.getChannelData(index));
}

/**
 * Strudel's ducking, with the same curve, but planned ahead. Its own starts from a callback just before the duck
 * is due, which an offline context would race past.
 */

type Point = { time: number; level: number };

/** The level starts to fall this long before the event. */
const EARLY_SECONDS = 0.01;
const LOWEST_LEVEL = 0.01;

/** The level moves exponentially from each point to the next, and stays at the last. */
function levelAt(points: Point[], time: number): number {
  const before = points.findLast((point) => point.time <= time);
  const after = points.find((point) => point.time > time);
  if (!before || !after) return before?.level ?? 1;
  return before.level * (after.level / before.level) ** ((time - before.time) / (after.time - before.time));
}

const planned = new WeakMap<AudioParam, Point[]>();

/** Takes the place of the method of Strudel's orbit. Ducks must come in order of time. */
export function duck(this: { output: GainNode }, at: number, onset = 0, attack = 0.1, depth = 1): void {
  const { context, gain } = this.output;
  const [now, start] = [context.currentTime, at - EARLY_SECONDS];
  const before = planned.get(gain) ?? [];
  const level = levelAt(before, start);
  const points = [
    { time: now, level: levelAt(before, now) },
    ...before.filter(({ time }) => time > now && time < start),
    { time: start, level },
    { time: at + onset, level: Math.min(Math.max(1 - Math.sqrt(depth), LOWEST_LEVEL), level) },
    { time: at + onset + (attack || 0.1), level: 1 },
  ];
  // All is planned anew from the present, since WebKit loses its place in a ramp whose end is replaced.
  gain.cancelScheduledValues(now).setValueAtTime(levelAt(before, now), now);
  for (const point of points.slice(1)) gain.exponentialRampToValueAtTime(point.level, point.time);
  planned.set(gain, points);
}

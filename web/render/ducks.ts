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

/** Each orbit's latest duck. A parameter would not do as the key: WebKit collects its script object. */
const planned = new WeakMap<object, Point[]>();

/** Takes the place of the method of Strudel's orbit. Ducks must come in order of time. */
export function duck(this: { output: GainNode }, at: number, onset = 0, attack = 0.1, depth = 1): void {
  const { gain } = this.output;
  if (!planned.has(this)) gain.setValueAtTime(1, 0);
  const start = at - EARLY_SECONDS;
  const level = levelAt(planned.get(this) ?? [], start);
  const points = [
    { time: start, level },
    { time: at + onset, level: Math.min(Math.max(1 - Math.sqrt(depth), LOWEST_LEVEL), level) },
    { time: at + onset + (attack || 0.1), level: 1 },
  ];
  // This also cancels a ramp that is under way then, which the first point puts back as far as it got.
  gain.cancelScheduledValues(start);
  for (const point of points) gain.exponentialRampToValueAtTime(point.level, point.time);
  planned.set(this, points);
}

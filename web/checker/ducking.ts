/** Ducking happens in the page, so it neither reaches a track that plays elsewhere nor comes from one. */
import type { Flaw } from "./events";

const DEFAULT_ORBIT = 1;

export class Ducking<Track extends { name: string }> {
  private duckers = new Map<Track, { orbits: Set<string>; output?: string }>();
  /** The tracks on each orbit, with the output of those that play outside the page. */
  private orbits = new Map<string, Map<Track, { output?: string; isNamed: boolean }>>();

  note({ orbit, duckorbit }: Loose, track: Track, output?: string): void {
    const key = String(orbit ?? DEFAULT_ORBIT);
    const tracks = this.orbits.get(key) ?? new Map();
    this.orbits.set(key, tracks.set(track, { output, isNamed: orbit !== undefined }));
    if (duckorbit === undefined) return;
    const ducker = this.duckers.get(track) ?? { orbits: new Set(), output };
    for (const target of [duckorbit].flat()) ducker.orbits.add(String(target));
    this.duckers.set(track, ducker);
  }

  *flaws(): Generator<[Flaw, Track]> {
    for (const [ducker, { orbits, output }] of this.duckers) {
      if (output) {
        const message = `A track that plays through .${output}() ducks nothing.`;
        yield [{ message, fix: "Put duckorbit on a track of the page. It may have postgain(0)." }, ducker];
        continue;
      }
      for (const orbit of orbits) {
        const others = [...(this.orbits.get(orbit) ?? [])].filter(([track]) => track !== ducker);
        const ducksSomething = others.some(([, each]) => !each.output);
        // A track is on the first orbit unless it names one, so being there does not show that it is aimed at.
        const missed = others.filter(([, each]) => each.output && (each.isNamed || !ducksSomething));
        for (const [{ name }, each] of missed) {
          const message = `duckorbit does not reach ${name}, which plays through .${each.output}().`;
          yield [{ message, fix: `Give ${name} a pattern of gains in its place.`, word: "duck" }, ducker];
        }
      }
    }
  }
}
